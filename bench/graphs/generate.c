#include "bench/graphs/generate.h"

#include "core/parallel.h"
#include "graph/hyperloglog.h"

#include <stdio.h>
#include <stdlib.h>

enum { RUN = 1 << 16 };

uint64_t random_bits(uint64_t seed)
{
    uint64_t bits = (seed + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static void *allocate(FvPool *pool, size_t size)
{
    void *memory = fv_pool_alloc(pool, size + 1);
    if (!memory) {
        fprintf(stderr, "There is no memory for a graph of that size.\n");
        exit(EXIT_FAILURE);
    }
    return memory;
}

FvEdgeList new_edge_list(FvPool *pool, size_t count, uint32_t vertices)
{
    return (FvEdgeList){
        .count = count,
        .from = allocate(pool, count * sizeof(uint32_t)),
        .to = allocate(pool, count * sizeof(uint32_t)),
        .weights = allocate(pool, count * sizeof(double)),
        .directed = true,
        .highest_id = vertices - 1,
        .declared = true,
    };
}

void set_edge(const FvEdgeList *list, size_t index, uint32_t from, uint32_t to, double weight)
{
    ((uint32_t *)list->from)[index] = from;
    ((uint32_t *)list->to)[index] = to;
    ((double *)list->weights)[index] = weight;
}

void free_edge_list(FvPool *pool, const FvEdgeList *list)
{
    fv_pool_free(pool, (void *)list->from);
    fv_pool_free(pool, (void *)list->to);
    fv_pool_free(pool, (void *)list->weights);
}

static double weight_from(uint64_t bits)
{
    return (double)(bits % 1000 + 1);
}

/* Each step is one-to-one on the numbers of `scale` bits. */
static uint32_t shuffled(uint32_t vertex, int scale)
{
    uint32_t mask = (1U << scale) - 1;
    for (int round = 0; round < 3; round++) {
        vertex = (vertex * 0x9e3779b1 + 0x7f4a7c15) & mask;
        vertex ^= vertex >> (scale + 1) / 2;
    }
    return vertex;
}

static void draw_rmat_run(void *context, int run, int worker)
{
    (void)worker;
    enum { A = 57 * 65536 / 100, AB = 76 * 65536 / 100, ABC = 95 * 65536 / 100 };
    const FvEdgeList *list = context;
    int scale = __builtin_popcountll(list->highest_id);
    for (size_t i = (size_t)run * RUN; i < FV_MIN((size_t)(run + 1) * RUN, list->count); i++) {
        uint32_t from = 0, to = 0;
        uint64_t bits = 0;
        for (int level = 0; level < scale; level++) {
            bits = level % 4 ? bits >> 16 : random_bits(i * 32 + level);
            uint16_t draw = (uint16_t)bits;
            from = 2 * from + (draw >= AB);
            to = 2 * to + ((draw >= A) ^ (draw >= AB) ^ (draw >= ABC));
        }
        set_edge(list, i, shuffled(from, scale), shuffled(to, scale),
                 weight_from(random_bits(i * 32 + 31)));
    }
}

FvEdgeList generate_rmat(FvPool *pool, int scale, size_t count)
{
    FvEdgeList list = new_edge_list(pool, count, 1U << scale);
    fv_parallel_for((int)FV_DIV_UP(count, RUN), draw_rmat_run, &list);
    return list;
}

static void add_street(FvEdgeList *list, uint32_t from, uint32_t to)
{
    uint64_t bits = random_bits((uint64_t)from << 32 | to), kind = (bits >> 32) % 20;
    if (kind > 1 && kind != 2)
        set_edge(list, list->count++, from, to, weight_from(bits));
    if (kind > 1 && kind != 3)
        set_edge(list, list->count++, to, from, weight_from(bits));
}

FvEdgeList generate_roads(FvPool *pool, uint32_t side)
{
    FvEdgeList list = new_edge_list(pool, (size_t)4 * side * side, side * side);
    list.count = 0;
    for (uint32_t y = 0, corner = 0; y < side; y++)
        for (uint32_t x = 0; x < side; x++, corner++) {
            if (x + 1 < side)
                add_street(&list, corner, corner + 1);
            if (y + 1 < side)
                add_street(&list, corner, corner + side);
        }
    return list;
}

FvEdgeList generate_chain(FvPool *pool, uint32_t links)
{
    FvEdgeList list = new_edge_list(pool, links, links + 1);
    for (uint32_t i = 0; i < links; i++)
        set_edge(&list, i, i, i + 1, weight_from(random_bits(i)));
    return list;
}

FvEdgeList generate_star(FvPool *pool, uint32_t leaves)
{
    FvEdgeList list = new_edge_list(pool, (size_t)2 * leaves, leaves + 1);
    for (uint32_t i = 0; i < leaves; i++) {
        set_edge(&list, i, i, leaves, weight_from(random_bits(i)));
        set_edge(&list, leaves + i, leaves, i, weight_from(random_bits(i)));
    }
    return list;
}

static const void *spread(FvPool *pool, const uint32_t *vertices, const FvEdgeList *list)
{
    uint64_t gap = FV_MAX_VERTEX_ID / (list->highest_id + 1);
    uint64_t *ids = allocate(pool, list->count * sizeof *ids);
    for (size_t i = 0; i < list->count; i++)
        ids[i] = FV_MAX_VERTEX_ID - (list->highest_id - vertices[i]) * gap;
    fv_pool_free(pool, (void *)vertices);
    return ids;
}

void spread_ids(FvPool *pool, FvEdgeList *list)
{
    list->from = spread(pool, list->from, list);
    list->to = spread(pool, list->to, list);
    FvHyperLogLog sketch = {0};
    for (size_t i = 0; i < list->count; i++) {
        fv_hyperloglog_add(&sketch, ((const uint64_t *)list->from)[i]);
        fv_hyperloglog_add(&sketch, ((const uint64_t *)list->to)[i]);
    }
    list->most_vertices = fv_hyperloglog_bound(&sketch);
    list->wide = true;
    list->declared = false;
    list->highest_id = FV_MAX_VERTEX_ID;
}
