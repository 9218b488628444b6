#include "server/http/body.h"

#include "server/common/text.h"

#include <string.h>

#define FIRST_CHUNKED_ROOM FV_MIB

bool fv_body_is_chunked(const FvRequest *request)
{
    return fv_header(request, MHD_HTTP_HEADER_TRANSFER_ENCODING) != NULL;
}

static size_t largest_body(const FvService *service)
{
    return FV_MIN(service->settings->max_body, service->upload_limit);
}

static bool check_size(FvRequest *request, size_t size)
{
    const FvService *service = request->service;
    if (size > service->settings->max_body)
        return fv_fail(&request->error, FV_TOO_LARGE,
                       "The body is larger than max-body, which is %s. Send a smaller file, or "
                       "raise that setting.",
                       fv_size_text(service->settings->max_body).text);
    if (size > service->upload_limit)
        return fv_fail(&request->error, FV_TOO_LARGE,
                       "The body is larger than the %s that the setting 'memory' leaves for "
                       "uploads. Send a smaller file, or raise that setting.",
                       fv_size_text(service->upload_limit).text);
    return true;
}

static bool make_room(FvRequest *request, size_t capacity)
{
    FvService *service = request->service;
    size_t more = capacity - request->budgeted, used = service->upload_bytes;
    do {
        if (used + more > service->upload_limit)
            return fv_refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE,
                             "Other uploads take all the memory that is set aside for them. Try "
                             "again shortly.");
    } while (!atomic_compare_exchange_weak(&service->upload_bytes, &used, used + more));
    request->budgeted = capacity;
    return fv_buffer_reserve(&request->body, capacity, &request->error);
}

bool fv_body_expect(FvRequest *request)
{
    const char *encoding = fv_header(request, MHD_HTTP_HEADER_CONTENT_ENCODING);
    if (encoding && strcasecmp(encoding, "identity") != 0)
        return fv_fail(&request->error, FV_UNSUPPORTED,
                       "Send the file as it is, without a Content-Encoding.");
    if (!check_size(request, request->declared))
        return false;
    return !request->route->check || request->declared == 0 ||
           make_room(request, request->declared);
}

void fv_body_append(FvRequest *request, const char *piece, size_t size)
{
    if (!request->route->check)
        return;
    size_t needed = request->body.size + size;
    if (needed > request->budgeted) {
        size_t ample = FV_MAX(2 * needed, FIRST_CHUNKED_ROOM);
        if (!check_size(request, needed) ||
            !make_room(request, FV_MIN(ample, largest_body(request->service)))) {
            fv_body_free(request);
            return;
        }
    }
    fv_buffer_append(&request->body, piece, size, &request->error);
}

FvBytes fv_body(const FvRequest *request)
{
    static const uint8_t nothing[1];
    return (FvBytes){request->body.data ? request->body.data : nothing, request->body.size};
}

void fv_body_free(FvRequest *request)
{
    fv_buffer_free(&request->body);
    if (request->budgeted > 0)
        request->service->upload_bytes -= request->budgeted;
    request->budgeted = 0;
}
