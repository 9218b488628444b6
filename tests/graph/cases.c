#include "tests/graph/cases.h"

#include "bench/graphs/generate.h"

static FvEdgeList rmat(FvPool *pool, uint32_t size)
{
    return generate_rmat(pool, 9 + __builtin_ctz(size), (size_t)size * 6000);
}

static FvEdgeList sparse_ids(FvPool *pool, uint32_t size)
{
    FvEdgeList list = generate_rmat(pool, 8 + __builtin_ctz(size), (size_t)size * 1000);
    spread_ids(pool, &list);
    list.directed = false;
    return list;
}

/* Its ids have gaps, and its weights tie and are often 0. */
static FvEdgeList scattered(FvPool *pool, uint32_t size)
{
    uint32_t span = size * 700;
    FvEdgeList list = new_edge_list(pool, span * 3 / 2, span + 5);
    for (size_t i = 0; i < list.count; i++)
        set_edge(&list, i, 5 + random_bits(3 * i) % span, 5 + random_bits(3 * i + 1) % span,
                 (double)(random_bits(3 * i + 2) % 3) / 10);
    list.lowest_id = 5;
    list.declared = false;
    return list;
}

static FvEdgeList roads(FvPool *pool, uint32_t size)
{
    return generate_roads(pool, 18 << __builtin_ctz(size) / 2);
}

/* Longer than one launch goes, and with a pair of vertices in each strong component. */
static FvEdgeList chain(FvPool *pool, uint32_t size)
{
    uint32_t links = 140 + 2 * size;
    FvEdgeList list = new_edge_list(pool, links + links / 2, links + 1);
    for (uint32_t i = 0; i < links; i++)
        set_edge(&list, i, i, i + 1, i % 7);
    for (uint32_t i = 0; i < links / 2; i++)
        set_edge(&list, links + i, 2 * i + 1, 2 * i, 1);
    return list;
}

/* Two hubs, the first vertex and the last, with the same leaves. */
static FvEdgeList stars(FvPool *pool, uint32_t size)
{
    uint32_t leaves = size * 1200;
    FvEdgeList list = new_edge_list(pool, 2 * leaves + 1, leaves + 2);
    for (uint32_t i = 0; i < leaves; i++) {
        set_edge(&list, i, 0, i + 1, (double)(random_bits(i) >> i % 60));
        set_edge(&list, leaves + i, i + 1, leaves + 1, (double)(random_bits(~i) % 50));
    }
    set_edge(&list, list.count - 1, leaves + 1, 0, 0);
    return list;
}

/* A hub offers each link of a chain a little more than the chain does, so shortest paths must park
 * most of them. */
static FvEdgeList fan(FvPool *pool, uint32_t size)
{
    uint32_t links = 200 + 8 * size;
    FvEdgeList list = new_edge_list(pool, 2 * (size_t)links - 1, links + 1);
    for (uint32_t i = 0; i < links; i++)
        set_edge(&list, i, 0, i + 1, 2 * i + 1);
    for (uint32_t i = 1; i < links; i++)
        set_edge(&list, links + i - 1, i, i + 1, 1);
    list.directed = false;
    return list;
}

/* Past the quick size, it has more colors than the GPU notes in shared memory. */
static FvEdgeList clique(FvPool *pool, uint32_t size)
{
    uint32_t vertices = size > 1 ? 1100 : 70;
    FvEdgeList list = new_edge_list(pool, vertices * (vertices - 1) / 2, vertices);
    for (uint32_t v = 0, i = 0; v < vertices; v++)
        for (uint32_t u = 0; u < v; u++)
            set_edge(&list, i++, u, v, 1);
    return list;
}

static FvEdgeList only_loops(FvPool *pool, uint32_t size)
{
    FvEdgeList list = new_edge_list(pool, 2, 40 * size);
    set_edge(&list, 0, 3, 3, 1);
    set_edge(&list, 1, 0, 0, 1);
    return list;
}

static FvEdgeList nothing(FvPool *pool, uint32_t size)
{
    FvEdgeList list = new_edge_list(pool, 0, size);
    list.declared = false;
    return list;
}

const Case cases[] = {
    {"rmat", rmat, FROM_LIST, 0},
    {"sparse", sparse_ids, FROM_LIST, 0},
    {"scattered", scattered, FROM_LIST, 0},
    {"roads", roads, FROM_LIST, 0},
    {"chain", chain, FROM_LIST, 0},
    {"stars", stars, FROM_LIST, 0},
    {"fan", fan, FROM_LIST, 1 << FV_SSSP},
    {"clique", clique, FROM_LIST, 1 << FV_COLOR},
    {"loops", only_loops, FROM_LIST, 0},
    {"nothing", nothing, FROM_LIST, 0},
    {"pixels", scattered, FROM_PIXELS, ~(1U << FV_COLOR)},
    {"pairs", scattered, FROM_PAIRS, 1 << FV_SSSP | 1 << FV_COLOR | 1 << FV_MST},
    {0},
};
