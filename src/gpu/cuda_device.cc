// The device interface on CUDA's driver API.
#include <cuda.h>
#include <fmt/format.h>

#include <array>
#include <cstdint>

#include "core/shared_library.h"
#include "gpu/back_end.h"
#include "gpu/cuda_compiler.h"

namespace smalti::gpu {
namespace {

struct Driver {
  SharedLibrary library{"libcuda.so.1", "libcuda1"};
  SMALTI_IMPORT(cuCtxPopCurrent);
  SMALTI_IMPORT(cuCtxPushCurrent);
  SMALTI_IMPORT(cuDeviceGet);
  SMALTI_IMPORT(cuDeviceGetAttribute);
  SMALTI_IMPORT(cuDeviceGetCount);
  SMALTI_IMPORT(cuDeviceGetName);
  SMALTI_IMPORT(cuDevicePrimaryCtxRetain);
  SMALTI_IMPORT(cuEventCreate);
  SMALTI_IMPORT(cuEventDestroy);
  SMALTI_IMPORT(cuEventElapsedTime);
  SMALTI_IMPORT(cuEventRecord);
  SMALTI_IMPORT(cuEventSynchronize);
  SMALTI_IMPORT(cuFuncSetAttribute);
  SMALTI_IMPORT(cuGetErrorString);
  SMALTI_IMPORT(cuInit);
  SMALTI_IMPORT(cuLaunchKernel);
  SMALTI_IMPORT(cuMemAlloc);
  SMALTI_IMPORT(cuMemAllocHost);
  SMALTI_IMPORT(cuMemFree);
  SMALTI_IMPORT(cuMemGetInfo);
  SMALTI_IMPORT(cuMemcpyDtoHAsync);
  SMALTI_IMPORT(cuMemcpyHtoDAsync);
  SMALTI_IMPORT(cuMemsetD8Async);
  SMALTI_IMPORT(cuModuleGetFunction);
  SMALTI_IMPORT(cuModuleLoadData);
  SMALTI_IMPORT(cuStreamCreate);
  SMALTI_IMPORT(cuStreamWaitEvent);
};

const Driver& api() {
  static const Driver driver;
  return driver;
}

void check(CUresult status) {
  if (status == CUDA_SUCCESS) return;
  if (status == CUDA_ERROR_OUT_OF_MEMORY) throw OutOfMemory("the GPU is out of memory");
  const char* text = nullptr;
  if (api().cuGetErrorString(status, &text) != CUDA_SUCCESS) text = "unknown";
  throw Error(fmt::format("CUDA error {}: {}", static_cast<int>(status), text));
}

/// Makes a context current, and then restores whichever the calling program had.
class Current {
 public:
  explicit Current(CUcontext context) { check(api().cuCtxPushCurrent(context)); }
  ~Current() { api().cuCtxPopCurrent(nullptr); }
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
};

CUdevice device_at(int index) {
  CUdevice device = 0;
  check(api().cuDeviceGet(&device, index));
  return device;
}

std::string name_of(CUdevice device) {
  std::array<char, 256> name{};
  check(api().cuDeviceGetName(name.data(), name.size(), device));
  return name.data();
}

/// Frees something in its context. A failure here has nobody to tell, and shows in the next call.
void release(CUcontext context, const auto& free) noexcept {
  if (api().cuCtxPushCurrent(context) != CUDA_SUCCESS) return;
  free();
  api().cuCtxPopCurrent(nullptr);
}

struct CudaMemory : Memory {
  explicit CudaMemory(CUcontext owner) : context(owner) {}
  ~CudaMemory() override {
    if (address != 0) release(context, [&] { api().cuMemFree(address); });
  }
  CUcontext context;
  CUdeviceptr address = 0;
};

const CUdeviceptr& address_of(const Memory& memory) {
  return static_cast<const CudaMemory&>(memory).address;
}

struct CudaEvent : Event {
  explicit CudaEvent(CUcontext owner) : context(owner) {}
  ~CudaEvent() override {
    release(context, [&] {
      if (start != nullptr) api().cuEventDestroy(start);
      if (stop != nullptr) api().cuEventDestroy(stop);
    });
  }

  double wait() override {
    const Current current(context);
    check(api().cuEventSynchronize(stop));
    float milliseconds = 0;
    if (start != nullptr) check(api().cuEventElapsedTime(&milliseconds, start, stop));
    return milliseconds / 1e3;
  }

  CUcontext context;
  CUevent start = nullptr;  ///< Only for a kernel.
  CUevent stop = nullptr;
};

struct CudaFunction : Function {
  CUfunction function = nullptr;
  std::size_t local_memory = 0;  ///< The most that it has been allowed.
};

class CudaModule : public Module {
 public:
  CudaModule(CUcontext context, const std::string& binary) : context_(context) {
    const Current current(context_);
    check(api().cuModuleLoadData(&module_, binary.data()));
  }

  std::unique_ptr<Function> function(const std::string& name) override {
    const Current current(context_);
    auto found = std::make_unique<CudaFunction>();
    check(api().cuModuleGetFunction(&found->function, module_, name.c_str()));
    return found;
  }

 private:
  CUcontext context_;
  CUmodule module_ = nullptr;
};

class CudaDevice : public BackEnd {
 public:
  explicit CudaDevice(int index) : device_(device_at(index)) {
    check(api().cuDevicePrimaryCtxRetain(&context_, device_));
    const Current current(context_);
    for (CUstream& stream : streams_) check(api().cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  }

  std::string name() const override { return name_of(device_); }

  Limits limits() const override {
    return {
        SIZE_MAX,
        static_cast<std::size_t>(attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)),
        attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
        attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
        attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE)};
  }

  std::size_t free_memory() const override {
    const Current current(context_);
    std::size_t free = 0;
    std::size_t total = 0;
    check(api().cuMemGetInfo(&free, &total));
    return free;
  }

  std::unique_ptr<Module> compile(const std::string& text) override {
    const int architecture = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                             attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    return std::make_unique<CudaModule>(context_, cached_cuda_binary(text, architecture));
  }

  std::unique_ptr<Memory> allocate(std::size_t bytes) override {
    const Current current(context_);
    auto memory = std::make_unique<CudaMemory>(context_);
    check(api().cuMemAlloc(&memory->address, bytes));
    return memory;
  }

  std::byte* allocate_pinned(std::size_t bytes) override {
    const Current current(context_);
    void* memory = nullptr;
    check(api().cuMemAllocHost(&memory, bytes));
    return static_cast<std::byte*>(memory);
  }

  Started upload(After after, const Memory& to, std::size_t offset,
                 std::span<const std::byte> pinned) override {
    return enqueue(kUploads, after, false, [&](CUstream stream) {
      check(api().cuMemcpyHtoDAsync(address_of(to) + offset, pinned.data(), pinned.size(), stream));
    });
  }

  Started download(After after, const Memory& from, std::size_t offset,
                   std::span<std::byte> pinned) override {
    return enqueue(kDownloads, after, false, [&](CUstream stream) {
      check(
          api().cuMemcpyDtoHAsync(pinned.data(), address_of(from) + offset, pinned.size(), stream));
    });
  }

  Started zero(After after, const Memory& memory, std::size_t bytes) override {
    return enqueue(kKernels, after, false, [&](CUstream stream) {
      check(api().cuMemsetD8Async(address_of(memory), 0, bytes, stream));
    });
  }

  Started launch(After after, const Launch& launch) override {
    static constexpr CUdeviceptr kNull = 0;
    std::vector<void*> places;
    for (const Argument& argument : launch.arguments) {
      const void* pointer = argument.memory != nullptr ? &address_of(*argument.memory) : &kNull;
      places.push_back(const_cast<void*>(argument.value != nullptr ? argument.value : pointer));
    }
    auto& kernel = static_cast<CudaFunction&>(launch.function);
    return enqueue(kKernels, after, true, [&](CUstream stream) {
      if (launch.local_memory > kernel.local_memory) {
        check(api().cuFuncSetAttribute(kernel.function,
                                       CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                       static_cast<int>(launch.local_memory)));
        kernel.local_memory = launch.local_memory;
      }
      check(api().cuLaunchKernel(kernel.function, launch.groups, 1, 1, launch.group_size, 1, 1,
                                 launch.local_memory, stream, places.data(), nullptr));
    });
  }

 private:
  int attribute(CUdevice_attribute which) const {
    int value = 0;
    check(api().cuDeviceGetAttribute(&value, which, device_));
    return value;
  }

  Started enqueue(Queue queue, After after, bool timed, const auto& work) {
    const Current current(context_);
    CUstream stream = streams_[queue];
    for (Event* earlier : after) {
      check(api().cuStreamWaitEvent(stream, static_cast<CudaEvent*>(earlier)->stop, 0));
    }
    auto event = std::make_unique<CudaEvent>(context_);
    check(api().cuEventCreate(&event->stop, timed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING));
    if (timed) {
      check(api().cuEventCreate(&event->start, CU_EVENT_DEFAULT));
      check(api().cuEventRecord(event->start, stream));
    }
    work(stream);
    check(api().cuEventRecord(event->stop, stream));
    return event;
  }

  CUdevice device_;
  CUcontext context_ = nullptr;
  std::array<CUstream, kQueues> streams_{};
};

}  // namespace

std::vector<std::string> cuda_device_names() {
  check(api().cuInit(0));
  int count = 0;
  check(api().cuDeviceGetCount(&count));
  std::vector<std::string> names(count);
  for (int i = 0; i < count; ++i) names[i] = name_of(device_at(i));
  return names;
}

std::unique_ptr<BackEnd> open_cuda_device(int index) { return std::make_unique<CudaDevice>(index); }

}  // namespace smalti::gpu
