#include "prepare/itk_n4.h"

// Debian's ITK 5.2 refuses every compiler but GCC, so clang-tidy poses as GCC for one header.
#ifdef __clang__
#pragma push_macro("__clang__")
#pragma push_macro("__GNUC__")
#undef __clang__
#undef __GNUC__
#define __GNUC__ 12  // NOLINT(bugprone-reserved-identifier)
#include <itk_compiler_detection.h>
#pragma pop_macro("__GNUC__")
#pragma pop_macro("__clang__")
#endif

#include <itkImage.h>
#include <itkN4BiasFieldCorrectionImageFilter.h>

#include <algorithm>

namespace smalti {
namespace {

template <class T>
auto to_itk(const BasicVolume<T>& volume) {
  auto image = itk::Image<T, 3>::New();
  itk::Size<3> size;
  std::ranges::copy(volume.grid.size, size.begin());
  image->SetRegions(size);
  image->Allocate();
  std::ranges::copy(volume.voxels, image->GetBufferPointer());
  return image;
}

}  // namespace

Volume itk_n4(const Volume& volume, const Mask& mask, unsigned first, unsigned second) {
  using Filter = itk::N4BiasFieldCorrectionImageFilter<itk::Image<float, 3>>;
  itk::MultiThreaderBase::SetGlobalDefaultNumberOfThreads(1);
  const auto filter = Filter::New();
  filter->SetInput(to_itk(volume));
  filter->SetMaskImage(to_itk(mask));
  filter->SetNumberOfFittingLevels(2);
  Filter::VariableSizeArrayType counts(2);
  counts[0] = first;
  counts[1] = second;
  filter->SetMaximumNumberOfIterations(counts);
  filter->SetConvergenceThreshold(0);
  filter->Update();
  Volume result(volume.grid);
  std::copy_n(filter->GetOutput()->GetBufferPointer(), result.voxels.size(), result.voxels.begin());
  return result;
}

}  // namespace smalti
