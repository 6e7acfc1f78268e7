"""The list of the race's programs."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from jobs import Job, Site

SCRIPTS = Path(__file__).absolute().with_name("scripts")

Prepare = Callable[[Site], Job]


class Entrant(NamedTuple):
    name: str
    group: str
    description: str
    packages: dict[str, str]  # by installer: apt, pip or conda
    prepare: Prepare


ENTRANTS: dict[str, Entrant] = {}


def entrant(group: str = "applications", **packages: str) -> Callable[[Prepare], Prepare]:
    def register(prepare: Prepare) -> Prepare:
        ENTRANTS[prepare.__name__] = Entrant(prepare.__name__, group, prepare.__doc__ or "", packages, prepare)
        return prepare

    return register
