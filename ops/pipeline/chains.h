/* The inside of an FvPlan. Chains and parts alike have a slot, by which others name them: the
 * chains come first, in the order given, and then the parts. */
#pragma once

#include "ops/pipeline/steps.h"
#include "ops/plan.h"

typedef struct {
    char *name;
    int uses;         /* as a `from`, and as a part of a chain's steps */
    bool is_argument; /* of some step */

    /* Of a chain. */
    FvPipeline *steps; /* may have a length of 0 */
    int from;
    int *parts; /* the slot of each that its steps name */
    int output; /* or -1 */
    int first_step;
} FvSlot;

struct FvPlan {
    int chain_count, slot_count, output_count, step_count;
    int order[FV_MAX_CHAINS]; /* in which the chains run */
    FvSlot slots[];
};
