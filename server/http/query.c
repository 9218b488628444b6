#include "server/http/query.h"

static enum MHD_Result add_argument(void *owner, enum MHD_ValueKind kind, const char *key,
                                    const char *value)
{
    (void)kind;
    FvQuery *query = owner;
    if (*key && query->count < FV_MAX_QUERY)
        query->items[query->count++] = (FvArgument){key, value ? value : ""};
    return MHD_YES;
}

bool fv_query_read(FvRequest *request, FvQuery *query)
{
    query->count = 0;
    int count =
        MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, add_argument, query);
    if (request->signed_until)
        query->count -= 2; /* `expires` and `signature`, which come last */
    return count <= FV_MAX_QUERY || fv_fail(&request->error, FV_BAD_REQUEST,
                                            "The query has more than %d keys.", FV_MAX_QUERY);
}
