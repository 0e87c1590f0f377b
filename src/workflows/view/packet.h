// Replies of data, as viewer/api.js reads them: JSON and, if there are arrays, a zero byte and
// their bytes. In the JSON, `arrays` gives each one's type, shape and offset from that byte's end.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <span>
#include <string>
#include <type_traits>

#include "smalti/image.h"
#include "workflows/view/view.h"

namespace smalti::view {

using Json = nlohmann::json;

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

class Packet {  // NOLINT(bugprone-exception-escape): it is Json that allocates as it is destroyed.
 public:
  explicit Packet(Json::object_t fields = {}) : fields_(std::move(fields)) {}

  Json& operator[](const char* key) { return fields_[key]; }

  template <class T>
  void add(const std::string& name, ImageView<T> image) {
    const char* kind = std::is_floating_point_v<T> ? "float" : std::is_signed_v<T> ? "int" : "uint";
    describe(name, kind + std::to_string(8 * sizeof(T)), image.width, image.height, image.channels);
    for (int y = 0; y < image.height; ++y) {
      bytes_.append(reinterpret_cast<const char*>(image.row(y)),
                    sizeof(T) * image.width * image.channels);
    }
  }

  /// As one row.
  void add(const std::string& name, std::span<const float> values) {
    add(name, ImageView<const float>{values.data(), static_cast<int>(values.size()), 1});
  }

  Reply reply() const;

 private:
  void describe(const std::string& name, const std::string& type, int width, int height,
                int channels);

  Json fields_;
  std::string bytes_;
};

/// What viewer/options.js makes controls of: each option's name, help, range or choices, and value.
Json describe(const OptionTable& options);

}  // namespace smalti::view
