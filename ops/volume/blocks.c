/* Cuts a volume into equal blocks that fit the memory, and joins their results. Each block solves
 * for the light from its neighbors as for any from beyond. Only the middle of an overlap is used,
 * where both are right, and there one fades into the other. */
#include "ops/common/pixel.h"
#include "ops/volume/solvers.h"

#include <stdio.h>

/* Larger blocks would save little, and shut other jobs out. */
#define MOST_BYTES (6.0 * FV_GIB)
#define SPARE_SHARE 0.05
#define MOST_EXTRA_WORK 2.0 /* for wide overlaps */

enum { LEAST_OVERLAP = 24, MOST_OVERLAP = 96 };

/* One axis of the volume. */
typedef struct {
    int length, margin; /* the second is how much longer a block's domain is */
    int overlap, count;
} Cut;

static int block_length(Cut cut)
{
    return FV_DIV_UP(cut.length + (cut.count - 1) * cut.overlap, cut.count);
}

static int block_start(Cut cut, int index)
{
    return (int)((int64_t)index * (cut.length - block_length(cut)) / FV_MAX(cut.count - 1, 1));
}

static FvTriple domain_of(const Cut cuts[FV_SPATIAL_AXES])
{
    return (FvTriple){block_length(cuts[0]) + cuts[0].margin,
                      block_length(cuts[1]) + cuts[1].margin,
                      block_length(cuts[2]) + cuts[2].margin};
}

/* It goes by the settings and the sizes alone, so that a request always gives the same bytes. On
 * the CPU the same memory holds the upload and the reply. */
static double bytes_for_blocks(const FvExec *x, FvImage whole)
{
    double limit = x->device->job_memory ? (double)x->device->job_memory : INFINITY;
    double held = (double)(fv_image_bytes(whole) + fv_image_bytes(fv_retyped(whole, FV_F32)));
    if ((double)x->device_bytes > held + SPARE_SHARE * limit) /* a pipeline's other results */
        held = (double)x->device_bytes;
    double left =
        fmin((1 - 2 * SPARE_SHARE) * limit - held * (x->device->backend->uses_host_memory ? 3 : 1),
             MOST_BYTES - held);
    return fmax(left, fmin(MOST_BYTES / 4, (limit - held) / 4));
}

/* Splits the axis that loses least by it, until a block fits or can get no smaller. Returns the
 * samples that all blocks transform, or infinity where they do not fit. */
static double split_axes(Cut cuts[FV_SPATIAL_AXES], double most_samples)
{
    for (int axis = 0; axis < FV_SPATIAL_AXES; axis++)
        while (block_length(cuts[axis]) + cuts[axis].margin >
               FV_LONGEST_LINE * (axis == FV_ALONG_X ? 2 : 1))
            cuts[axis].count++;
    while (2 * (double)fv_pixel_count(fv_spectrum_shape(domain_of(cuts))) > most_samples) {
        Cut *best = NULL;
        double best_share = 0;
        for (Cut *cut = cuts; cut < cuts + FV_SPATIAL_AXES; cut++) {
            int length =
                block_length((Cut){cut->length, cut->margin, cut->overlap, cut->count + 1});
            double share = (double)length / (cut->margin + cut->overlap);
            if (length >= 2 * cut->overlap && share > best_share) {
                best = cut;
                best_share = share;
            }
        }
        if (!best)
            return INFINITY;
        best->count++;
    }
    return (double)fv_pixel_count(fv_spectrum_shape(domain_of(cuts))) * cuts[0].count *
           cuts[1].count * cuts[2].count;
}

/* Twice the overlap leaves a third to an eighth of the difference from one block. */
static void plan_cuts(Cut cuts[FV_SPATIAL_AXES], double most_samples)
{
    Cut wide[FV_SPATIAL_AXES];
    for (int axis = 0; axis < FV_SPATIAL_AXES; axis++)
        wide[axis] = (Cut){cuts[axis].length, cuts[axis].margin, 2 * cuts[axis].overlap, 1};
    double work = split_axes(wide, most_samples);
    if (work <= MOST_EXTRA_WORK * split_axes(cuts, most_samples) && isfinite(work))
        memcpy(cuts, wide, sizeof wide);
}

/* The share that the blocks from `index` on have in the sample at `at` of the volume is this line,
 * clamped from 0 to 1. */
typedef struct {
    double slope, offset;
} Ramp;

static Ramp ramp_into(Cut cut, int index)
{
    if (index == 0 || index == cut.count)
        return (Ramp){0, index == 0};
    double middle =
        (block_start(cut, index) + block_start(cut, index - 1) + block_length(cut) - 1) / 2.0;
    double slope = 3.0 / cut.overlap;
    return (Ramp){slope, 0.5 - slope * middle};
}

static FvValue share_along(FvProgram *p, Cut cut, int index, FvValue position)
{
    FvValue shares[2];
    for (int i = 0; i < 2; i++) {
        Ramp ramp = ramp_into(cut, index + i);
        FvValue line = fv_mul_add(p, position, fv_const(p, ramp.slope),
                                  fv_const(p, ramp.offset + ramp.slope * block_start(cut, index)));
        shares[i] = fv_clamp(p, line, 0, 1);
    }
    return fv_sub(p, shares[0], shares[1]);
}

static void fade_in(FvExec *x, FvImage dst, FvImage light, const Cut cuts[FV_SPATIAL_AXES],
                    FvTriple index)
{
    FvProgram *p = fv_program(x);
    FvImage across = fv_workspace(x, fv_deepened(light, 1));
    FvImage deep = fv_workspace(x, fv_shape(light.depth, 1, 1, FV_F32));
    fv_map_value(p, across,
                 fv_mul(p, share_along(p, cuts[0], index.x, fv_column(p)),
                        share_along(p, cuts[1], index.y, fv_row(p))));
    fv_map_value(p, deep, share_along(p, cuts[2], index.z, fv_column(p)));
    FvValue share =
        fv_mul(p, fv_sample(p, across, 0), fv_sample(p, fv_swapped_yz(fv_transposed(deep)), 0));
    fv_map_value(p, dst, fv_mul_add(p, fv_sample(p, light, 0), share, fv_sample(p, dst, 0)));
}

static void report_plan(FvExec *x, FvImage spectrum, int count)
{
    char text[48];
    snprintf(text, sizeof text, "%dx%dx%d", spectrum.depth, spectrum.height, 2 * spectrum.width);
    fv_report_text(x, "transform", text);
    fv_report_value(x, "blocks", FV_FOUND_INTEGER, count);
}

double fv_deconvolve_channel(FvExec *x, FvImage dst, FvImage whole, int index, FvVolumePsf psf,
                             const FvVolumeMethod *method)
{
    if (fv_failed(x->error))
        return NAN;
    const FvVolumeSolver *solver = method->is_wiener ? &fv_wiener_solver : &fv_lucy_solver;
    FvImage channel = fv_channel(whole, index);
    Cut cuts[FV_SPATIAL_AXES];
    for (int axis = 0; axis < FV_SPATIAL_AXES; axis++) {
        int side = fv_length_along(psf.flipped, "xyz"[axis]);
        cuts[axis] = (Cut){fv_length_along(whole, "xyz"[axis]), side - 1 + solver->slack,
                           FV_CLAMP(side, LEAST_OVERLAP, MOST_OVERLAP), 1};
    }
    plan_cuts(cuts, bytes_for_blocks(x, whole) / sizeof(float) / solver->volumes_held(method));
    int count = cuts[0].count * cuts[1].count * cuts[2].count;

    FvVolumeProblem problem = {
        *method,
        psf,
        {block_length(cuts[0]), block_length(cuts[1]), block_length(cuts[2])},
        .share = 1.0 / count / whole.channels};
    problem.work = fv_workspace(x, fv_spectrum_shape(domain_of(cuts)));
    problem.transfer = fv_transform_3d(x, fv_workspace(x, problem.work), psf.flipped);
    problem.prepared = solver->prepare(x, &problem, channel);
    if (index == whole.channels - 1)
        report_plan(x, problem.work, count);
    FvProgram *p = fv_program(x);
    if (count > 1)
        fv_map_value(p, dst, fv_const(p, 0));
    for (int i = 0; i < count && !fv_failed(x->error); i++) {
        FvScope scope = fv_scope(x);
        FvTriple at = {i % cuts[0].count, i / cuts[0].count % cuts[1].count,
                       i / cuts[0].count / cuts[1].count};
        FvTriple start = {block_start(cuts[0], at.x), block_start(cuts[1], at.y),
                          block_start(cuts[2], at.z)};
        problem.done = (index * count + i) * problem.share;
        FvImage light = solver->solve(x, &problem, fv_block(channel, start, problem.block));
        if (count > 1)
            fade_in(x, fv_block(dst, start, problem.block), light, cuts, at);
        else
            fv_pad_3d(x, dst, light, (FvTriple){0}, FV_BORDER_ZERO);
        fv_scope_end(x, scope);
    }
    return problem.method.weight;
}
