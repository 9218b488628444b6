/* Each AC scan is walked by a task of its own, and the DC scans by one more. A scan needs the masks
 * that its component's earlier ones leave, so it follows the last of those a stripe behind. */
#include "codec/jpeg/progressive/index.h"

#include "codec/jpeg/pack.h"
#include "codec/jpeg/progressive/walk.h"
#include "core/parallel.h"

#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    STRIPE = 4096,                 /* blocks */
    MAX_STARTS_PER_BLOCK = 32,     /* so that they take no more than libjpeg's coefficients would */
    MAX_SCAN_BYTES = 255 << 20,    /* a start has 31 bits */
    MIN_PARALLEL_BYTES = 64 << 10, /* fewer are walked before other threads would be awake */
    ALIGNMENT = 128,
};

typedef struct AcTask {
    const FvJpegScriptEntry *scan;
    size_t codes_at, starts_at;
    struct AcTask *leader; /* or NULL */
    sem_t stripes_done;
} AcTask;

typedef struct FvJpegTasks {
    FvJpegScriptEntry scans[FV_JPEG_MAX_SCANS];
    AcTask ac[FV_JPEG_MAX_SCANS];
    int scan_count;
    size_t data_bytes, dc_codes_at, masks_at[3];

    /* While they run. */
    const FvJpegProgressive *file;
    uint8_t *memory;
    const FvCancelToken *cancel;
    atomic_bool has_failed;
} Tasks;

/* ---- The plan ---- */

static size_t block_count(const FvJpegComponent *component)
{
    return (size_t)component->blocks_across * (size_t)component->blocks_down;
}

/* Gives the place of this many more bytes. */
static size_t lay_out(FvJpegIndex *index, size_t size)
{
    size_t at = index->memory_bytes;
    index->memory_bytes += FV_ROUND_UP(size, ALIGNMENT);
    return at;
}

static void plan_components(FvJpegIndex *index, const struct jpeg_decompress_struct *info)
{
    const FvJpegScan *frame = &index->file.frame;
    for (int c = 0; c < info->num_components; c++) {
        int across = c ? 1 : frame->luma_across, down = c ? 1 : frame->luma_down;
        size_t levels = fv_jpeg_block_count(frame) / frame->mcu_blocks * across * down;
        index->file.components[c] = (FvJpegComponent){
            across, down, (int)info->comp_info[c].width_in_blocks,
            (int)info->comp_info[c].height_in_blocks, lay_out(index, levels * sizeof(int16_t))};
    }
}

static bool plan_tasks(FvJpegIndex *index)
{
    Tasks *tasks = index->tasks;
    FvJpegProgressive *file = &index->file;
    AcTask *latest[3] = {0};
    size_t start_count = 0;
    for (const FvJpegScriptEntry *scan = tasks->scans; scan < tasks->scans + tasks->scan_count;
         scan++) {
        if (scan->data.size > MAX_SCAN_BYTES)
            return false;
        tasks->data_bytes += scan->data.size;
        if (scan->band.first == 0)
            continue;
        int c = scan->components[0];
        AcTask *task = &tasks->ac[file->scan_count++];
        *task = (AcTask){.scan = scan, .leader = latest[c]};
        task->codes_at = lay_out(index, scan->data.size + FV_JPEG_WALK_SLACK);
        task->starts_at = lay_out(index, block_count(&file->components[c]) * sizeof(uint32_t));
        start_count += block_count(&file->components[c]);
        latest[c] = task;
    }
    file->scans_at = lay_out(index, (size_t)file->scan_count * sizeof(FvJpegAcScan));
    /* A block takes at least a bit, so a file that is too short costs no memory. */
    return start_count <= MAX_STARTS_PER_BLOCK * fv_jpeg_block_count(&file->frame) &&
           block_count(&file->components[0]) <= 8 * tasks->data_bytes;
}

bool fv_jpeg_plan_index(FvJpegIndex *index, const struct jpeg_decompress_struct *info, FvBytes rest)
{
    *index = (FvJpegIndex){.memory_bytes = FV_ROUND_UP(sizeof(FvJpegTables), ALIGNMENT)};
    if (!info->progressive_mode || !fv_jpeg_plan_mcus(&index->file.frame, info))
        return false;
    Tasks *tasks = index->tasks = calloc(1, sizeof *tasks);
    if (!tasks || !(tasks->scan_count = fv_jpeg_read_script(tasks->scans, info, rest)))
        return false;
    plan_components(index, info);
    if (!plan_tasks(index))
        return false;
    index->file.packed_bytes = index->memory_bytes;

    size_t longest_dc = 0;
    for (int i = 0; i < tasks->scan_count; i++)
        if (tasks->scans[i].band.first == 0)
            longest_dc = FV_MAX(longest_dc, tasks->scans[i].data.size);
    tasks->dc_codes_at = lay_out(index, longest_dc + FV_JPEG_WALK_SLACK);
    for (int c = 0; c < info->num_components; c++)
        tasks->masks_at[c] =
            lay_out(index, block_count(&index->file.components[c]) * sizeof(uint64_t));
    return true;
}

void fv_jpeg_close_index(FvJpegIndex *index)
{
    free(index->tasks);
    index->tasks = NULL;
}

/* ---- The tasks ---- */

static bool goes_on(Tasks *tasks)
{
    if (!fv_cancel_check(tasks->cancel, &(FvError){0}))
        tasks->has_failed = true;
    return !tasks->has_failed;
}

static void decode_dc_scans(Tasks *tasks)
{
    const FvJpegProgressive *file = tasks->file;
    size_t levels_at = file->components[0].levels_at;
    memset(tasks->memory + levels_at, 0, tasks->ac[0].codes_at - levels_at);
    for (int i = 0; i < tasks->scan_count && goes_on(tasks); i++) {
        FvJpegWalk walk = {.scan = &tasks->scans[i], .codes = tasks->memory + tasks->dc_codes_at};
        if (walk.scan->band.first == 0 &&
            !(fv_jpeg_walk_dc(&walk, file, tasks->memory) && fv_jpeg_walk_is_complete(&walk)))
            tasks->has_failed = true;
    }
}

/* After a fault it still counts off its stripes, so that its follower ends too. */
static void walk_ac_scan(Tasks *tasks, int number)
{
    AcTask *task = &tasks->ac[number];
    FvJpegAcScan *scan = (FvJpegAcScan *)(tasks->memory + tasks->file->scans_at) + number;
    *scan = (FvJpegAcScan){.component = task->scan->components[0],
                           .band = task->scan->band,
                           .codes_at = task->codes_at,
                           .starts_at = task->starts_at};
    if (!fv_jpeg_fill_codebook(&scan->codebook, task->scan->tables[0], scan->band))
        tasks->has_failed = true;

    FvJpegWalk walk = {.scan = task->scan, .codes = tasks->memory + task->codes_at};
    uint32_t *starts = (uint32_t *)(tasks->memory + task->starts_at);
    uint64_t *masks = (uint64_t *)(tasks->memory + tasks->masks_at[scan->component]);
    size_t count = block_count(&tasks->file->components[scan->component]);
    for (size_t first = 0; first < count; first += STRIPE) {
        size_t part = FV_MIN(count - first, STRIPE);
        if (!task->leader)
            memset(masks + first, 0, part * sizeof *masks);
        while (task->leader && sem_wait(&task->leader->stripes_done) != 0)
            ;
        if (goes_on(tasks) &&
            !fv_jpeg_walk_ac(&walk, &scan->codebook, starts + first, masks + first, part))
            tasks->has_failed = true;
        sem_post(&task->stripes_done);
    }
    if (!fv_jpeg_walk_is_complete(&walk))
        tasks->has_failed = true;
}

/* Tasks begin in order, so one that is waited for is always running. */
static void run_task(void *context, int number, int worker)
{
    (void)worker;
    Tasks *tasks = context;
    if (number < tasks->file->scan_count)
        walk_ac_scan(tasks, number);
    else
        decode_dc_scans(tasks);
}

bool fv_jpeg_build_index(FvJpegIndex *index, const struct jpeg_decompress_struct *info,
                         uint8_t *memory, const FvCancelToken *cancel)
{
    Tasks *tasks = index->tasks;
    tasks->file = &index->file;
    index->file.frame.packed = tasks->memory = memory;
    tasks->cancel = cancel;
    fv_jpeg_pack_quantization((FvJpegTables *)memory, info);

    int ac_count = index->file.scan_count;
    for (int i = 0; i < ac_count; i++)
        sem_init(&tasks->ac[i].stripes_done, 0, 0);
    if (tasks->data_bytes >= MIN_PARALLEL_BYTES)
        fv_parallel_for(ac_count + 1, run_task, tasks);
    else
        for (int i = 0; i <= ac_count; i++)
            run_task(tasks, i, 0);
    for (int i = 0; i < ac_count; i++)
        sem_destroy(&tasks->ac[i].stripes_done);
    return !tasks->has_failed;
}
