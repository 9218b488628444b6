#include "ops/deblur/estimate/streaks.h"

#include "ops/deblur/estimate/psf_shape.h"

#include <stdlib.h>

#define LEAST_RISE 0.12 /* of white, and beyond the ground's own brightness */
#define OUTLINE 0.3     /* of a streak's peak */
#define GAMMA 2.2
#define SAME_SIZE 0.15 /* the spread of the spans of one shake's streaks */

enum { WIDEST = 5, MARGIN = 4, LEAST_SPAN = 6, MOST_PEAKS = 4096, MOST_STREAKS = 128 };

typedef struct {
    int width, height;
    const float *rise, *ground;
    int *owner; /* of each pixel: one more than the index of its peak, or 0 */
    int *queue;
} Scene;

typedef struct {
    int peak;
    int left, top, right, bottom;
    double clarity, merit;
} Streak;

/* Two planes: how far each pixel rises above the ground, and the ground, which is an opening. */
static const float *read_top_hat(FvExec *x, FvImage gray)
{
    int window = (2 * WIDEST + 1) * (2 * WIDEST + 1);
    FvImage eroded = fv_rank(x, fv_floats(x, gray), gray, WIDEST, WIDEST, 0, FV_BORDER_NEAREST);
    FvImage planes = fv_floats(x, fv_shape(gray.width, gray.height, 2, FV_F32));
    FvImage ground = fv_channel(planes, 1);
    fv_rank(x, ground, eroded, WIDEST, WIDEST, window - 1, FV_BORDER_NEAREST);
    FvProgram *p = fv_program(x);
    fv_map_value(p, fv_channel(planes, 0),
                 fv_sub(p, fv_sample(p, gray, 0), fv_sample(p, ground, 0)));
    float *values = fv_download_buffer(x, fv_image_bytes(planes));
    if (values)
        fv_download(x, values, planes);
    return fv_wait(x) ? values : NULL;
}

static int by_merit(const void *a, const void *b)
{
    const Streak *first = a, *second = b;
    int order = (first->merit < second->merit) - (first->merit > second->merit);
    return order ? order : first->peak - second->peak;
}

/* The brightest pixel of each block, where that outshines its ground; the highest first. */
static int list_peaks(const Scene *s, Streak *peaks)
{
    int block = (int)sqrt((double)s->width * s->height / MOST_PEAKS) + 1, count = 0;
    for (int top = 0; top + block <= s->height; top += block)
        for (int left = 0; left + block <= s->width; left += block) {
            int peak = top * s->width + left;
            for (int row = top; row < top + block; row++)
                for (int i = row * s->width + left, end = i + block; i < end; i++)
                    peak = s->rise[i] > s->rise[peak] ? i : peak;
            if (s->rise[peak] > LEAST_RISE + fabsf(s->ground[peak]))
                peaks[count++] = (Streak){.peak = peak, .merit = s->rise[peak]};
        }
    qsort(peaks, count, sizeof *peaks, by_merit);
    return count;
}

/* Claims the pixels around the peak, and bounds them. False if they run into a brighter streak. */
static bool trace(const Scene *s, Streak *streak)
{
    int count = 0, name = streak->peak + 1;
    float outline = (float)(OUTLINE * s->rise[streak->peak]);
    bool is_apart = true;
    streak->left = s->width;
    streak->top = s->height;
    s->owner[s->queue[count++] = streak->peak] = name;
    for (int next = 0; next < count; next++) {
        int column = s->queue[next] % s->width, row = s->queue[next] / s->width;
        streak->left = FV_MIN(streak->left, column);
        streak->right = FV_MAX(streak->right, column);
        streak->top = FV_MIN(streak->top, row);
        streak->bottom = FV_MAX(streak->bottom, row);
        for (int j = FV_MAX(row - 2, 0); j <= FV_MIN(row + 2, s->height - 1); j++)
            for (int i = FV_MAX(column - 2, 0); i <= FV_MIN(column + 2, s->width - 1); i++) {
                int index = j * s->width + i;
                if (!s->owner[index] && s->rise[index] > outline)
                    s->owner[s->queue[count++] = index] = name;
                is_apart &= !s->owner[index] || s->owner[index] == name;
            }
    }
    return is_apart;
}

static int span(const Streak *streak)
{
    return FV_MAX(streak->right - streak->left, streak->bottom - streak->top) + 1;
}

/* Its share of the light around it, or 0 where the frame cuts it. */
static double clarity(const Scene *s, const Streak *streak)
{
    if (FV_MIN(streak->left, streak->top) < MARGIN || streak->right >= s->width - MARGIN ||
        streak->bottom >= s->height - MARGIN)
        return 0;
    double own = 0, all = 0;
    for (int row = streak->top - MARGIN; row <= streak->bottom + MARGIN; row++)
        for (int column = streak->left - MARGIN; column <= streak->right + MARGIN; column++) {
            int index = row * s->width + column;
            double energy = s->rise[index] * s->rise[index];
            all += energy;
            own += s->owner[index] == streak->peak + 1 ? energy : 0;
        }
    return own / all;
}

/* One shake gives every small light the same streak, so each is backed by those of its size. */
static void rank_streaks(Streak *streaks, int count)
{
    for (Streak *a = streaks; a < streaks + count; a++) {
        double backing = 0;
        for (const Streak *b = streaks; b < streaks + count; b++) {
            double apart = hypot(a->right - a->left - (b->right - b->left),
                                 a->bottom - a->top - (b->bottom - b->top));
            backing += b->clarity * exp(-pow(apart / (SAME_SIZE * span(a)), 2) / 2);
        }
        a->merit = backing * pow(a->clarity, 4) * span(a);
    }
    qsort(streaks, count, sizeof *streaks, by_merit);
}

static FvPsf psf_of(FvExec *x, const Scene *s, const Streak *streak, int side)
{
    FvPsf psf = fv_psf_blank(x, span(streak) | 1, span(streak) | 1);
    for (int row = streak->top; psf.taps && row <= streak->bottom; row++)
        for (int column = streak->left; column <= streak->right; column++) {
            int index = row * s->width + column;
            double ground = fmax(s->ground[index], 0);
            if (s->owner[index] == streak->peak + 1)
                psf.taps[(row - streak->top) * psf.width + column - streak->left] =
                    pow(ground + s->rise[index], GAMMA) - pow(ground, GAMMA);
        }
    return fv_psf_reframed(x, fv_psf_normalize(psf), side, 1);
}

int fv_find_streaks(FvExec *x, FvImage gray, int side, FvPsf *psfs, int most)
{
    size_t pixels = fv_pixel_count(gray);
    const float *planes = read_top_hat(x, gray);
    int *marks = fv_host_scratch(x, 2 * pixels * sizeof *marks);
    Streak *streaks = fv_host_scratch(x, MOST_PEAKS * sizeof *streaks);
    if (!planes || !fv_is_live(x)) {
        for (int i = 0; i < most; i++)
            psfs[i] = fv_psf_blank(x, side, side);
        return most;
    }
    Scene scene = {gray.width, gray.height, planes, planes + pixels, marks, marks + pixels};
    int peaks = list_peaks(&scene, streaks), count = 0;
    for (int i = 0; i < peaks && count < MOST_STREAKS; i++) {
        Streak streak = streaks[i];
        if (scene.owner[streak.peak] || !trace(&scene, &streak) || span(&streak) < LEAST_SPAN ||
            span(&streak) > side)
            continue;
        streak.clarity = clarity(&scene, &streak);
        if (streak.clarity > 0)
            streaks[count++] = streak;
    }
    rank_streaks(streaks, count);
    for (int i = 0; i < FV_MIN(count, most); i++)
        psfs[i] = psf_of(x, &scene, &streaks[i], side);
    return FV_MIN(count, most);
}
