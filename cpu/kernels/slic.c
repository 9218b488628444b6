/* SLIC. The pixels of a row that share a cell share their nine centers, so each center is tried on
 * a whole run of them at once. */
#include "backend/formulas/slic.h"

#include "cpu/kernels/kernels.h"

enum { RUN = 256 };

typedef struct {
    FvImage dst, features, centers;
    FvSlicGrid cells;
} Job;

typedef struct {
    int x, y, count;
    float least[RUN];
    int32_t *labels;
} Run;

static float coordinate(const Job *job, int center, int channel)
{
    return *(const float *)fv_address(&job->centers, center, 0, channel);
}

static void try_center(const Job *job, Run *run, int center)
{
    float distances[RUN];
    float center_x = coordinate(job, center, FV_POINT_X), weight = job->cells.weight;
    float dy = (float)run->y - coordinate(job, center, FV_POINT_Y);
    int count = run->count, left = run->x;
    for (int i = 0; i < count; i++) {
        float dx = (float)(left + i) - center_x;
        distances[i] = weight * (dx * dx + dy * dy);
    }
    for (int c = 0; c < job->features.channels; c++) {
        const float *features = (const float *)fv_address(&job->features, left, run->y, c);
        float own = coordinate(job, center, FV_POINT_VALUES + c);
        for (int i = 0; i < count; i++)
            distances[i] += (features[i] - own) * (features[i] - own);
    }
    int32_t *restrict labels = run->labels;
    for (int i = 0; i < count; i++) {
        bool is_nearer = distances[i] < run->least[i];
        run->least[i] = is_nearer ? distances[i] : run->least[i];
        labels[i] = is_nearer ? center : labels[i];
    }
}

static void assign_run(const Job *job, Run *run, int column)
{
    FvSlicGrid cells = job->cells;
    int row = fv_cell_of(run->y, job->dst.height, cells.rows);
    run->labels = (int32_t *)fv_address(&job->dst, run->x, run->y, 0);
    for (int i = 0, count = run->count; i < count; i++) {
        run->least[i] = INFINITY;
        run->labels[i] = fv_center_of_cell(cells, column, row);
    }
    for (int j = FV_MAX(row - 1, 0); j < FV_MIN(row + 2, cells.rows); j++)
        for (int i = FV_MAX(column - 1, 0); i < FV_MIN(column + 2, cells.columns); i++)
            try_center(job, run, fv_center_of_cell(cells, i, j));
}

static void assign_tile(const void *context, FvTile *tile)
{
    const Job *job = context;
    int right = tile->left + tile->width, width = job->dst.width, columns = job->cells.columns;
    Run run;
    for (run.x = tile->left; run.x < right; run.x += run.count) {
        int column = fv_cell_of(run.x, width, columns);
        run.count = 1;
        while (run.x + run.count < right && fv_cell_of(run.x + run.count, width, columns) == column)
            run.count++;
        for (run.y = tile->top; run.y < tile->top + tile->height; run.y++)
            assign_run(job, &run, column);
    }
}

void fv_cpu_slic_assign(FvStream *s, FvImage dst, FvImage features, FvImage centers,
                        FvSlicGrid cells)
{
    Job job = {dst, features, centers, cells};
    fv_for_tiles(s, (FvTiling){dst.width, dst.height, RUN, 32, 0, false}, assign_tile, &job);
}
