#include "ops/morphology/extreme.h"

#include "ops/common/images.h"

enum { TAPS = 3, MAX_STRIDE = INT8_MAX / TAPS }; /* on each side, in one pass */

typedef enum { ALONG_X, ALONG_Y } Axis;

typedef struct {
    FvExec *x;
    FvValue (*pick)(FvProgram *, FvValue, FvValue);
    FvBorder border;
} Sweep;

FvImage fv_exact_scratch(FvExec *x, FvImage image)
{
    return image.type == FV_I32 ? fv_floats(x, image) : fv_new(x, image);
}

/* Picks among the samples `stride` apart, out to `reach`, and among those of `also` if given. */
static void pass(const Sweep *s, FvImage dst, FvImage src, Axis axis, int stride, int reach,
                 const FvImage *also)
{
    FvScope scope = fv_scope(s->x);
    FvProgram *p = fv_program(s->x);
    FvPixel pixel = fv_load(p, src);
    for (int c = 0; c < src.channels; c++) {
        for (int offset = reach; offset > 0; offset -= stride) {
            int dx = axis == ALONG_X ? offset : 0, dy = offset - dx;
            pixel.at[c] = s->pick(p, pixel.at[c], fv_neighbor(p, src, c, dx, dy, s->border));
            pixel.at[c] = s->pick(p, pixel.at[c], fv_neighbor(p, src, c, -dx, -dy, s->border));
        }
        if (also)
            pixel.at[c] = s->pick(p, pixel.at[c], fv_sample(p, *also, c));
    }
    fv_map(p, dst, pixel);
    fv_scope_end(s->x, scope);
}

/* Each pass joins windows of the radius reached so far. They are no more than that radius and one
 * apart, so that the last one inside the image always reaches its edge. */
static FvImage line(const Sweep *s, FvImage dst, FvImage src, Axis axis, int radius,
                    const FvImage *also)
{
    FvScope scope = fv_scope(s->x);
    for (int reached = 0;;) {
        int stride = FV_MIN(reached + 1, MAX_STRIDE);
        if (radius - reached <= TAPS * stride) {
            pass(s, dst, src, axis, stride, radius - reached, also);
            break;
        }
        FvImage wider = fv_exact_scratch(s->x, src);
        pass(s, wider, src, axis, stride, TAPS * stride, NULL);
        src = fv_scope_keep(s->x, scope, wider);
        reached += TAPS * stride;
    }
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
        rows = line(s, scratch[turn], rows, ALONG_X, wider - width, NULL);
        all = line(s, lower > 0 ? scratch[2 + turn] : dst, all, ALONG_Y, height - lower, &rows);
        width = wider;
        height = lower;
    }
    fv_scope_end(s->x, scope);
}

static FvImage sweep(const Sweep *s, FvImage dst, FvImage src, FvElement element)
{
    if (fv_radius_y(src, element.radius) == 0)
        return line(s, dst, src, ALONG_X, element.radius, NULL);
    if (element.shape == FV_DISK) {
        disk(s, dst, src, element.radius);
        return dst;
    }
    FvScope scope = fv_scope(s->x);
    FvImage rows = line(s, fv_exact_scratch(s->x, src), src, ALONG_X, element.radius, NULL);
    line(s, dst, rows, ALONG_Y, element.radius, NULL);
    fv_scope_end(s->x, scope);
    return dst;
}

FvImage fv_erode(FvExec *x, FvImage dst, FvImage src, FvElement element)
{
    return sweep(&(Sweep){x, fv_min, element.border}, dst, src, element);
}

FvImage fv_dilate(FvExec *x, FvImage dst, FvImage src, FvElement element)
{
    return sweep(&(Sweep){x, fv_max, element.border}, dst, src, element);
}
