#include "ops/common/images.h"

#include "ops/common/pixel.h"

static FvImage converted(FvExec *x, FvImage image, FvPixel (*convert)(FvProgram *, FvPixel))
{
    FvProgram *p = fv_program(x);
    FvPixel pixel = convert(p, fv_load(p, image));
    return fv_map(p, fv_floats(x, pixel.shape), pixel);
}

FvImage fv_premultiplied(FvExec *x, FvImage image)
{
    return image.alpha == FV_STRAIGHT ? converted(x, image, fv_premultiply) : image;
}

FvImage fv_unpremultiplied(FvExec *x, FvImage image)
{
    return image.alpha == FV_PREMULTIPLIED ? converted(x, image, fv_unpremultiply) : image;
}

static FvPixel visible_luma(FvProgram *p, FvPixel pixel)
{
    FvValue luma = fv_luma(p, fv_premultiply(p, pixel));
    return (FvPixel){.shape = fv_channel(pixel.shape, 0), .at = {luma}};
}

FvImage fv_luma_image(FvExec *x, FvImage image)
{
    return image.channels > 1 ? converted(x, image, visible_luma) : image;
}

FvImage fv_stored(FvProgram *p, FvPixel in)
{
    return in.shape.data ? in.shape : fv_map(p, fv_floats(fv_program_exec(p), in.shape), in);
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
