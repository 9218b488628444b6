#include "codec/webp/container.h"

#include "codec/metadata/xmp.h"
#include "codec/webp/chunks.h"

#include <webp/mux.h>

uint8_t *fv_riff_put_head(uint8_t *at, const char *type, size_t size)
{
    return fv_put_le(mempcpy(at, type, 4), size, 4);
}

uint8_t *fv_webp_put_vp8x(uint8_t *at, int flags, FvImage shape)
{
    at = fv_put_le(fv_riff_put_head(at, "VP8X", FV_VP8X_BYTES), (uint64_t)flags, 4);
    return fv_put_le(fv_put_le(at, (size_t)shape.width - 1, 3), (size_t)shape.height - 1, 3);
}

bool fv_riff_append_padded(FvBuffer *file, FvBytes bytes, FvError *error)
{
    return fv_buffer_append(file, bytes.data, bytes.size, error) &&
           (bytes.size % 2 == 0 || fv_buffer_append(file, "", 1, error));
}

static uint8_t *put_chunk(uint8_t *at, const char *type, FvBytes data)
{
    at = mempcpy(fv_riff_put_head(at, type, data.size), data.data, data.size);
    return fv_put_le(at, 0, data.size % 2);
}

bool fv_webp_write_lossy(FvBuffer *file, FvImage shape, FvBytes alpha, FvBytes frame,
                         FvError *error)
{
    size_t heads = FV_WEBP_FIRST_CHUNK + FV_VP8X_BYTES + 3 * (FV_RIFF_HEAD + 1);
    if (!fv_buffer_reserve(file, heads + alpha.size + frame.size, error))
        return false;
    uint8_t *at = mempcpy(file->data + FV_RIFF_HEAD, "WEBP", 4);
    if (alpha.size)
        at = put_chunk(fv_webp_put_vp8x(at, FV_VP8X_ALPHA, shape), "ALPH", alpha);
    file->size = (size_t)(put_chunk(at, "VP8 ", frame) - file->data);
    fv_riff_put_head(file->data, "RIFF", file->size - FV_RIFF_HEAD);
    return true;
}

static bool add_chunk(WebPMux *mux, const char *type, FvBytes data)
{
    return !data.size ||
           WebPMuxSetChunk(mux, type, &(WebPData){data.data, data.size}, false) == WEBP_MUX_OK;
}

bool fv_webp_add_metadata(FvBuffer *file, const FvMetadata *metadata, FvError *error)
{
    char room[FV_MAX_XMP];
    uint8_t exif[FV_MAX_EXIF];
    FvBytes xmp = fv_xmp_write(metadata, room);
    if (!metadata->profile.size && !xmp.size)
        return true;
    WebPMux *mux = WebPMuxCreate(&(WebPData){file->data, file->size}, false);
    WebPData whole = {0};
    bool done = mux && add_chunk(mux, "ICCP", metadata->profile) && add_chunk(mux, "XMP ", xmp) &&
                add_chunk(mux, "EXIF", fv_exif_write(&metadata->credits, exif)) &&
                WebPMuxAssemble(mux, &whole) == WEBP_MUX_OK;
    WebPMuxDelete(mux);
    file->size = 0;
    done = done ? fv_buffer_append(file, whole.bytes, whole.size, error) : fv_out_of_memory(error);
    WebPDataClear(&whole);
    return done;
}

bool fv_webp_refuse_detail(FvError *error)
{
    return fv_fail_parameter(error, FV_UNUSABLE, "format",
                             "The result has more detail than a WebP file can hold. Lower the "
                             "quality, resize it, or ask for format=jpeg.");
}
