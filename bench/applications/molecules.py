"""Molecules of any size, as elements and positions in ångströms."""

import itertools
import math
import random
from collections.abc import Iterator, Sequence

Point = Sequence[float]
Atom = tuple[str, Point]


def unit(vector: Point) -> Point:
    return [x / math.hypot(*vector) for x in vector]


def water_droplet(molecules: int) -> Iterator[Atom]:
    """At the liquid's density. Each molecule is turned at random, until its hydrogens clash with no others."""
    chance = random.Random(1)
    reach = math.ceil(molecules ** (1 / 3))
    lattice = itertools.product(range(-reach, reach + 1), repeat=3)
    hydrogens: list[Point] = []
    for site in sorted(lattice, key=lambda site: sum(x * x for x in site))[:molecules]:
        oxygen = [3.1 * x for x in site]
        near = [other for other in hydrogens if math.dist(other, oxygen) < 3]
        for _ in range(200):
            axis, other = (unit([chance.gauss(0, 1) for _ in range(3)]) for _ in range(2))
            overlap = sum(a * b for a, b in zip(axis, other))
            across = unit([b - overlap * a for a, b in zip(axis, other)])
            pair = [[x + 0.586 * a + side * b for x, a, b in zip(oxygen, axis, across)] for side in (0.757, -0.757)]
            if all(math.dist(one, other) > 2 for one in pair for other in near):
                break
        hydrogens += pair
        yield from zip("OHH", [oxygen, *pair])


def nanodiamond(layers: int) -> Iterator[Atom]:
    """The octahedral diamondoids: C35H36 has 3 layers, C286H144 has 6 and C969H324 has 9."""
    # Sites count quarters of the lattice constant.
    quarter = 3.567 / 4

    def neighbours(site: tuple[int, ...]) -> list[tuple[int, ...]]:
        sign = -1 if site[0] % 2 else 1
        bonds = (1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)
        return [tuple(x + sign * step for x, step in zip(site, bond)) for bond in bonds]

    centre = (0 if layers % 2 else 2, 0, 0)
    carbons = {
        site
        for site in itertools.product(range(-2 * layers - 2, 2 * layers + 3), repeat=3)
        if len({x % 2 for x in site}) == 1
        and sum(site) % 4 == 3 * (site[0] % 2)
        and sum(abs(x - c) for x, c in zip(site, centre)) <= 2 * layers + 1
    }
    while loose := {site for site in carbons if len(carbons.intersection(neighbours(site))) < 2}:
        carbons -= loose
    for site in sorted(carbons):
        yield "C", [quarter * x for x in site]
        for missing in neighbours(site):
            if missing not in carbons:
                yield "H", [quarter * (x + 1.1 / 1.545 * (y - x)) for x, y in zip(site, missing)]


def alkane(carbons: int) -> Iterator[Atom]:
    for number in range(carbons):
        x, side = 1.27 * number, (-1) ** number
        yield from (("C", (x, 0.43 * side, 0)), ("H", (x, 1.08 * side, 0.88)), ("H", (x, 1.08 * side, -0.88)))
    yield from (("H", (-0.9, -0.19, 0)), ("H", (x + 0.9, -0.19 * side, 0)))


def lines(atoms: Iterator[Atom], after_each: str = "") -> list[str]:
    return [element + "".join(f" {x:.5f}{after_each}" for x in position) + "\n" for element, position in atoms]


def xyz(atoms: Iterator[Atom]) -> str:
    rows = lines(atoms)
    return f"{len(rows)}\n\n{''.join(rows)}"
