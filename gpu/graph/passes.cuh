/* How a warp does its part of a pass. Rows are balanced in three ways: a short one is left to the
 * few lanes that have its vertex, a longer one gets the whole warp, and a hub's is cut into pieces
 * that all the warps of the next launch share. Bound by random access, or in small passes by its
 * latency. */
#pragma once

#include "gpu/graph/rules.cuh"

constexpr uint32_t ARCS_A_LANE = 8, HUB_DEGREE = 256, PIECE = 512, IN_FLIGHT = 4;

struct Hub {
    Visit visit;
    uint64_t fold;
    uint32_t end, pieces_left;
};

struct Piece {
    uint32_t hub, first;
};

struct Counters {
    FvTotals totals;
    uint32_t hubs, pieces;
};

/* A warp takes tiles from `first` in steps of `stride`. A tile is a piece, or as many items as
 * there are groups of `group` lanes. */
struct Share {
    uint32_t first, stride, tiles, group;
    bool of_pieces;
    Hub *hubs;
    Piece *pieces;
    Counters *counters;
};

/* FV_NO_VERTEX for all but the first lane of a group. */
DEVICE uint32_t item_in(const FvGraphPlan &plan, const Share &share, uint32_t tile)
{
    uint32_t index = (tile * WARP + lane_in_warp()) >> lowest_bit(share.group);
    if (lane_in_warp() & (share.group - 1) || index >= plan.items)
        return FV_NO_VERTEX;
    return plan.listed ? plan.list[index] : index;
}

template <typename Rules> DEVICE void each(Worker w, const Share &share)
{
    for (uint32_t tile = share.first; tile < share.tiles; tile += share.stride) {
        uint32_t item = item_in(*w.plan, share, tile);
        if (item != FV_NO_VERTEX)
            Rules::visit(w, item);
        flush(w.outbox, Outbox::ROOM / 2);
    }
}

DEVICE Visit visit_of(unsigned lane, Visit visit)
{
    uint32_t item = __shfl_sync(ALL_LANES, visit.vertex * 2 + visit.inward, (int)lane);
    return {item / 2, item % 2 != 0, __shfl_sync(ALL_LANES, (Wide)visit.carry, (int)lane)};
}

DEVICE Row row_in(unsigned lane, Row row)
{
    return {__shfl_sync(ALL_LANES, row.first, (int)lane),
            __shfl_sync(ALL_LANES, row.end, (int)lane)};
}

/* Gives each lane of a group the fold of the row. */
template <typename Rules>
DEVICE uint64_t fold_by_group(Worker w, Visit visit, Row row, unsigned group)
{
    uint64_t value = empty_fold(Rules::FOLD);
    for (uint32_t at = row.first + (lane_in_warp() & (group - 1));
         at < row.end && !(Rules::FOLD == FV_ANY && value); at += group) {
        Arc arc = arc_of(&w.problem->graph, visit.vertex, visit.inward, at);
        if (arc.target != FV_NO_VERTEX)
            value = folded(Rules::FOLD, value, Rules::arc(w, visit, arc));
    }
    return fold_lanes(Rules::FOLD, value, group);
}

template <typename Rules> DEVICE uint64_t fold_by_warp(Worker w, Visit visit, Row row)
{
    const FvGraph &graph = w.problem->graph;
    const uint32_t *targets = visit.inward ? graph.in.targets : graph.out.targets;
    const double *weights = visit.inward ? graph.in.weights : graph.out.weights;
    uint64_t value = empty_fold(Rules::FOLD);
    for (uint32_t left = row.first; left < row.end; left += IN_FLIGHT * WARP) {
        Arc arcs[IN_FLIGHT];
#pragma unroll
        for (uint32_t k = 0, at = left + lane_in_warp(); k < IN_FLIGHT; k++, at += WARP) {
            arcs[k].target = at < row.end ? __ldcs(&targets[at]) : FV_NO_VERTEX;
            arcs[k].weight = at < row.end && weights ? __ldcs(&weights[at]) : 1;
        }
#pragma unroll
        for (const Arc &arc : arcs)
            if (arc.target != FV_NO_VERTEX)
                value = folded(Rules::FOLD, value, Rules::arc(w, visit, arc));
        if (Rules::FOLD == FV_ANY && __any_sync(ALL_LANES, value != 0))
            break;
        if (Rules::FOLD == FV_NO_FOLD)
            flush(w.outbox, Outbox::ROOM / 2);
    }
    return fold_lanes(Rules::FOLD, value, WARP);
}

/* All lanes write out the pieces of those that have a hub. */
DEVICE void put_off_hubs(const Share &share, FvFold fold, bool is_hub, Visit visit, Row row)
{
    uint32_t hub = 0, position = 0;
    if (is_hub) {
        uint32_t pieces = FV_DIV_UP(row.end - row.first, PIECE);
        hub = atomicAdd(&share.counters->hubs, 1U);
        position = atomicAdd(&share.counters->pieces, pieces);
        share.hubs[hub] = {visit, empty_fold(fold), row.end, pieces};
    }
    for (unsigned rest = __ballot_sync(ALL_LANES, is_hub); rest; rest &= rest - 1) {
        int lane = (int)lowest_bit(rest);
        Row its = row_in(lane, row);
        uint32_t its_hub = __shfl_sync(ALL_LANES, hub, lane);
        Piece *pieces = share.pieces + __shfl_sync(ALL_LANES, position, lane);
        for (uint32_t i = lane_in_warp(); its.first + i * PIECE < its.end; i += WARP)
            pieces[i] = {its_hub, its.first + i * PIECE};
    }
}

template <typename Rules> DEVICE void walk_items(Worker w, const Share &share, uint32_t tile)
{
    Visit visit = {item_in(*w.plan, share, tile), false, 0};
    bool has_begun = visit.vertex != FV_NO_VERTEX && Rules::begin(w, &visit);
    if (!__any_sync(ALL_LANES, has_begun))
        return;
    Row row = has_begun ? row_of(&w.problem->graph, visit.vertex, visit.inward) : Row{0, 0};
    if (share.group > 1) {
        visit = visit_of(lane_in_warp() & -share.group, visit);
        row = row_in(lane_in_warp() & -share.group, row);
    }

    /* A search that may stop early tries the start of a long row too. */
    uint32_t most = FV_MAX(ARCS_A_LANE, 2 * share.group);
    bool is_long = row.end - row.first > most;
    Row start = {row.first, !is_long ? row.end : row.first + (Rules::FOLD == FV_ANY ? most : 0)};
    uint64_t value = fold_by_group<Rules>(w, visit, start, share.group);
    is_long = is_long && has_begun && !(Rules::FOLD == FV_ANY && value);

    bool is_hub = is_long && row.end - row.first > HUB_DEGREE;
    put_off_hubs(share, Rules::FOLD, is_hub, visit, row);
    for (unsigned rest = __ballot_sync(ALL_LANES, is_long && !is_hub); rest; rest &= rest - 1) {
        unsigned lane = lowest_bit(rest);
        uint64_t its = fold_by_warp<Rules>(w, visit_of(lane, visit), row_in(lane, row));
        value = lane == lane_in_warp() ? its : value;
    }
    if (has_begun && !is_hub)
        Rules::end(w, visit, value);
}

/* Whoever does a hub's last piece ends its visit. */
template <typename Rules> DEVICE void walk_piece(Worker w, const Share &share, uint32_t tile)
{
    Piece piece = share.pieces[tile];
    Hub *hub = &share.hubs[piece.hub];
    Visit visit = hub->visit;
    uint64_t value =
        fold_by_warp<Rules>(w, visit, {piece.first, min(piece.first + PIECE, hub->end)});
    if (Rules::FOLD == FV_NO_FOLD || lane_in_warp() != 0)
        return;
    fold_into(Rules::FOLD, &hub->fold, value);
    __threadfence();
    if (fetch_decrement(&hub->pieces_left) == 1) {
        __threadfence();
        Rules::end(w, visit, *(volatile uint64_t *)&hub->fold);
    }
}

template <typename Rules> DEVICE void walk(Worker w, const Share &share)
{
    for (uint32_t tile = share.first; tile < share.tiles; tile += share.stride) {
        if (share.of_pieces)
            walk_piece<Rules>(w, share, tile);
        else
            walk_items<Rules>(w, share, tile);
        flush(w.outbox, Outbox::ROOM / 2);
    }
}
