#include "codec/png/metadata.h"

#include "codec/bytes.h"

#include <libdeflate.h>
#include <math.h>
#include <stdlib.h>

enum { PHYS_BYTES = 9, PER_METER = 1, PROFILE_LEVEL = 6 };

static const double meters_per_inch = 0.0254;
static const char profile_name[] = "ICC profile\0"; /* with its end, and the compression method */

void fv_png_notes_add(FvPngNotes *notes, FvChunk chunk)
{
    FvChunk *kept = fv_chunk_is(chunk, "iCCP")   ? &notes->profile
                    : fv_chunk_is(chunk, "pHYs") ? &notes->resolution
                    : fv_chunk_is(chunk, "eXIf") ? &notes->exif
                                                 : NULL;
    if (kept && !kept->data && fv_chunk_is_intact(chunk))
        *kept = chunk;
}

static void read_profile(FvSource *source, FvChunk chunk)
{
    const uint8_t *name_end = memchr(chunk.data, 0, chunk.size);
    if (!name_end)
        return;
    FvBytes packed = fv_bytes_from(chunk, (size_t)(name_end - chunk.data) + 2);
    if (packed.size == 0)
        return;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    uint8_t *profile = malloc(FV_MAX_PROFILE_BYTES); /* only what is touched costs anything */
    size_t size = 0;
    if (inflater && profile &&
        libdeflate_zlib_decompress(inflater, packed.data, packed.size, profile,
                                   FV_MAX_PROFILE_BYTES, &size) == LIBDEFLATE_SUCCESS)
        fv_source_keep_profile(source, (FvBytes){profile, size});
    free(profile);
    libdeflate_free_decompressor(inflater);
}

/* Whole pixels a meter cannot say 300 dpi, so the nearest that they can say stands for it. */
static double dots_per_inch(uint32_t per_meter)
{
    double exact = per_meter * meters_per_inch;
    return fabs(exact - round(exact)) <= meters_per_inch / 2 ? round(exact) : exact;
}

static uint32_t dots_per_meter(double dpi)
{
    return (uint32_t)fmin(fmax(round(dpi / meters_per_inch), 1), INT32_MAX);
}

void fv_png_notes_read(const FvPngNotes *notes, FvSource *source)
{
    if (notes->profile.data)
        read_profile(source, notes->profile);
    const uint8_t *resolution = notes->resolution.data;
    if (notes->resolution.size == PHYS_BYTES && resolution[8] == PER_METER) {
        source->metadata.dpi_x = dots_per_inch(fv_be32(resolution));
        source->metadata.dpi_y = dots_per_inch(fv_be32(resolution + 4));
    }
    if (notes->exif.data)
        fv_exif_read(notes->exif, &source->metadata);
}

static size_t profile_bound(FvBytes profile)
{
    return FV_CHUNK_HEAD + sizeof profile_name +
           libdeflate_zlib_compress_bound(NULL, profile.size) + FV_CHUNK_TAIL;
}

size_t fv_png_metadata_bound(const FvMetadata *metadata)
{
    return profile_bound(metadata->profile) + FV_CHUNK_HEAD + PHYS_BYTES + FV_CHUNK_TAIL;
}

static bool append_profile(FvBuffer *file, FvBytes profile, FvError *error)
{
    if (!fv_buffer_reserve(file, file->size + profile_bound(profile), error))
        return false;
    struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(PROFILE_LEVEL);
    if (!deflater)
        return fv_out_of_memory(error);
    uint8_t *data = file->data + file->size + FV_CHUNK_HEAD;
    memcpy(data, profile_name, sizeof profile_name);
    size_t size =
        libdeflate_zlib_compress(deflater, profile.data, profile.size, data + sizeof profile_name,
                                 libdeflate_zlib_compress_bound(NULL, profile.size));
    libdeflate_free_compressor(deflater);
    fv_chunk_seal(file, "iCCP", sizeof profile_name + size);
    return true;
}

bool fv_png_metadata_append(FvBuffer *file, const FvMetadata *metadata, FvError *error)
{
    if (metadata->profile.size > 0 && !append_profile(file, metadata->profile, error))
        return false;
    if (metadata->dpi_x <= 0 || metadata->dpi_y <= 0)
        return true;
    uint8_t resolution[PHYS_BYTES] = {[8] = PER_METER};
    fv_put_be32(resolution, dots_per_meter(metadata->dpi_x));
    fv_put_be32(resolution + 4, dots_per_meter(metadata->dpi_y));
    return fv_chunk_append(file, "pHYs", (FvBytes){resolution, PHYS_BYTES}, error);
}
