#include "ops/common/images.h"

#include "ops/common/pixel.h"

FvImage fv_premultiplied(FvExec *x, FvImage image)
{
    if (image.alpha != FV_STRAIGHT)
        return image;
    FvProgram *p = fv_program(x);
    FvPixel pixel = fv_premultiply(p, fv_load(p, image));
    return fv_map(p, fv_floats(x, pixel.shape), pixel);
}

FvImage fv_luma_image(FvExec *x, FvImage image)
{
    if (image.channels <= 1)
        return image;
    FvProgram *p = fv_program(x);
    return fv_map_value(p, fv_floats(x, fv_channel(image, 0)), fv_load_luma(p, image));
}

FvValue fv_load_luma(FvProgram *p, FvImage image)
{
    return fv_luma(p, fv_premultiply(p, fv_load(p, image)));
}

FvImage fv_stored(FvProgram *p, FvPixel in)
{
    return in.shape.data ? in.shape : fv_map(p, fv_floats(fv_program_exec(p), in.shape), in);
}

FvImage fv_visible_colors(FvProgram *p, FvPixel in)
{
    if (in.shape.alpha == FV_NO_ALPHA)
        return fv_stored(p, in);
    for (int c = 0; c < fv_color_count(in.shape); c++)
        in.at[c] = fv_select(p, fv_opacity(p, in), in.at[c], fv_const(p, NAN));
    return fv_map(p, fv_floats(fv_program_exec(p), fv_colors(in.shape)), in);
}

FvImage fv_moved_result(FvExec *x, FvImage shape)
{
    return shape.kind == FV_LABELS ? fv_new(x, shape) : fv_result(x, shape);
}

FvImage fv_resize_into(FvExec *x, FvImage dst, FvImage src, FvFilter filter)
{
    return fv_resample(x, dst, src, (FvSampling){0, (double)src.width / dst.width, filter},
                       (FvSampling){0, (double)src.height / dst.height, filter});
}

bool fv_check_size(FvExec *x, FvImage in, FvImage other, const char *parameter)
{
    return (in.width == other.width && in.height == other.height) ||
           fv_fail_parameter(x->error, FV_UNUSABLE, parameter,
                             "%s is %d by %d, and the image is %d by %d here. They must be of one "
                             "size: resize or crop first.",
                             parameter, other.width, other.height, in.width, in.height);
}

bool fv_check_colors(FvExec *x, FvImage in, FvImage other, const char *parameter)
{
    int ours = fv_color_count(in), theirs = fv_color_count(other);
    bool has_alpha = in.alpha != FV_NO_ALPHA || other.alpha != FV_NO_ALPHA;
    bool widens = FV_MIN(ours, theirs) == 1 && !(has_alpha && FV_MAX(ours, theirs) > 3);
    return ours == theirs || widens ||
           fv_fail_parameter(x->error, FV_UNUSABLE, parameter,
                             "%s has %d channels, and the image has %d here, alpha aside. They "
                             "must have as many, or one of them be gray.",
                             parameter, theirs, ours);
}

FvImage fv_channel_group(FvImage image, int first)
{
    if (image.channels <= FV_CHANNEL_GROUP)
        return image;
    return fv_channels(image, first, FV_MIN(image.channels - first, FV_CHANNEL_GROUP));
}

FvImage fv_moment(FvImage table, int column)
{
    FvImage pixel = fv_window(table, column, 0, 1, 1);
    pixel.channels = table.height;
    pixel.c_stride = table.y_stride;
    return pixel;
}
