"""Belief networks as JSON values, exactly. A relation is saved as its cells, never as code."""

# Any stands for parsed JSON.

from typing import Any

from evidframe.errors import DataError
from evidframe.io.strict_json import by_name, fields, inside, integers, items, reals, text
from evidframe.networks import Network, Piece, joint, k_out_of_n_gate
from evidframe.networks.pieces import Gate, Joint
from evidframe.values.frames import Frame, Label
from evidframe.values.portable import frame_from_json, frame_to_json, set_from_json, set_to_json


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
    saved = fields(saved, ["variables", "pieces"])
    with inside("'variables'"):
        frames = {name: frame_from_json(x) for name, x in by_name(saved["variables"]).items()}
    pieces = []
    for at, piece in enumerate(items(saved, "pieces")):
        with inside(f"piece {at}"):
            pieces.append(_piece_from(piece, frames))
    return Network(frames, pieces)


def _piece_from(saved: Any, frames: dict[str, Frame]) -> Piece:
    if by_name(saved).keys() & {"output", "inputs"}:
        fields(saved, ["name", "output", "inputs", "k"])
        return k_out_of_n_gate(
            output=text(saved, "output"),
            inputs=items(saved, "inputs"),
            k=integers(saved, "k", None).item(),
            name=text(saved, "name"),
        )
    variables = items(fields(saved, ["name", "variables", "focal"], ["given"]), "variables")

    def label_from(variable: Any, label: Any) -> Any:
        """A compound label is rebuilt here. The network checks all others, and names the piece."""
        if isinstance(label, dict) and isinstance(variable, str) and variable in frames:
            [label] = frames[variable].decode(set_from_json(frames[variable], [label]))
        elif type(label) not in (str, int):
            raise DataError(f"There is {label!r:.60} where a label belongs.")
        return label

    def cell_from(cell: Any) -> Any:
        fits = isinstance(cell, list) and len(cell) == len(variables)
        return list(map(label_from, variables, cell)) if fits else cell

    focal = []
    for at, entry in enumerate(items(saved, "focal")):
        with inside(f"focal set {at}"):
            if isinstance(cells := fields(entry, ["set", "mass"])["set"], list):
                cells = list(map(cell_from, cells))
            focal.append((cells, reals(entry, "mass", None).item()))
    with inside("'given'"):
        given = {name: label_from(name, x) for name, x in by_name(saved.get("given", {})).items()}
    return joint(variables, focal, given=given, name=text(saved, "name"))
