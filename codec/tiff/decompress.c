#include "codec/tiff/decompress.h"

#include "codec/bytes.h"

#include <isa-l/igzip_lib.h>

#define PIECE_BYTES (4 * FV_MIB) /* between looks at the cancel token */

enum { SHORT_STRING = 16 };

/* What a code stands for: one of `bytes`, or earlier output. */
typedef struct {
    const uint8_t *from;
    size_t length;
} String;

typedef struct {
    String strings[FV_LZW_FIRST_STRING + FV_LZW_MAX_CODES];
    uint8_t bytes[256 + SHORT_STRING];
} LzwTable;

typedef struct {
    struct inflate_state state;
    uint8_t discarded[16 * FV_KIB];
} Inflater;

size_t fv_tiff_decompress_scratch(void)
{
    return FV_MAX(sizeof(LzwTable), sizeof(Inflater));
}

static bool goes_on(const FvCancelToken *cancel)
{
    return fv_cancel_check(cancel, &(FvError){0});
}

/* ---- LZW ---- */

static inline uint32_t code_at(FvBytes input, size_t bit, int width)
{
    const uint8_t *at = input.data + bit / 8;
    if (bit / 8 + 4 <= input.size)
        return fv_be32(at) << bit % 8 >> (32 - width);
    if (bit + (size_t)width > 8 * input.size)
        return FV_LZW_END;
    uint32_t last = fv_be16(at) << 16 | (bit / 8 + 2 < input.size ? at[2] << 8 : 0);
    return last << bit % 8 >> (32 - width);
}

/* A string may end with the byte that begins this copy of it, so its last byte goes last. Bytes
 * and short strings take the same steps, since noise would make a branch between them a guess. */
static inline uint8_t *copy_string(uint8_t *at, const uint8_t *end, String string)
{
    if (string.length <= SHORT_STRING && end - at >= SHORT_STRING) {
        memmove(at, string.from, SHORT_STRING);
    } else {
        string.length = FV_MIN(string.length, (size_t)(end - at));
        memcpy(at, string.from, string.length - 1);
    }
    at[string.length - 1] = string.from[string.length - 1];
    return at + string.length;
}

static bool decode_lzw(uint8_t *output, size_t size, FvBytes input, LzwTable *table,
                       const FvCancelToken *cancel)
{
    for (int i = 0; i < 256; i++) {
        table->bytes[i] = (uint8_t)i;
        table->strings[i] = (String){table->bytes + i, 1};
    }
    const uint8_t *end = output + size;
    size_t bit = 9;
    uint32_t code = code_at(input, 0, 9);
    while (code == FV_LZW_CLEAR && goes_on(cancel)) {
        for (int index = 0; index < FV_LZW_MAX_CODES; index++) {
            code = code_at(input, bit, fv_lzw_code_bits(index));
            bit += (size_t)fv_lzw_code_bits(index);
            if (code / 2 == FV_LZW_CLEAR / 2 || code >= FV_LZW_FIRST_STRING + (uint32_t)index)
                break;
            String string = table->strings[code];
            table->strings[FV_LZW_FIRST_STRING + index] = (String){output, string.length + 1};
            output = copy_string(output, end, string);
            if (output == end)
                return true;
        }
    }
    return false;
}

/* ---- Deflate ---- */

bool fv_tiff_inflate(uint8_t *output, size_t size, size_t room, FvBytes input, void *scratch,
                     const FvCancelToken *cancel)
{
    Inflater *inflater = scratch;
    struct inflate_state *state = &inflater->state;
    isal_inflate_init(state);
    state->crc_flag = ISAL_ZLIB;
    state->next_in = (uint8_t *)input.data;
    size_t done = 0;
    while (state->block_state != ISAL_BLOCK_FINISH) {
        size_t left = input.size - (size_t)(state->next_in - input.data);
        size_t wanted = done < size ? FV_MIN(size - done, PIECE_BYTES) : sizeof inflater->discarded;
        state->avail_in = (uint32_t)FV_MIN(left, PIECE_BYTES);
        state->next_out = done < size ? output + done : inflater->discarded;
        state->avail_out = (uint32_t)wanted;
        if (isal_inflate(state) != ISAL_DECOMP_OK)
            return false;
        done += wanted - state->avail_out;
        bool is_starved =
            left <= PIECE_BYTES && state->avail_out > 0 && state->block_state != ISAL_BLOCK_FINISH;
        if (is_starved || done > room || !goes_on(cancel))
            return false;
    }
    return done >= size;
}

bool fv_tiff_decompress(uint8_t *output, size_t size, FvBytes input, FvTiffCoding coding,
                        void *scratch, const FvCancelToken *cancel)
{
    if (coding.compression == FV_TIFF_LZW)
        return decode_lzw(output, size, input, scratch, cancel);
    if (coding.compression == FV_TIFF_DEFLATE)
        return fv_tiff_inflate(output, size, fv_tiff_segment_bytes(coding), input, scratch, cancel);
    memcpy(output, input.data, size);
    return goes_on(cancel);
}
