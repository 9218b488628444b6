/* Richardson-Lucy, with Bertero and Boccacci's weights for the light from beyond the block. It may
 * be sped by Nesterov's momentum (Wang and Miller), and smoothed by total variation (Dey et al.).
 */
#include "ops/volume/solvers.h"

#define LEAST_SEEN 0.05    /* of a point's light; one that shows less changes more slowly */
#define LEAST_TRUSTED 1e-4 /* below it, that share is the FFT's rounding */
#define FLAT_SHARE 1e-2    /* of a sample: a slope under it counts as flat */

enum { ROW_ALIGNMENT = 8 };

static FvImage floats_of(FvExec *x, FvTriple size)
{
    return fv_workspace(x, fv_sized(fv_shape(1, 1, 1, FV_F32), size));
}

static double volumes_held(const FvVolumeMethod *method)
{
    return 5 + method->accelerates + (method->weight > 0);
}

static FvImage gather(FvExec *x, const FvVolumeProblem *problem, FvImage dst, FvImage seen)
{
    return fv_filter_3d(x, dst, seen, problem->work, problem->transfer, false);
}

/* The share of each point's light that falls within the block. */
static FvImage shares_seen(FvExec *x, const FvVolumeProblem *problem, FvImage dst)
{
    FvProgram *p = fv_program(x);
    fv_map_value(p, dst, fv_const(p, 1));
    return gather(x, problem, dst, fv_sized(dst, problem->block));
}

static FvImage prepare(FvExec *x, FvVolumeProblem *problem, FvImage channel)
{
    (void)channel;
    FvImage psf = problem->psf.flipped;
    FvTriple block = problem->block;
    return floats_of(x, (FvTriple){FV_ROUND_UP(block.x + psf.width - 1, ROW_ALIGNMENT),
                                   block.y + psf.height - 1, block.z + psf.depth - 1});
}

/* The estimate as one tall image. Neighbors that lie across its seams are in the outermost margin.
 */
typedef struct {
    FvProgram *p;
    FvImage planes[3]; /* the one before, its own, and the one after */
    double z_ratio;
} Surroundings;

static FvValue light_at(const Surroundings *s, FvTriple at)
{
    return fv_neighbor(s->p, s->planes[1 + at.z], 0, at.x, at.y, FV_BORDER_NEAREST);
}

/* One part of the unit vector along the gradient at this offset, by forward differences. */
static FvValue direction(const Surroundings *s, FvTriple at, int axis)
{
    FvProgram *p = s->p;
    FvValue own = light_at(s, at);
    FvValue slopes[] = {
        fv_sub(p, light_at(s, (FvTriple){at.x + 1, at.y, at.z}), own),
        fv_sub(p, light_at(s, (FvTriple){at.x, at.y + 1, at.z}), own),
        fv_scale(p, fv_sub(p, light_at(s, (FvTriple){at.x, at.y, at.z + 1}), own), s->z_ratio)};
    FvValue flat = fv_scale(p, own, FLAT_SHARE),
            square = fv_mul_add(p, flat, flat, fv_const(p, 1e-36));
    for (int i = 0; i < FV_SPATIAL_AXES; i++)
        square = fv_mul_add(p, slopes[i], slopes[i], square);
    return fv_div(p, slopes[axis], fv_sqrt(p, square));
}

/* 1 / (1 - weight * the curvature of the estimate's level surfaces), for all but the end planes. */
static FvValue smoothing_gain(FvProgram *p, FvImage estimate, const FvVolumeMethod *method)
{
    Surroundings s = {p, .z_ratio = method->z_ratio};
    for (int i = 0; i < 3; i++)
        s.planes[i] = fv_stacked_planes(fv_planes(estimate, i, estimate.depth - 2));
    FvValue curvature = fv_const(p, 0);
    for (int axis = 0; axis < FV_SPATIAL_AXES; axis++) {
        FvTriple before = {-(axis == FV_ALONG_X), -(axis == FV_ALONG_Y), -(axis == FV_ALONG_Z)};
        FvValue turn = fv_sub(p, direction(&s, (FvTriple){0}, axis), direction(&s, before, axis));
        curvature = fv_add(p, curvature, fv_scale(p, turn, axis == FV_ALONG_Z ? s.z_ratio : 1));
    }
    FvValue divisor = fv_mul_add(p, curvature, fv_const(p, -method->weight), fv_const(p, 1));
    return fv_div(p, fv_const(p, 1), fv_max(p, divisor, fv_const(p, 0.5)));
}

static FvImage solve(FvExec *x, const FvVolumeProblem *problem, FvImage block)
{
    const FvVolumeMethod *method = &problem->method;
    FvProgram *p = fv_program(x);
    FvValue zero = fv_const(p, 0), one = fv_const(p, 1);
    FvImage seen = fv_pad_3d(x, floats_of(x, problem->block), block, (FvTriple){0}, FV_BORDER_ZERO);
    if (block.type != FV_U8 && block.type != FV_U16)
        fv_map_value(p, seen, fv_max(p, fv_sample(p, seen, 0), zero));

    /* The first round, from a flat start of any level. */
    FvImage weights = shares_seen(x, problem, problem->prepared);
    FvImage estimate = gather(x, problem, fv_workspace(x, weights), seen);
    FvValue share = fv_sample(p, weights, 0), gathered = fv_max(p, fv_sample(p, estimate, 0), zero);
    fv_map_value(p, estimate, fv_div(p, gathered, fv_max(p, share, fv_const(p, LEAST_TRUSTED))));
    fv_map_value(p, weights, fv_div(p, one, fv_max(p, share, fv_const(p, LEAST_SEEN))));

    FvRowPass update = {FV_ROWS_UPDATE, estimate, .weights = weights.data};
    if (method->accelerates)
        update.previous = fv_copy(x, fv_workspace(x, estimate), estimate).data;
    FvImage gains = {0};
    FvProgram *smoothing = fv_program(x);
    FvValue gain = {0};
    if (method->weight > 0 && estimate.depth > 2) {
        gains = fv_map_value(p, fv_workspace(x, estimate), one);
        gain = smoothing_gain(smoothing, estimate, method);
        update.gains = gains.data;
    }

    FvImage work = problem->work;
    FvColumnPass blur = {problem->transfer.data, true, fv_size_of(estimate), problem->block};
    FvColumnPass adjoint = {problem->transfer.data, false, blur.to, blur.from};
    fv_pass_rows(x, work, (FvRowPass){.action = FV_ROWS_LOAD, .real = estimate});
    for (int round = 1; fv_solver_goes_on(x, problem, round); round++) {
        if (gains.channels)
            fv_map_value(smoothing, fv_stacked_planes(fv_planes(gains, 1, gains.depth - 2)), gain);
        fv_pass_columns(x, work, blur);
        fv_pass_rows(x, work, (FvRowPass){.action = FV_ROWS_DIVIDE, .real = seen});
        fv_pass_columns(x, work, adjoint);
        update.momentum = round + 1 < method->iterations ? (float)round / (float)(round + 3) : 0;
        fv_pass_rows(x, work, update);
    }
    return fv_block(estimate, problem->psf.center, problem->block);
}

const FvVolumeSolver fv_lucy_solver = {0, volumes_held, prepare, solve};
