#include "os/code.h"

#include <algorithm>
#include <cstring>

#include "os/linux/module.h"

namespace gpublas::os {
namespace {

using Code = const unsigned char*;

// Of an instruction whose last four bytes, after two others, count from its end.
constexpr int kLength = 6;
Code target_of(Code instruction) {
  std::int32_t offset = 0;
  std::memcpy(&offset, instruction + 2, sizeof offset);
  return instruction + kLength + offset;
}

// Any byte is tried as the start of an instruction. A false one would not lead to a variable with such a value.
void for_each_instruction(const Module& module, Code first, int bytes, auto visit) {
  const auto is_code = [&](Code byte) { return module.holds(byte, PT_LOAD, PF_R | PF_X); };
  for (Code at = first; at < first + bytes && is_code(at) && is_code(at + kLength); ++at) visit(at);
}

std::uint32_t* variable_in(const Module& module, Code function, std::initializer_list<std::uint32_t> values) {
  constexpr int kBody = 640, kPrologue = 32;
  std::vector<std::uint32_t*> found;
  const auto note_store = [&](Code at) {
    const bool is_store = at[0] == 0x89 && (at[1] & 0xC7) == 0x05;
    auto* word = reinterpret_cast<std::uint32_t*>(const_cast<unsigned char*>(target_of(at)));
    if (is_store && reinterpret_cast<std::uintptr_t>(word) % sizeof *word == 0 && module.holds(word, PT_LOAD, PF_W) &&
        !module.holds(word, PT_GNU_RELRO) && std::ranges::count(values, *word) > 0)
      found.push_back(word);
  };
  for_each_instruction(module, function, kBody, note_store);
  // A compiler may move all but the first test into another function.
  for_each_instruction(module, function, kPrologue, [&](Code at) {
    const bool is_branch = at[1] == 0xE8 || at[1] == 0xE9 || (at[0] == 0x0F && (at[1] & 0xF0) == 0x80);
    if (is_branch) for_each_instruction(module, target_of(at), kBody, note_store);
  });
  return !found.empty() && std::ranges::count(found, found.front()) == std::ssize(found) ? found.front() : nullptr;
}

}  // namespace

std::uint32_t* variable_set_by(const void* function, std::initializer_list<std::uint32_t> values) {
  std::uint32_t* variable = nullptr;
#ifdef __x86_64__
  constexpr bool kIsReadable = true;
#else
  constexpr bool kIsReadable = false;
#endif
  find_module([&](const dl_phdr_info& loaded) {
    const Module module(loaded);
    if (kIsReadable && module.holds(function)) variable = variable_in(module, static_cast<Code>(function), values);
    return module.holds(function);
  });
  return variable;
}

}  // namespace gpublas::os
