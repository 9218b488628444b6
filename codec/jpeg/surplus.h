/* Judges the bytes that a Huffman scan has after its MCUs. Cameras leave junk there,
 * which does no harm. But a decoder that has passed over damage ends too soon, and what it leaves
 * is the image's last MCUs: codes that fit together up to the very marker, as junk's do not. */
#pragma once

#include "codec/jpeg/mcus.h"

/* As many bytes as the GPU's decoder passes over in silence. */
enum { FV_JPEG_SILENT_PADDING = 4 };

typedef enum { FV_JPEG_NO_SURPLUS, FV_JPEG_JUNK, FV_JPEG_SURPLUS_MCUS } FvJpegSurplus;

/* Once they are canceled, the verdicts of these two mean nothing. */

/* For a file's only scan. */
FvJpegSurplus fv_jpeg_judge_surplus(const FvJpegScanRecord *scan, const FvCancelToken *cancel);
/* For a file of several scans, once `info` has read them: whether each is valid, and all surplus is
 * junk. It takes a uint64_t a block from libjpeg, and fails as that does. */
bool fv_jpeg_scans_are_whole(j_decompress_ptr info, const FvJpegScanRecord *scans,
                             const FvCancelToken *cancel);

/* Takes the bytes before the next marker off `rest`, and leaves that marker first in it. */
FvBytes fv_jpeg_take_segment(FvBytes *rest);
/* Whether any bytes are other than the zeros and 0xff that cameras pad with. */
bool fv_jpeg_is_data(FvBytes bytes);
