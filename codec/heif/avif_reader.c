/* Reads AVIF with libavif, as browsers do. The frames of a sequence are its pages. */
#include "codec/format.h"
#include "codec/heif/avif_library.h"
#include "codec/heif/container.h"

#include <math.h>

#define THREAD_BYTES (4 * FV_MIB)

typedef struct {
    FvHeif heif;
    avifDecoder *decoder;
    int page;
} Avif;

static bool check(const FvInput *input, avifResult result, FvError *error)
{
    if (result == AVIF_RESULT_OK)
        return true;
    if (result == AVIF_RESULT_TRUNCATED_DATA)
        return fv_input_truncated(input, error);
    const char *cause = ((const Avif *)input->state)->decoder->diag.error;
    return fv_input_damaged(input, error, "%s",
                            cause[0] ? cause : fv_avif.avifResultToString(result));
}

static bool open_avif(FvInput *input, FvError *error)
{
    Avif *avif = input->state;
    FvHeif *heif = &avif->heif;
    if (!fv_avif_load(error) || !fv_heif_read(input, heif, error) ||
        (heif->width && !fv_input_describe(input, heif->width, heif->height, 1, FV_U8, error)))
        return false;
    avifDecoder *decoder = avif->decoder = fv_avif.avifDecoderCreate();
    if (!decoder)
        return fv_out_of_memory(error);
    decoder->strictFlags = AVIF_STRICT_DISABLED; /* older encoders leave out boxes */
    decoder->ignoreXMP = true;
    if (!check(input, fv_avif.avifDecoderSetIOMemory(decoder, input->file.data, input->file.size),
               error) ||
        !check(input, fv_avif.avifDecoderParse(decoder), error))
        return false;

    /* A sequence, or the bitstream itself, may say what the primary image's boxes do not. */
    const avifImage *image = decoder->image;
    if (!input->metadata.profile.size && !input->metadata.codes.transfer)
        fv_input_keep_profile(input, (FvBytes){image->icc.data, image->icc.size});
    fv_heif_take_codes(&input->metadata, image->colorPrimaries, image->transferCharacteristics);
    fv_heif_read_exif(input, (FvBytes){image->exif.data, image->exif.size});
    heif->width = (int)image->width;
    heif->height = (int)image->height;
    heif->bits = (int)image->depth;
    int colors = image->yuvFormat == AVIF_PIXEL_FORMAT_YUV400 ? 1 : 3;
    if (!fv_heif_describe(input, heif, colors + decoder->alphaPresent, error))
        return false;

    decoder->maxThreads = fv_heif_threads(heif->width, heif->height);
    /* The decoder's frames, a grid's copy of them, and RGBA. A sequence keeps eight more. */
    size_t frame = (size_t)image->width * image->height * fv_type_size(input->stored.type) * 4;
    input->scratch_bytes = frame * (decoder->imageCount > 1 ? 12 : 4) + input->file.size +
                           (size_t)decoder->maxThreads * THREAD_BYTES * (1 + decoder->alphaPresent);
    input->header.timing.is_timed = decoder->imageCount > 1;
    avif->page = fv_input_choose_page(input, decoder->imageCount, error);
    return avif->page >= 0;
}

static bool convert(const FvInput *input, const avifImage *image, FvImage to, FvError *error)
{
    avifRGBImage rgb = fv_avif_rgb_view(image, to);
    return to.data && check(input, fv_avif.avifImageYUVToRGB(image, &rgb), error);
}

static bool decode_avif(FvInput *input, const FvCancelToken *cancel, FvError *error)
{
    (void)cancel;
    const Avif *avif = input->state;
    const FvHeif *heif = &avif->heif;
    if (!check(input, fv_avif.avifDecoderNthImage(avif->decoder, (uint32_t)avif->page), error) ||
        !fv_input_pixels(input, error))
        return false;
    input->header.timing.milliseconds =
        (int)fmin(round(1000 * avif->decoder->imageTiming.duration), INT32_MAX);
    const avifImage *image = avif->decoder->image;
    if (image->width != (uint32_t)heif->width || image->height != (uint32_t)heif->height)
        return fv_input_damaged(input, error, "its pixels do not match its header");
    FvImage stored = input->stored;
    if (stored.channels >= 3 && !heif->aperture.data)
        return convert(input, image, stored, error);

    FvPool *pool = input->device->host_pool;
    FvImage whole = fv_shape(heif->width, heif->height, 4, stored.type), channels[4];
    whole = fv_interleaved(whole, fv_take_memory(pool, fv_image_bytes(whole), error));
    int bits[4];
    for (int c = 0; c < stored.channels; c++) {
        channels[c] = fv_channel(whole, c < fv_color_count(stored) ? c : 3);
        bits[c] = stored.type == FV_U8 ? 8 : 16;
    }
    bool done = convert(input, image, whole, error) &&
                fv_heif_take_channels(input, heif, channels, bits, error);
    fv_pool_free(pool, whole.data);
    return done;
}

static void close_avif(FvInput *input)
{
    const Avif *avif = input->state;
    if (avif->decoder)
        fv_avif.avifDecoderDestroy(avif->decoder);
}

const FvReader fv_avif_reader = {
    .state_size = sizeof(Avif), .open = open_avif, .decode = decode_avif, .close = close_avif};
