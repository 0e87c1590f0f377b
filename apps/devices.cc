#include "smalti/devices.h"

#include <fmt/format.h>

#include "command.h"

int main(int argc, char** argv) {
  using namespace smalti;
  const Command command{.name = "smalti devices", .purpose = "Lists what --device can name."};
  return command.run(argc, argv, [](const Context&) {
    Summary summary;
    for (const DeviceEntry& entry : list_devices()) {
      summary.json["devices"].push_back(
          {{"id", entry.id}, {"usable", entry.usable}, {"description", entry.description}});
      summary.text +=
          fmt::format("{:<10}{}{}\n", entry.id, entry.usable ? "" : "none: ", entry.description);
    }
    return summary;
  });
}
