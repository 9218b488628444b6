/* A baseline JPEG scan, laid out so that a thread can start on each chunk of it. codec/jpeg/ packs
 * it, and a back end decodes it. An MCU (minimum coded unit) is one, two or four
 * blocks of luma, and then one of each chroma, if there is any. */
#pragma once

#include "core/base.h"

enum {
    FV_JPEG_BLOCK = 64, /* coefficients */
    FV_JPEG_MAX_DC = 2047,
};

/* A table is indexed by 11 bits of a code, and in the last 64th of all codes, where the longer ones
 * lie, by all 16. */
enum {
    FV_JPEG_SHORT_BITS = 11,
    FV_JPEG_FIRST_LONG = 0xfc00,
    FV_JPEG_SHORT_CODES = FV_JPEG_FIRST_LONG >> (16 - FV_JPEG_SHORT_BITS),
    FV_JPEG_CODES = FV_JPEG_SHORT_CODES + 0x10000 - FV_JPEG_FIRST_LONG,
};

FV_FORMULA int fv_jpeg_code_index(int sixteen_bits)
{
    int by_all = sixteen_bits - FV_JPEG_FIRST_LONG + FV_JPEG_SHORT_CODES;
    return FV_MAX(sixteen_bits >> (16 - FV_JPEG_SHORT_BITS), by_all);
}

/* An entry holds the length of a code with its value, the length of the value alone, and how many
 * coefficients it advances. Two advances stand for something else. */
enum { FV_JPEG_VALUE_BITS_AT = 5, FV_JPEG_ADVANCE_AT = 9 };
enum { FV_JPEG_END_OF_BLOCK = FV_JPEG_BLOCK, FV_JPEG_BAD_CODE };

typedef struct {
    uint16_t codes[4][FV_JPEG_CODES];        /* two for DC, then two for AC */
    uint16_t quantization[3][FV_JPEG_BLOCK]; /* for each component, row by row */
} FvJpegTables;

/* The codes between two restart markers. */
typedef struct {
    uint32_t first_chunk, size;
} FvJpegInterval;

typedef struct {
    int luma_across, luma_down, mcu_blocks;
    int mcus_across, mcus_down, restart_interval;
    int interval_count, chunk_count, chunk_bytes;
    int tries;              /* how many blocks of an MCU a chunk is guessed to begin in, at once */
    unsigned second_tables; /* bit b: block b of an MCU takes the second DC table; 8 + b: AC */
    /* An MCU that only repeats the last one's level, in the top bits; or 0 bits, if over 32. */
    uint32_t flat_codes;
    int flat_bits;

    /* The tables, the intervals, and the chunks, which hold the codes without their stuffing. Each
     * interval begins a chunk and ends in zeros, and one more chunk of zeros follows the last. */
    const uint8_t *packed;
} FvJpegScan;

FV_FORMULA size_t fv_jpeg_chunks_offset(const FvJpegScan *scan)
{
    size_t end = sizeof(FvJpegTables) + (size_t)scan->interval_count * sizeof(FvJpegInterval);
    return FV_ROUND_UP(end, 128);
}

FV_FORMULA size_t fv_jpeg_packed_bytes(const FvJpegScan *scan)
{
    return fv_jpeg_chunks_offset(scan) +
           ((size_t)scan->chunk_count + 1) * (size_t)scan->chunk_bytes;
}

FV_FORMULA size_t fv_jpeg_block_count(const FvJpegScan *scan)
{
    return (size_t)scan->mcus_across * (size_t)scan->mcus_down * (size_t)scan->mcu_blocks;
}
