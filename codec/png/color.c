#include "codec/png/color.h"

#include "codec/bytes.h"
#include "codec/color/model.h"

#include <libdeflate.h>
#include <math.h>
#include <stdlib.h>

enum { CICP_BYTES = 4, GAMA_BYTES = 4, CHRM_BYTES = 32, CLLI_BYTES = 8, MDCV_BYTES = 24 };
enum { MDCV_PEAK_AT = 16, UNITS_PER_CANDELA = 10000, FULL_RANGE = 1, PROFILE_LEVEL = 6 };
enum { PRIMARIES_SRGB = 1, TRANSFER_SRGB = 13 };

static const char profile_name[] = "ICC profile\0"; /* with its end, and the compression method */

FvChunk *fv_png_color_slot(FvPngColorChunks *chunks, FvChunk chunk)
{
    return fv_chunk_is(chunk, "cICP")   ? &chunks->code_points
           : fv_chunk_is(chunk, "iCCP") ? &chunks->profile
           : fv_chunk_is(chunk, "sRGB") ? &chunks->srgb
           : fv_chunk_is(chunk, "gAMA") ? &chunks->gamma
           : fv_chunk_is(chunk, "cHRM") ? &chunks->chromaticities
           : fv_chunk_is(chunk, "cLLI") ? &chunks->content_light
           : fv_chunk_is(chunk, "mDCV") ? &chunks->display
                                        : NULL;
}

static void read_profile(FvInput *input, FvChunk chunk)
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
    enum libdeflate_result result = LIBDEFLATE_BAD_DATA;
    if (inflater && profile)
        result = libdeflate_zlib_decompress(inflater, packed.data, packed.size, profile,
                                            FV_MAX_PROFILE_BYTES, &size);
    if (result == LIBDEFLATE_SUCCESS)
        fv_input_keep_profile(input, (FvBytes){profile, size});
    if (result == LIBDEFLATE_INSUFFICIENT_SPACE)
        fv_input_warn(input, "The PNG file's ICC profile is over 16 MiB, and was ignored.");
    free(profile);
    libdeflate_free_decompressor(inflater);
}

static uint32_t peak_of(const FvPngColorChunks *chunks)
{
    uint32_t peak =
        chunks->content_light.size == CLLI_BYTES ? fv_be32(chunks->content_light.data) : 0;
    if (peak == 0 && chunks->display.size == MDCV_BYTES)
        peak = fv_be32(chunks->display.data + MDCV_PEAK_AT);
    return peak / UNITS_PER_CANDELA;
}

static bool read_code_points(const FvPngColorChunks *chunks, FvColorCodes *codes)
{
    const uint8_t *cicp = chunks->code_points.data;
    if (chunks->code_points.size != CICP_BYTES || !fv_code_points_are_known(cicp[0], cicp[1]) ||
        cicp[2] != 0 || cicp[3] != FULL_RANGE)
        return false;
    if (cicp[0] != PRIMARIES_SRGB || cicp[1] != TRANSFER_SRGB)
        *codes = (FvColorCodes){cicp[0], cicp[1], .peak = peak_of(chunks)};
    return true;
}

/* cHRM counts only with a gAMA. Alone, a gAMA near 1/2.2 is an old way to say sRGB. */
static void read_gamma(const FvPngColorChunks *chunks, FvColorCodes *codes)
{
    uint32_t gamma = chunks->gamma.size == GAMA_BYTES ? fv_be32(chunks->gamma.data) : 0;
    bool has_primaries = chunks->chromaticities.size == CHRM_BYTES;
    if (has_primaries ? fv_be32(chunks->chromaticities.data + 4) == 0
                      : fabs(gamma * 2.2e-5 - 1) < 0.05)
        return;
    codes->gamma = gamma;
    for (size_t i = 0; has_primaries && i < FV_COUNT(codes->chromaticities); i++)
        codes->chromaticities[i] = fv_be32(chunks->chromaticities.data + 4 * i);
}

void fv_png_color_read(const FvPngColorChunks *chunks, FvInput *input)
{
    FvMetadata *metadata = &input->metadata;
    bool has_code_points = read_code_points(chunks, &metadata->codes);
    /* Beside HDR's code points, a profile is for the viewers that do not know them. */
    if (chunks->profile.data &&
        (!has_code_points || fv_transfer_is_hdr((int)metadata->codes.transfer)))
        read_profile(input, chunks->profile);
    if (!has_code_points && !fv_profile_colors(metadata->profile) && !chunks->srgb.data)
        read_gamma(chunks, &metadata->codes);
}

static size_t profile_bound(FvBytes profile)
{
    return FV_CHUNK_HEAD + sizeof profile_name +
           libdeflate_zlib_compress_bound(NULL, profile.size) + FV_CHUNK_TAIL;
}

size_t fv_png_color_bound(const FvMetadata *metadata)
{
    return profile_bound(metadata->profile) + 2 * (FV_CHUNK_HEAD + FV_CHUNK_TAIL) + CICP_BYTES +
           CLLI_BYTES;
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

bool fv_png_color_append(FvBuffer *file, const FvMetadata *metadata, FvError *error)
{
    const FvColorCodes *codes = &metadata->codes;
    uint8_t cicp[CICP_BYTES] = {(uint8_t)codes->primaries, (uint8_t)codes->transfer, 0, FULL_RANGE};
    uint8_t light[CLLI_BYTES] = {0};
    fv_put_be(light, codes->peak * UNITS_PER_CANDELA, 4);
    return (!codes->transfer ||
            fv_chunk_append(file, "cICP", (FvBytes){cicp, CICP_BYTES}, error)) &&
           (!codes->peak || fv_chunk_append(file, "cLLI", (FvBytes){light, CLLI_BYTES}, error)) &&
           (!metadata->profile.size || append_profile(file, metadata->profile, error));
}
