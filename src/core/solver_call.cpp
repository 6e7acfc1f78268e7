#include "core/solver_call.h"

#include <cstring>

#include "core/solver_arguments.h"

namespace gpublas {
namespace {

template <class Arguments>
SolverFacts facts_of(const SolverCall& call) {
  return Arguments(call).facts();
}

}  // namespace

SolverDescription describe(Routine routine) {
  switch (routine) {
#include "routines/solver_parameters.inc"
    default: return {};
  }
}

int SolverCall::position_of(std::string_view name) const {
  const std::span all = parameters();
  const auto found = std::ranges::find(all, name, &Parameter::name);
  return found != all.end() ? static_cast<int>(found - all.begin()) : -1;
}

void SolverCall::relocate(const Operand& operand, const Matrix& place) {
  arguments[operand.position].address = place.data;
  const int next = operand.position + 1;
  if (next < std::ssize(parameters()) && parameters()[next].kind == Parameter::Kind::leading)
    arguments[next].value = place.ld;
}

bool SolverCall::has_lengths() const {
  return std::ranges::count(parameters(), Parameter::Kind::length, &Parameter::kind) > 0;
}

SolverCall SolverCall::as_query() const {
  SolverCall query = *this;
  for (int position = 0; const Parameter& parameter : parameters()) {
    if (parameter.kind == Parameter::Kind::length) query.arguments[position].value = -1;
    ++position;
  }
  return query;
}

// An info of either width fits in its first four bytes.
int SolverCall::info() const {
  int info = 0;
  if (const int position = position_of("info"); position >= 0) std::memcpy(&info, address(position), sizeof info);
  return info;
}

void SolverCall::set_info(int info) const {
  const Index wide = info;
  if (const int position = position_of("info"); position >= 0)
    std::memcpy(arguments[position].address, &wide, size_of(Element::integer, precision, naming));
}

Operand operand_named(const SolverCall& call, std::string_view name) {
  const SolverFacts facts = call.facts();
  const Operand* found = std::ranges::find(facts.operands, call.position_of(name), &Operand::position);
  return found != facts.operands.end() ? *found : Operand();
}

char letter_named(const SolverCall& call, std::string_view name) {
  const int position = call.position_of(name);
  return position >= 0 ? call.letter(position) : '\0';
}

}  // namespace gpublas
