// The reference N4, in a file of its own because ITK is slow to compile.
#pragma once

#include "smalti/volume.h"

namespace smalti {

/// The volume as ITK corrects it, in `first` iterations with one span across the grid and `second`
/// with two.
Volume itk_n4(const Volume& volume, const Mask& mask, unsigned first, unsigned second);

}  // namespace smalti
