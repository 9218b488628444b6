/* Passes over the MCUs of a Huffman scan, to see whether an encoder could have written them. It
 * goes a bit at a time, since only irregular files come here. */
#pragma once

#include "codec/jpeg/libjpeg.h"
#include "core/stream.h"

/* What libjpeg knew as a scan began. It lives as long as libjpeg's image. */
typedef struct FvJpegScanRecord {
    FvBytes data; /* from its first byte to the end of the file */
    size_t mcus_across, mcu_count, restart_interval;
    int component; /* its first */
    int first, last, shift;
    bool is_progressive, refines;
    int block_count; /* in an MCU */
    /* For each of those. NULL where the scan has no such codes. */
    const JHUFF_TBL *dc[D_MAX_BLOCKS_IN_MCU], *ac[D_MAX_BLOCKS_IN_MCU];
    struct FvJpegScanRecord *next;
} FvJpegScanRecord;

/* For the scan that `info` is at the start of. It fails as libjpeg does. */
FvJpegScanRecord *fv_jpeg_record_scan(j_decompress_ptr info);

/* Set `rest` to one restart interval, and zero the others. */
typedef struct {
    FvBytes rest;
    unsigned byte;
    int bits_left; /* in `byte` */
    bool ran_out;
    unsigned end_run; /* blocks whose band has ended already */
} FvJpegMcuReader;

/* False unless it is valid. A progressive AC scan reads and adds to `nonzero`, a mask of the
 * block's coefficients in zigzag order. */
bool fv_jpeg_skip_mcu(FvJpegMcuReader *in, const FvJpegScanRecord *scan, uint64_t *nonzero);
