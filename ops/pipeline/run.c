/* Runs the steps in order, giving each its input as its FvOpDef asks for it. */
#include "ops/common/images.h"
#include "ops/pipeline/flow.h"
#include "ops/pipeline/steps.h"

#include <string.h>

static bool check_part(const FvPipeline *pipeline, const FvStep *step, int index, FvImage part,
                       FvError *error)
{
    const FvParam *param = &step->op->params[index];
    int part_index = step->part_of[index];
    const char *name = part_index == FV_INPUT_PART ? "image" : pipeline->parts[part_index];
    if (!fv_given(part) && (step->given[index] || param->presence == FV_REQUIRED))
        return fv_fail_parameter(error, FV_BAD_REQUEST, param->name,
                                 "%s needs the part \"%.40s\", which the request lacks. Send it as "
                                 "in curl -F image=@in.png -F %.40s=@%s.png.",
                                 step->op->name, name, name, param->name);
    if (fv_given(part) && part.type == FV_C64)
        return fv_fail_parameter(error, FV_UNUSABLE, param->name,
                                 "The part \"%.40s\" holds complex numbers, and %s must be real.",
                                 name, param->name);
    return true;
}

/* The step's arguments with this run's images in them, or NULL. The pipeline's own stay as they
 * are, since other runs share them. */
static const void *bind_images(FvExec *x, const FvPipeline *pipeline, const FvStep *step,
                               const FvRun *run)
{
    const FvOpDef *op = step->op;
    void *args = fv_host_scratch(x, FV_MAX(op->args_size, 1));
    if (!args)
        return NULL;
    memcpy(args, step->args, op->args_size);
    for (int i = 0; i < op->param_count; i++) {
        if (op->params[i].type != FV_PARAM_IMAGE)
            continue;
        FvImage part =
            step->part_of[i] == FV_INPUT_PART ? run->input : run->parts[step->part_of[i]];
        if (!check_part(pipeline, step, i, part, x->error))
            return NULL;
        *(FvImage *)fv_field(args, &op->params[i]) = part;
    }
    return args;
}

/* Refuses a kind that the operation does not take, and turns labels into numbers where it must. */
static bool admit(const FvOpDef *op, FvImage *shape, FvError *error)
{
    if (op->takes == FV_TAKES_ANYTHING)
        return true;
    if (op->takes == FV_TAKES_SPECTRA && !fv_is_spectrum(*shape))
        return fv_fail(error, FV_UNUSABLE,
                       "%s needs a spectrum. Put fft before it, or send a complex NPY file.",
                       op->name);
    if (op->takes != FV_TAKES_SPECTRA && fv_is_spectrum(*shape))
        return fv_fail(error, FV_UNUSABLE, "%s cannot work on a spectrum. Put ifft before it.",
                       op->name);
    if (op->takes == FV_TAKES_PICTURES && shape->kind == FV_SIGNAL)
        return fv_fail(error, FV_UNUSABLE,
                       "%s needs a picture, and this is a signal. Send an array of two or three "
                       "dimensions.",
                       op->name);
    if (op->takes != FV_TAKES_LABELS && shape->kind == FV_LABELS)
        shape->kind = FV_PICTURE;
    return true;
}

static void run_step(FvFlow *flow, const FvPipeline *pipeline, const FvStep *step, const FvRun *run)
{
    FvExec *x = flow->x;
    const FvOpDef *op = step->op;
    if (!admit(op, fv_flow_shape(flow), x->error))
        return;
    fv_flow_set_alpha(flow, op->alpha);
    x->lineage.recolored |= op->recolors;

    if (op->pointwise) {
        FvPixel in = fv_flow_pixel(flow);
        const void *args = bind_images(x, pipeline, step, run);
        if (args)
            flow->pixel = op->pointwise(flow->program, in, args);
        return;
    }
    fv_flow_settle(flow);
    FvScope scope = fv_scope(x);
    const void *args = bind_images(x, pipeline, step, run);
    fv_flow_advance(flow, scope, args ? op->run(x, flow->image, args) : flow->image);
}

double fv_pipeline_reducible_by(const FvPipeline *pipeline, FvImage input)
{
    const FvStep *first = &pipeline->steps[0];
    bool may = first->op->reducible_by && !pipeline->reuses_input;
    return may ? first->op->reducible_by(input, first->args) : 1;
}

FvImage fv_pipeline_run(const FvPipeline *pipeline, FvExec *x, const FvRun *run)
{
    FvFlow flow = {.x = x, .image = run->input};
    /* The flow frees its image after the first step, so it gets its own if the input must stay. */
    if (pipeline->reuses_input)
        flow.image = fv_copy(x, fv_new(x, run->input), run->input);
    x->step_count = pipeline->length;
    x->direct.type = run->delivery.type;
    x->direct.keeps_alpha = run->delivery.keeps_alpha;

    for (int i = 0; i < pipeline->length; i++) {
        bool last = i == pipeline->length - 1;
        x->step = i;
        x->reduction = i == 0 ? run->reduction : (FvReduction){0};
        x->direct.wanted = last && run->delivery.form != FV_DELIVER_NOTHING;
        if (run->marks)
            run->marks[i] = fv_mark(x);
        if (!fv_checkpoint(x, 0))
            continue;
        run_step(&flow, pipeline, &pipeline->steps[i], run);
        if (run->marks && !last)
            fv_flow_settle(&flow);
        fv_blame_step(x->error, pipeline->steps[i].op->name);
    }
    x->direct.wanted = false;

    FvImage result = fv_flow_deliver(&flow, run->delivery);
    if (run->marks)
        run->marks[pipeline->length] = fv_mark(x);
    return result;
}
