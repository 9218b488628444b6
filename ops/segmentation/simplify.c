#include "ops/segmentation/simplify.h"

enum { LONG_SEARCH = 1024 }; /* points, past which it looks at the deadline first */

/* On a comb or a spiral, each split takes off only a few points, and the searches come to the
 * square of their number. So after this many visits of each point, splits keep to the middle half.
 */
enum { MOST_VISITS = 64 };

typedef struct {
    int index;
    double squared;
} Farthest;

/* Of the points between `first` and `end`, the farthest from the segment that joins a and b. */
static Farthest farthest(const FvPoint *points, int first, int end, FvPoint a, FvPoint b)
{
    double dx = b.x - a.x, dy = b.y - a.y, length = dx * dx + dy * dy;
    double per_length = length > 0 ? 1 / length : 0;
    Farthest best = {first, -1};
    for (int i = first + 1; i < end; i++) {
        double x = points[i].x - a.x, y = points[i].y - a.y, along = (x * dx + y * dy) * per_length;
        along = FV_CLAMP(along, 0, 1);
        double squared = (x - along * dx) * (x - along * dx) + (y - along * dy) * (y - along * dy);
        if (squared > best.squared)
            best = (Farthest){i, squared};
    }
    return best;
}

int fv_simplify(FvExec *x, FvPoint *points, int count, double tolerance, int *stack)
{
    int kept = 1, at = 0, depth = 0;
    int64_t visits_left = (int64_t)MOST_VISITS * count;
    stack[depth++] = count; /* the first point again */
    while (depth > 0) {
        int end = stack[depth - 1];
        if (end - at > LONG_SEARCH && !fv_checkpoint(x, 0.9))
            break;
        Farthest far = farthest(points, at, end, points[kept - 1], points[end % count]);
        visits_left -= end - at;
        bool is_needed = kept + depth - 1 < 3 && far.squared >= 0;
        if (far.squared > tolerance * tolerance || is_needed) {
            int quarter = (end - at) / 4;
            if (visits_left < 0 && end - at > MOST_VISITS)
                far = farthest(points, at + quarter, end - quarter, points[kept - 1],
                               points[end % count]);
            stack[depth++] = far.index;
            continue;
        }
        at = stack[--depth];
        if (at < count)
            points[kept++] = points[at];
    }
    return kept;
}
