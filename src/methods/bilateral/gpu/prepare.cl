// Turns a band's samples into records of floats, with reflected margins. A record has the guide's
// colours in the job's space, then the image's unless they are the same, then the pixel's own
// weight. A pixel with anything that is not finite is all zeros.

typedef struct {
  int sample_bytes;
  int channels;
} Format;

typedef struct {
  int width;  // Of the picture.
  int height;
  int top;  // Its rows that are on the device.
  int read_rows;
  int first;  // The band's first row.
  int rows;   // Of records, margins included.
  int radius;
  int guides;
  int colours;  // 0 if the guides serve.
  int floats;   // In a record.
  int space;
  float white;
} Preparation;

FUNCTION int reflect(int index, int size) {
  if (index >= 0 && index < size) return index;
  const int period = max(2 * (size - 1), 1);
  const int folded = max(index, -index) % period;
  return folded < size ? folded : period - folded;
}

// Grey gives three equal colours. Returns whether they are finite.
FUNCTION bool read_colours(GLOBAL const uchar* samples, Format format, int place, float* colours) {
  bool finite = true;
  UNROLL for (int c = 0; c < 3; ++c) {
    const int index = place * format.channels + (format.channels < 3 ? 0 : c);
    colours[c] = read_sample(samples, format.sample_bytes, index);
    finite = finite && isfinite(colours[c]);
  }
  return finite;
}

// A weighted mean that leaves grey exactly as it is.
FUNCTION float blend(const float* rgb, float red, float blue) {
  return fma(rgb[0] - rgb[1], red, fma(rgb[2] - rgb[1], blue, rgb[1]));
}

FUNCTION float srgb_to_linear(float v) {
  return v > 0.04045f ? pow((fmin(v, 1e12f) + 0.055f) / 1.055f, 2.4f) : v / 12.92f;
}

FUNCTION float lab_curve(float t) {
  return t > 216.0f / 24389 ? cbrt(t) : fma(t, 841.0f / 108, 4.0f / 29);
}

// Constant offsets are left out.
FUNCTION void convert_colours(float* v, int space, float white) {
  if (space == LAB) {
    UNROLL for (int c = 0; c < 3; ++c) v[c] = srgb_to_linear(v[c] / white);
    const float x = lab_curve(blend(v, 0.4339499f, 0.1898403f));
    const float y = lab_curve(blend(v, 0.2126729f, 0.0721750f));
    const float z = lab_curve(blend(v, 0.0177566f, 0.8727754f));
    v[0] = y * (1.16f * white);
    v[1] = (x - y) * (5 * white);
    v[2] = (y - z) * (2 * white);
  } else if (space != RGB) {
    const float luma = blend(v, RED_IN_LUMA, BLUE_IN_LUMA);
    v[1] = (v[2] - luma) * (0.5f / (1 - BLUE_IN_LUMA));
    v[2] = (v[0] - luma) * (0.5f / (1 - RED_IN_LUMA));
    v[0] = luma;
  }
}

KERNEL(GROUP_SIZE, 4)
void prepare(GLOBAL const uchar* image, Format image_format, GLOBAL const uchar* guide,
             Format guide_format, GLOBAL float* RESTRICT records, Preparation job) {
  const int stride = job.width + 2 * job.radius;
  const int2 p = thread_place(stride);
  if (p.x >= stride || p.y >= job.rows) return;
  // Rows that only fill up the last threads may lie anywhere.
  const int row = reflect(job.first - job.radius + p.y, job.height) - job.top;
  const int place =
      clamp(row, 0, job.read_rows - 1) * job.width + reflect(p.x - job.radius, job.width);

  float colours[3];
  float guides[3];
  const int channels = image_format.channels;
  const float alpha =
      channels % 2 == 0 ? read_sample(image, image_format.sample_bytes, (place + 1) * channels - 1)
                        : 1.0f;
  bool finite = read_colours(image, image_format, place, colours) && isfinite(alpha);
  finite = read_colours(guide, guide_format, place, guides) && finite;
  convert_colours(guides, job.space, job.white);
  UNROLL for (int c = 0; c < 3; ++c) finite = finite && (c >= job.guides || isfinite(guides[c]));

  GLOBAL float* record = records + (p.y * stride + p.x) * job.floats;
  UNROLL for (int c = 0; c < 3; ++c) {
    if (c < job.guides) record[c] = finite ? guides[c] : 0.0f;
    if (c < job.colours) record[job.guides + c] = finite ? colours[c] : 0.0f;
  }
  for (int i = job.guides + job.colours; i < job.floats; ++i) record[i] = finite ? alpha : 0.0f;
}
