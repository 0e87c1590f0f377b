// Reads a photo, smooths it with the bilateral filter, and writes it.
#include <smalti/bilateral.h>
#include <smalti/error.h>
#include <smalti/photo_file.h>

#include <filesystem>
#include <iostream>

int main(int argc, char** argv) {
  if (argc != 3 || std::filesystem::exists(argv[2])) {
    std::cerr << "Usage: smooth_photo PHOTO NEW_FILE\n";
    return 2;
  }
  try {
    const smalti::Picture photo = smalti::read_picture(argv[1]);
    smalti::Picture smooth(photo.width(), photo.height(), photo.channels());
    smalti::bilateral(photo, smooth.view(), {.radius = 7, .sigma_range = 20});
    smalti::write_photo(argv[2], smooth);
  } catch (const smalti::InputError& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
