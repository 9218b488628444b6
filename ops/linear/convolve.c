#include "ops/common/alpha.h"
#include "ops/common/images.h"
#include "ops/linear/kernel.h"
#include "ops/volume/windows.h"

typedef struct {
    FvImage kernel;
    FvList values;
    int width;
    bool normalize;
    FvBorder border;
} Convolve;

static const FvParam params[] = {
    FV_OPTIONAL_IMAGE(Convolve, kernel, FV_WEIGHTS,
                      "The weights, centered at half their size, rounded down. In a volume, one "
                      "plane of them works on each plane"),
    FV_OPTIONAL_LIST(Convolve, values, -FV_MAX_VALUE, FV_MAX_VALUE,
                     "The weights row by row, in place of kernel"),
    FV_OPTIONAL_INTEGER(Convolve, width, 1, FV_MAX_LIST,
                        "How many values make a row. Without it they make a square if they can, "
                        "and else, or for a signal, one row"),
    FV_FLAG(Convolve, normalize, false, "Scale the weights to sum to 1"),
    FV_BORDER(Convolve, border),
};

static bool check(const void *args, FvError *error)
{
    const Convolve *a = args;
    if (fv_given(a->width) && !fv_given(a->values))
        return fv_fail_parameter(error, FV_BAD_REQUEST, "width",
                                 "width goes with values, as in values=1:2:1:2:4:2:1:2:1,width=3.");
    if (fv_given(a->width) && a->values.count % a->width)
        return fv_fail_parameter(error, FV_BAD_REQUEST, "width",
                                 "%d values do not fill rows of width %d.", a->values.count,
                                 a->width);
    return true;
}

static FvKernel listed_kernel(const Convolve *a, FvImage in)
{
    int count = a->values.count, side = (int)sqrt(count);
    bool square = side * side == count && in.kind != FV_SIGNAL;
    int width = fv_given(a->width) ? a->width : square ? side : count;
    return (FvKernel){a->values.values, width, count / width};
}

/* The planes of a volume's kernel lie one below the other. */
static bool find_kernel(FvExec *x, const Convolve *a, FvImage in, FvKernel *kernel)
{
    if (fv_given(a->values))
        *kernel = listed_kernel(a, in);
    else if (!fv_given(a->kernel))
        return fv_fail_parameter(x->error, FV_BAD_REQUEST, "kernel",
                                 "convolve needs weights. Write values=1:2:1,width=3, or send them "
                                 "as in curl -F image=@in.png -F kernel=@kernel.npy.");
    else if (fv_pixel_count(a->kernel) > FV_MAX_KERNEL_SAMPLES)
        return fv_fail_parameter(x->error, FV_UNUSABLE, "kernel",
                                 "The kernel is %s, and may have at most %d weights.",
                                 fv_extent_text(a->kernel).text, FV_MAX_KERNEL_SAMPLES);
    else
        *kernel = (FvKernel){fv_read(x, fv_luma_image(x, a->kernel)), a->kernel.width,
                             a->kernel.height * a->kernel.depth};

    if (in.kind == FV_SIGNAL && kernel->height > 1)
        return fv_fail(x->error, FV_UNUSABLE,
                       "The kernel has %d rows, and a signal takes a kernel of one row.",
                       kernel->height);
    return !fv_failed(x->error);
}

typedef struct {
    double sum;
    bool blurs; /* no weight is negative */
} Balance;

static Balance weigh(FvKernel kernel)
{
    if (!kernel.weights)
        return (Balance){.sum = 1};
    double sum = 0, total = 0;
    for (int i = 0; i < kernel.width * kernel.height; i++) {
        sum += kernel.weights[i];
        total += fabs(kernel.weights[i]);
    }
    bool cancels = isfinite(total) && fabs(sum) <= 1e-6 * total;
    return (Balance){cancels ? 0 : sum, sum == total && !cancels};
}

static void apply(FvExec *x, FvImage dst, FvImage src, FvKernel kernel, double gain,
                  const Convolve *a)
{
    int depth = fv_given(a->values) ? 1 : a->kernel.depth;
    if (fv_is_volume(src))
        fv_convolve_3d(x, dst, src, kernel.weights,
                       (FvTriple){kernel.width, kernel.height / depth, depth}, gain, a->border);
    else
        fv_convolve(x, dst, src, kernel, gain, a->border);
}

/* The alpha spreads with the colors, but only the colors get the kernel's gain. */
static FvImage blur_with_alpha(FvExec *x, FvImage in, FvKernel kernel, double sum, double gain,
                               const Convolve *a)
{
    FvImage src = fv_premultiplied(x, in);
    FvImage out = fv_floats(x, src);
    apply(x, fv_colors(out), fv_colors(src), kernel, gain, a);
    int alpha = in.channels - 1;
    apply(x, fv_channel(out, alpha), fv_channel(src, alpha), kernel, 1 / sum, a);
    return out;
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Convolve *a = args;
    FvKernel kernel = {0};
    if (!find_kernel(x, a, in, &kernel))
        return in;
    Balance balance = weigh(kernel);
    if (!isfinite(balance.sum))
        fv_fail_parameter(x->error, FV_UNUSABLE, "kernel",
                          "The kernel holds NaN or infinity. Send finite weights.");
    if (a->normalize && balance.sum == 0)
        fv_fail_parameter(x->error, FV_UNUSABLE, "normalize",
                          "The weights sum to 0, so they cannot be scaled to sum to 1. Leave "
                          "normalize out.");
    if (fv_failed(x->error))
        return in;

    if (balance.sum == 0 || (!kernel.weights && !a->normalize))
        fv_describe_quantity(&x->description); /* a derivative */
    double gain = a->normalize ? 1 / balance.sum : 1;
    if (balance.blurs && in.alpha != FV_NO_ALPHA)
        return blur_with_alpha(x, in, kernel, balance.sum, gain, a);
    FvImage out = fv_filter_target(x, in);
    apply(x, out, fv_split_alpha(x, in), kernel, gain, a);
    return fv_filter_result(x, out, in);
}

const FvOpDef fv_op_convolve = {
    .name = "convolve",
    .summary = "Convolves with any kernel: in two passes, term by term or by FFT, as is fastest",
    FV_PARAMS(Convolve, params),
    FV_EXAMPLES("convolve:values=0:-1:0:-1:5:-1:0:-1:0,width=3",
                "convolve:values=1:2:1:2:4:2:1:2:1,width=3,normalize=true"),
    .gives = FV_GIVES_SCALED,
    .volumes = FV_IN_3D,
    .check = check,
    .run = run,
};
