/* Runs every graph algorithm in every strategy on a module and on the CPU:
 *
 *     check-graphs MODULE|cpu [--quick] [CASE...]
 *
 * Results and counts of rounds must agree to the bit, the strategies must give the same answers,
 * and no run may take more memory than its dry run counted. */
#include "backend/open.h"
#include "bench/graphs/generate.h"
#include "cpu/runtime/cpu.h"
#include "tests/graph/cases.h"
#include "tests/graph/pixels.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FULL_SIZE = 256, IMAGE_WIDTH = 25, QUICK_RANK_ROUNDS = 6 };

enum { SUMMARY, IDS, VALUES, TREE_FROM, TREE_TO, TREE_WEIGHTS, ROUTE, ROUNDS, PARTS };
static const char *const part_names[] = {"summary", "ids",          "values", "tree_from",
                                         "tree_to", "tree_weights", "route",  "rounds"};

typedef struct {
    FvBytes parts[PARTS];
    FvError error;
} Outcome;

typedef struct {
    const Case *of;
    FvEdgeList list;
    FvGraphQuery query;
} Trial;

static FvImage upload_floats(FvExec *x, const FvEdgeList *list, FvImage shape, bool has_walls)
{
    float *floats = fv_host_scratch(x, fv_image_bytes(shape));
    for (size_t i = 0; floats && i < fv_sample_count(shape); i++)
        floats[i] = has_walls && i % 11 == 5 ? NAN : (float)list->weights[i];
    return fv_upload(x, fv_planar(shape, floats));
}

static FvGraph make_graph(FvExec *x, const Trial *trial)
{
    const FvEdgeList *list = &trial->list;
    FvAlgorithm algorithm = trial->query.algorithm;
    if (trial->of->form == FROM_LIST)
        return fv_graph_build(x, list, algorithm);
    int width = IMAGE_WIDTH * (list->count > 10000 ? 16 : 1);
    FvImage shape = fv_shape(width, (int)list->count / width, 1, FV_F32);
    FvImage floats = upload_floats(x, list, shape, trial->of->form == FROM_PIXELS);
    if (trial->of->form == FROM_PIXELS)
        return fv_graph_of_pixels(floats, algorithm != FV_BFS);
    FvImage ends = fv_upload(x, fv_planar(fv_retyped(shape, FV_I32), (void *)list->from));
    return fv_graph_of_pairs(x, (int)list->highest_id - 20, ends, fv_flipped_x(ends),
                             fv_flipped_y(floats), algorithm);
}

static FvBytes fetch(FvExec *x, FvImage row)
{
    uint8_t *bytes = calloc(1, fv_image_bytes(row) + 1);
    if (row.width)
        fv_download(x, bytes, row);
    fv_wait(x);
    return (FvBytes){bytes, fv_image_bytes(row)};
}

static FvBytes copy_of(const void *data, size_t size)
{
    return (FvBytes){memcpy(malloc(size), data, size), size};
}

static void run(FvExec *x, const Trial *trial, Outcome *outcome)
{
    FvGraph graph = make_graph(x, trial);
    FvGraphQuery query = trial->query;
    query.has_target = graph.symmetric;
    query.target = graph.vertices / 4 * 3;
    query.has_limit = trial->of->form != FROM_LIST;
    query.limit = 0.12;
    FvGraphResult r = fv_graph_run(x, &graph, &query);
    if (!x->stream)
        return;
    double summary[] = {graph.vertices, (double)graph.edges, r.count, r.weight, r.converged};
    uint32_t rounds[] = {r.strategy, r.rounds, r.topology_rounds, r.data_rounds};
    FvImage rows[] = {graph.ids, r.values, r.tree_from, r.tree_to, r.tree_weights, r.route};
    outcome->parts[SUMMARY] = copy_of(summary, sizeof summary);
    outcome->parts[ROUNDS] = copy_of(rounds, sizeof rounds);
    for (int i = 0; i < FV_COUNT(rows); i++)
        outcome->parts[IDS + i] = fetch(x, rows[i]);
}

static Outcome outcome_on(FvStream *stream, const Trial *trial)
{
    Outcome outcome = {0};
    FvExec dry, x;
    fv_exec_begin_dry(&dry, stream->device, SIZE_MAX, &outcome.error);
    run(&dry, trial, &outcome);
    fv_exec_end(&dry);
    fv_exec_begin(&x, stream, NULL, SIZE_MAX, &outcome.error);
    run(&x, trial, &outcome);
    fv_exec_end(&x);
    if (x.cost.device_bytes > dry.cost.device_bytes)
        fv_fail(&outcome.error, FV_INTERNAL, "it took %zu bytes, and the dry run counted %zu",
                x.cost.device_bytes, dry.cost.device_bytes);
    return outcome;
}

static void free_outcome(Outcome *outcome)
{
    for (int i = 0; i < PARTS; i++)
        free((void *)outcome->parts[i].data);
}

static bool agree(const Trial *trial, const Outcome *a, const Outcome *b, int parts, const char *as)
{
    const char *fault = fv_failed(&a->error) ? a->error.detail : NULL;
    for (int i = 0; i < parts && !fault; i++)
        if (a->parts[i].size != b->parts[i].size ||
            memcmp(a->parts[i].data, b->parts[i].data, a->parts[i].size) != 0)
            fault = part_names[i];
    if (fault)
        printf("FAILED %s, %s, %s, against %s: %s\n", trial->of->name,
               fv_algorithm_names[trial->query.algorithm], fv_strategy_names[trial->query.strategy],
               as, fault);
    return !fault;
}

static bool check_algorithm(FvStream *tested, FvStream *cpu, Trial *trial)
{
    bool ok = true;
    Outcome expected[FV_STRATEGIES];
    for (FvStrategy strategy = FV_AUTO; strategy < FV_STRATEGIES; strategy++) {
        trial->query.strategy = strategy;
        expected[strategy] = outcome_on(cpu, trial);
        Outcome outcome = outcome_on(tested, trial);
        ok &= agree(trial, &expected[strategy], &expected[FV_AUTO], ROUNDS, "auto, on the CPU");
        ok &= agree(trial, &outcome, &expected[strategy], PARTS, "the CPU");
        free_outcome(&outcome);
    }
    for (int i = 0; i < FV_STRATEGIES; i++)
        free_outcome(&expected[i]);
    return ok;
}

static bool check_case(FvStream *tested, FvStream *cpu, const Case *of, bool quick)
{
    FvPool *pool = tested->device->host_pool;
    Trial trial = {of, of->make(pool, quick ? 1 : FULL_SIZE), {.damping = 0.85}};
    trial.query.tolerance = quick ? 0.05 : 0;
    trial.query.max_rounds = quick ? QUICK_RANK_ROUNDS : 0;
    bool ok = true;
    for (FvAlgorithm algorithm = FV_BFS; algorithm < FV_ALGORITHMS; algorithm++) {
        trial.query.algorithm = algorithm;
        if (!of->algorithms || of->algorithms >> algorithm & 1)
            ok &= check_algorithm(tested, cpu, &trial);
    }
    free_edge_list(pool, &trial.list);
    return ok;
}

static FvStream *open_stream(const char *module)
{
    static FvError error;
    const FvBackend *backend =
        strcmp(module, "cpu") == 0 ? fv_cpu_backend() : fv_backend_load(module, &error);
    FvDevice *device =
        backend ? fv_device_open(backend, &(FvDeviceOptions){0}, FV_GIB, &error) : NULL;
    FvStream *stream = device ? fv_stream_open(device, false, &error) : NULL;
    if (!stream) {
        fprintf(stderr, "usage: check-graphs MODULE|cpu [--quick] [CASE...]\n%s\n", error.detail);
        exit(2);
    }
    return stream;
}

static void close_stream(FvStream *stream)
{
    FvDevice *device = stream->device;
    fv_stream_close(stream);
    fv_device_close(device);
}

/* With no names, all are wanted. */
static bool is_wanted(char **names, const char *name)
{
    bool is_named = !*names;
    for (; *names; names++)
        is_named |= strcmp(*names, name) == 0;
    return is_named;
}

static int checked, failed;

static void report(const char *name, bool ok)
{
    checked++;
    failed += !ok;
    if (ok)
        printf("ok     %s\n", name);
}

int main(int argc, char **argv)
{
    setlinebuf(stdout);
    FvStream *tested = open_stream(argc > 1 ? argv[1] : ""), *cpu = open_stream("cpu");
    bool quick = argc > 2 && strcmp(argv[2], "--quick") == 0;
    char **names = argv + 2 + quick;
    for (const Case *of = cases; of->name; of++)
        if (is_wanted(names, of->name))
            report(of->name, check_case(tested, cpu, of, quick));
    if (is_wanted(names, "grid"))
        report("grid", pixels_act_as_their_edges(tested));
    if (is_wanted(names, "deadline"))
        report("deadline", a_deadline_stops_a_long_search(tested));
    close_stream(tested);
    close_stream(cpu);
    if (checked < argv + argc - names) {
        puts("FAILED: there is no such case");
        failed++;
    }
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
