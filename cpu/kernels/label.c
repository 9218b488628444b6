/* Connected components, by union-find over runs. Bands of rows are joined in parallel, and their
 * seams and planes afterwards. Rows are counted on from plane to plane. Runs are indexed in raster
 * order and a set's root is its first, so one pass in that order numbers them. */
#include "cpu/kernels/kernels.h"

enum { PIECE = 1024, BAND_PIXELS = 1 << 16 };

typedef struct {
    FvImage dst, src;
    FvImage marks;     /* or none */
    int reach;         /* how far apart runs in adjacent rows may be and still touch */
    bool numbers_zero; /* 0 is a label like any other */
    int least_area;    /* of a set that gets a number of its own */
    int rows;          /* of all planes */
    int most_runs;     /* in a row; run k of row y has the index y * most_runs + k */
    int *run_counts;   /* for each row */
    int *edges;        /* each run's first column and the one past its last */
    int *parents;      /* at last, each run's label */
} Label;

static int *edges_of(const Label *job, int y)
{
    return job->edges + (ptrdiff_t)y * 2 * job->most_runs;
}

static FvImage row_of(const Label *job, int y)
{
    int height = job->src.height;
    return fv_window(fv_plane(job->src, y / height), 0, y % height, job->src.width, 1);
}

static int32_t label_at(const FvImage *row, int x)
{
    return ((const int32_t *)row->data)[x * row->x_stride];
}

static int find_equal_runs(const Label *job, int y)
{
    int *edges = edges_of(job, y), found = 0;
    FvImage row = row_of(job, y);
    for (int x = 0; x < job->src.width;) {
        int first = x;
        int32_t label = label_at(&row, x++);
        while (x < job->src.width && label_at(&row, x) == label)
            x++;
        if (label || job->numbers_zero) {
            edges[found++] = first;
            edges[found++] = x;
        }
    }
    return found / 2;
}

static int find_runs(const Label *job, int y)
{
    if (job->src.type == FV_I32)
        return find_equal_runs(job, y);
    int *edges = edges_of(job, y), found = 0;
    FvImage row = row_of(job, y);
    uint32_t previous = 0;
    for (int left = 0; left < job->src.width; left += PIECE) {
        _Alignas(64) float spare[PIECE];
        uint8_t set[PIECE];
        int count = FV_MIN(PIECE, job->src.width - left);
        const float *run = fv_view_run(spare, &row, left, 0, 0, count, FV_BORDER_ZERO);
        for (int i = 0; i < count; i++)
            set[i] = run[i] != 0 ? UINT8_MAX : 0;
        memset(set + count, 0, FV_ROUND_UP(count, FV_VECTOR_BYTES) - count);
        for (int i = 0; i < count; i += FV_VECTOR_BYTES) {
            uint32_t bits = fv_byte_mask((FvOctets)fv_get(set + i));
            uint32_t changes =
                (bits ^ (bits << 1 | previous)) & UINT32_MAX >> (32 - FV_VECTOR_BYTES);
            for (; changes; changes &= changes - 1)
                edges[found++] = left + i + __builtin_ctz(changes);
            previous = bits >> (FV_VECTOR_BYTES - 1);
        }
    }
    if (found % 2)
        edges[found++] = job->src.width;
    return found / 2;
}

static int root_of(int *parents, int run)
{
    while (parents[run] != run)
        run = parents[run] = parents[parents[run]];
    return run;
}

FV_INLINE void unite(int *parents, int a, int b)
{
    int one = root_of(parents, a), other = root_of(parents, b);
    parents[FV_MAX(one, other)] = FV_MIN(one, other);
}

/* Runs of labels have no gaps between them, so each may touch several above it at its corners. */
static void join_equal_runs(const Label *job, int earlier, int y)
{
    const int *above = edges_of(job, earlier), *here = edges_of(job, y);
    FvImage its_row = row_of(job, earlier), row = row_of(job, y);
    ptrdiff_t first = 0, count = job->run_counts[earlier];
    for (int b = 0; b < job->run_counts[y]; b++, here += 2) {
        while (first < count && above[2 * first + 1] + job->reach <= here[0])
            first++;
        for (ptrdiff_t a = first; a < count && above[2 * a] < here[1] + job->reach; a++)
            if (label_at(&its_row, above[2 * a]) == label_at(&row, here[0]))
                unite(job->parents, earlier * job->most_runs + (int)a, y * job->most_runs + b);
    }
}

static void join_rows(const Label *job, int earlier, int y)
{
    if (job->src.type == FV_I32) {
        join_equal_runs(job, earlier, y);
        return;
    }
    const int *above = edges_of(job, earlier), *here = edges_of(job, y);
    int *parents = job->parents, reach = job->reach;
    int a = earlier * job->most_runs, a_end = a + job->run_counts[earlier];
    int b = y * job->most_runs, b_end = b + job->run_counts[y];
    while (a < a_end && b < b_end) {
        if (above[0] < here[1] + reach && here[0] < above[1] + reach)
            unite(parents, a, b);
        ptrdiff_t above_ends_first = above[1] < here[1];
        a += (int)above_ends_first;
        above += 2 * above_ends_first;
        b += (int)(1 - above_ends_first);
        here += 2 * (1 - above_ends_first);
    }
}

static void join_to_row_above(const Label *job, int y)
{
    if (y % job->src.height > 0)
        join_rows(job, y - 1, y);
}

static void join_planes(FvStream *s, const Label *job)
{
    int height = job->src.height;
    for (int y = height; y < job->rows && (y % height || fv_stream_alive(s)); y++)
        for (int dy = -job->reach; dy <= job->reach; dy++)
            if ((unsigned)(y % height + dy) < (unsigned)height)
                join_rows(job, y - height + dy, y);
}

static void join_band(const void *context, FvTile *band)
{
    const Label *job = context;
    for (int y = band->top; y < band->top + band->height; y++) {
        int count = job->run_counts[y] = find_runs(job, y);
        for (int run = y * job->most_runs; count > 0; run++, count--)
            job->parents[run] = run;
        if (y > band->top)
            join_to_row_above(job, y);
    }
}

/* Each root's area goes to its index in dst, which is not written yet. */
static void measure_sets(const Label *job)
{
    int32_t *areas = job->dst.data;
    for (int y = 0; y < job->src.height; y++) {
        const int *edges = edges_of(job, y);
        for (int k = 0, run = y * job->most_runs; k < job->run_counts[y]; k++, run++, edges += 2) {
            areas[run] = 0;
            areas[root_of(job->parents, run)] += edges[1] - edges[0];
        }
    }
}

static int number_sets(const Label *job)
{
    const int32_t *areas = job->dst.data;
    int *parents = job->parents, sets = 0;
    for (int y = 0; y < job->rows; y++)
        for (int k = 0, run = y * job->most_runs; k < job->run_counts[y]; k++, run++) {
            if (parents[run] != run)
                parents[run] = parents[parents[run]];
            else if (job->least_area && run > 0 && areas[run] < job->least_area)
                parents[run] = parents[k ? run - 1 : run - job->most_runs];
            else
                parents[run] = ++sets;
        }
    return sets;
}

static void write_band(const void *context, FvTile *band)
{
    const Label *job = context;
    for (int y = band->top; y < band->top + band->height; y++) {
        int32_t *row = (int32_t *)job->dst.data + (ptrdiff_t)y * job->dst.width;
        memset(row, 0, job->dst.width * sizeof *row);
        const int *edges = edges_of(job, y), *labels = job->parents + (ptrdiff_t)y * job->most_runs;
        for (int k = 0; k < job->run_counts[y]; k++, edges += 2)
            for (int x = edges[0], end = edges[1], label = labels[k]; x < end; x++)
                row[x] = label;
    }
}

static bool holds_mark(const Label *job, int y, const int *edges)
{
    for (int left = edges[0]; left < edges[1]; left += PIECE) {
        _Alignas(64) float run[PIECE];
        int count = FV_MIN(PIECE, edges[1] - left);
        fv_load_run(run, &job->marks, left, y, 0, count, FV_BORDER_ZERO);
        for (int i = 0; i < count; i++)
            if (run[i] != 0)
                return true;
    }
    return false;
}

/* Until the marks have spread, a marked run keeps the complement of its parent. */
static void find_marks(const void *context, FvTile *band)
{
    const Label *job = context;
    for (int y = band->top; y < band->top + band->height; y++) {
        const int *edges = edges_of(job, y);
        int *parents = job->parents + (ptrdiff_t)y * job->most_runs;
        for (int k = 0; k < job->run_counts[y]; k++, edges += 2)
            if (holds_mark(job, y, edges))
                parents[k] = ~parents[k];
    }
}

/* A parent comes before its children. So marks rise to the roots in one pass, and fall in one. */
static void spread_marks(const Label *job)
{
    int *parents = job->parents;
    for (int y = job->src.height - 1; y >= 0; y--)
        for (int first = y * job->most_runs, run = first + job->run_counts[y]; run-- > first;)
            if (parents[run] < 0 && parents[~parents[run]] >= 0)
                parents[~parents[run]] = ~parents[~parents[run]];
    for (int y = 0; y < job->src.height; y++)
        for (int k = 0, run = y * job->most_runs; k < job->run_counts[y]; k++, run++)
            if (parents[run] >= 0 && parents[parents[run]] < 0)
                parents[run] = ~parents[run];
}

static void write_marked(const void *context, FvTile *band)
{
    const Label *job = context;
    for (int y = band->top; y < band->top + band->height; y++) {
        const int *edges = edges_of(job, y), *end = edges + 2 * (ptrdiff_t)job->run_counts[y];
        const int *parent = job->parents + (ptrdiff_t)y * job->most_runs;
        for (int left = 0; left < job->dst.width; left += PIECE) {
            _Alignas(64) float run[PIECE] = {0};
            int right = FV_MIN(left + PIECE, job->dst.width);
            for (; edges < end && edges[0] < right; edges += 2, parent++) {
                for (int x = FV_MAX(edges[0], left); *parent < 0 && x < FV_MIN(edges[1], right);
                     x++)
                    run[x - left] = 1;
                if (edges[1] > right)
                    break;
            }
            fv_store_runs(&job->dst, left, y, run, PIECE, right - left);
        }
    }
}

/* Numbers them, or without `count`, picks the marked ones. */
static void find_components(FvStream *s, Label job, FvImage count)
{
    FvImage src = job.src;
    job.most_runs = src.type == FV_I32 ? src.width : FV_DIV_UP(src.width, 2);
    job.rows = src.height * src.depth;
    size_t runs = (size_t)job.most_runs * job.rows;
    job.edges = fv_stream_alloc(s, (3 * runs + job.rows) * sizeof(int));
    if (!job.edges)
        return;
    job.parents = job.edges + 2 * runs;
    job.run_counts = job.parents + runs;

    FvTiling bands = {src.width, job.rows, src.width, FV_MAX(BAND_PIXELS / src.width, 16),
                      0,         false};
    if (fv_for_tiles(s, bands, join_band, &job)) {
        for (int y = bands.tile_height; y < job.rows; y += bands.tile_height)
            join_to_row_above(&job, y);
        join_planes(s, &job);
        if (job.least_area)
            measure_sets(&job);
        if (count.data) {
            *(double *)count.data = number_sets(&job);
            fv_for_tiles(s, bands, write_band, &job);
        } else {
            fv_for_tiles(s, bands, find_marks, &job);
            spread_marks(&job);
            fv_for_tiles(s, bands, write_marked, &job);
        }
    }
    fv_stream_free(s, job.edges);
}

void fv_cpu_label(FvStream *s, FvImage dst, FvImage count, FvImage src, bool diagonals)
{
    find_components(s, (Label){.dst = dst, .src = src, .reach = diagonals}, count);
}

void fv_cpu_marked_components(FvStream *s, FvImage dst, FvImage mask, FvImage marks, bool diagonals)
{
    Label job = {.dst = dst, .src = mask, .marks = marks, .reach = diagonals};
    find_components(s, job, (FvImage){0});
}

void fv_cpu_enforce_connectivity(FvStream *s, FvImage dst, FvImage count, FvImage labels,
                                 int least_area)
{
    Label job = {.dst = dst, .src = labels, .numbers_zero = true, .least_area = least_area};
    find_components(s, job, count);
}
