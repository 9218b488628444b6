/* A graph job's results on the host, and the reply that is made of them. */
#pragma once

#include "server/request/graph_request.h"

/* The rows are in host memory, where the reply has them. After a dry run they have no data, and
 * their greatest widths. */
typedef struct {
    FvEdgeList list;            /* not its arrays */
    const FvVertexNames *names; /* that the ids stand for, or NULL */
    size_t name_bytes;          /* at both ends of all edges */
    uint32_t vertices;
    size_t edges;
    uint64_t source;
    FvImage ids;
    FvGraphResult result;
} FvGraphAnswer;

/* All but the tables, as JSON for the caller to free; NULL without memory. */
char *fv_graph_summary(const FvGraphRequest *request, const FvGraphAnswer *answer);

/* The room that the reply's body takes. */
size_t fv_graph_reply_bytes(const FvGraphRequest *request, const FvGraphAnswer *answer);
/* Returns the end of what it wrote. */
char *fv_graph_reply_write(char *at, const FvGraphRequest *request, const FvGraphAnswer *answer,
                           const char *summary);
const char *fv_graph_media_type(const FvGraphRequest *request);
