/* POST /v1/graph/ALGORITHM: a graph in, and a value for each vertex out. Once its order is read, it
 * goes the way of a run. */
#include "server/http/query.h"
#include "server/http/routes.h"
#include "server/http/run.h"
#include "server/stages/kind.h"

void fv_check_graph(FvRequest *request)
{
    FvQuery query;
    if (fv_query_read(request, &query) &&
        fv_graph_kind.parse(&request->job.spec, request->rest, &query, NULL,
                            request->service->settings, &request->error))
        fv_run_check_entry(request);
}
