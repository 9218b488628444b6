/* A list of steps, parsed and checked. It does not change once parsed, and can run many times. */
#pragma once

#include "core/delivery.h"
#include "ops/op.h"

enum { FV_MAX_STEPS = 256 }; /* the most that max-steps can be raised to */

typedef struct FvPipeline FvPipeline;

typedef struct {
    const char *key, *value;
} FvArgument;

/* `text` is "STEP[/STEP...]", already percent-decoded. `query` holds further parameters, which
 * only a single step can take. */
FvPipeline *fv_pipeline_parse(const char *text, const FvArgument *query, int query_count,
                              int max_steps, FvError *error);
void fv_pipeline_free(FvPipeline *pipeline); /* takes NULL */

bool fv_is_operation(const char *name);

/* What its first step does to an input of this shape, if that is a resize. */
FvResampling fv_pipeline_resampling(const FvPipeline *pipeline, FvImage input);

typedef struct {
    int begin, end;
} FvStepMarks;

/* The run lets go of `input` and of each of `parts` once (core/arena.h), as soon as it can. */
typedef struct {
    FvDescribedImage input;
    FvReduction reduction;         /* of the input */
    const FvDescribedImage *parts; /* those that the steps name; zeroed where one is absent */
    FvDelivery delivery;
    bool is_intermediate; /* the result is for further steps, and `delivery` does not apply */
    FvAlphaNeed alpha;    /* of an intermediate result */
    int first_step;       /* the number that its first step has in x->step and in findings */
    /* NULL, or room for each step's. Then each step runs on its own, so that its time can be told.
     */
    FvStepMarks *marks;
    const struct FvTypesetter *typesetter; /* or NULL, and then `text` fails */
    double *dpr_share; /* for fv_limit_lengths; it goes on to the steps that take the result */
} FvRun;

/* Queues the steps and returns their result in the delivery's form; with FV_DELIVER_NOTHING only
 * its shape holds. Errors and findings are left in x. */
FvImage fv_pipeline_run(const FvPipeline *pipeline, FvExec *x, const FvRun *run);
