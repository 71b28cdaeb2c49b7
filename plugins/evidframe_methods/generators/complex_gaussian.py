"""Complex masses from Gaussian supports with a phase."""

from typing import Literal

import attrs
import numpy as np

from evidframe import BPAGenerator, ComplexMass, TrainingData
from evidframe.primitives import SupportSources, between, blocks, conjunction
from evidframe_methods.generators.featurewise import SupportGenerator
from evidframe_methods.mappings import ComplexNestedMapping
from evidframe_methods.mappings.ranking import EQUAL
from evidframe_methods.supports.complex_gaussian import RotatedGaussians

_PHASES = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7)
_FOLDS = 3


@attrs.frozen(eq=False)
class PhasedSources(SupportSources[ComplexMass]):
    """The fitted model of `ComplexGaussian`, with the phase that it uses."""

    phase: float


@attrs.frozen(kw_only=True)
class ComplexGaussian(BPAGenerator[ComplexMass]):
    r"""Complex masses: Xu's method on values that are rotated by a phase $\theta$.

    $$g_c(x) = \frac{1}{\sigma_c}
    \exp\left(-e^{2 i \theta} \frac{(x - \mu_c)^2}{2 \sigma_c^2}\right)$$

    These are nested by modulus and divided by their sum. The published accounts say only that
    values are multiplied by $e^{i \theta}$; this is the most literal reading that has an effect.
    Choose it to study complex evidence, with the rule `cecr`. A phase of 0 gives `xu`.

    Attributes:
        phase: Radians, from 0 to below $\pi / 4$. `"auto"` takes the most accurate of 0, 0.1, ...,
            0.7 under CECR, by three-fold cross-validation within the training rows, and the
            smallest in a tie. The fitted model has it as `phase`.
        floor: The least deviation of a class, as a share of the feature's.

    Examples:
        >>> fitted = ComplexGaussian(phase=0.3).fit([[1.0], [2.0], [4.0], [5.0]], list("aabb"))
        >>> fitted.sources([[2.5]]).masses[0][0]
        ComplexMass on {a, b}
          {a}  1.003+0.08459i
          Θ    -0.003302-0.08459i
    """

    name = "complex_gaussian"
    citation = ComplexNestedMapping.citation

    phase: float | Literal["auto"] = 0.0
    floor: float = attrs.field(default=1e-9, validator=between(1e-100, 1))

    def __attrs_post_init__(self) -> None:
        if self.phase != "auto":
            RotatedGaussians(phase=self.phase)  # refuses a wrong phase now

    def learn(self, data: TrainingData) -> PhasedSources:
        phase = self._best_phase(data) if self.phase == "auto" else self.phase
        return self._learn_with(phase, data)

    def _learn_with(self, phase: float, data: TrainingData) -> PhasedSources:
        support = RotatedGaussians(self.floor, phase)
        model = SupportGenerator(mapping=ComplexNestedMapping(), support=support).learn(data)
        return PhasedSources(model.frame, model.names, model.parts, model.mapping, phase)

    def _best_phase(self, data: TrainingData) -> float:
        hits = np.zeros(len(_PHASES))
        for kept, held in data.splits(_FOLDS):
            hits += [_hits(self._learn_with(phase, kept), held) for phase in _PHASES]
        return _PHASES[np.argmax(hits >= hits.max() * EQUAL)]


def _hits(model: PhasedSources, data: TrainingData) -> float:
    """How many rows have their class as the largest modulus of CBet; a tie counts in part."""
    hits = 0.0
    for rows in blocks(len(data.classes), len(data.names) * len(data.frame)):
        fused = conjunction(model.sources(data.features[rows]).masses).without_empty()
        moduli = np.abs(fused.with_amounts(fused.amounts.relative()).shares())
        is_best = moduli >= moduli.max(axis=0) * EQUAL
        hits += np.take_along_axis(is_best / is_best.sum(axis=0), data.classes[None, rows], 0).sum()
    return hits
