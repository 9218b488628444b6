/* Reads a HEIC file's primary image. libheif decodes its tiles on several threads. */
#include "codec/bytes.h"
#include "codec/format.h"
#include "codec/heif/container.h"
#include "codec/heif/video.h"
#include "core/library.h"

#include <libheif/heif.h>
#include <stdlib.h>

/* clang-format off */
#define FUNCTIONS(X) \
    X(heif_init) X(heif_context_alloc) X(heif_context_free) \
    X(heif_context_read_from_memory_without_copy) X(heif_context_set_max_decoding_threads) \
    X(heif_context_get_primary_image_handle) X(heif_image_handle_release) \
    X(heif_image_handle_has_alpha_channel) X(heif_image_handle_is_premultiplied_alpha) \
    X(heif_image_handle_get_luma_bits_per_pixel) \
    X(heif_image_handle_get_list_of_metadata_block_IDs) X(heif_image_handle_get_metadata_size) \
    X(heif_image_handle_get_metadata) X(heif_image_handle_get_raw_color_profile_size) \
    X(heif_image_handle_get_raw_color_profile) X(heif_decode_image) X(heif_image_release) \
    X(heif_image_get_width) X(heif_image_get_height) X(heif_image_get_bits_per_pixel_range) \
    X(heif_image_get_plane_readonly)
/* clang-format on */

#define THREAD_BYTES (12 * FV_MIB) /* three stacks, a decoder, and a phone's tile in each form */

static struct {
    FUNCTIONS(FV_FUNCTION_POINTER)
} lib;

typedef struct {
    FvHeif heif;
    uint8_t *copy; /* of the file */
    struct heif_context *context;
    struct heif_image_handle *handle;
} Heic;

static void load_plugins(void)
{
    lib.heif_init(NULL);
}

bool fv_heic_load(FvError *error)
{
    static const char *const names[] = {FUNCTIONS(FV_FUNCTION_NAME) NULL};
    static FvLazyLibrary library = {
        .library = {FOVEA_LIBHEIF, "HEIC", names}, .functions = &lib, .prepare = load_plugins};
    return fv_library_need(&library, error);
}

static bool check(const FvInput *input, struct heif_error result, FvError *error)
{
    if (result.code == heif_error_Ok)
        return true;
    if (result.subcode == heif_suberror_End_of_data)
        return fv_input_truncated(input, error);
    if (result.code == heif_error_Unsupported_feature ||
        result.code == heif_error_Unsupported_filetype ||
        result.code == heif_error_Plugin_loading_error)
        return fv_fail(error, FV_UNSUPPORTED,
                       "The daemon's libheif cannot read this HEIC file (%s). Send it as JPEG.",
                       result.message);
    int length = (int)strlen(result.message);
    length -= length > 0 && result.message[length - 1] == '.';
    return fv_input_damaged(input, error, "%.*s", length, result.message);
}

/* The block begins with the offset of its TIFF header. */
static void read_exif(FvInput *input, const Heic *heic)
{
    heif_item_id id;
    if (lib.heif_image_handle_get_list_of_metadata_block_IDs(heic->handle, "Exif", &id, 1) != 1)
        return;
    size_t size = lib.heif_image_handle_get_metadata_size(heic->handle, id);
    uint8_t *block = size > 4 ? malloc(size) : NULL;
    if (block && lib.heif_image_handle_get_metadata(heic->handle, id, block).code == heif_error_Ok)
        fv_heif_read_exif(input, fv_bytes_from((FvBytes){block, size}, 4 + (size_t)fv_be32(block)));
    free(block);
}

/* Some phones give the profile to each tile, and not to the image. */
static void read_tiles_profile(FvInput *input, const Heic *heic)
{
    size_t size = lib.heif_image_handle_get_raw_color_profile_size(heic->handle);
    if (size == 0 || input->metadata.profile.size)
        return;
    uint8_t *profile = malloc(size);
    if (profile &&
        lib.heif_image_handle_get_raw_color_profile(heic->handle, profile).code == heif_error_Ok) {
        fv_input_keep_profile(input, (FvBytes){profile, size});
        input->metadata.codes = (FvColorCodes){0};
    }
    free(profile);
}

static bool open_heic(FvInput *input, FvError *error)
{
    Heic *heic = input->state;
    FvBytes file = input->file;
    if (!fv_heic_load(error) || !fv_heif_read(input, &heic->heif, error))
        return false;
    /* When it is told to ignore transformations, libheif 1.15 still applies those of alpha. */
    heic->copy = fv_calloc(file.size, error);
    if (!heic->copy)
        return false;
    fv_heif_drop_transformations(memcpy(heic->copy, file.data, file.size), file.size);
    heic->context = lib.heif_context_alloc();
    if (!check(input,
               lib.heif_context_read_from_memory_without_copy(heic->context, heic->copy, file.size,
                                                              NULL),
               error) ||
        !check(input, lib.heif_context_get_primary_image_handle(heic->context, &heic->handle),
               error))
        return false;
    read_exif(input, heic);
    read_tiles_profile(input, heic);

    bool has_alpha = lib.heif_image_handle_has_alpha_channel(heic->handle);
    bool is_gray = heic->heif.is_gray || fv_profile_colors(input->metadata.profile) == 1;
    heic->heif.bits = lib.heif_image_handle_get_luma_bits_per_pixel(heic->handle);
    if (!fv_heif_describe(input, &heic->heif, (is_gray ? 1 : 3) + has_alpha, error))
        return false;
    if (has_alpha && lib.heif_image_handle_is_premultiplied_alpha(heic->handle))
        input->stored.alpha = FV_PREMULTIPLIED;
    input->coded_at = !has_alpha;

    int threads = fv_heif_threads(heic->heif.width, heic->heif.height);
    lib.heif_context_set_max_decoding_threads(heic->context, threads);
    /* An image of one tile is held by the decoder, as YCbCr, and as RGB. */
    size_t coded = (size_t)heic->heif.width * (size_t)heic->heif.height;
    input->scratch_bytes = coded * fv_type_size(input->stored.type) * (has_alpha ? 14 : 10) +
                           2 * file.size + (size_t)threads * THREAD_BYTES;
    return true;
}

static bool take_planes(FvInput *input, const struct heif_image *image, FvError *error)
{
    static const enum heif_channel colors[] = {heif_channel_R, heif_channel_G, heif_channel_B};
    const Heic *heic = input->state;
    int color_count = input->stored.channels < 3 ? 1 : 3;
    FvImage planes[4] = {0};
    int bits[4] = {0};
    for (int c = 0; c < input->stored.channels; c++) {
        enum heif_channel name = c < color_count ? colors[c] : heif_channel_Alpha;
        int stride = 0;
        bits[c] = lib.heif_image_get_bits_per_pixel_range(image, name);
        planes[c] = fv_interleaved(fv_shape(lib.heif_image_get_width(image, name),
                                            lib.heif_image_get_height(image, name), 1,
                                            bits[c] > 8 ? FV_U16 : FV_U8),
                                   (void *)lib.heif_image_get_plane_readonly(image, name, &stride));
        planes[c].y_stride = stride / (int)fv_type_size(planes[c].type);
    }
    return fv_heif_take_channels(input, &heic->heif, planes, bits, error);
}

/* Planes are what libheif assembles tiles in. Its own way to interleave them is slow. */
static bool decode_heic(FvInput *input, const FvCancelToken *cancel, FvError *error)
{
    (void)cancel;
    const Heic *heic = input->state;
    struct heif_image *image = NULL;
    bool done = check(input,
                      lib.heif_decode_image(heic->handle, &image, heif_colorspace_RGB,
                                            heif_chroma_444, NULL),
                      error) &&
                take_planes(input, image, error);
    lib.heif_image_release(image);
    return done;
}

static void close_heic(FvInput *input)
{
    const Heic *heic = input->state;
    if (heic->handle)
        lib.heif_image_handle_release(heic->handle);
    if (heic->context)
        lib.heif_context_free(heic->context);
    free(heic->copy);
}

const FvReader fv_heic_reader = {.state_size = sizeof(Heic),
                                 .open = open_heic,
                                 .decode = decode_heic,
                                 .close = close_heic,
                                 .fast_path = &fv_heic_fast_path};
