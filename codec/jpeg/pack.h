/* Lays a scan out for a back end's decoder, as backend/codec/jpeg_scan.h describes it. The
 * functions take a header as jpeg_read_header leaves it. They are stricter than libjpeg, which gets
 * what they refuse. */
#pragma once

#include "backend/codec/jpeg_scan.h"
#include "codec/jpeg/libjpeg.h"

/* False unless the header promises one interleaved Huffman scan of a usual kind. `size` is at least
 * that of its data. It leaves `packed` NULL, and `chunk_count` at the most that it can be. */
bool fv_jpeg_plan_scan(FvJpegScan *scan, const struct jpeg_decompress_struct *info, size_t size);

/* `memory` has fv_jpeg_packed_bytes of the plan. False unless every restart marker and the end
 * marker are there, in order, with no other. */
bool fv_jpeg_pack_scan(FvJpegScan *scan, const struct jpeg_decompress_struct *info, FvBytes data,
                       uint8_t *memory);

/* Parts of those, which progressive files need too. */

/* Sets only the MCUs' shape and number. False unless a back end can make pixels of such blocks. */
bool fv_jpeg_plan_mcus(FvJpegScan *scan, const struct jpeg_decompress_struct *info);

void fv_jpeg_pack_quantization(FvJpegTables *tables, const struct jpeg_decompress_struct *info);

/* Copies the codes up to a marker, and moves `data` past it. Returns that marker, or 0 for none. */
int fv_jpeg_unstuff(uint8_t *codes, uint32_t *size, FvBytes *data);
