#include "core/shared_library.h"

#include <dlfcn.h>

#include "smalti/error.h"

namespace smalti {

SharedLibrary::SharedLibrary(const std::string& file, const std::string& package)
    : handle_(dlopen(file.c_str(), RTLD_NOW)) {
  if (handle_ == nullptr) throw Error(dlerror() + ("; Debian has it in the package " + package));
}

void* SharedLibrary::symbol(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) throw Error(dlerror());
  return address;
}

}  // namespace smalti
