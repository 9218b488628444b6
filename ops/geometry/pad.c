#include "ops/common/color.h"
#include "ops/common/images.h"
#include "ops/geometry/canvas.h"

typedef struct {
    int size, left, right, top, bottom;
    FvBorder border;
    FvList background;
} Pad;

enum { MOST = FV_MAX_SIDE / 4 };

static const FvParam params[] = {
    FV_PIXELS(Pad, size, 0, 0, MOST, "Pixels to add on each side; a signal has two sides"),
    FV_OPTIONAL_PIXELS(Pad, left, 0, MOST, "In place of size, on that side"),
    FV_OPTIONAL_PIXELS(Pad, right, 0, MOST, "In place of size, on that side"),
    FV_OPTIONAL_PIXELS(Pad, top, 0, MOST, "In place of size, on that side"),
    FV_OPTIONAL_PIXELS(Pad, bottom, 0, MOST, "In place of size, on that side"),
    FV_BORDER(Pad, border),
    FV_COLOR(Pad, background, "A color to add, in place of the border"),
};

static int either(int side, int size)
{
    return fv_given(side) ? side : size;
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Pad *a = args;
    int size_y = fv_radius_y(in, a->size);
    FvRectangle canvas = {.left = either(a->left, a->size), .top = either(a->top, size_y)};
    canvas.width = canvas.left + in.width + either(a->right, a->size);
    canvas.height = canvas.top + in.height + either(a->bottom, size_y);
    if (in.kind == FV_SIGNAL && canvas.height > 1) {
        fv_fail(x->error, FV_UNUSABLE, "A signal has no top or bottom. Give left and right.");
        return in;
    }
    if (fv_given(a->background))
        return fv_on_canvas(x, in, canvas, a->background);
    FvImage out = fv_moved_result(x, fv_resized(in, canvas.width, canvas.height));
    return fv_extend(x, out, in, canvas.left, canvas.top, a->border);
}

const FvOpDef fv_op_pad = {
    .name = "pad",
    .summary = "Adds a margin, of one color or by continuing the image",
    FV_PARAMS(Pad, params),
    FV_EXAMPLES("pad:size=20,background=1:1:1", "pad:left=40,right=40"),
    .alpha = FV_WANTS_EITHER,
    .takes = FV_TAKES_LABELS,
    .volumes = FV_ON_EACH_PLANE,
    .run = run,
};
