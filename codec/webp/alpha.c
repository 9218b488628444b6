/* Compresses alpha as the green of a lossless WebP stream (RFC 9649): a filter, LZ77 and one
 * Huffman code. */
#include "codec/webp/alpha.h"

#include "backend/codec/huffman.h"
#include "codec/webp/matches.h"

typedef enum { NONE, HORIZONTAL, VERTICAL, GRADIENT, FILTERS } Filter;

enum {
    SAMPLE_ROWS = 2, /* of every SAMPLE_PERIOD choose the filter, and price the symbols */
    SAMPLE_PERIOD = 64,
    GREEN_BITS = 6, /* guesses, for the sample itself */
    DISTANCE_BITS = 3,
    UNSEEN_BITS = 12,
    HEADER_ROOM = 1024,
};

typedef struct {
    uint32_t greens[FV_VP8L_GREENS], distances[FV_VP8L_DISTANCES];
    uint64_t extra_bits;
} Histogram;

static void filter_rows(uint8_t *filtered, FvImage plane, Filter filter, int top, int bottom)
{
    ptrdiff_t width = plane.width;
    for (int y = top; y < bottom; y++) {
        const uint8_t *restrict row = (const uint8_t *)plane.data + y * width;
        const uint8_t *restrict above = y > 0 ? row - width : row;
        uint8_t *restrict to = filtered + y * width;
        to[0] = (uint8_t)(row[0] - (y > 0 ? above[0] : 0));
        if (filter == HORIZONTAL || y == 0)
            for (int x = 1; x < width; x++)
                to[x] = (uint8_t)(row[x] - row[x - 1]);
        else if (filter == VERTICAL)
            for (int x = 1; x < width; x++)
                to[x] = (uint8_t)(row[x] - above[x]);
        else
            for (int x = 1; x < width; x++) {
                int16_t guess = (int16_t)(row[x - 1] + above[x] - above[x - 1]);
                to[x] = (uint8_t)(row[x] - FV_CLAMP(guess, 0, UINT8_MAX));
            }
    }
}

/* ---- Codes ---- */

typedef struct {
    uint8_t lengths[FV_VP8L_GREENS];
    FvBits words[FV_VP8L_GREENS];
    uint64_t bits; /* of all its symbols */
} Code;

static Code make_code(const uint32_t *counts, int size, int limit)
{
    uint64_t total = 0;
    for (int i = 0; i < size; i++)
        total += counts[i];
    uint32_t scaled[FV_VP8L_GREENS], sorted[FV_VP8L_GREENS], nodes[FV_VP8L_GREENS];
    uint32_t divisor = (uint32_t)(total >> (31 - FV_SORT_KEY_SHIFT)) + 1;
    for (int i = 0; i < size; i++)
        scaled[i] = FV_DIV_UP(counts[i], divisor);
    for (int i = 0; i < size; i++)
        fv_huffman_sort(sorted, scaled, size, i);
    Code code = {0};
    fv_huffman_lengths(code.lengths, nodes, sorted, size, limit);
    fv_huffman_words(code.words, code.lengths, size);
    for (int i = 0; i < size; i++)
        code.bits += (uint64_t)counts[i] * code.lengths[i];
    return code;
}

typedef struct {
    Code green, distance;
    uint64_t bits;
} Codes;

static Codes make_codes(const Histogram *histogram)
{
    Codes codes = {make_code(histogram->greens, FV_VP8L_GREENS, FV_MAX_CODE_BITS),
                   make_code(histogram->distances, FV_VP8L_DISTANCES, FV_MAX_CODE_BITS), 0};
    codes.bits = codes.green.bits + codes.distance.bits + histogram->extra_bits;
    return codes;
}

/* ---- Writing ---- */

typedef struct {
    uint8_t *next;
    uint64_t pending;
    int count;
} BitWriter;

static void put_bits(BitWriter *writer, FvBits bits)
{
    writer->pending |= (uint64_t)bits.value << writer->count;
    for (writer->count += bits.count; writer->count >= 8; writer->count -= 8) {
        *writer->next++ = (uint8_t)writer->pending;
        writer->pending >>= 8;
    }
}

static void put_symbol(BitWriter *writer, const FvBits *words, FvSymbol symbol)
{
    put_bits(writer, words[symbol.symbol]);
    put_bits(writer, symbol.extra);
}

/* The lengths are coded as deflate codes them, but for the order of their own code's. */
static void put_code(BitWriter *writer, const Code *code, int size)
{
    static const uint8_t order[FV_HEADER_SYMBOLS] = {17, 18, 0, 1,  2,  3,  4,  5,  16, 6,
                                                     7,  8,  9, 10, 11, 12, 13, 14, 15};
    uint16_t runs[FV_VP8L_GREENS];
    uint32_t counts[FV_HEADER_SYMBOLS] = {0};
    int run_count = fv_header_runs(runs, 0, code->lengths, size);
    for (int i = 0; i < run_count; i++)
        counts[runs[i] & 0xFF]++;
    Code of_lengths = make_code(counts, FV_HEADER_SYMBOLS, 7);
    put_bits(writer, (FvBits){(FV_HEADER_SYMBOLS - 4) << 1, 5}); /* not a simple code */
    for (int i = 0; i < FV_HEADER_SYMBOLS; i++)
        put_bits(writer, (FvBits){of_lengths.lengths[order[i]], 3});
    put_bits(writer, (FvBits){0, 1}); /* every symbol has a length */
    for (int i = 0; i < run_count; i++) {
        int symbol = runs[i] & 0xFF;
        put_symbol(writer, of_lengths.words,
                   (FvSymbol){symbol, {(uint32_t)runs[i] >> 8, fv_header_extra_bits(symbol)}});
    }
}

static uint8_t *put_stream(uint8_t *start, const FvVp8lToken *tokens, size_t count,
                           const Codes *codes)
{
    BitWriter writer = {0};
    writer.next = start;
    put_bits(&writer, (FvBits){0, 3}); /* no transform, no color cache, one group of codes */
    put_code(&writer, &codes->green, FV_VP8L_GREENS);
    put_bits(&writer, (FvBits){0x111, 12}); /* red, blue and alpha have one symbol each */
    put_code(&writer, &codes->distance, FV_VP8L_DISTANCES);
    for (size_t i = 0; i < count; i++) {
        FvVp8lToken token = tokens[i];
        if (token < FV_VP8L_LITERALS) {
            put_bits(&writer, codes->green.words[token]);
        } else {
            put_symbol(&writer, codes->green.words, fv_vp8l_length(token));
            put_symbol(&writer, codes->distance.words, fv_vp8l_distance(token));
        }
    }
    put_bits(&writer, (FvBits){0, 7});
    return writer.next;
}

/* ---- The chunk ---- */

typedef struct {
    FvImage plane;
    const FvCancelToken *cancel;
    FvError *error;
    uint8_t *filtered;
    FvVp8lParser parser;
    Histogram histogram;
    size_t token_count;
    FvVp8lToken tokens[];
} Work;

static size_t work_bytes(FvImage shape)
{
    return sizeof(Work) + fv_pixel_count(shape) * (sizeof(FvVp8lToken) + 1);
}

static void set_prices(uint8_t *prices, const Code *code, int size)
{
    for (int i = 0; i < size; i++)
        prices[i] = code->lengths[i] ? code->lengths[i] : UNSEEN_BITS;
}

static void begin_parse(Work *work)
{
    work->parser.width = (size_t)work->plane.width;
    memset(work->parser.recent, 0, sizeof work->parser.recent);
    work->histogram = (Histogram){0};
    work->token_count = 0;
}

static void count_token(Histogram *histogram, FvVp8lToken token)
{
    if (token < FV_VP8L_LITERALS) {
        histogram->greens[token]++;
        return;
    }
    FvSymbol length = fv_vp8l_length(token), distance = fv_vp8l_distance(token);
    histogram->greens[length.symbol]++;
    histogram->distances[distance.symbol]++;
    histogram->extra_bits += (uint64_t)(length.extra.count + distance.extra.count);
}

/* Matches may reach back to row `top`. */
static void parse_rows(Work *work, Filter filter, int top, int first, int end)
{
    FvVp8lParser *parser = &work->parser;
    if (filter != NONE)
        filter_rows(work->filtered, work->plane, filter, top, end);
    parser->pixels = (filter == NONE ? (const uint8_t *)work->plane.data : work->filtered) +
                     (size_t)top * parser->width;
    size_t at = (size_t)(first - top) * parser->width, stop = (size_t)(end - top) * parser->width;
    for (; at < stop && fv_cancel_check(work->cancel, work->error); at += FV_VP8L_PIECE) {
        FvVp8lToken *tokens = work->tokens + work->token_count;
        size_t count = fv_vp8l_parse(parser, tokens, at, FV_MIN(stop - at, FV_VP8L_PIECE));
        for (size_t i = 0; i < count; i++)
            count_token(&work->histogram, tokens[i]);
        work->token_count += count;
    }
}

static Codes sample(Work *work, Filter filter)
{
    begin_parse(work);
    memset(work->parser.green_bits, GREEN_BITS, sizeof work->parser.green_bits);
    memset(work->parser.distance_bits, DISTANCE_BITS, sizeof work->parser.distance_bits);
    int height = work->plane.height, period = FV_CLAMP(height / 16, SAMPLE_ROWS, SAMPLE_PERIOD);
    for (int first = 0; first < height; first += period)
        parse_rows(work, filter, FV_MAX(first - SAMPLE_ROWS, 0), first,
                   FV_MIN(first + SAMPLE_ROWS, height));
    return make_codes(&work->histogram);
}

static bool compress(FvBuffer *chunk, Work *work)
{
    Filter filter = NONE;
    Codes codes = sample(work, NONE);
    for (Filter other = HORIZONTAL; other < FILTERS; other++) {
        Codes its = sample(work, other);
        if (its.bits < codes.bits) {
            codes = its;
            filter = other;
        }
    }
    begin_parse(work);
    set_prices(work->parser.green_bits, &codes.green, FV_VP8L_GREENS);
    set_prices(work->parser.distance_bits, &codes.distance, FV_VP8L_DISTANCES);
    parse_rows(work, filter, 0, 0, work->plane.height);
    codes = make_codes(&work->histogram);

    size_t count = fv_pixel_count(work->plane);
    if (fv_failed(work->error) ||
        !fv_buffer_reserve(chunk, FV_MIN(codes.bits / 8, count) + HEADER_ROOM, work->error))
        return false;
    if (codes.bits / 8 < count) {
        chunk->data[0] = (uint8_t)(filter << 2 | 1);
        uint8_t *end = put_stream(chunk->data + 1, work->tokens, work->token_count, &codes);
        chunk->size = (size_t)(end - chunk->data);
    }
    if (chunk->size == 0 || chunk->size > count) {
        chunk->data[0] = 0; /* as it is */
        memcpy(chunk->data + 1, work->plane.data, count);
        chunk->size = 1 + count;
    }
    return true;
}

bool fv_webp_compress_alpha(FvBuffer *chunk, FvImage plane, const FvCancelToken *cancel,
                            FvError *error)
{
    const uint8_t *pixels = plane.data;
    size_t count = fv_pixel_count(plane);
    chunk->size = 0;
    if (pixels[0] == UINT8_MAX && memcmp(pixels, pixels + 1, count - 1) == 0)
        return true;
    Work *work = fv_take_memory(chunk->pool, work_bytes(plane), error);
    if (!work)
        return false;
    work->plane = plane;
    work->cancel = cancel;
    work->error = error;
    work->filtered = (uint8_t *)(work->tokens + count);
    bool done = compress(chunk, work);
    fv_pool_free(chunk->pool, work);
    return done;
}

size_t fv_webp_alpha_bytes(FvImage shape)
{
    return work_bytes(shape) + fv_pixel_count(shape) + HEADER_ROOM;
}
