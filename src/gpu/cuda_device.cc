// The device interface on CUDA's driver API.
#include <cuda.h>
#include <fmt/format.h>

#include <array>

#include "core/shared_library.h"
#include "gpu/back_ends.h"
#include "gpu/cuda_compiler.h"

namespace smalti::gpu {
namespace {

struct Driver {
  SharedLibrary library{"libcuda.so.1"};
  SMALTI_IMPORT(cuCtxPopCurrent);
  SMALTI_IMPORT(cuCtxPushCurrent);
  SMALTI_IMPORT(cuDeviceGet);
  SMALTI_IMPORT(cuDeviceGetAttribute);
  SMALTI_IMPORT(cuDeviceGetCount);
  SMALTI_IMPORT(cuDeviceGetName);
  SMALTI_IMPORT(cuDevicePrimaryCtxRetain);
  SMALTI_IMPORT(cuEventCreate);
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
  SMALTI_IMPORT(cuModuleGetFunction);
  SMALTI_IMPORT(cuModuleLoadData);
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

struct CudaBuffer : Buffer {
  explicit CudaBuffer(std::size_t bytes) { check(api().cuMemAlloc(&address, bytes)); }
  ~CudaBuffer() override { api().cuMemFree(address); }
  CUdeviceptr address = 0;
};

const CUdeviceptr& address_of(const Buffer& buffer) {
  return static_cast<const CudaBuffer&>(buffer).address;
}

class CudaKernel : public Kernel {
 public:
  CudaKernel(CUcontext context, const KernelSource& source, int architecture)
      : context_(context), group_size_(source.group_size), local_memory_(source.local_memory) {
    const std::string binary = cached_cuda_binary(source.text, architecture);
    const Current current(context_);
    CUmodule module = nullptr;
    check(api().cuModuleLoadData(&module, binary.data()));
    check(api().cuModuleGetFunction(&function_, module, source.name.c_str()));
    check(api().cuFuncSetAttribute(function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                   static_cast<int>(local_memory_)));
    check(api().cuEventCreate(&start_, CU_EVENT_DEFAULT));
    check(api().cuEventCreate(&stop_, CU_EVENT_DEFAULT));
  }

  double run(std::size_t groups, std::span<const Argument> arguments) override {
    struct {
      const void* operator()(const Buffer* buffer) { return &address_of(*buffer); }
      const void* operator()(const int& value) { return &value; }
      const void* operator()(const float& value) { return &value; }
    } locate;
    std::vector<void*> places;
    for (const Argument& argument : arguments) {
      places.push_back(const_cast<void*>(std::visit(locate, argument)));
    }
    const Current current(context_);
    check(api().cuEventRecord(start_, nullptr));
    check(api().cuLaunchKernel(function_, groups, 1, 1, group_size_, 1, 1, local_memory_, nullptr,
                               places.data(), nullptr));
    check(api().cuEventRecord(stop_, nullptr));
    check(api().cuEventSynchronize(stop_));
    float milliseconds = 0;
    check(api().cuEventElapsedTime(&milliseconds, start_, stop_));
    return milliseconds / 1e3;
  }

 private:
  CUcontext context_;
  int group_size_;
  std::size_t local_memory_;
  CUfunction function_ = nullptr;
  CUevent start_ = nullptr;
  CUevent stop_ = nullptr;
};

class CudaDevice : public Device {
 public:
  explicit CudaDevice(int index) : device_(device_at(index)) {
    check(api().cuDevicePrimaryCtxRetain(&context_, device_));
    const Current current(context_);
    for (Slot& slot : slots_) {
      check(api().cuMemAllocHost(&slot.memory, kSlotBytes));
      check(api().cuEventCreate(&slot.done, CU_EVENT_DISABLE_TIMING));
    }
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

  std::unique_ptr<Buffer> allocate(std::size_t bytes) override {
    const Current current(context_);
    return std::make_unique<CudaBuffer>(bytes);
  }

 private:
  struct Slot {
    void* memory = nullptr;
    CUevent done = nullptr;
  };

  int attribute(CUdevice_attribute which) const {
    int value = 0;
    check(api().cuDeviceGetAttribute(&value, which, device_));
    return value;
  }

  std::unique_ptr<Kernel> compile(const KernelSource& source) override {
    return std::make_unique<CudaKernel>(
        context_, source,
        10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
            attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
  }

  std::byte* wait_for_slot(int slot) override {
    const Current current(context_);
    check(api().cuEventSynchronize(slots_[slot].done));
    return static_cast<std::byte*>(slots_[slot].memory);
  }

  void start_upload(int slot, Buffer& to, std::size_t offset, std::size_t bytes) override {
    const Current current(context_);
    check(api().cuMemcpyHtoDAsync(address_of(to) + offset, slots_[slot].memory, bytes, nullptr));
    check(api().cuEventRecord(slots_[slot].done, nullptr));
  }

  void start_download(int slot, const Buffer& from, std::size_t offset,
                      std::size_t bytes) override {
    const Current current(context_);
    check(api().cuMemcpyDtoHAsync(slots_[slot].memory, address_of(from) + offset, bytes, nullptr));
    check(api().cuEventRecord(slots_[slot].done, nullptr));
  }

  CUdevice device_;
  CUcontext context_ = nullptr;
  std::array<Slot, kSlots> slots_;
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

std::unique_ptr<Device> open_cuda_device(int index) { return std::make_unique<CudaDevice>(index); }

}  // namespace smalti::gpu
