"""The exported functions, and their declarations in C."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

from description import Argument, Routine, is_complex, real_type

CBLAS_ENUMS = {"uplo": "CBLAS_UPLO", "side": "CBLAS_SIDE", "diag": "CBLAS_DIAG"}
HANDLERS = {
    "cblas": """\
/* Receives the position, from 1, of a bad argument. A program may define its own. */
void cblas_xerbla{suffix}({int} position, const char* routine, const char* format, ...);
""",
    "f77blas": """\
/* Receives the position, from 1, of a bad argument. `routine` is padded with blanks and need not end in a NUL.
   A program may define its own. */
void xerbla{suffix}_(const char* routine, const {int}* position, size_t routine_length);
void xerbla_array{suffix}_(const char* routine, const {int}* routine_length, const {int}* position);

/* Whether two letters are the same, whatever their case. */
#ifndef LAPACK_lsame
{int} lsame{suffix}_(const char* first, const char* second);
#endif
""",
}


@dataclass(frozen=True)
class Function:
    """One routine in one precision, one language and one width of integers."""

    routine: Routine
    precision: str
    is_cblas: bool
    is_ilp64: bool
    is_subroutine: bool = False  # the form of a function that stores its value through a last argument

    @property
    def name(self) -> str:
        return self.routine.names[self.precision]

    @property
    def integer(self) -> str:
        return "int64_t" if self.is_ilp64 else "int"

    @property
    def stem(self) -> str:
        if self.is_cblas:
            return f"cblas_{self.name}{'_sub' if self.is_subroutine else ''}"
        return f"{self.name}{'sub' if self.is_subroutine else ''}_"

    @property
    def symbol(self) -> str:
        return self.stem + ("" if not self.is_ilp64 else "_64" if self.is_cblas else "64_")

    @property
    def openblas_symbol(self) -> str | None:
        """OpenBLAS spells the ILP64 CBLAS names without Netlib's first underscore."""
        return f"{self.stem}64_" if self.is_ilp64 and self.is_cblas else None

    @property
    def wheel_symbol(self) -> str | None:
        """The name in NumPy's and SciPy's wheels. It is exported only for a routine that has a GPU path."""
        has_gpu_path = self.routine.is_lapack or self.routine.planner != "none"
        if not has_gpu_path or not self.routine.is_exported or (self.is_subroutine and not self.is_cblas):
            return None
        return f"scipy_{self.stem}{'64_' if self.is_ilp64 else ''}"

    @property
    def symbols(self) -> list[str]:
        return [symbol for symbol in (self.symbol, self.openblas_symbol, self.wheel_symbol) if symbol]

    @property
    def value_type(self) -> str:
        returns = self.routine.keys.get("returns", "void")
        if returns == "position":
            return "CBLAS_INDEX" if self.is_cblas else self.integer
        if returns == "T" and is_complex(self.precision):
            return f"gpublas_complex_{real_type(self.precision)}"
        return real_type(self.precision) if returns in ("T", "R") else returns

    @property
    def has_complex_value(self) -> bool:
        return self.value_type.startswith("gpublas_complex")

    @property
    def result_type(self) -> str:
        return "void" if self.is_subroutine else self.value_type

    @property
    def has_layout(self) -> bool:
        return self.is_cblas and self.routine.level > 1

    @property
    def parameters(self) -> list[tuple[str, str]]:
        """Types and names."""
        found = [("CBLAS_LAYOUT", "layout")] if self.has_layout else []
        for argument in self.routine.arguments_in(self.precision):
            if not (self.is_cblas and argument.name == "order"):
                found.append((self.type_of(argument), argument.name))
        if self.is_subroutine:
            found.append((f"{'void' if self.has_complex_value else self.value_type}*", "result"))
        return found

    def type_of(self, argument: Argument) -> str:
        is_opaque = is_complex(self.precision) and argument.element in ("T", "pointer")
        if argument.element == "letter":
            element = CBLAS_ENUMS.get(argument.name, "CBLAS_TRANSPOSE") if self.is_cblas else "char"
        elif argument.element in ("int", "logical"):
            element = self.integer
        elif is_opaque or argument.element == "procedure":
            element = "void"
        else:
            element = real_type(self.precision)
        if self.is_cblas and argument.is_value and not is_opaque:
            return element
        constness = "" if argument.is_written or "mutable" in argument.marks else "const "
        return f"{constness}{element}{'**' if argument.element == 'pointer' else '*'}"

    @property
    def parameter_list(self) -> str:
        return ", ".join(f"{type_} {name}" for type_, name in self.parameters)


def functions_of(routine: Routine, is_cblas: bool, is_ilp64: bool) -> Iterator[Function]:
    if not routine.has_entry_points or (is_cblas and routine.is_lapack) or (is_ilp64 and routine.has("linpack")):
        return
    for precision in routine.names:
        function = Function(routine, precision, is_cblas, is_ilp64)
        yield function
        # Netlib's CBLAS reaches Fortran's functions through subroutines.
        if function.has_complex_value if is_cblas else routine.has("subroutine_too"):
            yield Function(routine, precision, is_cblas, is_ilp64, is_subroutine=True)


def all_functions_of(routine: Routine) -> Iterator[Function]:
    for is_ilp64 in (False, True):
        for is_cblas in (False, True):
            yield from functions_of(routine, is_cblas, is_ilp64)


def prototype(function: Function) -> str:
    head = f"{function.result_type} {function.symbol}("
    # Lines break only between parameters.
    glued = ", ".join(f"{type_} {name}".replace(" ", "\0") for type_, name in function.parameters)
    return textwrap.fill(f"{glued});", 120, initial_indent=head, subsequent_indent=" " * len(head)).replace("\0", " ")


def declarations(routines: list[Routine], header: str, is_ilp64: bool) -> str:
    """Those of cblas.h, f77blas.h or f77lapack.h."""
    paragraphs: list[str] = []
    for routine in routines:
        functions = list(functions_of(routine, header == "cblas", is_ilp64))
        if routine.is_exported and functions and routine.is_lapack == (header == "f77lapack"):
            paragraphs.append("\n".join([f"/* {routine.keys['says']} */", *map(prototype, functions), ""]))
    if header in HANDLERS:
        paragraphs.append(
            HANDLERS[header].format(suffix="_64" if is_ilp64 else "", int="int64_t" if is_ilp64 else "int")
        )
    return "\n".join(paragraphs)
