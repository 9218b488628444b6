#include "ops/imgproxy/step.h"

#include "ops/common/color.h"
#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/common/search.h"
#include "ops/common/stamp.h"
#include "ops/geometry/saliency.h"
#include "ops/linear/gaussian.h"

static const FvParam params[] = {
    FV_COLOR(FvImgproxyStep, trim_color, "Without it, that of the top left pixel"),
    FV_COLOR(FvImgproxyStep, trim_key, "What shows through, for trimming"),
    FV_COLOR(FvImgproxyStep, background, "What shows through, and lies around"),
    FV_OPTIONAL_IMAGE(FvImgproxyStep, watermark, FV_SHOWN, "What lies on top"),
};

static FvPixel load_over(FvProgram *p, FvImage image, FvList color)
{
    return fv_over_background(p, fv_unpremultiply(p, fv_load(p, image)), color);
}

/* ---- Trim, crop, resize and turn ---- */

static void make_even(int *start, int *length, int whole)
{
    *start = FV_MIN(*start, whole - *start - *length);
    *length = whole - 2 * *start;
}

static FvImage trimmed(FvExec *x, FvImage in, const FvImgproxyStep *a)
{
    FvProgram *p = fv_program(x);
    FvPixel pixel = load_over(p, in, a->trim_key);
    FvPixel margin = fv_given(a->trim_color)
                         ? fv_widen(p, fv_color_pixel(p, a->trim_color, "trim", in), pixel.shape)
                         : load_over(p, fv_window(in, 0, 0, 1, 1), a->trim_key);
    FvValue gap = fv_const(p, 0);
    for (int c = 0; c < fv_color_count(pixel.shape); c++)
        gap = fv_max(p, fv_abs(p, fv_sub(p, pixel.at[c], margin.at[c])), gap);
    FvValue differs = fv_greater(p, gap, fv_const(p, (floor(a->trim_threshold) + 0.5) / 255));
    FvRectangle kept = fv_bounds_where(p, in, differs);
    if (a->trims_evenly[0])
        make_even(&kept.left, &kept.width, in.width);
    if (a->trims_evenly[1])
        make_even(&kept.top, &kept.height, in.height);
    x->size_follows_data = true;
    return fv_window(in, kept.left, kept.top, kept.width, kept.height);
}

/* Whether an axis of the result runs against the input's. */
static bool is_mirrored(const FvImgproxyStep *a, int axis)
{
    return a->flips[axis] != (a->quarter_turns == 2 || a->quarter_turns == 1 + 2 * axis);
}

static FvImage turned(FvImage image, const FvImgproxyStep *a)
{
    image = a->quarter_turns % 2 ? fv_transposed(image) : image;
    image = is_mirrored(a, 0) ? fv_flipped_x(image) : image;
    return is_mirrored(a, 1) ? fv_flipped_y(image) : image;
}

/* imgproxy enlarges a drawing without being asked to. */
static FvImgproxyLayout layout_for(FvImage whole, const FvImgproxyStep *a, bool is_drawing)
{
    bool swaps = a->quarter_turns % 2;
    FvSizing sizing = a->sizing;
    sizing.enlarge |= is_drawing;
    return fv_imgproxy_layout(&sizing, swaps ? whole.height : whole.width,
                              swaps ? whole.width : whole.height);
}

/* As for a drawing, since it cannot tell. Any other image is reduced no more for that. */
static FvResampling resampling(FvImage in, const void *args)
{
    const FvImgproxyStep *a = args;
    FvImgproxyLayout layout = layout_for(in, a, true);
    int swaps = a->quarter_turns % 2;
    return a->trims ? (FvResampling){0}
                    : (FvResampling){layout.cropped[swaps] / layout.scaled[swaps],
                                     layout.cropped[!swaps] / layout.scaled[!swaps]};
}

/* A smart gravity becomes a focus point. An animation's frames stay centered, or they would shake.
 */
static FvGravity settled(FvExec *x, FvGravity gravity, FvImage seen, FvShares kept)
{
    if (gravity.type != FV_SMART || x->page_count > 1 || (kept.x >= 1 && kept.y >= 1))
        return gravity;
    FvShares focus = fv_most_salient(x, seen, kept);
    return (FvGravity){FV_FOCUS_POINT, {focus.x, focus.y}};
}

/* A stretch of one of the input's own axes, in the pixels that it has after any reduction. */
typedef struct {
    double start, length;
} Span;

/* The pixels that the spans touch. The spans then count from those. */
static FvImage window_around(FvImage in, Span spans[2])
{
    int first[2], end[2] = {in.width, in.height};
    for (int i = 0; i < 2; i++) {
        first[i] = (int)spans[i].start;
        end[i] = (int)fmin(ceil(spans[i].start + spans[i].length), end[i]);
        spans[i].start -= first[i];
    }
    return fv_window(in, first[0], first[1], end[0] - first[0], end[1] - first[1]);
}

/* Narrows the spans to a part of the size `inner`, where they stand for `outer` once turned. */
static void narrow(Span spans[2], const FvImgproxyStep *a, FvGravity gravity, const double outer[2],
                   const int inner[2], double dpr)
{
    for (int i = 0; i < 2; i++) {
        Span *span = &spans[(i + a->quarter_turns) % 2];
        double start = fv_imgproxy_position(&gravity, i, outer[i], inner[i], dpr, 0);
        double step = span->length / outer[i];
        span->start += step * (is_mirrored(a, i) ? outer[i] - inner[i] - start : start);
        span->length = step * inner[i];
    }
}

/* Only what the result shows is computed, and turning it afterwards costs no pass. */
static FvImage resized(FvExec *x, FvImage in, FvImage whole, const FvImgproxyStep *a,
                       const FvImgproxyLayout *layout)
{
    const FvSizing *sizing = &a->sizing;
    int swaps = a->quarter_turns % 2;
    double factor = FV_MAX(x->reduction.factor, 1);
    double all[2] = {swaps ? whole.height : whole.width, swaps ? whole.width : whole.height};
    bool is_redrawn = x->reduction.is_redrawn;
    Span spans[2] = {{0, is_redrawn ? in.width : whole.width / factor},
                     {0, is_redrawn ? in.height : whole.height / factor}};

    FvGravity gravity =
        sizing->crop_gravity.type == FV_NO_GRAVITY ? sizing->gravity : sizing->crop_gravity;
    FvShares share = {layout->cropped[0] / all[0], layout->cropped[1] / all[1]};
    narrow(spans, a, settled(x, gravity, turned(in, a), share), all, layout->cropped, 1);
    in = window_around(in, spans);

    share = (FvShares){layout->kept[0] / layout->scaled[0], layout->kept[1] / layout->scaled[1]};
    narrow(spans, a, settled(x, sizing->gravity, turned(in, a), share), layout->scaled,
           layout->kept, layout->dpr);
    FvImage shape = fv_resized(in, layout->kept[swaps], layout->kept[!swaps]);
    FvSampling across = {spans[0].start, spans[0].length / shape.width, FV_FILTER_LANCZOS};
    FvSampling down = {spans[1].start, spans[1].length / shape.height, FV_FILTER_LANCZOS};
    fv_describe_resampling(&x->description, layout->scaled[swaps] / layout->cropped[swaps],
                           layout->scaled[!swaps] / layout->cropped[!swaps]);
    if (swaps)
        fv_describe_transposition(&x->description);
    if (across.step == 1 && down.step == 1 && across.start == floor(across.start) &&
        down.start == floor(down.start))
        return turned(window_around(in, spans), a);
    FvImage out = fv_result(x, shape);
    return fv_failed(x->error) ? in : turned(fv_resample(x, out, in, across, down), a);
}

/* ---- Filters ---- */

static FvImage sharpened(FvExec *x, FvImage in, double sigma)
{
    FvImage blurred = fv_gaussian(x, fv_floats(x, in), in, sigma, FV_BORDER_NEAREST);
    FvProgram *p = fv_program(x);
    FvPixel pixel = fv_unpremultiply(p, fv_load(p, in));
    FvPixel soft = fv_unpremultiply(p, fv_load(p, blurred));
    for (int c = 0; c < fv_color_count(in); c++)
        pixel.at[c] = fv_clamp(p, fv_lerp(p, pixel.at[c], soft.at[c], fv_const(p, -1)), 0, 1);
    return fv_map(p, fv_result(x, in), fv_premultiply(p, pixel));
}

/* Blocks begin at the top left, and the last ones are filled up by mirroring. */
static FvImage pixelated(FvExec *x, FvImage in, double size)
{
    int width = (int)fmin(size, in.width), height = (int)fmin(size, in.height);
    int columns = (in.width + width - 1) / width, rows = (in.height + height - 1) / height;
    FvImage filled = fv_extend(x, fv_floats(x, fv_resized(in, columns * width, rows * height)), in,
                               0, 0, FV_BORDER_REFLECT);
    FvImage means =
        fv_resample(x, fv_floats(x, fv_resized(in, columns, rows)), filled,
                    (FvSampling){0, width, FV_FILTER_BOX}, (FvSampling){0, height, FV_FILTER_BOX});
    return fv_resample(x, fv_result(x, in), means, (FvSampling){0, 1.0 / width, FV_FILTER_POINT},
                       (FvSampling){0, 1.0 / height, FV_FILTER_POINT});
}

/* ---- Canvas and watermark ---- */

static FvImage framed(FvExec *x, FvImage in, const FvImgproxyStep *a,
                      const FvImgproxyLayout *layout)
{
    static const double clear[] = {0, 0};
    if (fv_given(a->background) && in.alpha != FV_NO_ALPHA) {
        FvProgram *p = fv_program(x);
        FvPixel pixel = load_over(p, in, a->background);
        in = fv_map(p, fv_result(x, pixel.shape), pixel);
    }
    if (layout->canvas[0] == in.width && layout->canvas[1] == in.height)
        return in;
    FvRectangle canvas = {layout->offset[0], layout->offset[1], layout->canvas[0],
                          layout->canvas[1]};
    return fv_on_canvas(x, in, canvas,
                        fv_given(a->background) ? a->background : (FvList){clear, 2});
}

static FvImage watermarked(FvExec *x, FvImage in, const FvImgproxyStep *a, double dpr)
{
    const FvGravity *gravity = &a->watermark_gravity;
    FvImage mark = a->watermark;
    if (!fv_check_colors(x, in, mark, "watermark"))
        return in;
    if (a->watermark_scale > 0)
        mark = fv_stamp_scaled(x, mark, in, a->watermark_scale);
    int outer[2] = {in.width, in.height}, inner[2] = {mark.width, mark.height}, start[2], gap[2];
    for (int i = 0; i < 2; i++)
        if (gravity->type == FV_TILED) {
            gap[i] = (int)FV_CLAMP(fv_imgproxy_offset(gravity, i, outer[i], dpr), 0, outer[i]);
            start[i] = (outer[i] - inner[i]) / 2;
        } else {
            start[i] = (int)fv_imgproxy_position(gravity, i, outer[i], inner[i], dpr, inner[i] - 1);
        }
    if (gravity->type == FV_TILED && !fv_failed(x->error)) {
        mark = fv_stamp_tiled(x, mark, in, gap[0], gap[1], start[0], start[1]);
        start[0] = start[1] = 0;
    }
    FvProgram *p = fv_program(x);
    FvPixel pixel = fv_unpremultiply(p, fv_load(p, in));
    if (in.alpha == FV_PREMULTIPLIED)
        in = fv_map(p, fv_floats(x, pixel.shape), pixel);
    return fv_stamp(x, in, mark, start[0], start[1], a->watermark_opacity);
}

/* As in imgproxy, the parts pass 8-bit samples on where they can. */
static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const FvImgproxyStep *a = args;
    if (a->trims && x->page_count <= 1)
        in = trimmed(x, in, a);
    FvImage whole = x->reduction.factor > 1 || x->reduction.is_redrawn
                        ? fv_resized(in, x->reduction.width, x->reduction.height)
                        : in;
    FvImgproxyLayout layout = layout_for(whole, a, x->reduction.is_redrawn);
    in = resized(x, in, whole, a, &layout);
    if (a->blur > 0)
        in = fv_gaussian(x, fv_result(x, in), in, a->blur, FV_BORDER_NEAREST);
    if (a->sharpen > 0)
        in = sharpened(x, in, a->sharpen);
    if (a->pixelate > 1 && !fv_failed(x->error))
        in = pixelated(x, in, a->pixelate);
    if (!fv_failed(x->error))
        in = framed(x, in, a, &layout);
    return fv_given(a->watermark) && !fv_failed(x->error) ? watermarked(x, in, a, layout.dpr) : in;
}

static double overlay_share(const void *args)
{
    return ((const FvImgproxyStep *)args)->watermark_scale;
}

const FvOpDef fv_op_imgproxy = {
    .name = "imgproxy",
    FV_PARAMS(FvImgproxyStep, params),
    .alpha = FV_WANTS_PREMULTIPLIED,
    .scale = FV_WANTS_UNIT,
    .takes = FV_TAKES_IMAGES,
    .resampling = resampling,
    .overlay_share = overlay_share,
    .run = run,
};
