#include "server/http/request.h"

#include <stdarg.h>
#include <string.h>

const char *fv_header(const FvRequest *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

bool fv_method_is(const FvRequest *request, const char *method)
{
    return strcmp(request->method, method) == 0;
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
    request->visit->deadline = 0;
    MHD_suspend_connection(request->connection);
}

void fv_resume(void *request)
{
    MHD_resume_connection(((FvRequest *)request)->connection);
}

bool fv_is_abandoned(void *request)
{
    return fv_visit_has_hung_up(((FvRequest *)request)->visit);
}

void fv_allow_time(FvRequest *request, double since, size_t bytes)
{
    const FvSettings *settings = request->service->settings;
    request->visit->deadline =
        since + settings->client_timeout + (double)bytes / (double)settings->min_rate;
}
