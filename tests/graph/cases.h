/* Graphs that reach each path of the engine. `size` scales them: 1 is enough for that. */
#pragma once

#include "graph/graph.h"

typedef enum { FROM_LIST, FROM_PIXELS, FROM_PAIRS } Form;

typedef struct {
    const char *name;
    FvEdgeList (*make)(FvPool *pool, uint32_t size);
    Form form;           /* the other two make images of the list's weights, or of its ends */
    unsigned algorithms; /* a bit for each that runs on it; 0 is all */
} Case;

extern const Case cases[]; /* up to one with no name */
