"""The enum of routines, their traits, and how a Call becomes the arguments of a host or of cuBLAS."""

from __future__ import annotations

from description import PRECISIONS, Argument, Routine

OPTIONS = {"trans": "op_a", "transa": "op_a", "transb": "op_b", "uplo": "uplo", "side": "side", "diag": "diag"}


def operands(routine: Routine) -> dict[str, Argument]:
    """By role."""
    found = {role: routine.find(name) for role, name in zip("abc", routine.words("roles"))}
    return {role: argument for role, argument in found.items() if argument}


def enumerators(routines: list[Routine]) -> str:
    return "\n".join(f"{routine.name},  // {routine.keys['says']}" for routine in routines if routine.is_executed)


def operand_traits(routine: Routine, role: str) -> str:
    argument = operands(routine).get(role)
    if argument is None:
        # A function's value is its output.
        return "{.is_array = true, .is_written = true}" if role == "c" and "returns" in routine.keys else "{}"
    storage = next((mark for mark in ("band", "packed") if mark in argument.marks), "full")
    flags = {
        "is_array": "parameters" not in argument.marks,
        "is_written": argument.is_written,
        "is_matrix": len(argument.shape) == 2,
        "is_triangle": "triangle" in argument.marks,
    }
    return "{" + "".join(f".{name} = true, " for name, on in flags.items() if on) + f".storage = Storage::{storage}}}"


def traits(routine: Routine) -> str:
    names = ", ".join(f'"{routine.names.get(precision, "")}"' for precision in PRECISIONS)
    fields = [f".names = {{{names}}}", f".level = {routine.level}"]
    if routine.has("linpack"):
        fields.append(".is_linpack = true")
    if not routine.is_lapack:
        cost = routine.keys["multiply_adds"]
        if cost not in ("elements", "elements / 2", "elements * terms", "elements * terms / 2"):
            raise SystemExit(f"[{routine.name}] multiply_adds: '{cost}' is not like 'elements * terms / 2'")
        output = operands(routine).get("c")
        flags = {
            "sums_terms": "terms" in cost,
            "does_half": cost.endswith("/ 2"),
            "is_reduction": "returns" in routine.keys,
            "works_in_place": output is not None and output.use == "inout" and routine.find("beta") is None,
            "has_transpose": any(argument.name.startswith("trans") for argument in routine.arguments),
            "is_serial": routine.has("serial"),
            "is_rank_k_update": routine.has("rank_k_update"),
            "has_real_diagonal": routine.has("real_diagonal"),
        }
        fields.append(f".operands = {{{{{', '.join(operand_traits(routine, role) for role in 'abc')}}}}}")
        fields += [f".{name} = true" for name, on in flags.items() if on]
        fields.append(f".planner = PlannerKind::{routine.planner}")
    return f"Traits{{{', '.join(fields)}}},"


def trait_rows(routines: list[Routine]) -> str:
    return "\n".join(traits(routine) for routine in routines if routine.is_executed)


def size_in_call(routine: Routine, name: str) -> str:
    if routine.level == 2 and name in ("k", "kl", "ku"):
        return "call.above" if name == "ku" else "call.below"
    if name == "k":
        return "call.depth()"
    for role, argument in reversed(operands(routine).items()):
        if name in argument.shape:
            return f"call.{role}.{'cols' if argument.shape[-1] == name else 'rows'}"
    raise SystemExit(f"[{routine.name}] {name}: no operand has it in its shape")


def arguments_from_call(routine: Routine) -> list[str]:
    """The Fortran arguments, in terms of a Call."""
    roles = {argument.name: role for role, argument in operands(routine).items()}
    scalars = iter(("call.alpha", "call.beta"))
    found = []
    for argument in routine.arguments:
        name = argument.name
        stepped = name[2:] if name.startswith("ld") else name[3:] if name.startswith("inc") else None
        if name == "order":
            found.append("kColumnMajor")
        elif name in OPTIONS:
            found.append(f"call.{OPTIONS[name]}")
        elif name in roles:
            found.append(f"call.{roles[name]}.data")
        elif stepped in roles:
            found.append(f"call.{roles[stepped]}.ld")
        else:
            found.append(size_in_call(routine, name) if argument.element == "int" else next(scalars))
    return found


def host_calls(routines: list[Routine]) -> str:
    lines = []
    for routine in routines:
        if routine.is_executed and not routine.is_lapack:
            way = {"T": "for_number", "R": "for_real", "double": "for_double", "position": "for_position"}
            method = way.get(routine.keys.get("returns", ""), "run")
            lines.append(
                f"case Routine::{routine.name}: return host.{method}({', '.join(arguments_from_call(routine))});"
            )
    return "\n".join(lines)


def in_cublas(routines: list[Routine]) -> list[Routine]:
    return [each for each in routines if each.is_executed and each.planner != "none" and not each.has("not_in_cublas")]


def cublas_imports(routines: list[Routine]) -> str:
    lines = []
    for routine in in_cublas(routines):
        # A precision that it lacks repeats another's function, and is never called.
        spare = next(iter(routine.names.values()))
        names = ", ".join(routine.names.get(precision, spare).capitalize() for precision in PRECISIONS)
        lines.append(f"GPUBLAS_CUBLAS({routine.name}, {names});")
    return "\n".join(lines)


def cublas_calls(routines: list[Routine]) -> str:
    lines = []
    for routine in in_cublas(routines):
        arguments = arguments_from_call(routine)
        if "returns" in routine.keys:
            arguments.append("call.c.data")
        if routine.has("cublas_takes_output_twice"):
            arguments += ["call.c.data", "call.c.ld"]
        lines.append(f"case Routine::{routine.name}: return run(api.{routine.name}, {', '.join(arguments)});")
    return "\n".join(lines)
