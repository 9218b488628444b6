#include "ops/deblur/estimate/normal_equations.h"

#include "ops/deblur/padding.h"

/* Of the PSF's reach. An edge closer to the frame than this has lost much of its blur. */
#define RIM 0.5

typedef struct {
    FvValue real, imaginary;
} Complex;

/* The view of a planar image as two stacks. */
static FvImage halved(FvImage planes)
{
    return fv_planar(fv_shape(planes.width, planes.height * planes.channels / 2, 2, planes.type),
                     planes.data);
}

static Complex load(FvProgram *p, FvImage spectrum, int channel)
{
    return (Complex){fv_sample(p, fv_real_part(spectrum), channel),
                     fv_sample(p, fv_imaginary_part(spectrum), channel)};
}

/* conj(a) * b */
static Complex conjugate_product(FvProgram *p, Complex a, Complex b)
{
    return (Complex){fv_mul_add(p, a.real, b.real, fv_mul(p, a.imaginary, b.imaginary)),
                     fv_sub(p, fv_mul(p, a.real, b.imaginary), fv_mul(p, a.imaginary, b.real))};
}

/* The transfer function of a forward difference. */
static Complex difference(FvProgram *p, FvValue frequency, int length)
{
    FvValue angle = fv_scale(p, frequency, 2 * FV_PI / length);
    return (Complex){fv_sub(p, fv_cos(p, angle), fv_const(p, 1)),
                     fv_cos(p, fv_sub(p, angle, fv_const(p, FV_PI / 2)))};
}

static void trusted_edges(FvExec *x, FvImage dst, const FvPyramidLevel *level,
                          FvPrediction prediction, int reach)
{
    FvProgram *p = fv_program(x);
    int rim = (int)(RIM * FV_MAX(reach - 2, 0));
    FvPixel edge = fv_edge(p, level, prediction, 0, 0);
    for (int c = 0; c < 2; c++)
        edge.at[c] = fv_mul(p, edge.at[c], fv_within(p, level, rim, rim + 1));
    fv_map(p, dst, edge);
}

/* The spectra of both correlations, each summed over both directions. */
static void cross_spectra(FvExec *x, FvImage dst, const FvPyramidLevel *level, FvImage edges)
{
    FvProgram *p = fv_program(x);
    const Complex differences[] = {
        difference(p, fv_column(p), level->observed.width),
        difference(p, fv_sample(p, level->rows, FV_OWN_ROW), level->observed.height),
    };
    FvValue zero = fv_const(p, 0), power = zero;
    Complex pull = {zero, zero};
    for (int c = 0; c < 2; c++) {
        Complex edge = load(p, edges, c), part = conjugate_product(p, differences[c], edge);
        power = fv_add(p, power, conjugate_product(p, edge, edge).real);
        pull =
            (Complex){fv_add(p, pull.real, part.real), fv_add(p, pull.imaginary, part.imaginary)};
    }
    Complex target = conjugate_product(p, pull, load(p, fv_stacked(level->spectrum), 0));
    fv_map(p, fv_both_parts(dst, 0), (FvPixel){.at = {power, zero}});
    fv_map(p, fv_both_parts(dst, 1), (FvPixel){.at = {target.real, target.imaginary}});
}

FvNormalEquations fv_normal_equations(FvExec *x, const FvPyramidLevel *level,
                                      FvPrediction prediction, int reach)
{
    FvImage padded = level->observed;
    FvImage near = fv_shape(4 * reach + 1, 4 * reach + 1, 2 * padded.channels, FV_F32);
    float *values = fv_download_buffer(x, fv_image_bytes(near));

    FvScope scope = fv_scope(x);
    FvImage planes = fv_workspace(x, fv_resized(near, padded.width, padded.height));
    trusted_edges(x, halved(planes), level, prediction, reach);
    FvImage edges = fv_rfft(x, fv_new_spectrum(x, planes), planes);
    FvImage products = fv_new_spectrum(x, planes);
    cross_spectra(x, halved(products), level, halved(edges));
    near = fv_extend(x, fv_workspace(x, near), fv_irfft(x, planes, products), 2 * reach, 2 * reach,
                     FV_BORDER_WRAP);
    if (values)
        fv_download(x, values, near);
    fv_scope_end(x, scope);
    if (!fv_wait(x) || !values)
        return (FvNormalEquations){.reach = reach};
    return (FvNormalEquations){values, values + fv_sample_count(near) / 2, reach};
}
