#include "ops/morphology/extreme.h"

#include "ops/common/images.h"

typedef struct {
    FvExec *x;
    bool greatest;
    FvBorder border;
} Sweep;

FvImage fv_exact_scratch(FvExec *x, FvImage image)
{
    if (image.type == FV_F32 || image.type == FV_I32)
        return fv_floats(x, image);
    FvImage scratch = fv_new(x, image);
    return fv_interleaved(scratch, scratch.data); /* as the decoders' and encoders' samples are */
}

/* Windows add up, so one that is too wide for the primitive takes several turns. */
static FvImage rectangle(const Sweep *s, FvImage dst, FvImage src, int radius_x, int radius_y)
{
    FvScope scope = fv_scope(s->x);
    for (bool last = false; !last;) {
        int rx = FV_MIN(radius_x, FV_MAX_RANK_RADIUS), ry = FV_MIN(radius_y, FV_MAX_RANK_RADIUS);
        radius_x -= rx;
        radius_y -= ry;
        last = radius_x == 0 && radius_y == 0;
        FvImage out = last ? dst : fv_exact_scratch(s->x, src);
        int rank = s->greatest ? (2 * rx + 1) * (2 * ry + 1) - 1 : 0;
        src = fv_scope_keep(s->x, scope, fv_rank(s->x, out, src, rx, ry, rank, s->border));
    }
    return dst;
}

/* Picks among `rows` and what lies within `radius` above and below in `all`. */
static FvImage join(const Sweep *s, FvImage dst, FvImage rows, FvImage all, int radius)
{
    FvScope scope = fv_scope(s->x);
    if (radius > 1)
        all = rectangle(s, fv_exact_scratch(s->x, all), all, 0, radius - 1);
    FvProgram *p = fv_program(s->x);
    FvPixel pixel = fv_load(p, rows);
    for (int c = 0; c < rows.channels; c++) {
        for (int dy = -1; dy <= 1; dy++) {
            FvValue other = fv_neighbor(p, all, c, 0, dy, s->border);
            pixel.at[c] =
                s->greatest ? fv_max(p, pixel.at[c], other) : fv_min(p, pixel.at[c], other);
        }
    }
    fv_map(p, dst, pixel);
    fv_scope_end(s->x, scope);
    return dst;
}

static int half_chord(int radius, int offset)
{
    return (int)sqrt((double)radius * radius - (double)offset * offset);
}

/* A disk is a union of rectangles, from tall and narrow to flat and wide. `rows` is src swept to
 * the present width, and `all` gathers the rectangles, each still short by the present height. */
static void disk(const Sweep *s, FvImage dst, FvImage src, int radius)
{
    FvScope scope = fv_scope(s->x);
    FvImage scratch[4];
    for (int i = 0; i < FV_COUNT(scratch); i++)
        scratch[i] = fv_exact_scratch(s->x, src);
    FvImage rows = src, all = src;
    for (int width = 0, height = radius, turn = 0; height > 0; turn ^= 1) {
        int lower = half_chord(radius, width + 1), wider = half_chord(radius, lower);
        rows = rectangle(s, scratch[turn], rows, wider - width, 0);
        all = join(s, lower > 0 ? scratch[2 + turn] : dst, rows, all, height - lower);
        width = wider;
        height = lower;
    }
    fv_scope_end(s->x, scope);
}

static FvImage sweep(const Sweep *s, FvImage dst, FvImage src, FvElement element)
{
    int radius_y = fv_radius_y(src, element.radius);
    if (element.shape == FV_SQUARE || radius_y == 0)
        return rectangle(s, dst, src, element.radius, radius_y);
    disk(s, dst, src, element.radius);
    return dst;
}

FvImage fv_erode(FvExec *x, FvImage dst, FvImage src, FvElement element)
{
    return sweep(&(Sweep){x, false, element.border}, dst, src, element);
}

FvImage fv_dilate(FvExec *x, FvImage dst, FvImage src, FvElement element)
{
    return sweep(&(Sweep){x, true, element.border}, dst, src, element);
}
