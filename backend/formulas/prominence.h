/* The search behind the `prominence` primitive. Above the samples stand levels that hold the least
 * and the greatest of each FV_FAN entries below, so that a walk of any length takes a few dozen
 * steps. Both back ends compile these. */
#pragma once

#include "backend/backend.h"

enum { FV_FAN_BITS = 3, FV_FAN = 1 << FV_FAN_BITS, FV_TREE_LEVELS = 11 };

/* A NaN among its samples makes `high` NaN. */
typedef struct {
    float low, high;
} FvMinMax;

typedef struct {
    const float *samples;
    FvMinMax *ranges;
    int level_count; /* the samples are level 0 */
    int lengths[FV_TREE_LEVELS], starts[FV_TREE_LEVELS];
    int range_count;
} FvMinMaxTree;

/* The caller then gives it room for its ranges. */
FV_FORMULA FvMinMaxTree fv_range_tree(FvImage src)
{
    FvMinMaxTree s = {(const float *)src.data, NULL, 1, {src.width}, {0}, 0};
    for (; s.lengths[s.level_count - 1] > FV_FAN; s.level_count++) {
        s.lengths[s.level_count] = FV_DIV_UP(s.lengths[s.level_count - 1], FV_FAN);
        s.starts[s.level_count] = s.range_count;
        s.range_count += s.lengths[s.level_count];
    }
    return s;
}

FV_FORMULA FvMinMax fv_range_at(const FvMinMaxTree *s, int level, int index)
{
    if (level > 0)
        return s->ranges[s->starts[level] + index];
    FvMinMax range = {s->samples[index], s->samples[index]};
    return range;
}

/* Fills one entry of a level from the level below. */
FV_FORMULA void fv_gather_range(const FvMinMaxTree *s, int level, int index)
{
    FvMinMax all = {INFINITY, -INFINITY};
    for (int i = index * FV_FAN; i < FV_MIN((index + 1) * FV_FAN, s->lengths[level - 1]); i++) {
        FvMinMax part = fv_range_at(s, level - 1, i);
        all.low = part.low < all.low ? part.low : all.low;
        all.high = part.high > all.high || isnan(part.high) ? part.high : all.high;
    }
    s->ranges[s->starts[level] + index] = all;
}

typedef struct {
    int end;     /* the first position that was not passed; it may lie outside the samples */
    float least; /* of the samples that were */
} FvWalk;

/* Goes from `at` to the right (way 1) or the left (-1), for as long as samples lie within bounds.
 */
FV_FORMULA FvWalk fv_walk(const FvMinMaxTree *s, int at, int way, FvMinMax bounds)
{
    FvWalk walk = {way > 0 ? s->lengths[0] : -1, bounds.high};
    const int near_end = way > 0 ? 0 : FV_FAN - 1;
    for (int level = 0; at >= 0 && at < s->lengths[level];) {
        FvMinMax range = fv_range_at(s, level, at);
        if (range.low >= bounds.low && range.high <= bounds.high) {
            walk.least = FV_MIN(walk.least, range.low);
            at += way;
            if (level + 1 < s->level_count && at > 0 && at < s->lengths[level] &&
                at % FV_FAN == near_end) {
                at /= FV_FAN;
                level++;
            }
        } else if (level > 0) {
            at = at * FV_FAN + near_end;
            level--;
        } else {
            walk.end = at;
            break;
        }
    }
    return walk;
}

/* If a peak begins at `at`, writes its prominence at its middle. */
FV_FORMULA void fv_mark_peak(float *dst, const FvMinMaxTree *s, int at)
{
    const float *samples = s->samples, top = samples[at];
    if (at == 0 || at + 1 == s->lengths[0] || !(samples[at - 1] < top && samples[at + 1] <= top))
        return;
    FvMinMax flat = {top, top}, lower = {-INFINITY, top};
    int end = samples[at + 1] < top ? at + 1 : fv_walk(s, at + 1, 1, flat).end;
    if (end == s->lengths[0] || !(samples[end] < top))
        return;
    float left = fv_walk(s, at - 1, -1, lower).least, right = fv_walk(s, end, 1, lower).least;
    dst[(at + end - 1) / 2] = top - FV_MAX(left, right);
}
