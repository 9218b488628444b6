/* Writes a stack as an ImageJ hyperstack or as OME-TIFF. ImageJ needs all samples end to end, which
 * libtiff cannot give. So the directories come first, and each page is one strip behind them. */
#include "codec/bytes.h"
#include "codec/stack.h"
#include "codec/tiff/description.h"
#include "codec/tiff/predictors.h"
#include "codec/tiff/strips.h"
#include "codec/writer.h"
#include "core/arena.h"
#include "core/parallel.h"
#include "core/utf8.h"

#include <ctype.h>
#include <libdeflate.h>
#include <math.h>
#include <stdio.h>
#include <tiff.h>

enum {
    DESCRIPTION_BYTES = 1024 + FV_MAX_CHANNELS * (80 + 5 * FV_MAX_CHANNEL_NAME),
    VALUES_BYTES = DESCRIPTION_BYTES + 2 * FV_MAX_CREDIT + 512, /* but for the profile */
    MOST_ENTRIES = 20,
    DEFLATE_LEVEL = 6,
};

typedef struct {
    const FvSink *sink;
    FvImage page;   /* the shape of each */
    FvAxes order;   /* of the pages: t, z and c, the slowest first */
    int page_count; /* of one time point */
    bool compresses;
    size_t word; /* the size of an offset: 8 in a BigTIFF */
    size_t directories_at, directory_bytes, head_bytes;
} Plan;

static size_t strip_bound(const Plan *plan)
{
    size_t size = fv_image_bytes(plan->page);
    return plan->compresses ? libdeflate_zlib_compress_bound(NULL, size) : size;
}

static int length_along(const Plan *plan, char axis)
{
    return axis == 't'   ? fv_sink_time_points(plan->sink)
           : axis == 'c' ? plan->sink->pixels.channels / plan->page.channels
                         : plan->sink->pixels.depth;
}

static Plan plan_of(const FvSink *sink)
{
    const FvStack *stack = &sink->metadata.stack;
    Plan plan = {sink, fv_deepened(sink->pixels, 1),
                 .compresses = sink->options.compression == FV_COMPRESS_SMALL};
    if (fv_axis_index(stack->layout, 'c') < fv_axis_index(stack->layout, 'x'))
        plan.page = fv_channel(plan.page, 0);
    FvAxes order = stack->is_ome ? stack->axes : (FvAxes){""};
    order = fv_without_axis(fv_without_axis(order, 'y'), 'x');
    plan.order = fv_with_axis(fv_with_axis(fv_with_axis(order, 't'), 'z'), 'c');
    plan.page_count = length_along(&plan, 'z') * length_along(&plan, 'c');

    size_t all_pages = (size_t)plan.page_count * length_along(&plan, 't');
    plan.directories_at = FV_ROUND_UP(VALUES_BYTES + sink->metadata.profile.size, 8);
    for (plan.word = 4;; plan.word = 8) {
        plan.directory_bytes = 16 + MOST_ENTRIES * (4 + 2 * plan.word);
        plan.head_bytes = FV_ROUND_UP(plan.directories_at + all_pages * plan.directory_bytes, 64);
        if (plan.word == 8 || plan.head_bytes + all_pages * strip_bound(&plan) <= UINT32_MAX)
            return plan;
    }
}

/* ---- The description ---- */

static double spacing_of(double dpi)
{
    return dpi > 0 ? FV_MICROMETERS_PER_INCH / dpi : 0;
}

/* A rational of 32 bits holds pixels in a micrometer down to a size of a few meters. */
static bool is_geographic(const FvMetadata *metadata)
{
    return spacing_of(metadata->dpi_x) > 1e5;
}

static void describe_for_imagej(const Plan *plan, char *text)
{
    const FvMetadata *metadata = &plan->sink->metadata;
    int channels = length_along(plan, 'c'), slices = length_along(plan, 'z');
    int frames = length_along(plan, 't');
    text += sprintf(text, FV_IMAGEJ_MARK "1.11a\nimages=%zu\n", (size_t)plan->page_count * frames);
    if (channels > 1)
        text += sprintf(text, "channels=%d\nmode=composite\n", channels);
    if (slices > 1)
        text += sprintf(text, "slices=%d\n", slices);
    if (frames > 1)
        text += sprintf(text, "frames=%d\n", frames);
    text = stpcpy(text, "hyperstack=true\n");
    /* Without a spacing, ImageJ would take planes to be one unit apart. */
    if (metadata->is_calibrated)
        text += sprintf(text, "unit=%s\nspacing=%.12g\n", is_geographic(metadata) ? "m" : "um",
                        metadata->z_spacing / (is_geographic(metadata) ? 1e6 : 1));
    if (metadata->stack.interval > 0)
        text += sprintf(text, "finterval=%.12g\n", metadata->stack.interval);
    if (metadata->scaling.scale != 0) /* a straight line */
        sprintf(text, "cf=0\nc0=%.17g\nc1=%.17g\nvunit=value\n", metadata->scaling.offset,
                metadata->scaling.scale);
}

static char *put_name(char *text, const char *name)
{
    FvBytes bytes = {(const uint8_t *)name, strnlen(name, FV_MAX_CHANNEL_NAME)};
    size_t size = fv_valid_utf8_size(bytes);
    if (size == 0)
        return text;
    text = stpcpy(text, " Name=\"");
    for (size_t i = 0; i < size; i++)
        if (strchr("&<>\"", name[i]))
            text += sprintf(text, "&#%d;", name[i]);
        else if (bytes.data[i] >= ' ')
            *text++ = name[i];
    return stpcpy(text, "\"");
}

static void describe_for_ome(const Plan *plan, char *text)
{
    static const char *const types[] = {[FV_U8] = "uint8",
                                        [FV_U16] = "uint16",
                                        [FV_F32] = "float",
                                        [FV_I32] = "int32",
                                        [FV_C64] = "complex"};
    const FvMetadata *metadata = &plan->sink->metadata;
    FvImage image = plan->sink->pixels;
    const char *order = plan->order.letters;
    text +=
        sprintf(text,
                "<?xml version=\"1.0\" encoding=\"UTF-8\"?>"
                "<OME xmlns=\"http://www.openmicroscopy.org/Schemas/OME/2016-06\" "
                "Creator=\"Fovea\"><Image ID=\"Image:0\"><Pixels ID=\"Pixels:0\" "
                "DimensionOrder=\"XY%c%c%c\" Type=\"%s\" SizeX=\"%d\" SizeY=\"%d\" "
                "SizeZ=\"%d\" SizeC=\"%d\" SizeT=\"%d\"",
                toupper(order[2]), toupper(order[1]), toupper(order[0]), types[image.type],
                image.width, image.height, image.depth, image.channels, length_along(plan, 't'));
    const double sizes[] = {spacing_of(metadata->dpi_x), spacing_of(metadata->dpi_y),
                            metadata->z_spacing};
    for (int axis = 0; metadata->is_calibrated && axis < FV_SPATIAL_AXES; axis++)
        if (sizes[axis] > 0)
            text += sprintf(text, " PhysicalSize%c=\"%.12g\" PhysicalSize%cUnit=\"&#181;m\"",
                            "XYZ"[axis], sizes[axis], "XYZ"[axis]);
    if (metadata->stack.interval > 0)
        text += sprintf(text, " TimeIncrement=\"%.12g\" TimeIncrementUnit=\"s\"",
                        metadata->stack.interval);
    text = stpcpy(text, ">");
    for (int c = 0; c < length_along(plan, 'c'); c++) {
        text += sprintf(text, "<Channel ID=\"Channel:0:%d\" SamplesPerPixel=\"%d\"", c,
                        plan->page.channels);
        text = stpcpy(put_name(text, metadata->stack.channel_names[c]), "/>");
    }
    sprintf(text, "<TiffData IFD=\"0\" PlaneCount=\"%zu\"/></Pixels></Image></OME>",
            (size_t)plan->page_count * length_along(plan, 't'));
}

/* ---- The directories ---- */

static uint8_t *put(uint8_t *at, uint64_t number, size_t size)
{
    return (FV_HOST_IS_BIG_ENDIAN ? fv_put_be : fv_put_le)(at, number, size);
}

/* One directory as it is written. All have their long values in the same place. */
typedef struct {
    const Plan *plan;
    uint8_t *file, *entry, *values;
    bool is_first;
} Directory;

static void add(Directory *d, int tag, TIFFDataType type, size_t count, const void *values,
                size_t size)
{
    size_t word = d->plan->word;
    uint8_t *field = put(put(put(d->entry, tag, 2), type, 2), count, word);
    d->entry = field + word;
    if (size <= word) {
        memcpy(field, values, size);
        return;
    }
    put(field, d->values - d->file, word);
    if (d->is_first)
        memcpy(d->values, values, size);
    d->values += FV_ROUND_UP(size, 2);
}

static void add_shorts(Directory *d, int tag, int value, int count)
{
    uint16_t values[FV_MAX_CHANNELS];
    for (int i = 0; i < count; i++)
        values[i] = (uint16_t)value;
    add(d, tag, TIFF_SHORT, count, values, count * sizeof *values);
}

static void add_long(Directory *d, int tag, uint64_t value)
{
    uint8_t bytes[8];
    size_t size = value > UINT32_MAX ? 8 : 4;
    put(bytes, value, size);
    add(d, tag, size == 8 ? TIFF_LONG8 : TIFF_LONG, 1, bytes, size);
}

static void add_text(Directory *d, int tag, const char *text)
{
    if (*text)
        add(d, tag, TIFF_ASCII, strlen(text) + 1, text, strlen(text) + 1);
}

static void add_rational(Directory *d, int tag, double value)
{
    double below = fmax(floor(UINT32_MAX / fmax(value, 1)), 1);
    uint32_t parts[] = {(uint32_t)fmin(round(value * below), UINT32_MAX), (uint32_t)below};
    add(d, tag, TIFF_RATIONAL, 1, parts, sizeof parts);
}

static void add_resolution(Directory *d)
{
    const FvMetadata *metadata = &d->plan->sink->metadata;
    int unit = !(metadata->dpi_x > 0)     ? RESUNIT_NONE
               : !metadata->is_calibrated ? RESUNIT_INCH
               : metadata->stack.is_ome   ? RESUNIT_CENTIMETER
                                          : RESUNIT_NONE;
    double micrometers = unit == RESUNIT_INCH         ? FV_MICROMETERS_PER_INCH
                         : unit == RESUNIT_CENTIMETER ? 1e4
                         : is_geographic(metadata)    ? 1e6
                                                      : 1;
    for (int axis = 0; axis < 2; axis++) {
        double spacing = spacing_of(axis ? metadata->dpi_y : metadata->dpi_x);
        add_rational(d, TIFFTAG_XRESOLUTION + axis, spacing > 0 ? micrometers / spacing : 1);
    }
    add_shorts(d, TIFFTAG_RESOLUTIONUNIT, unit, 1);
}

static void add_entries(Directory *d, uint64_t strip_at, uint64_t strip_bytes)
{
    const Plan *plan = d->plan;
    const FvMetadata *metadata = &plan->sink->metadata;
    FvImage page = plan->page;
    add_long(d, TIFFTAG_IMAGEWIDTH, page.width);
    add_long(d, TIFFTAG_IMAGELENGTH, page.height);
    add_shorts(d, TIFFTAG_BITSPERSAMPLE, 8 * (int)fv_type_size(page.type), page.channels);
    add_shorts(d, TIFFTAG_COMPRESSION,
               plan->compresses ? COMPRESSION_ADOBE_DEFLATE : COMPRESSION_NONE, 1);
    add_shorts(d, TIFFTAG_PHOTOMETRIC, page.channels > 1 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK,
               1);
    if (d->is_first) {
        char *text = (char *)d->file + 16;
        (metadata->stack.is_ome ? describe_for_ome : describe_for_imagej)(plan, text);
        d->entry = put(put(put(put(d->entry, TIFFTAG_IMAGEDESCRIPTION, 2), TIFF_ASCII, 2),
                           strlen(text) + 1, plan->word),
                       16, plan->word);
    }
    add_long(d, TIFFTAG_STRIPOFFSETS, strip_at);
    add_shorts(d, TIFFTAG_SAMPLESPERPIXEL, page.channels, 1);
    add_long(d, TIFFTAG_ROWSPERSTRIP, page.height);
    add_long(d, TIFFTAG_STRIPBYTECOUNTS, strip_bytes);
    add_resolution(d);
    add_text(d, TIFFTAG_ARTIST, metadata->credits.creator);
    if (plan->compresses && fv_tiff_has_predictor(page.type))
        add_shorts(d, TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL, 1);
    if (page.channels > 3)
        add_shorts(d, TIFFTAG_EXTRASAMPLES, EXTRASAMPLE_UNASSALPHA, 1);
    add_shorts(d, TIFFTAG_SAMPLEFORMAT, fv_tiff_sample_format(page.type), page.channels);
    add_text(d, TIFFTAG_COPYRIGHT, metadata->credits.copyright);
    FvBytes profile = metadata->profile;
    if (profile.size && page.channels == plan->sink->pixels.channels)
        add(d, TIFFTAG_ICCPROFILE, TIFF_UNDEFINED, profile.size, profile.data, profile.size);
}

/* Of page `index` of a time point, as the pixels have them: by z, and then by channel. */
static void write_directory(const Plan *plan, uint8_t *file, int time, int index, size_t strip_at,
                            size_t strip_bytes)
{
    int channels = length_along(plan, 'c');
    size_t number = 0, count = 1, count_bytes = plan->word == 8 ? 8 : 2;
    for (const char *axis = plan->order.letters; *axis; axis++) {
        number = number * length_along(plan, *axis) + (*axis == 't'   ? time
                                                       : *axis == 'z' ? index / channels
                                                                      : index % channels);
        count *= length_along(plan, *axis);
    }
    size_t at = plan->directories_at + number * plan->directory_bytes;
    Directory d = {plan, file, file + at + count_bytes, file + 16 + DESCRIPTION_BYTES, number == 0};
    add_entries(&d, strip_at, strip_bytes);
    put(file + at, (d.entry - (file + at + count_bytes)) / (4 + 2 * plan->word), count_bytes);
    put(d.entry, number + 1 < count ? at + plan->directory_bytes : 0, plan->word);
}

static void write_header(const Plan *plan, FvBuffer *file)
{
    uint8_t *at = memset(file->data, 0, plan->head_bytes);
    at = put(at, FV_HOST_IS_BIG_ENDIAN ? TIFF_BIGENDIAN : TIFF_LITTLEENDIAN, 2);
    at = put(at, plan->word == 8 ? TIFF_VERSION_BIG : TIFF_VERSION_CLASSIC, 2);
    if (plan->word == 8)
        at = put(put(at, 8, 2), 0, 2);
    put(at, plan->directories_at, plan->word);
    file->size = plan->head_bytes;
}

/* ---- The strips ---- */

typedef struct {
    const Plan *plan;
    const FvCancelToken *cancel;
    uint8_t *room; /* strip_bound for each */
    size_t *sizes; /* 0 for one that was not made */
} Strips;

static void compress_strip(void *context, int index, int worker)
{
    (void)worker;
    const Strips *strips = context;
    const Plan *plan = strips->plan;
    size_t size = fv_image_bytes(plan->page), bound = strip_bound(plan);
    void *samples = (uint8_t *)plan->sink->pixels.data + index * size;
    strips->sizes[index] =
        fv_tiff_deflate(strips->room + index * bound, bound, fv_interleaved(plan->page, samples),
                        DEFLATE_LEVEL, strips->cancel);
}

static bool add_compressed(const Plan *plan, FvBuffer *file, int time, const FvCancelToken *cancel,
                           FvError *error)
{
    Strips strips = {plan, cancel, file->data + file->size,
                     fv_take_memory(file->pool, plan->page_count * sizeof(size_t), error)};
    if (!strips.sizes)
        return false;
    fv_parallel_for(plan->page_count, compress_strip, &strips);
    fv_cancel_check(cancel, error);
    for (int i = 0; i < plan->page_count && (strips.sizes[i] || fv_out_of_memory(error)); i++) {
        memmove(file->data + file->size, strips.room + i * strip_bound(plan), strips.sizes[i]);
        write_directory(plan, file->data, time, i, file->size, strips.sizes[i]);
        file->size += strips.sizes[i];
    }
    fv_pool_free(file->pool, strips.sizes);
    return !fv_failed(error);
}

static bool write_time_point(FvSink *sink, FvBuffer *file, const FvCancelToken *cancel,
                             FvError *error)
{
    Plan plan = plan_of(sink);
    int time = fv_sink_time(sink);
    size_t start = time == 0 ? plan.head_bytes : file->size, size = fv_image_bytes(plan.page);
    if (!fv_buffer_reserve(file, start + plan.page_count * strip_bound(&plan), error))
        return false;
    if (time == 0)
        write_header(&plan, file);
    if (plan.compresses)
        return add_compressed(&plan, file, time, cancel, error);
    if (sink->pixels.data)
        memcpy(file->data + start, sink->pixels.data, fv_image_bytes(sink->pixels));
    for (int i = 0; i < plan.page_count; i++, file->size += size)
        write_directory(&plan, file->data, time, i, file->size, size);
    return true;
}

static size_t time_point_bytes(const FvSink *sink)
{
    Plan plan = plan_of(sink);
    return FV_DIV_UP(plan.head_bytes, (size_t)fv_sink_time_points(sink)) +
           plan.page_count * strip_bound(&plan);
}

static bool downloads_into_file(const FvSink *sink)
{
    return !fv_sink_is_time_lapse(sink) && sink->options.compression != FV_COMPRESS_SMALL;
}

static void store_stack(FvSink *sink, FvExec *x, FvImage image)
{
    if (!downloads_into_file(sink))
        fv_sink_download(sink, x, image);
    else if (fv_is_live(x) && fv_buffer_reserve(&sink->file, time_point_bytes(sink), x->error))
        fv_download(x, sink->file.data + plan_of(sink).head_bytes, image);
}

static size_t stack_host_bytes(const FvSink *sink)
{
    return time_point_bytes(sink) + (downloads_into_file(sink) ? 0 : fv_image_bytes(sink->pixels));
}

static bool encode_stack(FvSink *sink, const FvCancelToken *cancel, FvError *error)
{
    return write_time_point(sink, &sink->file, cancel, error);
}

static bool add_time_point(FvSink *sink, FvPages *pages, const FvCancelToken *cancel,
                           FvError *error)
{
    return write_time_point(sink, &pages->file, cancel, error);
}

const FvWriter fv_tiff_stack_writer = {
    .max_depth = 32,
    .max_side = FV_MAX_SIDE,
    .keeps_alpha = true,
    .color_tags = FV_TAG_PROFILES,
    .stacking = FV_HOLDS_PAGES,
    .store = store_stack,
    .host_bytes = stack_host_bytes,
    .encode = encode_stack,
    .add_page = add_time_point,
    .page_bytes = time_point_bytes,
};
