/* Compresses alpha as the green of a lossless WebP stream (RFC 9649): a filter, greedy LZ77 and one
 * Huffman code. Most alpha is long runs and repeated rows, which this passes at the speed of
 * memory.
 */
#include "codec/webp/alpha.h"

#include "backend/codec/huffman.h"
#include "codec/bytes.h"

typedef enum { NONE, HORIZONTAL, VERTICAL, GRADIENT, FILTERS } Filter;

enum {
    LITERALS = 256,
    GREEN_SYMBOLS = LITERALS + 24,
    DISTANCE_SYMBOLS = 40,
    MAX_LENGTH = 4096,
    NEAR_CODES = 120, /* distance codes up to here are places around the pixel */
    MAX_DISTANCE = (1 << 20) - NEAR_CODES - 1,
    MIN_NEAR = 4,
    MIN_FAR = 8,
    HASH_BITS = 13,
    SAMPLE_ROWS = 8, /* of every SAMPLE_PERIOD choose the filter */
    SAMPLE_PERIOD = 64,
    PIECE = 1 << 20, /* pixels between looks at the cancel token */
    HEADER_ROOM = 1024,
};

/* A match's length less 1 lies above its distance code. A literal is below LITERALS, where no
 * match is. */
typedef uint32_t Token;
enum { LENGTH_SHIFT = 20 };

typedef struct {
    uint32_t greens[GREEN_SYMBOLS], distances[DISTANCE_SYMBOLS];
    uint64_t extra_bits;
} Histogram;

typedef struct {
    const uint8_t *pixels;
    size_t width;
    Token *tokens;
    size_t token_count;
    Histogram histogram;
    uint32_t recent[1 << HASH_BITS];
} Parser;

static uint64_t load_eight(const uint8_t *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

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

/* ---- Parsing ---- */

static FvSymbol length_of(Token token)
{
    return fv_split_value(LITERALS, token >> LENGTH_SHIFT, 1);
}

static FvSymbol distance_of(Token token)
{
    return fv_split_value(0, (token & ((1 << LENGTH_SHIFT) - 1)) - 1, 1);
}

static size_t match_length(const uint8_t *at, size_t distance, size_t most)
{
    const uint8_t *earlier = at - distance;
    size_t length = 0;
    for (; length + 8 <= most; length += 8) {
        uint64_t difference = load_eight(at + length) ^ load_eight(earlier + length);
        if (difference)
            return length + (size_t)__builtin_ctzll(difference) / 8;
    }
    while (length < most && at[length] == earlier[length])
        length++;
    return length;
}

/* Tries the pixels above, to the left and at the upper corners, and the last that began alike. */
static Token find_token(Parser *parser, size_t at, size_t most)
{
    const uint8_t *pixel = parser->pixels + at;
    const size_t near[] = {parser->width, 1, parser->width + 1, parser->width - 1};
    size_t longest = MIN_NEAR - 1, code = 0;
    for (int i = 0; i < FV_COUNT(near); i++) {
        size_t length = near[i] - 1 < at ? match_length(pixel, near[i], most) : 0;
        if (length > longest) {
            longest = length;
            code = (size_t)i + 1;
        }
    }
    if (most >= MIN_FAR) {
        uint32_t *recent =
            &parser->recent[load_eight(pixel) * 0x9E3779B97F4A7C15 >> (64 - HASH_BITS)];
        size_t distance = at - *recent;
        size_t length = distance - 1 < MAX_DISTANCE ? match_length(pixel, distance, most) : 0;
        *recent = (uint32_t)at;
        if (length >= MIN_FAR && length > longest + 2) {
            longest = length;
            code = NEAR_CODES + distance;
        }
    }
    return code ? (Token)((longest - 1) << LENGTH_SHIFT | code) : *pixel;
}

static void parse(Parser *parser, size_t at, size_t end)
{
    Histogram *histogram = &parser->histogram;
    while (at < end) {
        Token token = find_token(parser, at, FV_MIN(end - at, MAX_LENGTH));
        parser->tokens[parser->token_count++] = token;
        at += (token >> LENGTH_SHIFT) + 1;
        if (token < LITERALS) {
            histogram->greens[token]++;
            continue;
        }
        FvSymbol length = length_of(token), distance = distance_of(token);
        histogram->greens[length.symbol]++;
        histogram->distances[distance.symbol]++;
        histogram->extra_bits += (uint64_t)(length.extra.count + distance.extra.count);
    }
}

/* ---- Codes ---- */

typedef struct {
    uint8_t lengths[GREEN_SYMBOLS];
    FvBits words[GREEN_SYMBOLS];
    uint64_t bits; /* of all its symbols */
} Code;

static Code make_code(const uint32_t *counts, int size, int limit)
{
    uint64_t total = 0;
    for (int i = 0; i < size; i++)
        total += counts[i];
    uint32_t scaled[GREEN_SYMBOLS], sorted[GREEN_SYMBOLS], nodes[GREEN_SYMBOLS];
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
    Codes codes = {make_code(histogram->greens, GREEN_SYMBOLS, FV_MAX_CODE_BITS),
                   make_code(histogram->distances, DISTANCE_SYMBOLS, FV_MAX_CODE_BITS), 0};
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
    uint16_t runs[GREEN_SYMBOLS];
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

static uint8_t *put_stream(uint8_t *start, const Parser *parser, const Codes *codes)
{
    BitWriter writer = {.next = start};
    put_bits(&writer, (FvBits){0, 3}); /* no transform, no color cache, one group of codes */
    put_code(&writer, &codes->green, GREEN_SYMBOLS);
    put_bits(&writer, (FvBits){0x111, 12}); /* red, blue and alpha have one symbol each */
    put_code(&writer, &codes->distance, DISTANCE_SYMBOLS);
    for (size_t i = 0; i < parser->token_count; i++) {
        Token token = parser->tokens[i];
        if (token < LITERALS) {
            put_bits(&writer, codes->green.words[token]);
        } else {
            put_symbol(&writer, codes->green.words, length_of(token));
            put_symbol(&writer, codes->distance.words, distance_of(token));
        }
    }
    put_bits(&writer, (FvBits){0, 7});
    return writer.next;
}

/* ---- The chunk ---- */

typedef struct {
    FvImage plane;
    uint8_t *filtered;
    Token *tokens;
} Work;

static Parser begin_parse(const Work *work, Filter filter)
{
    return (Parser){.pixels = filter == NONE ? work->plane.data : work->filtered,
                    .width = (size_t)work->plane.width,
                    .tokens = work->tokens};
}

/* A sample lies apart from the rest, so that no match reads rows that were not filtered. */
static uint64_t sampled_bits(const Work *work, Filter filter)
{
    Parser parser = begin_parse(work, filter);
    const uint8_t *pixels = parser.pixels;
    int height = work->plane.height;
    int period = FV_CLAMP(height / 8, SAMPLE_ROWS, SAMPLE_PERIOD);
    for (int top = 0; top < height; top += period) {
        int rows = FV_MIN(SAMPLE_ROWS, height - top);
        if (filter != NONE)
            filter_rows(work->filtered, work->plane, filter, top, top + rows);
        parser.pixels = pixels + (size_t)top * parser.width;
        parse(&parser, rows > 1 ? parser.width : 0, (size_t)rows * parser.width);
    }
    return make_codes(&parser.histogram).bits;
}

static Filter choose_filter(const Work *work, const FvCancelToken *cancel, FvError *error)
{
    Filter best = NONE;
    uint64_t least = UINT64_MAX;
    for (Filter filter = NONE; filter < FILTERS && fv_cancel_check(cancel, error); filter++) {
        uint64_t bits = sampled_bits(work, filter);
        if (bits < least) {
            least = bits;
            best = filter;
        }
    }
    return best;
}

static bool compress(FvBuffer *chunk, const Work *work, const FvCancelToken *cancel, FvError *error)
{
    size_t count = fv_pixel_count(work->plane);
    Filter filter = choose_filter(work, cancel, error);
    if (filter != NONE)
        filter_rows(work->filtered, work->plane, filter, 0, work->plane.height);
    Parser parser = begin_parse(work, filter);
    for (size_t at = 0; at < count && fv_cancel_check(cancel, error); at += PIECE)
        parse(&parser, at, FV_MIN(at + PIECE, count));
    Codes codes = make_codes(&parser.histogram);
    if (fv_failed(error) ||
        !fv_buffer_reserve(chunk, FV_MIN(codes.bits / 8, count) + HEADER_ROOM, error))
        return false;

    if (codes.bits / 8 < count) {
        chunk->data[0] = (uint8_t)(filter << 2 | 1);
        chunk->size = (size_t)(put_stream(chunk->data + 1, &parser, &codes) - chunk->data);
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
    Token *tokens = fv_take_memory(chunk->pool, count * (sizeof(Token) + 1), error);
    bool done = tokens &&
                compress(chunk, &(Work){plane, (uint8_t *)(tokens + count), tokens}, cancel, error);
    fv_pool_free(chunk->pool, tokens);
    return done;
}

size_t fv_webp_alpha_bytes(FvImage shape)
{
    return fv_pixel_count(shape) * (sizeof(Token) + 2) + HEADER_ROOM;
}
