#include "codec/color/space.h"

#include "codec/bytes.h"
#include "codec/color/cache.h"
#include "codec/color/icc.h"
#include "codec/color/model.h"
#include "codec/sandbox/remote.h"
#include "codec/sandbox/sandbox.h"

#include <stdlib.h>

enum { HEADER_BYTES = 128, SPACE_AT = 16, SIGNATURE_AT = 36, ID_AT = 84 };
enum { MAX_WRITTEN_BYTES = 8000000 }; /* libpng skips a longer chunk */

int fv_profile_colors(FvBytes profile)
{
    if (profile.size < HEADER_BYTES || profile.size > UINT32_MAX ||
        !FV_HAS_MARK(profile, SIGNATURE_AT, "acsp"))
        return 0;
    return FV_HAS_MARK(profile, SPACE_AT, "RGB ") ? 3 : FV_HAS_MARK(profile, SPACE_AT, "GRAY");
}

static bool has_codes(const FvFileColor *color)
{
    return color->codes.transfer || color->codes.gamma;
}

static FvFileColor *owner_of(const FvColorSpace *space)
{
    return (FvFileColor *)space; /* which is its first member */
}

/* What is unusable becomes sRGB, as in a viewer. NULL after a failure. */
static FvColorModel *make_model(const FvFileColor *color, FvError *error)
{
    FvColorModel *model = fv_calloc(sizeof *model, error);
    if (!model)
        return NULL;
    bool is_usable = has_codes(color) ? fv_model_from_codes(&color->codes, model)
                     : color->sandbox
                         ? fv_remote_read_profile(color->sandbox, color->profile, model, error)
                         : fv_icc_read(color->profile, model);
    if (fv_failed(error)) {
        free(model);
        return NULL;
    }
    if (!is_usable) {
        memset(model, 0, offsetof(FvColorModel, curves));
        model->is_unusable = true;
        model->to_srgb = (FvMatrix3){{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    }
    return model;
}

static const FvColorModel *read_model(const FvColorSpace *space, FvError *error)
{
    FvFileColor *color = owner_of(space);
    FvBytes codes = {(const uint8_t *)&color->codes, sizeof color->codes};
    FvBytes key = has_codes(color) ? codes : color->profile;
    const char *client = color->sandbox ? color->sandbox->client : "";
    if (!color->model)
        color->model = fv_model_cache_find(client, key);
    if (!color->model && !fv_failed(error) && (color->model = make_model(color, error)))
        fv_model_cache_insert(client, key, color->model);
    const FvColorModel *model = color->model;
    color->space.is_unusable = model && model->is_unusable;
    bool is_srgb = model && model->curve == FV_CURVE_SRGB && fv_color_model_is_invertible(model) &&
                   fv_matrix3_is_identity(&model->to_srgb);
    return is_srgb ? NULL : model;
}

static FvColorTags tags_of(const FvFileColor *color)
{
    if (fv_transfer_is_hdr((int)color->codes.transfer))
        return FV_TAG_CODE_POINTS;
    if (has_codes(color))
        return FV_TAG_PROFILES;
    return color->profile.size > MAX_WRITTEN_BYTES
               ? 0
               : fv_profile_tag(fv_profile_colors(color->profile));
}

/* sRGB_v4_ICC_preference.icc, and its twin for displays. */
static bool is_srgb_by_id(FvBytes profile)
{
    return FV_HAS_MARK(profile, ID_AT,
                       "\x34\x56\x2a\xbf\x99\x4c\xcd\x06\x6d\x2c\x57\x21\xd0\xd6\x8c\x5d") ||
           FV_HAS_MARK(profile, ID_AT,
                       "\xfc\x66\x33\x78\x37\xe2\x88\x6b\xfd\x72\xe9\x83\x82\x28\xf1\xb8");
}

const FvColorSpace *fv_file_color_open(FvFileColor *color, const FvMetadata *metadata,
                                       FvImage image, FvPool *pool)
{
    /* Browsers apply an RGB profile to a gray image, but not the reverse. */
    int colors = fv_profile_colors(metadata->profile);
    bool describes = colors == 3 || colors == fv_color_count(image);
    color->profile = describes ? metadata->profile : (FvBytes){0};
    color->codes = metadata->codes;
    color->space = (FvColorSpace){.tags = tags_of(color),
                                  .has_codes = has_codes(color),
                                  .profile_bytes = color->profile.size,
                                  .pixel_count = fv_pixel_count(image),
                                  .is_srgb_by_id = is_srgb_by_id(color->profile),
                                  .read_model = read_model};
    color->gray_profile.pool = color->rgb_profile.pool = pool;
    return describes || has_codes(color) ? &color->space : NULL;
}

void fv_file_color_close(FvFileColor *color)
{
    free(color->model);
    fv_buffer_free(&color->gray_profile);
    fv_buffer_free(&color->rgb_profile);
}

void fv_tag_colors(FvMetadata *metadata, const FvColorSpace *space, int colors, FvError *error)
{
    FvFileColor *color = owner_of(space);
    metadata->codes = color->codes;
    if (fv_profile_colors(color->profile) == colors && color->profile.size <= MAX_WRITTEN_BYTES) {
        metadata->profile = color->profile;
        return;
    }
    const FvColorModel *model = read_model(space, error);
    FvBuffer *made = colors == 1 ? &color->gray_profile : &color->rgb_profile;
    if (model && fv_color_model_is_invertible(model) && !made->size)
        fv_icc_write(model, colors, made, error);
    metadata->profile = (FvBytes){made->data, made->size};
}
