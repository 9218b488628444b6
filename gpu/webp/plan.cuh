/* From a quality, and how busy the macroblocks are, to the frame's segments and their quantizers.
 */
#pragma once

#include "gpu/webp/source.cuh"

#include <math.h>

namespace vp8
{

constexpr int MAX_INDEX = 127;
constexpr int INVERSE_BITS = 18;

/* A choice is scored by 256 times its squared error in samples, plus lambda times its rate. */
struct Quantizer {
    int dc, ac, dc_inverse, ac_inverse;
    int lambda;
};

/* Y2's scores are kept so much smaller, to fit an int. */
constexpr int Y2_SCORE_SCALE = 4;

struct Segment {
    Quantizer luma, y2, chroma;
};

/* What follows from the request alone. */
struct Settings {
    uint8_t indices[2 * CLASSES]; /* of the quantizer, by a class less the mean, from -CLASSES */
    bool is_sparing;              /* there is no room for segments and skips */
    int allowance;                /* the rate that each macroblock gets for its modes */
};

struct alignas(16) Plan {
    FrameHeader header;
    uint8_t segment_of[CLASSES + 1];
    Segment segments[SEGMENTS];
    int allowance;
};

/* libwebp's scale, on which a file's size goes roughly as the cube of 127 less the index. Ours is a
 * little lower, for the same SSIM, since we drop more coefficients. */
static inline double index_for_quality(int quality)
{
    double size = quality < 75 ? quality / 150.0 : quality / 50.0 - 1;
    return fmax(0.97 * MAX_INDEX * (1 - cbrt(size)) - 0.5, 0);
}

static inline Settings make_settings(int quality, size_t macroblocks)
{
    /* Busy parts get a coarser step. SSIM alone would ask for a power of 0.5, with no bounds. */
    constexpr double POWER = 0.35, FINEST = 0.5, COARSEST = 1.4;
    Settings settings = {};
    double middle = index_for_quality(quality), step = ac_step((int)middle) + fmod(middle, 1);
    for (int i = 0, index = 0; i < 2 * CLASSES; i++) {
        double factor = exp2(POWER * (i - CLASSES) / CLASSES_PER_OCTAVE);
        double wanted = step * FV_CLAMP(factor, FINEST, COARSEST);
        while (index < MAX_INDEX && ac_step(index) + ac_step(index + 1) < 2 * wanted)
            index++;
        settings.indices[i] = (uint8_t)index;
    }

    /* The modes of all must fit the first partition, beside the header and the coder's rounding.
     * The cheapest take 3.5 bits, and a segment and a skip at most 3 more. */
    size_t share = MAX_FIRST_PARTITION * 8 * BIT / 100 * 97 / macroblocks;
    settings.is_sparing = share < (size_t)10 * BIT;
    settings.allowance = (int)FV_MIN(share, 1 << 20) - (settings.is_sparing ? 0 : 3 * BIT);
    return settings;
}

FV_FORMULA Quantizer make_quantizer(int dc, int ac, int lambda)
{
    return {dc, ac, (1 << INVERSE_BITS) / dc, (1 << INVERSE_BITS) / ac, FV_MAX(lambda, 1)};
}

/* Chroma's lambda is the lower one, since each of its samples colors four pixels. */
FV_FORMULA Segment make_segment(int index)
{
    int dc = dc_step(index), ac = ac_step(index), lambda = ac * ac / 20;
    int chroma_dc = dc_step(FV_CLAMP(index + CHROMA_DC_DELTA, 0, 117));
    return {make_quantizer(dc, ac, lambda),
            make_quantizer(2 * dc, FV_MAX(ac * 155 / 100, 8), lambda / Y2_SCORE_SCALE),
            make_quantizer(chroma_dc, ac, ac * ac / 32)};
}

/* Fine steps leave no edges between blocks that are worth smoothing. */
FV_FORMULA int filter_level(int index)
{
    int level = ac_step(index) * 9 / 32;
    return level < 2 ? 0 : FV_MIN(level, 63);
}

/* Of the classes from `first` up to `end`, in 16ths. */
FV_FORMULA int mean_class(const uint32_t *histogram, int first, int end)
{
    uint32_t count = 0, sum = 0;
    for (int i = first; i < end; i++) {
        count += histogram[i];
        sum += histogram[i] * i;
    }
    return count ? (int)(16 * sum / count) : 16 * FV_MIN(first, CLASSES - 1);
}

/* Splits the classes at their mean, and each half at its own. */
FV_FORMULA void make_plan(Plan &plan, const Settings &settings, const uint32_t *histogram)
{
    int mean = mean_class(histogram, 0, CLASSES), middle = mean / 16 + 1;
    int bounds[] = {0, mean_class(histogram, 0, middle) / 16 + 1, middle,
                    mean_class(histogram, middle, CLASSES) / 16 + 1, CLASSES};
    FrameHeader header = {};
    header.has_skips = !settings.is_sparing;
    for (int i = 0; i < SEGMENTS; i++) {
        int own = settings.is_sparing ? mean : mean_class(histogram, bounds[i], bounds[i + 1]);
        int index = settings.indices[(own - mean + 16 * CLASSES + 8) / 16];
        header.quantizers[i] = (uint8_t)index;
        header.filter_levels[i] = (uint8_t)filter_level(index);
        header.has_segments |= index != header.quantizers[0];
        plan.segments[i] = make_segment(index);
        for (int member = bounds[i]; member < bounds[i + 1]; member++)
            plan.segment_of[member] = (uint8_t)i;
    }
    plan.segment_of[HIDDEN] = 0;
    plan.header = header;
    plan.allowance = settings.allowance;
}

/* A macroblock hands the allowance that it has not spent to its two successors. Where that credit
 * runs low, as in frames of over 20 megapixels, modes get dearer, and none may overdraw it. */
struct Budget {
    int credit, mode_lambda;
};

FV_FORMULA Budget make_budget(const Plan &plan, int from_above, int from_left, int lambda)
{
    constexpr int AMPLE = 256 * BIT, MOST = 1 << 24;
    int credit = FV_MIN(plan.allowance + from_above + from_left, MOST);
    return {credit, (int)((int64_t)lambda * FV_MAX(credit, AMPLE) / credit)};
}

} // namespace vp8
