#include "ops/pipeline/steps.h"

#include "ops/pipeline/values.h"

#include <stdlib.h>

static void free_step(FvStep *step)
{
    for (int i = 0; i < step->op->param_count; i++)
        fv_value_free(&step->op->params[i], fv_field(step->args, &step->op->params[i]));
    free(step->args);
}

void fv_pipeline_free(FvPipeline *pipeline)
{
    if (!pipeline)
        return;
    for (int i = 0; i < pipeline->length; i++)
        free_step(&pipeline->steps[i]);
    for (int i = 0; i < pipeline->part_count; i++)
        free(pipeline->parts[i]);
    free((void *)pipeline->parts);
    free(pipeline);
}
