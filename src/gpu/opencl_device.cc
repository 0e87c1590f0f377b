// The device interface on OpenCL 1.2.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/shared_library.h"
#include "gpu/back_end.h"
#include "gpu/gpu_count.h"
#include "gpu/program_cache.h"

namespace smalti::gpu {
namespace {

constexpr const char* kPrelude =
#include "opencl_prelude.cl.inc"
#include "rounding.cl.inc"
    ;
constexpr const char* kBuildOptions = "-cl-std=CL1.2 -cl-denorms-are-zero -w";
/// Some drivers keep a little of the local memory that they report.
constexpr std::size_t kDriversLocalBytes = 256;

struct Loader {
  SharedLibrary library{"libOpenCL.so.1", "ocl-icd-libopencl1"};
  SMALTI_IMPORT(clBuildProgram);
  SMALTI_IMPORT(clCreateBuffer);
  SMALTI_IMPORT(clCreateCommandQueue);
  SMALTI_IMPORT(clCreateContext);
  SMALTI_IMPORT(clCreateKernel);
  SMALTI_IMPORT(clCreateProgramWithBinary);
  SMALTI_IMPORT(clCreateProgramWithSource);
  SMALTI_IMPORT(clEnqueueFillBuffer);
  SMALTI_IMPORT(clEnqueueMapBuffer);
  SMALTI_IMPORT(clEnqueueNDRangeKernel);
  SMALTI_IMPORT(clEnqueueReadBuffer);
  SMALTI_IMPORT(clEnqueueWriteBuffer);
  SMALTI_IMPORT(clFlush);
  SMALTI_IMPORT(clGetDeviceIDs);
  SMALTI_IMPORT(clGetDeviceInfo);
  SMALTI_IMPORT(clGetEventInfo);
  SMALTI_IMPORT(clGetEventProfilingInfo);
  SMALTI_IMPORT(clGetPlatformIDs);
  SMALTI_IMPORT(clGetProgramBuildInfo);
  SMALTI_IMPORT(clGetProgramInfo);
  SMALTI_IMPORT(clReleaseEvent);
  SMALTI_IMPORT(clReleaseKernel);
  SMALTI_IMPORT(clReleaseMemObject);
  SMALTI_IMPORT(clReleaseProgram);
  SMALTI_IMPORT(clSetKernelArg);
  SMALTI_IMPORT(clWaitForEvents);
};

const Loader& api() {
  static const Loader loader;
  return loader;
}

void check(cl_int status) {
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE) throw OutOfMemory("the GPU is out of memory");
  if (status != CL_SUCCESS) throw Error(fmt::format("OpenCL error {}", status));
}

/// Calls a function that returns an object and takes the address of its status last.
template <class Function, class... Arguments>
auto create(Function function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  const auto object = function(arguments..., &status);
  check(status);
  return object;
}

struct Release {
  void operator()(cl_event event) const { api().clReleaseEvent(event); }
  void operator()(cl_kernel kernel) const { api().clReleaseKernel(kernel); }
  void operator()(cl_mem memory) const { api().clReleaseMemObject(memory); }
  void operator()(cl_program program) const { api().clReleaseProgram(program); }
};
template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

template <class Function, class... Arguments>
std::string text_of(Function function, Arguments... arguments) {
  std::size_t size = 0;
  check(function(arguments..., 0, nullptr, &size));
  std::vector<char> text(size + 1);
  check(function(arguments..., size, text.data(), nullptr));
  return text.data();
}

template <class T>
T property(cl_device_id device, cl_device_info which) {
  T value{};
  check(api().clGetDeviceInfo(device, which, sizeof value, &value, nullptr));
  return value;
}

std::string name_of(cl_device_id device) {
  return text_of(api().clGetDeviceInfo, device, CL_DEVICE_NAME);
}

/// Oclgrind claims to be every type, and so checks the kernels in the form that GPUs get.
bool is_gpu(cl_device_id device) {
  return (property<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0;
}

std::vector<cl_device_id> all_devices() {
  cl_uint count = 0;
  const cl_int found = api().clGetPlatformIDs(0, nullptr, &count);
  if (found == CL_PLATFORM_NOT_FOUND_KHR) return {};
  check(found);
  std::vector<cl_platform_id> platforms(count);
  check(api().clGetPlatformIDs(count, platforms.data(), nullptr));
  std::vector<cl_device_id> devices;
  for (cl_platform_id platform : platforms) {
    const cl_int status = api().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
    if (status == CL_DEVICE_NOT_FOUND) continue;
    check(status);
    devices.resize(devices.size() + count);
    check(api().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count,
                               devices.data() + devices.size() - count, nullptr));
  }
  std::stable_partition(devices.begin(), devices.end(), is_gpu);
  return devices;
}

struct OpenClMemory : Memory {
  Owned<cl_mem> memory;
};

cl_mem handle_of(const Memory& memory) {
  return static_cast<const OpenClMemory&>(memory).memory.get();
}

struct OpenClEvent : Event {
  double wait() override {
    cl_event handle = event.get();
    cl_int status = api().clWaitForEvents(1, &handle);
    if (status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) {
      // The work's own error, which is where some drivers first say that memory ran out.
      check(api().clGetEventInfo(handle, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                                 nullptr));
    }
    check(status);
    if (!timed) return 0;
    const auto time = [&](cl_profiling_info which) {
      cl_ulong nanoseconds = 0;
      check(
          api().clGetEventProfilingInfo(handle, which, sizeof nanoseconds, &nanoseconds, nullptr));
      return nanoseconds;
    };
    return static_cast<double>(time(CL_PROFILING_COMMAND_END) - time(CL_PROFILING_COMMAND_START)) /
           1e9;
  }

  Owned<cl_event> event;
  bool timed = false;
};

struct OpenClFunction : Function {
  Owned<cl_kernel> kernel;
};

struct OpenClModule : Module {
  std::unique_ptr<Function> function(const std::string& name) override {
    auto found = std::make_unique<OpenClFunction>();
    found->kernel.reset(create(api().clCreateKernel, program.get(), name.c_str()));
    return found;
  }

  Owned<cl_program> program;
};

class OpenClDevice : public BackEnd {
 public:
  explicit OpenClDevice(cl_device_id device)
      : device_(device),
        context_(create(api().clCreateContext, nullptr, 1, &device_, nullptr, nullptr)) {
    for (cl_command_queue& queue : queues_) {
      queue = create(api().clCreateCommandQueue, context_, device_, CL_QUEUE_PROFILING_ENABLE);
    }
  }

  std::string name() const override { return name_of(device_); }

  Limits limits() const override {
    return {property<cl_ulong>(device_, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
            property<cl_ulong>(device_, CL_DEVICE_LOCAL_MEM_SIZE) - kDriversLocalBytes,
            static_cast<int>(property<std::size_t>(device_, CL_DEVICE_MAX_WORK_GROUP_SIZE)),
            static_cast<int>(property<cl_uint>(device_, CL_DEVICE_MAX_COMPUTE_UNITS)),
            0,
            !is_gpu(device_)};
  }

  // OpenCL does not tell how much of it others use.
  std::size_t free_memory() const override {
    return property<cl_ulong>(device_, CL_DEVICE_GLOBAL_MEM_SIZE);
  }

  std::unique_ptr<Module> compile(const std::string& source) override {
    const std::string text = kPrelude + source;
    const std::string binary =
        cached_program(fmt::format("OpenCL {} {} {}\n{}", name(),
                                   text_of(api().clGetDeviceInfo, device_, CL_DRIVER_VERSION),
                                   kBuildOptions, text),
                       [&] { return binary_of(text); });
    const std::size_t size = binary.size();
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
    auto module = std::make_unique<OpenClModule>();
    module->program.reset(
        create(api().clCreateProgramWithBinary, context_, 1, &device_, &size, &bytes, nullptr));
    build(module->program.get());
    return module;
  }

  std::unique_ptr<Memory> allocate(std::size_t bytes) override {
    auto made = std::make_unique<OpenClMemory>();
    made->memory.reset(create(api().clCreateBuffer, context_, CL_MEM_READ_WRITE, bytes, nullptr));
    return made;
  }

  std::byte* allocate_pinned(std::size_t bytes) override {
    pinned_.emplace_back(
        create(api().clCreateBuffer, context_, CL_MEM_ALLOC_HOST_PTR, bytes, nullptr));
    return static_cast<std::byte*>(create(api().clEnqueueMapBuffer, queues_[kUploads],
                                          pinned_.back().get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                          0, bytes, 0, nullptr, nullptr));
  }

  Started upload(After after, const Memory& to, std::size_t offset,
                 std::span<const std::byte> pinned) override {
    return enqueue(kUploads, after, api().clEnqueueWriteBuffer, handle_of(to), CL_FALSE, offset,
                   pinned.size(), pinned.data());
  }

  Started download(After after, const Memory& from, std::size_t offset,
                   std::span<std::byte> pinned) override {
    return enqueue(kDownloads, after, api().clEnqueueReadBuffer, handle_of(from), CL_FALSE, offset,
                   pinned.size(), pinned.data());
  }

  Started zero(After after, const Memory& memory, std::size_t bytes) override {
    const cl_uint pattern = 0;
    return enqueue(kKernels, after, api().clEnqueueFillBuffer, handle_of(memory), &pattern,
                   bytes % sizeof pattern == 0 ? sizeof pattern : 1, 0, bytes);
  }

  Started launch(After after, const Launch& launch) override {
    cl_kernel kernel = static_cast<OpenClFunction&>(launch.function).kernel.get();
    cl_uint index = 0;
    for (const Argument& argument : launch.arguments) {
      cl_mem memory = argument.memory != nullptr ? handle_of(*argument.memory) : nullptr;
      check(argument.value != nullptr
                ? api().clSetKernelArg(kernel, index, argument.bytes, argument.value)
                : api().clSetKernelArg(kernel, index, sizeof(cl_mem), static_cast<void*>(&memory)));
      ++index;
    }
    if (launch.local_memory > 0) {
      check(api().clSetKernelArg(kernel, index, launch.local_memory, nullptr));
    }
    const std::size_t threads = launch.groups * launch.group_size;
    auto event = enqueue(kKernels, after, api().clEnqueueNDRangeKernel, kernel, 1, nullptr,
                         &threads, &launch.group_size);
    event->timed = true;
    return event;
  }

 private:
  /// Calls one of the functions that take a queue first, and events last.
  template <class Call, class... Arguments>
  std::unique_ptr<OpenClEvent> enqueue(Queue queue, After after, Call call,
                                       Arguments... arguments) {
    std::array<cl_event, kQueues> earlier{};
    for (std::size_t i = 0; i < after.size(); ++i) {
      earlier[i] = static_cast<OpenClEvent*>(after[i])->event.get();
    }
    auto started = std::make_unique<OpenClEvent>();
    cl_event event = nullptr;
    check(call(queues_[queue], arguments..., after.size(), after.empty() ? nullptr : earlier.data(),
               &event));
    started->event.reset(event);
    // Another queue may wait only for work that has been flushed.
    check(api().clFlush(queues_[queue]));
    return started;
  }

  void build(cl_program program) const {
    const cl_int status =
        api().clBuildProgram(program, 1, &device_, kBuildOptions, nullptr, nullptr);
    if (status == CL_BUILD_PROGRAM_FAILURE) {
      throw Error("OpenCL's compiler failed:\n" +
                  text_of(api().clGetProgramBuildInfo, program, device_, CL_PROGRAM_BUILD_LOG));
    }
    check(status);
  }

  std::string binary_of(const std::string& text) const {
    const char* start = text.c_str();
    const Owned<cl_program> program(
        create(api().clCreateProgramWithSource, context_, 1, &start, nullptr));
    build(program.get());
    std::size_t size = 0;
    check(api().clGetProgramInfo(program.get(), CL_PROGRAM_BINARY_SIZES, sizeof size, &size,
                                 nullptr));
    std::string binary(size, '\0');
    char* bytes = binary.data();
    check(api().clGetProgramInfo(program.get(), CL_PROGRAM_BINARIES, sizeof bytes,
                                 static_cast<void*>(&bytes), nullptr));
    return binary;
  }

  cl_device_id device_;
  cl_context context_;
  std::array<cl_command_queue, kQueues> queues_{};
  std::vector<Owned<cl_mem>> pinned_;
};

}  // namespace

std::vector<std::string> opencl_device_names() {
  std::vector<std::string> names;
  for (cl_device_id device : all_devices()) names.push_back(name_of(device));
  return names;
}

int opencl_gpu_count() { return static_cast<int>(std::ranges::count_if(all_devices(), is_gpu)); }

std::unique_ptr<BackEnd> open_opencl_device(int index) {
  return std::make_unique<OpenClDevice>(all_devices().at(index));
}

}  // namespace smalti::gpu
