"""Inference compiled to a list of steps, each the product of two tensors with some variables summed out.

The steps form a binary join tree (Shenoy 1997): they run up to P(findings), and down again to each query.
Every entry of a tensor is a short vector of lanes. Lane 0 has all findings, and each further lane leaves out
one of the findings that lie behind the tensor. No finding lies behind both sides of a product, so

    (a * b)[0] = a[0] b[0],    (a * b)[e] = a[e] b[0] for e behind a, and a[0] b[e] for e behind b.

One pass thus gives every leave-one-out posterior, and no message is ever divided by another.
"""

import heapq
from collections import Counter
from functools import cached_property
from itertools import combinations
from math import inf, prod
from typing import NamedTuple

import numpy as np

from whyboard.engines.bayes.contraction import INDICATOR, PRODUCT, TABLE, UNIT, Program
from whyboard.engines.bayes.ordering import elimination_order
from whyboard.engines.bayes.structure import Structure, members

# Work is counted in multiplications. Visiting an entry, and starting a step, cost about this many.
ENTRY_WORK, STEP_WORK = 4, 100
MOST_WORK = 2e11
MOST_COMPARED = 6  # of the tensors that hold a variable, for the pair to multiply next


class Question(NamedTuple):
    """Sets of variables, as bits."""

    queries: int
    tables: int  # whose tables take part
    fixed: int  # observed in every case, and sliced out of the tables
    weighed: int  # kept in the tables, since they are sometimes unobserved or are left out
    lanes: int  # those of `weighed` that are left out in turn


class Tensor(NamedTuple):
    kind: int
    variable: int  # of a table or an indicator
    scope: int
    entries: int
    lanes: tuple[int, ...]  # the findings behind it


class Plan:
    """Making one allocates nothing, so `work` and `memory` can be read first."""

    def __init__(self, structure: Structure, question: Question, attempt: int = 0) -> None:
        self.structure, self.question = structure, question
        self.queries, self.lanes = members(question.queries), members(question.lanes)
        self.work: float = 0
        self.memory: float = 0  # in numbers of 8 bytes
        self.tensors = [Tensor(UNIT, 0, 0, 1, ())]
        self._steps: list[tuple[int, int, int]] = []
        self._known_entries: dict[int, int] = {}
        self._above: dict[int, tuple[int, int]] = {}  # a tensor's product, and its partner in that
        self._last_with: dict[int, int] = {}  # for each query, the last tensor that holds it
        self._from_outside: dict[int, int] = {}
        for variable in members(question.tables):
            self._add(TABLE, variable, structure.families[variable] & ~question.fixed, ())
        order = elimination_order(
            [tensor.scope for tensor in self.tensors], structure.sizes, MOST_WORK, attempt
        )
        if order is None:
            self.work = self.memory = inf
            return
        for variable in members(question.weighed):
            self._add(INDICATOR, variable, 1 << variable, (variable,) * (question.lanes >> variable & 1))
        self._outputs = [self._collect(order)]
        chains = [self._chain(self._last_with[query]) for query in self.queries]
        sharers = Counter(tensor for chain in chains for tensor in chain)
        self._outputs += [
            self._answer(1 << query, chain, sharers) for query, chain in zip(self.queries, chains)
        ]

    @cached_property
    def program(self) -> Program:
        structure, rows, used = self.structure, [], 0
        scopes: list[int] = []
        for kind, variable, scope, entries, lanes in self.tensors:
            axes = (*structure.parents[variable], variable) if kind == TABLE else members(scope)
            start = structure.table_starts[variable] if kind == TABLE else used
            used += 0 if kind == TABLE else entries * (1 + len(lanes))
            rows.append(
                (kind, variable, start, 1 + len(lanes), entries, len(scopes), len(scopes) + len(axes))
            )
            scopes += axes
        place = {variable: lane for lane, variable in enumerate(self.lanes, 1)}
        fixed = np.zeros(len(structure), bool)
        fixed[members(self.question.fixed)] = True
        return Program(
            tensors=np.array(rows, np.int64),
            scopes=np.array(scopes, np.int64),
            steps=np.array(self._steps, np.int64).reshape(-1, 3),
            outputs=np.array(self._outputs, np.int64),
            lane_places=np.array(
                [[0, *(place[lane] for lane in self.tensors[each].lanes)] for each in self._outputs], np.int64
            ),
            sizes=np.array(structure.sizes, np.int64),
            fixed=fixed,
            room=used,
            offsets=self._offset_count(),
        )

    def _offset_count(self) -> int:
        pairs = ((self.tensors[first], self.tensors[second]) for first, second, _ in self._steps)
        return sum(first.entries + self._entries(second.scope & ~first.scope) for first, second in pairs)

    def _entries(self, scope: int) -> int:
        if scope not in self._known_entries:
            self._known_entries[scope] = prod([self.structure.sizes[v] for v in members(scope)])
        return self._known_entries[scope]

    def _add(self, kind: int, variable: int, scope: int, lanes: tuple[int, ...]) -> int:
        self.tensors.append(Tensor(kind, variable, scope, self._entries(scope), lanes))
        return len(self.tensors) - 1

    def _multiply(self, first: int, second: int, keep: int) -> int:
        a, b = self.tensors[first], self.tensors[second]
        # The kernel skips the first side's zero entries, which saves most on the side with more lanes.
        if (len(a.lanes), b.entries) < (len(b.lanes), a.entries):
            first, second, a, b = second, first, b, a
        both, lanes = a.scope | b.scope, a.lanes + b.lanes
        product = self._add(PRODUCT, 0, both & keep, lanes)
        self._steps.append((first, second, product))
        visited = self._entries(both)
        self.work += visited * (ENTRY_WORK + len(lanes)) + STEP_WORK
        self.memory += self.tensors[product].entries * (1 + len(lanes)) + 2 * (
            a.entries + visited // a.entries
        )
        return product

    def _collect(self, order: list[int]) -> int:
        """Multiply everything into one number. A variable is summed out when no other tensor holds it."""
        holders: dict[int, set[int]] = {variable: set() for variable in order}
        for place, tensor in enumerate(self.tensors):
            for variable in members(tensor.scope):
                holders[variable].add(place)

        def join(first: int, second: int) -> int:
            keep, pair = 0, {first, second}
            for variable in members(self.tensors[first].scope | self.tensors[second].scope):
                held = holders[variable]
                if held <= pair:
                    self._last_with[variable] = min(held, key=lambda each: self.tensors[each].entries)
                    held.clear()
                else:
                    held -= pair
                    held.add(len(self.tensors))
                    keep |= 1 << variable
            product = self._multiply(first, second, keep)
            self._above[first], self._above[second] = (product, second), (product, first)
            return product

        def burden(first: int, second: int) -> int:
            a, b = self.tensors[first], self.tensors[second]
            return self._entries(a.scope | b.scope) * (ENTRY_WORK + len(a.lanes) + len(b.lanes))

        def join_all(places: list[int]) -> int:
            def ranked(place: int) -> tuple[int, int, int]:
                return self.tensors[place].entries, len(self.tensors[place].lanes), place

            heap = sorted(map(ranked, places + [0] * max(2 - len(places), 0)))
            while len(heap) > 1:
                smallest = [heapq.heappop(heap) for _ in range(min(len(heap), MOST_COMPARED))]
                pair = min(combinations(smallest, 2), key=lambda two: burden(two[0][2], two[1][2]))
                for each in [ranked(join(pair[0][2], pair[1][2])), *set(smallest).difference(pair)]:
                    heapq.heappush(heap, each)
            return heap[0][2]

        for variable in order:
            if holders[variable]:
                join_all(list(holders[variable]))
        return join_all([place for place in range(1, len(self.tensors)) if place not in self._above])

    def _chain(self, tensor: int) -> list[int]:
        """From a tensor up to the root."""
        chain = [tensor]
        while chain[-1] in self._above:
            chain.append(self._above[chain[-1]][0])
        return chain

    def _answer(self, query: int, chain: list[int], sharers: Counter[int]) -> int:
        """Carry the query up its chain to where meeting the product of all else is cheapest.

        On the way up tensors have few lanes but one more variable; on the way down, other queries share them.
        """
        everyone, climbed, costs = len(self.lanes), 0.0, []
        for tensor in chain:
            own = self.tensors[tensor]
            costs.append(climbed + self._entries(own.scope | query) * (ENTRY_WORK + everyone))
            if tensor in self._above:
                partner = self.tensors[self._above[tensor][1]]
                both, lanes = own.scope | partner.scope, len(own.lanes) + len(partner.lanes)
                climbed += self._entries(both | query) * (ENTRY_WORK + lanes) + STEP_WORK
                if tensor not in self._from_outside:
                    # Meeting any higher saves this step down.
                    descent = self._entries(both) * (ENTRY_WORK + everyone - len(own.lanes)) + STEP_WORK
                    climbed -= descent / sharers[tensor]
        meeting, carried = costs.index(min(costs)), chain[0]
        for tensor in chain[:meeting]:
            product, partner_place = self._above[tensor]
            carried = self._multiply(carried, partner_place, self.tensors[product].scope | query)
        return self._multiply(carried, self._outside(chain[meeting]), query)

    def _outside(self, tensor: int) -> int:
        """The product of all that is not behind a tensor, over that tensor's variables."""
        chain = [tensor]
        while chain[-1] in self._above and chain[-1] not in self._from_outside:
            chain.append(self._above[chain[-1]][0])
        outside = self._from_outside.get(chain.pop(), 0)
        for below in reversed(chain):
            partner = self._above[below][1]
            if outside == 0 and not self.tensors[partner].scope & ~self.tensors[below].scope:
                outside = partner
            elif partner != 0:
                outside = self._multiply(outside, partner, self.tensors[below].scope)
            self._from_outside[below] = outside
        return outside
