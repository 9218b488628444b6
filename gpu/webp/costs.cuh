/* What modes and tokens cost in the file, and the probabilities that make the tokens cost least.
 * All of it is in integers, so that every machine makes the same choices. */
#pragma once

#include "gpu/webp/syntax.cuh"

namespace vp8
{

constexpr int FINE_BIT = 4096;    /* the unit of logarithms */
constexpr int BIT = 64;           /* the unit of rates */
constexpr int COSTED_LEVELS = 68; /* higher ones count as the last */

/* By repeated squaring, a bit at a time. */
FV_FORMULA int fine_log2(uint32_t value)
{
    int result = 0;
    for (int bits = 16; bits > 0; bits /= 2)
        result += value >> (result + bits) ? bits : 0;
    uint32_t mantissa = value << (31 - result) >> 16;
    for (int unit = 1; unit < FINE_BIT; unit *= 2) {
        mantissa *= mantissa;
        result = 2 * result + (int)(mantissa >> 31);
        mantissa >>= 15 + (mantissa >> 31);
    }
    return result;
}

FV_FORMULA int fine_cost(int probability, bool bit)
{
    return 8 * FINE_BIT - fine_log2(bit ? 256 - probability : probability);
}

/* How often each slot coded a 0 and a 1. */
struct Counts {
    uint32_t of[SLOTS][2];
};

/* A token's default stays unless another saves more than it takes to state it. */
FV_FORMULA int choose_probability(const Counts &counts, int slot)
{
    int64_t zeros = counts.of[slot][0], ones = counts.of[slot][1], all = FV_MAX(zeros + ones, 1);
    int fitted = (int)((256 * zeros + all / 2) / all);
    fitted = FV_CLAMP(fitted, 1, 255);
    if (slot >= TOKEN_SLOTS)
        return fitted;
    int usual = default_token_probability(slot), update = token_update_probability(slot);
    int64_t saved = zeros * (fine_cost(usual, false) - fine_cost(fitted, false)) +
                    ones * (fine_cost(usual, true) - fine_cost(fitted, true));
    int price = 8 * FINE_BIT + fine_cost(update, true) - fine_cost(update, false);
    return saved > price ? fitted : usual;
}

/* Takes the tokens at their default probabilities, since the frame's own follow from the choices.
 * A second pass with those would save about 1%. */
struct CostMeter {
    int total = 0;

    VP8_METHOD bool fixed(int probability, bool bit)
    {
        total += fine_cost(probability, bit);
        return bit;
    }

    VP8_METHOD bool adapted(int slot, bool bit)
    {
        return fixed(default_token_probability(slot), bit);
    }

    /* Rounded up, so that a budget of rates is kept in the file too. */
    VP8_METHOD uint16_t rate() const
    {
        return (uint16_t)FV_DIV_UP(total, FINE_BIT / BIT);
    }
};

/* Of the tokens in one band and context. Contexts 1 and 2 follow a coefficient, so their levels
 * include `more`. */
struct TokenRates {
    uint16_t end, more, levels[COSTED_LEVELS];
};

struct alignas(16) Rates {
    TokenRates tokens[BLOCK_TYPES][BANDS][CONTEXTS];
    uint16_t subblock_modes[SUBBLOCK_MODES][SUBBLOCK_MODES][SUBBLOCK_MODES]; /* above, left, own */
    uint16_t luma_modes[WHOLE_MODES + 1];                                    /* the last is split */
    uint16_t chroma_modes[WHOLE_MODES];
};

constexpr int TOKEN_RATES = TOKEN_SLOTS / TOKEN_NODES * COSTED_LEVELS;
constexpr int RATE_PARTS = TOKEN_RATES + SUBBLOCK_MODES * SUBBLOCK_MODES * SUBBLOCK_MODES;

FV_FORMULA void fill_token_rates(Rates &rates, int part)
{
    int level = part % COSTED_LEVELS, context = part / COSTED_LEVELS % CONTEXTS;
    int band = part / (COSTED_LEVELS * CONTEXTS) % BANDS;
    int type = part / (COSTED_LEVELS * CONTEXTS * BANDS), slot = token_slot(type, band, context);
    CostMeter end, more, token;
    end.adapted(slot, false);
    more.adapted(slot, true);
    token.total = context > 0 ? more.total : 0;
    put_level(token, slot, level);
    TokenRates &to = rates.tokens[type][band][context];
    to.levels[level] = token.rate();
    if (level == 0) {
        to.end = end.rate();
        to.more = more.rate();
    }
}

FV_FORMULA void fill_mode_rates(Rates &rates, int part)
{
    int mode = part % SUBBLOCK_MODES, left = part / SUBBLOCK_MODES % SUBBLOCK_MODES;
    int above = part / (SUBBLOCK_MODES * SUBBLOCK_MODES);
    CostMeter subblock, luma, chroma;
    put_subblock_mode(subblock, above, left, mode);
    rates.subblock_modes[above][left][mode] = subblock.rate();
    if (part <= WHOLE_MODES) {
        put_luma_mode(luma, part == WHOLE_MODES, part);
        rates.luma_modes[part] = luma.rate();
    }
    if (part < WHOLE_MODES) {
        put_chroma_mode(chroma, part);
        rates.chroma_modes[part] = chroma.rate();
    }
}

FV_FORMULA void fill_rates(Rates &rates, int part)
{
    if (part < TOKEN_RATES)
        fill_token_rates(rates, part);
    else
        fill_mode_rates(rates, part - TOKEN_RATES);
}

} // namespace vp8
