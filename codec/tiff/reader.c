/* Reads TIFF. Gray and RGB pages keep their samples' depth, and other colors become 8-bit RGB. */
#include "codec/bytes.h"
#include "codec/format.h"
#include "codec/tiff/checksums.h"
#include "codec/tiff/colors.h"
#include "codec/tiff/pages.h"
#include "codec/tiff/samples.h"
#include "codec/tiff/scale.h"
#include "codec/tiff/segments.h"
#include "codec/tiff/stack.h"
#include "core/axes.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define MAX_SPARE_SCRATCH (64 * FV_MIB)

/* From PALETTE on, the samples need an image of their own beside the pixels. */
typedef enum { AS_THEY_ARE, INVERTED, PALETTE, CMYK, LAB, BY_LIBTIFF } Colors;

typedef struct {
    FvTiffPage page;
    Colors colors;
    FvIfd ifd;         /* the page's */
    int alpha_channel; /* among the samples, if they have alpha */
    FvImage samples;   /* the shape that the file has, or one word a pixel BY_LIBTIFF */
    FvTiffStack stack;
} Tiff;

static int short_tag(TIFF *tiff, uint32_t tag, int otherwise)
{
    uint16_t value;
    return TIFFGetField(tiff, tag, &value) ? value : otherwise;
}

static bool refuse(FvInput *input, FvError *error)
{
    char *complaint = ((Tiff *)input->state)->page.file.complaint;
    if (complaint[0] && islower((unsigned char)complaint[1]))
        complaint[0] = (char)tolower((unsigned char)complaint[0]);
    return fv_input_damaged(input, error, "%s", *complaint ? complaint : "it lacks some pixels");
}

static bool refuse_kind(FvError *error, const char *what, int code)
{
    return fv_fail(error, FV_UNSUPPORTED,
                   "The daemon does not read a TIFF file with this %s (%d). Save it as gray or RGB "
                   "of 8, 16 or 32 bits, with LZW or deflate.",
                   what, code);
}

/* ---- The header ---- */

/* ImageJ and tifffile can put a whole stack behind one directory, and say so only in its text. */
static bool hides_slices(TIFF *tiff, int page_count)
{
    uint32_t depth = 1;
    const char *text = "";
    TIFFGetField(tiff, TIFFTAG_IMAGEDEPTH, &depth);
    TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &text);
    const char *images = strstr(text, "ImageJ=") ? strstr(text, "\nimages=") : NULL;
    return depth > 1 || strstr(text, "\"truncated\": true") ||
           (images && strtol(strchr(images, '=') + 1, NULL, 10) > page_count);
}

static bool open_page(FvInput *input, FvError *error)
{
    Tiff *state = input->state;
    FvTiffPage *page = &state->page;
    FvPageIndex *index = &input->index;
    if (index->page_count == 0 && fv_tiff_is_camera_raw(input->file))
        return fv_refuse_camera_raw(error);
    bool may_be_stack = fv_input_may_be_stack(input);
    int first = may_be_stack ? index->page : FV_MAX(input->options.page, 0);
    FvTiffChain chain = fv_tiff_find_page(input->file, first, index);
    bool is_named =
        !may_be_stack && input->options.page != FV_ONLY_PAGE && !input->options.all_pages;
    if (chain == FV_CHAIN_IS_CUT && !(is_named && index->offset))
        return fv_input_truncated(input, error);
    if (chain == FV_CHAIN_IS_CUT)
        fv_input_warn(input, "The TIFF file is cut short after this page.");
    if (chain == FV_CHAIN_IS_ENDLESS || index->page_count == 0)
        return fv_input_damaged(input, error, "its list of pages is empty or has no end");
    if (may_be_stack && !fv_tiff_find_stack(input, &state->stack, error))
        return false;
    bool is_stack = fv_is_stack(state->stack.layout);
    bool is_series = input->options.series > 0; /* which may be a single page */
    if (!is_stack && fv_input_choose_page(input, is_series ? 1 : index->page_count, error) < 0)
        return false;
    if ((is_stack || is_series) && state->stack.first_page != first &&
        fv_tiff_find_page(input->file, state->stack.first_page, index) != FV_CHAIN_ENDS)
        return fv_input_truncated(input, error);

    state->ifd = fv_ifd_at(fv_ifd_header(input->file), index->offset);
    page->file.input = input->file;
    page->rounding = &input->rounding;
    page->tiff = fv_tiff_open(&page->file, "rh"); /* without the first directory */
    if (!page->tiff || !TIFFSetSubDirectory(page->tiff, index->offset))
        return refuse(input, error);
    page->file.complaint[0] = 0; /* of tags that libtiff could do without */
    if (!is_named && !is_stack && !input->options.is_plane &&
        hides_slices(page->tiff, index->page_count))
        return fv_fail_parameter(error, FV_UNUSABLE, "page",
                                 "The TIFF file holds a stack in one page. Ask for its first slice "
                                 "with page=0, or save it with a page for each slice. One that "
                                 "tifffile has saved with truncate=True takes axes=zyx.");
    return true;
}

static bool check_extent(FvInput *input, TIFF *tiff, FvError *error)
{
    uint32_t count = TIFFIsTiled(tiff) ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    for (uint32_t i = 0; i < count; i++)
        if (TIFFGetStrileOffset(tiff, i) > input->file.size)
            return fv_input_truncated(input, error);
    return true;
}

static bool read_number_format(FvTiffPage *page, FvError *error)
{
    int format = short_tag(page->tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    page->bits = short_tag(page->tiff, TIFFTAG_BITSPERSAMPLE, 1);
    page->format.bytes = FV_DIV_UP(page->bits, 8);
    page->format.kind = format == SAMPLEFORMAT_INT             ? FV_SIGNED
                        : format == SAMPLEFORMAT_IEEEFP        ? FV_FLOAT
                        : format == SAMPLEFORMAT_COMPLEXIEEEFP ? FV_COMPLEX
                                                               : FV_UNSIGNED;
    if (format == SAMPLEFORMAT_COMPLEXINT ||
        (page->format.kind == FV_COMPLEX && TIFFIsByteSwapped(page->tiff)))
        return refuse_kind(error, "sample format", format);
    bool can_be_packed = page->format.kind == FV_UNSIGNED && page->bits < 16;
    return (fv_numbers_are_known(page->format) && (page->bits % 8 == 0 || can_be_packed)) ||
           refuse_kind(error, "number of bits", page->bits);
}

static Colors choose_colors(const FvTiffPage *page, int photometric, int channels, FvAlpha alpha)
{
    bool is_level = page->format.kind == FV_UNSIGNED && page->bits <= 16;
    switch (photometric) {
    case PHOTOMETRIC_MINISBLACK:
    case PHOTOMETRIC_RGB:
        return AS_THEY_ARE;
    case PHOTOMETRIC_MINISWHITE:
        return INVERTED;
    case PHOTOMETRIC_PALETTE:
        return is_level && page->bits <= 8 ? PALETTE : BY_LIBTIFF;
    case PHOTOMETRIC_SEPARATED:
        return is_level && channels >= 4 ? CMYK : BY_LIBTIFF;
    case PHOTOMETRIC_CIELAB:
        return is_level && page->bits % 8 == 0 && channels == (alpha ? 4 : 3) ? LAB : BY_LIBTIFF;
    case PHOTOMETRIC_YCBCR:
        return short_tag(page->tiff, TIFFTAG_COMPRESSION, 0) == COMPRESSION_JPEG &&
                       !page->is_planar &&
                       TIFFSetField(page->tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB)
                   ? AS_THEY_ARE
                   : BY_LIBTIFF;
    default:
        return BY_LIBTIFF;
    }
}

/* Only a declared one is alpha, and only in numbers that have a full scale. But some writers of
 * RGBA, as OpenCV was, leave the ExtraSamples tag out altogether. */
static FvAlpha find_alpha(FvInput *input, int photometric, int channels)
{
    Tiff *state = input->state;
    FvNumberFormat format = state->page.format;
    if (format.kind != FV_FLOAT && !(format.kind == FV_UNSIGNED && format.bytes <= 2))
        return FV_NO_ALPHA;
    FvIfdEntry extras = fv_ifd_find(state->ifd, TIFFTAG_EXTRASAMPLES);
    state->alpha_channel = channels - 1;
    if (!extras.tag && photometric == PHOTOMETRIC_RGB && channels == 4) {
        fv_input_warn(input, "The TIFF file does not say what its fourth sample is. It was taken "
                             "as alpha, which has_alpha=false undoes.");
        return FV_STRAIGHT;
    }
    uint16_t count = 0, *kinds = NULL;
    TIFFGetField(state->page.tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds);
    for (int i = count - 1; i >= 0 && state->alpha_channel > 0; i--, state->alpha_channel--)
        if (kinds[i] != EXTRASAMPLE_UNSPECIFIED)
            return kinds[i] == EXTRASAMPLE_ASSOCALPHA ? FV_PREMULTIPLIED : FV_STRAIGHT;
    return FV_NO_ALPHA;
}

/* For samples that stay what they are, but for their sign. */
static void describe_numbers(FvInput *input, int photometric)
{
    const FvTiffPage *page = &((const Tiff *)input->state)->page;
    FvImage *stored = &input->stored;
    input->numbers = page->format;
    input->full_scale = page->bits % 8 ? (1 << page->bits) - 1 : 0;
    input->metadata.has_spares = photometric == PHOTOMETRIC_RGB && fv_color_count(*stored) > 3;
    if (stored->type == FV_C64)
        stored->kind = FV_SPECTRUM;
    if (photometric == PHOTOMETRIC_MINISWHITE && stored->type == FV_F32)
        fv_input_warn(input, page->format.kind == FV_FLOAT
                                 ? "The TIFF file shows 0 as white, so each v became 1 - v."
                                 : "The TIFF file shows 0 as white, so each v became -1 - v.");
}

static bool describe(FvInput *input, FvError *error)
{
    Tiff *state = input->state;
    FvTiffPage *page = &state->page;
    uint32_t width = 0, height = 0;
    TIFFGetField(page->tiff, TIFFTAG_IMAGEWIDTH, &width);
    TIFFGetField(page->tiff, TIFFTAG_IMAGELENGTH, &height);
    int channels = short_tag(page->tiff, TIFFTAG_SAMPLESPERPIXEL, 1);
    int photometric = short_tag(page->tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    bool is_alone = channels == 1 && fv_stack_length(&state->stack.shape, 'c') == 1 &&
                    !input->options.is_channel;
    FvType type = fv_numbers_type(page->format, is_alone && photometric != PHOTOMETRIC_MINISWHITE);
    if (!fv_input_describe(input, width, height, channels, type, error))
        return false;

    FvAlpha alpha = find_alpha(input, photometric, channels);
    page->is_planar = short_tag(page->tiff, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE;
    state->colors = choose_colors(page, photometric, channels, alpha);
    if (state->colors == PALETTE && (input->options.is_plane || fv_is_stack(state->stack.layout)))
        state->colors = AS_THEY_ARE; /* a stack's palette is only how it was shown */
    page->are_indices = state->colors == PALETTE;
    input->stored.alpha = alpha;
    if (state->colors < PALETTE)
        describe_numbers(input, photometric);
    state->samples = input->stored;
    if (state->colors >= PALETTE)
        fv_input_describe(input, width, height, alpha ? 4 : 3, FV_U8, error);
    if (state->colors == BY_LIBTIFF && alpha)
        input->stored.alpha = FV_PREMULTIPLIED;

    char reason[1024];
    return state->colors != BY_LIBTIFF || TIFFRGBAImageOK(page->tiff, reason) ||
           refuse_kind(error, "color space", photometric);
}

/* Tiles are decoded whole, so what hangs over the page's edges is work too. */
static bool check_tiles(const FvInput *input, TIFF *tiff, FvError *error)
{
    uint32_t width = 0, height = 0;
    if (!TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &width) ||
        !TIFFGetField(tiff, TIFFTAG_TILELENGTH, &height) || width == 0 || height == 0)
        return true;
    uint64_t across = FV_ROUND_UP((uint64_t)input->stored.width, width);
    uint64_t down = FV_ROUND_UP((uint64_t)input->stored.height, height);
    double covered = (double)across * (double)down;
    return covered <= 4.0 * (double)input->options.max_pixels || covered <= MAX_SPARE_SCRATCH ||
           fv_fail(
               error, FV_TOO_LARGE,
               "The TIFF file's tiles of %u by %u cover %.0f pixels, far more than its image and "
               "than the max-pixels setting. Save it in strips, or in smaller tiles.",
               width, height, covered);
}

static bool count_scratch(FvInput *input, FvError *error)
{
    Tiff *state = input->state;
    TIFF *tiff = state->page.tiff;
    uint64_t piece = TIFFIsTiled(tiff) ? TIFFTileSize64(tiff) : TIFFStripSize64(tiff);
    size_t most = MAX_SPARE_SCRATCH + 4 * fv_image_bytes(state->samples);
    if (piece == 0 || piece > most)
        return fv_input_damaged(input, error, "its tiles are far larger than the image");
    if (state->colors == BY_LIBTIFF) {
        state->samples = fv_shape(state->samples.width, state->samples.height, 1, FV_I32);
        input->scratch_bytes = 4 * piece;
    } else {
        input->scratch_bytes = fv_tiff_samples_scratch(&state->page, state->samples);
    }
    if (state->colors >= PALETTE)
        input->scratch_bytes += fv_image_bytes(state->samples);
    return true;
}

static void read_metadata(TIFF *tiff, FvMetadata *metadata)
{
    metadata->orientation = short_tag(tiff, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
    uint32_t size;
    const uint8_t *profile;
    if (TIFFGetField(tiff, TIFFTAG_ICCPROFILE, &size, &profile))
        metadata->profile = (FvBytes){profile, size};
}

static bool read_header(FvInput *input, FvError *error)
{
    Tiff *state = input->state;
    FvTiffPage *page = &state->page;
    if (!open_page(input, error))
        return false;
    int compression = short_tag(page->tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    if (!TIFFIsCODECConfigured((uint16_t)compression))
        return refuse_kind(error, "compression", compression);
    read_metadata(page->tiff, &input->metadata);
    fv_tiff_read_scale(state->ifd, &input->index, &input->metadata);
    if (!read_number_format(page, error) || !describe(input, error) ||
        !check_tiles(input, page->tiff, error) || !check_extent(input, page->tiff, error))
        return false;
    FvImage samples = state->samples;
    if (state->colors == AS_THEY_ARE &&
        (samples.alpha == FV_NO_ALPHA || state->alpha_channel == samples.channels - 1)) {
        input->samples_at = fv_tiff_samples_offset(page, samples);
        input->coded_at = state->ifd.at;
    }
    return count_scratch(input, error);
}

static bool describe_stack(FvInput *input, FvError *error)
{
    Tiff *state = input->state;
    const FvTiffPage *page = &state->page;
    FvImage samples = state->samples;
    bool is_raw = state->colors == AS_THEY_ARE && page->bits % 8 == 0 &&
                  (!page->is_planar || samples.channels == 1) &&
                  (samples.alpha == FV_NO_ALPHA || state->alpha_channel == samples.channels - 1);
    FvNumberFormat format = page->format;
    format.swapped = format.bytes > 1 && TIFFIsByteSwapped(page->tiff);
    state->stack.format = format;
    input->coded_at = 0;
    input->scratch_bytes += fv_image_bytes(input->stored);
    return fv_tiff_describe_stack(input, &state->stack, state->ifd, is_raw, error);
}

/* A DICOM file may begin as a TIFF does, and be a whole one too, or not. */
static bool open_tiff(FvInput *input, FvError *error)
{
    if (read_header(input, error))
        return !fv_is_stack(((const Tiff *)input->state)->stack.layout) ||
               describe_stack(input, error);
    if (error->status == FV_UNUSABLE && !error->parameter[0] &&
        FV_HAS_MARK(input->file, 128, "DICM")) {
        *error = (FvError){0};
        fv_refuse_unknown(input->file, error);
    }
    return false;
}

/* ---- The pixels ---- */

/* Asking for the file's own orientation keeps libtiff from flipping anything. */
static bool read_by_libtiff(FvInput *input, FvImage packed)
{
    const FvTiffPage *page = &((const Tiff *)input->state)->page;
    if (!TIFFReadRGBAImageOriented(page->tiff, packed.width, packed.height, packed.data,
                                   input->metadata.orientation, true) ||
        page->file.complaint[0])
        return false;
    fv_tiff_unpack(input->stored, packed.data);
    return true;
}

static bool read_colors(FvInput *input, FvImage samples, const FvCancelToken *cancel,
                        FvError *error)
{
    const Tiff *state = input->state;
    if (state->colors == BY_LIBTIFF)
        return read_by_libtiff(input, samples);
    if (!fv_tiff_read_samples(&state->page, samples, input->device->host_pool, cancel, error))
        return false;
    if (samples.alpha != FV_NO_ALPHA)
        fv_tiff_move_alpha_last(samples, state->alpha_channel);
    if (samples.alpha == FV_PREMULTIPLIED && (state->colors == CMYK || state->colors == LAB))
        fv_tiff_unpremultiply(samples, state->colors == LAB);
    if (state->colors == INVERTED)
        fv_tiff_invert(samples, state->page.format.kind != FV_FLOAT);
    if (state->colors == CMYK)
        fv_tiff_mix_inks(input->stored, samples, input->metadata.profile);
    if (state->colors == LAB)
        return fv_tiff_convert_lab(input->stored, samples, error);
    return state->colors != PALETTE ||
           fv_tiff_look_up(state->page.tiff, input->stored, samples, state->page.bits);
}

static bool decode_tiff(FvInput *input, const FvCancelToken *cancel, FvError *error)
{
    const Tiff *state = input->state;
    if (fv_is_stack(state->stack.layout))
        return fv_tiff_decode_stack(input, &state->stack, cancel, error);
    FvPool *pool = input->device->host_pool;
    void *pixels = fv_input_pixels(input, error);
    void *scratch = state->colors >= PALETTE
                        ? fv_take_memory(pool, fv_image_bytes(state->samples), error)
                        : NULL;
    FvImage samples = fv_interleaved(state->samples, scratch ? scratch : pixels);
    bool done = !fv_failed(error) && read_colors(input, samples, cancel, error);
    fv_pool_free(pool, scratch);
    return done ? fv_tiff_verify_checksums(input, state->page.tiff, cancel, error)
                : refuse(input, error);
}

static void close_tiff(FvInput *input)
{
    Tiff *state = input->state;
    fv_tiff_close_stack(&state->stack);
    if (state->page.tiff)
        TIFFClose(state->page.tiff);
}

const FvReader fv_tiff_reader = {.state_size = sizeof(Tiff),
                                 .open = open_tiff,
                                 .decode = decode_tiff,
                                 .close = close_tiff,
                                 .fast_path = &fv_tiff_fast_path};
