#include "gpu/runtime/branch.cuh"

#include "core/fiber.h"

#include <stdlib.h>
#include <string.h>

constexpr int MOST_CALLS = 32, MOST_EXTENTS = 32;
/* A larger job takes from the pool, since a call costs it little and a gap much. */
constexpr size_t LARGEST_HEAP = 32 * FV_MIB, HEAP_SLACK = 16 * FV_KIB, HEAP_ALIGNMENT = 256;
/* A shared grid is as large as the largest, and a block that has nothing to do takes about 1 ns. */
constexpr size_t FREE_IDLE_BLOCKS = 8192, MOST_BLOCKS_PER_BUSY = 4;

struct Call {
    Launcher *launcher; /* NULL for a mark, whose argument is its slot */
    Grid grid;
    const uint8_t *arguments;
    size_t size;
};

struct Extent {
    size_t offset, size;
};

enum class State { RUNS, AWAITS_FLUSH, AWAITS_GPU, DONE };

struct Branch {
    GpuStream stream;
    Branches *all;
    FvFiber *fiber;
    int index;
    State state;

    Call calls[MOST_CALLS];
    int call_count, next_call;
    alignas(ENTRY_ALIGNMENT) uint8_t arguments[2 * MOST_SHARED_ARGUMENT_BYTES];
    size_t argument_bytes;
    uint16_t trunk_marks[FV_MAX_MARKS];

    char *heap;
    size_t heap_bytes;
    Extent extents[MOST_EXTENTS]; /* in use, by offset */
    int extent_count;
};

/* Calls that become one launch. */
struct Group {
    Call call; /* the first, with the grid of all */
    int count;
    size_t table_offset;
};

/* A table's copy on the host, which must stay until a wait. */
struct Table {
    Table *older;
};

/* Made at a stream's first use of branches, and kept for the next. */
struct Branches {
    FvStream *trunk;
    FvBranchTask *task;
    void *context;
    int count, made;
    Branch *items[FV_MAX_BRANCHES];
    Group groups[FV_MAX_BRANCHES * MOST_CALLS];
    Table *tables;
    int mark_count;
    double mark_seconds[FV_MAX_MARKS]; /* since the first, or NaN until someone asks */
};

/* ---- Within a branch ---- */

static void pause_until(Branch *branch, State state)
{
    branch->state = state;
    fv_fiber_pause(branch->fiber);
}

void branch_flush(Branch *branch)
{
    if (branch->call_count > 0)
        pause_until(branch, State::AWAITS_FLUSH);
}

void branch_wait(Branch *branch)
{
    pause_until(branch, State::AWAITS_GPU);
}

void branch_note(Branch *branch, Launcher *launcher, Grid grid, const void *arguments, size_t size)
{
    if (branch->call_count == MOST_CALLS ||
        branch->argument_bytes + size > sizeof branch->arguments)
        branch_flush(branch);
    uint8_t *copy = branch->arguments + branch->argument_bytes;
    memcpy(copy, arguments, size);
    branch->argument_bytes += FV_ROUND_UP(size, ENTRY_ALIGNMENT);
    branch->calls[branch->call_count++] = {launcher, grid, copy, size};
    branch->stream.is_drained = false;
}

void branch_mark(Branch *branch, int slot)
{
    branch_note(branch, nullptr, {}, &slot, sizeof slot);
}

static double seconds_at(Branch *branch, int slot)
{
    int mark = branch->trunk_marks[slot];
    double &seconds = branch->all->mark_seconds[mark];
    if (isnan(seconds))
        seconds = mark == 0 ? 0 : gpu_seconds_between(branch->all->trunk, 0, mark);
    return seconds;
}

double branch_seconds_between(Branch *branch, int first_slot, int last_slot)
{
    return seconds_at(branch, last_slot) - seconds_at(branch, first_slot);
}

void *branch_alloc(Branch *branch, size_t size)
{
    Extent *at = branch->extents, *end = at + branch->extent_count;
    Extent extent = {0, FV_ROUND_UP(size, HEAP_ALIGNMENT)};
    for (; at < end && at->offset - extent.offset < extent.size; at++)
        extent.offset = at->offset + at->size;
    if (branch->extent_count == MOST_EXTENTS || branch->heap_bytes - extent.offset < extent.size)
        return nullptr;
    memmove(at + 1, at, (end - at) * sizeof *at);
    *at = extent;
    branch->extent_count++;
    return branch->heap + extent.offset;
}

bool branch_free(Branch *branch, void *memory)
{
    for (Extent *at = branch->extents, *end = at + branch->extent_count; at < end; at++) {
        if (branch->heap + at->offset == memory) {
            memmove(at, at + 1, (end - at - 1) * sizeof *at);
            branch->extent_count--;
            return true;
        }
    }
    return false;
}

/* ---- Grouping the noted calls ---- */

static const Call *next_call(const Branch *branch)
{
    return branch->next_call < branch->call_count ? &branch->calls[branch->next_call] : nullptr;
}

static bool are_alike(const Call &a, const Call &b)
{
    return a.launcher == b.launcher && a.grid.threads.x == b.grid.threads.x &&
           a.grid.shared_bytes == b.grid.shared_bytes;
}

static bool comes_later(const Branch *branch, const Call &call)
{
    for (int i = branch->next_call; i < branch->call_count; i++)
        if (are_alike(branch->calls[i], call))
            return i > branch->next_call;
    return false;
}

/* The call to make next. Where a branch has yet to get to it, that branch's goes first. */
static const Call *choose_call(const Branches &all)
{
    const Call *chosen = nullptr;
    for (int i = 0; i < all.count; i++) {
        const Call *next = next_call(all.items[i]);
        if (next && (!chosen || comes_later(all.items[i], *chosen)))
            chosen = next;
    }
    return chosen;
}

static size_t block_count(dim3 blocks)
{
    return (size_t)blocks.x * blocks.y;
}

static size_t entry_bytes(const Call &call)
{
    return ENTRY_ALIGNMENT + FV_ROUND_UP(call.size, ENTRY_ALIGNMENT);
}

/* Takes each branch's next call that can go with `chosen`, and adds its entry to the table. */
static Group take_group(Branches &all, const Call &chosen, uint8_t *table, size_t *table_bytes)
{
    Group group = {chosen, 0, *table_bytes};
    dim3 &blocks = group.call.grid.blocks;
    size_t busy = 0;
    for (int i = 0; i < all.count; i++) {
        Branch *branch = all.items[i];
        const Call *call = next_call(branch);
        if (!call || !are_alike(*call, chosen))
            continue;
        dim3 own = call->grid.blocks, both(FV_MAX(blocks.x, own.x), FV_MAX(blocks.y, own.y));
        size_t most = MOST_BLOCKS_PER_BUSY * (busy + block_count(own)) + FREE_IDLE_BLOCKS;
        if (call != &chosen && block_count(both) * (group.count + 1) > most)
            continue;
        blocks = both;
        busy += block_count(own);
        group.count++;
        branch->next_call++;
        if (!call->launcher) {
            branch->trunk_marks[*(const int *)call->arguments] = (uint16_t)all.mark_count;
            continue;
        }
        *(uint2 *)(table + *table_bytes) = make_uint2(own.x, own.y);
        memcpy(table + *table_bytes + ENTRY_ALIGNMENT, call->arguments, call->size);
        *table_bytes += entry_bytes(*call);
    }
    if (!chosen.launcher) {
        group.table_offset = all.mark_count;
        all.mark_seconds[all.mark_count] = NAN;
        all.mark_count += all.mark_count + 1 < FV_MAX_MARKS;
    }
    return group;
}

static uint8_t *new_table(Branches &all, size_t size)
{
    auto *table = (Table *)fv_pool_alloc(all.trunk->device->host_pool, ENTRY_ALIGNMENT + size);
    if (!table) {
        fv_fail(all.trunk->error, FV_OUT_OF_MEMORY,
                "There is no memory left for this job. Try again.");
        return nullptr;
    }
    table->older = all.tables;
    all.tables = table;
    return (uint8_t *)table + ENTRY_ALIGNMENT;
}

static void launch_groups(Branches &all, uint8_t *table)
{
    FvStream *s = all.trunk;
    size_t table_bytes = 0;
    int count = 0;
    bool needs_table = false;
    for (const Call *call; (call = choose_call(all)) != nullptr; count++) {
        all.groups[count] = take_group(all, *call, table, &table_bytes);
        needs_table |= call->launcher && all.groups[count].count > 1;
    }
    auto *on_gpu = (uint8_t *)(needs_table ? fv_stream_alloc(s, table_bytes) : nullptr);
    if (on_gpu)
        gpu_upload(s, on_gpu, table, table_bytes);
    for (const Group *group = all.groups; group < all.groups + count; group++) {
        const Call &call = group->call;
        if (call.launcher)
            call.launcher(s, call.grid, call.arguments,
                          on_gpu ? on_gpu + group->table_offset : nullptr, group->count);
        else
            gpu_mark(s, (int)group->table_offset);
    }
    fv_stream_free(s, on_gpu);
}

static void flush(Branches &all)
{
    size_t size = 0;
    for (int i = 0; i < all.count; i++)
        size += all.items[i]->argument_bytes + all.items[i]->call_count * ENTRY_ALIGNMENT;
    if (uint8_t *table = size > 0 ? new_table(all, size) : nullptr)
        launch_groups(all, table);
    for (int i = 0; i < all.count; i++) {
        Branch *branch = all.items[i];
        branch->call_count = branch->next_call = 0;
        branch->argument_bytes = 0;
    }
}

/* ---- Taking turns ---- */

static void wait(Branches &all)
{
    ((GpuStream *)all.trunk)->is_drained = false; /* branches queue work without telling it */
    gpu_wait(all.trunk);
    while (Table *table = all.tables) {
        all.tables = table->older;
        fv_pool_free(all.trunk->device->host_pool, table);
    }
}

static bool has_any(const Branches &all, State state)
{
    for (int i = 0; i < all.count; i++)
        if (all.items[i]->state == state)
            return true;
    return false;
}

/* What failed for all is each one's failure. */
static void resume_each(Branches &all, State state)
{
    const FvError *failure = all.trunk->error;
    for (int i = 0; i < all.count; i++) {
        Branch *branch = all.items[i];
        if (branch->state != state)
            continue;
        FvError *error = branch->stream.base.error;
        if (failure->status == FV_DEVICE_LOST || (fv_failed(failure) && !fv_failed(error)))
            *error = *failure;
        fv_fiber_resume(branch->fiber);
    }
}

static void take_turns(Branches &all)
{
    resume_each(all, State::RUNS);
    for (;;) {
        flush(all);
        if (has_any(all, State::AWAITS_FLUSH)) {
            resume_each(all, State::AWAITS_FLUSH);
        } else if (has_any(all, State::AWAITS_GPU)) {
            wait(all);
            resume_each(all, State::AWAITS_GPU);
        } else {
            return;
        }
    }
}

static void run_task(void *context)
{
    auto *branch = (Branch *)context;
    branch->all->task(branch->all->context, branch->index, &branch->stream.base);
    branch->state = State::DONE;
}

static bool make_branches(Branches &all, int count)
{
    for (; all.made < count; all.made++) {
        auto *branch = (Branch *)calloc(1, sizeof(Branch));
        if (!branch || !(branch->fiber = fv_fiber_create(run_task, branch))) {
            free(branch);
            return false;
        }
        branch->all = &all;
        branch->index = all.made;
        branch->stream.base.device = all.trunk->device;
        branch->stream.handle = ((GpuStream *)all.trunk)->handle;
        branch->stream.branch = branch;
        all.items[all.made] = branch;
    }
    return true;
}

/* One block for all. Without it, each takes from the pool. */
static char *share_out_heap(Branches &all, const size_t *bytes)
{
    size_t total = 0;
    for (int i = 0; i < all.count; i++)
        total += all.items[i]->heap_bytes =
            bytes[i] > LARGEST_HEAP ? 0 : FV_ROUND_UP(bytes[i] + HEAP_SLACK, HEAP_ALIGNMENT);
    auto *heap = (char *)fv_stream_alloc(all.trunk, total);
    *all.trunk->error = {};
    for (size_t i = 0, offset = 0; i < (size_t)all.count; i++) {
        Branch *branch = all.items[i];
        branch->heap = heap ? heap + offset : nullptr;
        branch->heap_bytes = heap ? branch->heap_bytes : 0;
        offset += branch->heap_bytes;
    }
    return heap;
}

void gpu_branch(FvStream *s, int count, const size_t *bytes, FvBranchTask *task, void *context)
{
    Branches *&all = ((GpuStream *)s)->branches;
    if (!all && (all = (Branches *)calloc(1, sizeof *all)))
        all->trunk = s;
    if (!all || !make_branches(*all, count)) {
        for (int i = 0; i < count; i++)
            task(context, i, s);
        return;
    }
    FvError failure = {};
    s->error = &failure;
    all->task = task;
    all->context = context;
    all->count = count;
    all->mark_count = 0;
    for (int i = 0; i < count; i++) {
        all->items[i]->stream.base.error = &failure;
        all->items[i]->state = State::RUNS;
        all->items[i]->stream.is_drained = true;
    }
    char *heap = share_out_heap(*all, bytes);
    take_turns(*all);
    fv_stream_free(s, heap);
    s->error = nullptr;
}

void gpu_close_branches(FvStream *s)
{
    Branches *all = ((GpuStream *)s)->branches;
    for (int i = 0; all && i < all->made; i++) {
        fv_fiber_destroy(all->items[i]->fiber);
        free(all->items[i]);
    }
    free(all);
}
