"""Belief networks and fault trees: Dempster's rule over many variables, by local computation."""

from evidframe.networks.clashes import ClashError
from evidframe.networks.network import Influence, Network, fault_tree
from evidframe.networks.pieces import (
    Piece,
    and_gate,
    event,
    evidence,
    joint,
    k_out_of_n_gate,
    or_gate,
    relation,
)
from evidframe.networks.sampling import Estimate

__all__ = [
    "ClashError",
    "Estimate",
    "Influence",
    "Network",
    "Piece",
    "and_gate",
    "event",
    "evidence",
    "fault_tree",
    "joint",
    "k_out_of_n_gate",
    "or_gate",
    "relation",
]
