"""Sources as a formula gets them: in a list, with one kind, one frame and one shape."""

from collections.abc import Iterable
from typing import cast

from evidframe._storage import common_shape
from evidframe.errors import FrameError, KindError, SettingError
from evidframe.roles.kinds import Kinds, Mass, listed
from evidframe.values.mass_function import MassFunction
from evidframe.values.masses import holds, widened


def as_list(sources: Iterable[Mass], who: str) -> list[Mass]:
    """One or more sources in a new list."""
    if isinstance(sources, MassFunction) or not isinstance(sources, Iterable):
        raise KindError(f"{who} takes a list of sources, not one {type(sources).__name__}.")
    if isinstance(sources, dict):
        raise KindError(f"{who} takes a list of sources, not a dictionary. List its values.")
    masses = list(sources)
    if not masses:
        raise SettingError(f"{who} needs at least one source.")
    return masses


def uniform(sources: Iterable[Mass], accepts: Kinds, who: str, *, may_mix: bool) -> list[Mass]:
    """Bring sources to one kind, the first one's frame and one shape, or name the odd one."""
    masses = as_list(sources, who)
    for at, mass in enumerate(masses):
        if type(mass) not in accepts:
            raise _wrong_kind(who, accepts, type(mass), f"source {at}" if masses[1:] else "this")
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
            mass = mass.reordered(frame)
        except FrameError as error:
            raise FrameError(f"Sources 0 and {at} cannot be used together. {error}") from None
        masses[at] = widened(mass if mass.shape == shape else mass.broadcast_to(shape), kind)
    return masses


def _wrong_kind(who: str, accepts: Kinds, found: type, which: str) -> KindError:
    if not issubclass(found, MassFunction):
        way = "Build a mass function from it, as in RealMass(frame, masses)."
    elif any(holds(kind, found) for kind in accepts):
        way = "Widen it with to_open() or to_complex()."
    else:
        way = "Choose a method for that kind; `evidframe methods` lists the kinds of each."
    return KindError(f"{who} takes {listed(accepts)}, but {which} is {found.__name__}. {way}")
