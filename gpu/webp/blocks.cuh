/* The arithmetic of one 4x4 block: prediction, transforms, and quantization that weighs the rate.
 * A thread has a whole block in its registers, so every loop here unrolls. */
#pragma once

#include "gpu/webp/plan.cuh"

namespace vp8
{

struct Block {
    int at[16];
};

FV_FORMULA int clamp_sample(int value)
{
    return FV_CLAMP(value, 0, 255);
}

/* ---- Prediction ---- */

constexpr uint8_t ABOVE_FRAME = 127, LEFT_OF_FRAME = 129;

/* The decoded samples beside a macroblock's luma, or one plane of its chroma. */
struct Border {
    const uint8_t *above, *left;
    int corner;
    bool has_above, has_left;
};

template <int SIDE> FV_FORMULA Block predict_whole(Border border, int mode, int left, int top)
{
    int sum = 0;
    VP8_UNROLL
    for (int i = 0; i < SIDE; i++)
        sum += (border.has_above ? border.above : border.left)[i] +
               (border.has_left ? border.left : border.above)[i];
    int mean = border.has_above || border.has_left ? (sum + SIDE) / (2 * SIDE) : 128;
    int base = mode == DC ? mean : mode == TM ? -border.corner : 0;
    Block prediction;
    VP8_UNROLL
    for (int i = 0; i < 16; i++)
        prediction.at[i] =
            clamp_sample(base + (mode == TM || mode == VE ? border.above[left + i % 4] : 0) +
                         (mode == TM || mode == HE ? border.left[top + i / 4] : 0));
    return prediction;
}

/* The ten modes of a subblock draw their samples from 48 values. Its border runs up its left side
 * from 0, has the corner at 4, and goes on above it to 12. Value
 *     i below 14    is the border around i - 1, smoothed 1:2:1;
 *     15            is the mean, for DC;
 *     16 + i        is the mean of the border at i - 1 and i;
 *     32 + i        is sample i of TM. */
constexpr int PREDICTORS = 48, MEAN_PREDICTOR = 15, LAST_OF_BORDER = 12;

FV_FORMULA int predictor_of(int mode, int sample)
{
    static const uint8_t table[SUBBLOCK_MODES][16] = {
        {15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15},
        {32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47},
        {6, 7, 8, 9, 6, 7, 8, 9, 6, 7, 8, 9, 6, 7, 8, 9},
        {4, 4, 4, 4, 3, 3, 3, 3, 2, 2, 2, 2, 1, 1, 1, 1},
        {7, 8, 9, 10, 8, 9, 10, 11, 9, 10, 11, 12, 10, 11, 12, 13},
        {5, 6, 7, 8, 4, 5, 6, 7, 3, 4, 5, 6, 2, 3, 4, 5},
        {21, 22, 23, 24, 5, 6, 7, 8, 4, 21, 22, 23, 3, 5, 6, 7},
        {22, 23, 24, 25, 7, 8, 9, 10, 23, 24, 25, 11, 8, 9, 10, 12},
        {20, 5, 6, 7, 19, 4, 20, 5, 18, 3, 19, 4, 17, 2, 18, 3},
        {19, 3, 18, 2, 18, 2, 17, 1, 17, 1, 0, 0, 0, 0, 0, 0},
    };
    return table[mode][sample];
}

/* Values i, 16 + i and 32 + i, from `border(place)`. */
template <typename Reader> FV_FORMULA void fill_predictors(uint8_t *values, int i, Reader border)
{
    int before = border(FV_CLAMP(i - 2, 0, LAST_OF_BORDER));
    int own = border(FV_CLAMP(i - 1, 0, LAST_OF_BORDER)), after = border(FV_MIN(i, LAST_OF_BORDER));
    int gradient = border(3 - i / 4) + border(5 + i % 4) - border(4);
    int sum = 0;
    VP8_UNROLL
    for (int place = 0; place < 4; place++)
        sum += border(place) + border(5 + place);
    values[i] =
        (uint8_t)(i == MEAN_PREDICTOR ? (sum + 4) >> 3 : (before + 2 * own + after + 2) >> 2);
    values[16 + i] = (uint8_t)((own + after + 1) >> 1);
    values[32 + i] = (uint8_t)clamp_sample(gradient);
}

/* ---- Transforms ---- */

/* Runs `pass` over the four rows (STEP is 1) or columns (4). */
template <int STEP, typename Pass> FV_FORMULA void each_line(Block &block, Pass pass)
{
    VP8_UNROLL
    for (int line = 0; line < 4; line++) {
        int first = line * (4 / STEP);
        pass(block.at[first], block.at[first + STEP], block.at[first + 2 * STEP],
             block.at[first + 3 * STEP]);
    }
}

/* The DCT of what the prediction leaves, twice as large as the orthonormal one. */
FV_FORMULA Block transform(const Samples &source, const Block &prediction, bool is_hidden)
{
    Block block;
    VP8_UNROLL
    for (int i = 0; i < 16; i++)
        block.at[i] = is_hidden ? 0 : source.at[i] - prediction.at[i];
    auto pass = [](int &a, int &b, int &c, int &d, int half, int shift) {
        int outer = a + d, inner = b + c, wide = a - d, narrow = b - c;
        a = (512 * (outer + inner) + half) >> shift;
        b = (669 * wide + 277 * narrow + half) >> shift;
        c = (512 * (outer - inner) + half) >> shift;
        d = (277 * wide - 669 * narrow + half) >> shift;
    };
    each_line<1>(block, [&](int &a, int &b, int &c, int &d) { pass(a, b, c, d, 0, 0); });
    each_line<4>(block, [&](int &a, int &b, int &c, int &d) { pass(a, b, c, d, 1 << 18, 19); });
    return block;
}

/* As the decoder does it, bit for bit. */
FV_FORMULA Samples reconstruct(Block block, const Block &prediction)
{
    auto pass = [](int &a, int &b, int &c, int &d) {
        int sum = a + c, difference = a - c;
        int narrow = (b * 35468 >> 16) - d - (d * 20091 >> 16);
        int wide = b + (b * 20091 >> 16) + (d * 35468 >> 16);
        a = sum + wide;
        b = difference + narrow;
        c = difference - narrow;
        d = sum - wide;
    };
    block.at[0] += 4; /* rounds every sample */
    each_line<4>(block, pass);
    each_line<1>(block, pass);
    Samples samples;
    VP8_UNROLL
    for (int i = 0; i < 16; i++)
        samples.at[i] = (uint8_t)clamp_sample(prediction.at[i] + (block.at[i] >> 3));
    return samples;
}

/* The Walsh-Hadamard transform of Y2, which is its own inverse but for the scale. */
FV_FORMULA Block hadamard(Block block, int bias, int shift)
{
    auto pass = [](int &a, int &b, int &c, int &d) {
        int outer = a + d, inner = b + c, wide = a - d, narrow = b - c;
        a = outer + inner;
        b = wide + narrow;
        c = outer - inner;
        d = wide - narrow;
    };
    each_line<4>(block, pass);
    each_line<1>(block, pass);
    VP8_UNROLL
    for (int &value : block.at)
        value = (value + bias) >> shift;
    return block;
}

FV_FORMULA Block transform_y2(const Block &dcs)
{
    return hadamard(dcs, 0, 1);
}

FV_FORMULA Block reconstruct_y2(const Block &coefficients)
{
    return hadamard(coefficients, 3, 3);
}

/* ---- Quantization ---- */

struct Quantized {
    Block levels; /* in zigzag order; those from `end` on are to be dropped */
    int end;      /* 0 if there are none */
    int score;
};

FV_FORMULA int magnitude(int value)
{
    return value < 0 ? -value : value;
}

/* AC rounds up only past the half, since the lower level is cheaper too. */
FV_FORMULA int level_of(int size, const Quantizer &quantizer, int position)
{
    int bias = (position ? 118 : 126) << (INVERSE_BITS - 8);
    return (size * (position ? quantizer.ac_inverse : quantizer.dc_inverse) + bias) >> INVERSE_BITS;
}

/* A guess, for the context of blocks that are quantized at the same time. */
template <BlockType TYPE>
FV_FORMULA bool seems_nonzero(const Block &coefficients, const Quantizer &quantizer)
{
    int most = 0;
    VP8_UNROLL
    for (int i = 1; i < 16; i++)
        most = FV_MAX(most, magnitude(coefficients.at[i]));
    return level_of(most, quantizer, 1) > 0 ||
           (TYPE != AFTER_Y2_TYPE && level_of(magnitude(coefficients.at[0]), quantizer, 0) > 0);
}

/* Ends the block where that scores best. */
template <BlockType TYPE>
FV_FORMULA Quantized quantize(const Block &coefficients, const Quantizer &quantizer,
                              const Rates &rates, int context)
{
    /* An error in a coefficient is twice that in the samples, and in Y2's four times. */
    constexpr int WEIGHT = TYPE == Y2_TYPE ? 256 / 16 / Y2_SCORE_SCALE : 256 / 4;
    constexpr int FIRST = TYPE == AFTER_Y2_TYPE;
    const TokenRates *next = &rates.tokens[TYPE][band_of(FIRST)][context];
    int best = quantizer.lambda * next->end, energy = 0;
    int so_far = context == 0 ? quantizer.lambda * next->more : 0;
    Quantized result = {};
    VP8_UNROLL
    for (int position = FIRST; position < 16; position++) {
        int value = coefficients.at[zigzag(position)], size = magnitude(value);
        int level = level_of(size, quantizer, position);
        int kept = level * (position ? quantizer.ac : quantizer.dc);
        result.levels.at[position] = value < 0 ? -level : level;
        energy += size * size;
        so_far += quantizer.lambda * next->levels[FV_MIN(level, COSTED_LEVELS - 1)] +
                  WEIGHT * (kept * (kept - 2 * size));
        next = &rates.tokens[TYPE][band_of((position + 1) % 16)][FV_MIN(level, 2)];
        int if_last = so_far + (position < 15 ? quantizer.lambda * next->end : 0);
        bool is_better = level > 0 && if_last < best;
        best = is_better ? if_last : best;
        result.end = is_better ? position + 1 : result.end;
    }
    result.score = best + WEIGHT * energy;
    return result;
}

/* Gives the levels that stay, and the coefficients that the decoder makes of them. */
FV_FORMULA Block dequantize(Levels &levels, const Quantized &quantized, const Quantizer &quantizer)
{
    Block coefficients;
    Levels kept;
    VP8_UNROLL
    for (int position = 0; position < 16; position++) {
        int level = position < quantized.end ? quantized.levels.at[position] : 0;
        kept.at[position] = (int16_t)level;
        coefficients.at[zigzag(position)] = level * (position ? quantizer.ac : quantizer.dc);
    }
    levels = kept;
    return coefficients;
}

/* ---- Choosing ---- */

/* One way to code a macroblock's luma, or its chroma. */
struct Outcome {
    uint32_t score; /* of the samples and tokens */
    int mode_rate;
    uint32_t nonzero;
};

/* Ties go to the lower mode, which is in the lowest bits. */
FV_FORMULA int subblock_key(int score, int mode_rate, Budget budget, int mode)
{
    return ((score + budget.mode_lambda * mode_rate) & ~15) | mode;
}

/* The first is DC, which is always affordable. */
FV_FORMULA int best_outcome(const Outcome *outcomes, int count, int credit, int mode_lambda)
{
    auto total = [&](int i) {
        return outcomes[i].score + (int64_t)mode_lambda * outcomes[i].mode_rate;
    };
    int best = 0;
    for (int i = 1; i < count; i++)
        best = outcomes[i].mode_rate <= credit && total(i) < total(best) ? i : best;
    return best;
}

constexpr int SPLIT = WHOLE_MODES; /* among the outcomes for luma */

struct Choice {
    int luma, chroma;
    int credit; /* for each successor */
};

FV_FORMULA Choice choose_modes(const Outcome *luma, const Outcome *chroma, Budget budget)
{
    int of_chroma =
        best_outcome(chroma, WHOLE_MODES, budget.credit - luma[DC].mode_rate, budget.mode_lambda);
    int credit = budget.credit - chroma[of_chroma].mode_rate;
    int of_luma = best_outcome(luma, WHOLE_MODES + 1, credit, budget.mode_lambda);
    return {of_luma, of_chroma, (credit - luma[of_luma].mode_rate) / 2};
}

} // namespace vp8
