/* All that a request computes: chains of steps, each with a name by which others take its result.
 * A URL's steps are a plan of one chain. It does not change once made, and can run many times. */
#pragma once

#include "ops/pipeline.h"

enum { FV_MAX_CHAINS = 96, FV_MAX_OUTPUTS = 32, FV_MAX_CHAIN_NAME = 63 };

/* What steps call the request's image. It is always part 0. */
#define FV_IMAGE_PART "image"

/* A name in `from` or in a parameter of type image means the chain of that name, other than the
 * one that it stands in, or else a part of the request. */
typedef struct {
    const char *name;  /* may be empty, where messages need not tell it from others */
    const char *from;  /* NULL for the request's image */
    FvPipeline *steps; /* NULL for none */
    bool is_output;
} FvChain;

typedef struct FvPlan FvPlan;

/* Takes over the chains' steps, also on failure. Refuses a cycle, and a chain that no output needs.
 * Outputs are numbered in the order given. */
FvPlan *fv_plan_create(const FvChain *chains, int count, FvError *error);
void fv_plan_free(FvPlan *plan); /* takes NULL */

/* The option dpr, before any run: multiplies lengths in pixels, from the first step on each way
 * that sets a size. Refuses a plan that has none. */
bool fv_plan_scale_lengths(FvPlan *plan, double ratio, FvError *error);

/* Puts a chain's name before the detail of an error, if there is one. Returns false. */
bool fv_blame_chain(const char *name, FvError *error);

/* The request's files that it may use, each once. */
int fv_plan_part_count(const FvPlan *plan);
const char *fv_plan_part_name(const FvPlan *plan, int part);

/* Steps are numbered in the order in which they run, as findings have them. */
int fv_plan_step_count(const FvPlan *plan);
const FvOpDef *fv_plan_op(const FvPlan *plan, int step);

/* An output's lineage: the steps that lead to it, along each chain's `from`. */
typedef struct {
    const char *name;
    int part; /* where it begins */
    int length;
    int steps[FV_MAX_STEPS];
} FvLineage;

/* -1 where it has none. */
static inline int fv_last_step(const FvLineage *lineage)
{
    return lineage->length > 0 ? lineage->steps[lineage->length - 1] : -1;
}

int fv_plan_output_count(const FvPlan *plan);
FvLineage fv_plan_lineage(const FvPlan *plan, int output);

/* The finest that the first steps on part 0 do, if it has this shape; none unless all resize it. */
FvResampling fv_plan_resampling(const FvPlan *plan, FvImage input);
/* The largest share of an image into which a step fits this part; 0 if any use needs its own size.
 */
double fv_plan_overlay_share(const FvPlan *plan, int part);

typedef struct {
    const FvDescribedImage *parts; /* zeroed where the request has none; freed once they are dead */
    FvReduction reduction;         /* of part 0 */
    const FvDelivery *deliveries;  /* one for each output */
    /* Gets each output in its delivery's form, with x->description set. The image is freed after
     * it. */
    void (*take)(void *owner, FvExec *x, int output, FvImage result);
    void *owner;
    FvStepMarks *marks; /* NULL, or room for each step's */
    const struct FvTypesetter *typesetter;
} FvPlanRun;

/* Makes one output after the other, and each intermediate result when it is first needed. */
void fv_plan_run(const FvPlan *plan, FvExec *x, const FvPlanRun *run);
