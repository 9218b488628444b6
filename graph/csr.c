/* From edges to compressed sparse rows (CSR): number the vertices, make a key of each arc, sort,
 * and keep the first of equal keys. Each array is released as soon as it is spent, since the sort
 * sets the peak. */
#include "graph/arrays.h"
#include "graph/bits.h"

/* Ids are numbered through a table of their whole span, unless sorting them takes less memory. */
enum { TABLE_ENTRIES_AN_EDGE = 4, SMALL_TABLE = 1 << 16 };

typedef struct {
    FvExec *x;
    FvGraphArrays a;
    FvGraph graph;
    uint32_t edge_count, most_vertices;
    bool directed;
    FvAlgorithm algorithm;
    const double *host_weights; /* uploaded only after the sort */
} Build;

static bool reads_weights(FvAlgorithm algorithm)
{
    return algorithm == FV_SSSP || algorithm == FV_PAGERANK || algorithm == FV_MST;
}

static bool ignores_direction(FvAlgorithm algorithm)
{
    return algorithm == FV_COMPONENTS || algorithm == FV_COLOR || algorithm == FV_MST;
}

static void list_ids(Build *b, uint32_t candidates, uint32_t vertices)
{
    b->a.vertices = vertices;
    b->a.ids = FV_NEW_ARRAY(b->x, double, vertices);
    fv_array_op(b->x, FV_ARRAY_LIST_ID, &b->a, candidates);
}

static void number_by_table(Build *b)
{
    uint32_t span = (uint32_t)b->a.id_span;
    b->a.numbers = b->a.positions = FV_NEW_ARRAY(b->x, uint32_t, span + 1);
    fv_array_op(b->x, FV_ARRAY_CLEAR_NUMBER, &b->a, span + 1);
    fv_array_op(b->x, FV_ARRAY_MARK_IDS, &b->a, b->edge_count);
    list_ids(b, span, fv_count_marks(b->x, b->a.positions, span, FV_MIN(span, b->most_vertices)));
}

static void number_by_sorting(Build *b)
{
    uint32_t ends = b->a.key_count = 2 * b->edge_count;
    b->a.sparse = true;
    b->a.keys = FV_NEW_ARRAY(b->x, uint64_t, ends);
    fv_array_op(b->x, FV_ARRAY_GATHER_IDS, &b->a, b->edge_count);
    fv_sort_keys(b->x, &b->a, 0, fv_bits_for(b->a.id_span));
    b->a.positions = FV_NEW_ARRAY(b->x, uint32_t, ends + 1);
    fv_array_op(b->x, FV_ARRAY_MARK_FIRST, &b->a, ends);
    list_ids(b, ends, fv_count_marks(b->x, b->a.positions, ends, b->most_vertices));
    fv_release_array(b->x, b->a.keys);
    fv_release_array(b->x, b->a.positions);
}

static void number_vertices(Build *b, bool declared)
{
    uint64_t span = b->a.id_span;
    uint64_t longest_table = (uint64_t)TABLE_ENTRIES_AN_EDGE * b->edge_count + SMALL_TABLE;
    if (declared)
        list_ids(b, (uint32_t)span, (uint32_t)span);
    else if (span <= FV_MIN(longest_table, FV_MAX_VERTICES))
        number_by_table(b);
    else
        number_by_sorting(b);
}

static void make_keys(Build *b)
{
    FvGraphArrays *a = &b->a;
    a->positions = FV_NEW_ARRAY(b->x, uint32_t, b->edge_count + 1);
    fv_array_op(b->x, FV_ARRAY_MARK_EDGE, a, b->edge_count);
    uint32_t kept = fv_count_marks(b->x, a->positions, b->edge_count, b->edge_count);

    a->vertex_bits = fv_bits_for(a->vertices);
    a->mirror_offset = b->graph.symmetric ? kept : 0;
    a->key_count = kept + a->mirror_offset;
    a->keys = FV_NEW_ARRAY(b->x, uint64_t, a->key_count);
    a->payloads = b->graph.weighted ? FV_NEW_ARRAY(b->x, uint32_t, a->key_count) : NULL;
    fv_array_op(b->x, FV_ARRAY_PACK_EDGE, a, b->edge_count);
    fv_release_array(b->x, a->positions);
    fv_release_array(b->x, a->numbers);
}

/* From sorted keys. It sets the graph's counts too, which are the same for both directions. */
static FvCsr make_csr(Build *b)
{
    FvGraphArrays *a = &b->a;
    FvGraph *graph = &b->graph;
    a->positions = FV_NEW_ARRAY(b->x, uint32_t, a->key_count + 1);
    FvTotals firsts = fv_array_total(b->x, FV_ARRAY_MARK_FIRST, a, a->key_count);
    uint64_t own_arcs = firsts.sum, loops = firsts.other_sum;
    graph->arcs = fv_count_marks(b->x, a->positions, a->key_count, a->key_count);
    graph->edges = !fv_is_live(b->x) ? b->edge_count
                   : b->directed     ? own_arcs - loops
                                     : (graph->arcs - loops) / 2;

    a->offsets = FV_NEW_ARRAY(b->x, uint32_t, a->vertices + 1);
    a->targets = FV_NEW_ARRAY(b->x, uint32_t, graph->arcs);
    a->weights = graph->weighted ? FV_NEW_ARRAY(b->x, double, graph->arcs) : NULL;
    a->numbers = a->offsets;
    fv_array_op(b->x, a->key_count ? FV_ARRAY_FIND_ROW : FV_ARRAY_CLEAR_NUMBER, a, a->vertices + 1);
    fv_array_op(b->x, FV_ARRAY_STORE_ARC, a, a->key_count);
    if (graph->weighted)
        fv_array_op(b->x, FV_ARRAY_LIGHTEN_ARC, a, a->key_count);
    fv_release_array(b->x, a->positions);

    uint32_t degree = (uint32_t)~fv_array_total(b->x, FV_ARRAY_NOTE_DEGREE, a, a->vertices).least;
    graph->max_degree = FV_MAX(graph->max_degree, degree);
    return (FvCsr){a->offsets, a->targets, a->weights};
}

static void measure_weights(Build *b)
{
    FvGraph *graph = &b->graph;
    graph->least_weight = graph->greatest_weight = 1;
    if (!graph->weighted || !graph->arcs)
        return;
    uint64_t lightest = fv_array_total(b->x, FV_ARRAY_NOTE_LIGHTEST, &b->a, graph->arcs).least;
    uint64_t heaviest = ~fv_array_total(b->x, FV_ARRAY_NOTE_HEAVIEST, &b->a, graph->arcs).least;
    if (fv_is_live(b->x)) {
        graph->least_weight = fv_double_of_key(lightest);
        graph->greatest_weight = fv_double_of_key(heaviest);
    }
}

static FvImage upload_row(Build *b, const void *host, FvType type)
{
    FvImage row = fv_array_row(host, b->edge_count, type);
    return b->edge_count ? fv_upload(b->x, row) : (FvImage){0};
}

static void sort_into_csr(Build *b)
{
    FvGraphArrays *a = &b->a;
    FvGraph *graph = &b->graph;
    graph->vertices = a->vertices;
    fv_sort_keys(b->x, a, 0, 2 * a->vertex_bits);
    if (b->host_weights)
        a->edge_weights = upload_row(b, b->host_weights, FV_F64);
    graph->out = graph->in = make_csr(b);
    measure_weights(b);

    /* The turned keys are in the order of their targets already. */
    if (!graph->symmetric && b->algorithm != FV_SSSP) {
        fv_array_op(b->x, FV_ARRAY_REVERSE_ARC, a, a->key_count);
        fv_sort_keys(b->x, a, a->vertex_bits, a->vertex_bits);
        graph->in = make_csr(b);
    }
    fv_release_array(b->x, a->keys);
    fv_release_array(b->x, a->payloads);
}

static bool is_within_limits(FvExec *x, uint64_t vertices, size_t edges)
{
    if (vertices <= FV_MAX_VERTICES && edges <= FV_MAX_EDGES)
        return true;
    return fv_fail(x->error, FV_TOO_LARGE,
                   "A graph can have at most %d vertices and %d edges. Send a smaller one.",
                   FV_MAX_VERTICES, FV_MAX_EDGES);
}

/* The CPU uses a large upload where it lies, which may be in a block of the caller's. */
static void release_upload(FvExec *x, FvImage upload, const void *host)
{
    if (upload.data != host)
        fv_release_array(x, upload.data);
}

static uint32_t most_vertices(const FvEdgeList *list)
{
    size_t most = FV_MIN(2 * list->count, FV_MAX_VERTICES);
    return (uint32_t)(list->most_vertices ? FV_MIN(most, list->most_vertices) : most);
}

FvGraph fv_graph_build(FvExec *x, const FvEdgeList *list, FvAlgorithm algorithm)
{
    uint64_t span = list->highest_id < list->lowest_id ? 0 : list->highest_id - list->lowest_id + 1;
    if (!is_within_limits(x, list->declared ? span : 0, list->count))
        return (FvGraph){0};
    Build b = {
        .x = x,
        .a = {.lowest_id = list->lowest_id,
              .id_span = span,
              .keeps_loops = algorithm == FV_PAGERANK},
        .graph.symmetric = !list->directed || ignores_direction(algorithm),
        .graph.weighted = list->weights && reads_weights(algorithm),
        .edge_count = (uint32_t)list->count,
        .most_vertices = most_vertices(list),
        .directed = list->directed,
        .algorithm = algorithm,
        .host_weights = reads_weights(algorithm) ? list->weights : NULL,
    };
    b.a.from = upload_row(&b, list->from, list->wide ? FV_F64 : FV_I32);
    b.a.to = upload_row(&b, list->to, list->wide ? FV_F64 : FV_I32);
    number_vertices(&b, list->declared);
    if (!is_within_limits(x, b.a.vertices, 0))
        return (FvGraph){0};
    b.graph.ids = fv_array_row(b.a.ids, b.a.vertices, FV_F64);
    make_keys(&b);
    release_upload(x, b.a.from, list->from);
    release_upload(x, b.a.to, list->to);
    sort_into_csr(&b);
    release_upload(x, b.a.edge_weights, b.host_weights);
    fv_wait(x);
    return b.graph;
}

FvGraph fv_graph_of_pairs(FvExec *x, int vertices, FvImage from, FvImage to, FvImage weights,
                          FvAlgorithm algorithm)
{
    if (!is_within_limits(x, (uint64_t)vertices, fv_sample_count(from)))
        return (FvGraph){0};
    Build b = {
        .x = x,
        .a = {from, to, weights, .id_span = (uint64_t)vertices, .vertices = (uint32_t)vertices},
        .graph.symmetric = true,
        .graph.weighted = weights.channels && reads_weights(algorithm),
        .edge_count = (uint32_t)fv_sample_count(from),
        .algorithm = algorithm,
    };
    make_keys(&b);
    sort_into_csr(&b);
    return b.graph;
}

FvGraph fv_graph_of_pixels(FvImage costs, bool diagonals)
{
    size_t pixels = fv_pixel_count(costs), degree = diagonals ? 8 : 4;
    return (FvGraph){
        .vertices = (uint32_t)pixels,
        .edges = pixels * degree / 2,
        .grid = {costs.data, costs.width, costs.height, diagonals},
        .arcs = (uint32_t)FV_MIN(pixels * degree, UINT32_MAX),
        .max_degree = (uint32_t)degree,
        .symmetric = true,
        .weighted = true,
        .greatest_weight = 1, /* only a first guess at a stride */
    };
}

bool fv_graph_find(FvExec *x, const FvGraph *graph, uint64_t id, uint32_t *vertex)
{
    FvGraphArrays arrays = {.ids = graph->ids.data, .lowest_id = id};
    uint64_t found = fv_array_total(x, FV_ARRAY_FIND_ID, &arrays, graph->vertices).least;
    *vertex = found == FV_NOTHING ? 0 : (uint32_t)found;
    return !fv_failed(x->error) && id <= FV_MAX_VERTEX_ID && (!x->stream || found != FV_NOTHING);
}
