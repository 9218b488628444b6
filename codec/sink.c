/* Settles a result's format and depth, and takes it through the phases of writing. */
#include "codec/format.h"
#include "codec/metadata/credits.h"
#include "codec/sandbox/remote.h"
#include "codec/stack.h"
#include "core/arena.h"
#include "core/axes.h"

#include <math.h>
#include <stdlib.h>

/* AVIF has another scale, on which this looks as good. */
enum { DEFAULT_QUALITY = 85, DEFAULT_AVIF_QUALITY = 65, MAX_IMAGE_CHANNELS = 4 };

static int depth_of(FvType type)
{
    return type == FV_U8 ? 8 : type == FV_U16 ? 16 : 32;
}

static FvType type_of(int depth)
{
    return depth <= 8 ? FV_U8 : depth == 16 ? FV_U16 : FV_F32;
}

/* Channels that an image file cannot hold, or the last of which it would take for alpha. */
static bool has_data_channels(FvImage shape)
{
    return shape.channels > MAX_IMAGE_CHANNELS || fv_color_count(shape) % 2 == 0;
}

/* The depth that loses nothing of this result. A camera's 16-bit counts leave no room for peaks. */
static int natural_depth(const FvHeader *header, const FvWriteOptions *options)
{
    bool is_data = header->format == FV_FORMAT_TIFF || header->format == FV_FORMAT_NPY;
    int depth = depth_of(header->shape.type);
    return (depth == 16 || fv_is_stack(header->description.axes)) && is_data && options->has_peaks
               ? 32
               : depth;
}

/* PNG, unless it would lose what the input has or the user asks for. Whether the steps leave a
 * sound one shows only in a dry run, so `is_sound` is true before that. */
static FvFormat default_format(const FvHeader *header, const FvWriteOptions *options, bool is_sound)
{
    if (fv_format_holds_sound(header->format))
        return is_sound ? FV_FORMAT_WAV : FV_FORMAT_NPY;
    if (fv_is_stack(header->description.axes))
        return FV_FORMAT_TIFF;
    bool needs_floats = (options->depth ? options->depth : natural_depth(header, options)) == 32;
    if (!needs_floats && header->shape.kind != FV_SIGNAL && !has_data_channels(header->shape))
        return FV_FORMAT_PNG;
    return fv_format_holds_arrays(header->format) ? header->format : FV_FORMAT_TIFF;
}

static FvDelivery choose_delivery(const FvSink *sink, const FvHeader *header)
{
    if (fv_format_holds_sound(sink->options.format)) /* a default refuses no result */
        return (FvDelivery){.form = sink->is_by_default ? FV_DELIVER_NUMBERS : FV_DELIVER_SOUND,
                            .type = FV_F32};
    bool is_array = fv_format_holds_arrays(sink->options.format);
    int most = sink->writer->max_depth;
    int asked = sink->options.depth;
    int depth = asked ? asked : is_array ? 32 : FV_MIN(natural_depth(header, &sink->options), most);
    bool is_data =
        has_data_channels(header->shape) || (fv_is_stack(header->description.axes) && !asked);
    bool as_numbers = is_array || depth == 32 || (most == 32 && is_data);
    bool is_bilevel = depth == 1;
    return (FvDelivery){
        .form = as_numbers && !is_bilevel ? FV_DELIVER_NUMBERS : FV_DELIVER_IMAGE,
        .type = type_of(depth),
        .kernel_type = type_of(asked ? asked : FV_MIN(16, most)),
        .keeps_alpha = sink->writer->keeps_alpha && !is_bilevel,
        .color_tags = sink->writer->color_tags,
        .to_srgb = sink->options.to_srgb || is_bilevel || (!is_array && !sink->writer->color_tags),
        .is_lossy = sink->options.format == FV_FORMAT_JPEG ||
                    sink->options.format == FV_FORMAT_WEBP ||
                    sink->options.format == FV_FORMAT_AVIF,
        .charts = most < 32,
        .is_planar = sink->options.layout == FV_LAYOUT_CHW,
        .is_half = sink->options.dtype == FV_DTYPE_FLOAT16,
        .stacking = sink->writer->stacking,
    };
}

static bool settle(FvSink *sink, FvError *error)
{
    FvWriteOptions *options = &sink->options;
    const FvHeader *header = fv_input_header(sink->input);
    sink->is_by_default = options->format == FV_FORMAT_DEFAULT;
    if (sink->is_by_default)
        options->format = default_format(header, options, true);
    if (options->quality == 0)
        options->quality =
            options->format == FV_FORMAT_AVIF ? DEFAULT_AVIF_QUALITY : DEFAULT_QUALITY;

    const FvFormatInfo *format = fv_format_info(options->format);
    sink->writer = options->format == FV_FORMAT_TIFF && fv_is_stack(header->description.axes)
                       ? &fv_tiff_stack_writer
                       : format->writer;
    if (!sink->writer && fv_format_is_reply(options->format))
        return fv_refuse_unbuilt(options->format, error);
    if (!sink->writer)
        return fv_fail_parameter(
            error, FV_BAD_REQUEST, "format",
            "The daemon does not write %s. Ask for png, jpeg, webp, avif, gif, tiff, npy, "
            "csv, wav or flac.",
            format->title);
    if (options->depth == 24 && !fv_format_holds_sound(options->format))
        return fv_fail_parameter(error, FV_BAD_REQUEST, "depth",
                                 "depth=24 is for WAV and FLAC. It counts the bits of one sample, "
                                 "so 24-bit color is depth=8.");
    if (options->depth > sink->writer->max_depth)
        return fv_fail_parameter(error, FV_BAD_REQUEST, "depth",
                                 "%s holds at most %d bits a sample. For depth=%d, ask for format "
                                 "%stiff or npy.",
                                 format->title, sink->writer->max_depth, options->depth,
                                 options->format == FV_FORMAT_FLAC ? "wav, "
                                 : options->depth == 16            ? "png, "
                                                                   : "");
    if (options->layout && fv_is_stack(header->description.axes))
        return fv_fail_parameter(error, FV_UNUSABLE, "layout",
                                 "A stack keeps the order of its axes, here %s. Leave layout out.",
                                 header->description.axes.letters);
    if (options->depth == 1 && sink->writer->stacking == FV_HOLDS_PAGES)
        return fv_fail_parameter(error, FV_UNUSABLE, "depth",
                                 "ImageJ's and OME's stacks have no depth=1. Ask for depth=8 and "
                                 "compression=small.");
    if (options->depth == 1 && !sink->writer->has_bilevel)
        return fv_fail_parameter(error, FV_BAD_REQUEST, "depth",
                                 "%s has no depth=1. Ask for format png or tiff.", format->title);
    sink->delivery = choose_delivery(sink, header);
    sink->sandbox = format->sandboxes_writer ? sink->input->options.sandbox : NULL;
    sink->is_one_of_pages = sink->input->options.all_pages;
    if (options->keeps_credits)
        fv_credits_read(sink->input->file, header->format, &sink->metadata.credits);
    sink->state = fv_calloc(sink->writer->state_size, error);
    return sink->state != NULL;
}

FvSink *fv_sink_open(FvDevice *device, const FvWriteOptions *options, const FvInput *input,
                     FvError *error)
{
    FvSink *sink = fv_calloc(sizeof *sink, error);
    if (!sink)
        return NULL;
    *sink = (FvSink){
        .device = device, .options = *options, .file.pool = device->host_pool, .input = input};
    if (settle(sink, error))
        return sink;
    fv_sink_close(sink);
    return NULL;
}

FvFormat fv_sink_format(const FvSink *sink)
{
    return sink->options.format;
}

FvFormat fv_sink_due_format(const FvSink *sink)
{
    return sink->is_by_default
               ? default_format(fv_input_header(sink->input), &sink->options, sink->is_sound)
               : sink->options.format;
}

int fv_sink_quality(const FvSink *sink)
{
    return sink->options.quality;
}

size_t fv_sink_clipped(const FvSink *sink)
{
    return sink->clipped;
}

FvDelivery fv_sink_delivery(const FvSink *sink)
{
    return sink->delivery;
}

static bool can_hold(const FvSink *sink, FvImage image, FvError *error)
{
    const char *title = fv_format_info(sink->options.format)->title;
    if (fv_is_volume(image) && sink->writer->stacking == FV_HOLDS_ONE_PLANE)
        return fv_fail_parameter(error, FV_UNUSABLE, "format",
                                 "The result is a volume of %d planes, and %s holds one. Ask for "
                                 "format=tiff or npy, or end with the step project or slice.",
                                 image.depth, title);
    if (FV_MAX(image.width, image.height) > sink->writer->max_side)
        return fv_fail_parameter(error, FV_UNUSABLE, "format",
                                 "The result is %d by %d pixels, and %s holds at most %d a side. "
                                 "Resize it, or ask for format=tiff.",
                                 image.width, image.height, title, sink->writer->max_side);
    return true;
}

void fv_sink_download(FvSink *sink, FvExec *x, FvImage image)
{
    if (!fv_is_live(x))
        return;
    sink->pixels.data =
        sink->sandbox ? fv_remote_take_pixels(sink, x->error)
                      : fv_take_memory(sink->device->host_pool, fv_image_bytes(image), x->error);
    fv_download(x, sink->pixels.data, image);
}

bool fv_sink_is_time_lapse(const FvSink *sink)
{
    return sink->writer->stacking != FV_HOLDS_ONE_PLANE && sink->input->options.all_pages &&
           fv_is_stack(sink->input->header.description.axes);
}

int fv_sink_time_points(const FvSink *sink)
{
    return fv_sink_is_time_lapse(sink) ? sink->input->header.page_count : 1;
}

int fv_sink_time(const FvSink *sink)
{
    return fv_sink_is_time_lapse(sink) ? fv_input_time(sink->input) : 0;
}

/* As in the input, less a time axis of which one point was chosen, and a channel axis that the
 * steps have left one of. */
static FvStack stack_to_write(const FvSink *sink, FvImage image, FvAxes layout)
{
    const FvHeader *header = &sink->input->header;
    FvStack stack = sink->input->metadata.stack;
    bool has_time = fv_has_axis(stack.axes, 't') &&
                    (fv_sink_is_time_lapse(sink) || sink->input->options.page == FV_ONLY_PAGE);
    stack.layout = fv_is_stack(layout) ? layout : (FvAxes){"tyxc"};
    if (sink->writer->stacking == FV_HOLDS_ANY_ORDER)
        stack.axes = stack.layout;
    if (image.channels != header->shape.channels)
        memset(stack.channel_names, 0, sizeof stack.channel_names);
    if (!has_time)
        stack.axes = fv_without_axis(stack.axes, 't');
    if (image.channels == 1 && (header->shape.channels > 1 || !fv_is_stack(layout)))
        stack.axes = fv_without_axis(stack.axes, 'c');
    return stack;
}

FvAxes fv_sink_axes(const FvSink *sink)
{
    return sink->metadata.stack.axes;
}

void fv_sink_store(FvSink *sink, FvExec *x, FvImage image)
{
    if (fv_failed(x->error) || !can_hold(sink, image, x->error))
        return;
    sink->pixels = fv_interleaved(image, NULL);
    FvCredits credits = sink->metadata.credits;
    sink->metadata = fv_metadata_of(image, &x->description);
    if (sink->options.depth == 1)
        x->scaling.scale *= UINT8_MAX;
    sink->metadata.scaling = x->scaling;
    sink->metadata.credits = credits;
    if (sink->writer->stacking != FV_HOLDS_ONE_PLANE &&
        fv_is_stack(sink->input->header.description.axes))
        sink->metadata.stack = stack_to_write(sink, image, x->description.axes);
    sink->is_from_array = x->description.is_array;
    sink->is_sound = fv_is_sound(image, &x->description);
    int colors = sink->metadata.has_spares ? 3 : fv_color_count(image);
    if (x->description.color)
        fv_tag_colors(&sink->metadata, x->description.color, colors, x->error);
    if (sink->writer->store)
        sink->writer->store(sink, x, image);
    else
        fv_sink_download(sink, x, image);
}

size_t fv_sink_host_bytes(const FvSink *sink)
{
    size_t bytes = sink->pixels.channels ? sink->writer->host_bytes(sink) : 0;
    return bytes + FV_MIN(bytes, (size_t)sink->options.max_bytes); /* the best file so far */
}

static void drop_pixels(FvSink *sink)
{
    if (sink->sandbox)
        fv_remote_drop_pixels(sink);
    else
        fv_pool_free(sink->device->host_pool, sink->pixels.data);
    sink->pixels.data = NULL;
}

static bool encode(FvSink *sink, const FvCancelToken *cancel, FvError *error)
{
    return fv_cancel_check(cancel, error) &&
           (sink->shared ? fv_remote_encode(sink, error)
                         : sink->writer->encode(sink, cancel, error));
}

static bool is_too_large(const FvSink *sink)
{
    return sink->options.max_bytes && sink->file.size > (size_t)sink->options.max_bytes;
}

/* Bisects for the highest quality that fits, and leaves its file, or that of quality 1. */
static bool lower_quality(FvSink *sink, const FvCancelToken *cancel, FvError *error)
{
    FvBuffer best = {.pool = sink->file.pool};
    int fits = 0, too_high = sink->options.quality;
    while (too_high - fits > 1) {
        sink->options.quality = (fits + too_high) / 2;
        sink->file.size = 0;
        if (!encode(sink, cancel, error))
            break;
        if (is_too_large(sink)) {
            too_high = sink->options.quality;
            continue;
        }
        fits = sink->options.quality;
        best.size = 0;
        if (!fv_buffer_append(&best, sink->file.data, sink->file.size, error))
            break;
    }
    fv_buffer_free(fits ? &sink->file : &best);
    if (fits) {
        sink->file = best;
        sink->options.quality = fits;
    }
    return !fv_failed(error);
}

/* By default as many bits as the input had, unless integers would clip where floats can be had. */
static void settle_sound_depth(FvSink *sink)
{
    const float *samples = sink->pixels.data;
    size_t beyond = 0;
    for (size_t i = 0, count = fv_sample_count(sink->pixels); i < count; i++)
        beyond += !(fabsf(samples[i]) <= 1);
    int own = sink->input->metadata.sound_bits, *depth = &sink->options.depth;
    if (!*depth && sink->options.format == FV_FORMAT_FLAC)
        *depth = own == 16 ? 16 : 24;
    else if (!*depth)
        *depth = own && beyond == 0 ? own : 32;
    sink->clipped = *depth < 32 ? beyond : 0;
}

/* An array that is 40 dB too loud holds PCM's counts, as scipy.io.wavfile reads them. */
static bool check_level(const FvSink *sink, FvError *error)
{
    if (!fv_format_holds_sound(sink->options.format) || !sink->is_from_array)
        return true;
    const float *samples = sink->pixels.data;
    for (size_t i = 0, count = fv_sample_count(sink->pixels); i < count; i++)
        if (isfinite(samples[i]) && fabsf(samples[i]) > 100)
            return fv_fail_parameter(error, FV_UNUSABLE, "format",
                                     "Sound runs from -1 to 1, and a sample is %g. Scale it: for "
                                     "16-bit counts, with the step divide:value=32768.",
                                     samples[i]);
    return true;
}

bool fv_sink_encode(FvSink *sink, const FvCancelToken *cancel, FvError *error)
{
    if (fv_format_holds_sound(sink->options.format))
        settle_sound_depth(sink);
    bool done =
        check_level(sink, error) && encode(sink, cancel, error) &&
        (!is_too_large(sink) || !sink->delivery.is_lossy || lower_quality(sink, cancel, error));
    drop_pixels(sink);
    if (done)
        fv_buffer_trim(&sink->file);
    return done;
}

FvBytes fv_sink_file(const FvSink *sink)
{
    return (FvBytes){sink->file.data, sink->file.size};
}

void fv_sink_close(FvSink *sink)
{
    if (!sink)
        return;
    if (sink->state && sink->writer->close)
        sink->writer->close(sink);
    drop_pixels(sink);
    fv_buffer_free(&sink->file);
    free(sink->state);
    free(sink);
}
