// The `smalti` front. It starts the program of that name that lies beside it, as git does.
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <string>

namespace {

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
    {"devices", "List the processor and the GPUs"},
    {"demo", "Run every method on generated samples"},
};

void print_usage(std::FILE* to) {
  std::fputs("Usage: smalti COMMAND [ARGUMENTS]\n\nCommands:\n", to);
  for (const Entry& entry : kCommands) std::fprintf(to, "  %-16s%s\n", entry.words, entry.purpose);
  std::fputs("\n'smalti COMMAND --help' lists a command's options.\n", to);
}

int start(std::string words, char** arguments) {
  std::ranges::replace(words, ' ', '-');
  std::error_code error;
  std::string program =
      std::filesystem::read_symlink("/proc/self/exe", error).parent_path() / ("smalti-" + words);
  arguments[0] = program.data();
  execv(program.c_str(), arguments);
  std::fprintf(stderr, "smalti: cannot start %s: %s\n", program.c_str(), std::strerror(errno));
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
