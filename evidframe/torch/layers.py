"""Modules with parameters to learn."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import overload

import torch
from torch import Tensor, nn

from evidframe._storage import WideArray
from evidframe._storage.tensors import TensorAssignment, WideTensor, in_doubles
from evidframe.errors import KindError, SettingError
from evidframe.toolbox.checks import whole_number
from evidframe.torch import inputs
from evidframe.torch.mass import TensorMass
from evidframe.values.frames import Frame
from evidframe.values.masses import RealMass
from evidframe.values.products import shafer_frame


class LearnableDiscount(nn.Module):
    r"""Discounts each source by a reliability that is learnt (Shafer, 1976).

    $$m'(A) = \alpha\, m(A), \qquad m'(\Theta) = \alpha\, m(\Theta) + 1 - \alpha$$

    Each $\alpha$ is the sigmoid of a parameter, so it stays between 0 and 1. Choose it when some
    sources are worse than they claim, and you do not know which.

    Args:
        sources: The number of sources.
        reliability: Where every reliability starts, above 0 and below 1.

    Attributes:
        logits: The parameters, one for each source.

    Examples:
        >>> m = TensorMass(Frame.of(["a", "b"]), {"a": torch.tensor(1.0)})
        >>> LearnableDiscount(2, reliability=0.75)([m, m])[0].mass("a")
        tensor(0.7500, grad_fn=...)
    """

    def __init__(self, sources: int, *, reliability: float = 0.9) -> None:
        super().__init__()
        if not 0 < reliability < 1:
            raise SettingError(
                f"A reliability to learn starts above 0 and below 1, not at {reliability!r}."
            )
        start = math.log(reliability / (1 - reliability))
        self.logits = nn.Parameter(torch.full((whole_number(sources, "sources"),), start))

    @property
    def reliabilities(self) -> Tensor:
        """The reliability of each source."""
        return self.logits.sigmoid()

    def extra_repr(self) -> str:
        """What `print(model)` shows."""
        return f"sources={len(self.logits)}"

    @overload
    def forward(self, sources: Sequence[TensorMass]) -> list[TensorMass]: ...
    @overload
    def forward(self, sources: Mapping[str, TensorMass]) -> dict[str, TensorMass]: ...
    def forward(
        self, sources: Sequence[TensorMass] | Mapping[str, TensorMass]
    ) -> list[TensorMass] | dict[str, TensorMass]:
        """The discounted sources, in a list or by name. The parameters go by their order."""
        if isinstance(sources, Mapping):
            return dict(zip(sources, self.forward([*sources.values()]), strict=True))
        if not isinstance(sources, Sequence) or len(sources) != len(self.logits):
            given = len(sources) if isinstance(sources, Sequence) else type(sources).__name__
            raise SettingError(
                f"This module takes a list of {len(self.logits)} sources, but it got {given}."
            )
        for at, source in enumerate(sources):
            if not isinstance(source, TensorMass):
                raise KindError(
                    f"Only a TensorMass can learn its reliability, but source {at} is "
                    f"{type(source).__name__}. Build one, as in TensorMass(frame, mass.to_dict())."
                )
        kept = in_doubles(self.logits).sigmoid()  # a float32 would round to 1 from a logit of 17
        return [m.discount(reliability=r) for m, r in zip(sources, kept, strict=True)]


class PrototypeLayer(nn.Module):
    r"""Turns features into masses by their distances to prototypes that are learnt.

    $$s_j = \alpha_j e^{-\gamma_j \|x - p_j\|^2}, \qquad
    m_j(\{\theta_i\}) = u_{ij}\, s_j, \qquad m_j(\Theta) = 1 - s_j$$

    Each prototype $p_j$ gives such a mass, and Dempster's rule fuses them. After Denœux (2000),
    *A neural network classifier based on Dempster-Shafer theory*. Choose it as the last layer of
    a network that should say "I do not know" far from its training data. The cost is linear in
    the classes and in the prototypes.

    Args:
        frame: The classes.
        features: The number of features in a row.
        prototypes: Their number, to start them at random, or their starting places with shape
            `(prototypes, features)`. Rows of the training data make a better start.

    Attributes:
        prototypes: The places $p_j$.
        scales: The square roots of $\gamma_j$. They start at 1 over the root of `features`, which
            suits standardised features.
        strengths: The logits of $\alpha_j$.
        memberships: The logits of $u_{ij}$, with shape `(prototypes, classes)`.

    Examples:
        >>> frame = Frame.of(["a", "b"])
        >>> layer = PrototypeLayer(frame, 1, torch.tensor([[0.0], [1.0]]))
        >>> layer(torch.tensor([[0.0], [100.0]])).mass(frame.theta)
        tensor([0.4..., 1.0000], grad_fn=...)
    """

    def __init__(self, frame: Frame, features: int, prototypes: int | Tensor = 10) -> None:
        super().__init__()
        self.frame, features = shafer_frame(frame), whole_number(features, "features")
        if not isinstance(prototypes, Tensor):
            prototypes = torch.randn(whole_number(prototypes, "prototypes"), features)
        if prototypes.shape[1:] != (features,) or not len(prototypes):
            raise SettingError(
                f"The prototypes need the shape (prototypes, {features}), but theirs is "
                f"{tuple(prototypes.shape)}."
            )
        places = prototypes.detach().to(inputs.common_dtype([prototypes]), copy=True)
        self.prototypes = nn.Parameter(places)
        self.scales = nn.Parameter(places.new_full((len(places),), features**-0.5))
        self.strengths = nn.Parameter(places.new_zeros(len(places)))
        self.memberships = nn.Parameter(places.new_empty(len(places), len(frame)).normal_(std=0.1))

    def extra_repr(self) -> str:
        """What `print(model)` shows."""
        count, width = self.prototypes.shape
        return f"classes={len(self.frame)}, features={width}, prototypes={count}"

    def forward(self, features: Tensor) -> TensorMass:
        """The masses for features of shape `(..., features)`."""
        inputs.require_tensor(features, "features")
        count, width = self.prototypes.shape
        by_feature = inputs.last_axis_first(features, width, "features", "feature", "a prototype")
        inputs.require_between(by_feature.abs(), 0, math.inf, "A feature must be finite")
        squares = _squared_distances(self.prototypes, features.reshape(-1, width))
        strengths, scales = in_doubles(self.strengths)[:, None], in_doubles(self.scales)[:, None]
        logs = nn.functional.logsigmoid(strengths) - scales.square() * squares
        log_shares = in_doubles(self.memberships).log_softmax(-1).T[..., None]
        on_labels = WideArray.exp(WideTensor(log_shares + logs).array)
        amounts = WideArray.concatenate([on_labels, WideTensor(-logs.expm1()[None])])
        batch = amounts.reshape((len(amounts), count, *features.shape[:-1]))
        joint = TensorAssignment.conjoined(len(self.frame), WideTensor.on(logs.device, batch))
        fused = joint.normalized()
        dtype = inputs.common_dtype([features, self.prototypes])
        return TensorMass._of(RealMass.from_assignment(self.frame, fused), dtype)


def _squared_distances(places: Tensor, rows: Tensor) -> Tensor:
    """With shape `(places, rows)`. Unlike `torch.cdist`, it has second derivatives."""
    centre = in_doubles(places.detach()).mean(0)  # so that a large offset does not cancel
    places, rows = in_doubles(places) - centre, in_doubles(rows) - centre
    squares = places.square().sum(1)[:, None] + rows.square().sum(1) - 2 * places @ rows.T
    return squares - squares.detach().clamp_max(0)
