/* The cheapest path through the pixels, as an optimal parser finds it. But it only stops where a
 * token can end, so it passes the long runs and repeated rows of a mask at the speed of memory. */
#include "codec/webp/matches.h"

#include "codec/bytes.h"

#include <string.h>

enum {
    MAX_LENGTH = 4096,
    NEAR_CODES = 120,   /* distance codes up to here are places around the pixel */
    STRAIGHT_CODES = 2, /* of those, above and to the left, which are the cheapest */
    MAX_DISTANCE = (1 << FV_VP8L_LENGTH_SHIFT) - NEAR_CODES - 1,
};

/* The first of those places, as columns to the left and rows up. */
static const int8_t near[][2] = {{0, 1}, {1, 0},  {1, 1}, {-1, 1}, {0, 2}, {2, 0},
                                 {1, 2}, {-1, 2}, {2, 1}, {-2, 1}, {2, 2}, {-2, 2}};

typedef struct {
    FvVp8lParser *parser;
    size_t start, count;
    size_t at;      /* from `start` */
    size_t longest; /* of the matches there so far */
    size_t furthest;
} Search;

static size_t pixels_of(FvVp8lToken token)
{
    return (token >> FV_VP8L_LENGTH_SHIFT) + 1;
}

static void offer(Search *search, FvVp8lToken token, int bits)
{
    FvVp8lParser *parser = search->parser;
    size_t end = search->at + pixels_of(token);
    uint32_t total = parser->bits[search->at] + (uint32_t)bits;
    uint64_t flag = (uint64_t)1 << end % 64;
    if (parser->reached[end / 64] & flag && total >= parser->bits[end])
        return;
    parser->reached[end / 64] |= flag;
    parser->bits[end] = total;
    parser->last_tokens[end] = token;
    search->furthest = FV_MAX(search->furthest, end);
}

/* Later distances cost more, so one counts only if it reaches further. */
static inline void try_distance(Search *search, size_t distance, size_t code)
{
    const FvVp8lParser *parser = search->parser;
    const uint8_t *pixel = parser->pixels + search->start + search->at;
    size_t most = FV_MIN(search->count - search->at, MAX_LENGTH);
    size_t shortest = code <= STRAIGHT_CODES ? 1 : search->longest;
    if (distance - 1 >= search->start + search->at || shortest >= most ||
        pixel[shortest] != (pixel - distance)[shortest])
        return;
    size_t length = fv_common_prefix(pixel, pixel - distance, most);
    if (length <= shortest)
        return;
    search->longest = FV_MAX(length, search->longest);
    FvVp8lToken token = (FvVp8lToken)((length - 1) << FV_VP8L_LENGTH_SHIFT | code);
    FvSymbol green = fv_vp8l_length(token), back = fv_vp8l_distance(token);
    offer(search, token,
          parser->green_bits[green.symbol] + green.extra.count +
              parser->distance_bits[back.symbol] + back.extra.count);
}

/* The last places that began with the same six pixels. */
static void try_recent(Search *search)
{
    FvVp8lParser *parser = search->parser;
    size_t at = search->start + search->at;
    uint64_t hash = (fv_le64(parser->pixels + at) << 16) * 0x9E3779B97F4A7C15;
    uint32_t *recent = parser->recent[hash >> 52];
    for (int i = 0; i < FV_COUNT(*parser->recent); i++)
        if (at - recent[i] <= MAX_DISTANCE)
            try_distance(search, at - recent[i], NEAR_CODES + at - recent[i]);
    memmove(recent + 1, recent, sizeof *parser->recent - sizeof *recent);
    recent[0] = (uint32_t)at;
}

static void visit(Search *search)
{
    const FvVp8lParser *parser = search->parser;
    const uint8_t *pixel = parser->pixels + search->start + search->at;
    search->longest = 1;
    for (int i = 0; i < FV_COUNT(near); i++)
        try_distance(search, (size_t)(near[i][0] + near[i][1] * (ptrdiff_t)parser->width),
                     (size_t)i + 1);
    if (search->count - search->at >= 8)
        try_recent(search);
    /* Literals within a run would make a stop of every pixel. */
    if (search->longest < 4 || pixel[0] != pixel[-1])
        offer(search, *pixel, parser->green_bits[*pixel]);
}

static size_t next_reached(const FvVp8lParser *parser, size_t at)
{
    size_t word = ++at / 64;
    uint64_t flags = parser->reached[word] & UINT64_MAX << at % 64;
    while (!flags)
        flags = parser->reached[++word];
    return 64 * word + (size_t)__builtin_ctzll(flags);
}

size_t fv_vp8l_parse(FvVp8lParser *parser, FvVp8lToken *tokens, size_t start, size_t count)
{
    memset(parser->reached, 0, (count / 64 + 1) * sizeof *parser->reached);
    parser->bits[0] = 0;
    Search search = {.parser = parser, .start = start, .count = count};
    /* A stop is passed over unless it is cheaper than the furthest by the least that a token costs.
     */
    for (; search.at < count; search.at = next_reached(parser, search.at))
        if (search.at == search.furthest ||
            parser->bits[search.at] + 2 < parser->bits[search.furthest])
            visit(&search);

    size_t token_count = 0;
    for (size_t at = count; at > 0; at -= pixels_of(parser->last_tokens[at]))
        token_count++;
    for (size_t at = count, i = token_count; at > 0; at -= pixels_of(tokens[i]))
        tokens[--i] = parser->last_tokens[at];
    return token_count;
}
