#include "codec/sandbox/remote.h"

#include "codec/bytes.h"
#include "codec/color/model.h"
#include "codec/sandbox/pool.h"
#include "codec/stack.h"
#include "core/axes.h"
#include "core/parallel.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define COPY_PIECE FV_MIB
#define SMALL_FILE FV_MIB       /* its header is read without waiting for memory */
#define SMALL_HEAP (2 * FV_MIB) /* an input that holds more is not kept open until its decode */

enum { MAX_WARNINGS = 64 };

struct FvRemote {
    FvShared **file; /* the cursor's copy, or `own_file` */
    FvShared *own_file, *pixels;
    uint64_t name;     /* by which a helper keeps the input open, or 0 */
    bool has_summary;  /* a helper read the header */
    size_t heap_bytes; /* from that */
};

static FvShared *take_shared(const FvSandbox *sandbox, size_t size, FvDevice *device,
                             FvError *error)
{
    return fv_shared_take(fv_helper_pool_shared(sandbox->helpers), sandbox->client, size, device,
                          error);
}

/* ---- The file ---- */

static void copy_piece(void *context, int index, int worker)
{
    (void)worker;
    const FvInput *input = context;
    size_t start = (size_t)index * COPY_PIECE;
    memcpy((*input->remote->file)->data + start, input->file.data + start,
           FV_MIN(COPY_PIECE, input->file.size - start));
}

/* The upload lies among other clients', so the helper gets a copy. */
static void share_file(FvInput *input, FvError *error)
{
    *input->remote->file = take_shared(input->options.sandbox, input->file.size, NULL, error);
    if (*input->remote->file)
        fv_parallel_for((int)FV_DIV_UP(input->file.size, COPY_PIECE), copy_piece, input);
}

static void close_in_helper(FvInput *input)
{
    if (input->remote->name)
        fv_helper_pool_retire_input(input->options.sandbox->helpers, input->remote->name);
    input->remote->name = 0;
}

static void drop(FvShared **block)
{
    fv_shared_free(*block);
    *block = NULL;
}

static bool call_reader(FvInput *input, FvHelperCall *call, size_t unbooked_bytes, FvError *error)
{
    FvRemote *remote = input->remote;
    const FvSandbox *sandbox = input->options.sandbox;
    FvHelper *helper =
        fv_helper_borrow(sandbox, input->header.format, remote->name, unbooked_bytes, error);
    if (!helper)
        return false;
    if (!*remote->file && !fv_failed(error))
        share_file(input, error);

    call->title = fv_format_info(input->header.format)->title;
    call->role = "decoder";
    call->blocks[FV_REGION_FILE] = *remote->file;
    call->context = input;
    call->call.resumes = remote->name && helper->input == remote->name;
    call->call.read = input->options;
    call->call.read.cursor = NULL;
    call->call.read.sandbox = NULL;
    call->call.index = input->index;
    call->call.resampling = input->resampling;
    uint64_t name =
        call->call.kind == FV_CALL_OPEN ? fv_helper_pool_name_input(sandbox->helpers) : 0;
    remote->name = name;
    return fv_helper_use(sandbox, helper, call, name, error);
}

/* ---- What a helper says of it ---- */

static bool is_length(double value)
{
    return isfinite(value) && value >= 0;
}

/* Only plain numbers pass. A file may claim a length that is none, and it then counts as absent. */
static FvMetadata checked_metadata(const FvMetadata *told)
{
    FvColorCodes codes = told->codes;
    bool has_codes = (codes.primaries | codes.transfer) <= UINT8_MAX &&
                     fv_code_points_are_known((int)codes.primaries, (int)codes.transfer);
    return (FvMetadata){
        .codes = has_codes ? (FvColorCodes){.primaries = codes.primaries,
                                            .transfer = codes.transfer,
                                            .peak = codes.peak}
                           : (FvColorCodes){0},
        .orientation = told->orientation >= 1 && told->orientation <= 8 ? told->orientation : 0,
        .dpi_x = is_length(told->dpi_x) ? told->dpi_x : 0,
        .dpi_y = is_length(told->dpi_y) ? told->dpi_y : 0,
        .z_spacing = is_length(told->z_spacing) ? told->z_spacing : 0,
        .rate = is_length(told->rate) ? told->rate : 0,
        .sound_bits = told->sound_bits == 16 || told->sound_bits == 24 ? told->sound_bits : 0,
        .is_calibrated = *(const uint8_t *)&told->is_calibrated != 0,
        .has_spares = *(const uint8_t *)&told->has_spares != 0,
    };
}

static FvTiming checked_timing(const FvTiming *told)
{
    return (FvTiming){.is_timed = *(const uint8_t *)&told->is_timed != 0,
                      .plays = FV_MAX(told->plays, 0),
                      .milliseconds = FV_MAX(told->milliseconds, 0)};
}

/* Only what a real reader gives. Steps take labels for int32, for one, whatever their type says. */
static bool is_valid_image(FvImage image)
{
    bool is_sound = image.kind == FV_SIGNAL && image.type == FV_F32 && image.height == 1;
    return (unsigned)image.type <= FV_C64 && image.type != FV_F64 &&
           (image.type != FV_I32 || image.channels == 1) &&
           (unsigned)image.alpha <= FV_PREMULTIPLIED &&
           (image.alpha == FV_NO_ALPHA || image.channels > 1) &&
           (is_sound || image.kind == (image.type == FV_C64 ? FV_SPECTRUM : FV_IMAGE_2D));
}

static bool is_valid_stack(const FvSummary *told)
{
    FvAxes axes = told->metadata.stack.axes, layout = told->metadata.stack.layout;
    if (!fv_axes_are_valid(axes) || !fv_axes_are_valid(layout))
        return false;
    bool are_alike = fv_axis_count(axes) == fv_axis_count(layout);
    for (const char *axis = axes.letters; *axis; axis++)
        are_alike &= fv_has_axis(layout, *axis);
    bool has_channels = fv_has_axis(axes, 'c') || told->stored.channels == 1;
    return are_alike && (!fv_is_stack(axes) || (fv_has_axis(axes, 'y') && fv_has_axis(axes, 'x') &&
                                                has_channels && told->stored.kind != FV_SIGNAL));
}

static bool take_stack(FvInput *input, const FvSummary *told, FvError *error)
{
    const FvStack *stack = &told->metadata.stack;
    FvStackShape shape = {.axes = stack->axes};
    for (int i = 0; i < fv_axis_count(shape.axes); i++)
        shape.lengths[i] = shape.axes.letters[i] == 't'
                               ? told->page_count
                               : fv_length_along(told->stored, shape.axes.letters[i]);
    input->metadata.stack.is_ome = *(const uint8_t *)&stack->is_ome != 0;
    memcpy(input->metadata.stack.channel_names, stack->channel_names, sizeof stack->channel_names);
    input->metadata.stack.interval = is_length(stack->interval) ? stack->interval : 0;
    return fv_input_describe_stack(input, &shape, stack->layout, told->stored.type, error);
}

/* fv_input_describe checks the size. */
static bool is_valid_summary(FvAnswer *answer, const void *context)
{
    const FvInput *input = context;
    const FvSummary *told = &answer->summary;
    return is_valid_image(told->stored) && is_valid_stack(told) &&
           (unsigned)told->numbers.kind <= FV_COMPLEX && told->full_scale >= 0 &&
           told->max_shrink >= 0 && told->max_shrink <= 64 &&
           told->page_count > FV_MAX(input->options.page, 0) &&
           (told->scratch_bytes | told->canvas_bytes | told->heap_bytes) < SIZE_MAX / 4096;
}

/* A warning must last as long as the process. Readers have only a few, so each is kept once. */
static const char *intern(const char *warning)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static char known[MAX_WARNINGS][FV_WARNING_SIZE];
    pthread_mutex_lock(&lock);
    int i = 0;
    while (i < MAX_WARNINGS && known[i][0] && strcmp(known[i], warning) != 0)
        i++;
    if (i < MAX_WARNINGS && !known[i][0])
        memcpy(known[i], warning, FV_WARNING_SIZE);
    pthread_mutex_unlock(&lock);
    return i < MAX_WARNINGS ? known[i] : "The file is irregular, and was read all the same.";
}

/* It may end up in an HTTP header. */
static void take_warning(FvInput *input, const char *told)
{
    if (!told[0])
        return;
    char warning[FV_WARNING_SIZE] = "";
    for (int i = 0; i < FV_WARNING_SIZE - 1 && told[i]; i++)
        warning[i] = isprint((unsigned char)told[i]) ? told[i] : '?';
    fv_input_warn(input, intern(warning));
}

static bool take_summary(FvInput *input, const FvSummary *told, FvBytes profile, FvError *error)
{
    FvImage image = told->stored;
    if (!fv_input_describe(input, image.width, image.height, image.channels, image.type, error))
        return false;
    input->metadata = checked_metadata(&told->metadata);
    if (fv_is_stack(told->metadata.stack.axes) && !take_stack(input, told, error))
        return false;
    input->stored.alpha = image.alpha;
    input->stored.kind = image.kind;
    input->numbers = (FvNumberFormat){told->numbers.kind, told->numbers.bytes, false};
    input->full_scale = told->full_scale;
    input->max_shrink = told->max_shrink;
    input->index = told->index;
    input->scratch_bytes = told->scratch_bytes;
    input->canvas_bytes = told->canvas_bytes;
    input->samples_at = told->samples_at;
    input->coded_at = told->coded_at;
    if (told->samples_at &&
        fv_bytes_from(input->file, told->samples_at).size < fv_image_bytes(input->stored))
        return fv_input_truncated(input, error);
    input->header.page_count = told->page_count;
    input->header.timing = checked_timing(&told->timing);
    input->remote->has_summary = true;
    input->remote->heap_bytes = told->heap_bytes;
    take_warning(input, told->warning);
    fv_input_keep_profile(input, profile);
    return input->metadata.profile.size == profile.size || fv_out_of_memory(error);
}

/* ---- Reading ---- */

bool fv_remote_attach(FvInput *input, FvError *error)
{
    FvRemote *remote = input->remote = calloc(1, sizeof *remote);
    if (!remote)
        return fv_out_of_memory(error);
    FvPageCursor *cursor = input->options.cursor;
    remote->file = cursor ? &cursor->shared_file : &remote->own_file;
    return true;
}

static bool is_done_with(const FvInput *input)
{
    return input->samples_at && !input->options.all_pages;
}

/* The job may wait long for its memory now, and holds none of its own until then. */
static void rest(FvInput *input)
{
    FvHelperPool *pool = input->options.sandbox->helpers;
    if (input->options.all_pages && input->options.page + 1 < input->header.page_count)
        return;
    bool gives_up_file =
        is_done_with(input) ||
        fv_shared_cache_usage(fv_helper_pool_shared(pool)).used > fv_helper_pool_memory(pool);
    if (gives_up_file || input->remote->heap_bytes > SMALL_HEAP)
        close_in_helper(input);
    if (gives_up_file)
        drop(input->remote->file);
}

/* A file may be mostly metadata, which libtiff copies twice. */
bool fv_remote_open(FvInput *input, FvError *error)
{
    FvHelperPool *pool = input->options.sandbox->helpers;
    size_t for_metadata = FV_MIN(2 * input->file.size, 4 * fv_helper_pool_memory(pool));
    bool is_large = !*input->remote->file && input->file.size > SMALL_FILE;
    FvBuffer profile = {.pool = input->device->host_pool};
    FvHelperCall call = {.call.kind = FV_CALL_OPEN,
                         .allowance = for_metadata + fv_helper_pool_headroom(pool),
                         .answer_payload = &profile,
                         .max_answer_payload = FV_MAX_PROFILE_BYTES,
                         .is_valid = is_valid_summary};
    bool done =
        call_reader(input, &call, is_large ? input->file.size + for_metadata : 0, error) &&
        take_summary(input, &call.answer.summary, (FvBytes){profile.data, profile.size}, error);
    fv_buffer_free(&profile);
    if (done)
        rest(input);
    return done;
}

/* A library that parses the container too may decode a whole strip or frame on the side. */
static size_t library_bytes(const FvInput *input)
{
    const FvRemote *remote = input->remote;
    return remote->has_summary ? 2 * remote->heap_bytes + fv_image_bytes(input->stored)
                               : 2 * input->metadata.profile.size;
}

size_t fv_remote_host_bytes(const FvInput *input)
{
    return is_done_with(input) ? 0 : input->file.size + library_bytes(input);
}

bool fv_remote_decode(FvInput *input, FvError *error)
{
    FvRemote *remote = input->remote;
    const FvSandbox *sandbox = input->options.sandbox;
    FvPageCursor *cursor = input->options.cursor;
    if (cursor && input->canvas_bytes && !cursor->shared_canvas)
        cursor->shared_canvas = take_shared(sandbox, input->canvas_bytes, NULL, error);
    remote->pixels = take_shared(sandbox, fv_image_bytes(input->stored), input->device, error);
    FvHelperCall call = {.call.kind = FV_CALL_DECODE,
                         .blocks = {[FV_REGION_PIXELS] = remote->pixels,
                                    [FV_REGION_CANVAS] = cursor ? cursor->shared_canvas : NULL},
                         .allowance = fv_input_scratch(input) + library_bytes(input) +
                                      fv_helper_pool_headroom(sandbox->helpers)};
    if (fv_failed(error) || !call_reader(input, &call, 0, error))
        return false;
    input->stored.data = remote->pixels->data;
    take_warning(input, call.answer.summary.warning);
    if (remote->has_summary) {
        input->index = call.answer.summary.index;
        input->header.timing = checked_timing(&call.answer.summary.timing);
    }
    drop(&remote->own_file);
    return true;
}

void fv_remote_detach(FvInput *input)
{
    if (!input->remote)
        return;
    close_in_helper(input);
    fv_shared_free(input->remote->own_file);
    fv_shared_free(input->remote->pixels);
    free(input->remote);
}

void fv_remote_close_cursor(FvPageCursor *cursor)
{
    fv_shared_free(cursor->shared_file);
    fv_shared_free(cursor->shared_canvas);
}

/* lcms2 widens a profile's tables, and copies them for each transform. */
bool fv_remote_read_profile(const FvSandbox *sandbox, FvBytes profile, FvColorModel *model,
                            FvError *error)
{
    size_t for_tables = 10 * profile.size;
    FvBuffer in_model = {.data = (uint8_t *)model, .capacity = sizeof *model};
    FvHelperCall call = {.title = "ICC profile",
                         .role = "reader",
                         .call.kind = FV_CALL_PROFILE,
                         .payload = profile,
                         .allowance = for_tables + fv_helper_pool_headroom(sandbox->helpers),
                         .answer_payload = &in_model,
                         .max_answer_payload = sizeof *model};
    FvHelper *helper = fv_helper_borrow(sandbox, FV_FORMAT_DEFAULT, 0,
                                        profile.size > SMALL_FILE ? for_tables : 0, error);
    return helper && fv_helper_use(sandbox, helper, &call, 0, error) && in_model.size > 0 &&
           (unsigned)model->curve <= FV_CURVE_HLG;
}

/* ---- Writing ---- */

void *fv_remote_take_pixels(FvSink *sink, FvError *error)
{
    sink->shared = take_shared(sink->sandbox, fv_image_bytes(sink->pixels), sink->device, error);
    return sink->shared ? sink->shared->data : NULL;
}

void fv_remote_drop_pixels(FvSink *sink)
{
    drop(&sink->shared);
}

bool fv_remote_encode(FvSink *sink, FvError *error)
{
    size_t allowance = fv_sink_host_bytes(sink) - fv_image_bytes(sink->pixels) +
                       fv_helper_pool_headroom(sink->sandbox->helpers);
    FvHelperCall call = {.title = fv_format_info(sink->options.format)->title,
                         .role = "encoder",
                         .call = {.kind = FV_CALL_ENCODE,
                                  .write = sink->options,
                                  .shape = fv_interleaved(sink->pixels, NULL),
                                  .metadata = sink->metadata},
                         .blocks[FV_REGION_PIXELS] = sink->shared,
                         .payload = sink->metadata.profile,
                         .allowance = allowance,
                         .answer_payload = &sink->file,
                         .max_answer_payload = allowance};
    call.call.metadata.profile = (FvBytes){0};
    FvHelper *helper = fv_helper_borrow(sink->sandbox, sink->options.format, 0, 0, error);
    return helper && fv_helper_use(sink->sandbox, helper, &call, 0, error);
}
