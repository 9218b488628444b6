#include "ops/deblur/estimate/psf_shape.h"

#include <stdlib.h>
#include <string.h>

#define LEAST_PIECE 0.02 /* of the PSF's weight */
#define PATH_GAP 2       /* pixels: where the camera moved fast, its path may be broken */

typedef struct {
    double x, y;
} Point;

static Point offset_of(FvPsf psf, int index)
{
    int dx = index % psf.width - psf.width / 2, dy = index / psf.width - psf.height / 2;
    return (Point){dx, dy};
}

/* Lists in `piece` the taps that hang together with the tap `seed`, by steps of up to `gap`, and
 * returns their number. */
static int collect_piece(FvPsf psf, int seed, int gap, bool *visited, int *piece)
{
    int count = 0;
    piece[count++] = seed;
    visited[seed] = true;
    for (int next = 0; next < count; next++) {
        int column = piece[next] % psf.width, row = piece[next] / psf.width;
        for (int j = FV_MAX(row - gap, 0); j <= FV_MIN(row + gap, psf.height - 1); j++)
            for (int i = FV_MAX(column - gap, 0); i <= FV_MIN(column + gap, psf.width - 1); i++) {
                int index = j * psf.width + i;
                if (psf.taps[index] > 0 && !visited[index]) {
                    visited[index] = true;
                    piece[count++] = index;
                }
            }
    }
    return count;
}

/* Clears the pieces that weigh less than `least`, and returns the weight of the heaviest. */
static double sift_pieces(FvPsf psf, int gap, double least, int *scratch)
{
    int count = fv_psf_count(psf), *piece = scratch;
    bool *visited = memset(scratch + count, 0, count * sizeof *visited);
    double heaviest = 0;
    for (int seed = 0; seed < count; seed++) {
        if (psf.taps[seed] == 0 || visited[seed])
            continue;
        int size = collect_piece(psf, seed, gap, visited, piece);
        double weight = 0;
        for (int i = 0; i < size; i++)
            weight += psf.taps[piece[i]];
        for (int i = 0; i < size && weight < least; i++)
            psf.taps[piece[i]] = 0;
        heaviest = fmax(heaviest, weight);
    }
    return heaviest;
}

int *fv_cleaning_scratch(FvExec *x, FvPsf psf)
{
    return fv_host_scratch(x, (size_t)psf.width * psf.height * (sizeof(int) + sizeof(bool)));
}

void fv_clean_psf(FvPsf psf, double faint, double stray, int *scratch)
{
    double least_tap = faint * fv_psf_sum(psf) / fv_psf_area(psf);
    for (int i = 0; i < fv_psf_count(psf); i++)
        psf.taps[i] *= psf.taps[i] >= least_tap;
    sift_pieces(psf, 1, LEAST_PIECE * fv_psf_sum(psf), scratch);
    if (stray > 0)
        sift_pieces(psf, PATH_GAP, stray * sift_pieces(psf, PATH_GAP, 0, scratch), scratch);
    if (fv_psf_sum(psf) == 0)
        *fv_psf_at(psf, 0, 0) = 1;
    fv_psf_normalize(psf);
}

double fv_psf_cohesion(FvExec *x, FvPsf psf)
{
    int *scratch = fv_cleaning_scratch(x, psf);
    return scratch ? sift_pieces(psf, 1, 0, scratch) : 0;
}

double fv_psf_area(FvPsf psf)
{
    double squares = 0;
    for (int i = 0; i < fv_psf_count(psf); i++)
        squares += psf.taps[i] * psf.taps[i];
    return squares > 0 ? pow(fv_psf_sum(psf), 2) / squares : 1;
}

int fv_psf_reach(FvPsf psf)
{
    return fv_widest_reach(&psf, 1);
}

int fv_widest_reach(const FvPsf *psfs, int count)
{
    int reach = 0; /* only what lies beyond it is read */
    for (const FvPsf *psf = psfs; psf < psfs + count && psf->taps; psf++)
        for (int dy = -psf->height / 2; dy <= psf->height / 2; dy++)
            for (int dx = psf->width / 2; dx >= 0 && FV_MAX(dx, abs(dy)) > reach; dx--)
                if (*fv_psf_at(*psf, dx, dy) + *fv_psf_at(*psf, -dx, dy) > 0)
                    reach = FV_MAX(dx, abs(dy));
    return reach;
}

static Point centroid(FvPsf psf)
{
    Point mean = {0, 0};
    for (int i = 0; i < fv_psf_count(psf); i++)
        if (psf.taps[i] != 0) {
            Point at = offset_of(psf, i);
            mean = (Point){mean.x + psf.taps[i] * at.x, mean.y + psf.taps[i] * at.y};
        }
    return mean;
}

double fv_psf_elongation(FvPsf psf)
{
    Point mean = centroid(psf);
    double xx = 1.0 / 12, yy = xx, xy = 0; /* a pixel's own spread */
    for (int i = 0; i < fv_psf_count(psf); i++) {
        Point at = offset_of(psf, i);
        double dx = at.x - mean.x, dy = at.y - mean.y;
        xx += psf.taps[i] * dx * dx;
        yy += psf.taps[i] * dy * dy;
        xy += psf.taps[i] * dx * dy;
    }
    double difference = hypot(xx - yy, 2 * xy);
    return sqrt((xx + yy + difference) / (xx + yy - difference));
}

double fv_psf_haze(FvPsf psf, double faint)
{
    double least_tap = faint / fv_psf_area(psf), haze = 0;
    for (int i = 0; i < fv_psf_count(psf); i++)
        haze += psf.taps[i] < least_tap ? psf.taps[i] : 0;
    return haze;
}

static double interpolated(FvPsf psf, double x, double y)
{
    double sum = 0;
    for (int dy = (int)floor(y), last_y = dy + 1; dy <= last_y; dy++)
        for (int dx = (int)floor(x), last_x = dx + 1; dx <= last_x; dx++)
            if (abs(dx) <= psf.width / 2 && abs(dy) <= psf.height / 2)
                sum += *fv_psf_at(psf, dx, dy) * (1 - fabs(x - dx)) * (1 - fabs(y - dy));
    return sum;
}

double fv_psf_likeness(FvPsf a, FvPsf b)
{
    Point from = centroid(a), to = centroid(b);
    double product = 0;
    for (int i = 0; i < fv_psf_count(a); i++)
        if (a.taps[i] != 0) {
            Point at = offset_of(a, i);
            product += a.taps[i] * interpolated(b, at.x + to.x - from.x, at.y + to.y - from.y);
        }
    return product * sqrt(fv_psf_area(a) * fv_psf_area(b));
}

FvPsf fv_psf_sharpened(FvExec *x, FvPsf psf, double amount)
{
    FvPsf thin = fv_psf_blank(x, psf.width, psf.height);
    for (int i = 0; fv_is_live(x) && i < fv_psf_count(psf); i++) {
        if (psf.taps[i] == 0)
            continue;
        Point at = offset_of(psf, i);
        double around = 0;
        for (int side = -1; side <= 1; side += 2)
            around += interpolated(psf, at.x + side, at.y) + interpolated(psf, at.x, at.y + side);
        thin.taps[i] = fmax(psf.taps[i] + amount * (4 * psf.taps[i] - around), 0);
    }
    return fv_psf_normalize(thin);
}

/* Catmull and Rom's. Unlike a linear one, it does not widen what it moves. */
static double cubic(double distance)
{
    double d = fabs(distance);
    return d < 1 ? (1.5 * d - 2.5) * d * d + 1 : ((2.5 - 0.5 * d) * d - 4) * d + 2;
}

FvPsf fv_psf_centered(FvExec *x, FvPsf psf)
{
    FvPsf moved = fv_psf_blank(x, psf.width + 4, psf.height + 4);
    Point center = centroid(psf);
    for (int i = 0; moved.taps && i < fv_psf_count(psf); i++) {
        Point at = offset_of(psf, i);
        at = (Point){at.x - center.x, at.y - center.y};
        for (int dy = (int)floor(at.y) - 1; psf.taps[i] != 0 && dy <= at.y + 2; dy++)
            for (int dx = (int)floor(at.x) - 1; dx <= at.x + 2; dx++)
                if (abs(dx) <= moved.width / 2 && abs(dy) <= moved.height / 2)
                    *fv_psf_at(moved, dx, dy) += psf.taps[i] * cubic(dx - at.x) * cubic(dy - at.y);
    }
    for (int i = 0; i < fv_psf_count(moved); i++)
        moved.taps[i] = fmax(moved.taps[i], 0);
    return fv_psf_normalize(moved);
}

FvPsf fv_psf_reframed(FvExec *x, FvPsf psf, int side, double zoom)
{
    FvPsf framed = fv_psf_blank(x, side, side);
    if (!fv_is_live(x))
        return framed;
    Point center = centroid(psf);
    if (zoom == 1) /* a shift by part of a pixel would only widen it */
        center = (Point){round(center.x), round(center.y)};
    int reach = side / 2;
    for (int i = 0; i < fv_psf_count(psf); i++) { /* few are not 0, so each is spread in turn */
        if (psf.taps[i] == 0)
            continue;
        Point at = offset_of(psf, i);
        at = (Point){zoom * (at.x - center.x), zoom * (at.y - center.y)};
        for (int dy = FV_MAX((int)ceil(at.y - zoom), -reach); dy <= fmin(at.y + zoom, reach); dy++)
            for (int dx = FV_MAX((int)ceil(at.x - zoom), -reach); dx <= fmin(at.x + zoom, reach);
                 dx++)
                *fv_psf_at(framed, dx, dy) += psf.taps[i] * fmax(1 - fabs(dx - at.x) / zoom, 0) *
                                              fmax(1 - fabs(dy - at.y) / zoom, 0);
    }
    if (fv_psf_sum(framed) == 0)
        *fv_psf_at(framed, 0, 0) = 1;
    return fv_psf_normalize(framed);
}
