#include "server/openapi/pieces.h"
#include "server/openapi/tables.h"
#include "server/request/graph_request.h"

#include <stdio.h>

static json_t *describe(const FvGraphParam *row)
{
    json_t *parameter = fv_openapi_parameter(&row->param);
    if (row->is_id)
        fv_json_set(&parameter, "schema", fv_openapi_ref("schemas", "VertexId"));
    return parameter;
}

static bool add_algorithm(json_t *paths, FvAlgorithm algorithm)
{
    json_t *parameters = json_array();
    for (int i = 0; i < fv_graph_param_count; i++)
        if (fv_graph_params[i].algorithms >> algorithm & 1)
            fv_json_push(&parameters, describe(&fv_graph_params[i]));
    char path[64], id[64];
    snprintf(path, sizeof path, "/v1/graph/%s", fv_algorithm_names[algorithm]);
    snprintf(id, sizeof id, "graph_%s", fv_algorithm_names[algorithm]);
    json_t *item = fv_openapi_post(id, "graphs", fv_graph_summaries[algorithm], parameters,
                                   fv_openapi_ref("requestBodies", "Graph"), "GraphResult");
    return json_object_set_new(paths, path, item) == 0;
}

bool fv_openapi_add_graphs(json_t *document)
{
    for (FvAlgorithm algorithm = 0; algorithm < FV_ALGORITHMS; algorithm++)
        if (!add_algorithm(json_object_get(document, "paths"), algorithm))
            return false;
    return true;
}
