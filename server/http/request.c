#include "server/http/request.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

const char *fv_header(const FvRequest *request, const char *name)
{
    return MHD_lookup_connection_value(request->mhd, MHD_HEADER_KIND, name);
}

typedef struct {
    const char *last;
    char *joined;
} AcceptLines;

static enum MHD_Result join_accept(void *context, enum MHD_ValueKind kind, const char *name,
                                   const char *value)
{
    (void)kind;
    AcceptLines *lines = context;
    char *joined;
    if (strcasecmp(name, MHD_HTTP_HEADER_ACCEPT) != 0)
        return MHD_YES;
    if (!lines->last) {
        lines->last = value;
    } else if (asprintf(&joined, "%s,%s", lines->last, value) >= 0) {
        free(lines->joined);
        lines->last = lines->joined = joined;
    }
    return MHD_YES;
}

const char *fv_accept_header(FvRequest *request)
{
    if (request->accept)
        return request->accept;
    AcceptLines lines = {0};
    MHD_get_connection_values(request->mhd, MHD_HEADER_KIND, join_accept, &lines);
    request->accept = lines.joined;
    return lines.last;
}

bool fv_method_is(const FvRequest *request, const char *method)
{
    return strcmp(request->method, method) == 0;
}

bool fv_method_reads(const FvRequest *request)
{
    return fv_method_is(request, MHD_HTTP_METHOD_GET) ||
           fv_method_is(request, MHD_HTTP_METHOD_HEAD);
}

bool fv_refuse(FvRequest *request, int status, const char *format, ...)
{
    if (fv_failed(&request->error))
        return false;
    request->status = status;
    request->error.status = FV_BAD_REQUEST;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(request->error.detail, sizeof request->error.detail, format, arguments);
    va_end(arguments);
    return false;
}

void fv_pause(FvRequest *request, FvHandler *next)
{
    request->next = next;
    request->paused = true;
    request->connection->deadline = 0;
    MHD_suspend_connection(request->mhd);
}

void fv_resume(void *request)
{
    MHD_resume_connection(((FvRequest *)request)->mhd);
}

bool fv_take_thread(FvRequest *request)
{
    const FvService *service = request->service;
    int alone = 1;
    return service->settings->http_threads > 1 && service->requests == 1 &&
           atomic_compare_exchange_strong(request->thread_load, &alone, 1 + FV_THREAD_IS_TAKEN);
}

void fv_give_thread_back(FvRequest *request)
{
    *request->thread_load -= FV_THREAD_IS_TAKEN;
}

bool fv_is_abandoned(void *request)
{
    return fv_connection_has_hung_up(((FvRequest *)request)->connection);
}

void fv_allow_time(FvRequest *request, double since, size_t bytes)
{
    const FvSettings *settings = request->service->settings;
    request->connection->deadline =
        since + settings->client_timeout + (double)bytes / (double)settings->min_rate;
}

bool fv_query_add(FvQuery *query, FvArgument argument, FvError *error)
{
    if (query->count == FV_MAX_QUERY)
        return fv_fail(error, FV_BAD_REQUEST, "The query has more than %d keys.", FV_MAX_QUERY);
    if (*argument.key)
        query->items[query->count++] =
            (FvArgument){argument.key, argument.value ? argument.value : ""};
    return true;
}

typedef struct {
    FvRequest *request;
    FvQuery *query;
} QueryReader;

static enum MHD_Result add_argument(void *context, enum MHD_ValueKind kind, const char *key,
                                    const char *value)
{
    (void)kind;
    const QueryReader *reader = context;
    if (!reader->request->is_signed ||
        (strcmp(key, "expires") != 0 && strcmp(key, "signature") != 0))
        fv_query_add(reader->query, (FvArgument){key, value}, &reader->request->error);
    return MHD_YES;
}

bool fv_query_read(FvRequest *request, FvQuery *query)
{
    query->count = 0;
    MHD_get_connection_values(request->mhd, MHD_GET_ARGUMENT_KIND, add_argument,
                              &(QueryReader){request, query});
    return !fv_failed(&request->error);
}

bool fv_query_split(char *text, FvQuery *query, FvError *error)
{
    for (char *plus = text; (plus = strchr(plus, '+'));)
        *plus = ' ';
    char *rest = NULL;
    for (char *value = strtok_r(text, "&", &rest); value; value = strtok_r(NULL, "&", &rest)) {
        char *key = strsep(&value, "=");
        MHD_http_unescape(key);
        if (value)
            MHD_http_unescape(value);
        if (!fv_query_add(query, (FvArgument){key, value}, error))
            return false;
    }
    return true;
}
