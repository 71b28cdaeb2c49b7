"""Messages in a join tree (after Shenoy and Shafer, 1990), each computed once and on demand."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Sequence
from typing import Generic, Protocol, Self, TypeVar

from evidframe.networks.factors import Factor
from evidframe.networks.join_tree import JoinTree, Scope

V = TypeVar("V")


class Algebra(Protocol[V]):
    """One way to store, combine and project what is known about a few variables."""

    def prepare(self, factors: Sequence[Factor], scope: Scope) -> list[V]:
        """The factors of a node with this scope, in this algebra's form."""

    def fuse(self, parts: list[V], scope: Scope, target: Scope) -> V:
        """Combine the parts at a node with this scope, and keep only the variables of `target`."""


class Propagation(Generic[V]):
    """The factors at each node of a tree, and the messages that have been sent so far."""

    def __init__(self, tree: JoinTree, factors: Iterable[Factor], algebra: Algebra[V]) -> None:
        self.tree, self.algebra = tree, algebra
        self._factors: list[list[Factor]] = [[] for _ in tree.scopes]
        for factor in factors:
            self._factors[tree.node_for(factor.scope + factor.parents)].append(factor)
        self._prepared: dict[int, list[V]] = {}
        self._messages: dict[tuple[int, int], V] = {}

    def belief(self, target: Scope) -> V:
        """All factors combined, on one variable or on none."""
        node = self.tree.node_for(target) if target else 0
        self._send([(sender, node) for sender in self.tree.links[node]])
        for other, shared in self.tree.links[node].items():
            if target and shared == target:  # two messages on this variable then say it all
                self._send([(node, other)])
                both = [self._messages[node, other], self._messages[other, node]]
                return self.algebra.fuse(both, target, target)
        return self._fused(node, target, None)

    def _send(self, wanted: list[tuple[int, int]]) -> None:
        """Compute these messages, from sender to receiver, and all that they depend on."""
        links, messages = self.tree.links, self._messages
        missing = [link for link in wanted if link not in messages]
        for sender, receiver in missing:  # the list grows on the way
            for other in links[sender]:
                if other != receiver and (other, sender) not in messages:
                    missing.append((other, sender))
        for sender, receiver in reversed(missing):
            messages[sender, receiver] = self._fused(sender, links[sender][receiver], receiver)

    def _fused(self, node: int, target: Scope, receiver: int | None) -> V:
        heard = [self._messages[x, node] for x in self.tree.links[node] if x != receiver]
        scope = self.tree.scopes[node]
        if node not in self._prepared:
            self._prepared[node] = self.algebra.prepare(self._factors[node], scope)
        return self.algebra.fuse(self._prepared[node] + heard, scope, target)

    def changed(
        self, algebra: Algebra[V], added: Sequence[Factor], removed: Sequence[Factor]
    ) -> Self:
        """A copy with other factors, which keeps each message that does not depend on them."""
        new = copy.copy(self)
        new.algebra, new._messages = algebra, self._messages.copy()
        new._factors, new._prepared = self._factors.copy(), self._prepared.copy()
        nodes = set()
        for factor in (*added, *removed):
            nodes.add(node := self.tree.node_for(factor.scope + factor.parents))
            others = [other for other in new._factors[node] if other is not factor]
            is_new = len(others) == len(new._factors[node])
            new._factors[node] = [*others, factor] if is_new else others
        for node in nodes:
            new._prepared.pop(node, None)
            stale = [(node, receiver) for receiver in self.tree.links[node]]
            for sender, receiver in stale:  # the list grows on the way
                if new._messages.pop((sender, receiver), None) is not None:
                    stale += [(receiver, x) for x in self.tree.links[receiver] if x != sender]
        return new
