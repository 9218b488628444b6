/* What a request to /v1/graph/ALGORITHM asks for, and the table of its parameters. */
#pragma once

#include "codec/graph/reader.h"
#include "codec/graph/writer.h"
#include "server/request/job_spec.h"

typedef enum { FV_OF_VERTICES, FV_OF_TREE } FvGraphTable;

typedef struct {
    FvAlgorithm algorithm;
    FvGraphReadOptions read;

    FvStrategy strategy;
    bool directed, weighted, values;
    FvTableFormat format;
    FvGraphTable table;
    char source[FV_LONGEST_NAME + 1]; /* empty for the smallest id */
    int header, names, decimal;       /* or FV_ABSENT */
    double damping, tolerance;
    int iterations;
} FvGraphRequest;

typedef struct {
    FvParam param;
    unsigned algorithms; /* bit 1 << FvAlgorithm for each that takes it */
    bool is_id;          /* a number or a name, for which no FvParamType stands */
} FvGraphParam;

extern const FvGraphParam fv_graph_params[];
extern const int fv_graph_param_count;
extern const char *const fv_graph_summaries[FV_ALGORITHMS];

bool fv_graph_request_parse(FvGraphRequest *request, const char *algorithm, const FvQuery *query,
                            const FvSettings *settings, FvError *error);
