#include "codec/tiff/checksums.h"

#include "codec/bytes.h"
#include "codec/tiff/decompress.h"

#include <stdlib.h>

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
    void *scratch = fv_calloc(fv_tiff_decompress_scratch(), error);
    bool is_tiled = TIFFIsTiled(tiff);
    uint32_t count = is_tiled ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    /* Some writers pad a strip with rows past the page's end. */
    size_t most = 2 * (is_tiled ? TIFFTileSize64(tiff) : TIFFStripSize64(tiff)) + FV_MIB;
    for (uint32_t i = 0; i < count && !fv_failed(error); i++) {
        FvBytes stream = fv_bytes_from(input->file, TIFFGetStrileOffset(tiff, i));
        stream.size = FV_MIN(stream.size, TIFFGetStrileByteCount(tiff, i));
        if (!fv_tiff_inflate(NULL, 0, most, stream, scratch, cancel) &&
            fv_cancel_check(cancel, error))
            fv_input_damaged(input, error, "strip or tile %u fails its checksum", i);
    }
    free(scratch);
    return !fv_failed(error);
}
