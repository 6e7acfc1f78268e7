"""Reads blas.ini, lapack.ini and linpack.ini."""

from __future__ import annotations

import configparser
import re
from dataclasses import dataclass
from pathlib import Path

PRECISIONS = "sdcz"
LAPACK_LEVEL = 4
LETTERS = {"order": "CR", "trans": "NTC", "transa": "NTC", "transb": "NTC", "uplo": "UL", "side": "LR", "diag": "NU"}
DECLARATION = re.compile(
    r"(in|out|inout|update|scratch) (T|R|int|logical|letter|pointer|procedure)(?:\[(.*)\])?((?: \w+)*)"
)
MARKS = {"triangle", "band", "packed", "parameters", "mutable", "optional"}
TRAITS = {
    "serial",
    "rank_k_update",
    "real_diagonal",
    "direct",
    "linpack",
    "subroutine_too",
    "not_in_cublas",
    "cublas_takes_output_twice",
}


@dataclass(frozen=True)
class Argument:
    name: str
    use: str  # `update` is written in part and not read
    element: str
    shape: tuple[str, ...] = ()
    marks: frozenset[str] = frozenset()

    @property
    def is_value(self) -> bool:
        return self.use == "in" and not self.shape and "mutable" not in self.marks and self.element != "procedure"

    @property
    def is_written(self) -> bool:
        return self.use != "in"


# What a LAPACK function returns is one more output to everything behind its entry point.
VALUE = Argument("value", "out", "R")


@dataclass(frozen=True)
class Routine:
    name: str
    keys: dict[str, str]
    arguments: tuple[Argument, ...]

    def words(self, key: str) -> list[str]:
        return self.keys.get(key, "").split()

    def has(self, trait: str) -> bool:
        return trait in self.words("traits")

    def find(self, name: str) -> Argument | None:
        return next((argument for argument in self.arguments if argument.name == name), None)

    @property
    def level(self) -> int:
        return int(self.keys.get("level", LAPACK_LEVEL))

    @property
    def is_lapack(self) -> bool:
        return self.level == LAPACK_LEVEL

    @property
    def has_entry_points(self) -> bool:
        return not self.is_lapack or "family" in self.keys

    @property
    def is_exported(self) -> bool:
        return self.has_entry_points and not self.has("linpack")

    @property
    def is_executed(self) -> bool:
        """Whether it is in the enum. The others are decoded into one that is, or computed on the spot."""
        return self.is_lapack or bool(self.words("roles"))

    @property
    def planner(self) -> str:
        return self.keys.get("planner", "none")

    @property
    def names(self) -> dict[str, str]:
        """By precision."""
        return {precision: name for precision, name in zip(PRECISIONS, self.words("names")) if name != "-"}

    def arguments_in(self, precision: str) -> list[Argument]:
        absent = [*self.words("real_only" if is_complex(precision) else "complex_only"), VALUE.name]
        return [argument for argument in self.arguments if argument.name not in absent]


def is_complex(precision: str) -> bool:
    return precision in "cz"


def real_type(precision: str) -> str:
    return "double" if precision in "dz" else "float"


def split_shape(text: str) -> tuple[str, ...]:
    """At the commas outside parentheses."""
    depth = 0
    for position, character in enumerate(text):
        depth += {"(": 1, ")": -1}.get(character, 0)
        if character == "," and depth == 0:
            return (text[:position].strip(), *split_shape(text[position + 1 :]))
    return (text.strip(),)


def read_argument(routine: str, name: str, keys: dict[str, str]) -> Argument:
    if name not in keys:
        if name == "info":
            return Argument(name, "out", "int")
        if name in LETTERS or f"{name}.letters" in keys:
            return Argument(name, "in", "letter")
        return Argument(name, "in", "T" if name in ("alpha", "beta") else "int")
    match = DECLARATION.fullmatch(keys[name])
    if match is None or not MARKS.issuperset(match[4].split()):
        raise SystemExit(f"[{routine}] {name}: '{keys[name]}' is not like 'inout T[m, n] triangle'")
    return Argument(name, match[1], match[2], split_shape(match[3]) if match[3] else (), frozenset(match[4].split()))


def read_routines() -> list[Routine]:
    parser = configparser.ConfigParser(interpolation=None, delimiters=["="])
    parser.read([Path(__file__).with_name(name) for name in ("blas.ini", "lapack.ini", "linpack.ini")])
    routines: dict[str, Routine] = {}
    for name in parser.sections():
        keys = {key: " ".join(value.split()) for key, value in parser[name].items()}
        if "like" in keys:
            inherited = {key: value for key, value in routines[keys["like"]].keys.items() if key != "decoder"}
            keys = {**inherited, **keys}
        arguments = tuple(read_argument(name, argument, keys) for argument in keys["arguments"].split())
        if "returns" in keys and "family" in keys:
            arguments += (VALUE,)
        routine = routines[name] = Routine(name, keys, arguments)
        if len(routine.words("names")) != len(PRECISIONS):
            raise SystemExit(f"[{name}] names: one for each of s, d, c and z is needed, or '-'")
        if unknown := set(routine.words("traits")) - TRAITS:
            raise SystemExit(f"[{name}] traits: there is no {', '.join(sorted(unknown))}")
    return list(routines.values())
