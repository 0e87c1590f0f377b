#include "io/volume/gzip_writer.h"

#include <isa-l/igzip_lib.h>

#include "smalti/error.h"

namespace smalti {

GzipWriter::GzipWriter(FileWriter& file)
    : file_(file),
      tables_(ISAL_DEF_LVL2_DEFAULT),
      output_(1 << 17),
      stream_(std::make_unique<isal_zstream>()) {
  isal_deflate_init(stream_.get());
  stream_->gzip_flag = IGZIP_GZIP;
  stream_->level = 2;
  stream_->level_buf = tables_.data();
  stream_->level_buf_size = tables_.size();
}

GzipWriter::~GzipWriter() = default;

void GzipWriter::deflate() {
  stream_->next_out = output_.data();
  stream_->avail_out = output_.size();
  if (isal_deflate(stream_.get()) != COMP_OK) throw Error("compression failed");
  file_.write(output_.data(), output_.size() - stream_->avail_out);
}

void GzipWriter::write(const void* bytes, std::size_t count) {
  stream_->next_in = static_cast<std::uint8_t*>(const_cast<void*>(bytes));
  stream_->avail_in = count;
  while (stream_->avail_in > 0) deflate();
}

void GzipWriter::finish() {
  stream_->end_of_stream = 1;
  while (stream_->internal_state.state != ZSTATE_END) deflate();
}

}  // namespace smalti
