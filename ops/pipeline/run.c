/* Runs the steps in order, giving each its input as its FvOpDef asks for it. */
#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/common/range.h"
#include "ops/pipeline/color.h"
#include "ops/pipeline/digits.h"
#include "ops/pipeline/frequencies.h"
#include "ops/pipeline/lengths.h"
#include "ops/pipeline/planes.h"

#include <string.h>

static bool check_part(const FvPipeline *pipeline, const FvStep *step, int index, FvImage part,
                       FvError *error)
{
    const FvParam *param = &step->op->params[index];
    const char *name = pipeline->parts[step->part_of[index]];
    if (!fv_given(part) && (step->given[index] || param->presence == FV_REQUIRED))
        return fv_fail_parameter(
            error, FV_BAD_REQUEST, param->name,
            "%s needs the part \"%.40s\", which the request lacks. Send it as "
            "in curl -F image=@in.png -F %.40s=@%s.png, or at /v1/sources write %s=@SOURCE:PATH.",
            step->op->name, name, name, param->name, param->name);
    if (fv_given(part) && part.type == FV_C64 && !step->op->run_complex)
        return fv_fail_parameter(error, FV_UNUSABLE, param->name,
                                 "The part \"%.40s\" holds complex numbers, and %s must be real.",
                                 name, param->name);
    return true;
}

static bool check_rate(const FvDescription *input, const FvDescription *part, const FvParam *param,
                       FvError *error)
{
    return !input->rate || !part->rate || fabs(part->rate / input->rate - 1) < 1e-6 ||
           fv_fail_parameter(error, FV_UNUSABLE, param->name,
                             "The signal has %g samples a second, and %s has %g. Put "
                             "resample:new_rate=%g before this step.",
                             input->rate, param->name, part->rate, part->rate);
}

/* What a part's white is to become. A quantity has none, so beside it samples=raw means counts. */
static double white_for(const FvDescription *own, const FvDescription *input, FvRole role,
                        FvScaleNeed need)
{
    bool to_counts = need == FV_WANTS_COUNTS && own->wants_counts;
    if (role == FV_OPERAND || role == FV_WEIGHTS)
        return to_counts ? own->full_scale : 1;
    if (role != FV_SHOWN)
        return 1;
    if (input->wants_counts && !own->wants_counts && own->meaning == FV_QUANTITY)
        return fv_white(input) / input->full_scale;
    if (own->wants_counts && !input->wants_counts && input->meaning == FV_QUANTITY)
        return own->full_scale;
    return fv_white(input);
}

/* A part on the scale that its parameter's role calls for. */
static FvImage rescaled(FvExec *x, FvDescribedImage part, FvRole role, FvScaleNeed need)
{
    const FvDescription *own = &part.description, *input = &x->description;
    double white = white_for(own, input, role, need);
    /* A dry run takes every float file for a quantity, and so cannot tell. */
    bool may_differ =
        !fv_is_live(x) && role == FV_SHOWN && own->wants_counts != input->wants_counts;
    if (!fv_given(part.image) || part.image.type == FV_C64 ||
        (white == fv_white(own) && !may_differ))
        return part.image;
    FvProgram *p = fv_program(x);
    FvPixel pixel = fv_rescale(p, fv_load(p, part.image), fv_white(own), white);
    return fv_map(p, fv_floats(x, part.image), pixel);
}

/* A result takes on the units of what goes into it: a mask times counts is counts. */
static void take_on_units(FvDescription *result, const FvDescription *part, FvRole role,
                          FvScaleNeed need)
{
    if (part->digits != FV_DIGITS_KEPT)
        result->digits = FV_DIGITS_ROUNDED;
    if (part->meaning != FV_INTENSITY && result->meaning == FV_INTENSITY)
        result->meaning = FV_UNDETERMINED;
    if (role == FV_OPERAND && need == FV_WANTS_COUNTS && part->wants_counts &&
        !result->wants_counts) {
        result->full_scale = part->full_scale;
        result->wants_counts = result->holds_counts = true;
        result->is_integer = false;
    }
}

static bool is_level(const FvParam *param)
{
    return param->role == FV_LEVEL || param->role == FV_TONE;
}

/* Defaults are shares of the way from black to white, and a user's number is in the user's units.
 * A quantity lends its range only where the user has set no level, so that they still go together.
 */
static void scale_levels(FvFlow *flow, const FvStep *step, void *args)
{
    const FvOpDef *op = step->op;
    const FvDescription *description = &flow->x->description;
    int levels = 0, given = 0;
    for (int i = 0; i < op->param_count; i++) {
        levels += is_level(&op->params[i]);
        given += is_level(&op->params[i]) && step->given[i];
    }
    FvTones tones = {0, fv_white(description), false};
    if (op->needs_white && levels > 0 && given == 0)
        tones = fv_report_tones(flow->x, fv_tones(flow->x, flow->image));
    for (int i = 0; i < op->param_count; i++) {
        if (!is_level(&op->params[i]))
            continue;
        double *level = fv_field(args, &op->params[i]);
        double unit = step->given[i] && description->wants_counts ? description->full_scale : 1;
        *level *= (tones.white - tones.black) / unit;
        *level += op->params[i].role == FV_TONE ? tones.black : 0;
    }
}

/* The step's arguments with this run's images in them, or NULL. The pipeline's own stay as they
 * are, since other runs share them. */
static const void *bind_images(FvFlow *flow, const FvPipeline *pipeline, const FvStep *step,
                               const FvRun *run)
{
    FvExec *x = flow->x;
    const FvOpDef *op = step->op;
    void *args = fv_host_scratch(x, FV_MAX(op->args_size, 1));
    if (!args)
        return NULL;
    memcpy(args, step->args, op->args_size);
    scale_levels(flow, step, args);
    fv_limit_lengths(x, step, *fv_flow_shape(flow), args, run->dpr_share);
    if (!fv_bind_frequencies(x, step, *fv_flow_shape(flow), args))
        return NULL;
    for (int i = 0; i < op->param_count; i++) {
        const FvParam *param = &op->params[i];
        if (param->type == FV_PARAM_TEXT)
            ((FvText *)fv_field(args, param))->typesetter = run->typesetter;
        if (param->type != FV_PARAM_IMAGE)
            continue;
        FvDescribedImage part = run->parts[step->part_of[i]];
        if (!check_part(pipeline, step, i, part.image, x->error) ||
            !fv_check_planes(x, op, param, *fv_flow_shape(flow), &part) ||
            !check_rate(&x->description, &part.description, param, x->error))
            return NULL;
        *(FvImage *)fv_field(args, param) = rescaled(x, part, param->role, op->scale);
        if (fv_given(part.image) && param->role != FV_PLAIN)
            x->description.is_bounded &= part.description.is_bounded;
        if (fv_given(part.image) && fv_lends_values(param) && !op->measures)
            take_on_units(&x->description, &part.description, param->role, op->scale);
    }
    fv_convert_arguments(flow, step, run, args);
    return args;
}

/* Refuses a kind that the operation does not take, and turns labels into numbers where it must. */
static bool admit(FvExec *x, const FvOpDef *op, FvImage *shape)
{
    FvError *error = x->error;
    if (op->takes == FV_TAKES_ANYTHING)
        return true;
    if (op->takes == FV_TAKES_SPECTRA && !fv_is_spectrum(*shape))
        return fv_fail(error, FV_UNUSABLE,
                       "%s needs a spectrum. Put fft before it, or send a complex NPY file.",
                       op->name);
    if (op->takes != FV_TAKES_SPECTRA && fv_is_spectrum(*shape) && !op->run_complex)
        return fv_fail(
            error, FV_UNUSABLE,
            "%s cannot work on a spectrum. Put ifft before it, or abs for the magnitude.",
            op->name);
    if (op->takes == FV_TAKES_IMAGES && shape->kind == FV_SIGNAL)
        return fv_fail(error, FV_UNUSABLE,
                       "%s needs an image, and this is a signal. Send an array of two or three "
                       "dimensions.",
                       op->name);
    if ((op->takes != FV_TAKES_LABELS && shape->kind == FV_LABELS) ||
        shape->kind == FV_SPECTROGRAM) {
        shape->kind = FV_IMAGE_2D;
        fv_describe_quantity(&x->description);
    }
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

static bool meets_complex(Walk *walk, const FvStep *step)
{
    bool meets = fv_is_spectrum(*fv_flow_shape(&walk->flow));
    for (int i = 0; i < step->op->param_count; i++)
        if (step->op->params[i].type == FV_PARAM_IMAGE)
            meets |= fv_is_spectrum(walk->run->parts[step->part_of[i]].image);
    return meets;
}

static void call_step(Walk *walk, int index)
{
    FvFlow *flow = &walk->flow;
    FvExec *x = flow->x;
    const FvStep *step = &walk->pipeline->steps[index];
    const FvOpDef *op = step->op;
    bool is_complex = op->run_complex && meets_complex(walk, step);
    if (op->pointwise && !is_complex) {
        FvPixel in = fv_flow_pixel(flow);
        const void *args = bind_images(flow, walk->pipeline, step, walk->run);
        if (args)
            flow->pixel = op->pointwise(flow->program, in, args);
        return;
    }
    fv_flow_settle(flow);
    retire_steps(walk, index);
    FvScope scope = fv_scope(x);
    const void *args = bind_images(flow, walk->pipeline, step, walk->run);
    FvImage out = !args        ? flow->image
                  : is_complex ? op->run_complex(x, flow->image, args)
                               : fv_run_on_planes(x, op, flow->image, args);
    fv_flow_advance(flow, scope, out);
    retire_steps(walk, index + 1);
}

static void run_step(Walk *walk, int index)
{
    FvFlow *flow = &walk->flow;
    FvDescription *description = &flow->x->description;
    const FvOpDef *op = walk->pipeline->steps[index].op;
    if (!admit(flow->x, op, fv_flow_shape(flow)) ||
        !fv_admit_volume(flow->x, op, *fv_flow_shape(flow)))
        return;
    fv_flow_set_scale(flow, op->scale);
    fv_choose_color_space(flow, walk->pipeline, index, walk->run);
    fv_flow_set_alpha(flow, op->alpha);
    if (op->gives == FV_GIVES_QUANTITY)
        fv_describe_quantity(description);

    call_step(walk, index);

    description->is_integer &= op->measures || op->scale == FV_WANTS_ANY_SCALE;
    fv_follow_digits(flow, op);
    description->is_bounded &= op->gives == FV_GIVES_SAME;
    if (op->gives == FV_GIVES_IMAGE)
        fv_describe_image(description);
}

/* As in sobel/clamp. An integer file clamps by itself, so the quantity can be written into it. */
static bool is_clamped_by_file(const FvPipeline *pipeline, int index, const FvExec *x)
{
    const FvStep *step = &pipeline->steps[index], *next = step + 1;
    return index == pipeline->length - 2 && next->op->clamps &&
           !memchr(next->given, true, sizeof next->given) && step->op->gives == FV_GIVES_QUANTITY &&
           !step->op->measures && x->direct.type != FV_F32 && !x->description.wants_counts &&
           !x->description.has_columns;
}

/* Whether such a step did write integers. A color conversion may have asked it for floats. */
static bool has_been_clamped(const FvFlow *flow)
{
    FvType type = flow->image.type;
    return flow->x->direct.is_clamped && !flow->program && type == flow->x->direct.type &&
           type != FV_F32;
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

FvResampling fv_pipeline_resampling(const FvPipeline *pipeline, FvImage input)
{
    const FvStep *first = pipeline->steps;
    bool may = pipeline->length > 0 && first->op->resampling && !fv_is_volume(input);
    return may ? first->op->resampling(input, first->args) : (FvResampling){0};
}

FvImage fv_pipeline_run(const FvPipeline *pipeline, FvExec *x, const FvRun *run)
{
    Walk walk = {pipeline, run, .flow = {.x = x, .image = run->input.image}};
    x->description = run->input.description;
    fv_unref(x, run->input.image, run->input.image); /* the flow frees it, unless others hold it */
    x->step_count = FV_MAX(x->step_count, run->first_step + pipeline->length);
    x->direct.type = run->delivery.shared_range ? FV_F32 : run->delivery.type;
    x->direct.keeps_alpha = run->delivery.keeps_alpha;
    x->direct.is_viewed = run->delivery.charts;
    bool is_encoded = !run->is_intermediate && run->delivery.form != FV_DELIVER_NOTHING;

    for (int i = 0; i < pipeline->length; i++) {
        bool last = i == pipeline->length - 1;
        x->step = run->first_step + i;
        x->reduction = i == 0 ? run->reduction : (FvReduction){0};
        bool is_done = has_been_clamped(&walk.flow);
        x->direct.is_clamped = is_encoded && is_clamped_by_file(pipeline, i, x);
        x->direct.wanted = (last && is_encoded) || x->direct.is_clamped;
        if (run->marks)
            run->marks[i].begin = i == 0 ? fv_mark(x) : run->marks[i - 1].end;
        if (!fv_checkpoint(x, 0))
            break;
        if (is_done)
            x->description.meaning = FV_INTENSITY;
        else
            run_step(&walk, i);
        if (run->marks && !last) {
            fv_flow_settle(&walk.flow);
            run->marks[i].end = fv_mark(x);
        }
        fv_blame_step(x->error, pipeline->steps[i].op->name, i + 1);
    }
    x->direct.wanted = x->direct.is_clamped = false;

    FvImage result = finish(&walk);
    retire_steps(&walk, pipeline->length);
    if (run->marks && pipeline->length > 0)
        run->marks[pipeline->length - 1].end = fv_mark(x);
    return result;
}
