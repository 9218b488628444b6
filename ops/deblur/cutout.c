#include "ops/deblur/cutout.h"

#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/deblur/image_stats.h"

/* Push-pull: lays a premultiplied image over a smaller copy that was filled in the same way. */
static FvImage filled(FvExec *x, FvImage dst, FvImage image)
{
    if (fv_pixel_count(image) == 1) {
        FvProgram *p = fv_program(x);
        return fv_map(p, dst, fv_unpremultiply(p, fv_load(p, image)));
    }
    FvScope scope = fv_scope(x);
    FvImage half = fv_averaged(x, image, FV_DIV_UP(image.width, 2), FV_DIV_UP(image.height, 2));
    fv_resize_into(x, dst, filled(x, fv_floats(x, fv_colors(half)), half), FV_FILTER_LINEAR);
    FvProgram *p = fv_program(x);
    FvPixel pixel = fv_load(p, image);
    FvValue gap = fv_affine(p, pixel.at[dst.channels], -1, 1);
    for (int c = 0; c < dst.channels; c++)
        pixel.at[c] = fv_mul_add(p, fv_sample(p, dst, c), gap, pixel.at[c]);
    fv_map(p, dst, pixel);
    fv_scope_end(x, scope);
    return dst;
}

FvImage fv_uncut(FvExec *x, FvImage image)
{
    if (image.alpha == FV_NO_ALPHA)
        return image;
    FvImage dst = fv_floats(x, fv_colors(image));
    FvScope scope = fv_scope(x);
    FvImage finite = fv_finite_image(x, image);
    FvProgram *p = fv_program(x);
    FvPixel pixel = fv_load(p, finite);
    FvValue shows = fv_greater(p, pixel.at[dst.channels], fv_const(p, 0));
    for (int c = 0; c < dst.channels; c++)
        pixel.at[c] = fv_mul(p, pixel.at[c], shows);
    pixel.at[dst.channels] = shows;
    pixel.shape.alpha = FV_PREMULTIPLIED;
    filled(x, dst, fv_map(p, fv_floats(x, pixel.shape), pixel));
    fv_scope_end(x, scope);
    return dst;
}

FvImage fv_cut_like(FvExec *x, FvImage colors, FvImage cutout)
{
    FvProgram *p = fv_program(x);
    FvPixel pixel = fv_load(p, cutout);
    for (int c = 0; c < colors.channels; c++)
        pixel.at[c] = fv_sample(p, colors, c);
    return fv_map(p, fv_result(x, cutout), pixel);
}
