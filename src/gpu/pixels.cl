// For kernels on pictures: samples of any type, and a thread for each pixel.
// PixelTiles in row_bands.h defines GROUP_SIZE and TILE_WIDTH.

#define TILE_HEIGHT (GROUP_SIZE / TILE_WIDTH)

// Groups cover `width` columns with tiles, row by row. Threads past the end must do nothing.
FUNCTION int2 thread_place(int width) {
  const int across = (width + TILE_WIDTH - 1) / TILE_WIDTH;
  const int row = GROUP_INDEX / across;
  return make_int2((GROUP_INDEX - row * across) * TILE_WIDTH + THREAD_INDEX % TILE_WIDTH,
                   row * TILE_HEIGHT + THREAD_INDEX / TILE_WIDTH);
}

// Samples of 1 or 2 bytes are unsigned, and those of 4 are floats.
FUNCTION float read_sample(GLOBAL const uchar* samples, int bytes, int index) {
  if (bytes == 1) return samples[index];
  if (bytes == 2) return ((GLOBAL const ushort*)samples)[index];
  return ((GLOBAL const float*)samples)[index];
}

// Requires a value that rounds into the type's range.
FUNCTION void write_sample(GLOBAL uchar* samples, int bytes, int index, float value) {
  if (bytes == 1) {
    samples[index] = (uchar)convert_int_rte(value);
  } else if (bytes == 2) {
    ((GLOBAL ushort*)samples)[index] = (ushort)convert_int_rte(value);
  } else {
    ((GLOBAL float*)samples)[index] = value;
  }
}
