/* Takes a file through the phases of reading. */
#include "codec/format.h"
#include "codec/sandbox/remote.h"
#include "codec/stack.h"
#include "core/arena.h"
#include "core/axes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool may_have_alpha(FvImage image)
{
    return (image.channels == 2 || image.channels == 4) && image.type != FV_C64;
}

/* An (N, C) array that has a rate is a recording of C channels. */
static FvImage as_recording(FvImage array)
{
    if (array.channels > 1 || array.width > FV_MAX_CHANNELS || array.height <= array.width)
        return array;
    return fv_columns_as_signal(array);
}

/* The pixels as steps get them: upright, and with the user's word on their alpha. */
static FvImage as_read(const FvInput *input, FvImage stored)
{
    FvYesNo has_alpha = input->options.has_alpha;
    if (fv_format_holds_sound(input->header.format) ||
        (input->options.is_part && !fv_format_holds_arrays(input->header.format)))
        has_alpha = FV_UNSPECIFIED;
    if (has_alpha == FV_NO)
        stored.alpha = FV_NO_ALPHA;
    else if (has_alpha == FV_YES && stored.alpha == FV_NO_ALPHA && may_have_alpha(stored))
        stored.alpha = FV_STRAIGHT;
    if (input->options.rate && fv_format_holds_arrays(input->header.format) &&
        !fv_is_stack(input->metadata.stack.axes))
        stored = as_recording(stored);
    return fv_upright(stored, input->metadata.orientation);
}

static void describe_samples(const FvInput *input, FvDescription *description)
{
    FvType type = input->stored.type;
    description->is_array = fv_format_holds_arrays(input->header.format);
    if (type == FV_U8 || type == FV_U16) {
        int widest = input->numbers.kind == FV_BOOLEAN ? 1 : type == FV_U8 ? UINT8_MAX : UINT16_MAX;
        description->full_scale = input->full_scale ? input->full_scale : widest;
        description->is_bounded = true;
        /* The counts of one bit are 0 and 1 anyway, and a reply should show them. */
        description->wants_counts = input->options.in_counts && description->full_scale > 1;
    } else {
        description->meaning = type == FV_F32 ? FV_UNDETERMINED : FV_QUANTITY;
        if (fv_numbers_are_integers(input->numbers) && input->numbers.bytes > 2)
            description->digits = FV_DIGITS_UNMEASURED;
    }
}

/* A part keeps a scale of its own, by which a step can tell that it does not fit. */
static void describe_voxel(const FvInput *input, FvDescription *description)
{
    const double *voxel = input->options.voxel;
    if (!voxel[FV_ALONG_X] || (input->options.is_part && description->is_calibrated))
        return;
    for (int axis = 0; axis < FV_SPATIAL_AXES; axis++)
        if (voxel[axis])
            description->spacing[axis] = voxel[axis];
    description->is_calibrated = description->has_voxel = true;
}

static void fill_header(FvInput *input)
{
    /* A HEIF's turns are part of its image, and not EXIF's. */
    bool is_heif = input->header.format == FV_FORMAT_HEIC || input->header.format == FV_FORMAT_AVIF;
    if (input->options.ignores_orientation && !input->options.is_part && !is_heif)
        input->metadata.orientation = 0;
    input->header.shape = as_read(input, input->stored);
    describe_samples(input, &input->header.description);
    input->header.shape.data = NULL;
    input->color.sandbox = input->options.sandbox;
    input->header.description.color = fv_file_color_open(&input->color, &input->metadata,
                                                         input->stored, input->device->host_pool);
    fv_metadata_describe(&input->metadata, &input->header.description);
    describe_voxel(input, &input->header.description);
    if (input->options.rate)
        input->header.description.rate = input->options.rate;
    input->header.host_bytes = fv_image_bytes(input->stored) + fv_input_scratch(input) +
                               input->canvas_bytes + input->fast.scratch_bytes;
    if (input->remote)
        input->header.host_bytes += fv_remote_host_bytes(input);
}

static bool open_reader(FvInput *input, FvError *error)
{
    const FvReader *reader = input->reader;
    if (input->options.sandbox && fv_format_info(input->header.format)->sandboxes_reader)
        return fv_remote_attach(input, error) && fv_remote_open(input, error);
    input->state = fv_calloc(reader->state_size, error);
    if (!input->state)
        return false;
    if (!reader->open(input, error))
        return false;
    return !input->options.sandbox || !reader->needs_sandbox || !reader->needs_sandbox(input) ||
           fv_remote_attach(input, error);
}

static bool check_axes(const FvInput *input, FvError *error)
{
    const char *axes = input->options.axes.letters;
    FvFormat format = input->header.format;
    if (input->options.series && format != FV_FORMAT_TIFF)
        return fv_refuse_series(error);
    return !*axes || input->options.is_part || format == FV_FORMAT_TIFF ||
           format == FV_FORMAT_NPY ||
           strcmp(axes, input->stored.channels > 1 ? "yxc" : "yx") == 0 ||
           fv_fail_parameter(
               error, FV_UNUSABLE, "axes",
               "axes=%s does not fit a %s file. Send a stack as TIFF or NPY, or leave axes out.",
               axes, fv_format_info(format)->title);
}

static bool read_header(FvInput *input, FvError *error)
{
    input->header.format = fv_sniff(input->file);
    input->reader = fv_format_info(input->header.format)->reader;
    if (!input->reader && input->header.format != FV_FORMAT_DEFAULT)
        return fv_refuse_unbuilt(input->header.format, error);
    if (!input->reader) {
        fv_refuse_unknown(input->file, error);
        return false;
    }
    if (!open_reader(input, error) || !check_axes(input, error))
        return false;
    if (input->header.page_count == 0 && fv_input_choose_page(input, 1, error) < 0)
        return false;
    if (input->coded_at && !input->samples_at && input->reader->fast_path)
        input->fast = input->reader->fast_path->plan(input);
    input->fast.on_device &= !input->options.is_plane;
    fill_header(input);
    return true;
}

FvInput *fv_input_open(FvDevice *device, FvBytes file, const FvReadOptions *options, FvError *error)
{
    FvInput *input = fv_calloc(sizeof *input, error);
    if (!input)
        return NULL;
    *input = (FvInput){.device = device, .file = file, .options = *options, .shrink = 1};
    /* The first page walks the file again, and so gives its warnings. */
    if (options->cursor && options->page > 0)
        input->index = options->cursor->index;
    if (read_header(input, error)) {
        if (options->cursor)
            options->cursor->index = input->index;
        return input;
    }
    fv_explain_mangling(file, error);
    fv_input_close(input);
    return NULL;
}

const FvHeader *fv_input_header(const FvInput *input)
{
    return &input->header;
}

/* An odd size leaves a half-covered last pixel, which a flip would bring to the top or the left. */
static bool can_halve(const FvInput *input)
{
    bool is_even = input->stored.width % 2 == 0 && input->stored.height % 2 == 0;
    return input->shrink < input->max_shrink && (is_even || input->metadata.orientation <= 1);
}

/* A result that is cut out of a long, thin drawing may need more than the limit allows. */
static FvReduction redraw(FvInput *input, FvResampling resampling)
{
    FvImage own = input->stored;
    double width = own.width / resampling.x, height = own.height / resampling.y;
    double excess = fmax(sqrt(width * height / (double)input->options.max_pixels),
                         fmax(width, height) / INT16_MAX);
    if (excess > 1) {
        width = floor(width / excess);
        height = floor(height / excess);
    }
    input->stored = fv_interleaved(
        fv_resized(own, (int)fmax(round(width), 1), (int)fmax(round(height), 1)), NULL);
    fill_header(input);
    return (FvReduction){.width = own.width, .height = own.height, .is_redrawn = true};
}

FvReduction fv_input_fit(FvInput *input, FvResampling resampling)
{
    input->resampling = resampling;
    if (input->reader->is_vector && resampling.x > 0 && resampling.y > 0)
        return redraw(input, resampling);
    /* A decoder's reduction is a poor filter, so the resize keeps at least a halving to do. */
    double limit = fmin(resampling.x, resampling.y) / 2;
    FvImage upright = input->header.shape;
    while (2 * input->shrink <= limit && can_halve(input)) {
        FvImage full = input->stored;
        input->stored = fv_interleaved(
            fv_resized(full, FV_DIV_UP(full.width, 2), FV_DIV_UP(full.height, 2)), NULL);
        input->shrink *= 2;
    }
    fill_header(input);
    return (FvReduction){input->shrink, upright.width, upright.height, false};
}

bool fv_input_decode_in_helper(FvInput *input, FvError *error)
{
    input->resampling = (FvResampling){0}; /* or the helper's reader might shrink it */
    return fv_remote_attach(input, error) && fv_remote_decode(input, error);
}

static bool decode(FvInput *input, const FvCancelToken *cancel, FvError *error)
{
    if (input->samples_at)
        return fv_input_take_samples(input, input->file.data + input->samples_at, error);
    if (input->fast.on_host && input->reader->fast_path->decode(input, cancel, error))
        return true;
    if (fv_failed(error))
        return false;
    if (input->remote) {
        fv_pool_free(input->device->host_pool, input->pixels); /* the fast path's */
        input->pixels = NULL;
        return fv_remote_decode(input, error);
    }
    FvPageCursor *cursor = input->options.cursor;
    if (cursor && input->canvas_bytes && !cursor->canvas)
        cursor->canvas = fv_take_memory(input->device->host_pool, input->canvas_bytes, error);
    input->canvas = cursor ? cursor->canvas : NULL;
    return !fv_failed(error) && input->reader->decode(input, cancel, error);
}

/* A table that is only being stored has no column yet, and a stack is judged as a whole. */
static bool check_rounding(FvInput *input, FvError *error)
{
    const char *warning = NULL;
    bool is_kept = input->options.table == FV_TABLE_ANY_COLUMN || input->options.is_plane ||
                   fv_rounding_check(&input->rounding, &warning, error);
    fv_input_warn(input, warning);
    return is_kept;
}

bool fv_input_decode(FvInput *input, const FvCancelToken *cancel, FvError *error)
{
    bool done = fv_cancel_check(cancel, error) &&
                (input->fast.on_device || decode(input, cancel, error)) &&
                check_rounding(input, error);
    if (input->options.cursor)
        input->options.cursor->index = input->index;
    return done;
}

static FvImage load_by_fast_path(FvInput *input, FvExec *x)
{
    FvImage image = input->stored;
    image.data = fv_new(x, image).data;
    if (!input->reader->fast_path->load(input, x, image.data) && fv_is_live(x) &&
        decode(input, x->stream->cancel, x->error))
        x->device->backend->upload(x->stream, image.data, input->stored.data,
                                   fv_image_bytes(image));
    return image;
}

FvImage fv_input_load(FvInput *input, FvExec *x)
{
    if (input->fast.on_device)
        return as_read(input, load_by_fast_path(input, x));
    bool has_load = input->reader->load && !input->remote;
    FvImage stored = has_load ? input->reader->load(input, x) : fv_input_upload(input, x);
    return as_read(input, stored);
}

FvImage fv_input_load_unchecked(FvInput *input, FvExec *x)
{
    input->is_unchecked = true;
    FvImage image = fv_input_load(input, x);
    input->is_unchecked = false;
    return image;
}

bool fv_input_was_refused(const FvInput *input)
{
    return input->accepted && !*input->accepted;
}

void fv_input_close(FvInput *input)
{
    if (!input)
        return;
    if (input->state && input->reader->close)
        input->reader->close(input);
    fv_remote_detach(input);
    fv_pool_free(input->device->host_pool, input->pixels);
    fv_file_color_close(&input->color);
    free(input->profile_copy);
    free(input->state);
    free(input);
}

void fv_page_cursor_close(FvPageCursor *cursor, FvDevice *device)
{
    fv_pool_free(device->host_pool, cursor->canvas);
    fv_remote_close_cursor(cursor);
    *cursor = (FvPageCursor){0};
}
