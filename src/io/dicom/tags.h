// The attributes that Smalti reads or writes (DICOM PS3.6), as the group and then the element.
#pragma once

#include <cstdint>
#include <string_view>

namespace smalti::dicom {

using Tag = std::uint32_t;

constexpr Tag kFileGroupLength = 0x0002'0000;
constexpr Tag kFileVersion = 0x0002'0001;
constexpr Tag kMediaClass = 0x0002'0002;
constexpr Tag kMediaInstance = 0x0002'0003;
constexpr Tag kTransferSyntax = 0x0002'0010;
constexpr Tag kImplementation = 0x0002'0012;

constexpr Tag kCharacterSet = 0x0008'0005;
constexpr Tag kImageType = 0x0008'0008;
constexpr Tag kClass = 0x0008'0016;
constexpr Tag kInstance = 0x0008'0018;
constexpr Tag kStudyDate = 0x0008'0020;
constexpr Tag kSeriesDate = 0x0008'0021;
constexpr Tag kContentDate = 0x0008'0023;
constexpr Tag kStudyTime = 0x0008'0030;
constexpr Tag kSeriesTime = 0x0008'0031;
constexpr Tag kContentTime = 0x0008'0033;
constexpr Tag kAccession = 0x0008'0050;
constexpr Tag kModality = 0x0008'0060;
constexpr Tag kManufacturer = 0x0008'0070;
constexpr Tag kReferringPhysician = 0x0008'0090;
constexpr Tag kStudyDescription = 0x0008'1030;
constexpr Tag kSeriesDescription = 0x0008'103e;
constexpr Tag kDerivation = 0x0008'2111;
constexpr Tag kFrameType = 0x0008'9007;
constexpr Tag kComplexComponent = 0x0008'9208;

constexpr Tag kPatientName = 0x0010'0010;
constexpr Tag kPatientId = 0x0010'0020;
constexpr Tag kPatientIdIssuer = 0x0010'0021;
constexpr Tag kBirthDate = 0x0010'0030;
constexpr Tag kSex = 0x0010'0040;

constexpr Tag kThickness = 0x0018'0050;
constexpr Tag kKvp = 0x0018'0060;
constexpr Tag kEchoTime = 0x0018'0081;
constexpr Tag kEchoNumber = 0x0018'0086;
constexpr Tag kSoftwareVersion = 0x0018'1020;
constexpr Tag kGantryTilt = 0x0018'1120;
constexpr Tag kPatientPosition = 0x0018'5100;
constexpr Tag kEffectiveEchoTime = 0x0018'9082;
constexpr Tag kEchoGroup = 0x0018'9114;
constexpr Tag kMrFrameTypeGroup = 0x0018'9226;
constexpr Tag kCtFrameTypeGroup = 0x0018'9329;

constexpr Tag kStudy = 0x0020'000d;
constexpr Tag kSeries = 0x0020'000e;
constexpr Tag kStudyId = 0x0020'0010;
constexpr Tag kSeriesNumber = 0x0020'0011;
constexpr Tag kAcquisitionNumber = 0x0020'0012;
constexpr Tag kInstanceNumber = 0x0020'0013;
constexpr Tag kPosition = 0x0020'0032;
constexpr Tag kOrientation = 0x0020'0037;
constexpr Tag kFrameOfReference = 0x0020'0052;
constexpr Tag kLaterality = 0x0020'0060;
constexpr Tag kTemporalPosition = 0x0020'0100;
constexpr Tag kPositionReference = 0x0020'1040;
constexpr Tag kComments = 0x0020'4000;
constexpr Tag kFrameContentGroup = 0x0020'9111;
constexpr Tag kPositionGroup = 0x0020'9113;
constexpr Tag kOrientationGroup = 0x0020'9116;
constexpr Tag kTemporalIndex = 0x0020'9128;
constexpr Tag kConcatenationOffset = 0x0020'9228;
constexpr Tag kOrganisation = 0x0020'9311;

constexpr Tag kSamples = 0x0028'0002;
constexpr Tag kPhotometric = 0x0028'0004;
constexpr Tag kPlanar = 0x0028'0006;
constexpr Tag kFrames = 0x0028'0008;
constexpr Tag kRows = 0x0028'0010;
constexpr Tag kColumns = 0x0028'0011;
constexpr Tag kPixelSpacing = 0x0028'0030;
constexpr Tag kBits = 0x0028'0100;
constexpr Tag kBitsStored = 0x0028'0101;
constexpr Tag kHighBit = 0x0028'0102;
constexpr Tag kSigned = 0x0028'0103;
constexpr Tag kPadding = 0x0028'0120;
constexpr Tag kPaddingLimit = 0x0028'0121;
constexpr Tag kWindowCentre = 0x0028'1050;
constexpr Tag kWindowWidth = 0x0028'1051;
constexpr Tag kIntercept = 0x0028'1052;
constexpr Tag kSlope = 0x0028'1053;
constexpr Tag kRescaleType = 0x0028'1054;
constexpr Tag kModalityLut = 0x0028'3000;
constexpr Tag kMeasuresGroup = 0x0028'9110;
constexpr Tag kRescaleGroup = 0x0028'9145;

constexpr Tag kTotalColumns = 0x0048'0006;
constexpr Tag kTotalRows = 0x0048'0007;
constexpr Tag kSlidePositionGroup = 0x0048'021a;
constexpr Tag kColumnPosition = 0x0048'021e;
constexpr Tag kRowPosition = 0x0048'021f;

constexpr Tag kSharedGroups = 0x5200'9229;
constexpr Tag kPerFrameGroups = 0x5200'9230;
constexpr Tag kFloatPixelData = 0x7fe0'0008;
constexpr Tag kPixelData = 0x7fe0'0010;

constexpr Tag kItem = 0xfffe'e000;
constexpr Tag kEndOfItem = 0xfffe'e00d;
constexpr Tag kEndOfSequence = 0xfffe'e0dd;

constexpr std::string_view kImplicitSyntax = "1.2.840.10008.1.2";
constexpr std::string_view kExplicitSyntax = "1.2.840.10008.1.2.1";
constexpr std::string_view kDeflatedSyntax = "1.2.840.10008.1.2.1.99";
constexpr std::string_view kBigEndianSyntax = "1.2.840.10008.1.2.2";

/// The bytes before the letters "DICM".
constexpr std::size_t kPreamble = 128;

/// Whether an element of this type has two spare bytes and then a length of four.
constexpr bool has_long_length(std::string_view type) {
  return std::string_view("OB OD OF OL OV OW SQ SV UC UN UR UT UV").find(type) !=
         std::string_view::npos;
}

}  // namespace smalti::dicom
