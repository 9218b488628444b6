/* Graphs in the back end's memory, and the algorithms on them. Like the primitives, all of it runs
 * on an FvExec: it is counted in a dry run, does nothing after a failure, and what it returns lives
 * until the scope ends. Unlike them it waits for the device, since sizes follow the data.
 *
 * Vertices are numbered from 0 in the order of their ids. Every result, the count of rounds
 * included, is the same from run to run. */
#pragma once

#include "core/arena.h"

FV_BEGIN_C

#define FV_MAX_VERTEX_ID ((uint64_t)1 << 53)
enum { FV_MAX_VERTICES = FV_MAX_SIDE, FV_MAX_EDGES = 1 << 29 };

typedef enum {
    FV_BFS,
    FV_SSSP,
    FV_COMPONENTS,
    FV_SCC,
    FV_COLOR,
    FV_PAGERANK,
    FV_MST,
    FV_ALGORITHMS
} FvAlgorithm;

typedef enum {
    FV_AUTO,     /* chooses for each round. As a result: some rounds of each kind ran */
    FV_TOPOLOGY, /* every vertex in every round */
    FV_DATA,     /* worklists */
    FV_STRATEGIES
} FvStrategy;

/* As users write them. Both end with NULL. */
extern const char *const fv_algorithm_names[FV_ALGORITHMS + 1];
extern const char *const fv_strategy_names[FV_STRATEGIES + 1];

/* What a reader makes of a file, in host memory, which copies fastest from the device's pool. It
 * may hold self loops and parallel edges. A dry run reads none of the arrays, but does look whether
 * `weights` is NULL. */
typedef struct {
    size_t count;
    const void *from, *to; /* ids: uint64_t if `wide`, else uint32_t */
    const double *weights; /* finite; NULL gives each edge the weight 1 */
    bool wide;
    bool directed;
    /* Bounds on the ids, which need not be tight. If `declared`, each id between them is a vertex,
     * and otherwise those that appear, be it in a self loop. */
    uint64_t lowest_id, highest_id;
    bool declared;
    size_t most_vertices; /* for the dry run, as from graph/hyperloglog.h; 0 if unknown */
} FvEdgeList;

/* Compressed sparse rows (CSR): the arcs of v are those from offsets[v] up to offsets[v + 1]. */
typedef struct {
    const uint32_t *offsets;
    const uint32_t *targets; /* ascending in each row */
    const double *weights;   /* NULL if all are 1, or the algorithm reads none */
} FvCsr;

/* Pixels as vertices, numbered by rows, each joined to those beside it. */
typedef struct {
    const float *costs;
    int width, height; /* 0 in a graph that has rows */
    bool diagonals;
} FvPixelGrid;

typedef struct {
    /* In a dry run these two are upper bounds. `edges` leaves out self loops, and counts parallel
     * edges once: by the list's own direction, also where the algorithm ignores that. */
    uint32_t vertices;
    size_t edges;
    FvImage ids; /* a row of F64, one for each vertex; only from fv_graph_build */

    /* The rest is the engine's own. */
    FvCsr out, in; /* the same where `symmetric` */
    FvPixelGrid grid;
    uint32_t arcs, max_degree;
    bool symmetric, weighted;
    double least_weight, greatest_weight;
} FvGraph;

/* Builds as much as `algorithm` needs, and serves that one alone. Self loops are dropped except for
 * PageRank, and the lightest of parallel edges is kept. The list's arrays are done with on return.
 */
FvGraph fv_graph_build(FvExec *x, const FvEdgeList *list, FvAlgorithm algorithm);

/* Likewise, an undirected graph with an edge from each sample of `from` to the same of `to`. They
 * are views of one shape, of I32; a pair with a number outside 0..vertices - 1 is dropped.
 * `weights` is F32 of that shape too, or has no channels. Two windows on labels, one pixel apart,
 * give the regions that touch. */
FvGraph fv_graph_of_pairs(FvExec *x, int vertices, FvImage from, FvImage to, FvImage weights,
                          FvAlgorithm algorithm);

/* A grid over one channel of planar F32, which it only views. A step weighs its length times the
 * mean of its two pixels' costs. A pixel whose cost is negative or not finite has no edges. It
 * serves every algorithm but FV_COLOR. */
FvGraph fv_graph_of_pixels(FvImage costs, bool diagonals);

/* The vertex that has this id. False if none has, or the job has failed; 0 in a dry run. */
bool fv_graph_find(FvExec *x, const FvGraph *graph, uint64_t id, uint32_t *vertex);

typedef struct {
    FvAlgorithm algorithm;
    FvStrategy strategy;
    uint32_t source; /* bfs, sssp: a vertex */
    /* sssp on an undirected graph: stop once `target` is settled, and give the route. Only the
     * values up to its own are then final. */
    bool has_target;
    uint32_t target;
    /* pagerank: it stops when a round moves the ranks by less than `tolerance` in all, or after
     * `max_rounds`. 0 stands for 1e-10, and for 1000. */
    double damping, tolerance;
    int max_rounds;
    /* mst: leave out the edges that weigh more than `limit`. */
    bool has_limit;
    double limit;
} FvGraphQuery;

/* Rows in the back end's memory. One of no width has nothing to download. */
typedef struct {
    /* One for each vertex.
     *   bfs              I32  hops, or -1 where unreached
     *   sssp             F64  distance, or infinity
     *   components, scc  I32  numbered from 0 in the order of their smallest vertices
     *   color            I32  from 0: what serial first-fit gives, in the order of the vertices
     *   pagerank         F64  they sum to 1; a vertex shares its rank by its edges' weights
     *   mst              I32  its tree, numbered as components are */
    FvImage values;
    uint32_t count; /* of components, colors or trees; for bfs and sssp, of vertices reached */

    /* mst: vertices (I32, from < to, sorted) and weights (F64), one for each edge of the forest. */
    FvImage tree_from, tree_to, tree_weights;
    double weight; /* mst: their sum. sssp with a target: its distance, or infinity */
    FvImage route; /* I32 vertices from the target back to the source; none if it is unreached */

    FvStrategy strategy; /* which ran */
    uint32_t rounds, topology_rounds, data_rounds;
    bool converged; /* false if pagerank met `max_rounds` */
} FvGraphResult;

/* A negative weight fails sssp and pagerank with FV_UNUSABLE. In a dry run the rows have their
 * greatest widths. */
FvGraphResult fv_graph_run(FvExec *x, const FvGraph *graph, const FvGraphQuery *query);

FV_END_C
