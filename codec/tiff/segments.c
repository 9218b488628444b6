#include "codec/tiff/segments.h"

#include "codec/tiff/decompress.h"
#include "codec/tiff/layout.h"
#include "codec/tiff/predictors.h"
#include "core/arena.h"
#include "core/parallel.h"

#include <pthread.h>
#include <stdatomic.h>

#define TASK_BYTES (64 * FV_KIB)
#define BATCH_BYTES (64 * FV_MIB) /* bounds the back end's scratch, which is five times that */
/* Below either of these, the cores are done before the back end would be. */
#define MIN_DEVICE_BYTES (256 * FV_KIB)
#define MIN_DEVICE_SEGMENT 512

/* ---- On the cores ---- */

typedef struct {
    const FvTiffLayout *layout;
    FvImage pages;
    uint8_t *scratch;
    const FvCancelToken *cancel;
    atomic_bool has_failed;
    pthread_mutex_t lock; /* of the next */
    FvRounding *rounding;
} Decoding;

static bool decodes_in_place(const FvTiffLayout *layout)
{
    return layout->coding.width == layout->page.width &&
           layout->coding.channels == layout->page.channels &&
           fv_numbers_are_native(layout->format, layout->page.type);
}

/* A decompressed row, or a converted one. */
static size_t spare_bytes(const FvTiffLayout *layout)
{
    size_t converted = (size_t)layout->coding.width * fv_type_size(layout->page.type);
    return FV_ROUND_UP(FV_MAX(fv_tiff_row_bytes(layout->coding), converted), 64);
}

static size_t worker_bytes(const FvTiffLayout *layout)
{
    size_t segment = decodes_in_place(layout) ? 0 : fv_tiff_segment_bytes(layout->coding);
    return spare_bytes(layout) + FV_ROUND_UP(segment, 64) +
           FV_ROUND_UP(fv_tiff_decompress_scratch(), 64);
}

static int segments_in_task(const FvTiffLayout *layout)
{
    return (int)FV_DIV_UP(TASK_BYTES, fv_tiff_segment_bytes(layout->coding));
}

static int task_count(const FvTiffLayout *layout)
{
    return FV_DIV_UP(layout->count, segments_in_task(layout));
}

static size_t scratch_bytes(const FvTiffLayout *layout)
{
    return (size_t)FV_MIN(task_count(layout), fv_parallel_width()) * worker_bytes(layout);
}

void fv_tiff_spread(FvImage row, const uint8_t *samples)
{
    size_t size = fv_type_size(row.type), step = (size_t)row.x_stride * size;
    for (size_t byte = 0; byte < size; byte++)
        for (size_t x = 0; x < (size_t)row.width; x++)
            ((uint8_t *)row.data)[x * step + byte] = samples[x * size + byte];
}

static bool decode_segment(const Decoding *job, FvTiffSegment segment, uint8_t *scratch,
                           FvRounding *rounding)
{
    const FvTiffLayout *layout = job->layout;
    FvImage area = fv_window(fv_channels(job->pages, segment.channel, layout->coding.channels),
                             segment.left, segment.top, segment.columns, segment.rows);
    uint8_t *spare = scratch + FV_ROUND_UP(fv_tiff_decompress_scratch(), 64);
    uint8_t *bytes = decodes_in_place(layout) ? area.data : spare + spare_bytes(layout);
    size_t row_bytes = fv_tiff_row_bytes(layout->coding);
    if (!fv_tiff_decompress(bytes, row_bytes * (size_t)segment.rows,
                            (FvBytes){layout->file.data + segment.start, segment.size},
                            layout->coding, scratch, job->cancel))
        return false;
    bool is_gapless = area.x_stride == area.channels;
    for (int y = 0; y < segment.rows; y++, bytes += row_bytes) {
        FvImage row = fv_window(area, 0, y, area.width, 1);
        fv_tiff_restore_row(bytes, spare, layout->coding);
        if (bytes != row.data)
            fv_numbers_convert(is_gapless ? row.data : spare, row.type, bytes, layout->format,
                               fv_sample_count(row), rounding);
        if (!is_gapless)
            fv_tiff_spread(row, spare);
    }
    return true;
}

static void decode_some(void *context, int index, int worker)
{
    Decoding *job = context;
    const FvTiffLayout *layout = job->layout;
    uint8_t *scratch = job->scratch + (size_t)worker * worker_bytes(layout);
    int first = index * segments_in_task(layout);
    int end = FV_MIN(first + segments_in_task(layout), layout->count);
    FvRounding rounding = {0};
    for (int i = first; i < end && !job->has_failed; i++)
        if (!decode_segment(job, fv_tiff_segment(layout, i), scratch, &rounding))
            job->has_failed = true;
    pthread_mutex_lock(&job->lock);
    fv_rounding_merge(job->rounding, &rounding);
    pthread_mutex_unlock(&job->lock);
}

static bool decode_segments(const FvTiffLayout *layout, FvInput *input, const FvCancelToken *cancel,
                            FvError *error)
{
    FvPool *pool = input->device->host_pool;
    Decoding job = {layout,
                    fv_tiff_pages(layout, input->stored.data),
                    fv_take_memory(pool, scratch_bytes(layout), error),
                    cancel,
                    false,
                    PTHREAD_MUTEX_INITIALIZER,
                    &input->rounding};
    if (!job.scratch)
        return false;
    fv_parallel_for(task_count(layout), decode_some, &job);
    fv_pool_free(pool, job.scratch);
    return fv_cancel_check(cancel, error) && !job.has_failed;
}

/* ---- On the device ---- */

static int segments_in_batch(const FvTiffLayout *layout)
{
    size_t fitting = BATCH_BYTES / fv_tiff_segment_bytes(layout->coding);
    return FV_MIN((int)FV_CLAMP(fitting, 1, FV_TIFF_MAX_BATCH_COUNT), layout->count);
}

/* Lists them too, unless `segments` is NULL. */
static FvTiffBatch batch_from(const FvTiffLayout *layout, int first, FvTiffSegment *segments)
{
    int count = FV_MIN(segments_in_batch(layout), layout->count - first);
    size_t start = SIZE_MAX, end = 0;
    for (int i = 0; i < count; i++) {
        FvTiffSegment segment = fv_tiff_segment(layout, first + i);
        start = FV_MIN(start, segment.start);
        end = FV_MAX(end, segment.start + segment.size);
    }
    for (int i = 0; segments && i < count; i++) {
        segments[i] = fv_tiff_segment(layout, first + i);
        segments[i].start -= start;
    }
    return (FvTiffBatch){layout->coding, {layout->file.data + start, end - start}, segments, count};
}

static bool suits_device(const FvTiffLayout *layout)
{
    FvNumberFormat format = layout->format;
    size_t size = fv_tiff_segment_bytes(layout->coding);
    bool suits = (fv_numbers_are_native(format, layout->page.type) ||
                  (format.kind == FV_SIGNED && format.bytes < 4)) &&
                 size * (size_t)layout->count >= MIN_DEVICE_BYTES && size >= MIN_DEVICE_SEGMENT &&
                 size <= FV_TIFF_MAX_BATCH_BYTES;
    for (int first = 0; suits && first < layout->count; first += segments_in_batch(layout))
        suits = batch_from(layout, first, NULL).bytes.size < FV_TIFF_MAX_BATCH_BYTES;
    return suits;
}

static bool load_segments(const FvTiffLayout *layout, FvExec *x, FvImage pages)
{
    const FvTiffStages *stages = x->device->backend->tiff;
    int step = segments_in_batch(layout);
    FvTiffSegment *segments = fv_host_scratch(x, (size_t)step * sizeof *segments);
    bool *refused = fv_download_buffer(x, sizeof *refused);
    if (refused)
        *refused = false;
    for (int first = 0; first < layout->count; first += step) {
        FvTiffBatch batch = batch_from(layout, first, segments);
        double work = 1000.0 * batch.count * (double)fv_tiff_segment_bytes(layout->coding);
        if (fv_enqueue(x, work, stages->decode_scratch(&batch)))
            stages->decode(x->stream, pages, refused, &batch);
    }
    return !refused || !fv_wait(x) || !*refused;
}

/* ---- As the reader's fast path ---- */

static bool find_layout(FvTiffLayout *layout, const FvInput *input)
{
    FvIfd directory = fv_ifd_at(fv_ifd_header(input->file), input->coded_at);
    return fv_tiff_find_layout(layout, directory, input->stored);
}

static FvFastPlan plan(const FvInput *input)
{
    FvTiffLayout layout;
    FvFastPlan found = {.on_host = find_layout(&layout, input)};
    if (found.on_host) {
        found.on_device = input->device->backend->tiff && suits_device(&layout);
        found.scratch_bytes = scratch_bytes(&layout);
    }
    fv_tiff_close_layout(&layout);
    return found;
}

static bool decode(FvInput *input, const FvCancelToken *cancel, FvError *error)
{
    FvTiffLayout layout;
    bool done = find_layout(&layout, input) && fv_input_pixels(input, error) &&
                decode_segments(&layout, input, cancel, error);
    fv_tiff_close_layout(&layout);
    return done;
}

static bool load(FvInput *input, FvExec *x, void *pixels)
{
    FvTiffLayout layout;
    bool done =
        find_layout(&layout, input) && load_segments(&layout, x, fv_tiff_pages(&layout, pixels));
    fv_tiff_close_layout(&layout);
    return done;
}

const FvFastPath fv_tiff_fast_path = {plan, decode, load};
