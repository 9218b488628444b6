#include "backend/volumes/volumes.h"
#include "ops/common/color.h"
#include "ops/common/images.h"
#include "ops/geometry/canvas.h"
#include "ops/geometry/saliency.h"

typedef enum { FILL, CONTAIN, COVER, PAD } Fit;
static const char *const fits[] = {"fill", "contain", "cover", "pad", NULL};

static const char *const gravities[] = {FV_GRAVITY_NAMES, "smart", NULL};
enum { SMART = FV_GRAVITIES };

/* In the order of FvFilter. A box that is no wider than a pixel picks the nearest one. */
static const char *const filters[] = {"lanczos", "cubic", "linear", "nearest", "point", NULL};

typedef struct {
    int width, height, shorter, planes;
    double scale;
    Fit fit;
    int gravity;
    FvList focus;
    bool enlarge;
    FvFilter filter;
    FvList background;
} Resize;

static const FvParam params[] = {
    FV_OPTIONAL_PIXELS(Resize, width, 1, FV_MAX_SIDE, "In pixels; alone, it keeps the shape"),
    FV_OPTIONAL_PIXELS(Resize, height, 1, FV_MAX_SIDE, "In pixels; alone, it keeps the shape"),
    {"short", "The shorter side, in pixels, in place of a size. The longer is rounded down",
     FV_PARAM_INTEGER, FV_OPTIONAL, offsetof(Resize, shorter), .min = 1, .max = FV_MAX_SIDE,
     .role = FV_LENGTH},
    FV_OPTIONAL_INTEGER(Resize, planes, 1, FV_MAX_SIDE,
                        "Of a volume, which only this and scale change"),
    FV_OPTIONAL_REAL(Resize, scale, 1e-6, 1000, "A factor for all sides, in place of a size"),
    FV_CHOICE(Resize, fit, FILL, fits,
              "With both width and height: stretch to them (fill), fit inside them (contain), fill "
              "them and cut off the rest (cover), or fit inside them and add background (pad)"),
    FV_CHOICE(Resize, gravity, FV_CENTER, gravities,
              "The part that cover keeps, or where pad puts the image. smart keeps the part that "
              "draws the eye, and reports its middle as focus_x and focus_y"),
    FV_OPTIONAL_LIST(Resize, focus, 0, 1,
                     "In place of gravity, the point x:y that cover keeps nearest to the middle, "
                     "as shares of the width and height"),
    FV_FLAG(Resize, enlarge, true, "Whether the image may grow; an SVG always may"),
    FV_CHOICE(Resize, filter, FV_FILTER_LANCZOS, filters,
              "In shrinking, nearest averages the pixels that it covers, and only point, which "
              "labels always get, picks one"),
    FV_COLOR(Resize, background,
             "The color that pad adds; without it, white, clear with alpha, and 0 for a quantity"),
};

static bool check(const void *args, FvError *error)
{
    const Resize *a = args;
    bool sized = fv_given(a->width) || fv_given(a->height);
    if (fv_given(a->shorter) && (sized || fv_given(a->scale)))
        return fv_fail_parameter(error, FV_BAD_REQUEST, "short",
                                 "short sets both sides. Leave out width, height and scale.");
    if (sized && fv_given(a->scale))
        return fv_fail_parameter(error, FV_BAD_REQUEST, "scale",
                                 "Give either scale, or width and height, but not both.");
    if (!sized && !fv_given(a->scale) && !fv_given(a->shorter) && !fv_given(a->planes))
        return fv_fail_parameter(
            error, FV_BAD_REQUEST, "width",
            "resize needs width, height, short or scale, as in resize:width=800.");
    if (fv_given(a->focus) && a->focus.count != 2)
        return fv_fail_parameter(error, FV_BAD_REQUEST, "focus",
                                 "Write focus as x:y, as in focus=0.5:0.25.");
    if (fv_given(a->focus) && a->gravity != FV_CENTER)
        return fv_fail_parameter(error, FV_BAD_REQUEST, "focus",
                                 "Give either focus or gravity, but not both.");
    if ((fv_given(a->focus) || a->gravity == SMART) && a->fit == FILL && fv_given(a->width) &&
        fv_given(a->height))
        return fv_fail_parameter(error, FV_BAD_REQUEST, "fit",
                                 "%s chooses the part to keep, and fit=fill stretches the whole "
                                 "image. Add fit=cover.",
                                 a->gravity == SMART ? "gravity=smart" : "focus");
    return true;
}

/* One axis of the job. */
typedef struct {
    int length; /* of the resampled image */
    int canvas; /* of the result */
    int offset; /* of the one in the other */
    FvSampling sampling;
} Axis;

/* The factor that both axes share, or NaN where each has its own. */
static double common_scale(const Resize *a, FvImage in)
{
    double along_x = fv_given(a->width) ? (double)a->width / in.width : NAN;
    double along_y = fv_given(a->height) ? (double)a->height / in.height : NAN;
    if (fv_given(a->scale))
        return a->scale;
    if (isnan(along_x) && isnan(along_y) && !fv_given(a->shorter)) /* only the planes change */
        return 1;
    if (a->fit == FILL && fv_given(a->width) && fv_given(a->height))
        return NAN;
    return a->fit == COVER ? fmax(along_x, along_y) : fmin(along_x, along_y);
}

/* `wanted` may be absent. `bias` is 0 to keep to the start, and 1 to keep to the end. */
static Axis plan_axis(const Resize *a, int side, int wanted, double scale, double bias)
{
    if (isnan(scale))
        scale = (double)wanted / side;
    if (!a->enlarge)
        scale = fmin(scale, 1);
    int length = (int)FV_CLAMP(round(side * scale), 1, FV_MAX_SIDE + 1.0);
    double span = side;
    if (a->fit == COVER && fv_given(wanted) && wanted < side * scale) {
        length = wanted;
        span = wanted / scale;
    }
    int canvas = a->fit == PAD && fv_given(wanted) ? wanted : length;
    double start = (side - span) * bias;
    /* At the same scale, a start between pixels would only blur. */
    FvSampling sampling = {scale == 1 ? floor(start) : start, span / length, a->filter};
    return (Axis){length, canvas, (int)((canvas - length) * bias), sampling};
}

/* `short` as a width and a height, as torchvision has them. */
static Resize with_both_sides(Resize a, FvImage in)
{
    int64_t shorter = FV_MIN(in.width, in.height);
    a.width = (int)FV_MIN((int64_t)a.shorter * in.width / shorter, FV_MAX_SIDE + 1);
    a.height = (int)FV_MIN((int64_t)a.shorter * in.height / shorter, FV_MAX_SIDE + 1);
    a.fit = FILL;
    return a;
}

/* A drawing has no resolution for `enlarge` to stop at. */
static void plan(const Resize *given, FvImage in, bool is_drawing, Axis *across, Axis *down)
{
    Resize sized = fv_given(given->shorter) ? with_both_sides(*given, in) : *given, *a = &sized;
    a->enlarge |= is_drawing;
    double scale = common_scale(a, in);
    int gravity = a->gravity == SMART ? FV_CENTER : a->gravity;
    *across = plan_axis(a, in.width, a->width, scale, fv_gravity_x(gravity));
    *down =
        plan_axis(a, in.height, a->height, in.kind == FV_SIGNAL ? 1 : scale, fv_gravity_y(gravity));
}

/* Of the input's side, that the result shows. */
static double share_kept(Axis axis, int side)
{
    return fmin(axis.sampling.step * axis.length / side, 1);
}

static void center_on(Axis *axis, int side, double focus)
{
    double kept = share_kept(*axis, side);
    double start = FV_CLAMP(focus - kept / 2, 0, 1 - kept) * side;
    axis->sampling.start = axis->sampling.step == 1 ? round(start) : start;
}

/* `whole` is the shape of `in` before a decoder reduced it. Each frame of an animation or a stack
 * would get a focus of its own and shake, so those stay centered. */
static void move_to_focus(FvExec *x, const Resize *a, FvImage in, FvImage whole, Axis *across,
                          Axis *down)
{
    FvShares focus;
    if (fv_given(a->focus)) {
        focus = (FvShares){a->focus.values[0], a->focus.values[1]};
    } else if (a->gravity == SMART && in.kind == FV_IMAGE_2D && x->page_count <= 1 &&
               !fv_is_volume(in)) {
        FvShares kept = {share_kept(*across, whole.width), share_kept(*down, whole.height)};
        focus = fv_most_salient(x, in, kept);
        fv_report_value(x, "focus_x", FV_FOUND_REAL, focus.x);
        fv_report_value(x, "focus_y", FV_FOUND_REAL, focus.y);
    } else {
        return;
    }
    center_on(across, whole.width, focus.x);
    center_on(down, whole.height, focus.y);
}

static FvResampling resampling(FvImage in, const void *args)
{
    const Resize *a = args;
    Axis across, down;
    plan(a, in, true, &across, &down); /* no decoder enlarges any other image */
    /* A model was trained on just this filter's pixels, and a decoder's reduction has others. */
    bool is_for_model = fv_given(a->shorter) && a->filter != FV_FILTER_LANCZOS;
    return a->filter == FV_FILTER_POINT || is_for_model
               ? (FvResampling){0}
               : (FvResampling){across.sampling.step, down.sampling.step};
}

static double refused_growth(FvImage in, const void *args)
{
    const Resize *given = args;
    Resize a = fv_given(given->shorter) ? with_both_sides(*given, in) : *given;
    if (a.fit == FILL) /* the side that grows more */
        a.fit = COVER;
    return a.enlarge ? 1 : common_scale(&a, in);
}

static FvSampling reduced(FvSampling sampling, double factor)
{
    return (FvSampling){sampling.start / factor, sampling.step / factor, sampling.filter};
}

static Axis plan_planes(const Resize *a, FvImage in)
{
    double scale = fv_given(a->planes)                      ? (double)a->planes / in.depth
                   : fv_given(a->scale) && fv_is_volume(in) ? a->scale
                                                            : 1;
    return plan_axis(a, in.depth, FV_ABSENT, scale, 0);
}

static FvImage resampled(FvExec *x, FvImage in, Axis across, Axis down, Axis deep, bool is_result)
{
    if (across.sampling.step == 1 && down.sampling.step == 1 && deep.length == in.depth)
        return fv_window(in, (int)across.sampling.start, (int)down.sampling.start, across.length,
                         down.length);
    FvImage shape = fv_deepened(fv_resized(in, across.length, down.length), deep.length);
    if (in.kind == FV_LABELS)
        across.sampling.filter = down.sampling.filter = deep.sampling.filter = FV_FILTER_POINT;
    FvImage out =
        is_result || in.kind == FV_LABELS ? fv_moved_result(x, shape) : fv_floats(x, shape);
    if (fv_is_volume(in))
        return fv_resample_3d(x, out, in,
                              (FvSampling[]){across.sampling, down.sampling, deep.sampling});
    return fv_failed(x->error) ? out : fv_resample(x, out, in, across.sampling, down.sampling);
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Resize *a = args;
    if (in.kind == FV_SIGNAL && (fv_given(a->height) || fv_given(a->shorter))) {
        fv_fail_parameter(x->error, FV_UNUSABLE, fv_given(a->height) ? "height" : "short",
                          "A signal has no height. Give width or scale.");
        return in;
    }
    if (fv_given(a->planes) && a->planes > 1 && !fv_is_volume(in)) {
        fv_fail_parameter(x->error, FV_UNUSABLE, "planes",
                          "planes is for a volume, and this is one plane. Leave it out.");
        return in;
    }
    int factor = FV_MAX(x->reduction.factor, 1);
    bool is_redrawn = x->reduction.is_redrawn;
    Axis across, down, deep = plan_planes(a, in);
    x->description.spacing[FV_ALONG_Z] *= deep.sampling.step;
    FvImage whole =
        factor > 1 || is_redrawn ? fv_resized(in, x->reduction.width, x->reduction.height) : in;
    plan(a, whole, is_redrawn, &across, &down);
    if (a->fit == COVER)
        move_to_focus(x, a, in, whole, &across, &down);
    fv_describe_resampling(&x->description, 1 / across.sampling.step, 1 / down.sampling.step);
    across.sampling =
        reduced(across.sampling, is_redrawn ? (double)whole.width / in.width : factor);
    down.sampling = reduced(down.sampling, is_redrawn ? (double)whole.height / in.height : factor);

    bool fills_canvas = across.length == across.canvas && down.length == down.canvas;
    FvImage out = resampled(x, in, across, down, deep, fills_canvas);
    if (fills_canvas)
        return out;
    FvRectangle canvas = {across.offset, down.offset, across.canvas, down.canvas};
    return fv_on_canvas(x, out, canvas, a->background);
}

const FvOpDef fv_op_resize = {
    .name = "resize",
    .summary = "Changes the size, as for a thumbnail, with Lanczos or another antialiasing filter",
    FV_PARAMS(Resize, params),
    FV_EXAMPLES("resize:width=200", "resize:width=128,height=128,fit=cover,gravity=north",
                "resize:width=160,height=160,fit=pad,background=0.9:0.9:1",
                "resize:scale=2,filter=nearest", "resize:short=32,filter=linear",
                "resize:width=96,height=128,fit=cover,gravity=smart"),
    .alpha = FV_WANTS_PREMULTIPLIED,
    .takes = FV_TAKES_LABELS,
    .volumes = FV_IN_3D,
    .check = check,
    .resampling = resampling,
    .refused_growth = refused_growth,
    .run = run,
};
