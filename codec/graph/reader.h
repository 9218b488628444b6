/* Reads edge lists, Matrix Market and DIMACS. A file is gone through twice, each time on all idle
 * threads: once to check and measure it, so that its job can be planned exactly, and once to fill
 * arrays of just that size. An FvGraphFile belongs to one thread at a time. */
#pragma once

#include "codec/codec.h"
#include "codec/graph/names.h"
#include "graph/graph.h"

#define FV_MAX_WEIGHT 1e290

typedef enum { FV_WEIGHTS_UNUSED, FV_WEIGHTS_ANY, FV_WEIGHTS_NOT_NEGATIVE } FvWeightUse;

typedef struct {
    size_t max_vertices, max_edges, max_unzipped;
    FvWeightUse weights;
    FvYesNo has_header, has_names;
    char decimal; /* '.', ',', or 0 to tell from the file */
} FvGraphReadOptions;

typedef struct FvGraphFile FvGraphFile;

/* Finds every fault of the file, whose bytes must stay until it is decoded. `cancel` may be NULL.
 */
FvGraphFile *fv_graph_file_open(FvBytes bytes, const FvGraphReadOptions *options,
                                const FvCancelToken *cancel, FvError *error);
void fv_graph_file_close(FvGraphFile *file); /* takes NULL */

/* Good for a dry run at once, and for a real one after decoding. The arrays stay the file's. */
FvEdgeList fv_graph_file_edges(const FvGraphFile *file);
/* NULL where the ids are numbers. Otherwise the edges' ids index these, after decoding. */
const FvVertexNames *fv_graph_file_names(const FvGraphFile *file);
/* The bytes of the names at both ends of all edges. */
size_t fv_graph_file_name_bytes(const FvGraphFile *file);
size_t fv_graph_file_host_bytes(const FvGraphFile *file);
bool fv_graph_file_decode(FvGraphFile *file, FvPool *pool, const FvCancelToken *cancel,
                          FvError *error);

/* A whole number from 0, also as 7.0 or 7e0. One past 2^53 is given as UINT64_MAX. */
bool fv_parse_vertex_id(FvBytes text, uint64_t *id);

/* For a graph with more `things` than max-THINGS allows. Returns false. */
bool fv_refuse_graph_size(const char *things, size_t limit, FvError *error);
