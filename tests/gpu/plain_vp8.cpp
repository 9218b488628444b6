#include "tests/gpu/plain_vp8.h"

#include "gpu/webp/blocks.cuh"

using namespace vp8;

namespace
{

/* Section 7.3 of RFC 6386, with the low end of the range kept bit by bit. */
struct BoolEncoder {
    const uint8_t *probabilities;
    std::vector<uint8_t> bits = std::vector<uint8_t>(8);
    int range = 255;

    bool fixed(int probability, bool bit)
    {
        int split = 1 + ((range - 1) * probability >> 8);
        range = bit ? range - split : split;
        for (int at = (int)bits.size() - 1, carry = bit ? split : 0; carry; at--, carry >>= 1) {
            carry += bits[at];
            bits[at] = carry & 1;
        }
        for (; range < 128; range *= 2)
            bits.push_back(0);
        return bit;
    }

    bool adapted(int slot, bool bit)
    {
        return fixed(probabilities[slot], bit);
    }

    std::vector<uint8_t> bytes() const
    {
        std::vector<uint8_t> packed(partition_bytes(bits.size() - 8));
        for (size_t i = 0; i < bits.size(); i++)
            packed[i / 8] |= bits[i] << (7 - i % 8);
        return packed;
    }
};

struct Counter {
    Counts counts = {};

    static bool fixed(int /*probability*/, bool bit)
    {
        return bit;
    }

    bool adapted(int slot, bool bit)
    {
        counts.of[slot][bit]++;
        return bit;
    }
};

int sample_of(const Plane &plane, int x, int y)
{
    if (y < 0 || x < 0)
        return y < 0 ? ABOVE_FRAME : LEFT_OF_FRAME;
    return plane.samples[(size_t)y * plane.width + FV_MIN(x, plane.width - 1)];
}

struct Place {
    int plane, x, y;
};

Place place_of(int column, int row, int block)
{
    if (block < FIRST_CHROMA)
        return {0, 16 * column + block % 4 * 4, 16 * row + block / 4 * 4};
    return {block / 4 - 3, 8 * column + block % 2 * 4, 8 * row + block % 4 / 2 * 4};
}

struct Trial {
    Levels levels[BLOCKS];
    Samples decoded[Y2];
    uint8_t modes[16];
};

struct Encoder {
    int columns, rows;
    std::vector<Source> sources;
    std::vector<int> classes, credits;
    std::vector<Macroblock> macroblocks;
    Plane planes[3];
    Plan plan;
    Rates rates;

    /* Of the macroblock at hand. */
    int column, row, at;
    bool is_hidden;
    Segment segment;
    Nonzero context;
    Budget budget;

    void convert(FvImage image, uint32_t *histogram)
    {
        for (at = 0; at < columns * rows; at++) {
            ColorSum sums[16], all = {};
            for (int block = 0; block < 16; block++) {
                Place place = place_of(at % columns, at / columns, block);
                ColorSum own = sums[block] = visible_colors(image, place.x, place.y);
                all = {all.red + own.red, all.green + own.green, all.blue + own.blue,
                       all.weight + own.weight};
            }
            int visibilities = 0;
            for (int block = 0; block < 16; block++) {
                Place place = place_of(at % columns, at / columns, block);
                Rgba filling = mean_color(sums[block].weight ? sums[block] : all, 1);
                visibilities +=
                    visibility(convert_block(sources[at], block, image, place.x, place.y, filling));
            }
            classes[at] = all.weight ? class_of(visibilities) : HIDDEN;
            histogram[classes[at]]++;
        }
    }

    void draw(int block, const Samples &samples)
    {
        Place place = place_of(column, row, block);
        Plane &plane = planes[place.plane];
        for (int i = 0; i < 16; i++)
            plane.samples[(size_t)(place.y + i / 4) * plane.width + place.x + i % 4] =
                samples.at[i];
    }

    Block residual(int block, const Block &prediction) const
    {
        return transform(sources[at].blocks[block], prediction, is_hidden);
    }

    template <int SIDE> Block predict(int block, int mode) const
    {
        Place place = place_of(column, row, block);
        const Plane &plane = planes[place.plane];
        int x = SIDE * column, y = SIDE * row;
        uint8_t above[SIDE], left[SIDE];
        for (int i = 0; i < SIDE; i++) {
            above[i] = (uint8_t)sample_of(plane, x + i, y - 1);
            left[i] = (uint8_t)sample_of(plane, x - 1, y + i);
        }
        Border border = {above, left, sample_of(plane, x - 1, y - 1), row > 0, column > 0};
        return predict_whole<SIDE>(border, mode, place.x - x, place.y - y);
    }

    template <BlockType TYPE> Outcome try_whole(Trial &trial, int mode) const
    {
        constexpr bool IS_LUMA = TYPE == AFTER_Y2_TYPE;
        constexpr int FIRST = IS_LUMA ? 0 : FIRST_CHROMA, END = IS_LUMA ? FIRST_CHROMA : Y2;
        const Quantizer &quantizer = IS_LUMA ? segment.luma : segment.chroma;
        Block predictions[Y2], coefficients[Y2], dcs = {};
        Nonzero guess = context;
        for (int block = FIRST; block < END; block++) {
            predictions[block] = predict < IS_LUMA ? 16 : 8 > (block, mode);
            coefficients[block] = residual(block, predictions[block]);
            guess.own |= (uint32_t)seems_nonzero<TYPE>(coefficients[block], quantizer) << block;
            dcs.at[block - FIRST] = coefficients[block].at[0];
        }
        Outcome outcome = {0, IS_LUMA ? rates.luma_modes[mode] : rates.chroma_modes[mode], 0};
        if (IS_LUMA) {
            Quantized y2 =
                quantize<Y2_TYPE>(transform_y2(dcs), segment.y2, rates, first_context(guess, Y2));
            dcs = reconstruct_y2(dequantize(trial.levels[Y2], y2, segment.y2));
            outcome.score = Y2_SCORE_SCALE * (uint32_t)y2.score;
            outcome.nonzero = (uint32_t)(y2.end > 0) << Y2;
        }
        for (int block = FIRST; block < END; block++) {
            Quantized own =
                quantize<TYPE>(coefficients[block], quantizer, rates, first_context(guess, block));
            Block kept = dequantize(trial.levels[block], own, quantizer);
            kept.at[0] = IS_LUMA ? dcs.at[block - FIRST] : kept.at[0];
            trial.decoded[block] = reconstruct(kept, predictions[block]);
            trial.modes[block - FIRST] = (uint8_t)mode;
            outcome.score += own.score;
            outcome.nonzero |= (uint32_t)(own.end > 0) << block;
        }
        return outcome;
    }

    /* Right of the macroblock, only the row above it is decoded. */
    void fill_subblock_predictors(uint8_t *predictors, int block) const
    {
        Place own = place_of(column, row, block);
        auto border = [&](int place) {
            int x = place < 5 ? own.x - 1 : own.x + place - 5;
            int y = place < 4 ? own.y + 3 - place : x < 16 * column + 16 ? own.y - 1 : 16 * row - 1;
            return sample_of(planes[0], x, y);
        };
        for (int i = 0; i < 16; i++)
            fill_predictors(predictors, i, border);
    }

    Outcome try_split(Trial &trial)
    {
        Outcome outcome = {0, rates.luma_modes[SPLIT], 0};
        for (int block = 0; block < 16; block++) {
            int above = block >= 4 ? trial.modes[block - 4]
                        : row > 0  ? macroblocks[at - columns].modes[block + 12]
                                   : (int)DC;
            int left = block % 4    ? trial.modes[block - 1]
                       : column > 0 ? macroblocks[at - 1].modes[block + 3]
                                    : (int)DC;
            const uint16_t *mode_rates = rates.subblock_modes[above][left];
            int first = first_context({outcome.nonzero, context.above, context.left}, block);
            uint8_t predictors[PREDICTORS];
            fill_subblock_predictors(predictors, block);

            Block predictions[SUBBLOCK_MODES];
            Quantized tried[SUBBLOCK_MODES];
            int least = INT32_MAX;
            for (int mode = 0; mode < SUBBLOCK_MODES; mode++) {
                for (int i = 0; i < 16; i++)
                    predictions[mode].at[i] = predictors[predictor_of(mode, i)];
                tried[mode] = quantize<SUBBLOCK_TYPE>(residual(block, predictions[mode]),
                                                      segment.luma, rates, first);
                least =
                    FV_MIN(least, subblock_key(tried[mode].score, mode_rates[mode], budget, mode));
            }
            int mode = trial.modes[block] = least % 16;
            Block kept = dequantize(trial.levels[block], tried[mode], segment.luma);
            draw(block, trial.decoded[block] = reconstruct(kept, predictions[mode]));
            outcome = {outcome.score + tried[mode].score, outcome.mode_rate + mode_rates[mode],
                       outcome.nonzero | (uint32_t)(tried[mode].end > 0) << block};
        }
        return outcome;
    }

    void decide()
    {
        is_hidden = classes[at] == HIDDEN;
        segment = plan.segments[plan.segment_of[classes[at]]];
        context = {};
        if (const Macroblock *mb = row > 0 ? &macroblocks[at - columns] : nullptr)
            context.above = passed_on(mb->nonzero.own, mb->nonzero.above, mb->is_split);
        if (const Macroblock *mb = column > 0 ? &macroblocks[at - 1] : nullptr)
            context.left = passed_on(mb->nonzero.own, mb->nonzero.left, mb->is_split);
        budget = make_budget(plan, row > 0 ? credits[at - columns] : 0,
                             column > 0 ? credits[at - 1] : 0, segment.luma.lambda);

        Trial lumas[WHOLE_MODES + 1] = {}, chromas[WHOLE_MODES] = {};
        Outcome of_luma[WHOLE_MODES + 1], of_chroma[WHOLE_MODES];
        for (int mode = 0; mode < WHOLE_MODES; mode++) {
            of_luma[mode] = try_whole<AFTER_Y2_TYPE>(lumas[mode], mode);
            of_chroma[mode] = try_whole<CHROMA_TYPE>(chromas[mode], mode);
        }
        of_luma[SPLIT] = try_split(lumas[SPLIT]);
        Choice choice = choose_modes(of_luma, of_chroma, budget);

        Macroblock &mb = macroblocks[at];
        for (int block = 0; block < Y2; block++) {
            const Trial &trial = block < FIRST_CHROMA ? lumas[choice.luma] : chromas[choice.chroma];
            mb.blocks[block] = trial.levels[block];
            mb.modes[block % 16] = lumas[choice.luma].modes[block % 16];
            draw(block, trial.decoded[block]);
        }
        mb.blocks[Y2] = lumas[choice.luma].levels[Y2];
        mb.nonzero = {of_luma[choice.luma].nonzero | of_chroma[choice.chroma].nonzero,
                      context.above, context.left};
        mb.is_split = choice.luma == SPLIT;
        mb.chroma_mode = (uint8_t)choice.chroma;
        mb.segment = plan.segment_of[classes[at]];
        credits[at] = choice.credit;
    }

    void decide_all()
    {
        for (int part = 0; part < RATE_PARTS; part++)
            fill_rates(rates, part);
        for (at = 0; at < columns * rows; at++) {
            column = at % columns;
            row = at / columns;
            decide();
        }
    }

    template <typename Coder> void put_macroblocks(Coder &modes, Coder &tokens) const
    {
        for (int i = 0; i < columns * rows; i++) {
            const Macroblock *mb = &macroblocks[i];
            put_modes(modes, plan.header, *mb, i >= columns ? mb - columns : nullptr,
                      i % columns ? mb - 1 : nullptr);
            for (int place = 0; place < BLOCKS; place++)
                put_block(tokens, plan.header, *mb, coded_block(place));
        }
    }

    std::vector<uint8_t> write(FvImage image) const
    {
        Counter counter;
        put_macroblocks(counter, counter);
        uint8_t probabilities[SLOTS];
        for (int slot = 0; slot < SLOTS; slot++)
            probabilities[slot] = (uint8_t)choose_probability(counter.counts, slot);
        BoolEncoder modes = {probabilities}, tokens = {probabilities};
        for (int part = 0; part < HEADER_PARTS; part++)
            put_header_part(modes, plan.header, probabilities, part);
        put_macroblocks(modes, tokens);

        std::vector<uint8_t> first = modes.bytes(), second = tokens.bytes(), frame(FRAME_TAG_BYTES);
        for (int i = 0; i < FRAME_TAG_BYTES; i++)
            frame[i] = frame_tag_byte(i, first.size(), image.width, image.height);
        frame.insert(frame.end(), first.begin(), first.end());
        frame.insert(frame.end(), second.begin(), second.end());
        return frame;
    }
};

} // namespace

PlainFrame encode_plainly(FvImage image, int quality)
{
    Encoder e = {};
    e.columns = FV_DIV_UP(image.width, 16);
    e.rows = FV_DIV_UP(image.height, 16);
    size_t count = (size_t)e.columns * e.rows;
    e.sources.resize(count);
    e.classes.resize(count);
    e.credits.resize(count);
    e.macroblocks.resize(count);
    for (int i = 0, side = 16; i < 3; i++, side = 8)
        e.planes[i] = {side * e.columns, side * e.rows, std::vector<uint8_t>(count * side * side)};

    uint32_t histogram[CLASSES + 1] = {};
    e.convert(image, histogram);
    make_plan(e.plan, make_settings(quality, count), histogram);
    e.decide_all();
    return {e.write(image), {e.planes[0], e.planes[1], e.planes[2]}};
}
