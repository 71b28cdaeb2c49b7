"""Run a rule's own formula on masses that are tensors."""

import functools
import traceback
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import torch
from numpy.typing import ArrayLike
from torch import Tensor

from evidframe._storage.tensors import TensorAssignment
from evidframe.errors import EvidframeError, KindError, NotDifferentiableError, SettingError
from evidframe.roles.method import Method, described
from evidframe.roles.rule import CombinationRule, OnTotalConflict
from evidframe.torch.inputs import common_device
from evidframe.torch.mass import TensorMass
from evidframe.values.mass_function import MassFunction

Source: TypeAlias = TensorMass | MassFunction
Flags: TypeAlias = Tensor | ArrayLike | Sequence[Tensor | ArrayLike]


def fuse(
    rule: CombinationRule[Any, Any],  # Any: the kinds of tensor masses are checked at run time
    sources: Sequence[Source] | Mapping[str, Source],
    *,
    present: Flags | Mapping[str, Flags] | None = None,
    on_total_conflict: OnTotalConflict = "raise",
) -> TensorMass:
    """Fuse sources as `rule.combine` does, and keep their gradients.

    Args:
        rule: A rule or a pipeline.
        sources: Masses on one frame, in a list or by name. Batches broadcast. Ordinary mass
            functions may be among them, and count as constants.
        present: Flags of shape `(sources, *batch)`, or by name. A source is skipped in the rows
            where it is absent, and gets no gradient from them.
        on_total_conflict: `"vacuous"` gives total ignorance where the rule is undefined.

    Raises:
        NotDifferentiableError: A part of the rule would lose the gradients. It names that part.
        TotalConflictError: Nothing survives; it names the rows of a batch.

    Examples:
        >>> from evidframe import Frame
        >>> from evidframe.methods import Dempster
        >>> frame = Frame.of(["a", "b"])
        >>> evidence = torch.tensor([[2.0, 0.0], [0.0, 2.0]], requires_grad=True)
        >>> fused = fuse(Dempster(), [TensorMass.from_dirichlet(frame, e) for e in evidence])
        >>> fused.mass("a")
        tensor(0.3333, grad_fn=...)
    """
    if not isinstance(rule, CombinationRule):
        raise KindError(f"fuse takes a rule, such as Dempster(), or a pipeline, not {rule!r:.60}.")
    listed = _listed(sources)
    tensors = [source for source in listed if isinstance(source, TensorMass)]
    device = common_device(source.device for source in tensors)
    dtype = functools.reduce(torch.promote_types, (source.dtype for source in tensors))

    def combined(masses: list[MassFunction]) -> MassFunction:
        named = dict(zip(sources, masses, strict=True)) if isinstance(sources, Mapping) else masses
        flags = _as_arrays(present)
        fused: MassFunction = rule.combine(
            named, present=flags, on_total_conflict=on_total_conflict
        )
        return fused

    try:
        fused = combined([_on(device, source) for source in listed])
    except NotDifferentiableError as error:
        raise _refusal(rule, error, str(error)) from error
    except (AttributeError, IndexError, TypeError, ValueError) as error:
        if isinstance(error, EvidframeError):
            raise
        # A fault that has nothing to do with tensors raises again here, as itself.
        combined([x.detach() if isinstance(x, TensorMass) else x for x in listed])
        raise _refusal(rule, error, f"on tensors it fails with {described(error)}") from error
    fused = _on(device, fused)
    if present is not None or on_total_conflict != "raise":
        fused = _tied_to(tensors, fused)
    return TensorMass._of(fused, dtype)


def _tied_to(sources: Sequence[TensorMass], fused: MassFunction) -> MassFunction:
    """The same masses, on which `backward` works even if no source had a part in any row."""
    if getattr(fused.assignment.values, "is_tracked", False) or not torch.is_grad_enabled():
        return fused
    nothing = sum(source._mass.assignment.values.ravel()[:0].sum().real for source in sources)
    masses = fused.assignment * (1 + nothing)
    return fused.from_assignment(fused.frame, masses)


def _listed(sources: Sequence[Source] | Mapping[str, Source]) -> list[Source]:
    if not isinstance(sources, Sequence | Mapping):
        raise KindError(f"fuse takes a list of sources, not one {type(sources).__name__}.")
    named = sources.items() if isinstance(sources, Mapping) else enumerate(sources)
    listed = []
    for name, source in named:
        if not isinstance(source, Source):
            raise KindError(
                f"Source {name!r} is {type(source).__name__}, not a mass function. Build one from "
                "it, as in TensorMass.from_dirichlet(frame, evidence)."
            )
        listed.append(source)
    if not any(isinstance(source, TensorMass) for source in listed):
        raise SettingError(
            "fuse needs at least one TensorMass. For ordinary masses, use rule.combine(sources)."
        )
    return listed


def _on(device: torch.device, source: Source) -> MassFunction:
    """The mass function that a formula gets, whose storage is a tensor."""
    if isinstance(source, TensorMass):
        return source._mass
    masses = TensorAssignment.on_device(device, source.assignment)
    return source if masses is source.assignment else source.from_assignment(source.frame, masses)


def _as_arrays(present: Any) -> Any:  # Any: flags in any of their forms
    if isinstance(present, Mapping):
        return {name: _as_arrays(flags) for name, flags in present.items()}
    if isinstance(present, list | tuple):
        return [_as_arrays(flags) for flags in present]
    return present.numpy(force=True) if isinstance(present, Tensor) else present


def _refusal(rule: Method, error: Exception, cause: str) -> NotDifferentiableError:
    """An error that names the innermost method that was at work."""
    selves = (frame.f_locals.get("self") for frame, _ in traceback.walk_tb(error.__traceback__))
    names = [type(x).__name__ for x in (rule, *selves) if isinstance(x, Method)]
    outer = dict.fromkeys(name for name in reversed(names) if name != names[-1])
    within = f" (used by {', within '.join(outer)})" if outer else ""
    return NotDifferentiableError(
        f"{names[-1]}{within} cannot be differentiated: {cause.rstrip('.')}. Train with another "
        "method, or give this one ordinary masses from detach()."
    )
