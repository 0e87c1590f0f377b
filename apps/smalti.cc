// The `smalti` front. It starts a program for each command, as git does.
#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <string>

namespace {

namespace fs = std::filesystem;

struct Entry {
  const char* words;
  const char* purpose;
};

constexpr Entry kCommands[] = {
    {"synth", "Make a CT, another MR contrast or labels from an MR scan and an atlas"},
    {"atlas build", "Prepare an atlas once, so that a scan needs one registration"},
    {"atlas evaluate", "Score an atlas by leaving each subject out in turn"},
    {"saliency", "Find the object in photos or a video: a map, mask, cut-out or crop"},
    {"bilateral", "Smooth a picture or a video, and keep its edges"},
    {"depth", "Clean, fill or enlarge a depth map or a depth video, guided by colour"},
    {"nuclei", "Find every nucleus of a slide or a picture, as an ellipse"},
    {"score synth", "Compare a synthesised volume with the truth"},
    {"score saliency", "Compare saliency maps with true masks"},
    {"score depth", "Compare depth with the truth"},
    {"score nuclei", "Compare detected nuclei with a label image"},
    {"view", "Show a slide and its nuclei, saliency, volumes or depth in the browser"},
    {"batch", "Run a saved list of jobs, with globs, sweeps and scores"},
    {"record", "Show how a result was made"},
    {"devices", "List the processor and the GPUs"},
    {"demo", "Run every method on generated samples"},
};

void print_usage(std::FILE* to) {
  std::fputs("Usage: smalti COMMAND [ARGUMENTS]\n\nCommands:\n", to);
  for (const Entry& entry : kCommands) std::fprintf(to, "  %-16s%s\n", entry.words, entry.purpose);
  std::fputs("\n'smalti COMMAND --help' lists a command's options.\n", to);
}

/// libexec/smalti where Smalti is installed, and the front's own folder where it is built.
fs::path program_folder() {
  std::error_code error;
  const fs::path own = fs::read_symlink("/proc/self/exe", error).parent_path();
  const fs::path installed = (own / SMALTI_LIBEXEC).lexically_normal();
  return fs::is_directory(installed, error) ? installed : own;
}

/// Names the libraries in `needs` that this machine lacks, if any. packaging/needs.py writes that
/// file for a wheel, which may have been built elsewhere.
bool report_absent_libraries(const std::string& command, const std::string& needs) {
  std::string libraries;
  std::string packages;
  std::ifstream file(needs);
  for (std::string path, package; std::getline(file, path) && std::getline(file, package);) {
    const std::string name = fs::path(path).filename();
    // Loading a library is slow, so it is tried only for one that is not where it was.
    if (access(path.c_str(), R_OK) == 0 || dlopen(name.c_str(), RTLD_LAZY) != nullptr) continue;
    libraries.append(" ").append(name);
    if (!package.empty()) packages.append(" ").append(package);
  }
  if (libraries.empty()) return false;
  std::fprintf(stderr, "smalti %s: these libraries are missing:%s\n", command.c_str(),
               libraries.c_str());
  if (!packages.empty()) std::fprintf(stderr, "On Debian: apt install%s\n", packages.c_str());
  return true;
}

int start(const std::string& command, char** arguments) {
  std::string name = "smalti-" + command;
  std::ranges::replace(name, ' ', '-');
  std::string program = program_folder() / name;
  if (report_absent_libraries(command, program + ".needs")) return 1;
  arguments[0] = program.data();
  execv(program.c_str(), arguments);

  const int error = errno;
  std::ifstream note(program + ".missing");
  if (std::string packages; error == ENOENT && std::getline(note, packages)) {
    std::fprintf(stderr,
                 "smalti %s: Smalti was built without the libraries that this command needs.\n"
                 "On Debian: apt install %s\n"
                 "Then build Smalti again (with pip, add --force-reinstall --no-cache-dir).\n",
                 command.c_str(), packages.c_str());
  } else {
    std::fprintf(stderr, "smalti: cannot start %s: %s\n", program.c_str(), std::strerror(error));
  }
  return 1;
}

}  // namespace

int main(int argc, char** argv) {
  std::string words;
  for (int i = 1; i < std::min(argc, 3); ++i) {
    const std::string word = argv[i];
    if (word == "--help" || word == "-h" || word == "help") {
      print_usage(stdout);
      return 0;
    }
    if (word == "--version") return std::puts("smalti " SMALTI_VERSION) < 0 ? 1 : 0;
    words += (i > 1 ? " " : "") + word;
    for (const Entry& entry : kCommands) {
      if (words == entry.words) return start(words, argv + i);
    }
  }
  if (argc > 1) std::fprintf(stderr, "smalti: there is no command '%s'\n\n", words.c_str());
  print_usage(stderr);
  return 2;
}
