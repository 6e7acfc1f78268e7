#include "service/identity.h"

#include <sys/auxv.h>

#include <algorithm>
#include <filesystem>
#include <mutex>

#include "core/settings.h"
#include "os/gpu_devices.h"
#include "os/linux/fork_lock.h"
#include "os/linux/module.h"
#include "service/posix.h"
#include "service/text_file.h"

namespace gpublas::service {
namespace {

constexpr std::array kJobVariables{"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID"};
constexpr std::array kDeviceVariables{"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "CUDA_MPS_PIPE_DIRECTORY"};

struct Library {
  std::uintptr_t base = 0;
  std::string build_id;
};

// From memory, since the file may have been replaced by another build's.
std::string build_id_of(const dl_phdr_info& library) {
  for (const ElfW(Phdr) & segment : std::span(library.dlpi_phdr, library.dlpi_phnum)) {
    if (segment.p_type != PT_NOTE) continue;
    const auto aligned = [&](std::size_t bytes) {
      return round_up(static_cast<Index>(bytes), std::max<Index>(segment.p_align, 4));
    };
    const auto* notes = reinterpret_cast<const char*>(library.dlpi_addr + segment.p_vaddr);  // NOLINT(*-no-int-to-ptr)
    for (std::size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment.p_memsz;) {
      const auto& note = *reinterpret_cast<const ElfW(Nhdr)*>(notes + at);
      const std::size_t contents = aligned(at + sizeof note + note.n_namesz);
      if (note.n_type == NT_GNU_BUILD_ID) return {notes + contents, note.n_descsz};
      at = aligned(contents + note.n_descsz);
    }
  }
  return {};
}

// The one that holds this code. The command has a copy of this code, and has opened the library.
Library own_library() {
  Library found;
  const auto visit = [&](const dl_phdr_info& loaded) {
    const os::Module module(loaded);
    if (!module.defines(os::SymbolName("gpublas_version"))) return false;
    found = {loaded.dlpi_addr, build_id_of(loaded)};
    return module.holds(&kJobVariables);
  };
  const std::lock_guard guard(os::fork_lock());
  os::find_module(std::cref(visit));
  if (found.build_id.empty()) throw DeviceError("libgpublas has no build ID");
  return found;
}

// The loader's own name for it may be relative to a folder that the program has left.
std::string file_mapped_at(std::uintptr_t address) {
  const std::string maps = read_text("/proc/self/maps");
  for (const std::string_view line : lines_of(maps)) {
    const std::size_t path = line.find('/');
    if (std::strtoull(line.data(), nullptr, 16) == address && path != line.npos) return std::string(line.substr(path));
  }
  throw DeviceError("/proc/self/maps does not show where gpublas lies");
}

std::string joined(const std::vector<std::string>& folders) {
  std::string list;
  for (const std::string& folder : folders) list += (list.empty() ? "" : ":") + folder;
  return list;
}

}  // namespace

Identity::Identity(std::span<const std::string> programs) {
  const Library library = own_library();
  library_base = library.base;
  const gpu::LibraryFolders folders = gpu::library_folders(programs);
  if (!folders.preferred.empty()) variables.push_back("LD_LIBRARY_PATH=" + joined(folders.preferred));
  for (const char* variable : kDeviceVariables) {
    if (const char* value = os::environment(variable)) variables.push_back(std::string(variable) + "=" + value);
  }
  // Machines may share the folder, and containers may share it and differ in their files and process numbers.
  std::error_code ignored;
  std::vector<std::string> facts{library.build_id,
                                 joined(variables),
                                 joined(folders.others),
                                 os::forbidden_nvidia_devices(),
                                 cgroup_of_job(read_text("/proc/self/cgroup")),
                                 read_text("/proc/sys/kernel/random/boot_id"),
                                 std::filesystem::read_symlink("/proc/self/ns/mnt", ignored),
                                 std::filesystem::read_symlink("/proc/self/ns/pid", ignored)};
  for (const char* variable : kJobVariables) facts.emplace_back(variable_text(variable));
  std::array<char, 17> digits{};
  std::snprintf(digits.data(), digits.size(), "%016zx", std::hash<std::string>()(joined(facts)));
  name = digits.data();
}

bool is_in_batch_job() {
  return std::ranges::any_of(kJobVariables, [](const char* variable) { return !variable_text(variable).empty(); });
}

std::string cgroup_of_job(const std::string& lines) {
  std::string kept;
  for (std::string_view line : lines_of(lines)) {
    constexpr std::string_view kUsers = "/user.slice/";
    if (const std::size_t at = line.find(kUsers); at != line.npos)
      line = line.substr(0, line.find('/', at + kUsers.size()));
    if (line.find("/step_") != line.npos) line = line.substr(0, line.rfind("/task_"));
    kept.append(line).append("\n");
  }
  return kept;
}

std::string library_path(const Identity& identity) { return file_mapped_at(identity.library_base); }

// With no base, the loader itself was started as the program.
std::string loader_path() {
  const std::uintptr_t base = getauxval(AT_BASE);
  return base != 0 ? file_mapped_at(base) : std::filesystem::read_symlink("/proc/self/exe").string();
}

}  // namespace gpublas::service
