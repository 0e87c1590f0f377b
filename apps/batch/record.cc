#include <fmt/format.h>

#include "command.h"
#include "io/record/record_file.h"
#include "smalti/error.h"

int main(int argc, char** argv) {
  using namespace smalti;
  std::string file;
  const Command command{
      .name = "smalti record",
      .purpose = "Shows how a result was made, and checks that it has not changed since.",
      .operands = {{"FILE", "A file that a batch, or a command with --record, wrote", file}}};
  return command.run(argc, argv, [&](const Context& context) {
    const Json record = Json::parse(record::read_record(file, context), nullptr, false);
    if (record.is_discarded()) throw InputError(fmt::format("the record of {} is damaged", file));
    return Summary{.json = record, .text = record.dump(2) + "\n"};
  });
}
