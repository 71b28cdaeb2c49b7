"""Check that a method gives the same masses on tensors, and gradients that match its slopes."""

from typing import Any

import attrs
import numpy as np

from evidframe._storage import Assignment, weighted_sum
from evidframe.arrays import Numbers
from evidframe.errors import NotDifferentiableError
from evidframe.pipeline import FusionPipeline
from evidframe.roles.rule import CombinationRule
from evidframe.roles.step import Step
from evidframe.testing.cases import MassCase
from evidframe.testing.findings import Finding
from evidframe.testing.results import of_mass, require, require_same
from evidframe.testing.trials import Search, Trial
from evidframe.values.mass_function import MassFunction

_NAME = "gradients"
_MOST_TRIALS = 10
_STEP = 1e-5
_TOLERANCE = 1e-4


def gradient_finding(search: Search) -> Finding:
    """The finding on a rule, a weighting or a step. Having no gradients is no failure."""
    from evidframe.torch import fuse  # noqa: F401 - so that no trial is timed on the import

    refusals: list[str] = []

    def check(trial: Trial) -> None:
        try:
            if not refusals:
                _gradients_match_slopes(trial)
        except NotDifferentiableError as error:
            refusals.append(str(error))

    finding = attrs.evolve(search, trials=min(search.trials, _MOST_TRIALS)).run(_NAME, check)
    return Finding(_NAME, 0, refusal=refusals[0]) if refusals and not finding.failed else finding


@attrs.frozen
class _Pooled(CombinationRule[MassFunction, MassFunction]):
    """The mean of the sources, through which the work of a weighting or a step shows."""

    def formula(self, sources: Any) -> Assignment:  # Any: sources of any one kind
        return weighted_sum(sources, np.full(len(sources), 1 / len(sources)))

    def output_kind(self, kind: type[MassFunction]) -> type[MassFunction]:
        return kind


def _as_rule(part: Any) -> Any:  # Any: the kinds are known only at run time
    if isinstance(part, CombinationRule):
        return part
    pipeline: Any = FusionPipeline
    return (
        pipeline(_Pooled(), steps=[part]) if isinstance(part, Step) else pipeline(_Pooled(), part)
    )


def _gradients_match_slopes(trial: Trial) -> None:
    """Tilt the masses of two rows by one parameter, and compare with NumPy's differences."""
    import torch

    from evidframe.torch import TensorMass, fuse

    case = trial.case()
    assert isinstance(case, MassCase)
    rule, draw = _as_rule(case.learn(trial.method)), trial.random
    trial.inputs = case = trial.with_other_masses(case)  # round masses may tie, which makes a kink
    tables = [source.to_dict() for source in case.sources]
    rates = [np.array([[draw.uniform(-1, 1)] * 2 for _ in table]) for table in tables]

    def tilted(amount: Any, as_numbers: Any, make: Any) -> list[Any]:  # Any: arrays or tensors
        sources = []
        for table, rate in zip(tables, rates, strict=True):
            masses = as_numbers(np.array([*table.values()]))[:, None] * (
                1 + as_numbers(rate) * amount
            )
            sources.append(make(dict(zip(table, masses / masses.sum(0), strict=True))))
        return sources

    def expected(amount: float) -> MassFunction:
        sources = tilted(amount, np.asarray, lambda masses: trial.kind(trial.frame, masses))
        fused: MassFunction = rule.combine(sources)
        return fused

    middle, ahead, behind = expected(0), expected(_STEP), expected(-_STEP)
    tilt = torch.zeros((), dtype=torch.float64, requires_grad=True)
    sources = tilted(tilt, torch.tensor, lambda x: TensorMass(trial.frame, x, kind=trial.kind))
    fused = fuse(rule, sources)
    require_same({"on arrays": of_mass(middle[0]), "on tensors": of_mass(fused.detach()[0])})

    factors = {focal: complex(draw.gauss(), draw.gauss()) for focal in middle.to_dict()}

    def score(mass: Any) -> Any:  # Any: either type of mass gives its own type of number
        return sum((mass.mass(focal) * factor).real.mean() for focal, factor in factors.items())

    slope: Numbers = (score(ahead) - score(behind)) / (2 * _STEP)
    (gradient,) = torch.autograd.grad(score(fused) + 0 * tilt, tilt)
    require(
        np.isclose(gradient.item(), slope, rtol=_TOLERANCE, atol=_TOLERANCE),
        f"As the masses change, a weighted sum of the result has the slope {slope:.6g}, but its "
        f"gradient is {gradient.item():.6g}.",
    )
