/* Synthetic graphs, the same on every machine, with whole weights from 1 to 1000. The lists are
 * directed, and their arrays are from the pool. Where it has no room, the program ends. */
#pragma once

#include "graph/graph.h"

uint64_t random_bits(uint64_t seed);

/* Room for `count` edges with ids of 32 bits, between `vertices` declared vertices. */
FvEdgeList new_edge_list(FvPool *pool, size_t count, uint32_t vertices);
void set_edge(const FvEdgeList *list, size_t index, uint32_t from, uint32_t to, double weight);
void free_edge_list(FvPool *pool, const FvEdgeList *list);

/* As Graph 500 draws them, over 2^scale vertices whose numbers are shuffled. */
FvEdgeList generate_rmat(FvPool *pool, int scale, size_t count);

/* A square grid of streets, of which 10% are missing and 10% are one-way. */
FvEdgeList generate_roads(FvPool *pool, uint32_t side);

/* One way, from vertex 0. */
FvEdgeList generate_chain(FvPool *pool, uint32_t links);

/* Both ways between each leaf and a hub, which is the last vertex. */
FvEdgeList generate_star(FvPool *pool, uint32_t leaves);

/* Gives the vertices ids that lie all over the range up to 2^53, in the same order. */
void spread_ids(FvPool *pool, FvEdgeList *list);
