"""The interface blocks of the Fortran module."""

from __future__ import annotations

import textwrap

from description import Argument, Routine, is_complex, real_type

INTENTS = {"update": "inout", "scratch": "out"}


def type_of(element: str, precision: str) -> str:
    kind = f"(c_{real_type(precision)})"
    return {
        "T": ("complex" if is_complex(precision) else "real") + kind,
        "R": "real" + kind,
        "double": "real(c_double)",
        "int": "integer",
        "position": "integer",
        "logical": "logical",
        "procedure": "logical",
        "letter": "character",
        "pointer": "type(c_ptr)",
    }[element]


def dimensions(argument: Argument) -> str:
    if not argument.shape:
        return ""
    if len(argument.shape) == 2 and "packed" not in argument.marks:
        return f"(ld{argument.name}, *)"
    return f"({argument.shape[0]})" if argument.shape[0].isdigit() else "(*)"


def interface(routine: Routine, precision: str) -> str:
    arguments = routine.arguments_in(precision)
    returns = routine.keys.get("returns")
    kind = "function" if returns else "subroutine"
    prefix = f"{type_of(returns, precision)} " if returns else ""
    heading = f"{prefix}{kind} {routine.names[precision]}({', '.join(argument.name for argument in arguments)})"
    lines = [
        " &\n".join(textwrap.wrap(heading, 110, initial_indent=" " * 4, subsequent_indent=" " * 8)),
        "      import",
    ]
    # A leading dimension must be declared before its matrix.
    declared: dict[str, list[str]] = {}
    for argument in sorted(arguments, key=lambda each: not (each.element == "int" and each.is_value)):
        use = "external" if argument.element == "procedure" else f"intent({INTENTS.get(argument.use, argument.use)})"
        attributes = f"{type_of(argument.element, precision)}, {use}"
        declared.setdefault(attributes, []).append(argument.name + dimensions(argument))
    lines += [f"      {attributes} :: {', '.join(names)}" for attributes, names in declared.items()]
    return "\n".join([*lines, f"    end {kind}"])


def interfaces(routines: list[Routine]) -> str:
    blocks = []
    for routine in routines:
        if routine.is_exported:
            bodies = "\n\n".join(interface(routine, precision) for precision in routine.names)
            blocks.append(f"  ! {routine.keys['says']}\n  interface\n{bodies}\n  end interface\n")
    return "\n".join(blocks)
