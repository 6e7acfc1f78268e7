"""For each LAPACK routine: a struct of its arguments by name, its parameters as data, and its solver."""

from __future__ import annotations

import re

from description import LETTERS, VALUE, Argument, Routine

ELEMENTS = {"T": "number", "R": "real", "int": "integer", "logical": "integer", "letter": "integer"}


def struct_name(routine: Routine) -> str:
    return routine.name.title().replace("_", "")


def kind_of(routine: Routine, argument: Argument) -> str:
    name = argument.name
    if name == "info":
        return "info"
    if argument.use == "scratch":
        return "scratch"
    if argument.element in ("letter", "procedure"):
        return argument.element
    if not argument.is_value:
        return "operand"
    if argument.element == "R":
        return "real"
    if "optional" in argument.marks:
        return "bound"
    if name.startswith("ld") and routine.find(name[2:]):
        return "leading"
    measured = routine.find(name[1:]) if name.startswith("l") else None
    return "length" if measured and measured.use == "scratch" else "size"


def of_kinds(routine: Routine, *kinds: str) -> list[Argument]:
    return [argument for argument in routine.arguments if kind_of(routine, argument) in kinds]


def in_doubles(routine: Routine, expression: str) -> str:
    """So that no size can make it overflow."""
    sizes = {argument.name for argument in of_kinds(routine, "size")}
    return re.sub(r"\w+", lambda word: f"static_cast<double>({word[0]})" if word[0] in sizes else word[0], expression)


def presence(routine: Routine, argument: Argument) -> str:
    if argument == VALUE:
        return "result"
    return next((only for only in ("real", "complex") if argument.name in routine.words(f"{only}_only")), "always")


def when_present(routine: Routine, argument: Argument, expression: str, otherwise: str) -> str:
    only = presence(routine, argument)
    if only in ("always", "result"):
        return expression
    return f"({'!' * (only == 'real')}complex ? {expression} : {otherwise})"


def initialiser(routine: Routine, argument: Argument) -> str:
    name, position = argument.name, routine.arguments.index(argument)
    kind = kind_of(routine, argument)
    if kind in ("letter", "real", "bound"):
        return f"{name}(source.{kind}({position}))"
    if kind not in ("operand", "scratch"):
        return f"{name}({when_present(routine, argument, f'source.integer({position})', '0')})"
    element = f"Element::{ELEMENTS[argument.element]}"
    if kind == "scratch":
        least = when_present(routine, argument, f"({in_doubles(routine, argument.shape[0])})", "0")
        return f"{name}{{{position}, {element}, static_cast<double>({least})}}"
    rows = when_present(routine, argument, argument.shape[0] if argument.shape else "1", "0")
    cols = argument.shape[1] if len(argument.shape) == 2 else "1"
    shape = f"{rows}, {cols}, {f'ld{name}' if routine.find(f'ld{name}') else rows}"
    if "packed" in argument.marks:
        # Its n (n + 1) / 2 elements fill this rectangle exactly. One column would be too long for a transfer.
        shape = f"{rows} | 1, ({rows} + 1) / 2, {rows} | 1"
    part = "triangle(uplo)" if "triangle" in argument.marks else "kWhole"
    reads = routine.keys.get(f"{name}.reads", part if argument.use in ("in", "inout") else "kNothing")
    writes = routine.keys.get(f"{name}.writes", part if argument.is_written else "kNothing")
    is_constant = str(not argument.is_written).lower()
    return f"{name}(operand_of(source, {position}, {element}, {shape}, {reads}, {writes}, {is_constant}))"


def condition(routine: Routine, argument: Argument) -> str:
    name = argument.name
    kind = kind_of(routine, argument)
    if kind == "letter":
        letters = routine.keys.get(f"{name}.letters") or LETTERS[name]
        usual = " || ".join(f"{name} == '{letter}'" for letter in letters)
    else:
        usual = f"{name} >= 0" if kind == "size" else f"{name} >= max(1, {name[2:]}.matrix.rows)"
    return routine.keys.get(f"{name}.valid", usual)


def first_bad(routine: Routine) -> str:
    lines = []
    for argument in of_kinds(routine, "letter", "size", "leading", "real", "bound"):
        if kind_of(routine, argument) in ("real", "bound") and f"{argument.name}.valid" not in routine.keys:
            continue
        real, complex_ = (routine.arguments_in(precision).index(argument) + 1 for precision in "sc")
        position = real if real == complex_ else f"complex ? {complex_} : {real}"
        lines.append(f"    if (!({condition(routine, argument)})) return {position};")
    return "\n".join(lines)


def arguments_struct(routine: Routine) -> str:
    members = [
        *(("char", each) for each in of_kinds(routine, "letter")),
        *(("Index", each) for each in of_kinds(routine, "size", "leading", "length", "bound")),
        *(("double", each) for each in of_kinds(routine, "real")),
        *(("Operand", each) for each in of_kinds(routine, "operand")),
        *(("Scratch", each) for each in of_kinds(routine, "scratch")),
    ]
    lengths = of_kinds(routine, "length")
    is_query = " || ".join(f"{each.name} == -1" for each in lengths) or "false"
    has_scratch = " && ".join(f"static_cast<double>({each.name}) >= {each.name[1:]}.least" for each in lengths)
    operands, scratch = (", ".join(each.name for each in of_kinds(routine, kind)) for kind in ("operand", "scratch"))
    declarations = "\n".join(f"  {type_} {argument.name};" for type_, argument in members)
    initialisers = ",\n        ".join(initialiser(routine, argument) for _, argument in members)
    return f"""\
// {routine.keys["says"]}
struct {struct_name(routine)} {{
  static constexpr Routine kRoutine = Routine::{routine.name};

  bool complex;
{declarations}

  template <class Source>
  explicit {struct_name(routine)}(const Source& source)
      : complex(is_complex(source.precision)),
        {initialisers} {{}}

  [[nodiscard]] int first_bad() const {{
{first_bad(routine)}
    return 0;
  }}
  [[nodiscard]] bool is_query() const {{ return {is_query}; }}
  [[nodiscard]] double multiply_adds() const {{ return {in_doubles(routine, routine.keys["multiply_adds"])}; }}
  [[nodiscard]] SolverFacts facts() const {{
    return {{first_bad(), is_query(), {has_scratch or "true"}, multiply_adds(), {{{routine.keys.get("pace", "")}}},
            {{{operands}}}, {{{scratch}}}}};
  }}
}};
"""


def step_function(routine: Routine) -> str:
    """Makes a call from letters, sizes and matrices alone."""
    types = {"letter": "char", "size": "Index", "operand": "const Matrix&"}
    parameters, values = [], []
    for argument in routine.arguments:
        name, kind = argument.name, kind_of(routine, argument)
        if kind in types:
            parameters.append(f"{types[kind]} {name}")
        value = {"operand": f".address = {name}.data", "leading": f".value = {name[2:]}.ld"}
        values.append("{" + value.get(kind, f".value = {name}" if kind in types else "") + "}")
    return (
        f"inline SolverCall {routine.name}({', '.join(parameters)}) {{\n"
        f"  return {{.routine = Routine::{routine.name}, .arguments = {{{{{', '.join(values)}}}}}}};\n}}\n"
    )


def solvers_among(routines: list[Routine]) -> list[Routine]:
    return [routine for routine in routines if routine.is_lapack]


def argument_structs(routines: list[Routine]) -> str:
    solvers = solvers_among(routines)
    steps = {step for each in solvers for step in each.words("steps")}
    return "\n".join(f"{arguments_struct(each)}\n{step_function(each) * (each.name in steps)}" for each in solvers)


def limits(routines: list[Routine]) -> str:
    solvers = solvers_among(routines)
    most = {
        "Arguments": max(len(each.arguments) for each in solvers),
        "Letters": max(len(of_kinds(each, "letter")) for each in solvers),
        "Operands": max(len(of_kinds(each, "operand")) for each in solvers),
        "Scratch": max(len(of_kinds(each, "scratch")) for each in solvers),
    }
    return "\n".join(f"inline constexpr std::size_t kMost{name} = {count};" for name, count in most.items())


def parameter_cases(routines: list[Routine]) -> str:
    cases = []
    for routine in solvers_among(routines):
        parameters = ", ".join(
            f'{{"{each.name}", Parameter::Kind::{kind_of(routine, each)}, Parameter::In::{presence(routine, each)}}}'
            for each in routine.arguments
        )
        steps = ", ".join(f"Routine::{step}" for step in routine.words("steps"))
        cases.append(f"""\
case Routine::{routine.name}: {{
  static constexpr std::array<Parameter, {len(routine.arguments)}> kParameters{{{{{parameters}}}}};
  static constexpr std::array<Routine, {len(routine.words("steps"))}> kSteps{{{steps}}};
  return {{kParameters, kSteps, facts_of<lapack::{struct_name(routine)}>}};
}}""")
    return "\n".join(cases)


def solver_list(routines: list[Routine]) -> str:
    entered = [each for each in solvers_among(routines) if each.has_entry_points]
    return "\n".join(f"GPUBLAS_EACH_SOLVER({each.name}, {struct_name(each)})" for each in entered)
