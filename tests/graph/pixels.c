#include "tests/graph/pixels.h"

#include "backend/readback.h"
#include "bench/graphs/generate.h"
#include "core/clock.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { WIDTH = 13, HEIGHT = 9, PIXELS = WIDTH * HEIGHT };

static FvEdgeList list_edges(FvPool *pool, const float *costs)
{
    FvEdgeList list = new_edge_list(pool, (size_t)4 * PIXELS, PIXELS);
    list.count = 0;
    list.directed = false;
    for (int a = 0; a < PIXELS; a++)
        for (int b = 0; b < a; b++) {
            double length =
                hypot(a % WIDTH - b % WIDTH, a / WIDTH - b / WIDTH); // NOLINT(*division)
            if (length < 1.5 && costs[a] >= 0 && costs[b] >= 0)
                set_edge(&list, list.count++, a, b, ((double)costs[a] + costs[b]) * (length / 2));
        }
    return list;
}

static void solve_into(FvExec *x, double *values, const FvGraph *graph, FvAlgorithm algorithm)
{
    FvGraphQuery query = {algorithm, .source = 1, .damping = 0.85, .max_rounds = 4};
    const double *read = fv_read(x, fv_graph_run(x, graph, &query).values);
    if (read)
        memcpy(values, read, PIXELS * sizeof *values);
}

bool pixels_act_as_their_edges(FvStream *stream)
{
    float costs[PIXELS];
    for (int i = 0; i < PIXELS; i++)
        costs[i] = i % WIDTH == 8 || i % 7 == 0 ? -1 : (float)(random_bits(i) % 100) / 7;
    FvEdgeList list = list_edges(stream->device->host_pool, costs);
    FvError error = {0};
    FvExec x;
    fv_exec_begin(&x, stream, NULL, SIZE_MAX, &error);
    FvImage image = fv_upload(&x, fv_planar(fv_shape(WIDTH, HEIGHT, 1, FV_F32), costs));
    FvGraph implicit = fv_graph_of_pixels(image, true);
    for (FvAlgorithm algorithm = FV_BFS; algorithm < FV_ALGORITHMS; algorithm++) {
        if (algorithm == FV_COLOR)
            continue;
        double expected[PIXELS] = {0}, values[PIXELS] = {0};
        FvGraph listed = fv_graph_build(&x, &list, algorithm);
        solve_into(&x, expected, &listed, algorithm);
        solve_into(&x, values, &implicit, algorithm);
        for (int i = 0; i < PIXELS; i++)
            if (values[i] != expected[i] && !(fabs(values[i] - expected[i]) < 1e-9))
                fv_fail(&error, FV_INTERNAL, "%s gives pixel %d the value %g, not %g",
                        fv_algorithm_names[algorithm], i, values[i], expected[i]);
    }
    fv_exec_end(&x);
    free_edge_list(stream->device->host_pool, &list);
    if (fv_failed(&error))
        printf("FAILED grid: %s\n", error.detail);
    return !fv_failed(&error);
}

bool a_deadline_stops_a_long_search(FvStream *stream)
{
    static float costs[50000];
    FvError error = {0};
    FvCancelToken cancel = {0};
    FvExec x;
    fv_exec_begin(&x, stream, &cancel, SIZE_MAX, &error);
    FvImage row = fv_upload(&x, fv_planar(fv_shape(FV_COUNT(costs), 1, 1, FV_F32), costs));
    FvGraph chain = fv_graph_of_pixels(row, false);
    cancel.deadline = fv_now() + 0.02;
    FvGraphQuery query = {FV_BFS, .strategy = FV_TOPOLOGY};
    uint32_t rounds = fv_graph_run(&x, &chain, &query).rounds;
    fv_exec_end(&x);
    bool has_stopped = error.status == FV_TIMED_OUT && rounds < chain.vertices;
    if (!has_stopped)
        printf("FAILED deadline: after %u rounds: %s\n", rounds, error.detail);
    return has_stopped;
}
