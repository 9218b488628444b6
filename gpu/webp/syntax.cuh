/* What a VP8 key frame holds (RFC 6386), and how that turns into bools for the arithmetic coder.
 * A Coder has `fixed(probability, bit)`, and `adapted(slot, bit)` for the probabilities that the
 * frame's header sets. Both return the bit. */
#pragma once

#include "gpu/webp/tables.cuh"

/* The headers that start here are plain C++, which the tests' serial encoder compiles too. */
#ifdef __CUDACC__
#define VP8_METHOD __host__ __device__
#else
#define VP8_METHOD
#endif
#ifdef __CUDA_ARCH__
#define VP8_UNROLL _Pragma("unroll")
#else
#define VP8_UNROLL
#endif

namespace vp8
{

/* The first four also predict a whole macroblock, and its chroma. */
enum Mode { DC, TM, VE, HE, LD, RD, VR, VL, HD, HU };
constexpr int WHOLE_MODES = 4, SUBBLOCK_MODES = 10;

/* A macroblock's 4x4 blocks: 16 of luma, 4 each of U and V, and Y2, which has the luma's DCs. */
constexpr int FIRST_CHROMA = 16, Y2 = 24, BLOCKS = 25;

enum BlockType { AFTER_Y2_TYPE, Y2_TYPE, CHROMA_TYPE, SUBBLOCK_TYPE };
constexpr int BLOCK_TYPES = 4, BANDS = 8, CONTEXTS = 3, TOKEN_NODES = 11;

constexpr int TOKEN_SLOTS = BLOCK_TYPES * BANDS * CONTEXTS * TOKEN_NODES;
constexpr int SEGMENT_SLOT = TOKEN_SLOTS, SKIP_SLOT = SEGMENT_SLOT + 3, SLOTS = SKIP_SLOT + 1;

constexpr int SEGMENTS = 4;
constexpr int CHROMA_DC_DELTA = -2; /* to its index: a wrong tint shows in flat parts */
constexpr int FRAME_TAG_BYTES = 10;
constexpr size_t MAX_FIRST_PARTITION = (1 << 19) - 1;

/* A bit for each block with a coefficient, of a macroblock and its neighbors. A neighbor that has
 * no Y2 passes on the bit that it got. */
struct Nonzero {
    uint32_t own, above, left;
};

struct alignas(16) Levels {
    int16_t at[16]; /* in zigzag order */
};

struct alignas(16) Macroblock {
    Levels blocks[BLOCKS];
    uint8_t modes[16]; /* all the same unless it is split into subblocks */
    Nonzero nonzero;
    uint8_t is_split, chroma_mode, segment;
};

struct FrameHeader {
    bool has_segments, has_skips;
    uint8_t quantizers[SEGMENTS], filter_levels[SEGMENTS];
};

FV_FORMULA int zigzag(int position)
{
    return (int)(0xFEB7ADC963258410 >> 4 * position & 15);
}

FV_FORMULA int band_of(int position)
{
    return (int)(0x7666666665463210 >> 4 * position & 15);
}

FV_FORMULA int token_slot(int type, int band, int context)
{
    return ((type * BANDS + band) * CONTEXTS + context) * TOKEN_NODES;
}

FV_FORMULA int first_context(Nonzero nonzero, int block)
{
    if (block == Y2)
        return (int)((nonzero.above >> Y2 & 1) + (nonzero.left >> Y2 & 1));
    int side = block < FIRST_CHROMA ? 4 : 2, count = side * side;
    uint32_t above = (block & (count - 1)) >= side ? nonzero.own >> (block - side)
                                                   : nonzero.above >> (block + count - side);
    uint32_t left =
        block & (side - 1) ? nonzero.own >> (block - 1) : nonzero.left >> (block + side - 1);
    return (int)((above & 1) + (left & 1));
}

FV_FORMULA uint32_t passed_on(uint32_t own, uint32_t received, bool is_split)
{
    return is_split ? own | (received & 1U << Y2) : own;
}

/* ---- Tokens ---- */

template <typename Coder> FV_FORMULA void put_literal(Coder &coder, int value, int bits)
{
    while (bits--)
        coder.fixed(128, value >> bits & 1);
}

/* Levels from 5 up are a category and extra bits. */
template <typename Coder> FV_FORMULA void put_category(Coder &coder, int slot, int level)
{
    static const uint8_t probabilities[] = {159, 165, 145, 173, 148, 140, 176, 155, 140,
                                            135, 180, 157, 141, 134, 130, 254, 254, 243,
                                            230, 196, 177, 153, 140, 133, 130, 129};
    int category = (level >= 7) + (level >= 11) + (level >= 19) + (level >= 35) + (level >= 67);
    if (!coder.adapted(slot + 6, category >= 2))
        coder.adapted(slot + 7, category == 1);
    else
        coder.adapted(slot + 9 + coder.adapted(slot + 8, category >= 4), category % 2);
    int extra = level - 3 - (2 << category), at = category * (category + 1) / 2;
    for (int bit = category == 5 ? 10 : category; bit >= 0; bit--)
        coder.fixed(probabilities[at++], extra >> bit & 1);
}

/* All of a token but its first bool, which tells it from the end of the block. */
template <typename Coder> FV_FORMULA void put_level(Coder &coder, int slot, int level)
{
    int size = level < 0 ? -level : level;
    if (!coder.adapted(slot + 1, size > 0))
        return;
    if (coder.adapted(slot + 2, size > 1)) {
        if (coder.adapted(slot + 3, size > 4))
            put_category(coder, slot, size);
        else if (coder.adapted(slot + 4, size > 2))
            coder.adapted(slot + 5, size > 3);
    }
    coder.fixed(128, level < 0);
}

template <typename Coder>
FV_FORMULA void put_block(Coder &coder, const FrameHeader &header, const Macroblock &mb, int block)
{
    if ((header.has_skips && !mb.nonzero.own) || (block == Y2 && mb.is_split))
        return;
    int type = block == Y2             ? Y2_TYPE
               : block >= FIRST_CHROMA ? CHROMA_TYPE
               : mb.is_split           ? SUBBLOCK_TYPE
                                       : AFTER_Y2_TYPE;
    const int16_t *levels = mb.blocks[block].at;
    int end = 0;
    for (int position = 0; position < 16; position++)
        end = levels[position] ? position + 1 : end;

    int context = first_context(mb.nonzero, block);
    bool may_end = true; /* not right after a zero */
    for (int position = type == AFTER_Y2_TYPE; position < 16; position++) {
        int slot = token_slot(type, band_of(position), context), level = levels[position];
        if (may_end && !coder.adapted(slot, position < end))
            return;
        put_level(coder, slot, level);
        context = (level != 0) + (level > 1 || level < -1);
        may_end = level != 0;
    }
}

/* The block at this place in a macroblock's tokens. */
FV_FORMULA int coded_block(int place)
{
    return place == 0 ? Y2 : place - 1;
}

/* ---- Modes ---- */

template <typename Coder> FV_FORMULA void put_luma_mode(Coder &coder, bool is_split, int mode)
{
    if (!coder.fixed(145, !is_split))
        return;
    if (coder.fixed(156, mode == TM || mode == HE))
        coder.fixed(128, mode == TM);
    else
        coder.fixed(163, mode == VE);
}

template <typename Coder> FV_FORMULA void put_chroma_mode(Coder &coder, int mode)
{
    if (coder.fixed(142, mode != DC) && coder.fixed(114, mode != VE))
        coder.fixed(183, mode == TM);
}

template <typename Coder>
FV_FORMULA void put_subblock_mode(Coder &coder, int above, int left, int mode)
{
    auto put = [&](int node, bool bit) {
        return coder.fixed(subblock_mode_probability(above, left, node), bit);
    };
    if (!put(0, mode != DC) || !put(1, mode != TM) || !put(2, mode != VE))
        return;
    if (put(3, mode != HE && mode != RD && mode != VR)) {
        if (put(6, mode != LD) && put(7, mode != VL))
            put(8, mode == HU);
    } else if (put(4, mode != HE)) {
        put(5, mode == VR);
    }
}

/* A neighbor is null beyond the frame. */
template <typename Coder>
FV_FORMULA void put_modes(Coder &coder, const FrameHeader &header, const Macroblock &mb,
                          const Macroblock *above, const Macroblock *left)
{
    if (header.has_segments)
        coder.adapted(SEGMENT_SLOT + 1 + coder.adapted(SEGMENT_SLOT, mb.segment >= 2),
                      mb.segment % 2);
    if (header.has_skips)
        coder.adapted(SKIP_SLOT, !mb.nonzero.own);
    put_luma_mode(coder, mb.is_split, mb.modes[0]);
    for (int i = 0; mb.is_split && i < 16; i++) {
        int above_mode = i >= 4 ? mb.modes[i - 4] : above ? above->modes[i + 12] : (int)DC;
        int left_mode = i % 4 ? mb.modes[i - 1] : left ? left->modes[i + 3] : (int)DC;
        put_subblock_mode(coder, above_mode, left_mode, mb.modes[i]);
    }
    put_chroma_mode(coder, mb.chroma_mode);
}

/* ---- The frame's header ---- */

template <typename Coder> FV_FORMULA void put_optional(Coder &coder, int value, int bits)
{
    if (coder.fixed(128, value != 0)) {
        put_literal(coder, value < 0 ? -value : value, bits);
        coder.fixed(128, value < 0);
    }
}

template <typename Coder>
FV_FORMULA void put_settings(Coder &coder, const FrameHeader &header, const uint8_t *probabilities)
{
    put_literal(coder, 0, 2); /* YUV, which the decoder clamps */
    if (coder.fixed(128, header.has_segments)) {
        put_literal(coder, 7, 3); /* a map, and values for the segments, which are absolute */
        for (int quantizer : header.quantizers)
            put_optional(coder, quantizer, 7);
        for (int level : header.filter_levels)
            put_optional(coder, level, 6);
        for (int slot = SEGMENT_SLOT; slot < SKIP_SLOT; slot++)
            put_literal(coder, 256 | probabilities[slot], 9);
    }
    put_literal(coder, 0, 1); /* the normal loop filter */
    put_literal(coder, header.filter_levels[SEGMENTS - 1], 6);
    put_literal(coder, 0, 3 + 1 + 2); /* no sharpness, no deltas by mode, one partition of tokens */
    put_literal(coder, header.quantizers[SEGMENTS - 1], 7);
    put_literal(coder, 0, 3); /* no deltas for the luma's DC, or for Y2 */
    put_optional(coder, CHROMA_DC_DELTA, 4);
    put_optional(coder, 0, 4);
    put_literal(coder, 0, 1); /* there is no later frame to keep probabilities for */
}

/* The header comes in parts, so that threads can share it. */
constexpr int HEADER_PARTS = 1 + TOKEN_SLOTS + 1;
constexpr int MAX_HEADER_BOOLS = 160 + 9 * HEADER_PARTS;

template <typename Coder>
FV_FORMULA void put_header_part(Coder &coder, const FrameHeader &header,
                                const uint8_t *probabilities, int part)
{
    int slot = part - 1;
    if (part == 0) {
        put_settings(coder, header, probabilities);
    } else if (slot == TOKEN_SLOTS) {
        if (coder.fixed(128, header.has_skips))
            put_literal(coder, probabilities[SKIP_SLOT], 8);
    } else if (coder.fixed(token_update_probability(slot),
                           probabilities[slot] != default_token_probability(slot))) {
        put_literal(coder, probabilities[slot], 8);
    }
}

/* The bytes before the partitions: a key frame of profile 0, which is shown. */
FV_FORMULA uint8_t frame_tag_byte(int at, size_t first_partition, int width, int height)
{
    uint64_t start = 1 << 4 | first_partition << 5 | (uint64_t)0x2A019D << 24;
    return (uint8_t)(at < 6 ? start >> 8 * at : (uint64_t)(width | height << 16) >> 8 * (at - 6));
}

/* After the coder has shifted out so many bits. Decoders read a byte ahead of its 8-bit window. */
FV_FORMULA size_t partition_bytes(uint64_t bits)
{
    return FV_DIV_UP(bits, 8) + 2;
}

} // namespace vp8
