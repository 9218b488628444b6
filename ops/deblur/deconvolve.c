#include "ops/common/images.h"
#include "ops/deblur/solvers.h"
#include "ops/op.h"

typedef enum { MOTION, DISK, GAUSSIAN } Model;
static const char *const models[] = {"motion", "disk", "gaussian", NULL};

typedef enum { AUTO, WIENER, LUCY, TV, SPARSE } Method;
static const char *const methods[] = {"auto", "wiener", "lucy", "tv", "sparse", NULL};
static const int usual_iterations[] = {
    [AUTO] = 30, [WIENER] = 20, [LUCY] = 30, [TV] = 30, [SPARSE] = 30};

typedef struct {
    FvImage psf;
    int model;
    double length, angle, radius, sigma;
    Method method;
    int iterations;
    double weight;
} Deconvolve;

static const FvParam params[] = {
    FV_OPTIONAL_IMAGE(Deconvolve, psf,
                      "The blur of one point, centered at half its size, rounded down. It is "
                      "scaled to sum to 1"),
    FV_OPTIONAL_CHOICE(Deconvolve, model, models,
                       "A blur in place of psf. Its size alone names it too"),
    FV_OPTIONAL_REAL(Deconvolve, length, 1, 1000, "Of the motion, in pixels; 9 if left out"),
    FV_OPTIONAL_REAL(Deconvolve, angle, -360, 360,
                     "Of the motion, in degrees counter-clockwise; 0 if left out"),
    FV_OPTIONAL_REAL(Deconvolve, radius, 0.5, 500, "Of the disk, in pixels; 3 if left out"),
    FV_OPTIONAL_REAL(Deconvolve, sigma, 0.1, 125, "Of the Gaussian, in pixels; 1 if left out"),
    FV_CHOICE(Deconvolve, method, AUTO, methods,
              "auto suits photos, wiener is linear, lucy is for counted photons, and tv and "
              "sparse favor flat areas and sharp edges"),
    FV_OPTIONAL_INTEGER(Deconvolve, iterations, 1, 1000,
                        "30 if left out; for wiener 20, which only serve the borders"),
    FV_OPTIONAL_REAL(Deconvolve, weight, 1e-9, 1e6,
                     "How much to smooth; set from the measured noise if left out. lucy has none"),
};

/* The name of a parameter that was given and belongs to this model, or NULL. */
static const char *given_size(const Deconvolve *a, int model)
{
    if (model == MOTION)
        return fv_given(a->length) ? "length" : fv_given(a->angle) ? "angle" : NULL;
    if (model == DISK)
        return fv_given(a->radius) ? "radius" : NULL;
    return fv_given(a->sigma) ? "sigma" : NULL;
}

static int chosen_model(const Deconvolve *a)
{
    for (int model = 0; models[model] && !fv_given(a->model); model++)
        if (given_size(a, model))
            return model;
    return a->model;
}

static bool check(const void *args, FvError *error)
{
    const Deconvolve *a = args;
    int chosen = chosen_model(a);
    for (int model = 0; models[model]; model++) {
        const char *name = given_size(a, model);
        if (name && model != chosen)
            return fv_fail_parameter(error, FV_BAD_REQUEST, name,
                                     "%s goes with model=%s, and the model here is %s.", name,
                                     models[model], models[chosen]);
    }
    if (a->method == LUCY && fv_given(a->weight))
        return fv_fail_parameter(error, FV_BAD_REQUEST, "weight",
                                 "method=lucy has no weight. Fewer iterations smooth more.");
    return true;
}

static double or_else(double value, double fallback)
{
    return fv_given(value) ? value : fallback;
}

static FvPsf modeled_psf(FvExec *x, const Deconvolve *a, int model)
{
    if (model == MOTION)
        return fv_psf_motion(x, or_else(a->length, 9), or_else(a->angle, 0));
    if (model == DISK)
        return fv_psf_disk(x, or_else(a->radius, 3));
    return fv_psf_gaussian(x, or_else(a->sigma, 1));
}

static bool fits(FvExec *x, int width, int height, FvImage in, const char *parameter)
{
    if (width > in.width || height > in.height)
        return fv_fail_parameter(x->error, FV_UNUSABLE, parameter,
                                 "The PSF is %d by %d, larger than the picture's %d by %d. Use a "
                                 "smaller PSF, or see that the two are not swapped.",
                                 width, height, in.width, in.height);
    if ((size_t)width * height > FV_MAX_KERNEL_SAMPLES)
        return fv_fail_parameter(x->error, FV_UNUSABLE, parameter,
                                 "The PSF is %d by %d, and may have at most %d pixels. Crop it.",
                                 width, height, FV_MAX_KERNEL_SAMPLES);
    return true;
}

static bool find_psf(FvExec *x, const Deconvolve *a, FvImage in, FvPsf *psf)
{
    int model = chosen_model(a);
    if (fv_given(model)) {
        *psf = modeled_psf(x, a, model);
        if (in.height == 1)
            *psf = fv_psf_flattened(x, *psf);
        return fits(x, psf->width, psf->height, in, "model");
    }
    if (!fv_given(a->psf))
        return fv_fail_parameter(x->error, FV_BAD_REQUEST, "psf",
                                 "deconvolve needs a PSF. Send one as in curl -F image=@in.png -F "
                                 "psf=@psf.png, write model=disk,radius=3, or let deblur find it.");
    if (fits(x, a->psf.width, a->psf.height, in, "psf"))
        *psf = fv_psf_read(x, a->psf);
    return !fv_failed(x->error);
}

static void solve(FvExec *x, FvImage dst, FvProblem *problem, const Deconvolve *a)
{
    if (a->method == LUCY) {
        fv_lucy(x, dst, problem);
        return;
    }
    problem->survey = fv_survey(x, problem->blurred);
    double noise = fv_given(a->weight)
                       ? 0
                       : fv_measure_noise(x, problem->blurred, problem->psf, problem->survey);
    if (a->method == WIENER) {
        problem->weight = or_else(a->weight, fv_wiener_weight(noise));
        fv_wiener(x, dst, problem);
        return;
    }
    problem->weight = or_else(a->weight, fv_variational_weight(noise, problem->survey));
    fv_variational(x, dst, problem,
                   a->method == TV       ? FV_PRIOR_TV
                   : a->method == SPARSE ? FV_PRIOR_SPARSE
                                         : FV_PRIOR_GROUPED);
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Deconvolve *a = args;
    FvProblem problem = {
        .iterations = fv_given(a->iterations) ? a->iterations : usual_iterations[a->method],
    };
    if (!find_psf(x, a, in, &problem.psf))
        return in;

    FvImage out = fv_result(x, in);
    for (int first = 0; first < in.channels; first += FV_CHANNEL_GROUP) {
        FvScope scope = fv_scope(x);
        problem.blurred = fv_finite_image(x, fv_channel_group(in, first));
        problem.progress_from = (double)first / in.channels;
        problem.progress_to = (double)(first + problem.blurred.channels) / in.channels;
        solve(x, fv_channel_group(out, first), &problem, a);
        fv_scope_end(x, scope);
    }
    return out;
}

const FvOpDef fv_op_deconvolve = {
    .name = "deconvolve",
    .summary = "Undoes a known blur, without ringing from the borders",
    FV_PARAMS(Deconvolve, params),
    FV_EXAMPLES("deconvolve:model=disk,radius=2",
                "deconvolve:model=motion,length=7,angle=30,method=wiener",
                "deconvolve:model=gaussian,sigma=1,method=lucy,iterations=10"),
    .alpha = FV_WANTS_PREMULTIPLIED,
    .check = check,
    .run = run,
};
