/* Union-find over the pixels, held in dst itself. A link points to an earlier pixel, and a root
 * holds its set's area, negated. Bands of rows are joined in parallel and their seams afterwards.
 */
#include "cpu/kernels/kernels.h"

enum { BAND_PIXELS = 1 << 16 };

typedef struct {
    int32_t *links;
    const int32_t *labels;
    int width;
} Forest;

static int root_of(int32_t *links, int i)
{
    for (; links[i] >= 0; i = links[i])
        if (links[links[i]] >= 0)
            links[i] = links[links[i]];
    return i;
}

static void link_runs(const Forest *job, int y)
{
    for (int i = y * job->width, end = i + job->width; i < end;) {
        int first = i++;
        for (; i < end && job->labels[i] == job->labels[first]; i++)
            job->links[i] = first;
        job->links[first] = first - i;
    }
}

static void join_to_row_above(const Forest *job, int y)
{
    const int32_t *labels = job->labels;
    for (int first = y * job->width, i = first; i < first + job->width; i++) {
        int above = i - job->width;
        if (labels[i] != labels[above] ||
            (i > first && labels[i - 1] == labels[i] && labels[above - 1] == labels[i]))
            continue;
        int one = root_of(job->links, i), other = root_of(job->links, above);
        if (one != other) {
            job->links[FV_MIN(one, other)] += job->links[FV_MAX(one, other)];
            job->links[FV_MAX(one, other)] = FV_MIN(one, other);
        }
    }
}

static void join_band(const void *context, FvTile *band)
{
    for (int y = band->top; y < band->top + band->height; y++) {
        link_runs(context, y);
        if (y > band->top)
            join_to_row_above(context, y);
    }
}

/* In raster order, whatever a pixel links to has its number already. */
static int number_components(const Forest *job, int pixels, int least_area)
{
    int32_t *links = job->links;
    int count = 0;
    for (int i = 0; i < pixels; i++) {
        if (links[i] >= 0)
            links[i] = links[links[i]];
        else if (i > 0 && -links[i] < least_area)
            links[i] = links[i % job->width ? i - 1 : i - job->width];
        else
            links[i] = ++count;
    }
    return count;
}

void fv_cpu_enforce_connectivity(FvStream *s, FvImage dst, FvImage count, FvImage labels,
                                 int least_area)
{
    Forest job = {dst.data, labels.data, dst.width};
    FvTiling bands = {dst.width, dst.height, dst.width, FV_MAX(BAND_PIXELS / dst.width, 16),
                      0,         false};
    if (!fv_for_tiles(s, bands, join_band, &job))
        return;
    for (int y = bands.tile_height; y < dst.height; y += bands.tile_height)
        join_to_row_above(&job, y);
    *(double *)count.data = number_components(&job, dst.width * dst.height, least_area);
}
