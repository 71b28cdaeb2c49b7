"""The order in which variables are removed, kept as a tree of small groups of variables."""

import heapq
import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

from evidframe.errors import TooLargeError

Scope: TypeAlias = tuple[int, ...]
"""The numbers of some variables, in rising order."""

MAX_CELLS = 2**22
MAX_TOTAL_CELLS = 2**26
_MAX_NEIGHBOURS = 40  # more never fit in MAX_CELLS, so their missing links need not be counted
_MAX_BRANCHES = 3


class JoinTree:
    """Nodes that each hold a few variables. The nodes that hold any one variable are connected.

    Attributes:
        scopes: The variables of each node.
        links: For each node, its neighbours and the variables that it shares with each.
        home: A node for each variable.
        cells: The number of cells of all nodes together.
    """

    def __init__(self, scopes: Iterable[Scope], sizes: Sequence[int]) -> None:
        self.scopes: list[Scope] = [()]  # this node joins the parts that share no variable
        self.links: list[dict[int, Scope]] = [{}]
        self.home: dict[int, int] = {}
        steps = list(_eliminations(scopes, sizes))
        self._turn = {variable: turn for turn, (variable, _) in enumerate(steps)}
        branches = defaultdict(list)
        for variable, shared in reversed(steps):
            node = self.node_for(shared) if shared else 0
            if not shared or shared != self.scopes[node]:
                parent, node = node, self._new_node(shared)
                branches[parent, shared].append(node)
            self.scopes[node] = tuple(sorted((*shared, variable)))
            self.home[variable] = node
        for (node, shared), children in branches.items():
            self._attach(node, children, shared)
        self.cells = sum(math.prod([sizes[x] for x in scope]) for scope in self.scopes)
        if self.cells > MAX_TOTAL_CELLS:
            raise TooLargeError(
                f"The steps that solve this network have {self.cells:,} cells in all, and the "
                f"limit is {MAX_TOTAL_CELLS:,}. Use fewer labels or fewer loops."
            )

    def node_for(self, variables: Sequence[int]) -> int:
        """The node for a factor on these variables, if the tree `holds` them."""
        return self.home[min(variables, key=self._turn.__getitem__)]

    def holds(self, variables: Sequence[int]) -> bool:
        """Whether the tree has a place for a factor on these variables."""
        is_known = all(variable in self.home for variable in variables)
        return is_known and set(variables) <= set(self.scopes[self.node_for(variables)])

    def _new_node(self, scope: Scope) -> int:
        self.scopes.append(scope)
        self.links.append({})
        return len(self.scopes) - 1

    def _attach(self, node: int, children: list[int], shared: Scope) -> None:
        """Link children to a node, through extra nodes if they are many.

        Every message from a node combines all its other neighbours, so a node with n of them
        would cost n² combinations.
        """
        if len(children) > _MAX_BRANCHES:
            halves = children[: len(children) // 2], children[len(children) // 2 :]
            children = [self._new_node(shared) for _ in halves]
            for child, half in zip(children, halves, strict=True):
                self._attach(child, half, shared)
        for child in children:
            self.links[node][child] = self.links[child][node] = shared


def too_many_cells(variables: int, cells: int) -> TooLargeError:
    """The error for one step with too many cells, which sampling would not help."""
    count = f"{cells:,}" if cells < 10**15 else f"about 10^{math.log10(cells):.0f}"
    return TooLargeError(
        f"This network needs {variables:,} variables in one step, which makes {count} cells, and "
        f"the limit is {MAX_CELLS:,}. Use fewer labels, fewer loops or smaller relations."
    )


def _eliminations(scopes: Iterable[Scope], sizes: Sequence[int]) -> Iterator[tuple[int, Scope]]:
    """Each variable in the order of removal, with its neighbours at that time.

    Next comes the variable whose neighbours need the fewest new links, then the fewest cells.
    """
    graph: dict[int, set[int]] = defaultdict(set)
    for scope in scopes:
        for variable in scope:
            graph[variable].update(scope)
    for variable, neighbours in graph.items():
        neighbours.remove(variable)

    def cost(variable: int) -> tuple[float, int, int]:
        neighbours = graph[variable]
        if len(neighbours) > _MAX_NEIGHBOURS:
            return math.inf, len(neighbours), variable
        cells, missing = sizes[variable], 0
        for neighbour in neighbours:
            cells *= sizes[neighbour]
            missing += len(neighbours - graph[neighbour]) - 1
        return missing if cells <= MAX_CELLS else math.inf, cells, variable

    costs = {variable: cost(variable) for variable in graph}
    queue = sorted(costs.values())
    while costs:
        missing, _, variable = entry = heapq.heappop(queue)
        if costs.get(variable) != entry:
            continue
        del costs[variable]
        neighbours = graph.pop(variable)
        if missing == math.inf:
            cells = math.prod(sizes[x] for x in (variable, *neighbours))
            raise too_many_cells(len(neighbours) + 1, cells)
        yield variable, tuple(sorted(neighbours))
        changed = set(neighbours)
        for neighbour in neighbours:
            graph[neighbour].remove(variable)
        for one, other in itertools.combinations(neighbours, 2) if missing else ():
            if other not in graph[one]:
                changed |= graph[one] & graph[other]
                graph[one].add(other)
                graph[other].add(one)
        for neighbour in changed:
            costs[neighbour] = cost(neighbour)
            heapq.heappush(queue, costs[neighbour])
