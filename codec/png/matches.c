#include "codec/png/matches.h"

#include "codec/bytes.h"

enum {
    PATIENCE = 16, /* misses after which the search takes a longer stride */
    MAX_STRIDE = 61,
    MISS_PRICE = 2, /* the quarter bits that a match must save to make up for a miss */
    LONG_MATCH = 64,
};

typedef struct {
    FvFinder *finder;
    const uint8_t *first, *end; /* of all scanlines, and of the band */
    size_t pitch;
    uint8_t prices[256];
} Search;

static void set_prices(uint8_t *prices, const uint8_t *band, size_t size)
{
    uint32_t counts[256] = {0};
    for (size_t at = 0; at < size; at += FV_PRICE_STRIDE)
        counts[band[at]]++;
    for (int byte = 0; byte < 256; byte++)
        prices[byte] = fv_literal_price(counts[byte], (uint32_t)FV_DIV_UP(size, FV_PRICE_STRIDE));
}

static inline uint64_t load(const uint8_t *at, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, at, size);
    return value;
}

static inline int common_length(const uint8_t *at, size_t distance, int limit)
{
    int length = 0;
    for (; length + 8 <= limit; length += 8) {
        uint64_t differences = load(at + length, 8) ^ load(at + length - distance, 8);
        if (differences && FV_HOST_IS_BIG_ENDIAN)
            break;
        if (differences)
            return length + __builtin_ctzll(differences) / 8;
    }
    while (length < limit && at[length] == (at - distance)[length])
        length++;
    return length;
}

static inline FvToken try_distance(const Search *search, FvToken best, const uint8_t *at,
                                   size_t distance)
{
    if (distance - 1 >= FV_MIN((size_t)(at - search->first), FV_DEFLATE_WINDOW) ||
        load(at, FV_MIN_MATCH) != load(at - distance, FV_MIN_MATCH))
        return best;
    int length = common_length(at, distance, (int)FV_MIN(search->end - at, FV_MAX_MATCH));
    return fv_better_match(search->prices, at, best, fv_match(length, (int)distance));
}

/* Notes this position, and gives the distance of the last one that began alike. */
static inline size_t remember(const Search *search, const uint8_t *at)
{
    uint16_t *latest = &search->finder->latest[fv_match_hash(load(at, 8), FV_FINDER_BITS)];
    uint16_t position = (uint16_t)(at - search->first);
    uint16_t distance = (uint16_t)(position - *latest);
    *latest = position;
    return distance;
}

static inline FvToken best_match(const Search *search, const uint8_t *at)
{
    FvToken best = try_distance(search, 0, at, 1);
    if (fv_match_length(best) == FV_MAX_MATCH)
        return best;
    best = try_distance(search, best, at, remember(search, at));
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

/* In quarter bits, and only as far as it takes to be sure that searching pays. */
static inline int saving_of(const Search *search, const uint8_t *at, FvToken match)
{
    if (fv_match_length(match) >= LONG_MATCH)
        return PATIENCE * MAX_STRIDE * MISS_PRICE;
    int saving = -fv_match_price(match);
    for (int i = 0; i < fv_match_length(match); i++)
        saving += search->prices[at[i]];
    return saving;
}

int fv_find_phrases(FvFinder *finder, FvPhrase *phrases, FvBytes scanlines, size_t start,
                    size_t pitch)
{
    const uint8_t *at = scanlines.data + start;
    size_t size = FV_MIN(scanlines.size - start, FV_BAND_BYTES);
    Search search = {finder, scanlines.data, at + size, pitch, {0}};
    set_prices(search.prices, at, size);

    int count = 0;
    int misses = 0;
    const uint8_t *literals = at;
    while (search.end - at >= 8) {
        FvToken match = best_match(&search, at);
        if (!match) {
            at += FV_MIN(FV_MIN(1 + misses / PATIENCE, MAX_STRIDE), search.end - at);
            misses++;
            continue;
        }
        int lead = lead_of(&search, at, match, at - literals);
        phrases[count++] = (FvPhrase){(uint32_t)(at - lead - literals), match + (FvToken)lead};
        misses -= saving_of(&search, at - lead, match + (FvToken)lead) / MISS_PRICE;
        misses = FV_MAX(misses, 0);
        literals = at += fv_match_length(match);
    }
    phrases[count++] = (FvPhrase){(uint32_t)(search.end - literals), 0};
    return count;
}
