#include "tests/backend/masks.h"

typedef enum {
    NOISE,
    SPIRAL,
    COMB,
    SIDEWAYS_COMB,
    SERPENT,
    CHECKERS,
    DIAGONALS,
    DOTS,
    BLOBS,
    FILLED,
    EMPTY,
    PATTERN_COUNT
} Pattern;

/* Concentric rings, each cut open below its top left corner and joined to the next one in. */
static bool is_on_spiral(int x, int y, int width, int height)
{
    int ring = FV_MIN(FV_MIN(x, y), FV_MIN(width - 1 - x, height - 1 - y));
    bool at_joint = x == ring && y == ring + 1;
    return (ring % 2 == 0) != at_joint;
}

static bool is_set(Case *c, Pattern pattern, double density, const FvImage *src, int x, int y)
{
    switch (pattern) {
    case NOISE:
        return draw_real(c, 0, 1) < density;
    case SPIRAL:
        return is_on_spiral(x, y, src->width, src->height);
    case COMB: /* its teeth meet only in the last row */
        return x % 2 == 0 || y == src->height - 1;
    case SIDEWAYS_COMB:
        return y % 2 == 0 || x == src->width - 1;
    case SERPENT:
        return x % 2 == 0 || y == (x % 4 == 1 ? src->height - 1 : 0);
    case CHECKERS:
        return (x + y) % 2 == 0;
    case DIAGONALS:
        return (x + y) % 3 == 0;
    case DOTS:
        return x % 2 == 0 && y % 2 == 0;
    case BLOBS:
        return sin(x / 19.0) * sin(y / 13.0) + sin((x + y) / 31.0) / 2 < density - 0.5;
    default:
        return pattern == FILLED;
    }
}

static double draw_sample(Case *c, FvType type, bool set)
{
    static const double floats[] = {1, 0.5, -2, 1e-30, INFINITY, NAN};
    static const double words[] = {1, 256, 65535};
    static const double labels[] = {1, -1, 65536, INT32_MIN};
    if (!set)
        return one_in(c, 2) ? 0.0 : -0.0;
    if (type == FV_U8)
        return draw_int(c, 1, 255);
    return type == FV_U16   ? DRAW_FROM(c, words)
           : type == FV_I32 ? DRAW_FROM(c, labels)
                            : DRAW_FROM(c, floats);
}

void fill_mask(Case *c, FvImage view)
{
    static const char *const names[PATTERN_COUNT] = {
        "noise",     "a spiral", "a comb", "a sideways comb", "a serpent", "checkers",
        "diagonals", "dots",     "blobs",  "all set",         "none set"};
    /* Sets span the image from a density of 0.41 with diagonals, and of 0.59 without. */
    static const double densities[] = {0.05, 0.3, 0.41, 0.5, 0.59, 0.7, 0.95};
    Pattern pattern = one_in(c, 3) ? NOISE : (Pattern)(c->index % PATTERN_COUNT);
    double density = DRAW_FROM(c, densities);
    bool flawed = one_in(c, 4);
    note(c, "%s%s (density %g)", names[pattern], flawed ? " with flaws" : "", density);
    FOR_EACH_SAMPLE(view, x, y, channel)
    {
        bool set = is_set(c, pattern, density, &view, x, y);
        set ^= flawed && one_in(c, 200);
        store_value(sample_at(&view, x, y, channel), view.type, draw_sample(c, view.type, set));
    }
}
