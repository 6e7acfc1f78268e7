"""Prints one of the files or lists that derive from the descriptions. usage: generate.py OUTPUT [TEMPLATE]"""

from __future__ import annotations

import sys
from pathlib import Path

import blas_tables
import entries
import fortran_module
import interface
import solver_tables
from description import Routine, read_routines

FRAGMENTS = {
    "enumerators.inc": blas_tables.enumerators,
    "traits.inc": blas_tables.trait_rows,
    "host_calls.inc": blas_tables.host_calls,
    "cublas_imports.inc": blas_tables.cublas_imports,
    "cublas_calls.inc": blas_tables.cublas_calls,
    "solver_limits.inc": solver_tables.limits,
    "solver_arguments.inc": solver_tables.argument_structs,
    "solver_parameters.inc": solver_tables.parameter_cases,
    "stub_count.inc": entries.stub_count,
    "solvers.inc": solver_tables.solver_list,
}


def header(routines: list[Routine], output: str, template: str) -> str:
    is_ilp64 = output.endswith("_64.h")
    name = output[: -len("_64.h" if is_ilp64 else ".h")]
    text = template.replace("@NAME@", name).replace("@GUARD@", name.upper())
    return text.replace("@DECLARATIONS@", interface.declarations(routines, name, is_ilp64))


def generate(routines: list[Routine], output: str, template: str) -> str:
    if output == "symbols":
        functions = [function for each in routines if each.is_exported for function in interface.all_functions_of(each)]
        return "\n".join(symbol for function in functions for symbol in function.symbols)
    if output == "families":
        return "\n".join(sorted({routine.keys["family"] for routine in routines if "family" in routine.keys}))
    if output.endswith(".h"):
        return header(routines, output, template)
    if output.endswith(".f90"):
        return template.replace("@INTERFACES@", fortran_module.interfaces(routines))
    if output.endswith("_entries.inc"):
        text = entries.entry_points(routines, output[: -len("_entries.inc")])
    else:
        text = FRAGMENTS[output](routines)
    # Routines may be alike, and conditions stay as they were written.
    unlinted = "bugprone-branch-clone, readability-simplify-boolean-expr, readability-redundant-*"
    return f"// Generated from src/routines/*.ini.\n// NOLINTBEGIN({unlinted})\n{text}\n// NOLINTEND({unlinted})"


if __name__ == "__main__":
    print(generate(read_routines(), sys.argv[1], Path(sys.argv[2]).read_text() if sys.argv[2:] else "").rstrip())
