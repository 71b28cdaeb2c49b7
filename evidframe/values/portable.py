"""Frames and sets as the lists and dictionaries that JSON holds."""

from typing import Any, TypeAlias, TypeVar

from evidframe._storage import elements
from evidframe.errors import FrameError
from evidframe.values.dsm import DSmFrame, Term
from evidframe.values.frames import Frame, Label, ShaferFrame
from evidframe.values.products import Cell, ProductFrame

Json: TypeAlias = Any  # whatever `json.loads` gives
_T = TypeVar("_T")


def frame_to_json(frame: Frame) -> Json:
    """A list of labels, or a dictionary for a product or a DSm frame.

    >>> frame_to_json(DSmFrame.shafer(["a", "b"]))
    {'dsm': ['a', 'b'], 'empty': [['a', 'b']]}
    """
    if isinstance(frame, ProductFrame):
        return {"product": [[name, frame_to_json(f)] for name, f in frame.variables.items()]}
    labels = [_label_to_json(label) for label in frame]
    if isinstance(frame, DSmFrame):
        empty = frame.free.encode(frame.constraints)
        return {"dsm": labels, "empty": set_to_json(frame.free, empty)}
    if not isinstance(frame, ShaferFrame):
        raise FrameError(f"A {type(frame).__name__} cannot be written as JSON.")
    return labels


def frame_from_json(data: Json) -> Frame:
    """The inverse of `frame_to_json`."""
    match data:
        case list():
            return ShaferFrame(map(_label_from_json, data))
        case {"product": list(variables), **others} if not others:
            return ProductFrame({name: frame_from_json(f) for name, f in _pairs(variables)})
        case {"dsm": list(labels), "empty": empty, **others} if not others:
            free = DSmFrame(map(_label_from_json, labels))
            return free.with_empty(free.decode(set_from_json(free, empty)))
    raise FrameError(
        f"{data!r:.60} is not a frame. A frame is a list of labels, or an object with just the key "
        "'product', or with just the keys 'dsm' and 'empty'."
    )


def set_to_json(frame: Frame, mask: int) -> list[Json]:
    """A list of labels; on a DSm frame, a list of the intersections whose union the set is.

    >>> frame = DSmFrame(["a", "b", "c"])
    >>> a, b, c = frame.propositions
    >>> set_to_json(frame, frame.encode(a & ~b | b & c))
    [['a', {'not': 'b'}], ['b', 'c']]
    """
    if not isinstance(frame, DSmFrame):
        return [_label_to_json(frame.atoms[bit]) for bit in elements(mask)]
    return [
        [*map(_label_to_json, term.inside), *({"not": _label_to_json(x)} for x in term.outside)]
        for term in frame.terms(mask)
    ]


def set_from_json(frame: Frame, data: Json) -> int:
    """The bitmask of a set: the inverse of `set_to_json`."""
    if not isinstance(data, list):
        raise FrameError(f"A set is a list, not {data!r:.60}.")
    if isinstance(frame, DSmFrame):
        return frame.encode(frame.from_terms(_distinct(list(map(_term_from_json, data)), data)))
    return frame.encode(_distinct(list(map(_label_from_json, data)), data))


def _distinct(members: list[_T], data: Json) -> list[_T]:
    if len(set(members)) < len(members):
        raise FrameError(f"The set {data!r:.60} lists one of its members twice.")
    return members


def _term_from_json(data: Json) -> Term:
    if not (isinstance(data, list) and data):
        raise FrameError(f"An intersection is a list of one or more labels, not {data!r:.60}.")
    negated = [x for x in data if isinstance(x, dict) and x.keys() == {"not"}]
    inside = tuple(_label_from_json(x) for x in data if x not in negated)
    outside = tuple(_label_from_json(x["not"]) for x in negated)
    _distinct([*inside, *outside], data)
    return Term(inside, outside)


def _label_to_json(label: Label) -> Json:
    if isinstance(label, Cell):
        return {"cell": [[name, _label_to_json(value)] for name, value in label.values]}
    if not isinstance(label, str | int):
        raise FrameError(f"The label {label!r} cannot be written as JSON.")
    return label


def _label_from_json(data: Json) -> Label:
    match data:
        case str() | int() if not isinstance(data, bool):
            return data
        case {"cell": list(values), **others} if not others:
            return Cell(tuple((name, _label_from_json(value)) for name, value in _pairs(values)))
    raise FrameError(f"{data!r:.60} is not a label.")


def _pairs(data: list[Json]) -> list[Json]:
    named = [x for x in data if isinstance(x, list) and len(x) == 2 and isinstance(x[0], str)]
    if len(dict(named)) != len(data):
        raise FrameError(f"{data!r:.60} is not a list of distinct variables and their values.")
    return data
