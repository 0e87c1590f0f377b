// The device interface on OpenCL 1.2.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/shared_library.h"
#include "gpu/back_ends.h"
#include "gpu/program_cache.h"

namespace smalti::gpu {
namespace {

constexpr const char* kPrelude =
#include "opencl_prelude.cl.inc"
    ;
constexpr const char* kBuildOptions = "-cl-std=CL1.2 -cl-denorms-are-zero -w";

struct Loader {
  SharedLibrary library{"libOpenCL.so.1"};
  SMALTI_IMPORT(clBuildProgram);
  SMALTI_IMPORT(clCreateBuffer);
  SMALTI_IMPORT(clCreateCommandQueue);
  SMALTI_IMPORT(clCreateContext);
  SMALTI_IMPORT(clCreateKernel);
  SMALTI_IMPORT(clCreateProgramWithBinary);
  SMALTI_IMPORT(clCreateProgramWithSource);
  SMALTI_IMPORT(clEnqueueMapBuffer);
  SMALTI_IMPORT(clEnqueueNDRangeKernel);
  SMALTI_IMPORT(clEnqueueReadBuffer);
  SMALTI_IMPORT(clEnqueueWriteBuffer);
  SMALTI_IMPORT(clFlush);
  SMALTI_IMPORT(clGetDeviceIDs);
  SMALTI_IMPORT(clGetDeviceInfo);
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
  std::stable_partition(devices.begin(), devices.end(), [](cl_device_id device) {
    return (property<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0;
  });
  return devices;
}

struct OpenClBuffer : Buffer {
  Owned<cl_mem> memory;
};

cl_mem memory_of(const Buffer& buffer) {
  return static_cast<const OpenClBuffer&>(buffer).memory.get();
}

class OpenClKernel : public Kernel {
 public:
  OpenClKernel(cl_command_queue queue, cl_program program, const KernelSource& source)
      : queue_(queue),
        kernel_(create(api().clCreateKernel, program, source.name.c_str())),
        group_size_(source.group_size),
        local_memory_(source.local_memory) {}

  double run(std::size_t groups, std::span<const Argument> arguments) override {
    cl_uint index = 0;
    for (const Argument& argument : arguments) {
      std::visit([&](auto value) { set(index++, value); }, argument);
    }
    check(api().clSetKernelArg(kernel_.get(), index, local_memory_, nullptr));
    const std::size_t threads = groups * group_size_;
    cl_event event = nullptr;
    check(api().clEnqueueNDRangeKernel(queue_, kernel_.get(), 1, nullptr, &threads, &group_size_, 0,
                                       nullptr, &event));
    const Owned<cl_event> owner(event);
    check(api().clWaitForEvents(1, &event));
    const auto time = [&](cl_profiling_info which) {
      cl_ulong nanoseconds = 0;
      check(api().clGetEventProfilingInfo(event, which, sizeof nanoseconds, &nanoseconds, nullptr));
      return nanoseconds;
    };
    return static_cast<double>(time(CL_PROFILING_COMMAND_END) - time(CL_PROFILING_COMMAND_START)) /
           1e9;
  }

 private:
  template <class T>
  void set(cl_uint index, T value) {
    check(api().clSetKernelArg(kernel_.get(), index, sizeof value, &value));
  }
  void set(cl_uint index, const Buffer* buffer) {
    cl_mem memory = memory_of(*buffer);
    check(api().clSetKernelArg(kernel_.get(), index, sizeof(cl_mem), &memory));
  }

  cl_command_queue queue_;
  Owned<cl_kernel> kernel_;
  std::size_t group_size_;
  std::size_t local_memory_;
};

class OpenClDevice : public Device {
 public:
  explicit OpenClDevice(cl_device_id device)
      : device_(device),
        context_(create(api().clCreateContext, nullptr, 1, &device_, nullptr, nullptr)),
        queue_(create(api().clCreateCommandQueue, context_, device_, CL_QUEUE_PROFILING_ENABLE)) {
    for (Slot& slot : slots_) {
      slot.pinned.reset(
          create(api().clCreateBuffer, context_, CL_MEM_ALLOC_HOST_PTR, kSlotBytes, nullptr));
      slot.memory = create(api().clEnqueueMapBuffer, queue_, slot.pinned.get(), CL_TRUE,
                           CL_MAP_READ | CL_MAP_WRITE, 0, kSlotBytes, 0, nullptr, nullptr);
    }
  }

  std::string name() const override { return name_of(device_); }

  Limits limits() const override {
    return {property<cl_ulong>(device_, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
            property<cl_ulong>(device_, CL_DEVICE_LOCAL_MEM_SIZE),
            static_cast<int>(property<std::size_t>(device_, CL_DEVICE_MAX_WORK_GROUP_SIZE)),
            static_cast<int>(property<cl_uint>(device_, CL_DEVICE_MAX_COMPUTE_UNITS)),
            0,
            (property<cl_device_type>(device_, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0};
  }

  // OpenCL does not tell how much of it others use.
  std::size_t free_memory() const override {
    return property<cl_ulong>(device_, CL_DEVICE_GLOBAL_MEM_SIZE);
  }

  std::unique_ptr<Buffer> allocate(std::size_t bytes) override {
    auto buffer = std::make_unique<OpenClBuffer>();
    buffer->memory.reset(create(api().clCreateBuffer, context_, CL_MEM_READ_WRITE, bytes, nullptr));
    return buffer;
  }

 private:
  struct Slot {
    Owned<cl_mem> pinned;
    void* memory = nullptr;
    Owned<cl_event> done;
  };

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
    check(
        api().clGetProgramInfo(program.get(), CL_PROGRAM_BINARIES, sizeof bytes, &bytes, nullptr));
    return binary;
  }

  std::unique_ptr<Kernel> compile(const KernelSource& source) override {
    const std::string text = kPrelude + source.text;
    const std::string binary =
        cached_program(fmt::format("OpenCL {} {} {}\n{}", name(),
                                   text_of(api().clGetDeviceInfo, device_, CL_DRIVER_VERSION),
                                   kBuildOptions, text),
                       [&] { return binary_of(text); });
    const std::size_t size = binary.size();
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
    const Owned<cl_program> program(
        create(api().clCreateProgramWithBinary, context_, 1, &device_, &size, &bytes, nullptr));
    build(program.get());
    return std::make_unique<OpenClKernel>(queue_, program.get(), source);
  }

  std::byte* wait_for_slot(int slot) override {
    if (const Owned<cl_event> done = std::move(slots_[slot].done)) {
      cl_event event = done.get();
      check(api().clWaitForEvents(1, &event));
    }
    return static_cast<std::byte*>(slots_[slot].memory);
  }

  template <class Enqueue>
  void start(Enqueue enqueue, Slot& slot, const Buffer& buffer, std::size_t offset,
             std::size_t bytes) {
    cl_event event = nullptr;
    check(enqueue(queue_, memory_of(buffer), CL_FALSE, offset, bytes, slot.memory, 0, nullptr,
                  &event));
    slot.done.reset(event);
    check(api().clFlush(queue_));
  }

  void start_upload(int slot, Buffer& to, std::size_t offset, std::size_t bytes) override {
    start(api().clEnqueueWriteBuffer, slots_[slot], to, offset, bytes);
  }

  void start_download(int slot, const Buffer& from, std::size_t offset,
                      std::size_t bytes) override {
    start(api().clEnqueueReadBuffer, slots_[slot], from, offset, bytes);
  }

  cl_device_id device_;
  cl_context context_;
  cl_command_queue queue_;
  std::array<Slot, kSlots> slots_;
};

}  // namespace

std::vector<std::string> opencl_device_names() {
  std::vector<std::string> names;
  for (cl_device_id device : all_devices()) names.push_back(name_of(device));
  return names;
}

std::unique_ptr<Device> open_opencl_device(int index) {
  return std::make_unique<OpenClDevice>(all_devices().at(index));
}

}  // namespace smalti::gpu
