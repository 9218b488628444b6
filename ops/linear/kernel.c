#include "ops/linear/kernel.h"

/* The kernel turned half around, since the primitives correlate. */
typedef struct {
    FvImage weights; /* planar floats on the host */
    int origin_x, origin_y;
} Stencil;

static Stencil turned(FvExec *x, FvKernel kernel, double gain)
{
    FvImage shape = fv_shape(kernel.width, kernel.height, 1, FV_F32);
    size_t count = fv_pixel_count(shape);
    float *weights = fv_host_scratch(x, fv_image_bytes(shape));
    for (size_t i = 0; weights && kernel.weights && i < count; i++)
        weights[i] = (float)(gain * kernel.weights[count - 1 - i]);
    return (Stencil){fv_planar(shape, weights), (kernel.width - 1) / 2, (kernel.height - 1) / 2};
}

static FvImage padded_shape(FvImage dst, FvImage weights)
{
    int width = fv_fft_length(FV_MAX(dst.width + weights.width - 1, 2));
    int height = fv_fft_length(dst.height + weights.height - 1);
    return fv_shape(width, height, dst.channels, FV_F32);
}

/* How many terms for each sample take as long as the Fourier route does. */
static double fourier_terms(const FvExec *x, FvImage src, Stencil s)
{
    if (FV_MAX(s.weights.width, s.weights.height) > FV_MAX_TAPS)
        return 0;
    double terms = x->device->backend->uses_host_memory ? 200 : 700;
    return terms * (double)fv_pixel_count(padded_shape(src, s.weights)) /
           (double)fv_pixel_count(src);
}

/* What the term-by-term route costs. A GPU skips the zeros at the ends of each column, and spends a
 * few terms' time on starting one. */
static int direct_terms(const FvExec *x, Stencil s, bool known)
{
    enum { COLUMN_START = 5 };
    const float *weights = s.weights.data;
    int width = s.weights.width, height = s.weights.height, terms = 0;
    if (!known || !weights || x->device->backend->uses_host_memory)
        return width * height;
    for (int i = 0; i < width; i++) {
        int first = 0, end = height;
        while (first < end && weights[first * width + i] == 0)
            first++;
        while (first < end && weights[(end - 1) * width + i] == 0)
            end--;
        terms += end - first + COLUMN_START;
    }
    /* A large kernel is loaded piece by piece, zeros and all. */
    return FV_MIN(terms + width * height / 32, width * height);
}

/* Splits the stencil into the row and the column through its largest weight, if their product is
 * the stencil to within a float's rounding. */
static bool factor(FvExec *x, Stencil s, FvTaps *along_x, FvTaps *along_y)
{
    const float *weights = s.weights.data;
    int width = s.weights.width, height = s.weights.height, peak = 0;
    for (int i = 0; i < width * height; i++)
        if (fabsf(weights[i]) > fabsf(weights[peak]))
            peak = i;
    const float *row = &weights[peak - peak % width];
    float *column = fv_host_scratch(x, height * sizeof *column);
    if (!column)
        return false;

    double total = 0, residue = 0;
    for (int j = 0; j < height; j++) {
        column[j] = weights[peak] != 0 ? weights[j * width + peak % width] / weights[peak] : 0;
        for (int i = 0; i < width; i++) {
            total += fabsf(weights[j * width + i]);
            residue += fabs(weights[j * width + i] - (double)column[j] * row[i]);
        }
    }
    *along_x = (FvTaps){row, width, s.origin_x};
    *along_y = (FvTaps){column, height, s.origin_y};
    return residue <= 3e-7 * total;
}

FvImage fv_correlate_by_fft(FvExec *x, FvImage dst, FvImage src, FvImage weights, int origin_x,
                            int origin_y, FvBorder border)
{
    FvScope scope = fv_scope(x);
    FvImage padded = fv_workspace(x, padded_shape(dst, weights)), plane = fv_channel(padded, 0);
    fv_extend(x, plane, weights, 0, 0, FV_BORDER_ZERO);
    FvImage response = fv_rfft(x, fv_workspace(x, fv_half_spectrum(plane)), plane);

    fv_extend(x, padded, src, origin_x, origin_y, border);
    FvImage spectrum = fv_workspace(x, fv_half_spectrum(padded));
    fv_fourier_filter(x, padded, padded, spectrum, response, true,
                      1 / (double)fv_pixel_count(padded));
    fv_copy(x, dst, fv_window(padded, 0, 0, dst.width, dst.height));
    fv_scope_end(x, scope);
    return dst;
}

static void correlate(FvExec *x, FvImage dst, FvImage src, Stencil s, bool known, FvBorder border)
{
    int width = s.weights.width, height = s.weights.height;
    double most_terms = fourier_terms(x, src, s);
    FvTaps along_x, along_y;
    if (width + height <= most_terms && factor(x, s, &along_x, &along_y)) {
        fv_separable(x, dst, src, along_x, along_y, border);
        /* A dry run that does not know the weights counts both of the routes that they may take. */
        if (known)
            return;
    }
    if (direct_terms(x, s, known) <= most_terms)
        fv_correlate(x, dst, src, fv_upload(x, s.weights), s.origin_x, s.origin_y, border);
    else
        fv_correlate_by_fft(x, dst, src, fv_upload(x, s.weights), s.origin_x, s.origin_y, border);
}

FvImage fv_convolve(FvExec *x, FvImage dst, FvImage src, FvKernel kernel, double gain,
                    FvBorder border)
{
    FvScope scope = fv_scope(x);
    Stencil stencil = turned(x, kernel, gain);
    if (stencil.weights.data)
        correlate(x, dst, src, stencil, kernel.weights != NULL, border);
    fv_scope_end(x, scope);
    return dst;
}

bool fv_convolves_directly(FvExec *x, FvImage src, FvKernel kernel)
{
    FvScope scope = fv_scope(x);
    Stencil s = turned(x, kernel, 1);
    /* With the padding and the kernel's own transform done once, less than half is left. */
    double most_terms = 0.45 * fourier_terms(x, src, s);
    FvTaps along_x, along_y;
    bool direct = direct_terms(x, s, kernel.weights != NULL) <= most_terms ||
                  (kernel.weights && s.weights.data && kernel.width + kernel.height <= most_terms &&
                   factor(x, s, &along_x, &along_y));
    fv_scope_end(x, scope);
    return direct;
}
