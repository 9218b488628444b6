/* Writes NumPy's arrays. The samples are downloaded straight into the file. */
#include "codec/writer.h"
#include "codec/npy/header.h"
#include "codec/stack.h"
#include "core/arena.h"
#include "core/axes.h"

#include <stdio.h>

static void format_shape(char *text, size_t capacity, FvImage image, FvLayout layout)
{
    bool is_signal = fv_is_signal_or_its_spectrum(image);
    bool has_channels = image.channels > 1 || layout == FV_LAYOUT_HWC;
    if (is_signal && image.height == 1 && layout == FV_LAYOUT_CHW)
        snprintf(text, capacity, "%d, %d", image.channels, image.width);
    else if (layout == FV_LAYOUT_CHW)
        snprintf(text, capacity, "%d, %d, %d", image.channels, image.height, image.width);
    else if (is_signal && image.height == 1 && has_channels)
        snprintf(text, capacity, "%d, %d", image.width, image.channels);
    else if (has_channels)
        snprintf(text, capacity, "%d, %d, %d", image.height, image.width, image.channels);
    else if (is_signal && image.height == 1)
        snprintf(text, capacity, "%d,", image.width);
    else
        snprintf(text, capacity, "%d, %d", image.height, image.width);
}

static void format_stack_shape(char *text, const FvSink *sink)
{
    for (const char *axis = sink->metadata.stack.axes.letters; *axis; axis++)
        text += sprintf(text, axis[1] ? "%d, " : "%d",
                        *axis == 't' ? fv_sink_time_points(sink)
                                     : fv_length_along(sink->pixels, *axis));
}

static void write_header(uint8_t *file, const FvSink *sink)
{
    FvImage image = sink->pixels;
    static const char *const dtypes[] = {
        [FV_U8] = "u1",  [FV_U16] = "u2", [FV_F32] = "f4",
        [FV_I32] = "i4", [FV_F64] = "f8", [FV_C64] = "c8",
    };
    char shape[64];
    if (fv_is_stack(sink->metadata.stack.axes))
        format_stack_shape(shape, sink);
    else
        format_shape(shape, sizeof shape, image, sink->options.layout);
    bool is_half = sink->options.dtype == FV_DTYPE_FLOAT16;
    fv_npy_write_header(file, is_half ? "f2" : dtypes[image.type], shape);
}

static size_t file_bytes(const FvSink *sink)
{
    return FV_NPY_HEADER_BYTES + fv_image_bytes(sink->pixels);
}

static void store_npy(FvSink *sink, FvExec *x, FvImage image)
{
    if (fv_is_live(x) && fv_buffer_reserve(&sink->file, file_bytes(sink), x->error))
        fv_download(x, sink->file.data + FV_NPY_HEADER_BYTES, image);
}

static bool encode_npy(FvSink *sink, const FvCancelToken *cancel, FvError *error)
{
    (void)cancel;
    (void)error;
    write_header(sink->file.data, sink);
    sink->file.size = file_bytes(sink);
    return true;
}

static bool add_time_point(FvSink *sink, FvPages *pages, const FvCancelToken *cancel,
                           FvError *error)
{
    (void)cancel;
    FvBuffer *file = &pages->file;
    size_t time = (size_t)fv_sink_time(sink), times = (size_t)fv_sink_time_points(sink);
    size_t size = FV_NPY_HEADER_BYTES + times * fv_image_bytes(sink->pixels);
    if (!fv_buffer_reserve(file, size, error))
        return false;
    write_header(file->data, sink);
    file->size = size;
    FvRuns runs = fv_runs_of_time_point(sink->pixels, sink->metadata.stack.axes);
    size_t bytes = fv_image_bytes(sink->pixels) / runs.count;
    for (size_t i = 0; i < runs.count; i++)
        memcpy(file->data + FV_NPY_HEADER_BYTES + (i * times + time) * bytes,
               sink->file.data + FV_NPY_HEADER_BYTES + i * bytes, bytes);
    return true;
}

const FvWriter fv_npy_writer = {
    .max_depth = 32,
    .max_side = FV_MAX_SIDE,
    .keeps_alpha = true,
    .stacking = FV_HOLDS_ANY_ORDER,
    .store = store_npy,
    .host_bytes = file_bytes,
    .encode = encode_npy,
    .add_page = add_time_point,
    .page_bytes = file_bytes,
};
