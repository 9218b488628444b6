/* Wiener's filter, with the Laplacian as the measure of roughness. Its rounds only find what lies
 * beyond the block, by Almeida and Figueiredo's ADMM. The result is one exact filter. */
#include "ops/common/pixel.h"
#include "ops/fourier/response.h"
#include "ops/volume/solvers.h"

#define WEIGHT_PER_NOISE_SHARE 0.1 /* of the volume's variance */
#define LEAST_WEIGHT 1e-6
#define FIRST_WEIGHT 1.0
#define STIFFNESS 0.01
#define EASING_SHARE 0.6 /* of the rounds */

enum { SLACK = 16 }; /* samples in which opposite faces meet gently */

static double volumes_held(const FvVolumeMethod *method)
{
    (void)method;
    return 6.5;
}

/* Immerkaer's estimate, from second differences along x and y. */
static double noise_of(FvExec *x, FvImage channel)
{
    static const float bend[] = {1, -2, 1}, one = 1;
    const FvTaps taps[] = {{bend, 3, 1}, {bend, 3, 1}, {&one, 1, 0}};
    FvScope scope = fv_scope(x);
    FvImage middle = fv_planes(channel, channel.depth / 2 - FV_MIN(channel.depth, 8) / 2,
                               FV_MIN(channel.depth, 8));
    FvImage bends = fv_workspace(x, fv_retyped(middle, FV_F32));
    fv_separable_3d(x, bends, middle, taps, FV_BORDER_REFLECT);
    FvProgram *p = fv_program(x);
    const double *moments =
        fv_read(x, fv_moments(x, fv_map_value(p, bends, fv_abs(p, fv_sample(p, bends, 0)))));
    double noise = moments ? moments[FV_MOMENT_MEAN] * sqrt(FV_PI / 2) / 6 : 0;
    fv_scope_end(x, scope);
    return noise;
}

/* The Laplacian's squared gain, in whatever order a spectrum has its frequencies. */
static FvImage prepare(FvExec *x, FvVolumeProblem *problem, FvImage channel)
{
    const double *moments = fv_read(x, fv_moments(x, channel));
    problem->mean = moments ? moments[FV_MOMENT_MEAN] : 0;
    if (isnan(problem->method.weight)) {
        double share = noise_of(x, channel) / (moments ? moments[FV_MOMENT_STDDEV] : 1);
        problem->method.weight = fmax(WEIGHT_PER_NOISE_SHARE * share * share, LEAST_WEIGHT);
    }
    float deep = (float)(problem->method.z_ratio * problem->method.z_ratio);
    float *taps = fv_host_scratch(x, 27 * sizeof *taps);
    if (taps) {
        taps[4] = taps[22] = deep;
        taps[10] = taps[12] = taps[14] = taps[16] = 1;
        taps[13] = -4 - 2 * deep;
    }
    FvImage laplacian = fv_upload(x, fv_planar(fv_deepened(fv_shape(3, 3, 1, FV_F32), 3), taps));
    FvProgram *p = fv_program(x);
    return fv_map_value(p, fv_workspace(x, fv_retyped(problem->work, FV_F32)),
                        fv_squared_magnitude(p, fv_transform_3d(x, problem->work, laplacian), 0));
}

/* The filter that gives the light, or with `reblurs` its image. */
static FvImage design(FvExec *x, const FvVolumeProblem *problem, FvImage filter, double weight,
                      bool reblurs)
{
    FvScope scope = fv_scope(x);
    FvProgram *p = fv_program(x);
    FvValue power = fv_squared_magnitude(p, problem->transfer, 0);
    FvValue divisor = fv_mul_add(p, fv_sample(p, problem->prepared, 0), fv_const(p, weight), power);
    FvPixel terms = fv_load(p, fv_both_parts(problem->transfer, 0));
    if (reblurs)
        terms = (FvPixel){.at = {power, fv_const(p, 0)}};
    for (int i = 0; i < 2; i++)
        terms.at[i] = fv_div(p, terms.at[i], divisor);
    fv_map(p, fv_both_parts(filter, 0), terms);
    fv_scope_end(x, scope);
    return filter;
}

static FvImage solve(FvExec *x, const FvVolumeProblem *problem, FvImage block)
{
    FvImage work = problem->work, psf = problem->psf.flipped;
    FvImage domain = fv_retyped(fv_resized(work, 2 * work.width, work.height), FV_F32);
    FvTriple center = problem->psf.center;
    FvTriple found_at = {psf.width - 1 + SLACK / 2, psf.height - 1 + SLACK / 2,
                         psf.depth - 1 + SLACK / 2};
    FvTriple seen_at = {found_at.x - center.x, found_at.y - center.y, found_at.z - center.z};

    /* Less its mean, since what wraps around along x changes its sign. Beyond the block it is NaN.
     */
    FvProgram *p = fv_program(x);
    FvImage target = fv_pad_3d(x, fv_workspace(x, domain), block, seen_at, FV_BORDER_NEAREST);
    FvImage seen = fv_map_value(p, fv_workspace(x, domain), fv_const(p, NAN));
    fv_map_value(p, target, fv_affine(p, fv_sample(p, target, 0), 1, -problem->mean));
    fv_pad_3d(x, fv_block(seen, seen_at, problem->block), fv_block(target, seen_at, problem->block),
              (FvTriple){0}, FV_BORDER_ZERO);
    FvImage dual = fv_map_value(p, fv_workspace(x, domain), fv_const(p, 0));
    FvImage filter = fv_workspace(x, work);

    double gain = 1 / (1 + STIFFNESS), weight = problem->method.weight;
    FvValue own = fv_sample(p, target, 0), observed = fv_sample(p, seen, 0), zero = fv_const(p, 0);
    FvValue offered = fv_add(p, own, fv_sample(p, dual, 0));
    FvValue misfit = fv_finite_or(p, fv_sub(p, offered, observed), zero);
    FvValue next_target = fv_mul_add(p, misfit, fv_const(p, -2 * gain), offered);
    FvValue next_dual =
        fv_scale(p, fv_finite_or(p, fv_sub(p, own, observed), zero), gain / (1 - 2 * gain));
    for (int round = 0; fv_solver_goes_on(x, problem, round); round++) {
        double left = fmax(1 - (round + 1) / (EASING_SHARE * problem->method.iterations), 0);
        double eased = weight * pow(fmax(FIRST_WEIGHT / weight, 1), left);
        fv_filter_3d(x, target, target, work, design(x, problem, filter, eased / STIFFNESS, true),
                     false);
        fv_map_value(p, target, next_target);
        fv_map_value(p, dual, next_dual);
    }
    fv_map_value(p, target, fv_finite_or(p, observed, own));
    fv_filter_3d(x, target, target, work, design(x, problem, filter, weight, false), false);
    fv_map_value(p, target, fv_affine(p, own, 1, problem->mean));
    return fv_block(target, found_at, problem->block);
}

const FvVolumeSolver fv_wiener_solver = {SLACK, volumes_held, prepare, solve};
