/* Taking channels apart, and putting them together. */
#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/op.h"

typedef struct {
    int index;
} Channel;

static const FvParam channel_params[] = {
    FV_INTEGER(Channel, index, 0, 0, FV_MAX_CHANNELS - 1, "From 0: red, green, blue, then alpha"),
};

static FvPixel pick(FvProgram *p, FvPixel in, const void *args)
{
    int index = ((const Channel *)args)->index;
    if (index >= in.shape.channels)
        fv_fail_parameter(fv_program_exec(p)->error, FV_UNUSABLE, "index",
                          "The image has channels 0 to %d, so index cannot be %d.",
                          in.shape.channels - 1, index);
    FvDescription *description = &fv_program_exec(p)->description;
    if (description->color && (index > 0 || fv_color_count(in.shape) > 1)) {
        description->split_from = index < fv_color_count(in.shape) ? description->color : NULL;
        description->color = NULL;
    }
    return (FvPixel){.shape = fv_channel(in.shape, 0), .at = {in.at[index]}};
}

typedef struct {
    FvImage green, blue, alpha;
} Merge;

static const FvParam merge_params[] = {
    FV_OPTIONAL_IMAGE(Merge, green, FV_OPERAND, "With blue. Then the image's own luma becomes red"),
    FV_OPTIONAL_IMAGE(Merge, blue, FV_OPERAND, "With green"),
    FV_OPTIONAL_IMAGE(Merge, alpha, FV_PLAIN, "Its luma takes the place of the image's alpha"),
};

static FvValue luma_of(FvProgram *p, FvImage in, FvImage part, const char *name)
{
    if (!fv_check_size(fv_program_exec(p), in, part, name))
        return fv_const(p, 0);
    return fv_load_luma(p, part);
}

static FvPixel merge(FvProgram *p, FvPixel pixel, const void *args)
{
    const Merge *a = args;
    FvError *error = fv_program_exec(p)->error;
    if (fv_given(a->green) != fv_given(a->blue) || !(fv_given(a->green) || fv_given(a->alpha)))
        fv_fail(error, FV_BAD_REQUEST,
                "merge needs the parts green and blue, or alpha, or all three, as in curl -F "
                "image=@red.png -F green=@green.png -F blue=@blue.png.");
    if (fv_given(a->green) && !fv_failed(error)) {
        pixel = fv_widen(p, fv_gray_pixel(pixel, fv_luma(p, pixel)), fv_shape(1, 1, 3, FV_F32));
        fv_describe_joining(&fv_program_exec(p)->description);
        pixel.at[1] = luma_of(p, pixel.shape, a->green, "green");
        pixel.at[2] = luma_of(p, pixel.shape, a->blue, "blue");
    }
    int colors = fv_color_count(pixel.shape);
    if (fv_given(a->alpha) && colors != 1 && colors != 3)
        fv_fail_parameter(error, FV_UNUSABLE, "alpha",
                          "Alpha goes with one or three colors, and the image has %d.", colors);
    if (fv_given(a->alpha) && !fv_failed(error)) {
        pixel.at[colors] = luma_of(p, pixel.shape, a->alpha, "alpha");
        pixel.shape.channels = colors + 1;
        pixel.shape.alpha = FV_STRAIGHT;
    }
    return pixel;
}

const FvOpDef fv_op_channel = {
    .name = "channel",
    .summary = "Gives one channel as a gray image",
    FV_PARAMS(Channel, channel_params),
    FV_EXAMPLES("channel:index=0"),
    .scale = FV_WANTS_ANY_SCALE,
    .pointwise = pick,
};

const FvOpDef fv_op_merge = {
    .name = "merge",
    .summary = "Makes a color image of three gray ones, or gives an image a mask as its alpha",
    FV_PARAMS(Merge, merge_params),
    FV_EXAMPLES("invert/merge:green=image,blue=image", "merge:alpha=image"),
    .pointwise = merge,
};
