#include "ops/deblur/psf_shape.h"

#include <stdlib.h>

#define LEAST_PIECE 0.02 /* of the PSF's weight */

typedef struct {
    double x, y;
} Point;

static Point offset_of(FvPsf psf, int index)
{
    int dx = index % psf.width - psf.width / 2, dy = index / psf.width - psf.height / 2;
    return (Point){dx, dy};
}

/* Lists in `piece` the taps that hang together with the tap `seed`, and returns their number. */
static int collect_piece(FvPsf psf, int seed, bool *visited, int *piece)
{
    int count = 0;
    piece[count++] = seed;
    visited[seed] = true;
    for (int next = 0; next < count; next++) {
        int column = piece[next] % psf.width, row = piece[next] / psf.width;
        for (int j = FV_MAX(row - 1, 0); j <= FV_MIN(row + 1, psf.height - 1); j++)
            for (int i = FV_MAX(column - 1, 0); i <= FV_MIN(column + 1, psf.width - 1); i++) {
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
static double sift_pieces(FvExec *x, FvPsf psf, double least)
{
    int count = fv_psf_count(psf);
    bool *visited = fv_host_scratch(x, count * sizeof *visited);
    int *piece = fv_host_scratch(x, count * sizeof *piece);
    double heaviest = 0;
    for (int seed = 0; visited && piece && seed < count; seed++) {
        if (psf.taps[seed] == 0 || visited[seed])
            continue;
        int size = collect_piece(psf, seed, visited, piece);
        double weight = 0;
        for (int i = 0; i < size; i++)
            weight += psf.taps[piece[i]];
        for (int i = 0; i < size && weight < least; i++)
            psf.taps[piece[i]] = 0;
        heaviest = fmax(heaviest, weight);
    }
    return heaviest;
}

void fv_prune_psf(FvExec *x, FvPsf psf, double faint)
{
    double least_tap = faint * fv_psf_sum(psf) / fv_psf_area(psf);
    for (int i = 0; i < fv_psf_count(psf); i++)
        psf.taps[i] *= psf.taps[i] >= least_tap;
    sift_pieces(x, psf, LEAST_PIECE * fv_psf_sum(psf));
    if (psf.taps && fv_psf_sum(psf) == 0)
        *fv_psf_at(psf, 0, 0) = 1;
    fv_psf_normalize(psf);
}

double fv_psf_cohesion(FvExec *x, FvPsf psf)
{
    return sift_pieces(x, psf, 0);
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
    double reach = 0;
    for (int i = 0; i < fv_psf_count(psf); i++)
        if (psf.taps[i] != 0) {
            Point at = offset_of(psf, i);
            reach = fmax(reach, fmax(fabs(at.x), fabs(at.y)));
        }
    return (int)reach;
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

FvPsf fv_psf_sharpened(FvExec *x, FvPsf psf, double amount)
{
    FvPsf thin = fv_psf_blank(x, psf.width, psf.height);
    for (int i = 0; fv_is_live(x) && i < fv_psf_count(psf); i++) {
        Point at = offset_of(psf, i);
        double around = 0;
        for (int side = -1; side <= 1; side += 2)
            around += interpolated(psf, at.x + side, at.y) + interpolated(psf, at.x, at.y + side);
        thin.taps[i] = fmax(psf.taps[i] + amount * (4 * psf.taps[i] - around), 0);
    }
    return fv_psf_normalize(thin);
}

FvPsf fv_psf_reframed(FvExec *x, FvPsf psf, int side, double zoom)
{
    FvPsf framed = fv_psf_blank(x, side, side);
    if (!fv_is_live(x))
        return framed;
    Point mean = centroid(psf), center = {round(mean.x), round(mean.y)};
    for (int i = 0; i < fv_psf_count(framed); i++) {
        Point at = offset_of(framed, i);
        framed.taps[i] = interpolated(psf, center.x + at.x / zoom, center.y + at.y / zoom);
    }
    if (fv_psf_sum(framed) == 0)
        *fv_psf_at(framed, 0, 0) = 1;
    return fv_psf_normalize(framed);
}
