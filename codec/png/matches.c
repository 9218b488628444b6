#include "codec/png/matches.h"

#include "codec/bytes.h"

enum {
    MISSES_PER_STRIDE = 16, /* misses after which the search takes a longer stride */
    MAX_STRIDE = 61,
    LONG_MATCH = 64, /* makes it look at every byte again */
    CHEAP_BYTE = 10, /* quarter bits; in a band of such, only long matches can pay */
    MISS_PRICE = 2,
    CHEAP_MISS_PRICE = 16, /* the price of a cheap byte flatters its matches */
};

typedef struct {
    FvMatchFinder *finder;
    const uint8_t *first, *end; /* of all scanlines, and of the band */
    size_t pitch;
    uint64_t probe; /* the mask of the first eight bytes that a match must share */
    int miss_price; /* the quarter bits that a match must save to make up for a miss */
    uint8_t prices[256];
} Search;

typedef struct {
    FvToken match;
    int saving;
} Candidate;

static void set_prices(Search *search, const uint8_t *band, size_t size)
{
    uint32_t counts[256] = {0};
    for (size_t at = 0; at < size; at += FV_PRICE_STRIDE)
        counts[band[at]]++;
    uint32_t samples = (uint32_t)FV_DIV_UP(size, FV_PRICE_STRIDE);
    uint32_t total = 0;
    for (int byte = 0; byte < 256; byte++) {
        search->prices[byte] = fv_literal_price(counts[byte], samples);
        total += counts[byte] * search->prices[byte];
    }
    bool is_cheap = total < CHEAP_BYTE * samples;
    search->probe = is_cheap ? UINT64_MAX : UINT32_MAX;
    search->miss_price = is_cheap ? CHEAP_MISS_PRICE : MISS_PRICE;
}

/* A match's first eight bytes stand for the rest, which saves a loop of unknown length. */
static inline int saving_of(const Search *search, const uint8_t *at, FvToken match)
{
    int eight = 0;
    for (int i = 0; i < 8; i++)
        eight += search->prices[at[i]];
    return eight * fv_match_length(match) / 8 - fv_match_price(match);
}

static inline Candidate try_distance(const Search *search, Candidate best, const uint8_t *at,
                                     size_t distance)
{
    if (distance - 1 >= FV_MIN((size_t)(at - search->first), FV_DEFLATE_WINDOW) ||
        (fv_le64(at) ^ fv_le64(at - distance)) & search->probe)
        return best;
    int length =
        (int)fv_common_prefix(at, at - distance, (size_t)FV_MIN(search->end - at, FV_MAX_MATCH));
    FvToken match = fv_match(length, (int)distance);
    Candidate candidate = {match, saving_of(search, at, match)};
    return candidate.saving > best.saving ? candidate : best;
}

/* Notes this position, and gives the distance of the last one that began alike. */
static inline size_t update_hash(const Search *search, const uint8_t *at)
{
    uint32_t hash = fv_match_hash(fv_le64(at) & search->probe, FV_MATCH_HASH_BITS);
    uint16_t position = (uint16_t)(at - search->first);
    uint16_t distance = (uint16_t)(position - search->finder->latest[hash]);
    search->finder->latest[hash] = position;
    return distance;
}

static inline Candidate best_match(const Search *search, const uint8_t *at)
{
    Candidate best = try_distance(search, (Candidate){0}, at, 1);
    if (fv_match_length(best.match) == FV_MAX_MATCH)
        return best;
    best = try_distance(search, best, at, update_hash(search, at));
    return try_distance(search, best, at, search->pitch);
}

/* A long stride may have passed over the beginning of a match. */
static inline int lead_of(const Search *search, const uint8_t *at, FvToken match, ptrdiff_t limit)
{
    const uint8_t *from = at - fv_match_distance(match);
    limit = FV_MIN(FV_MIN(limit, from - search->first), FV_MAX_MATCH - fv_match_length(match));
    int lead = 0;
    while (lead < limit && at[-lead - 1] == from[-lead - 1])
        lead++;
    return lead;
}

int fv_find_sequences(FvMatchFinder *finder, FvSequence *sequences, FvBytes scanlines, size_t start,
                      size_t pitch)
{
    const uint8_t *at = scanlines.data + start;
    size_t size = FV_MIN(scanlines.size - start, FV_BAND_BYTES);
    Search search = {finder, scanlines.data, at + size, pitch, 0, 0, {0}};
    set_prices(&search, at, size);

    int count = 0;
    int misses = 0;
    const uint8_t *literals = at;
    while (search.end - at >= 8) {
        Candidate candidate = best_match(&search, at);
        FvToken match = candidate.match;
        if (!match) {
            at += FV_MIN(FV_MIN(1 + misses / MISSES_PER_STRIDE, MAX_STRIDE), search.end - at);
            misses++;
            continue;
        }
        int lead = lead_of(&search, at, match, at - literals);
        sequences[count++] = (FvSequence){(uint32_t)(at - lead - literals), match + (FvToken)lead};
        bool is_long = fv_match_length(match) >= LONG_MATCH;
        misses = is_long ? 0 : FV_MAX(misses - candidate.saving / search.miss_price, 0);
        literals = at += fv_match_length(match);
    }
    sequences[count++] = (FvSequence){(uint32_t)(search.end - literals), 0};
    return count;
}
