#include "ops/common/alpha.h"
#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/common/range.h"
#include "ops/fourier/response.h"
#include "ops/fourier/taper.h"
#include "ops/linear/gaussian.h"
#include "ops/op.h"

#define USUAL_WIDTH 0.005
#define USUAL_ABOVE 0.04
#define MAINS_HERTZ 50

enum { MAX_PEAKS = 8, PAPER_RADIUS = 20 };

typedef struct {
    FvList peaks;
    double width, above, contrast, spare;
    int unit;
} Notch;

static const FvParam params[] = {
    FV_ROW(Notch, peaks, FvList, FV_PARAM_LIST, FV_OPTIONAL, 0, -0.5, 0.5, FV_FREQUENCY,
           "Up to 8 pairs u:v, in cycles a pixel along x and y; for a signal, up to 8 "
           "frequencies. Without it, the peaks are found"),
    FV_ROW(Notch, width, double, FV_PARAM_REAL, FV_OPTIONAL, 0, 1e-6, 0.1, FV_FREQUENCY,
           "Sigma of each Gaussian notch, in cycles a pixel; halftone needs about 0.02. Without "
           "it, 0.005, or a tenth of the lowest of peaks if that is less"),
    FV_ROW(Notch, above, double, FV_PARAM_REAL, FV_OPTIONAL, 0, 1e-6, 0.5, FV_FREQUENCY,
           "Peaks are sought only above this frequency; 0.04 if left out"),
    FV_OPTIONAL_REAL(Notch, contrast, 2, 1e6,
                     "How many times a found peak's magnitude must exceed what is usual around "
                     "it. Without it, 10, and 30 on a page of text"),
    FV_OPTIONAL_REAL(Notch, spare, 0, 40,
                     "No peaks are sought within this many degrees of the axes, where lines of "
                     "text make them. Without it, 0, and 10 on a page of text"),
    FV_UNIT(Notch),
};

/* The squared distance from f to `peak`, on the circle of frequencies. */
static FvValue squared_gap(FvProgram *p, FvValue f, double peak)
{
    FvValue gap = fv_affine(p, fv_fraction(p, fv_add(p, f, fv_const(p, 0.5 - peak))), 1, -0.5);
    return fv_mul(p, gap, gap);
}

/* A notch of the usual width would take all the bass with a hum. One under a bin would miss it. */
static double width_for(FvList peaks, int stride, FvImage src)
{
    double lowest = 1, bin = 1.0 / FV_MAX(src.width, src.height);
    for (int i = 0; i < peaks.count; i += stride)
        lowest = fmin(lowest, hypot(peaks.values[i], stride == 2 ? peaks.values[i + 1] : 0));
    return fmin(USUAL_WIDTH, fmax(lowest / 10, bin));
}

static FvImage remove_listed(FvExec *x, FvImage dst, FvImage src, const Notch *a)
{
    int stride = src.kind == FV_SIGNAL ? 1 : 2;
    if (a->peaks.count % stride || a->peaks.count > stride * MAX_PEAKS) {
        fv_fail_parameter(x->error, FV_BAD_REQUEST, "peaks",
                          "peaks lists %d numbers. Give up to %d peaks: u:v for each in an image, "
                          "and one number in a signal.",
                          a->peaks.count, MAX_PEAKS);
        return dst;
    }
    FvResponse f = fv_response(x, src, 0, FV_BORDER_WRAP);
    FvProgram *p = f.program;
    FvValue nearest = fv_const(p, 1);
    for (int i = 0; i < a->peaks.count; i += stride) {
        double u = a->peaks.values[i], v = stride == 2 ? a->peaks.values[i + 1] : 0;
        for (int sign = -1; sign <= 1; sign += 2)
            nearest =
                fv_min(p, nearest,
                       fv_add(p, squared_gap(p, f.u, sign * u), squared_gap(p, f.v, sign * v)));
    }
    double width = fv_given(a->width) ? a->width : width_for(a->peaks, stride, src);
    FvValue bell = fv_exp(p, fv_scale(p, nearest, -0.5 / (width * width)));
    return fv_apply_response(&f, dst, fv_affine(p, bell, -1, 1));
}

/* How many bins to each side tell what is usual. They are many, since a halftone's peaks have the
 * image's own spectrum around them. */
static int reach(int length)
{
    return (int)FV_CLAMP(0.125 * length, 16, 2000);
}

static FvValue radial_frequency(FvProgram *p, FvImage shape)
{
    return fv_hypot(p, fv_frequency(p, fv_column(p), shape.width),
                    fv_frequency(p, fv_row(p), shape.height));
}

static FvValue is_local_maximum(FvProgram *p, FvImage level)
{
    FvValue here = fv_sample(p, level, 0), highest = here;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            highest = fv_max(p, highest, fv_neighbor(p, level, 0, dx, dy, FV_BORDER_WRAP));
    return fv_affine(p, fv_greater(p, highest, here), -1, 1);
}

static FvValue is_sought(FvProgram *p, FvImage shape, const Notch *a)
{
    FvValue is_high = fv_greater(p, radial_frequency(p, shape), fv_const(p, a->above));
    if (a->spare == 0 || shape.height == 1)
        return is_high;
    FvValue u = fv_abs(p, fv_frequency(p, fv_column(p), shape.width));
    FvValue v = fv_abs(p, fv_frequency(p, fv_row(p), shape.height));
    FvValue wedge = fv_scale(p, fv_max(p, u, v), tan(a->spare * FV_PI / 180));
    return fv_mul(p, is_high, fv_greater(p, fv_min(p, u, v), wedge));
}

/* 1 at each peak of the luma's spectrum, and 0 elsewhere. */
static FvImage find_peaks(FvExec *x, FvImage in, const Notch *a)
{
    FvTones tones = fv_tones(x, in);
    FvProgram *p = fv_program(x);
    FvImage level = fv_floats(x, fv_channel(in, 0));
    FvImage spectrum = fv_spectrum(x, fv_map_value(p, level, fv_tapered_luma(p, in, 0.5)));
    /* The floor is the power of noise far under 8 bits, so that rounding errors are no peaks. */
    double span = fmin(tones.white - tones.black, 1);
    FvValue floor = fv_const(p, 1e-7 * span * span * (double)fv_pixel_count(in));
    FvValue power = fv_add(p, fv_squared_magnitude(p, spectrum, 0), floor);
    fv_map_value(p, level, fv_log(p, power));

    /* Level and upright edges make ridges along the axes, and a peak must stand above those. */
    FvImage along_x = fv_box(x, fv_floats(x, level), level, reach(in.width), 0, FV_BORDER_WRAP);
    FvImage along_y =
        in.height == 1 ? along_x
                       : fv_box(x, fv_floats(x, level), level, 0, reach(in.height), FV_BORDER_WRAP);
    FvValue usual = fv_max(p, fv_sample(p, along_x, 0), fv_sample(p, along_y, 0));
    FvValue excess = fv_sub(p, fv_sample(p, level, 0), usual);
    FvValue is_peak =
        fv_mul(p, fv_greater(p, excess, fv_const(p, 2 * log(a->contrast))), is_sought(p, in, a));
    return fv_map_value(p, fv_floats(x, level), fv_mul(p, is_peak, is_local_maximum(p, level)));
}

/* Ink is sparse, and far darker than the paper around it. So its third moment is large and
 * negative, where a photo's detail and most patterns go both ways alike. */
static bool is_page(FvExec *x, FvImage in)
{
    FvScope scope = fv_scope(x);
    FvTones tones = fv_tones(x, in);
    FvImage luma = fv_luma_image(x, in);
    FvImage paper =
        fv_box(x, fv_floats(x, luma), luma, PAPER_RADIUS, PAPER_RADIUS, FV_BORDER_REFLECT);
    FvProgram *p = fv_program(x);
    FvValue ink = fv_scale(p, fv_sub(p, fv_sample(p, paper, 0), fv_sample(p, luma, 0)),
                           1 / (tones.white - tones.black));
    FvValue square = fv_mul(p, ink, ink);
    FvPixel powers = {.shape = fv_shape(in.width, in.height, 2, FV_F32),
                      .at = {square, fv_mul(p, square, ink)}};
    const double *moments =
        fv_read(x, fv_moments(x, fv_map(p, fv_floats(x, powers.shape), powers)));
    bool has_ink = moments && cbrt(moments[FV_MOMENTS + FV_MOMENT_MEAN]) >
                                  fmax(sqrt(moments[FV_MOMENT_MEAN]), 0.1);
    fv_scope_end(x, scope);
    return has_ink;
}

/* Lines and letters repeat too, so on a page only what stands out from those is a peak. */
static Notch with_defaults(FvExec *x, FvImage in, Notch a)
{
    double rate = x->description.rate;
    if (!fv_given(a.above) && USUAL_ABOVE * rate > MAINS_HERTZ)
        fv_fail_parameter(x->error, FV_UNUSABLE, "peaks",
                          "This would pass over a hum, and take every tone above %g Hz. Name the "
                          "hum, as in notch:unit=hz,peaks=50:100:150, or say with above where to "
                          "begin the search.",
                          USUAL_ABOVE * rate);
    bool has_text = !fv_given(a.spare) && in.height > 1 && is_page(x, in);
    a.width = fv_given(a.width) ? a.width : USUAL_WIDTH;
    a.above = fv_given(a.above) ? a.above : USUAL_ABOVE;
    a.contrast = fv_given(a.contrast) ? a.contrast : has_text ? 30 : 10;
    a.spare = fv_given(a.spare) ? a.spare : has_text ? 10 : 0;
    return a;
}

static FvImage remove_found(FvExec *x, FvImage dst, FvImage src, FvImage in, Notch given)
{
    const Notch settled = with_defaults(x, in, given), *a = &settled;
    FvScope scope = fv_scope(x);
    FvImage peaks = find_peaks(x, in, a);
    FvTaps along_x = fv_gaussian_taps(x, fmin(a->width * in.width, FV_MAX_SIGMA));
    FvTaps along_y = fv_gaussian_taps(x, fmin(a->width * (in.height - 1), FV_MAX_SIGMA));
    FvImage gains = fv_separable(x, fv_floats(x, peaks), peaks, along_x, along_y, FV_BORDER_WRAP);

    FvProgram *p = fv_program(x);
    double center_weight =
        (double)along_x.weights[along_x.origin] * along_y.weights[along_y.origin];
    FvValue depth = fv_clamp(p, fv_scale(p, fv_sample(p, gains, 0), 1 / center_weight), 0, 1);
    /* The skirt of a wide notch must not reach frequency 0, and dim the image. */
    FvValue share = fv_clamp(p, fv_scale(p, radial_frequency(p, in), 1 / a->above), 0, 1);
    fv_map_value(p, gains, fv_affine(p, fv_mul(p, depth, share), -1, 1));
    fv_scope_keep(x, scope, gains);
    return fv_filter_and_invert(x, dst, fv_spectrum(x, src), gains);
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Notch *a = args;
    FvImage src = fv_split_alpha(x, in), out = fv_filter_target(x, in);
    out = fv_given(a->peaks) ? remove_listed(x, out, src, a) : remove_found(x, out, src, in, *a);
    return fv_filter_result(x, out, in);
}

const FvOpDef fv_op_notch = {
    .name = "notch",
    .summary = "Removes periodic patterns, such as halftone, stripes or hum. Where a halftone "
               "leaves a finer grid that made no peak, follow it with gaussian",
    FV_PARAMS(Notch, params),
    FV_EXAMPLES("notch", "notch:peaks=0.25:0.25:0.25:-0.25,width=0.02"),
    .scale = FV_WANTS_UNIT,
    .run = run,
};
