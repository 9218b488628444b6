/* The rules of FV_ARRAY_OPS, each for one index. graph/stages.h says what they do. */
#pragma once

#include "graph/rules/base.h"
#include "graph/stages.h"

typedef const FvGraphArrays *Arrays;

FV_RULE uint32_t lower_bound(const uint64_t *keys, uint32_t count, uint64_t mask, uint64_t key)
{
    uint32_t low = 0, high = count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if ((keys[middle] & mask) < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

FV_RULE void mark(Arrays a, uint32_t i, bool keeps)
{
    if (!i)
        a->positions[0] = 0;
    a->positions[i + 1] = keeps;
}

FV_RULE bool is_kept(Arrays a, uint32_t i)
{
    return a->positions[i] != a->positions[i + 1];
}

FV_RULE ptrdiff_t sample_index(const FvImage *image, uint32_t i)
{
    uint32_t width = (uint32_t)image->width, height = (uint32_t)image->height;
    if (i < width)
        return i * image->x_stride;
    uint32_t row = i / width;
    return i % width * image->x_stride + row % height * image->y_stride +
           row / height * image->c_stride;
}

/* Counts from the lowest id, so that one under it is a very great number. */
FV_RULE uint64_t id_at(Arrays a, const FvImage *ends, uint32_t i)
{
    ptrdiff_t at = sample_index(ends, i);
    uint64_t id = ends->type == FV_I32 ? ((const uint32_t *)ends->data)[at]
                                       : ((const uint64_t *)ends->data)[at];
    return id - a->lowest_id;
}

FV_RULE uint32_t vertex_of(Arrays a, uint64_t id)
{
    if (a->numbers)
        return a->numbers[id];
    if (!a->sparse)
        return (uint32_t)id;
    /* Doubles that have no sign are in the order of their bits. */
    uint64_t bits = fv_bits_of((double)(id + a->lowest_id));
    return lower_bound((const uint64_t *)a->ids, a->vertices, FV_NOTHING, bits);
}

FV_RULE double edge_weight(Arrays a, uint32_t edge)
{
    ptrdiff_t at = sample_index(&a->edge_weights, edge);
    return a->edge_weights.type == FV_F32 ? ((const float *)a->edge_weights.data)[at]
                                          : ((const double *)a->edge_weights.data)[at];
}

FV_RULE void clear_number(Arrays a, uint32_t i)
{
    a->numbers[i] = 0;
}

FV_RULE void mark_ids(Arrays a, uint32_t i)
{
    uint32_t *from = &a->positions[id_at(a, &a->from, i) + 1];
    uint32_t *to = &a->positions[id_at(a, &a->to, i) + 1];
    if (!load_relaxed(from))
        store_relaxed(from, 1);
    if (!load_relaxed(to))
        store_relaxed(to, 1);
}

FV_RULE void gather_ids(Arrays a, uint32_t i)
{
    a->keys[2 * (size_t)i] = id_at(a, &a->from, i);
    a->keys[2 * (size_t)i + 1] = id_at(a, &a->to, i);
}

FV_RULE void list_id(Arrays a, uint32_t i)
{
    if (!a->positions || is_kept(a, i))
        a->ids[a->positions ? a->positions[i] : i] =
            (double)(a->lowest_id + (a->keys ? a->keys[i] : i));
}

FV_RULE void find_id(Arrays a, FvTotals *totals, uint32_t i)
{
    if (a->ids[i] == (double)a->lowest_id)
        note_least(totals, i);
}

FV_RULE void mark_edge(Arrays a, uint32_t i)
{
    uint64_t from = id_at(a, &a->from, i), to = id_at(a, &a->to, i);
    mark(a, i, (from != to || a->keeps_loops) && from < a->id_span && to < a->id_span);
}

FV_RULE void pack_edge(Arrays a, uint32_t i)
{
    if (!is_kept(a, i))
        return;
    uint64_t from = vertex_of(a, id_at(a, &a->from, i)), to = vertex_of(a, id_at(a, &a->to, i));
    uint32_t position = a->positions[i];
    a->keys[position] = from << a->vertex_bits | to;
    if (a->mirror_offset)
        a->keys[a->mirror_offset + position] = FV_TOP_BIT | to << a->vertex_bits | from;
    if (a->payloads)
        a->payloads[position] = a->payloads[a->mirror_offset + position] = i;
}

FV_RULE uint32_t target_in(Arrays a, uint64_t key)
{
    return (uint32_t)key & ((1U << a->vertex_bits) - 1);
}

FV_RULE void mark_first(Arrays a, FvTotals *totals, uint32_t i)
{
    uint64_t key = a->keys[i];
    bool is_first = !i || (key ^ a->keys[i - 1]) & ~FV_TOP_BIT;
    mark(a, i, is_first);
    totals->sum += is_first && !(key & FV_TOP_BIT);
    totals->other_sum += is_first && key >> a->vertex_bits == target_in(a, key);
}

FV_RULE void store_arc(Arrays a, uint32_t i)
{
    if (!is_kept(a, i))
        return;
    a->targets[a->positions[i]] = target_in(a, a->keys[i]);
    if (a->weights)
        a->weights[a->positions[i]] = edge_weight(a, a->payloads[i]);
}

FV_RULE void lighten_arc(Arrays a, uint32_t i)
{
    if (is_kept(a, i))
        return;
    uint64_t *kept = (uint64_t *)&a->weights[a->positions[i] - 1];
    uint64_t weight = fv_bits_of(edge_weight(a, a->payloads[i]));
    for (uint64_t old = load_relaxed64(kept); fv_double_of(weight) < fv_double_of(old);)
        old = compare_and_swap64(kept, old, weight);
}

FV_RULE void find_row(Arrays a, uint32_t i)
{
    uint64_t key = (uint64_t)i << a->vertex_bits;
    a->offsets[i] = a->positions[lower_bound(a->keys, a->key_count, ~FV_TOP_BIT, key)];
}

FV_RULE void reverse_arc(Arrays a, uint32_t i)
{
    uint64_t key = a->keys[i];
    a->keys[i] = (uint64_t)target_in(a, key) << a->vertex_bits | key >> a->vertex_bits;
}

FV_RULE void note_degree(Arrays a, FvTotals *totals, uint32_t i)
{
    note_least(totals, ~(uint64_t)(a->offsets[i + 1] - a->offsets[i]));
}

FV_RULE void note_lightest(Arrays a, FvTotals *totals, uint32_t i)
{
    note_least(totals, fv_key_of(a->weights[i]));
}

FV_RULE void note_heaviest(Arrays a, FvTotals *totals, uint32_t i)
{
    note_least(totals, ~fv_key_of(a->weights[i]));
}

FV_RULE void note_label(Arrays a, FvTotals *totals, uint32_t i)
{
    note_least(totals, ~(uint64_t)a->labels[i]);
}

FV_RULE void lead_self(Arrays a, uint32_t i)
{
    a->numbers[i] = i;
}

FV_RULE void claim_lead(Arrays a, uint32_t i)
{
    uint32_t *leader = &a->numbers[a->labels[i]];
    if (i < load_relaxed(leader) && (!i || a->labels[i - 1] != a->labels[i]))
        fetch_min(leader, i);
}

FV_RULE void mark_leader(Arrays a, uint32_t i)
{
    if (a->numbers)
        a->labels[i] = a->numbers[a->labels[i]];
    mark(a, i, a->labels[i] == i);
}

FV_RULE void number_label(Arrays a, uint32_t i)
{
    a->labels[i] = a->positions[a->labels[i]];
}

FV_RULE void pack_tree_edge(Arrays a, uint32_t i)
{
    uint64_t pair = a->keys[i];
    if (pair != FV_NOTHING)
        a->keys[i] = pair >> 32 << a->vertex_bits | (uint32_t)pair;
    a->payloads[i] = i;
}

FV_RULE void list_tree_edge(Arrays a, uint32_t i)
{
    a->sources[i] = (uint32_t)(a->keys[i] >> a->vertex_bits);
    a->targets[i] = target_in(a, a->keys[i]);
    a->weights[i] = fv_double_of_key(a->weight_keys[a->payloads[i]]);
}

FV_RULE void sum_weights(Arrays a, uint32_t i)
{
    double sum = 0;
    for (uint32_t at = i; at < a->key_count; at += a->sum_count)
        sum += a->weights[at];
    a->sums[i] = sum;
}
