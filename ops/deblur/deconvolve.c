#include "ops/volume/deconvolve.h"
#include "ops/deblur/solvers/restore.h"

#define USUAL_VOLUME_TV_WEIGHT 0.002

typedef enum { MOTION, DISK, GAUSSIAN, WIDEFIELD, CONFOCAL } Model;
static const char *const models[] = {"motion", "disk", "gaussian", "widefield", "confocal", NULL};

static const char *const methods[] = {"auto", "wiener", "lucy", "tv", "sparse", NULL};

typedef struct {
    FvImage psf;
    int model;
    double length, angle, radius, sigma, sigma_z;
    double na;
    FvList wavelength, excitation;
    double index, sample_index, sample_depth, pinhole;
    FvMethod method;
    int iterations;
    double weight;
    bool accelerate;
} Deconvolve;

static const FvParam params[] = {
    FV_OPTIONAL_IMAGE(Deconvolve, psf, FV_WEIGHTS,
                      "The blur of one point, centered at half its size, rounded down. It is "
                      "scaled to sum to 1. For a volume, a stack of a bead: it is centered, and "
                      "its background removed"),
    FV_OPTIONAL_CHOICE(Deconvolve, model, models,
                       "A blur in place of psf. Its size alone names it too. widefield and "
                       "confocal compute it from a microscope's optics and the voxel size"),
    FV_OPTIONAL_REAL(Deconvolve, length, 1, 1000, "Of the motion, in pixels; 9 if left out"),
    FV_OPTIONAL_REAL(Deconvolve, angle, -360, 360,
                     "Of the motion, in degrees counter-clockwise; 0 if left out"),
    FV_OPTIONAL_REAL(Deconvolve, radius, 0.5, 500, "Of the disk, in pixels; 3 if left out"),
    FV_OPTIONAL_REAL(Deconvolve, sigma, 0.1, 125, "Of the Gaussian, in pixels; 1 if left out"),
    FV_OPTIONAL_REAL(Deconvolve, sigma_z, 0, 125,
                     "Of the Gaussian in a volume, in planes; sigma if left out"),
    FV_OPTIONAL_REAL(Deconvolve, na, 0.02, 1.8, "The objective's numerical aperture"),
    FV_OPTIONAL_LIST(Deconvolve, wavelength, 200, 2000,
                     "Of the emitted light in nanometers: one, or one for each channel"),
    FV_OPTIONAL_REAL(
        Deconvolve, index, 1, 2,
        "The refractive index of the immersion: 1 for air, 1.333 for water, 1.515 for oil"),
    FV_OPTIONAL_REAL(Deconvolve, sample_index, 1, 2,
                     "That of the mounting medium; index if left out"),
    FV_OPTIONAL_REAL(Deconvolve, sample_depth, 0, 200,
                     "Of the subject below the coverslip, in micrometers; 0 if left out"),
    FV_OPTIONAL_LIST(Deconvolve, excitation, 200, 2000,
                     "A confocal microscope's lasers in nanometers; wavelength / 1.06 if left out"),
    FV_OPTIONAL_REAL(Deconvolve, pinhole, 0.05, 10, "Its pinhole in Airy units; 1 if left out"),
    FV_CHOICE(Deconvolve, method, FV_METHOD_AUTO, methods,
              "auto suits photos, wiener is linear, lucy is for counted photons, and tv and "
              "sparse favor flat areas and sharp edges. In a volume auto is accelerated lucy, and "
              "tv is lucy "
              "with total variation"),
    FV_OPTIONAL_INTEGER(Deconvolve, iterations, 1, 1000,
                        "30 if left out; for wiener 20, which only serve the borders"),
    FV_OPTIONAL_REAL(Deconvolve, weight, 1e-9, 1e6,
                     "How much to smooth; set from the measured noise if left out. lucy has none, "
                     "and tv in a volume 0.002"),
    FV_FLAG(Deconvolve, accelerate, false,
            "Give lucy and tv in a volume momentum, so that fewer iterations do"),
};

/* The name of a parameter that was given and belongs to this model, or NULL. */
static const char *given_size(const Deconvolve *a, int model)
{
    if (model == MOTION)
        return fv_given(a->length) ? "length" : fv_given(a->angle) ? "angle" : NULL;
    if (model == DISK)
        return fv_given(a->radius) ? "radius" : NULL;
    if (model == GAUSSIAN)
        return fv_given(a->sigma) ? "sigma" : fv_given(a->sigma_z) ? "sigma_z" : NULL;
    return NULL;
}

static int chosen_model(const Deconvolve *a)
{
    for (int model = 0; models[model] && !fv_given(a->model); model++)
        if (given_size(a, model))
            return model;
    return a->model;
}

static FvMicroscope microscope_of(const Deconvolve *a)
{
    return (FvMicroscope){a->model == CONFOCAL, a->na,     a->wavelength,
                          a->excitation,        a->index,  a->sample_index,
                          a->sample_depth,      a->pinhole};
}

static bool check_optics(const Deconvolve *a, FvError *error)
{
    FvMicroscope microscope = microscope_of(a);
    if (a->model >= WIDEFIELD)
        return fv_check_microscope(&microscope, error);
    bool has_optics = fv_given(a->na) || fv_given(a->wavelength) || fv_given(a->excitation) ||
                      fv_given(a->index) || fv_given(a->sample_index) ||
                      fv_given(a->sample_depth) || fv_given(a->pinhole);
    return !has_optics ||
           fv_fail_parameter(error, FV_BAD_REQUEST, "model",
                             "na, wavelength and the other optics go with model=widefield "
                             "or model=confocal. Write one of them.");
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
    if (a->accelerate && (a->method == FV_METHOD_WIENER || a->method == FV_METHOD_SPARSE))
        return fv_fail_parameter(error, FV_BAD_REQUEST, "accelerate",
                                 "accelerate goes with method=lucy or method=tv. Leave it out.");
    return check_optics(a, error);
}

static double or_else(double value, double fallback)
{
    return fv_given(value) ? value : fallback;
}

/* The plane in focus, which serves all channels. */
static FvPsf focal_psf(FvExec *x, const Deconvolve *a, FvImage in)
{
    FvMicroscope microscope = microscope_of(a);
    FvOptics optics;
    if (FV_MAX(a->wavelength.count, a->excitation.count) > 1)
        fv_fail_parameter(x->error, FV_UNUSABLE, "wavelength",
                          "One plane takes one wavelength. Deconvolve each channel on its own.");
    if (!fv_optics_for(x, &microscope, in, 0, &optics))
        return fv_psf_point(x);
    FvTriple size = fv_optics_size(&optics, (FvTriple){(in.width - 1) / 2, (in.height - 1) / 2, 0});
    FvPsf psf = fv_psf_blank(x, size.x, size.y);
    const float *taps = fv_optics_psf(x, &optics, size);
    if (!fv_is_live(x))
        return (FvPsf){NULL, size.x, size.y};
    for (int i = 0; i < fv_psf_count(psf); i++)
        psf.taps[i] = taps[i];
    return fv_psf_normalize(psf);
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
        *psf = model >= WIDEFIELD ? focal_psf(x, a, in) : modeled_psf(x, a, model);
        if (in.kind == FV_SIGNAL)
            *psf = fv_psf_flattened(x, *psf);
        return !fv_failed(x->error) && fits(x, psf->width, psf->height, in, "model");
    }
    if (!fv_given(a->psf))
        return fv_fail_parameter(x->error, FV_BAD_REQUEST, "psf",
                                 "deconvolve needs a PSF. Send one as in curl -F image=@in.png -F "
                                 "psf=@psf.png, write model=disk,radius=3, or let deblur find it.");
    if (fits(x, a->psf.width, a->psf.height, in, "psf"))
        *psf = fv_psf_read(x, a->psf);
    return !fv_failed(x->error);
}

static bool suits_volume(const Deconvolve *a, int model, FvError *error)
{
    if (model == MOTION || model == DISK)
        return fv_fail_parameter(
            error, FV_UNUSABLE, "model",
            "model=%s blurs one plane. For a volume, write widefield, confocal "
            "or gaussian, or send a stack of a bead as psf.",
            models[model]);
    if (!fv_given(model) && !fv_given(a->psf))
        return fv_fail_parameter(error, FV_BAD_REQUEST, "psf",
                                 "deconvolve needs a PSF. Send a stack of a bead as in curl -F "
                                 "image=@in.tif -F psf=@bead.tif, or give the optics, as in "
                                 "model=widefield,na=1.4,wavelength=520,index=1.515.");
    if (a->method == FV_METHOD_SPARSE)
        return fv_fail_parameter(
            error, FV_UNUSABLE, "method",
            "method=sparse works on one plane. For a volume, write lucy, tv or wiener.");
    if (a->method != FV_METHOD_WIENER && a->weight > 0.1)
        return fv_fail_parameter(error, FV_UNUSABLE, "weight",
                                 "In a volume, the weight of total variation can be at most 0.1. "
                                 "Try %g.",
                                 USUAL_VOLUME_TV_WEIGHT);
    return true;
}

static FvImage run_on_volume(FvExec *x, FvImage in, const Deconvolve *a, int iterations)
{
    int model = chosen_model(a);
    FvMicroscope microscope = microscope_of(a);
    double sigma = model == GAUSSIAN ? or_else(a->sigma, 1) : NAN;
    FvVolumeBlur blur = {model >= WIDEFIELD ? &microscope : NULL, sigma, or_else(a->sigma_z, sigma),
                         a->psf};
    FvVolumeMethod method = {a->method == FV_METHOD_WIENER, iterations,
                             a->accelerate || a->method == FV_METHOD_AUTO, .weight = a->weight};
    if (!method.is_wiener)
        method.weight = or_else(a->weight, a->method == FV_METHOD_TV ? USUAL_VOLUME_TV_WEIGHT : 0);
    return suits_volume(a, model, x->error) ? fv_deconvolve_volume(x, in, &blur, method) : in;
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
    if (fv_is_volume(in))
        return run_on_volume(x, in, a, how.iterations);
    if (a->accelerate)
        fv_fail_parameter(x->error, FV_UNUSABLE, "accelerate",
                          "accelerate is for a volume, and this is one plane. Leave it out.");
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
    .volumes = FV_IN_3D,
    .check = check,
    .run = run,
};
