#include "workflows/view/pages.h"

namespace smalti::view {
namespace {

struct Page {
  std::string_view name;
  const char* text;
};

constexpr Page kPages[] = {
#include "page_table.inc"
};

const char* type_of(std::string_view name) {
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  return name.ends_with(".svg") ? "image/svg+xml" : "text/html; charset=utf-8";
}

}  // namespace

std::optional<Reply> find_page(std::string_view name) {
  for (const Page& page : kPages) {
    if (page.name == name) return Reply{type_of(name), page.text};
  }
  return std::nullopt;
}

}  // namespace smalti::view
