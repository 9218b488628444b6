#include "ops/morphology/extreme.h"

#include "ops/common/components.h"
#include "ops/common/images.h"
#include "ops/volume/windows.h"

enum { LARGEST_PLAIN_DISK = 100 }; /* past it, a mask goes faster by its distances */

typedef struct {
    FvExec *x;
    bool greatest;
    FvBorder border;
} Filter;

FvImage fv_exact_scratch(FvExec *x, FvImage image)
{
    if (image.type == FV_F32 || image.type == FV_I32)
        return fv_floats(x, image);
    FvImage scratch = fv_new(x, image);
    return fv_interleaved(scratch, scratch.data); /* as the decoders' and encoders' samples are */
}

/* Windows add up, so one that is too wide for the primitive takes several turns. */
static FvImage box(const Filter *s, FvImage dst, FvImage src, FvTriple left)
{
    FvScope scope = fv_scope(s->x);
    for (bool last = false; !last;) {
        FvTriple r = {FV_MIN(left.x, FV_MAX_RANK_RADIUS), FV_MIN(left.y, FV_MAX_RANK_RADIUS),
                      FV_MIN(left.z, FV_MAX_RANK_RADIUS)};
        left = (FvTriple){left.x - r.x, left.y - r.y, left.z - r.z};
        last = left.x == 0 && left.y == 0 && left.z == 0;
        FvImage out = last ? dst : fv_exact_scratch(s->x, src);
        int rank = s->greatest ? (2 * r.x + 1) * (2 * r.y + 1) - 1 : 0;
        if (fv_is_volume(src))
            fv_extreme_3d(s->x, out, src, r, s->greatest, s->border);
        else
            fv_rank(s->x, out, src, r.x, r.y, rank, s->border);
        src = fv_scope_keep(s->x, scope, out);
    }
    return dst;
}

/* The least and the greatest sample of one channel, if it has no others. Waits. */
static const double *two_values(FvExec *x, FvImage src)
{
    FvImage moments = fv_moments(x, src);
    FvProgram *p = fv_program(x);
    FvValue own = fv_sample(p, src, 0), zero = fv_const(p, 0);
    FvValue is_other = fv_const(p, 1);
    for (int end = FV_MOMENT_MIN; end <= FV_MOMENT_MAX; end++)
        is_other =
            fv_select(p, fv_sub(p, own, fv_sample(p, fv_moment(moments, end), 0)), is_other, zero);
    const double *others = fv_read(x, fv_moments(x, fv_mask_where(p, src, is_other)));
    return others && others[FV_MOMENT_MAX] > 0 ? NULL : fv_read(x, moments);
}

/* In a mask, a value spreads to all that lies within the radius of it. A mirrored or repeated
 * border holds nothing nearer than the image does. */
static FvImage disk(const Filter *s, FvImage dst, FvImage src, int radius)
{
    FvExec *x = s->x;
    bool is_closed = s->border == FV_BORDER_REFLECT || s->border == FV_BORDER_NEAREST;
    if (radius <= LARGEST_PLAIN_DISK || src.channels > 1 || !is_closed)
        return fv_disk_morphology(x, dst, src, radius, s->greatest, s->border);

    FvScope scope = fv_scope(x);
    const double *ends = two_values(x, src);
    if (ends || !fv_is_live(x)) {
        FvProgram *p = fv_program(x);
        FvValue winner = fv_const(p, ends ? ends[s->greatest ? FV_MOMENT_MAX : FV_MOMENT_MIN] : 1);
        FvValue own = fv_sample(p, src, 0);
        FvValue has_lost = fv_select(p, fv_sub(p, own, winner), fv_const(p, 1), fv_const(p, 0));
        FvImage gaps = fv_distance(x, fv_floats(x, src), fv_mask_where(p, src, has_lost));
        FvValue is_far = fv_greater(p, fv_sample(p, gaps, 0), fv_const(p, radius));
        fv_map_value(p, dst, fv_select(p, is_far, own, winner));
    }
    if (!ends)
        fv_disk_morphology(x, dst, src, radius, s->greatest, s->border);
    fv_scope_end(x, scope);
    return dst;
}

static FvImage apply(const Filter *s, FvImage dst, FvImage src, FvElement element)
{
    FvTriple radii = fv_radii(element.radius, element.radius_z);
    if (fv_is_volume(src))
        return element.shape == FV_SQUARE
                   ? box(s, dst, src, radii)
                   : fv_ball_extreme(s->x, dst, src, radii, s->greatest, s->border);
    int radius_y = fv_radius_y(src, element.radius);
    if (element.shape == FV_SQUARE || radius_y == 0)
        return box(s, dst, src, (FvTriple){element.radius, radius_y, 0});
    return disk(s, dst, src, element.radius);
}

FvImage fv_erode(FvExec *x, FvImage dst, FvImage src, FvElement element)
{
    return apply(&(Filter){x, false, element.border}, dst, src, element);
}

FvImage fv_dilate(FvExec *x, FvImage dst, FvImage src, FvElement element)
{
    return apply(&(Filter){x, true, element.border}, dst, src, element);
}

FvImage fv_dilate_rectangle(FvExec *x, FvImage dst, FvImage src, int radius_x, int radius_y)
{
    return box(&(Filter){x, true, FV_BORDER_NEAREST}, dst, src, (FvTriple){radius_x, radius_y, 0});
}
