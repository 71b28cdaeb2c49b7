"""Belief networks as JSON values, exactly. A relation is saved as its cells, never as code."""

# Any stands for parsed JSON.

from typing import Any

from evidframe.errors import DataError, nearest
from evidframe.networks import Network, Piece, joint, k_out_of_n_gate
from evidframe.networks.pieces import Gate, Joint
from evidframe.values.frames import Frame, Label
from evidframe.values.portable import frame_from_json, frame_to_json, set_from_json, set_to_json

_KINDS = {dict: "an object", list: "a list", str: "text", int: "a whole number"}


def network_json(network: Network) -> dict[str, Any]:
    """The frame of each variable, and the pieces in their order."""
    frames = network.variables
    return {
        "variables": {name: frame_to_json(frame) for name, frame in frames.items()},
        "pieces": [_piece_json(piece, frames) for piece in network.pieces],
    }


def _piece_json(piece: Joint | Gate, frames: dict[str, Frame]) -> dict[str, Any]:
    if isinstance(piece, Gate):
        return {"name": piece.name, "output": piece.output, "inputs": [*piece.inputs], "k": piece.k}

    def label_json(variable: str, label: Label) -> Any:
        return set_to_json(frames[variable], frames[variable].encode([label]))[0]

    saved: dict[str, Any] = {"name": piece.name, "variables": list(piece.variables)}
    if piece.given:
        saved["given"] = {parent: label_json(parent, label) for parent, label in piece.given}
    saved["focal"] = [
        {
            "set": cells
            if cells == "all"
            else [list(map(label_json, piece.variables, cell)) for cell in cells],
            "mass": mass,
        }
        for cells, mass in piece.focal
    ]
    return saved


def network_from(saved: Any) -> Network:
    """The inverse of `network_json`. A key that is unknown or missing is an error."""
    _require(saved, "The network", {"variables": dict, "pieces": list})
    frames = {name: frame_from_json(frame) for name, frame in saved["variables"].items()}
    pieces = [_piece_from(x, f"Piece {at}", frames) for at, x in enumerate(saved["pieces"])]
    return Network(frames, pieces)


def _piece_from(saved: Any, place: str, frames: dict[str, Frame]) -> Piece:
    if isinstance(saved, dict) and saved.keys() & {"output", "inputs"}:
        _require(saved, place, {"name": str, "output": str, "inputs": list, "k": int})
        return k_out_of_n_gate(**saved)
    _require(saved, place, {"name": str, "variables": list, "focal": list}, {"given": dict})

    def label_from(variable: Any, label: Any) -> Any:
        """A compound label is rebuilt here. The network checks all others, and names the piece."""
        if isinstance(label, dict) and isinstance(variable, str) and variable in frames:
            [label] = frames[variable].decode(set_from_json(frames[variable], [label]))
        elif type(label) not in (str, int):
            raise DataError(f"{place} has {label!r:.60} where a label belongs.")
        return label

    def cell_from(cell: Any) -> Any:
        fits = isinstance(cell, list) and len(cell) == len(saved["variables"])
        return list(map(label_from, saved["variables"], cell)) if fits else cell

    focal = []
    for entry in saved["focal"]:
        _require(entry, f"A focal set of {place.lower()}", {"set": object, "mass": object})
        if isinstance(cells := entry["set"], list):
            cells = list(map(cell_from, cells))
        if type(entry["mass"]) not in (int, float):
            raise DataError(f"{place} has the mass {entry['mass']!r:.60}, which is not a number.")
        focal.append((cells, entry["mass"]))
    given = {parent: label_from(parent, x) for parent, x in saved.get("given", {}).items()}
    return joint(saved["variables"], focal, given=given, name=saved["name"])


def _require(
    saved: Any, place: str, required: dict[str, type], optional: dict[str, type] | None = None
) -> None:
    """Refuse an object unless it has just these keys, with values of these types."""
    if not isinstance(saved, dict):
        raise DataError(f"{place} must be an object, not {saved!r:.60}.")
    known = required | (optional or {})
    for key, value in saved.items():
        if key not in known:
            raise DataError(f"{place} has the unknown key {key!r}.{nearest(key, known)}")
        if known[key] not in (object, type(value)):
            raise DataError(f"{place} needs {_KINDS[known[key]]} for {key!r}, not {value!r:.60}.")
    if missing := [key for key in required if key not in saved]:
        raise DataError(f"{place} lacks the key {missing[0]!r}.")
