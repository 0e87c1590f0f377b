#include "tile_coding.h"

#include <openjpeg.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
// After <cstdio>, which it needs.
#include <jpeglib.h>

namespace smalti {
namespace {

std::string encode_jpeg(PictureView tile, bool rgb, int quality) {
  jpeg_compress_struct jpeg{};
  jpeg_error_mgr errors{};
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_compress(&jpeg);
  unsigned char* buffer = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&jpeg, &buffer, &size);
  jpeg.image_width = tile.width;
  jpeg.image_height = tile.height;
  jpeg.input_components = tile.channels;
  jpeg.in_color_space = tile.channels == 3 ? JCS_RGB : JCS_GRAYSCALE;
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, quality, TRUE);
  if (rgb && tile.channels == 3) {
    jpeg_set_colorspace(&jpeg, JCS_RGB);
    jpeg.write_Adobe_marker = FALSE;
    for (int c = 0; c < 3; ++c) jpeg.comp_info[c].component_id = c;
  }
  jpeg_start_compress(&jpeg, TRUE);
  for (int y = 0; y < tile.height; ++y) {
    auto* row = const_cast<std::uint8_t*>(tile.row(y));
    jpeg_write_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  std::string bytes(reinterpret_cast<const char*>(buffer), size);
  std::free(buffer);
  return bytes;
}

std::string encode_jpeg2000(PictureView tile, bool ycbcr) {
  std::array<opj_image_cmptparm_t, 3> components{};
  for (int c = 0; c < 3; ++c) {
    components[c].dx = ycbcr && c > 0 ? 2 : 1;
    components[c].dy = 1;
    components[c].w = tile.width / components[c].dx;
    components[c].h = tile.height;
    components[c].prec = 8;
  }
  opj_image_t* const image = opj_image_create(3, components.data(), OPJ_CLRSPC_UNSPECIFIED);
  image->x1 = tile.width;
  image->y1 = tile.height;
  for (int c = 0; c < 3; ++c) {
    OPJ_INT32* out = image->comps[c].data;
    for (int y = 0; y < tile.height; ++y) {
      for (int x = 0; x < tile.width; x += static_cast<int>(components[c].dx)) {
        *out++ = ycbcr ? ycbcr_sample(&tile(x, y), c) : tile(x, y, c);
      }
    }
  }
  opj_cparameters_t parameters;
  opj_set_default_encoder_parameters(&parameters);
  parameters.numresolution = 3;
  parameters.tcp_mct = ycbcr ? 0 : 1;
  parameters.tcp_numlayers = 1;
  parameters.cp_disto_alloc = 1;

  std::string bytes;
  opj_codec_t* const codec = opj_create_compress(OPJ_CODEC_J2K);
  opj_stream_t* const stream = opj_stream_default_create(OPJ_FALSE);
  opj_stream_set_user_data(stream, &bytes, nullptr);
  opj_stream_set_write_function(stream, [](void* from, OPJ_SIZE_T count, void* to) {
    static_cast<std::string*>(to)->append(static_cast<const char*>(from), count);
    return count;
  });
  const bool done = opj_setup_encoder(codec, &parameters, image) != 0 &&
                    opj_start_compress(codec, image, stream) != 0 &&
                    opj_encode(codec, stream) != 0 && opj_end_compress(codec, stream) != 0;
  opj_stream_destroy(stream);
  opj_destroy_codec(codec);
  opj_image_destroy(image);
  if (!done) throw std::runtime_error("cannot encode JPEG 2000");
  return bytes;
}

std::string samples_of(PictureView tile) {
  std::string bytes;
  for (int y = 0; y < tile.height; ++y) {
    bytes.append(reinterpret_cast<const char*>(tile.row(y)),
                 static_cast<std::size_t>(tile.width) * tile.channels);
  }
  return bytes;
}

std::string deflated(const std::string& bytes) {
  uLongf size = compressBound(bytes.size());
  std::string packed(size, '\0');
  compress2(reinterpret_cast<Bytef*>(packed.data()), &size,
            reinterpret_cast<const Bytef*>(bytes.data()), bytes.size(), Z_BEST_SPEED);
  return packed.substr(0, size);
}

}  // namespace

std::string encode_tile(PictureView tile, Coding coding, int quality) {
  switch (coding) {
    case Coding::kJpegYcbcr:
    case Coding::kJpegRgb:
      return encode_jpeg(tile, coding == Coding::kJpegRgb, quality);
    case Coding::kJpeg2000Ycbcr:
    case Coding::kJpeg2000Rgb:
      return encode_jpeg2000(tile, coding == Coding::kJpeg2000Ycbcr);
    case Coding::kDeflate:
      return deflated(samples_of(tile));
    default:
      return samples_of(tile);
  }
}

int ycbcr_sample(const std::uint8_t* rgb, int component) {
  const double luma = 0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2];
  const std::array<double, 3> values = {luma, 128 + (rgb[2] - luma) / 1.772,
                                        128 + (rgb[0] - luma) / 1.402};
  return static_cast<int>(std::clamp(values[component] + 0.5, 0.0, 255.0));
}

Picture repeated(PictureView picture, const Rectangle& part) {
  Picture result(part.width, part.height, picture.channels);
  for (int y = 0; y < part.height; ++y) {
    for (int x = 0; x < part.width;) {
      const int from = (part.x + x) % picture.width;
      const int count = std::min(part.width - x, picture.width - from);
      std::memcpy(&result(x, y), &picture(from, (part.y + y) % picture.height),
                  static_cast<std::size_t>(count) * picture.channels);
      x += count;
    }
  }
  return result;
}

}  // namespace smalti
