/* The machine that runs a graph algorithm. An algorithm is a set of passes, and a rule that plans
 * the next pass from the totals of the last (graph/rules/). A back end carries out passes
 * until the plan is done, with no word from the host between them.
 *
 * A pass visits items, which are mostly vertices: all of them (topology-driven), or those that an
 * earlier pass pushed to a worklist (data-driven). What it leaves must not depend on the order of
 * its visits, so everything that they share is an integer. */
#pragma once

#include "graph/graph.h"

FV_BEGIN_C

#define FV_NO_VERTEX UINT32_MAX
#define FV_NOTHING UINT64_MAX
#define FV_MAX_RANK_WEIGHT 1e250 /* a rank over a sum of such weights is still a normal double */

/* How the values of a row's arcs become one. FV_ANY may stop at the first that is not 0. */
typedef enum { FV_NO_FOLD, FV_ANY, FV_SUM, FV_LEAST } FvFold;

/* EACH(name, rule) calls rule(worker, item).
 * WALK(name, begin, arc, end, fold) calls begin(worker, visit). If that says true, it calls
 * arc(worker, visit, arc) along the visit's row, on any threads, and with a fold then
 * end(worker, visit, folded). */
#define FV_PASSES(EACH, WALK)                                                     \
    EACH(BFS_CLEAR, bfs_clear)                                                    \
    WALK(BFS_PUSH, bfs_is_frontier, bfs_claim, no_end, FV_NO_FOLD)                \
    WALK(BFS_PULL, bfs_is_unreached, bfs_meets_frontier, bfs_join, FV_ANY)        \
    EACH(SSSP_CLEAR, sssp_clear)                                                  \
    WALK(SSSP_RELAX, sssp_is_near, sssp_relax, no_end, FV_NO_FOLD)                \
    WALK(SSSP_TRACE, sssp_stand, sssp_step_back, sssp_move, FV_LEAST)             \
    EACH(SSSP_FINISH, sssp_finish)                                                \
    EACH(UNION_SEED, union_seed)                                                  \
    EACH(UNION_SAMPLE, union_sample)                                              \
    EACH(UNION_SIFT, union_sift)                                                  \
    WALK(UNION_HOOK, union_begin, union_hook, no_end, FV_NO_FOLD)                 \
    EACH(LABEL_ROOTS, label_root)                                                 \
    EACH(SCC_CLEAR, scc_clear)                                                    \
    WALK(SCC_TRIM, scc_has_left, scc_loosen, no_end, FV_NO_FOLD)                  \
    EACH(SCC_PIVOT, scc_pivot)                                                    \
    EACH(SCC_SOW, scc_sow)                                                        \
    WALK(SCC_SPREAD, scc_has_news, scc_spread, no_end, FV_NO_FOLD)                \
    EACH(SCC_SPLIT, scc_split)                                                    \
    WALK(SCC_COUNT, scc_is_open, scc_count, scc_note_count, FV_SUM)               \
    EACH(SCC_CULL, scc_cull)                                                      \
    EACH(COLOR_COUNT, color_count)                                                \
    WALK(COLOR_TELL, color_choose, color_tell, no_end, FV_NO_FOLD)                \
    WALK(RANK_HEAVIEST, always, rank_lightness, rank_note_heaviest, FV_LEAST)     \
    WALK(RANK_WEIGH, rank_choose_unit, rank_units, rank_note_weight, FV_SUM)      \
    EACH(RANK_UPDATE, rank_update)                                                \
    WALK(RANK_GATHER, rank_look_inward, rank_inflow, rank_note_inflow, FV_SUM)    \
    WALK(RANK_SCATTER, always, rank_correct, no_end, FV_NO_FOLD)                  \
    EACH(MST_CLEAR, mst_clear)                                                    \
    WALK(MST_WEIGH, mst_is_on_border, mst_weight_out, mst_offer_weight, FV_LEAST) \
    WALK(MST_CHOOSE, mst_has_lightest, mst_pair_out, mst_offer_pair, FV_LEAST)    \
    EACH(MST_JOIN, mst_join)                                                      \
    EACH(MST_RELABEL, mst_relabel)

#define FV_PASS_NAME(name, ...) FV_PASS_##name,
typedef enum { FV_PASS_START, FV_PASSES(FV_PASS_NAME, FV_PASS_NAME) FV_PASS_DONE } FvPass;
#undef FV_PASS_NAME

/* What the visits of a pass add up to. */
typedef struct {
    uint64_t sum, other_sum, least;
    uint32_t pushed;
} FvTotals;

FV_FORMULA FvTotals fv_no_totals(void)
{
    FvTotals totals = {0, 0, FV_NOTHING, 0};
    return totals;
}

/* What stays fixed while an algorithm runs. Its arrays have an entry for each vertex, and are not
 * cleared; the algorithm's own file says what they hold. */
typedef struct {
    FvGraph graph;
    FvGraphQuery query;
    uint32_t *labels;
    uint32_t *parents;
    uint64_t *offers[2]; /* see rules/offers.h */
    union {
        struct {
            uint32_t *turns, *route;
        } sssp;
        struct {
            uint32_t *degrees;
        } scc;
        struct {
            uint32_t *waiting, *taken;
        } color;
        struct {
            double *ranks, *weights, *shares, *old_shares;
            uint64_t *inflows;
        } rank;
        struct {
            uint64_t *own_weights, *weights, *pairs;
        } mst;
    };
} FvProblem;

/* The pass to carry out, and what the algorithm remembers. It changes only between passes. */
typedef struct {
    FvPass pass;
    uint32_t items;
    bool listed; /* the items are those in `list`, and not all the numbers under `items` */
    uint32_t list_size;
    uint32_t *list, *next_list; /* pushes go to the second */
    bool only_counts;           /* or nowhere */
    uint32_t turn;              /* a level, or which of two arrays is read */
    uint32_t rounds, data_rounds;
    uint32_t count; /* of vertices reached, or of searches */
    uint32_t pivot;
    union {
        struct {
            uint64_t unexplored_arcs;
            uint32_t mean_degree;
        } bfs;
        struct {
            double horizon, goal, parked_beyond;
            double stride, reach; /* from the nearest to the horizon: in a round, in a recall */
            double longest_stride;
            uint64_t visits, acts;
            uint32_t room, route_size;
            bool parks, recalls;
        } sssp;
        struct {
            double base;
            bool converged;
        } rank;
    };
} FvGraphPlan;

/* The words of `taken` before a vertex's own, which have a bit for each color that it could get. */
FV_FORMULA size_t fv_taken_before(uint32_t vertex, uint32_t first_arc)
{
    return (size_t)vertex + first_arc / 32;
}

FV_END_C
