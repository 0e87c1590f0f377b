// Which of several stacks the user means.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <sstream>

#include "io/dicom/stacks.h"
#include "io/dicom/vector.h"
#include "io/volume/text.h"
#include "smalti/error.h"

namespace smalti::dicom {
namespace {

const Image& image_of(const Stack& stack) { return *stack.slices.front().image; }

bool is_aside(const Stack& stack) {
  return stack.slices.front().localiser || !image_of(stack).no_scan.empty();
}

std::string words_of(const Stack& stack) {
  const Slice& first = stack.slices.front();
  Point normal = cross(first.axes[0], first.axes[1]);
  for (double& part : normal) part = std::abs(part);
  constexpr std::string_view kPlanes[] = {"sagittal", "coronal", "axial"};
  return fmt::format("{} {} {}{}", first.image->modality, first.image->description, stack.traits,
                     !first.image->no_scan.empty() ? "no scan"
                     : first.localiser
                         ? "localiser"
                         : kPlanes[std::ranges::max_element(normal) - normal.begin()]);
}

std::string dated_words_of(const Stack& stack) {
  const std::string& date = image_of(stack).study_date;
  return date.empty() ? words_of(stack) : fmt::format("{} {}", words_of(stack), date);
}

[[noreturn]] void refuse(std::string_view cause, const std::vector<const Stack*>& stacks) {
  constexpr std::size_t kMostLines = 100;
  std::string text = fmt::format(
      "{}. Choose one by its number, or by words from its line: add #CHOICE to the name or, for "
      "the target, give --series CHOICE",
      cause);
  for (std::size_t i = 0; i < std::min(stacks.size(), kMostLines); ++i) {
    const Stack& stack = *stacks[i];
    const Image& image = image_of(stack);
    text += fmt::format(
        "\n  {:<6} {}  ({}{})", stack.label, dated_words_of(stack),
        image.no_scan.empty()
            ? fmt::format("{} x {} x {}", image.width, image.height, stack.slices.size())
            : image.no_scan,
        stack.slices.size() == 1 ? fmt::format("; {}", image.path.filename().string()) : "");
  }
  if (stacks.size() > kMostLines)
    text += fmt::format("\n  and {} more", stacks.size() - kMostLines);
  throw InputError(text);
}

/// A word may also be the start of `date`, if it goes as far as a hyphen. So a date's digits never
/// answer for those of an echo or a time.
bool has_words(const Stack& stack, const std::string& choice, std::string_view edge,
               std::string_view date = {}) {
  const std::string line = lower_case(fmt::format(" {} ", words_of(stack)));
  std::istringstream words(choice);
  for (std::string word; words >> word;) {
    if (word.find('-') != std::string::npos && date.starts_with(word)) continue;
    if (line.find(fmt::format("{0}{1}{0}", edge, word)) == std::string::npos) return false;
  }
  return true;
}

/// Those that match in the strictest way in which any does.
std::vector<const Stack*> matching(const std::vector<const Stack*>& all,
                                   const std::string& choice) {
  const bool is_number = choice.find_first_not_of("0123456789.") == std::string::npos;
  const auto dated = [&](const Stack& stack, std::string_view edge) {
    return has_words(stack, choice, edge, image_of(stack).study_date);
  };
  const std::function<bool(const Stack&)> ways[] = {
      [&](const Stack& stack) {
        return stack.label == choice || stack.label.starts_with(choice + ".") ||
               image_of(stack).series == choice;
      },
      [&](const Stack& stack) { return lower_case(image_of(stack).description) == choice; },
      [&](const Stack& stack) { return !is_number && has_words(stack, choice, " "); },
      [&](const Stack& stack) { return !is_number && has_words(stack, choice, ""); },
      [&](const Stack& stack) { return !is_number && dated(stack, " "); },
      [&](const Stack& stack) { return !is_number && dated(stack, ""); },
  };
  std::vector<const Stack*> found;
  for (const auto& matches : ways) {
    std::ranges::copy_if(all, std::back_inserter(found),
                         [&](const Stack* stack) { return matches(*stack); });
    if (!found.empty()) break;
  }
  return found;
}

/// A slice that has lost its position would otherwise pass for a screenshot, and go missing.
void require_whole(const Stack& chosen, const std::vector<const Stack*>& all) {
  const Image& own = image_of(chosen);
  const auto fail = [](const Image& image, const std::string& cause) {
    throw InputError(fmt::format("{}: {}", image.path.filename().string(), cause));
  };
  for (const Stack* stack : all) {
    const Image& other = image_of(*stack);
    const bool akin = other.series == own.series && other.storage_class == own.storage_class;
    if (!other.no_scan.empty() && (akin || other.series.empty())) {
      fail(other, other.no_scan);
    }
  }
  for (const Slice& slice : chosen.slices) {
    if (!slice.image->unsupported.empty()) fail(*slice.image, slice.image->unsupported);
  }
}

}  // namespace

Stack choose_stack(std::vector<Stack> stacks, std::string_view choice) {
  std::vector<const Stack*> all(stacks.size());
  std::ranges::transform(stacks, all.begin(), [](const Stack& stack) { return &stack; });
  const std::string wanted = lower_case(trimmed(choice));
  std::vector<const Stack*> found = wanted.empty() ? all : matching(all, wanted);
  if (found.empty()) refuse(fmt::format("none of its DICOM series is '{}'", choice), all);
  if (found.size() > 1 && !std::ranges::all_of(found, [](auto* one) { return is_aside(*one); })) {
    std::erase_if(found, [](const Stack* stack) { return is_aside(*stack); });
  }
  if (found.size() > 1) {
    if (!wanted.empty()) refuse(fmt::format("several of its DICOM series are '{}'", choice), found);
    const bool one_series = std::ranges::all_of(found, [&](const Stack* stack) {
      return image_of(*stack).series == image_of(*found.front()).series;
    });
    const bool has_traits =
        std::ranges::any_of(found, [](const Stack* stack) { return !stack->traits.empty(); });
    refuse(!one_series  ? "it holds several DICOM series"
           : has_traits ? "its DICOM series holds several volumes"
                        : "the slices of its DICOM series have mixed orientations or sizes",
           all);
  }
  require_whole(*found.front(), all);
  return std::move(stacks[found.front() - stacks.data()]);
}

}  // namespace smalti::dicom
