#include "ops/deblur/data_term.h"
#include "ops/deblur/torus.h"

#define WEIGHT_PER_NOISE_POWER 100.0
#define STIFFNESS 0.05

double fv_wiener_weight(FvSurvey survey)
{
    return WEIGHT_PER_NOISE_POWER * pow(survey.noise / survey.contrast, 2);
}

/* What turns the data term's pull into the estimate's spectrum. */
static FvImage inverse_gain(FvExec *x, const FvDataTerm *data, double weight)
{
    FvProgram *p = fv_program(x);
    FvValue roughness = fv_roughness(p, data->torus);
    FvValue power =
        fv_mul_add(p, fv_scale(p, roughness, weight), roughness, fv_power(p, data->transfer));
    FvValue gain = fv_div(p, fv_const(p, 1 / (double)fv_pixel_count(data->torus)), power);
    return fv_map_value(p, fv_workspace(x, fv_retyped(data->transfer, FV_F32)), gain);
}

static FvImage solve(FvExec *x, const FvDataTerm *data, FvImage gain)
{
    FvImage pull = fv_data_pull(x, data);
    return fv_filter_spectrum(x, pull, pull, gain, false, 1);
}

/* The iterations only find what lies beyond the frame. The result is one exact filter. */
void fv_wiener(FvExec *x, FvImage dst, const FvProblem *problem)
{
    FvDataTerm data = fv_data_term(x, problem, STIFFNESS, INFINITY);
    FvImage gain = inverse_gain(x, &data, problem->weight / data.stiffness);
    for (int round = 0; fv_goes_on(x, problem, round); round++)
        fv_data_update(x, &data, solve(x, &data, gain));

    fv_copy(x, fv_torus_view(data.target, dst), problem->blurred);
    fv_irfft(x, data.target, solve(x, &data, inverse_gain(x, &data, problem->weight)));
    fv_copy(x, dst, fv_torus_view(data.target, dst));
}
