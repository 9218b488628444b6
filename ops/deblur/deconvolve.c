#include "ops/deblur/restore.h"
#include "ops/op.h"

typedef enum { MOTION, DISK, GAUSSIAN } Model;
static const char *const models[] = {"motion", "disk", "gaussian", NULL};

static const char *const methods[] = {"auto", "wiener", "lucy", "tv", "sparse", NULL};

typedef struct {
    FvImage psf;
    int model;
    double length, angle, radius, sigma;
    FvMethod method;
    int iterations;
    double weight;
} Deconvolve;

static const FvParam params[] = {
    FV_OPTIONAL_IMAGE(Deconvolve, psf, FV_PLAIN,
                      "The blur of one point, centered at half its size, rounded down. It is "
                      "scaled to sum to 1"),
    FV_OPTIONAL_CHOICE(Deconvolve, model, models,
                       "A blur in place of psf. Its size alone names it too"),
    FV_OPTIONAL_REAL(Deconvolve, length, 1, 1000, "Of the motion, in pixels; 9 if left out"),
    FV_OPTIONAL_REAL(Deconvolve, angle, -360, 360,
                     "Of the motion, in degrees counter-clockwise; 0 if left out"),
    FV_OPTIONAL_REAL(Deconvolve, radius, 0.5, 500, "Of the disk, in pixels; 3 if left out"),
    FV_OPTIONAL_REAL(Deconvolve, sigma, 0.1, 125, "Of the Gaussian, in pixels; 1 if left out"),
    FV_CHOICE(Deconvolve, method, FV_METHOD_AUTO, methods,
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
    for (int model = MOTION; model <= GAUSSIAN; model++) {
        const char *name = given_size(a, model);
        if (name && model != chosen)
            return fv_fail_parameter(
                error, FV_BAD_REQUEST, name,
                "%s goes with model=%s. Choose one model, and give only its sizes.", name,
                models[model]);
    }
    if (a->method == FV_METHOD_LUCY && fv_given(a->weight))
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
                                 "The PSF is %d by %d, larger than the image's %d by %d. Use a "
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
        if (in.kind == FV_SIGNAL)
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

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Deconvolve *a = args;
    int usual_iterations = a->method == FV_METHOD_WIENER ? 20 : 30;
    FvRestoration how = {
        .method = a->method,
        .iterations = fv_given(a->iterations) ? a->iterations : usual_iterations,
        .weight = a->weight,
    };
    return find_psf(x, a, in, &how.psf) ? fv_restore(x, fv_result(x, in), in, &how) : in;
}

const FvOpDef fv_op_deconvolve = {
    .name = "deconvolve",
    .summary = "Undoes a known blur by Wiener, Richardson-Lucy, total variation or sparse "
               "deconvolution, without ringing from the borders",
    FV_PARAMS(Deconvolve, params),
    FV_EXAMPLES("deconvolve:model=disk,radius=2",
                "deconvolve:model=motion,length=7,angle=30,method=wiener",
                "deconvolve:model=gaussian,sigma=1,method=lucy,iterations=10"),
    .alpha = FV_WANTS_PREMULTIPLIED,
    .scale = FV_WANTS_UNIT,
    .gives = FV_GIVES_PEAKS,
    .check = check,
    .run = run,
};
