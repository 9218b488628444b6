/* The light of a point is the same all around the axis. So each plane is one profile along the
 * radius, an integral over the rays that the objective takes, and pixels then average that. */
#include "ops/volume/optics.h"

#include "core/parallel.h"

enum { RAYS = 512, STEPS_IN_AIRY_RADIUS = 16, MOST_SUBSAMPLES = 9, FOCUS_TRIALS = 400 };
enum { MOST_RADIUS = 128, MOST_PLANES_ASIDE = 64 };

/* From the focus to the first dark point on the axis. */
static double axial_radius(const FvOptics *o)
{
    return o->wavelength / (o->index - sqrt(o->index * o->index - o->na * o->na));
}

/* A widefield cone never ends, but by then it has spread into an even haze. */
FvTriple fv_optics_size(const FvOptics *o, FvTriple reach)
{
    double across = (o->pinhole > 0 ? 8 : 32) * fv_airy_radius(o);
    double deep = (o->pinhole > 0 ? 8 : 24) * axial_radius(o);
    double x = fmin(ceil(across / o->spacing[FV_ALONG_X]), FV_MIN(reach.x, MOST_RADIUS));
    double y = fmin(ceil(across / o->spacing[FV_ALONG_Y]), FV_MIN(reach.y, MOST_RADIUS));
    double z =
        reach.z ? fmin(ceil(deep / o->spacing[FV_ALONG_Z]), FV_MIN(reach.z, MOST_PLANES_ASIDE)) : 0;
    return (FvTriple){2 * (int)x + 1, 2 * (int)y + 1, 2 * (int)z + 1};
}

typedef struct {
    float re[RAYS], im[RAYS];
} Wavefront;

/* The rays are evenly spaced in angle, which samples both their phase and their Bessel term well.
 */
static double angle_of(const FvOptics *o, int ray)
{
    return (ray + 0.5) / RAYS * asin(o->na / o->index);
}

/* With the objective `focus` nearer than it would be for the coverslip's far side. A ray that is
 * too steep for the sample's medium dies away in it. */
static void trace(Wavefront *front, const FvOptics *o, double wavelength, double focus)
{
    double k = 2 * FV_PI / wavelength;
    for (int ray = 0; ray < RAYS; ray++) {
        double angle = angle_of(o, ray), across = o->index * sin(angle),
               along = o->index * cos(angle);
        double square = o->sample_index * o->sample_index - across * across;
        double path = o->sample_depth * sqrt(fmax(square, 0)) - focus * along;
        double weight = across * along * exp(-k * o->sample_depth * sqrt(fmax(-square, 0)));
        front->re[ray] = (float)(weight * cos(k * path));
        front->im[ray] = (float)(weight * sin(k * path));
    }
}

/* `bessels` is NULL on the axis. */
static float intensity(const Wavefront *front, const float *bessels)
{
    enum { LANES = 8 };
    float re[LANES] = {0}, im[LANES] = {0};
    for (int ray = 0; ray < RAYS; ray += LANES)
        for (int i = 0; i < LANES; i++) {
            re[i] += front->re[ray + i] * (bessels ? bessels[ray + i] : 1);
            im[i] += front->im[ray + i] * (bessels ? bessels[ray + i] : 1);
        }
    for (int i = 1; i < LANES; i++) {
        re[0] += re[i];
        im[0] += im[i];
    }
    return re[0] * re[0] + im[0] * im[0];
}

/* Where the point is brightest. Rays near the axis meet at one depth, and steep ones at others. */
static double best_focus(const FvOptics *o)
{
    double paraxial = o->sample_depth * o->index / o->sample_index;
    double best = paraxial, peak = 0, range = 2 * fabs(paraxial - o->sample_depth);
    for (int pass = 0; pass < 2 && range > 0; pass++) {
        double center = best;
        for (int i = 0; i <= FOCUS_TRIALS; i++) {
            Wavefront front;
            double focus = center + range * (2.0 * i / FOCUS_TRIALS - 1);
            trace(&front, o, o->wavelength, focus);
            double brightness = intensity(&front, NULL);
            best = brightness > peak ? focus : best;
            peak = fmax(peak, brightness);
        }
        range *= 4.0 / FOCUS_TRIALS;
    }
    return best;
}

typedef struct {
    const FvOptics *optics;
    FvTriple size;
    double focus, step; /* between the radii of a profile */
    int length;         /* of a profile */
    Wavefront *fronts;

    /* Of the light that is being traced. */
    double wavelength;
    float *profiles;

    const float *emitted, *exciting; /* profiles; the second may be NULL */
    float *psf;
} Model;

static void trace_plane(void *context, int z, int worker)
{
    (void)worker;
    const Model *m = context;
    int offset = z - m->size.z / 2;
    trace(&m->fronts[z], m->optics, m->wavelength,
          m->focus + offset * m->optics->spacing[FV_ALONG_Z]);
}

static void sum_radius(void *context, int radius, int worker)
{
    (void)worker;
    const Model *m = context;
    float bessels[RAYS];
    double scale = 2 * FV_PI / m->wavelength * m->optics->index * radius * m->step;
    double widest = angle_of(m->optics, 0) * 2;
    for (int ray = 0; ray < RAYS; ray++)
        bessels[ray] = j0f((float)scale * sinf((float)((ray + 0.5) * widest)));
    for (int z = 0; z < m->size.z; z++)
        m->profiles[(size_t)z * m->length + radius] = intensity(&m->fronts[z], bessels);
}

static const float *profiles_of(FvExec *x, Model *m, double wavelength)
{
    m->wavelength = wavelength;
    m->profiles = fv_host_scratch(x, (size_t)m->size.z * m->length * sizeof(float));
    if (fv_is_live(x)) {
        fv_parallel_for(m->size.z, trace_plane, m);
        fv_parallel_for(m->length, sum_radius, m);
    }
    return m->profiles;
}

static double pinhole_steps(const Model *m)
{
    return m->optics->pinhole * fv_airy_radius(m->optics) / m->step;
}

/* The light of a point at this radius that passes the pinhole: of each of its rings, an arc. */
static float through_pinhole(const Model *m, const float *profile, int radius)
{
    double hole = pinhole_steps(m), sum = 0;
    if (hole < 2)
        return profile[radius];
    for (int i = (int)fmax(radius - hole, 0); i < radius + hole && i + 1 < m->length; i++) {
        double ring = i + 0.5, distance = fmax(radius, 1e-6);
        double cosine = (ring * ring + distance * distance - hole * hole) / (2 * ring * distance);
        sum += (profile[i] + profile[i + 1]) * ring * acos(FV_CLAMP(cosine, -1, 1));
    }
    return (float)sum;
}

static double pixel_mean(const Model *m, const float *profile, int dx, int dy)
{
    double width = m->optics->spacing[FV_ALONG_X] / m->step;
    double height = m->optics->spacing[FV_ALONG_Y] / m->step, sum = 0;
    int count = (int)fmin(4 * fmax(width, height) / STEPS_IN_AIRY_RADIUS, MOST_SUBSAMPLES) | 1;
    for (int j = 0; j < count; j++)
        for (int i = 0; i < count; i++) {
            double x = (dx + (i + 0.5) / count - 0.5) * width,
                   y = (dy + (j + 0.5) / count - 0.5) * height;
            double radius = sqrt(x * x + y * y);
            int below = (int)radius;
            if (below + 1 < m->length)
                sum += profile[below] + (profile[below + 1] - profile[below]) * (radius - below);
        }
    return sum;
}

static void draw_plane(void *context, int z, int worker)
{
    (void)worker;
    const Model *m = context;
    const float *profile = m->emitted + (size_t)z * m->length;
    if (m->exciting) {
        float *product = m->profiles + (size_t)z * m->length;
        for (int radius = 0; radius < m->length; radius++)
            product[radius] *= through_pinhole(m, profile, radius);
        profile = product;
    }
    ptrdiff_t width = m->size.x;
    float *center = m->psf + ((size_t)z * m->size.y + m->size.y / 2) * width + width / 2;
    for (int dy = 0; dy <= m->size.y / 2; dy++)
        for (int dx = 0; dx <= m->size.x / 2; dx++)
            center[dy * width + dx] = center[dy * width - dx] = center[-dy * width + dx] =
                center[-dy * width - dx] = (float)pixel_mean(m, profile, dx, dy);
}

float *fv_optics_psf(FvExec *x, const FvOptics *optics, FvTriple size)
{
    Model m = {optics, size, .step = fv_airy_radius(optics) / STEPS_IN_AIRY_RADIUS};
    m.psf = fv_host_scratch(x, (size_t)size.x * size.y * size.z * sizeof(float));
    FvScope scope = fv_scope(x);
    double corner =
        hypot(size.x * optics->spacing[FV_ALONG_X], size.y * optics->spacing[FV_ALONG_Y]) / 2;
    m.length = (int)(fmin(corner / m.step, 64 * STEPS_IN_AIRY_RADIUS) + pinhole_steps(&m)) + 2;
    m.fronts = fv_host_scratch(x, size.z * sizeof *m.fronts);
    m.focus = fv_is_live(x) ? best_focus(optics) : 0;
    m.emitted = profiles_of(x, &m, optics->wavelength);
    if (optics->pinhole > 0)
        m.exciting = profiles_of(x, &m, optics->excitation);
    if (fv_is_live(x))
        fv_parallel_for(size.z, draw_plane, &m);
    fv_scope_end(x, scope);
    return fv_failed(x->error) ? NULL : m.psf;
}
