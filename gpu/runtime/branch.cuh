/* Branches of a stream, on which small jobs share launches and waits.
 *
 * Each job runs its usual code, as a fiber. A shareable launch is only noted. The fiber pauses when
 * it needs anything else of the stream, and once all have paused, the calls that they noted for one
 * kernel become one launch, with a table of their arguments. Each job's calls keep their order. */
#pragma once

#include "gpu/runtime/stream.cuh"

/* Launches a kernel for `count` calls. One has its `arguments` on the host, and several have a
 * `table` of them on the GPU. */
using Launcher = void(FvStream *s, Grid grid, const void *arguments, const void *table, int count);

/* In a table, each call's arguments follow the size of its own grid, and are padded. */
constexpr size_t ENTRY_ALIGNMENT = 16;
constexpr size_t MOST_SHARED_ARGUMENT_BYTES = 4 * FV_KIB;

void gpu_branch(FvStream *s, int count, const size_t *bytes, FvBranchTask *task, void *context);
void gpu_close_branches(FvStream *s);

/* The rest is for the functions of a stream that is a branch. */
void branch_note(Branch *branch, Launcher *launcher, Grid grid, const void *arguments, size_t size);
void branch_mark(Branch *branch, int slot);
double branch_seconds_between(Branch *branch, int first_slot, int last_slot);
/* Both return once the noted calls are queued; the second, once all is done. */
void branch_flush(Branch *branch);
void branch_wait(Branch *branch);
/* From the memory that was set aside for the branch. NULL and false where the pool must serve. */
void *branch_alloc(Branch *branch, size_t size);
bool branch_free(Branch *branch, void *memory);
