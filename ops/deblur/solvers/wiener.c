#include "ops/deblur/padding.h"
#include "ops/deblur/solvers/data_term.h"
#include "ops/fourier/response.h"

#define WEIGHT_PER_NOISE_POWER 100.0
#define FIRST_WEIGHT 1.0
#define STIFFNESS 0.01

double fv_wiener_weight(double noise)
{
    return WEIGHT_PER_NOISE_POWER * noise * noise;
}

static FvImage solve(FvExec *x, const FvDataTerm *data, double weight)
{
    FvScope scope = fv_scope(x);
    FvProgram *p = fv_program(x);
    FvValue roughness = fv_laplacian_gain(p, data->padded);
    FvValue power = fv_mul_add(p, fv_scale(p, roughness, weight), roughness,
                               fv_squared_magnitude(p, data->transfer, 0));
    FvImage gain = fv_workspace(x, fv_retyped(data->transfer, FV_F32));
    fv_map_value(p, gain, fv_div(p, fv_const(p, 1 / (double)fv_pixel_count(data->padded)), power));
    FvImage pull = fv_data_pull(x, data);
    fv_filter_spectrum(x, pull, pull, gain, false, 1);
    fv_scope_end(x, scope);
    return pull;
}

/* The iterations only find what lies beyond the frame. The result is one exact filter. */
void fv_wiener(FvExec *x, FvImage dst, const FvProblem *problem)
{
    FvDataTerm data = fv_data_term(x, problem, STIFFNESS);
    for (int round = 0; fv_goes_on(x, problem, round); round++) {
        double weight = fv_eased_weight(problem, FIRST_WEIGHT, round);
        fv_data_update(x, &data, solve(x, &data, weight / data.stiffness));
    }
    fv_copy(x, fv_padded_view(data.target, dst), problem->blurred);
    fv_irfft(x, data.target, solve(x, &data, problem->weight));
    fv_copy(x, dst, fv_padded_view(data.target, dst));
}
