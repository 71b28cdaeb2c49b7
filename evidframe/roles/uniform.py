"""Sources as a formula gets them: in a list, with one kind, one frame and one shape."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias, cast

from evidframe._storage import common_shape
from evidframe.errors import FrameError, KindError, SettingError
from evidframe.roles.kinds import Kinds, Mass, listed
from evidframe.values.mass_function import MassFunction
from evidframe.values.masses import holds, widened

Given: TypeAlias = Sequence[Mass] | Mapping[str, Mass]
"""Sources as callers give them: in a list, or in a dictionary by name."""
Names: TypeAlias = tuple[str, ...] | None
LISTS = (list, tuple)


def as_list(sources: Iterable[Mass] | Mapping[str, Mass], who: str) -> list[Mass]:
    """One or more sources in a new list."""
    if isinstance(sources, MassFunction) or not isinstance(sources, Iterable):
        raise KindError(f"{who} takes a list of sources, not one {type(sources).__name__}.")
    masses = list(sources.values() if isinstance(sources, Mapping) else sources)
    if not masses:
        raise SettingError(f"{who} needs at least one source.")
    return masses


def names_of(sources: object) -> Names:
    """The names of sources that come in a dictionary."""
    if isinstance(sources, LISTS) or not isinstance(sources, Mapping):
        return None
    for name in sources:
        if not isinstance(name, str):
            raise SettingError(f"The name of a source is text, but {name!r} is not.")
    return tuple(sources)


def uniform(
    sources: Iterable[Mass] | Mapping[str, Mass],
    accepts: Kinds,
    who: str,
    *,
    may_mix: bool,
    keep_frames: bool = False,
) -> list[Mass]:
    """Bring sources to one kind, one shape and the first one's frame, or name the odd one."""
    masses = as_list(sources, who)
    names = names_of(sources) or range(len(masses))
    for name, mass in zip(names, masses, strict=True):
        if type(mass) not in accepts:
            which = f"source {name!r}" if masses[1:] or name else "this"
            raise _wrong_kind(who, accepts, type(mass), which)
    kinds = dict.fromkeys(type(mass) for mass in masses)
    common = [kind for kind in accepts if all(holds(kind, other) for other in kinds)]
    if len(kinds) > 1 and not (may_mix and common):
        raise KindError(
            f"{who} takes sources of one kind, but these are {listed(kinds)}. Widen them with "
            "to_open() or to_complex()."
        )
    kind = cast("type[Mass]", common[0])  # `accepts` is what `Mass` stands for
    frame, shape = masses[0].frame, common_shape(*{mass.shape for mass in masses})
    for at, mass in enumerate(masses):
        try:
            mass = mass if keep_frames else mass.reordered(frame)
        except FrameError as error:
            raise FrameError(
                f"Sources {names[0]!r} and {names[at]!r} cannot be used together. {error} The "
                "step Reframe brings the sources of a pipeline to one frame."
            ) from None
        masses[at] = widened(mass if mass.shape == shape else mass.broadcast_to(shape), kind)
    return masses


def _wrong_kind(who: str, accepts: Kinds, found: type, which: str) -> KindError:
    if found is type(None):
        way = "Leave out a source that has no reading, or flag it with `present`."
    elif issubclass(found, list | tuple):
        way = "Make one batch of a list of mass functions with RealMass.stack."
    elif found.__name__ == "TensorMass":  # by its name, since nothing here may import PyTorch
        way = "Use evidframe.torch.fuse to keep its gradients, or detach() for an ordinary mass."
    elif not issubclass(found, MassFunction):
        way = "Build a mass function from it, as in RealMass(frame, masses)."
    elif any(holds(kind, found) for kind in accepts):
        way = "Widen it with to_open() or to_complex()."
    else:
        way = "Choose a method for that kind; `evidframe methods` lists the kinds of each."
    return KindError(f"{who} takes {listed(accepts)}, but {which} is {found.__name__}. {way}")
