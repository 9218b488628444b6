#include "codec/tiff/checksums.h"

#include "codec/bytes.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>

typedef struct {
    struct inflate_state state;
    uint8_t discarded[64 * FV_KIB];
} Inflater;

static bool is_whole(Inflater *inflater, FvBytes stream, size_t most)
{
    struct inflate_state *state = &inflater->state;
    isal_inflate_init(state);
    state->crc_flag = ISAL_ZLIB;
    state->next_in = (uint8_t *)stream.data;
    state->avail_in = (uint32_t)FV_MIN(stream.size, UINT32_MAX);
    for (size_t size = 0; stream.size && size <= most; size += sizeof inflater->discarded) {
        state->next_out = inflater->discarded;
        state->avail_out = sizeof inflater->discarded;
        if (isal_inflate(state) != ISAL_DECOMP_OK)
            return false;
        if (state->block_state == ISAL_BLOCK_FINISH || state->avail_out > 0)
            return state->block_state == ISAL_BLOCK_FINISH;
    }
    return false;
}

static bool is_deflated(TIFF *tiff)
{
    uint16_t compression = 0, order = 0;
    TIFFGetFieldDefaulted(tiff, TIFFTAG_COMPRESSION, &compression);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_FILLORDER, &order);
    return (compression == COMPRESSION_ADOBE_DEFLATE || compression == COMPRESSION_DEFLATE) &&
           order == FILLORDER_MSB2LSB;
}

bool fv_tiff_verify_checksums(const FvInput *input, TIFF *tiff, const FvCancelToken *cancel,
                              FvError *error)
{
    if (!is_deflated(tiff))
        return true;
    Inflater *inflater = malloc(sizeof *inflater);
    if (!inflater)
        return fv_out_of_memory(error);
    bool is_tiled = TIFFIsTiled(tiff);
    uint32_t count = is_tiled ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    /* Some writers pad a strip with rows past the page's end. */
    size_t most = 2 * (is_tiled ? TIFFTileSize64(tiff) : TIFFStripSize64(tiff)) + FV_MIB;
    for (uint32_t i = 0; i < count && !fv_failed(error) && fv_cancel_check(cancel, error); i++) {
        FvBytes stream = fv_bytes_from(input->file, TIFFGetStrileOffset(tiff, i));
        stream.size = FV_MIN(stream.size, TIFFGetStrileByteCount(tiff, i));
        if (!is_whole(inflater, stream, most))
            fv_input_damaged(input, error, "strip or tile %u fails its checksum", i);
    }
    free(inflater);
    return !fv_failed(error);
}
