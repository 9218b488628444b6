#include "ops/geometry/canvas.h"

#include "ops/common/color.h"
#include "ops/common/pixel.h"
#include "ops/common/range.h"

const char *const fv_gravity_names[] = {FV_GRAVITY_NAMES, NULL};

double fv_gravity_x(int gravity)
{
    return gravity % 3 / 2.0;
}

double fv_gravity_y(int gravity)
{
    return floor(gravity / 3.0) / 2;
}

int fv_gravity_offset(double share, int room, int margin)
{
    return (int)((room - 2.0 * margin) * share) + margin;
}

FvPixel fv_background_pixel(FvProgram *p, FvList background, FvImage image)
{
    static const double zeros[] = {0, 0}, white = 1;
    FvExec *x = fv_program_exec(p);
    if (!fv_given(background) && image.alpha != FV_NO_ALPHA)
        background = (FvList){zeros, 2};
    else if (!fv_given(background)) {
        bool has_white = image.kind == FV_IMAGE_2D && !fv_is_quantity(x, image, &x->description);
        background = (FvList){has_white ? &white : zeros, 1};
    }
    return fv_color_pixel(p, background, "background", image);
}

static void fill_around(FvProgram *p, FvImage out, FvRectangle hole, FvPixel color)
{
    int right = hole.left + hole.width, bottom = hole.top + hole.height;
    const FvRectangle strips[] = {
        {0, 0, out.width, hole.top},
        {0, hole.top, hole.left, hole.height},
        {right, hole.top, out.width - right, hole.height},
        {0, bottom, out.width, out.height - bottom},
    };
    for (const FvRectangle *s = strips; s < strips + FV_COUNT(strips); s++)
        if (s->width > 0 && s->height > 0)
            fv_map(p, fv_window(out, s->left, s->top, s->width, s->height), color);
}

FvImage fv_on_canvas(FvExec *x, FvImage image, FvRectangle canvas, FvList background)
{
    if (image.kind == FV_LABELS || (image.kind != FV_IMAGE_2D && !fv_given(background))) {
        FvImage out = fv_new(x, fv_resized(image, canvas.width, canvas.height));
        return fv_extend(x, out, image, canvas.left, canvas.top, FV_BORDER_ZERO);
    }
    FvProgram *p = fv_program(x);
    FvPixel color = fv_background_pixel(p, background, image);
    FvPixel inside = fv_widen(p, fv_unpremultiply(p, fv_load(p, image)), color.shape);

    FvImage out = fv_result(x, fv_resized(inside.shape, canvas.width, canvas.height));
    FvRectangle hole = {canvas.left, canvas.top, image.width, image.height};
    fill_around(p, out, hole, fv_widen(p, color, inside.shape));
    fv_map(p, fv_window(out, hole.left, hole.top, hole.width, hole.height), inside);
    return out;
}
