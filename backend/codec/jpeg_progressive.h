/* A progressive JPEG file, laid out so that a thread can decode each block of it alone. The host
 * walks the scans, decodes the DC levels, and notes where each block's codes begin in each AC scan.
 * It has checked all that a back end then reads. */
#pragma once

#include "backend/codec/jpeg_scan.h"

enum { FV_JPEG_LONGEST_CODE = 16, FV_JPEG_QUICK_BITS = 10 };

typedef enum {
    FV_JPEG_ZEROS,       /* sixteen of them: a run of 15, and a zero for a value */
    FV_JPEG_VALUE,       /* after a run of zeros */
    FV_JPEG_END_OF_BAND, /* in this block, and in as many more as its bits say */
    FV_JPEG_INVALID,
    FV_JPEG_LONG_CODE, /* only in `quick` */
} FvJpegSymbolKind;

typedef struct {
    uint8_t kind, run;
    uint8_t length; /* of the code and the bits after it */
    uint8_t size;   /* of those bits alone */
} FvJpegSymbol;

/* Any Huffman table. Read as fractions of 2^16, the codes of one length lie below its `ends`. */
typedef struct {
    FvJpegSymbol quick[1 << FV_JPEG_QUICK_BITS];
    FvJpegSymbol by_rank[256 + 1]; /* the last is invalid */
    int ends[FV_JPEG_LONGEST_CODE + 1], rank_offsets[FV_JPEG_LONGEST_CODE + 1];
} FvJpegCodebook;

FV_FORMULA const FvJpegSymbol *fv_jpeg_long_symbol(const FvJpegCodebook *book, int sixteen_bits)
{
    for (int length = FV_JPEG_QUICK_BITS + 1; length <= FV_JPEG_LONGEST_CODE; length++)
        if (sixteen_bits < book->ends[length])
            return &book->by_rank[book->rank_offsets[length] + (sixteen_bits >> (16 - length))];
    return &book->by_rank[256];
}

/* The bits after a code, from the 32 that begin with it. */
FV_FORMULA int fv_jpeg_symbol_bits(FvJpegSymbol symbol, uint32_t bits)
{
    return (int)(bits >> (32 - symbol.length)) & ((1 << symbol.size) - 1);
}

/* Bits that begin with a 0 stand for a negative value. */
FV_FORMULA int fv_jpeg_symbol_value(FvJpegSymbol symbol, uint32_t bits)
{
    int stored = fv_jpeg_symbol_bits(symbol, bits), most = (1 << symbol.size) - 1;
    return stored > most / 2 ? stored : stored - most;
}

/* What a scan holds of each block. */
typedef struct {
    int first, last; /* in zigzag order */
    int shift;       /* the lowest bit of them */
    bool refines;    /* it holds that bit alone, and earlier scans those above */
} FvJpegBand;

/* A block's start is twice the number of its first bit, plus this if its band has ended already. */
enum { FV_JPEG_IN_END_RUN = 1 };

/* Here and below, NAME_at counts bytes from `packed`. */
typedef struct {
    int component;
    FvJpegBand band;
    size_t codes_at;  /* without stuffing or markers */
    size_t starts_at; /* a uint32_t for each block that the component has, row by row */
    FvJpegCodebook codebook;
} FvJpegAcScan;

typedef struct {
    int across, down;               /* blocks in an MCU */
    int blocks_across, blocks_down; /* without those that only fill up MCUs */
    size_t levels_at;               /* an int16_t for each block, with those, row by row */
} FvJpegComponent;

typedef struct {
    FvJpegScan frame; /* the MCUs, and at `packed` the quantization tables and all the rest */
    FvJpegComponent components[3];
    int scan_count;
    size_t scans_at, packed_bytes;
} FvJpegProgressive;
