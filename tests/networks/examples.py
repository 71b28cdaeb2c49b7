"""The reference networks, and recipes for large ones."""

import json
from fractions import Fraction

from evidframe.networks import Network, evidence, joint, relation
from tests.exact import CASES

SMALL = ["captain", "diagnosis", "fault_tree", "monty_hall", "penguin", "sprinkler", "xor_gate"]
NO_YES = ["no", "yes"]


def case(name):
    return json.loads((CASES / "networks" / f"network_{name}.json").read_text(encoding="utf-8"))


def pieces_of(stated):
    return [
        joint(
            valuation["scope"],
            [(focal["cells"], Fraction(focal["mass"])) for focal in valuation["focal"]],
            given=valuation.get("given"),
            name=valuation["name"],
        )
        for valuation in stated["valuations"]
    ]


def small(name):
    stated = case(name)
    return Network(stated["variables"], pieces_of(stated))


def equal(one, other, reliability=1.0):
    return relation([one, other], lambda x, y: x == y, reliability=reliability)


def linked(size, parent):
    """Variables that each probably equal their parent, with evidence that disagrees."""
    pieces = [equal(f"x{i}", f"x{parent(i)}", 0.9) for i in range(1, size)]
    for i in range(size):
        one, other = "abc"[i % 3], "abc"[(i + 1) % 3]
        pieces.append(evidence(f"x{i}", {one: 0.6, (one, other): 0.2, ("a", "b", "c"): 0.2}))
    return Network({f"x{i}": ["a", "b", "c"] for i in range(size)}, pieces)


def chain(size):
    return linked(size, lambda i: i - 1)


def tree(size):
    return linked(size, lambda i: (i - 1) // 2)


def grid(side):
    size = side * side
    pieces = [equal(f"x{i}", f"x{i + 1}", 0.5) for i in range(size) if (i + 1) % side]
    pieces += [equal(f"x{i}", f"x{i + side}", 0.5) for i in range(size - side)]
    for i in range(size):
        pieces.append(evidence(f"x{i}", {NO_YES[i % 3 == 1]: 0.1, ("no", "yes"): 0.9}))
    return Network({f"x{i}": NO_YES for i in range(size)}, pieces)


def bayesian_chain(size, labels=12):
    pieces = [evidence("x0", dict.fromkeys(range(labels), 1 / labels))]
    for a in range(labels):
        weights = [1 + (a + 1) * (b + 2) % 7 + 400 * (a == b) for b in range(labels)]
        row = {b: weight / sum(weights) for b, weight in enumerate(weights)}
        pieces += [evidence(f"x{i}", row, given={f"x{i - 1}": a}) for i in range(1, size)]
    variables = {f"x{i}": range(labels) for i in range(size)}
    return Network(variables, pieces).observe(f"x{size - 1}", 0)
