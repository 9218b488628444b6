#include "ops/geometry/antialias.h"

#include <stdlib.h>

enum { PROBES = 17, MOST_FINENESS = 4, MOST_FINE_PIXELS = 64 << 20 };
#define SLACK 0.05 /* a shrink by less than this share counts as none */

/* How many of the image's pixels one of the result covers along an axis. */
typedef struct {
    double least, most;
} Stretch;

/* Widens both stretches by what the matrix does at (x, y), if that shows the image. */
static void probe(const double *m, FvImage image, double x, double y, Stretch stretches[2])
{
    double w = m[6] * x + m[7] * y + m[8], along[2];
    bool shows = true;
    for (ptrdiff_t axis = 0; axis < 2; axis++) {
        const double *row = m + 3 * axis;
        double at = (row[0] * x + row[1] * y + row[2]) / w;
        along[axis] = hypot(row[0] - at * m[6], row[1] - at * m[7]) / fabs(w);
        shows &= at > -1 && at < (axis ? image.height : image.width);
    }
    for (int axis = 0; axis < 2 && (shows || (m[6] == 0 && m[7] == 0)); axis++)
        stretches[axis] = (Stretch){fmin(stretches[axis].least, along[axis]),
                                    fmax(stretches[axis].most, along[axis])};
}

/* The same where the image's pixel (u, v) lands, which finds an image that has become small. */
static void probe_from_image(const double *m, FvImage image, double u, double v, int width,
                             int height, Stretch stretches[2])
{
    double a[3], b[3];
    for (int i = 0; i < 3; i++) {
        a[i] = m[i] - u * m[6 + i];
        b[i] = m[3 + i] - v * m[6 + i];
    }
    double scale = 1 / (a[0] * b[1] - a[1] * b[0]);
    double x = (a[1] * b[2] - a[2] * b[1]) * scale, y = (a[2] * b[0] - a[0] * b[2]) * scale;
    if (x > -1 && x < width && y > -1 && y < height)
        probe(m, image, x, y, stretches);
}

/* The image's length once it is resized along this axis. Moves the matrix's row along. */
static int shrink_axis(double *row, const double *last_row, int length, double least)
{
    int shorter = least > 1 + SLACK ? (int)fmax(ceil(length / least - SLACK), 1) : length;
    double share = (double)shorter / length;
    for (int i = 0; i < 3; i++)
        row[i] = row[i] * share + last_row[i] * (share - 1) / 2;
    return shorter;
}

FvAntialiasing fv_plan_antialiasing(double matrix[9], FvImage image, int width, int height)
{
    Stretch stretches[2] = {{NAN, NAN}, {NAN, NAN}};
    for (int i = 0; i < PROBES * PROBES; i++) {
        div_t cell = div(i, PROBES);
        double across = cell.rem / (PROBES - 1.0), down = cell.quot / (PROBES - 1.0);
        probe(matrix, image, across * (width - 1), down * (height - 1), stretches);
        probe_from_image(matrix, image, across * (image.width - 1), down * (image.height - 1),
                         width, height, stretches);
    }
    FvAntialiasing plan = {shrink_axis(matrix, matrix + 6, image.width, stretches[0].least),
                           shrink_axis(matrix + 3, matrix + 6, image.height, stretches[1].least),
                           1};
    double rest = fmax(stretches[0].most / fmax(stretches[0].least, 1),
                       stretches[1].most / fmax(stretches[1].least, 1));
    double affordable = floor(sqrt(MOST_FINE_PIXELS / ((double)width * height)));
    if (rest > 1 + SLACK && affordable > 1)
        plan.fineness = (int)fmin(ceil(rest), fmin(affordable, MOST_FINENESS));
    for (double *row = matrix; row < matrix + 9; row += 3) {
        row[2] += (row[0] + row[1]) * (1.0 / plan.fineness - 1) / 2;
        row[0] /= plan.fineness;
        row[1] /= plan.fineness;
    }
    return plan;
}
