"""A mass function whose masses are tensors."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from evidframe._storage import Assignment, WideArray, as_sets, common_shape
from evidframe._storage.tensors import TensorAssignment, WideTensor, labels_and_theta
from evidframe.arrays import Sets, Shape
from evidframe.errors import InvalidMassError, KindError, SettingError
from evidframe.torch import inputs
from evidframe.values.frames import FocalSet, Frame, Hypothesis
from evidframe.values.mass_function import MassFunction
from evidframe.values.masses import OpenMass, RealMass, narrowest_kind, widened
from evidframe.values.products import shafer_frame
from evidframe.values.validation import Masses

_MAX_LOGIT = 1e14  # beyond it, the exponent of the evidence has no digits to spare
_narrowest_kind = functools.cache(narrowest_kind)


class TensorMass:
    """Masses as tensors: one mass function or a batch, through which gradients flow.

    Every answer is a tensor on the device of the inputs, in their precision. In between, the
    numbers are doubles with an unlimited range, so nothing underflows.

    Args:
        frame: The hypotheses.
        masses: A tensor or a number for each focal set. They broadcast to the shape of the batch,
            and must sum to 1.
        kind: The kind of mass that rules see. By default it is `RealMass`, unless the masses are
            complex or the empty set has some.

    Examples:
        >>> frame = Frame.of(["a", "b"])
        >>> support = torch.tensor(0.5, requires_grad=True)
        >>> m = TensorMass(frame, {"a": support, frame.theta: 1 - support})
        >>> m.pignistic()[0].backward()
        >>> support.grad
        tensor(0.5000)
    """

    __slots__ = ("_dtype", "_mass")

    def __init__(
        self, frame: Frame, masses: Masses, *, kind: type[MassFunction] | None = None
    ) -> None:
        if not (isinstance(frame, Frame) and hasattr(masses, "items") and len(masses)):
            raise SettingError(
                "Give a frame, such as Frame.of(['a', 'b']), and then a dictionary of masses."
            )
        entries: dict[int, Any] = {}
        for hypothesis, value in masses.items():
            if (mask := frame.encode(hypothesis)) in entries:
                raise InvalidMassError(f"The set {frame.describe(mask)} is given more than once.")
            entries[mask] = value
        given = [value for value in entries.values() if isinstance(value, Tensor)]
        device, dtype = inputs.common_device(x.device for x in given), inputs.common_dtype(given)
        columns = [_as_tensor(value, device, "A mass") for value in entries.values()]
        shape = common_shape(*{tuple(column.shape) for column in columns})
        stacked = torch.stack([WideTensor.of_tensor(x).tensor.expand(shape) for x in columns])
        self._mass = _checked(frame, as_sets(list(entries), frame.width), stacked, dtype, kind)
        self._dtype = dtype.to_real()

    @classmethod
    def from_dense(
        cls, frame: Frame, masses: Tensor, *, kind: type[MassFunction] | None = None
    ) -> Self:
        """From a tensor of shape `(..., 2**n)`, where bit `i` of the index is label `i`."""
        inputs.require_tensor(masses, "masses", is_real=False)
        subsets = 1 << frame.width
        by_set = inputs.last_axis_first(masses, subsets, "masses", "subset", frame)
        dtype = inputs.common_dtype([masses])
        return cls._of(_checked(frame, np.arange(subsets), by_set, dtype, kind), dtype)

    @classmethod
    def from_probabilities(
        cls, frame: Frame, probabilities: Tensor, *, reliability: Tensor | float = 1.0
    ) -> Self:
        r"""From class probabilities of shape `(..., n)`, discounted by a reliability $\alpha$.

        $$m(\{\theta_i\}) = \alpha\, p_i, \qquad m(\Theta) = 1 - \alpha$$
        """
        values = _by_label(frame, probabilities, "probabilities")
        inputs.require_between(values, 0, math.inf, "A probability lies between 0 and 1")
        dtype = inputs.common_dtype([values])
        amounts = inputs.summing_to_one(WideTensor.of_tensor(values), dtype, "probabilities")
        bayesian = cls._of(_unit(frame, labels_and_theta(frame.width)[:-1], amounts), dtype)
        if isinstance(reliability, float) and reliability == 1:
            return bayesian
        return bayesian.discount(reliability=reliability)

    @classmethod
    def from_dirichlet(cls, frame: Frame, evidence: Tensor) -> Self:
        r"""From the evidence $e_i = \alpha_i - 1$ of a Dirichlet distribution, `(..., n)`.

        $$m(\{\theta_i\}) = e_i / S, \qquad m(\Theta) = n / S, \qquad S = n + \sum_i e_i$$
        """
        values = _by_label(frame, evidence, "amounts of evidence")
        if not (amounts := WideTensor.of_tensor(values)).is_never_negative():
            inputs.require_between(values, 0, math.inf, "Evidence must be finite and not negative")
        return cls._of_evidence(frame, amounts, inputs.common_dtype([values]))

    @classmethod
    def from_logits(cls, frame: Frame, logits: Tensor) -> Self:
        """`from_dirichlet` of `exp(logits)`, which cannot overflow. `-inf` is no evidence."""
        values = _by_label(frame, logits, "logits")
        inputs.require_between(values, -math.inf, _MAX_LOGIT, "A logit must be below 1e14, or -inf")
        evidence = WideTensor.on(values.device, WideArray.exp(WideTensor.of_tensor(values).array))
        return cls._of_evidence(frame, evidence, inputs.common_dtype([values]))

    @classmethod
    def _of_evidence(cls, frame: Frame, evidence: WideTensor, dtype: torch.dtype) -> Self:
        amounts = evidence.with_last(frame.width)
        masses = amounts.over(amounts.sum()).narrowed()
        return cls._of(_unit(frame, labels_and_theta(frame.width), masses), dtype)

    @classmethod
    def _of(cls, mass: MassFunction, dtype: torch.dtype) -> Self:
        """Wrap a mass function whose storage is a tensor."""
        self = object.__new__(cls)
        self._mass, self._dtype = mass, dtype.to_real()
        return self

    @property
    def frame(self) -> Frame:
        """The hypotheses."""
        return self._mass.frame

    @property
    def shape(self) -> Shape:
        """The shape of the batch; `()` for one mass function."""
        return self._mass.shape

    @property
    def kind(self) -> type[MassFunction]:
        """The kind of mass that rules see, and that `detach` gives."""
        return type(self._mass)

    @property
    def dtype(self) -> torch.dtype:
        """The type of the masses in the answers."""
        return self._dtype.to_complex() if self._mass.is_complex else self._dtype

    @property
    def device(self) -> torch.device:
        """Where the masses are."""
        return TensorAssignment.device_of((self._mass,))

    def mass(self, hypothesis: Hypothesis) -> Tensor:
        """The mass of exactly this set."""
        return self._answer(self._mass.assignment.amount_on(self.frame.encode(hypothesis)))

    def log_mass(self, hypothesis: Hypothesis) -> Tensor:
        """The natural logarithm of the modulus of a mass, which may be too small for a float."""
        return self._answer(self._mass.log_mass(hypothesis))

    def bel(self, hypothesis: Hypothesis) -> Tensor:
        """Belief: the mass of the non-empty subsets. That of ∅ is its own mass."""
        return self._answer(self._mass.bel(hypothesis))

    def pl(self, hypothesis: Hypothesis) -> Tensor:
        """Plausibility: the mass of the sets that meet this one. That of ∅ is its own mass."""
        return self._answer(self._mass.pl(hypothesis))

    def commonality(self, hypothesis: Hypothesis) -> Tensor:
        """The mass of the sets that contain this one."""
        return self._answer(self._mass.commonality(hypothesis))

    def contour(self) -> Tensor:
        """The plausibility of each label, with shape `(..., n)` in frame order."""
        return self._answer(self._mass.contour())

    def pignistic(self) -> Tensor:
        """BetP: each mass split equally within its set, with shape `(..., n)` in frame order.

        Raises:
            UndefinedError: All the mass is on the empty set.
        """
        return self._answer(self._mass.pignistic())

    def log_pignistic(self) -> Tensor:
        """The natural logarithm of `pignistic`, also where that would round to zero.

        Use it in a loss, such as `torch.nn.functional.nll_loss`.
        """
        masses = self._mass.assignment.without_empty()
        if self._mass.is_complex or not (self.frame.exclusive and masses.total().nonzero.all()):
            return self._answer(np.log(self._mass.pignistic()))
        shares = masses.with_amounts(masses.amounts / masses.sizes).contour()
        return self._answer((shares / shares.sum()).log()).movedim(0, -1)

    def discount(self, *, reliability: Tensor | float) -> Self:
        """Keep a share of every mass, and give the rest to Θ. A reliability of 1 keeps all.

        Args:
            reliability: One number or one for each row, from 0 to 1. It may be a tensor to learn.
        """
        kept = _as_tensor(reliability, self.device, "A reliability")
        inputs.require_tensor(kept, "reliability")
        inputs.require_between(kept[None], 0, 1, "A reliability lies between 0 and 1")
        masses = self._mass.assignment.discounted(WideTensor.of_tensor(kept))
        masses.is_unit = True
        return self._of(self._mass.from_assignment(self.frame, masses), self._dtype)

    def to_open(self) -> Self:
        """The same masses in an open world."""
        kind = narrowest_kind(is_open=True, is_complex=self._mass.is_complex)
        return self._of(widened(self._mass, kind), self._dtype)

    def to_complex(self) -> Self:
        """The same masses as complex numbers."""
        kind = narrowest_kind(is_open=self._mass.is_open, is_complex=True)
        return self._of(widened(self._mass, kind), self._dtype)

    def to_dict(self) -> dict[FocalSet, Tensor]:
        """The mass of each focal set, smallest sets first."""
        return {focal: self._answer(value) for focal, value in self._mass.to_dict().items()}

    def to_dense(self) -> Tensor:
        """The masses of all subsets, as `from_dense` takes them."""
        return self._answer(self._mass.to_dense())

    def detach(self) -> Any:  # Any: the kind is known only at run time
        """A copy as an ordinary mass function, without gradients, to decide on, plot or save."""
        return self._mass.from_assignment(self.frame, self._mass.assignment.detached())

    def __getitem__(self, index: Any) -> Self:  # Any: whatever NumPy takes as an index
        parts = index if isinstance(index, tuple) else (index,)
        plain = tuple(x.numpy(force=True) if isinstance(x, Tensor) else x for x in parts)
        return self._of(self._mass[plain if parts is index else plain[0]], self._dtype)

    def __len__(self) -> int:
        return len(self._mass)

    def __iter__(self) -> Iterator[Self]:
        return map(self.__getitem__, range(len(self)))

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"TensorMass of the kind {self.detach()!r}"

    def _answer(self, numbers: Any) -> Tensor:  # Any: an array or a wide array, with gradients
        doubles = WideTensor.on(self.device, numbers).tensor
        return doubles.to(self.dtype if doubles.is_complex() else self._dtype, copy=True)


def _as_tensor(value: Any, device: torch.device, what: str) -> Tensor:  # Any: what users gave
    if isinstance(value, Tensor):
        inputs.common_device([device, value.device] if value.ndim else [])
        return value.to(device)
    try:
        return torch.tensor(np.asarray(value) * 1.0, device=device)
    except (TypeError, ValueError, RuntimeError):
        raise SettingError(f"{what} is a tensor or a number, not {value!r:.60}.") from None


def _by_label(frame: Frame, values: Tensor, what: str) -> Tensor:
    inputs.require_tensor(values, what)
    return inputs.last_axis_first(values, len(shafer_frame(frame)), what, "label", frame)


def _unit(
    frame: Frame, sets: Sets, amounts: WideTensor, kind: type[MassFunction] = RealMass
) -> MassFunction:
    """A mass function from amounts that are known to sum to 1."""
    return kind.from_assignment(frame, TensorAssignment.of_unit(frame.width, sets, amounts))


def _checked(
    frame: Frame, sets: Sets, masses: Tensor, dtype: torch.dtype, kind: type[MassFunction] | None
) -> MassFunction:
    """A mass function from masses of shape `(sets, *batch)`, or an error that says what is off."""
    if not (kind is None or (isinstance(kind, type) and issubclass(kind, MassFunction))):
        raise KindError(f"The kind is a class of masses, such as OpenMass, not {kind!r:.60}.")
    empty = None if sets[(least := int(sets.argmin()))] else least
    is_open = empty is not None and bool(masses.detach()[empty].any())
    kind = kind or _narrowest_kind(is_open=is_open, is_complex=masses.is_complex())
    if empty == 0 and len(sets) > 1 and not (is_open or kind.is_open):
        sets, masses = sets[1:], masses[1:]
    amounts = inputs.summing_to_one(WideTensor.of_tensor(masses), dtype, "masses")
    if not (amounts.is_never_negative() or amounts.is_complex):
        amounts = _without_round_off(frame, sets, WideTensor.of_tensor(masses), dtype)
        amounts = amounts / amounts.sum()
    return _unit(frame, sets, amounts, kind)


def _without_round_off(
    frame: Frame, sets: Sets, amounts: WideTensor, dtype: torch.dtype
) -> WideTensor:
    """Zero in place of the tiny negatives that `1 - a - b` leaves. Their gradients stay."""
    values = amounts.detached().array
    if not values.min() > -4 * torch.finfo(dtype).eps:
        OpenMass.from_assignment(frame, Assignment(frame.width, sets, values))  # it names the flaw
    return amounts + np.maximum(-values, 0)
