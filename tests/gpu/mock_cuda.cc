// A stand-in for CUDA's driver, which tests the back end's host code and nothing of a GPU. It
// refuses calls that break the driver's rules, and does queued work as late as those rules allow,
// so a missing wait gives a wrong result. Its one kernel is samples.cl's `scale`.
#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <string_view>
#include <vector>

// NOLINTBEGIN(performance-no-int-to-ptr): a device's address is the host's here.
struct CUstream_st {
  std::vector<std::function<void()>> work;
  std::size_t done = 0;
};

struct CUevent_st {
  bool timed;
  CUstream stream = nullptr;
  std::size_t place = 0;
};

namespace {

constexpr std::size_t kMemory = std::size_t{1} << 30;
thread_local int contexts = 0;
std::map<CUdeviceptr, std::size_t> blocks;

void require(bool condition, const char* rule) {
  if (condition) return;
  std::fprintf(stderr, "The mock driver needs %s\n", rule);
  std::abort();
}

CUresult in_context(const auto& call) {
  require(contexts == 1, "one current context");
  call();
  return CUDA_SUCCESS;
}

CUresult enqueue(CUstream stream, const std::function<void()>& work) {
  return in_context([&] { stream->work.push_back(work); });
}

void reach(const CUevent_st& event) {
  while (event.stream->done < event.place) event.stream->work[event.stream->done++]();
}

void* checked(CUdeviceptr address, std::size_t bytes) {
  auto block = blocks.upper_bound(address);
  require(block != blocks.begin(), "memory that is allocated");
  --block;
  require(address + bytes <= block->first + block->second, "memory that is allocated");
  return reinterpret_cast<void*>(address);
}

}  // namespace

CUresult cuInit(unsigned) { return CUDA_SUCCESS; }
CUresult cuGetErrorString(CUresult, const char**) { return CUDA_ERROR_INVALID_VALUE; }
CUresult cuDeviceGet(CUdevice* device, int index) { return *device = index, CUDA_SUCCESS; }
CUresult cuDeviceGetCount(int* count) { return *count = 1, CUDA_SUCCESS; }
CUresult cuDeviceGetName(char* name, int size, CUdevice) {
  return std::snprintf(name, size, "mock"), CUDA_SUCCESS;
}
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice) {
  *value = which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR   ? 9
           : which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? 0
                                                                   : 1024;
  return CUDA_SUCCESS;
}
CUresult cuDevicePrimaryCtxRetain(CUcontext*, CUdevice) { return CUDA_SUCCESS; }
CUresult cuCtxPushCurrent(CUcontext) { return ++contexts, CUDA_SUCCESS; }
CUresult cuCtxPopCurrent(CUcontext*) {
  return in_context([] { --contexts; });
}

CUresult cuMemGetInfo(std::size_t* free, std::size_t* total) {
  return in_context([&] { *free = *total = kMemory; });
}
CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
  // As if another program had taken most of what was free.
  if (bytes > kMemory / 8) return CUDA_ERROR_OUT_OF_MEMORY;
  return in_context([&] {
    *address = reinterpret_cast<CUdeviceptr>(std::malloc(bytes));
    blocks[*address] = bytes;
  });
}
CUresult cuMemFree(CUdeviceptr address) {
  return in_context([&] {
    std::free(checked(address, 1));
    blocks.erase(address);
  });
}
CUresult cuMemAllocHost(void** memory, std::size_t bytes) {
  return in_context([&] { *memory = std::malloc(bytes); });
}

CUresult cuStreamCreate(CUstream* stream, unsigned) {
  return in_context([&] { *stream = new CUstream_st; });
}
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned) {
  return enqueue(stream, [recorded = *event] { reach(recorded); });
}
CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return in_context([&] { *event = new CUevent_st{(flags & CU_EVENT_DISABLE_TIMING) == 0}; });
}
CUresult cuEventDestroy(CUevent event) {
  return in_context([&] { delete event; });
}
CUresult cuEventRecord(CUevent event, CUstream stream) {
  return in_context([&] { *event = {event->timed, stream, stream->work.size()}; });
}
CUresult cuEventSynchronize(CUevent event) {
  return in_context([&] { reach(*event); });
}
CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent stop) {
  require(start->timed && stop->timed && stop->place <= stop->stream->done, "timed, past events");
  return in_context([&] { *milliseconds = static_cast<float>(stop->place - start->place); });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream) {
  return enqueue(stream, [=] { std::memcpy(checked(to, bytes), from, bytes); });
}
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return enqueue(stream, [=] { std::memcpy(to, checked(from, bytes), bytes); });
}
CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, std::size_t bytes, CUstream stream) {
  return enqueue(stream, [=] { std::memset(checked(to, bytes), value, bytes); });
}

CUresult cuModuleLoadData(CUmodule*, const void* image) {
  return in_context([&] { require(std::memcmp(image, "\177ELF", 4) == 0, "a compiled program"); });
}
CUresult cuModuleGetFunction(CUfunction*, CUmodule, const char* name) {
  return in_context([&] { require(std::string_view(name) == "scale", "its one kernel"); });
}
CUresult cuFuncSetAttribute(CUfunction, CUfunction_attribute, int) {
  return in_context([] {});
}
CUresult cuLaunchKernel(CUfunction, unsigned groups, unsigned, unsigned, unsigned threads, unsigned,
                        unsigned, unsigned, CUstream stream, void** arguments, void**) {
  const CUdeviceptr values_at = *static_cast<CUdeviceptr*>(arguments[0]);
  const CUdeviceptr terms_at = *static_cast<CUdeviceptr*>(arguments[1]);
  const unsigned count = *static_cast<unsigned*>(arguments[2]);
  const float factor = static_cast<float*>(arguments[2])[1];
  require(groups > 0 && groups * threads >= count, "enough threads");
  return enqueue(stream, [=] {
    auto* values = static_cast<float*>(checked(values_at, count * sizeof(float)));
    const auto* terms = reinterpret_cast<const float*>(terms_at);
    if (terms != nullptr) checked(terms_at, count * sizeof(float));
    for (unsigned i = 0; i < count; ++i) {
      values[i] = values[i] * factor + (terms != nullptr ? terms[i] : 0);
    }
  });
}
// NOLINTEND(performance-no-int-to-ptr)
