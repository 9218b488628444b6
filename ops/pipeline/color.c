#include "ops/pipeline/color.h"

#include "ops/common/color_transform.h"
#include "ops/common/pixel.h"

enum { THUMBNAIL_PIXELS_A_BYTE = 100 };

static bool has_colors(FvImage image, const FvDescription *description)
{
    int colors = fv_color_count(image);
    return image.kind == FV_IMAGE_2D && description->meaning != FV_QUANTITY &&
           (colors == 1 || colors == 3);
}

static bool is_tagged(FvFlow *flow)
{
    return flow->x->description.color && has_colors(*fv_flow_shape(flow), &flow->x->description);
}

static bool has_spares(FvFlow *flow)
{
    FvImage shape = *fv_flow_shape(flow);
    return flow->x->description.has_spares && shape.kind == FV_IMAGE_2D &&
           fv_color_count(shape) > 3;
}

void fv_drop_spares(FvFlow *flow)
{
    if (!has_spares(flow))
        return;
    fv_flow_defer(flow);
    FvPixel *pixel = &flow->pixel;
    pixel->at[3] = pixel->at[pixel->shape.channels - 1];
    pixel->shape.channels = pixel->shape.alpha == FV_NO_ALPHA ? 3 : 4;
    pixel->shape.data = NULL;
}

static const FvColorModel *model_of(FvExec *x, const FvDescription *description)
{
    return fv_color_model(description->color, x->error);
}

static FvTransformTarget target_for(const FvDescription *description)
{
    return description->is_bounded ? FV_TO_BOUNDED : FV_TO_UNBOUNDED;
}

static void convert_to_srgb(FvFlow *flow, FvTransformTarget target)
{
    FvExec *x = flow->x;
    const FvColorModel *model = model_of(x, &x->description);
    x->description.color = NULL;
    if (fv_color_models_agree(model, NULL, fv_color_count(*fv_flow_shape(flow))))
        return;
    fv_flow_set_alpha(flow, FV_WANTS_STRAIGHT);
    if (!fv_color_model_is_invertible(model))
        fv_flow_settle(flow);
    fv_flow_defer(flow);
    flow->pixel = fv_transform_colors(flow->program, flow->pixel, model, NULL, target);
}

/* Near-linear samples show bands in the shadows once they are cut to 8 bits, and a lossy format's
 * errors too. An 8-bit photo's profile is not read just to ask that. */
static bool would_show_bands(FvExec *x, FvDelivery delivery)
{
    int full_scale = x->description.full_scale;
    bool is_deep = full_scale == 0 || full_scale > UINT8_MAX;
    if (!is_deep && !(delivery.is_lossy && x->description.color->has_codes))
        return false;
    const FvColorModel *model = model_of(x, &x->description);
    return model && !model->has_grid &&
           fv_srgb_from_light(model->curves[1][FV_CURVE_ENTRIES / UINT8_MAX]) > 4.0 / UINT8_MAX;
}

/* For a tagged result of so many colors. */
static bool must_convert(FvExec *x, FvDelivery delivery, int colors)
{
    if (delivery.to_srgb || !delivery.color_tags)
        return delivery.to_srgb;
    FvColorTags usable = delivery.color_tags & (fv_profile_tag(colors) | FV_TAG_CODE_POINTS);
    if (x->description.color->tags & usable)
        return delivery.type == FV_U8 && would_show_bands(x, delivery);
    if (delivery.type == FV_U8)
        return true;
    /* Deep samples may be measurements, so they get a new profile with their curve instead. */
    const FvColorModel *model = model_of(x, &x->description);
    return !model || !fv_color_model_is_invertible(model) || !model->has_one_curve ||
           fv_color_models_agree(model, NULL, colors);
}

/* Whether these colors end in an 8-bit file, with no step on the way that takes them as numbers. */
static bool ends_in_bytes(const FvPipeline *pipeline, int index, const FvRun *run)
{
    for (int i = index; i < pipeline->length; i++)
        if (pipeline->steps[i].op->recolors || pipeline->steps[i].op->measures)
            return false;
    bool is_image = run->delivery.color_tags || run->delivery.form == FV_DELIVER_IMAGE;
    return !run->is_intermediate && is_image && run->delivery.type == FV_U8;
}

/* NULL for a parameter that is no image. */
static const FvDescribedImage *part_for(const FvStep *step, int param, const FvRun *run)
{
    return step->op->params[param].type == FV_PARAM_IMAGE ? &run->parts[step->part_of[param]]
                                                          : NULL;
}

static bool keeps_stored_values(const FvRun *run)
{
    return !run->is_intermediate && !run->delivery.color_tags && !run->delivery.to_srgb;
}

static bool is_converted(const FvStep *step, const FvParam *param)
{
    return param->role == FV_SHOWN && !step->op->measures;
}

/* Whether colors from outside come in that the input's space has no samples for. */
static bool cannot_take_arguments(FvExec *x, const FvStep *step, const FvRun *run)
{
    for (int i = 0; i < step->op->param_count; i++) {
        const FvParam *param = &step->op->params[i];
        const FvDescribedImage *part = part_for(step, i, run);
        if (!is_converted(step, param) || !(part ? fv_given(part->image) : step->given[i]))
            continue;
        const FvColorModel *own = model_of(x, &x->description);
        if (!fv_color_model_is_invertible(own) &&
            !(part && fv_color_models_agree(own, model_of(x, &part->description), 3)))
            return true;
    }
    return false;
}

void fv_choose_color_space(FvFlow *flow, const FvPipeline *pipeline, int index, const FvRun *run)
{
    FvExec *x = flow->x;
    const FvStep *step = &pipeline->steps[index];
    if (step->op->weighs_colors)
        fv_drop_spares(flow);
    if (step->op->recolors)
        x->description.color = x->description.split_from = x->description.linearized_from = NULL;
    if (!is_tagged(flow))
        return;
    int colors = fv_color_count(*fv_flow_shape(flow));
    if ((step->op->weighs_colors && colors == 3 && ends_in_bytes(pipeline, index, run)) ||
        (!keeps_stored_values(run) && cannot_take_arguments(x, step, run))) {
        convert_to_srgb(flow, target_for(&x->description));
        if (flow->program && fv_program_is_long(flow->program))
            fv_flow_settle(flow);
    } else if (x->direct.wanted && x->direct.type == FV_U8 && flow->image.type != FV_U8 &&
               must_convert(x, run->delivery, colors)) {
        x->direct.type = FV_F32; /* so that it is rounded only after the conversion */
    }
}

static void convert_image(FvExec *x, FvImage *image, const FvDescription *description, FvImage like)
{
    if (!fv_given(*image) || !has_colors(*image, description))
        return;
    const FvColorModel *from = model_of(x, description), *to = model_of(x, &x->description);
    if (!fv_color_model_is_invertible(to) ||
        fv_color_models_agree(from, to, fv_color_count(*image)))
        return;
    FvProgram *p = fv_program(x);
    FvPixel pixel = fv_load(p, *image);
    if (to && !to->has_one_curve)
        pixel = fv_widen(p, pixel, fv_colors(like));
    pixel = fv_transform_colors(p, pixel, from, to, target_for(description));
    *image = fv_map(p, fv_floats(x, pixel.shape), pixel);
}

/* The list is a gray or three colors, and then perhaps alpha. */
static void convert_color(FvExec *x, FvList *color, FvImage like)
{
    if (!fv_given(*color) || color->count > 4)
        return;
    const FvColorModel *to = model_of(x, &x->description);
    if (!to || !fv_color_model_is_invertible(to))
        return;
    double *values = fv_host_scratch(x, 4 * sizeof *values);
    if (!values)
        return;
    int given = color->count < 3 ? 1 : 3;
    int colors = to->has_one_curve ? given : FV_MAX(given, fv_color_count(like));
    for (int c = 0; c < 3; c++)
        values[c] = color->values[c % given];
    fv_color_from_srgb(to, values);
    values[colors] = color->values[color->count - 1];
    *color = (FvList){values, colors + color->count - given};
}

void fv_convert_arguments(FvFlow *flow, const FvStep *step, const FvRun *run, void *args)
{
    FvImage in = *fv_flow_shape(flow);
    bool is_image = has_colors(in, &flow->x->description);
    for (int i = 0; i < step->op->param_count; i++) {
        const FvParam *param = &step->op->params[i];
        const FvDescribedImage *part = part_for(step, i, run);
        if (param->role == FV_BACKDROP && fv_given(part->image))
            flow->x->description.color = part->description.color;
        else if (is_image && is_converted(step, param) && part)
            convert_image(flow->x, fv_field(args, param), &part->description, in);
        else if (is_image && is_converted(step, param))
            convert_color(flow->x, fv_field(args, param), in);
    }
}

/* A file without a profile is sRGB too, so a thumbnail goes without that one. It would add over a
 * twentieth to a JPEG. */
static bool has_outweighing_srgb(FvFlow *flow, FvDelivery delivery)
{
    FvExec *x = flow->x;
    const FvColorSpace *space = x->description.color;
    size_t pixels = fv_pixel_count(*fv_flow_shape(flow));
    if (!delivery.color_tags || space->has_codes || pixels >= space->pixel_count ||
        pixels >= THUMBNAIL_PIXELS_A_BYTE * space->profile_bytes)
        return false;
    return (space->is_srgb_by_id && delivery.type == FV_U8) ||
           (!model_of(x, &x->description) && !space->is_unusable);
}

void fv_deliver_colors(FvFlow *flow, FvDelivery delivery)
{
    FvExec *x = flow->x;
    if (delivery.to_srgb && x->description.color)
        fv_drop_spares(flow);
    if (is_tagged(flow) && (must_convert(x, delivery, fv_color_count(*fv_flow_shape(flow))) ||
                            has_outweighing_srgb(flow, delivery)))
        convert_to_srgb(flow, delivery.type == FV_U8 ? FV_TO_BYTES : target_for(&x->description));
    if (!(is_tagged(flow) || has_spares(flow)) || !delivery.color_tags)
        x->description.color = NULL;
}
