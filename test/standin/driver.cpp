// NOLINTBEGIN(readability-identifier-naming, performance-no-int-to-ptr): the names and handles are CUDA's
#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <map>
#include <mutex>
#include <thread>

#include "gpu/kernels/bodies.h"
#include "standin/shared_memory.h"
#include "standin/split_product.h"
#include "standin/standin.h"
#include "standin/system.h"

namespace standin {
namespace {

constexpr std::size_t kContextBytes = 4 << 20;

struct Block {
  std::byte* data;
  std::size_t bytes;
  CUmemorytype type;
  bool owned;
  bool managed = false;
};

struct Gpu {
  std::mutex lock;
  SharedMemory memory;
  // A stream or an event is the id of the context that it was made in.
  std::uintptr_t id = 1;
  bool active = false;
  std::map<CUdeviceptr, Block> blocks;  // by their ends
  long operations = 0;
  std::atomic<bool> failed = false;
  bool capturing = false;
  bool capture_spoilt = false;
};

// Never destroyed, since exit handlers make calls.
constinit std::atomic<Gpu*> gpu{nullptr};
constinit std::atomic<pid_t> starter{0};
thread_local std::array<CUcontext, 8> contexts{};
thread_local std::size_t depth = 0;
thread_local CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

thread_local bool pageable_in_flight = false;
// When the kernel that the program has launched will end.
constinit std::atomic<std::chrono::steady_clock::time_point>
    busy_until{};  // NOLINT(bugprone-throwing-static-initialization)

int number_in(const char* variable, int otherwise) {
  const char* text = std::getenv(variable);
  return text != nullptr ? static_cast<int>(std::strtol(text, nullptr, 10)) : otherwise;
}

bool is_exclusive() { return std::getenv("STANDIN_EXCLUSIVE") != nullptr; }

CUcontext primary() { return reinterpret_cast<CUcontext>(&gpu); }

bool meets_fault(Gpu& state) {
  static const char* const kFault = std::getenv("STANDIN_FAULT");
  static const bool kSticky = std::getenv("STANDIN_STICKY") != nullptr;
  if (kFault == nullptr || state.operations++ != std::strtol(kFault, nullptr, 10)) return state.failed && kSticky;
  std::puts("fault");
  // The service has no stdout.
  if (const char* mark = std::getenv("STANDIN_FAULT_FILE")) {
    std::FILE* file = std::fopen(mark, "wx");
    if (file == nullptr) return false;
    std::fclose(file);
  }
  if (const int signal = number_in("STANDIN_SIGNAL", 0)) std::raise(signal);
  return state.failed = true;
}

// Runs `action` under the lock, in the process that started the driver.
template <class Action>
CUresult started(Action action) {
  Gpu* state = gpu;
  if (state == nullptr || starter != getpid()) return CUDA_ERROR_NOT_INITIALIZED;
  const std::lock_guard guard(state->lock);
  if constexpr (std::is_void_v<decltype(action(*state))>) {
    action(*state);
    return CUDA_SUCCESS;
  } else {
    return action(*state);
  }
}

template <class Action>
CUresult operation(Action action) {
  const CUresult status = started([](Gpu& state) { return meets_fault(state) ? CUDA_ERROR_UNKNOWN : CUDA_SUCCESS; });
  return status != CUDA_SUCCESS ? status : started(action);
}

template <class Action>
CUresult in_context(Action action, const void* handle = nullptr) {
  require(starter == getpid(), "a forked child used its parent's context");
  return operation([&](Gpu& state) {
    require(depth > 0 && contexts[depth - 1] == primary() && state.active, "no context is current");
    require(handle == nullptr || reinterpret_cast<std::uintptr_t>(handle) == state.id, "a handle outlived a reset");
    return action(state);
  });
}

CUresult use_handle(const void* handle) {
  return in_context([](Gpu& /*state*/) {}, handle);
}

void spoil_capture(Gpu& state) {
  if (state.capturing && capture_mode != CU_STREAM_CAPTURE_MODE_RELAXED) state.capture_spoilt = true;
}

std::byte* add_block(Gpu& state, std::size_t bytes, CUmemorytype type, void* given = nullptr) {
  spoil_capture(state);
  auto* data = static_cast<std::byte*>(given != nullptr ? given : map_memory(bytes));
  state.blocks[reinterpret_cast<CUdeviceptr>(data) + bytes] = {data, bytes, type, given == nullptr};
  return data;
}

const Block* block_holding(const Gpu& state, CUdeviceptr address, std::size_t bytes = 1) {
  const auto found = state.blocks.lower_bound(address + bytes);
  return found != state.blocks.end() && found->first - found->second.bytes <= address ? &found->second : nullptr;
}

CUresult remove_block(Gpu& state, CUdeviceptr address) {
  spoil_capture(state);
  const Block* found = block_holding(state, address);
  if (found == nullptr) return CUDA_ERROR_INVALID_VALUE;
  if (found->type == CU_MEMORYTYPE_DEVICE) state.memory.give_back(found->bytes);
  if (found->owned) unmap_memory(found->data, found->bytes);
  state.blocks.erase(address + found->bytes);
  return CUDA_SUCCESS;
}

// What gpu/kernels/entries.cu does.
template <class Kernel>
void run_grid(void** arguments, long long launched) {
  const long long threads = std::min(launched, *static_cast<const long long*>(arguments[2]));
  for (long long thread = 0; thread < threads; ++thread)
    run_thread(*static_cast<const Kernel*>(arguments[0]), *static_cast<const bool*>(arguments[1]), thread);
}

}  // namespace

void require(bool condition, const char* rule) {
  if (condition) return;
  std::fprintf(stderr, "stand-in for CUDA: %s\n", rule);
  std::abort();
}

void await_kernel() { std::this_thread::sleep_until(busy_until.load()); }

CUresult use(CUstream stream) { return use_handle(stream); }

bool is_on_device(const void* first, std::size_t bytes) {
  const Block* found = nullptr;
  started([&](Gpu& state) { found = block_holding(state, reinterpret_cast<CUdeviceptr>(first), bytes); });
  return found != nullptr && found->type == CU_MEMORYTYPE_DEVICE;
}

}  // namespace standin

using namespace standin;

CUresult cuGetErrorString(CUresult error, const char** text) {
  *text = error == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory" : "stand-in error";
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
  *version = std::getenv("STANDIN_CUDA_12") != nullptr ? 12040 : 13000;
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned /*flags*/) {
  if (starter == 0) std::this_thread::sleep_for(std::chrono::milliseconds(number_in("STANDIN_START_MS", 0)));
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  if (starter == 0 && visible != nullptr && *visible != '0') return CUDA_ERROR_NO_DEVICE;
  // Threads may start the real driver at once, so each completes both steps.
  if (Gpu* none = nullptr; gpu == nullptr) {
    if (auto* fresh = new Gpu; !gpu.compare_exchange_strong(none, fresh)) delete fresh;
  }
  pid_t nobody = 0;
  starter.compare_exchange_strong(nobody, getpid());
  return operation([](Gpu& /*state*/) {});
}

CUresult cuDeviceGetCount(int* count) {
  return operation([=](Gpu& /*state*/) { *count = 1; });
}

CUresult cuDeviceGet(CUdevice* device, int number) {
  return operation([=](Gpu& /*state*/) { *device = number; });
}

// Those of an H100, unless the variables say otherwise.
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice /*device*/) {
  const std::map<CUdevice_attribute, int> values{
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, number_in("STANDIN_GENERATION", 9)},
      {CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, number_in("STANDIN_CONCURRENT_ACCESS", 1)},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0},
      {CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, number_in("STANDIN_DOUBLE_PENALTY", 2)},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 132},
      {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 1'980'000},
      {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 2'619'000},
      {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 5120},
      {CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT, number_in("STANDIN_WATCHDOG", 0)},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, is_exclusive() ? CU_COMPUTEMODE_EXCLUSIVE_PROCESS : CU_COMPUTEMODE_DEFAULT},
      {CU_DEVICE_ATTRIBUTE_MAX_PITCH, INT32_MAX}};
  return operation([&](Gpu& /*state*/) { *value = values.at(which); });
}

CUresult cuDeviceGetName(char* name, int length, CUdevice /*device*/) {
  return operation([=](Gpu& /*state*/) { std::snprintf(name, length, "stand-in"); });
}

CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice /*device*/) {
  return operation([=](Gpu& /*state*/) { *bytes = SharedMemory::kTotal; });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice /*device*/, unsigned* /*flags*/, int* active) {
  return started([=](Gpu& state) { *active = state.active ? 1 : 0; });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice /*device*/) {
  return operation([=](Gpu& state) {
    if (!state.active && is_exclusive() && state.memory.free() < SharedMemory::kTotal)
      return CUDA_ERROR_DEVICE_UNAVAILABLE;
    if (!state.active && !state.memory.take(kContextBytes)) return CUDA_ERROR_OUT_OF_MEMORY;
    state.active = true;
    *context = primary();
    return CUDA_SUCCESS;
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice /*device*/) { return CUDA_SUCCESS; }

CUresult cuDevicePrimaryCtxReset(CUdevice /*device*/) {
  return started([](Gpu& state) {
    while (!state.blocks.empty()) remove_block(state, reinterpret_cast<CUdeviceptr>(state.blocks.begin()->second.data));
    state.memory.give_back_all();
    state.active = false;
    ++state.id;
  });
}

// The program's own context can be current, and no more. This is the form of the function that every driver has.
extern "C" CUresult create_context(CUcontext* context) asm("cuCtxCreate_v2");
CUresult create_context(CUcontext* context) {
  return cuCtxPushCurrent(*context = reinterpret_cast<CUcontext>(&starter));
}

CUresult cuCtxGetId(CUcontext /*context*/, unsigned long long* id) {
  return operation([=](Gpu& state) {
    *id = state.id;
    return state.active ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
  });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  *context = depth > 0 ? contexts[depth - 1] : nullptr;
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
  depth = std::max<std::size_t>(depth, 1);
  contexts[depth - 1] = context;
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return operation([=](Gpu& /*state*/) { contexts.at(depth++) = context; });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  require(depth > 0, "a context was popped that had not been pushed");
  *context = contexts[--depth];
  return CUDA_SUCCESS;
}

// In any capture mode.
CUresult cuCtxSynchronize() {
  await_kernel();
  return in_context([](Gpu& state) { state.capture_spoilt = true; });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* wanted, void** values, CUdeviceptr address) {
  return started([=](Gpu& state) {
    const Block* block = block_holding(state, address);
    for (unsigned i = 0; block != nullptr && i < count; ++i) {
      if (wanted[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE) *static_cast<unsigned*>(values[i]) = block->type;
      if (wanted[i] == CU_POINTER_ATTRIBUTE_IS_MANAGED) *static_cast<unsigned*>(values[i]) = block->managed ? 1 : 0;
      if (wanted[i] == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR) *static_cast<void**>(values[i]) = block->data;
      if (wanted[i] == CU_POINTER_ATTRIBUTE_RANGE_SIZE) *static_cast<std::size_t*>(values[i]) = block->bytes;
    }
  });
}

CUresult cuMemGetInfo(std::size_t* free, std::size_t* total) {
  return in_context([=](Gpu& state) {
    *free = state.memory.free();
    *total = SharedMemory::kTotal;
  });
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
  return in_context([=](Gpu& state) {
    if (!state.memory.take(bytes)) return CUDA_ERROR_OUT_OF_MEMORY;
    std::byte* block = add_block(state, bytes, CU_MEMORYTYPE_DEVICE);
    // Within one process, memory comes back as its last user left it.
    std::fill_n(block, std::min<std::size_t>(bytes, 4096), std::byte{0xA5});
    *address = reinterpret_cast<CUdeviceptr>(block);
    return CUDA_SUCCESS;
  });
}

CUresult cuMemAllocManaged(CUdeviceptr* address, std::size_t bytes, unsigned /*flags*/) {
  const CUresult status = cuMemAlloc(address, bytes);
  return status != CUDA_SUCCESS ? status
                                : started([=](Gpu& state) { state.blocks.at(*address + bytes).managed = true; });
}

CUresult cuMemFree(CUdeviceptr address) {
  await_kernel();
  return in_context([=](Gpu& state) { require(remove_block(state, address) == CUDA_SUCCESS, "a stray free"); });
}

CUresult cuMemHostAlloc(void** memory, std::size_t bytes, unsigned /*flags*/) {
  return in_context([=](Gpu& state) { *memory = add_block(state, bytes, CU_MEMORYTYPE_HOST); });
}

CUresult cuMemFreeHost(void* memory) { return cuMemHostUnregister(memory); }

CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* memory, unsigned /*flags*/) {
  *address = reinterpret_cast<CUdeviceptr>(memory);
  return started([=](Gpu& state) { require(block_holding(state, *address) != nullptr, "memory is not pinned"); });
}

// Beyond its first page, new memory is clear already.
CUresult cuMemsetD8Async(CUdeviceptr address, unsigned char value, std::size_t bytes, CUstream stream) {
  require(value == 0 && is_on_device(reinterpret_cast<void*>(address), bytes), "a stray memset");
  std::memset(reinterpret_cast<void*>(address), 0, std::min<std::size_t>(bytes, 4096));
  return use_handle(stream);
}

CUresult cuStreamWriteValue32(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned /*flags*/) {
  return in_context([=](Gpu& /*state*/) { std::atomic_ref(*reinterpret_cast<cuuint32_t*>(address)) = value; }, stream);
}

CUresult cuMemHostRegister(void* memory, std::size_t bytes, unsigned /*flags*/) {
  return in_context([=](Gpu& state) { add_block(state, bytes, CU_MEMORYTYPE_HOST, memory); });
}

CUresult cuMemHostUnregister(void* memory) {
  return in_context([=](Gpu& state) { return remove_block(state, reinterpret_cast<CUdeviceptr>(memory)); });
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* copy, CUstream stream) {
  const auto is_known = [&](const Gpu& state, CUdeviceptr address, std::size_t pitch) {
    return block_holding(state, address, (copy->Height - 1) * pitch + copy->WidthInBytes) != nullptr;
  };
  const auto transfer = [&](Gpu& state) {
    if (stream == nullptr) state.capture_spoilt = true;
    pageable_in_flight = pageable_in_flight || !is_known(state, copy->srcDevice, copy->srcPitch) ||
                         !is_known(state, copy->dstDevice, copy->dstPitch);
    for (std::size_t line = 0; line < copy->Height; ++line) {
      std::memcpy(reinterpret_cast<void*>(copy->dstDevice + line * copy->dstPitch),
                  reinterpret_cast<void*>(copy->srcDevice + line * copy->srcPitch), copy->WidthInBytes);
    }
  };
  return in_context(transfer, stream);
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  CUDA_MEMCPY2D copy{};
  copy.srcDevice = from;
  copy.dstDevice = to;
  copy.WidthInBytes = bytes;
  copy.Height = 1;
  return cuMemcpy2DAsync(&copy, stream);
}

extern "C" CUresult prefetch() asm("cuMemPrefetchAsync");
CUresult prefetch() { return CUDA_ERROR_NOT_SUPPORTED; }

CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) {
  return in_context([=](Gpu& state) { *stream = reinterpret_cast<CUstream>(state.id); });
}

// Hundreds are made in a row, so only some count as operations.
CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) {
  static std::atomic<int> made{0};
  const auto make = [=](Gpu& state) { *event = reinterpret_cast<CUevent>(state.id); };
  return made++ % 100 == 0 ? in_context(make) : started(make);
}

CUresult cuEventDestroy(CUevent /*event*/) { return CUDA_SUCCESS; }
CUresult cuStreamWaitEvent(CUstream /*stream*/, CUevent event, unsigned /*flags*/) { return use_handle(event); }
CUresult cuStreamDestroy(CUstream stream) { return use_handle(stream); }

CUresult cuStreamSynchronize(CUstream stream) {
  pageable_in_flight = false;
  return in_context(spoil_capture, stream);
}

CUresult cuEventRecord(CUevent event, CUstream /*stream*/) {
  require(!pageable_in_flight, "a queued transfer leaves pinned or device memory");
  return use_handle(event);
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  function(data);
  return use_handle(stream);
}

// Only PTX is text, and a GPU before Turing has nothing else in a build with CUDA 13.
CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  await_kernel();
  const bool is_ptx = std::strstr(static_cast<const char*>(image), ".target") != nullptr;
  if (!is_ptx && number_in("STANDIN_GENERATION", 9) < 7) return CUDA_ERROR_NO_BINARY_FOR_GPU;
  return in_context([=](Gpu& state) { *module = reinterpret_cast<CUmodule>(state.id); });
}

// Any other kernel than the library's takes as many nanoseconds as its argument says.
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  *function = nullptr;
#define FIND(Kernel)                              \
  if (std::strcmp(name, "gpublas_" #Kernel) == 0) \
    *function = reinterpret_cast<CUfunction>(&run_grid<gpublas::gpu::kernels::Kernel>);
  GPUBLAS_EACH_KERNEL(FIND)
  if (std::strcmp(name, "gpublas_split_product") == 0) *function = reinterpret_cast<CUfunction>(&run_split_product);
  return use_handle(module);
}

CUresult cuFuncSetAttribute(CUfunction /*function*/, CUfunction_attribute /*which*/, int /*value*/) {
  return use_handle(nullptr);
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned repeats, unsigned, unsigned threads_each,
                        unsigned, unsigned, unsigned, CUstream stream, void** arguments, void** /*extra*/) {
  const CUresult status = use_handle(stream);
  if (function == nullptr) {
    busy_until = std::chrono::steady_clock::now() + std::chrono::nanoseconds(*static_cast<std::int64_t*>(arguments[0]));
  } else if (status == CUDA_SUCCESS && function == reinterpret_cast<CUfunction>(&run_split_product)) {
    run_split_product(*static_cast<gpublas::gpu::split::Product*>(arguments[0]), blocks, repeats);
  } else if (status == CUDA_SUCCESS) {
    reinterpret_cast<void (*)(void**, long long)>(function)(arguments, 1LL * blocks * threads_each);
  }
  return status;
}

CUresult cuStreamQuery(CUstream /*stream*/) {
  if (gpu.load()->failed && std::getenv("STANDIN_STICKY") != nullptr) return CUDA_ERROR_UNKNOWN;
  return std::chrono::steady_clock::now() < busy_until.load() ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event) { return in_context(spoil_capture, event); }

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  std::swap(*mode, capture_mode);
  return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode /*mode*/) {
  return in_context(
      [](Gpu& state) {
        state.capturing = true;
        state.capture_spoilt = false;
      },
      stream);
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* /*graph*/) {
  const auto end = [](Gpu& state) {
    state.capturing = false;
    return state.capture_spoilt ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS;
  };
  return in_context(end, stream);
}
// NOLINTEND(readability-identifier-naming, performance-no-int-to-ptr)
