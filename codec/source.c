/* Takes a file through the phases of reading, and does what all readers have in common. */
#include "codec/format.h"
#include "codec/sandbox/remote.h"
#include "core/arena.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *title(const FvSource *source)
{
    return fv_format_info(source->header.format)->title;
}

bool fv_source_damaged(const FvSource *source, FvError *error, const char *format, ...)
{
    char cause[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return fv_fail(error, FV_UNUSABLE, "The %s file is damaged: %s. Send an intact copy.",
                   title(source), cause);
}

bool fv_source_truncated(const FvSource *source, FvError *error)
{
    return fv_fail(error, FV_UNUSABLE,
                   "The %s file is truncated: it ends too soon, after %zu bytes. Send all of it.",
                   title(source), source->file.size);
}

void fv_source_warn(FvSource *source, const char *warning)
{
    if (!source->header.warning)
        source->header.warning = warning;
}

bool fv_source_describe(FvSource *source, int64_t width, int64_t height, int64_t channels,
                        FvType type, FvError *error)
{
    if (width < 1 || height < 1 || channels < 1)
        return fv_fail(error, FV_UNUSABLE,
                       "The %s file has no pixels: its size is %" PRId64 " by %" PRId64
                       " by %" PRId64 ". Send one that is not empty.",
                       title(source), width, height, channels);
    size_t limit = FV_MIN(source->options.max_pixels, (size_t)INT32_MAX);
    if (width > FV_MAX_SIDE || height > FV_MAX_SIDE || (size_t)(width * height) > limit)
        return fv_fail(error, FV_TOO_LARGE,
                       "The %s file has %" PRId64 " by %" PRId64 " pixels, and the limit is %zu "
                       "in all. Send a smaller image, or raise the daemon's max-pixels setting.",
                       title(source), width, height, limit);
    if (channels > FV_MAX_CHANNELS)
        return fv_fail(error, FV_UNUSABLE,
                       "The %s file has %" PRId64 " channels, and the limit is %d. Send fewer; an "
                       "array's axes must be height, width and channels, in that order.",
                       title(source), channels, FV_MAX_CHANNELS);

    source->stored = fv_interleaved(fv_shape((int)width, (int)height, (int)channels, type), NULL);
    source->stored.alpha = channels == 2 || channels == 4 ? FV_STRAIGHT : FV_NO_ALPHA;
    return true;
}

bool fv_source_refuse_pages(const FvSource *source, FvError *error)
{
    int count = source->header.page_count;
    return fv_fail_parameter(
        error, FV_UNUSABLE, "page",
        "The %s file has %d pages or frames. Choose one with page=0 to page=%d, "
        "or take each in turn with page=all.%s",
        title(source), count, count - 1,
        source->header.timing.is_timed ? " With format=webp or format=gif, it stays an animation."
                                       : "");
}

int fv_source_choose_page(FvSource *source, int page_count, FvError *error)
{
    int page = source->options.page;
    source->header.page_count = page_count;
    bool may_animate = source->options.may_animate && source->header.timing.is_timed;
    if (page == FV_ONLY_PAGE && page_count > 1 && !may_animate && !source->options.takes_first_page)
        fv_source_refuse_pages(source, error);
    else if (page >= page_count)
        fv_fail_parameter(error, FV_UNUSABLE, "page",
                          "The %s file has no page %d. Pages count from 0, and its last is %d.",
                          title(source), page, page_count - 1);
    else
        return FV_MAX(page, 0);
    return -1;
}

void fv_source_keep_profile(FvSource *source, FvBytes profile)
{
    free(source->profile_copy);
    bool fits = profile.size > 0 && profile.size <= FV_MAX_PROFILE_BYTES;
    source->profile_copy = fits ? malloc(profile.size) : NULL;
    source->metadata.profile = (FvBytes){0};
    if (source->profile_copy)
        source->metadata.profile =
            (FvBytes){memcpy(source->profile_copy, profile.data, profile.size), profile.size};
}

void *fv_source_pixels(FvSource *source, FvError *error)
{
    if (!source->pixels)
        source->pixels =
            fv_take_memory(source->device->host_pool, fv_image_bytes(source->stored), error);
    source->stored.data = source->pixels;
    return source->pixels;
}

static bool take_samples(FvSource *source, const uint8_t *samples, FvError *error)
{
    if ((uintptr_t)samples % fv_type_size(source->stored.type) == 0)
        source->stored.data = (void *)samples; /* an input is never written */
    else if (fv_source_pixels(source, error))
        memcpy(source->pixels, samples, fv_image_bytes(source->stored));
    return source->stored.data != NULL;
}

bool fv_source_take_numbers(FvSource *source, const uint8_t *numbers, FvNumberFormat format,
                            FvError *error)
{
    FvType type = source->stored.type;
    if (fv_numbers_are_native(format, type))
        return take_samples(source, numbers, error);
    void *pixels = fv_source_pixels(source, error);
    if (pixels)
        fv_numbers_convert(pixels, type, numbers, format, fv_sample_count(source->stored));
    return pixels != NULL;
}

FvImage fv_source_upload(FvSource *source, FvExec *x)
{
    return fv_upload(x, source->stored);
}

static bool may_have_alpha(FvImage image)
{
    return (image.channels == 2 || image.channels == 4) && image.type != FV_C64;
}

/* The pixels as steps get them: upright, and with the user's word on their alpha. */
static FvImage as_read(const FvSource *source, FvImage stored)
{
    FvYesNo has_alpha = source->options.has_alpha;
    if (source->options.is_part && !fv_format_holds_arrays(source->header.format))
        has_alpha = FV_UNSPECIFIED;
    if (has_alpha == FV_NO)
        stored.alpha = FV_NO_ALPHA;
    else if (has_alpha == FV_YES && stored.alpha == FV_NO_ALPHA && may_have_alpha(stored))
        stored.alpha = FV_STRAIGHT;
    return fv_upright(stored, source->metadata.orientation);
}

static void describe_samples(const FvSource *source, FvDescription *description)
{
    FvType type = source->stored.type;
    description->is_array = fv_format_holds_arrays(source->header.format);
    if (type == FV_U8 || type == FV_U16) {
        int widest = source->numbers == FV_BOOLEAN ? 1 : type == FV_U8 ? UINT8_MAX : UINT16_MAX;
        description->full_scale = source->full_scale ? source->full_scale : widest;
        description->is_bounded = true;
        /* The counts of one bit are 0 and 1 anyway, and a reply should show them. */
        description->wants_counts = source->options.in_counts && description->full_scale > 1;
    } else {
        description->meaning = type == FV_F32 ? FV_UNDETERMINED : FV_QUANTITY;
    }
}

/* A drawing's groups, masks and filters each take a layer of its size. */
size_t fv_source_scratch(const FvSource *source)
{
    return source->scratch_bytes +
           (source->reader->is_vector ? 10 * fv_image_bytes(source->stored) : 0);
}

static void fill_header(FvSource *source)
{
    if (source->options.ignores_orientation && !source->options.is_part)
        source->metadata.orientation = 0;
    source->header.shape = as_read(source, source->stored);
    describe_samples(source, &source->header.description);
    source->header.shape.data = NULL;
    source->color.sandbox = source->options.sandbox;
    source->header.description.color = fv_file_color_open(
        &source->color, &source->metadata, source->stored, source->device->host_pool);
    fv_metadata_describe(&source->metadata, &source->header.description);
    source->header.host_bytes =
        fv_image_bytes(source->stored) + fv_source_scratch(source) + source->canvas_bytes;
    if (source->remote)
        source->header.host_bytes += fv_remote_host_bytes(source);
}

static bool open_reader(FvSource *source, FvError *error)
{
    const FvReader *reader = source->reader;
    if (source->options.sandbox && fv_format_info(source->header.format)->sandboxes_reader)
        return fv_remote_attach(source, error) && fv_remote_open(source, error);
    source->state = calloc(1, FV_MAX(reader->state_size, 1));
    if (!source->state)
        return fv_out_of_memory(error);
    if (!reader->open(source, error))
        return false;
    return !source->options.sandbox || !reader->needs_sandbox || !reader->needs_sandbox(source) ||
           fv_remote_attach(source, error);
}

static bool read_header(FvSource *source, FvError *error)
{
    source->header.format = fv_sniff(source->file);
    source->reader = fv_format_info(source->header.format)->reader;
    if (!source->reader && source->header.format != FV_FORMAT_DEFAULT)
        return fv_refuse_unbuilt(source->header.format, error);
    if (!source->reader) {
        fv_refuse_unknown(source->file, error);
        return false;
    }
    if (!open_reader(source, error))
        return false;
    if (source->header.page_count == 0 && fv_source_choose_page(source, 1, error) < 0)
        return false;
    fill_header(source);
    return true;
}

FvSource *fv_source_open(FvDevice *device, FvBytes file, const FvReadOptions *options,
                         FvError *error)
{
    FvSource *source = malloc(sizeof *source);
    if (!source) {
        fv_out_of_memory(error);
        return NULL;
    }
    *source = (FvSource){.device = device, .file = file, .options = *options, .shrink = 1};
    /* The first page walks the file again, and so gives its warnings. */
    if (options->cursor && options->page > 0)
        source->index = options->cursor->index;
    if (read_header(source, error)) {
        if (options->cursor)
            options->cursor->index = source->index;
        return source;
    }
    fv_explain_mangling(file, error);
    fv_source_close(source);
    return NULL;
}

const FvHeader *fv_source_header(const FvSource *source)
{
    return &source->header;
}

/* An odd size leaves a half-covered last pixel, which a flip would bring to the top or the left. */
static bool can_halve(const FvSource *source)
{
    bool is_even = source->stored.width % 2 == 0 && source->stored.height % 2 == 0;
    return source->shrink < source->max_shrink && (is_even || source->metadata.orientation <= 1);
}

/* A result that is cut out of a long, thin drawing may need more than the limit allows. */
static FvReduction redraw(FvSource *source, FvResampling resampling)
{
    FvImage own = source->stored;
    double width = own.width / resampling.x, height = own.height / resampling.y;
    double excess = fmax(sqrt(width * height / (double)source->options.max_pixels),
                         fmax(width, height) / INT16_MAX);
    if (excess > 1) {
        width = floor(width / excess);
        height = floor(height / excess);
    }
    source->stored = fv_interleaved(
        fv_resized(own, (int)fmax(round(width), 1), (int)fmax(round(height), 1)), NULL);
    fill_header(source);
    return (FvReduction){.width = own.width, .height = own.height, .is_redrawn = true};
}

FvReduction fv_source_fit(FvSource *source, FvResampling resampling)
{
    source->resampling = resampling;
    if (source->reader->is_vector && resampling.x > 0 && resampling.y > 0)
        return redraw(source, resampling);
    /* A decoder's reduction is a poor filter, so the resize keeps at least a halving to do. */
    double limit = fmin(resampling.x, resampling.y) / 2;
    FvImage upright = source->header.shape;
    while (2 * source->shrink <= limit && can_halve(source)) {
        FvImage full = source->stored;
        source->stored = fv_interleaved(
            fv_resized(full, FV_DIV_UP(full.width, 2), FV_DIV_UP(full.height, 2)), NULL);
        source->shrink *= 2;
    }
    fill_header(source);
    return (FvReduction){source->shrink, upright.width, upright.height, false};
}

static bool decode(FvSource *source, const FvCancelToken *cancel, FvError *error)
{
    if (source->samples_at)
        return take_samples(source, source->file.data + source->samples_at, error);
    if (source->remote)
        return fv_remote_decode(source, error);
    FvPageCursor *cursor = source->options.cursor;
    if (cursor && source->canvas_bytes && !cursor->canvas)
        cursor->canvas = fv_take_memory(source->device->host_pool, source->canvas_bytes, error);
    source->canvas = cursor ? cursor->canvas : NULL;
    return !fv_failed(error) && source->reader->decode(source, cancel, error);
}

bool fv_source_decode(FvSource *source, const FvCancelToken *cancel, FvError *error)
{
    bool done = fv_cancel_check(cancel, error) && decode(source, cancel, error);
    if (source->options.cursor)
        source->options.cursor->index = source->index;
    return done;
}

FvImage fv_source_load(FvSource *source, FvExec *x)
{
    bool has_load = source->reader->load && !source->remote;
    FvImage stored = has_load ? source->reader->load(source, x) : fv_source_upload(source, x);
    return as_read(source, stored);
}

void fv_source_close(FvSource *source)
{
    if (!source)
        return;
    if (source->state && source->reader->close)
        source->reader->close(source);
    fv_remote_detach(source);
    fv_pool_free(source->device->host_pool, source->pixels);
    fv_file_color_close(&source->color);
    free(source->profile_copy);
    free(source->state);
    free(source);
}

void fv_page_cursor_close(FvPageCursor *cursor, FvDevice *device)
{
    fv_pool_free(device->host_pool, cursor->canvas);
    fv_remote_close_cursor(cursor);
    *cursor = (FvPageCursor){0};
}
