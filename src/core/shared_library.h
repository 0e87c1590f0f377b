// A library that is loaded at run time, so that Smalti starts quickly, and on a machine without it.
#pragma once

#include <string>

namespace smalti {

/// Stays loaded until the process ends. Throws Error if the library or a function is missing.
class SharedLibrary {
 public:
  /// `package` is Debian's, for the message.
  SharedLibrary(const std::string& file, const std::string& package);
  void* symbol(const char* name) const;

 private:
  void* handle_;
};

}  // namespace smalti

// Declares a member that calls the function of this name in the member `library`. The second step
// is there because CUDA's headers define some names as macros for their current version.
#define SMALTI_IMPORT(function) SMALTI_IMPORT_EXPANDED(function)
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is the name being declared.
#define SMALTI_IMPORT_EXPANDED(function) \
  decltype(&::function) function =       \
      reinterpret_cast<decltype(&::function)>(library.symbol(#function))
// NOLINTEND(bugprone-macro-parentheses)
