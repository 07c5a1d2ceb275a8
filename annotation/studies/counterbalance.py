"""Display orders that balance positions within each rater and across each unit's raters."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from random import Random


def williams_square(size: int) -> list[list[int]]:
    """Each system takes each position once and, for an even size, follows each other system once."""
    first = [(step + 1) // 2 if step % 2 else (size - step // 2) % size for step in range(size)]
    return [[(system + shift) % size for system in first] for shift in range(size)]


def display_orders(holders: Sequence[Sequence[Hashable]], size: int, random: Random) -> list[list[list[int]]]:
    """For each unit and seat, an order of `size` systems. `holders` says who has each seat of each unit."""
    square = williams_square(size)
    # An odd size needs the mirrored square too for each system to follow each other one equally often.
    squares = [square, [row[::-1] for row in square]] if size % 2 else [square]
    orders: list[list[list[int]]] = [[] for _ in holders]
    for which, rows in enumerate(squares):
        units = [unit for unit in range(len(holders)) if unit // size % len(squares) == which]
        for unit, chosen in zip(units, _choose_rows([holders[u] for u in units], size, random), strict=True):
            orders[unit] = [rows[row] for row in chosen]
    return orders


def _choose_rows(holders: Sequence[Sequence[Hashable]], size: int, random: Random) -> list[list[int]]:
    """No row repeats within `size` successive seats of one holder, nor within `size` seats of one unit.

    That is an edge colouring of a bipartite graph whose degree is at most `size`, which always exists
    (König). A seat with no row free at both ends frees one by swapping two rows along a path.
    """
    ends: list[tuple[Hashable, Hashable]] = []
    seen: Counter[Hashable] = Counter()
    for unit, seats in enumerate(holders):
        for seat, holder in enumerate(seats):
            ends.append((("holder", holder, seen[holder] // size), ("unit", unit, seat // size)))
            seen[holder] += 1

    rows = [0] * len(ends)
    taken: dict[Hashable, dict[int, int]] = defaultdict(dict)  # at each end, row: edge

    def give(edge: int, row: int) -> None:
        rows[edge] = row
        for end in ends[edge]:
            taken[end][row] = edge

    for edge, (left, right) in enumerate(ends):
        free = [row for row in range(size) if row not in taken[left]]
        row = random.choice([row for row in free if row not in taken[right]] or free)
        if row in taken[right]:
            other = next(row for row in range(size) if row not in taken[right])
            path, end, wanted = [], right, row
            while (step := taken[end].get(wanted)) is not None:
                path.append(step)
                end = ends[step][ends[step][0] == end]
                wanted = row + other - wanted
            for step in path:
                for end in ends[step]:
                    del taken[end][rows[step]]
            for step in path:
                give(step, row + other - rows[step])
        give(edge, row)

    chosen = iter(rows)
    return [[next(chosen) for _ in seats] for seats in holders]
