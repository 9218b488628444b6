#include "ops/linear/gaussian.h"

#include "backend/volumes/volumes.h"
#include "ops/op.h"

static const float one = 1;
static const FvTaps identity = {&one, 1, 0};

int fv_gaussian_radius(double sigma)
{
    return (int)lround(4 * sigma);
}

static double bell(int offset, double sigma)
{
    return exp(-0.5 * (offset / sigma) * (offset / sigma));
}

FvTaps fv_gaussian_taps(FvExec *x, double sigma)
{
    int radius = fv_gaussian_radius(sigma), count = 2 * radius + 1;
    float *weights = radius ? fv_host_scratch(x, count * sizeof *weights) : NULL;
    if (!weights)
        return identity;
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += bell(i - radius, sigma);
    for (int i = 0; i < count; i++)
        weights[i] = (float)(bell(i - radius, sigma) / sum);
    return (FvTaps){weights, count, radius};
}

static FvImage blur(FvExec *x, FvImage dst, FvImage src, double sigma, double sigma_z,
                    FvBorder border)
{
    FvScope scope = fv_scope(x);
    FvTaps taps = fv_gaussian_taps(x, sigma);
    if (fv_is_volume(src))
        fv_separable_3d(x, dst, src, (FvTaps[]){taps, taps, fv_gaussian_taps(x, sigma_z)}, border);
    else
        fv_separable(x, dst, src, taps, src.kind == FV_SIGNAL ? identity : taps, border);
    fv_scope_end(x, scope);
    return dst;
}

FvImage fv_gaussian(FvExec *x, FvImage dst, FvImage src, double sigma, FvBorder border)
{
    return blur(x, dst, src, sigma, sigma, border);
}

typedef struct {
    double sigma, sigma_z;
    FvBorder border;
} Gaussian;

static const FvParam params[] = {
    FV_REAL(Gaussian, sigma, 1, 0, FV_MAX_SIGMA, "The standard deviation, in pixels"),
    FV_OPTIONAL_REAL(Gaussian, sigma_z, 0, FV_MAX_SIGMA,
                     "In a volume, that along z, in planes; sigma if left out"),
    FV_BORDER(Gaussian, border),
};

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Gaussian *a = args;
    return blur(x, fv_result(x, in), in, a->sigma, fv_given(a->sigma_z) ? a->sigma_z : a->sigma,
                a->border);
}

const FvOpDef fv_op_gaussian = {
    .name = "gaussian",
    .summary = "Blurs with a Gaussian, cut at four sigmas",
    FV_PARAMS(Gaussian, params),
    FV_EXAMPLES("gaussian:sigma=2", "gaussian:sigma=8,border=nearest"),
    .alpha = FV_WANTS_PREMULTIPLIED,
    .volumes = FV_IN_3D,
    .run = run,
};
