#include "codec/png/inflate.h"

#include "codec/bytes.h"
#include "core/png_stages.h"

/* Some writers leave bytes after the last row. They are let pass, but not without end. */
enum { MAX_SURPLUS = 16 << 20 };

static bool next_chunk(FvInflater *inflater, FvError *error)
{
    FvChunk chunk;
    if (!fv_chunk_next(&inflater->chunks, &chunk))
        return fv_source_damaged(inflater->source, error, "its image data ends too soon");
    inflater->isal.next_in = (uint8_t *)chunk.data;
    inflater->isal.avail_in = (uint32_t)chunk.size;
    return fv_png_check_chunk(inflater->source, chunk, error);
}

static bool is_finished(const FvInflater *inflater)
{
    return inflater->isal.block_state == ISAL_BLOCK_FINISH;
}

/* Goes on until the output is full or the stream has ended. */
static bool run(FvInflater *inflater, uint8_t *to, size_t size, FvError *error)
{
    struct inflate_state *isal = &inflater->isal;
    isal->next_out = to;
    isal->avail_out = (uint32_t)size;
    while (!is_finished(inflater)) {
        int result = isal_inflate(isal);
        if (result == ISAL_INCORRECT_CHECKSUM)
            return fv_source_damaged(inflater->source, error,
                                     "its image data has a wrong checksum");
        if (result != ISAL_DECOMP_OK)
            return fv_source_damaged(inflater->source, error, "its image data does not inflate");
        if (isal->avail_out == 0)
            break;
        if (isal->avail_in == 0 && !is_finished(inflater) && !next_chunk(inflater, error))
            return false;
    }
    return true;
}

bool fv_is_zlib_header(const uint8_t bytes[2])
{
    bool deflate = (bytes[0] & 0x0F) == 8 && bytes[0] >> 4 <= 7;
    bool dictionary = bytes[1] & 0x20;
    return deflate && !dictionary && fv_be16(bytes) % 31 == 0;
}

bool fv_inflate_begin(FvInflater *inflater, const FvSource *source, FvBytes image_data,
                      FvError *error)
{
    inflater->source = source;
    inflater->chunks = image_data;
    struct inflate_state *isal = &inflater->isal;
    isal_inflate_init(isal);
    isal->crc_flag = ISAL_ZLIB_NO_HDR_VER;

    uint8_t header[2];
    for (int i = 0; i < 2; i++) {
        while (isal->avail_in == 0) {
            if (!next_chunk(inflater, error))
                return false;
        }
        header[i] = *isal->next_in++;
        isal->avail_in--;
    }
    return fv_is_zlib_header(header) ||
           fv_source_damaged(source, error, "its image data is not a zlib stream");
}

bool fv_inflate_rows(FvInflater *inflater, uint8_t *scanlines, int row_count, FvError *error)
{
    size_t pitch = fv_png_row_bytes(inflater->source->stored) + 1;
    size_t size = pitch * (size_t)row_count;
    for (size_t done = 0; done < size; done += FV_GIB) {
        if (!run(inflater, scanlines + done, FV_MIN(size - done, FV_GIB), error))
            return false;
        if (inflater->isal.avail_out > 0)
            return fv_source_damaged(inflater->source, error, "its image data has too few rows");
    }
    for (size_t at = 0; at < size; at += pitch) {
        if (scanlines[at] >= FV_PNG_FILTERS)
            return fv_source_damaged(inflater->source, error, "a row has the unknown filter %d",
                                     scanlines[at]);
    }
    return true;
}

bool fv_inflate_end(FvInflater *inflater, FvError *error)
{
    uint8_t surplus[4096];
    for (size_t seen = 0; !is_finished(inflater); seen += sizeof surplus) {
        if (seen > MAX_SURPLUS)
            return fv_source_damaged(inflater->source, error, "its image data has too many rows");
        if (!run(inflater, surplus, sizeof surplus, error))
            return false;
    }
    while (inflater->chunks.size > 0) {
        if (!next_chunk(inflater, error))
            return false;
    }
    return true;
}
