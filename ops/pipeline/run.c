/* Runs the steps in order, giving each its input as its FvOpDef asks for it. */
#include "ops/common/images.h"
#include "ops/pipeline/flow.h"
#include "ops/pipeline/steps.h"

#include <string.h>

static bool check_part(const FvPipeline *pipeline, const FvStep *step, int index, FvImage part,
                       FvError *error)
{
    const FvParam *param = &step->op->params[index];
    const char *name = pipeline->parts[step->part_of[index]];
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
        FvImage part = run->parts[step->part_of[i]].image;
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
    if ((op->takes != FV_TAKES_LABELS && shape->kind == FV_LABELS) || shape->kind == FV_SPECTROGRAM)
        shape->kind = FV_PICTURE;
    return true;
}

/* One run's way through the steps. */
typedef struct {
    const FvPipeline *pipeline;
    const FvRun *run;
    FvFlow flow;
    int retired; /* the steps before this one have let go of their parts */
} Walk;

/* Whether a step after `step`, or a parameter of it after `param`, names the same part. */
static bool is_named_later(const FvPipeline *pipeline, int step, int param)
{
    int part = pipeline->steps[step].part_of[param];
    for (param++; step < pipeline->length; step++, param = 0) {
        const FvStep *later = &pipeline->steps[step];
        for (; param < later->op->param_count; param++)
            if (later->op->params[param].type == FV_PARAM_IMAGE && later->part_of[param] == part)
                return true;
    }
    return false;
}

/* Lets go of the parts that no step from `end` on names. No work on them may be pending. */
static void retire_steps(Walk *walk, int end)
{
    for (; walk->retired < end; walk->retired++) {
        const FvStep *step = &walk->pipeline->steps[walk->retired];
        for (int i = 0; i < step->op->param_count; i++)
            if (step->op->params[i].type == FV_PARAM_IMAGE &&
                !is_named_later(walk->pipeline, walk->retired, i))
                fv_unref(walk->flow.x, walk->run->parts[step->part_of[i]].image, walk->flow.image);
    }
}

static void run_step(Walk *walk, int index)
{
    FvFlow *flow = &walk->flow;
    FvExec *x = flow->x;
    const FvStep *step = &walk->pipeline->steps[index];
    const FvOpDef *op = step->op;
    if (!admit(op, fv_flow_shape(flow), x->error))
        return;
    fv_flow_set_alpha(flow, op->alpha);
    if (op->recolors)
        x->description.color = NULL;

    if (op->pointwise) {
        FvPixel in = fv_flow_pixel(flow);
        const void *args = bind_images(x, walk->pipeline, step, walk->run);
        if (args)
            flow->pixel = op->pointwise(flow->program, in, args);
        return;
    }
    fv_flow_settle(flow);
    retire_steps(walk, index);
    FvScope scope = fv_scope(x);
    const void *args = bind_images(x, walk->pipeline, step, walk->run);
    fv_flow_advance(flow, scope, args ? op->run(x, flow->image, args) : flow->image);
    retire_steps(walk, index + 1);
}

static FvImage finish(Walk *walk)
{
    FvFlow *flow = &walk->flow;
    if (!walk->run->is_intermediate)
        return fv_flow_deliver(flow, walk->run->delivery);
    fv_flow_set_alpha(flow, walk->run->alpha);
    fv_flow_settle(flow);
    return flow->image;
}

double fv_pipeline_reducible_by(const FvPipeline *pipeline, FvImage input)
{
    const FvStep *first = pipeline->steps;
    bool may = pipeline->length > 0 && first->op->reducible_by;
    return may ? first->op->reducible_by(input, first->args) : 1;
}

FvImage fv_pipeline_run(const FvPipeline *pipeline, FvExec *x, const FvRun *run)
{
    Walk walk = {pipeline, run, .flow = {.x = x, .image = run->input.image}};
    x->description = run->input.description;
    fv_unref(x, run->input.image, run->input.image); /* the flow frees it, unless others hold it */
    x->step_count = FV_MAX(x->step_count, run->first_step + pipeline->length);
    x->direct.type = run->delivery.type;
    x->direct.keeps_alpha = run->delivery.keeps_alpha;
    x->direct.is_viewed = run->delivery.charts;
    bool is_encoded = !run->is_intermediate && run->delivery.form != FV_DELIVER_NOTHING;

    for (int i = 0; i < pipeline->length; i++) {
        bool last = i == pipeline->length - 1;
        x->step = run->first_step + i;
        x->reduction = i == 0 ? run->reduction : (FvReduction){0};
        x->direct.wanted = last && is_encoded;
        if (run->marks)
            run->marks[i].begin = i == 0 ? fv_mark(x) : run->marks[i - 1].end;
        if (!fv_checkpoint(x, 0))
            break;
        run_step(&walk, i);
        if (run->marks && !last) {
            fv_flow_settle(&walk.flow);
            run->marks[i].end = fv_mark(x);
        }
        fv_blame_step(x->error, pipeline->steps[i].op->name, i + 1);
    }
    x->direct.wanted = false;

    FvImage result = finish(&walk);
    retire_steps(&walk, pipeline->length);
    if (run->marks && pipeline->length > 0)
        run->marks[pipeline->length - 1].end = fv_mark(x);
    return result;
}
