"""The entry points, as uses of the macros in abi/entry.h."""

from __future__ import annotations

from description import VALUE, Routine
from interface import Function, all_functions_of
from solver_tables import struct_name

CPP_TYPES = {"s": "float", "d": "double", "c": "Complex", "z": "DoubleComplex"}


def naming(function: Function) -> str:
    return "Naming::ilp64" if function.is_ilp64 else "Naming::plain"


def caller(function: Function) -> str:
    arguments = [naming(function), f'"{function.name}"']
    if function.has_layout:
        arguments.append("layout")
    elif function.routine.find("order"):
        arguments.append("order")
    return f"Caller::{'cblas' if function.is_cblas else 'fortran'}({', '.join(arguments)})"


def decoder_call(function: Function) -> str:
    routine = function.routine
    decoder = routine.keys.get("decoder", f"{routine.name}<T>").replace("<T", f"<{CPP_TYPES[function.precision]}")
    decoded = [f"decode({each.name})" if each.is_value else each.name for each in routine.arguments]
    call = f"{decoder}({', '.join(['caller', *(each for each in decoded if each != 'decode(order)')])})"
    if routine.keys.get("returns") == "position":
        call = f"from_zero({call})" if function.is_cblas else f"static_cast<{function.integer}>({call})"
    if function.is_subroutine:
        return f"store(caller, {call}, result)"
    return f"to_c({call})" if function.has_complex_value else call


def argument_list(function: Function) -> str:
    return ", ".join(name for _, name in function.parameters)


def blas_definition(function: Function, symbol: str) -> str:
    # Few hosts have the subroutines for Fortran, or the functions with a complex value for C.
    is_rare = function.is_subroutine != (function.is_cblas and function.has_complex_value)
    macro = "GPUBLAS_DIRECT" if is_rare or function.routine.has("direct") else "GPUBLAS_FORWARDING"
    return (
        f"{macro}({symbol}, {function.result_type}, ({function.parameter_list}), ({argument_list(function)}), "
        f"{caller(function)}, ({decoder_call(function)}))"
    )


def solver_definition(function: Function, symbol: str) -> str:
    present = function.routine.arguments_in(function.precision)
    addresses = ", ".join(
        each.name if each in present else "nullptr" for each in function.routine.arguments if each != VALUE
    )
    return (
        f"GPUBLAS_SOLVER({symbol}, {function.result_type}, lapack::{struct_name(function.routine)}, "
        f"Precision::{function.precision}, {naming(function)}, ({function.parameter_list}), "
        f"({argument_list(function)}), ({addresses}))"
    )


def has_foreign_body(function: Function) -> bool:
    return not function.is_cblas and (function.result_type == "float" or function.result_type.startswith("gpublas_"))


def stub_count(routines: list[Routine]) -> str:
    functions = [each for routine in routines for each in all_functions_of(routine)]
    return f"constexpr std::size_t kStubs = {sum(len(each.symbols) + has_foreign_body(each) for each in functions)};"


def definitions(function: Function) -> list[str]:
    define = solver_definition if function.routine.is_lapack else blas_definition
    lines = [define(function, function.symbol)]
    if not function.routine.is_exported:
        # Only a thunk can lead there.
        return ["#if GPUBLAS_HAS_STUBS", *lines, "#endif"]
    if function.openblas_symbol:
        lines.append(f"GPUBLAS_ALIAS({function.openblas_symbol}, {function.symbol})")
    if function.wheel_symbol:
        # Only a stub can tell a shared body by which name it was called.
        shared = f"GPUBLAS_ALIAS({function.wheel_symbol}, {function.symbol})"
        lines += ["#if GPUBLAS_HAS_STUBS", shared, "#else", define(function, function.wheel_symbol), "#endif"]
    if has_foreign_body(function):
        macro = "GPUBLAS_BY_FIRST_ARGUMENT" if function.has_complex_value else "GPUBLAS_AS_DOUBLE"
        lines.append(f"{macro}({function.symbol}, ({function.parameter_list}), ({argument_list(function)}))")
    return lines


def file_of(routine: Routine) -> str:
    """The file in abi/ that decodes it."""
    if routine.is_lapack:
        return "lapack"
    return "batch" if "batch" in routine.name else f"level{routine.level}"


def entry_points(routines: list[Routine], file: str) -> str:
    functions = [each for routine in routines if file_of(routine) == file for each in all_functions_of(routine)]
    return "\n".join(line for function in functions for line in definitions(function))
