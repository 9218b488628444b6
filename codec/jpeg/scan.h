/* Checks a baseline scan without decoding it, for decoders that make a picture of anything.
 *
 * The checks are stricter than libjpeg, which is left to judge a file that fails one. They take a
 * header as jpeg_read_header leaves it, and any thread may call them. */
#pragma once

#include "codec/jpeg/libjpeg.h"
#include "core/base.h"

/* Whether the header promises one interleaved Huffman scan, gray or YCbCr, with all its tables and
 * a usual subsampling. The other functions take no other. */
bool fv_jpeg_is_plain(const struct jpeg_decompress_struct *info);

/* The size of the scan up to and with its end marker; 0 unless that and every restart marker are
 * there, in order, with no other. It runs at the speed of memchr. */
size_t fv_jpeg_measure_scan(const struct jpeg_decompress_struct *info, FvBytes scan);

/* Whether the codes of a measured scan make exactly the blocks that the picture has. */
bool fv_jpeg_walk_scan(const struct jpeg_decompress_struct *info, FvBytes scan, void *scratch);
size_t fv_jpeg_walk_scratch(size_t scan_size);
