#include "workflows/view/packet.h"

#include "core/option_range.h"

namespace smalti::view {

void Packet::describe(const std::string& name, const std::string& type, int width, int height,
                      int channels) {
  fields_["arrays"][name] = {{"type", type},
                             {"width", width},
                             {"height", height},
                             {"channels", channels},
                             {"offset", bytes_.size()}};
}

Reply Packet::reply() const {
  // File names need not be UTF-8.
  std::string text = fields_.dump(-1, ' ', false, Json::error_handler_t::replace);
  if (!fields_.contains("arrays")) return {"application/json", std::move(text)};
  text.push_back('\0');
  return {"application/octet-stream", std::move(text) + bytes_};
}

Json describe(const OptionTable& options) {
  Json list = Json::array();
  for (const Option& option : options) {
    Json& entry = list.emplace_back(
        Json{{"name", option.name}, {"help", option.help}, {"value", option.get()}});
    if (const std::optional<OptionRange> range = range_of(option)) {
      entry["range"] = {{"min", range->min}, {"max", range->max}, {"whole", range->whole}};
    } else {
      entry["choices"] = option.placeholder;
    }
  }
  return list;
}

}  // namespace smalti::view
