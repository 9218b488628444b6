/* Plain arrays in a job's memory, and the back end's graph stages as the engine calls them:
 * counted, paced, and skipped in a dry run or after a failure. */
#pragma once

#include "graph/stages.h"

/* What a visit to a random address in memory costs, in multiply-adds. */
#define FV_GRAPH_STEP 200.0

#define FV_NEW_ARRAY(x, type, count) ((type *)fv_new_array(x, count, sizeof(type)))
void *fv_new_array(FvExec *x, size_t count, size_t size);
void fv_release_array(FvExec *x, const void *array); /* takes NULL */
FvImage fv_array_row(const void *array, uint32_t count, FvType type);

/* The bits that the numbers under `count` need; at least 1. */
int fv_bits_for(uint64_t count);

void fv_array_op(FvExec *x, FvArrayOp op, const FvGraphArrays *arrays, uint32_t count);
/* Gives fv_no_totals() where it does not run. */
FvTotals fv_array_total(FvExec *x, FvArrayOp op, const FvGraphArrays *arrays, uint32_t count);

/* Turns `count` marks into positions, and returns how many are marked; if it does not run, `bound`.
 */
uint32_t fv_count_marks(FvExec *x, uint32_t *positions, uint32_t count, uint32_t bound);

/* Sorts the keys stably by `bits` bits from `shift`, with their payloads. Both may move. */
void fv_sort_keys(FvExec *x, FvGraphArrays *arrays, int shift, int bits);
