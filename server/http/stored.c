#include "server/http/stored.h"

#include <string.h>

bool fv_needs_store(FvRequest *request)
{
    const FvService *service = request->service;
    FvFleet *fleet = fv_fleet_of(service->context.store);
    if (fleet)
        return fv_fleet_is_reachable(fleet, &request->error);
    return service->context.store ||
           fv_refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE,
                     "This daemon keeps no images or jobs. %s", service->store_error.detail);
}

bool fv_name_item(FvRequest *request, FvItemKind kind)
{
    FvItemKey *key = &request->item.key;
    *key = (FvItemKey){.kind = kind, .owner = request->client->owner};
    size_t length = strcspn(request->rest, "/");
    memcpy(key->id.text, request->rest, length == FV_HEX_LENGTH ? length : 0);
    return fv_needs_store(request) &&
           (fv_is_id(key->id.text) ||
            fv_fail(&request->error, FV_NOT_FOUND,
                    "'%.*s' is not an id, which has %d hexadecimal digits.",
                    (int)FV_MIN(length, 64), request->rest, FV_HEX_LENGTH));
}

static void run_io_task(void *context)
{
    FvRequest *request = context;
    request->repeats = false;
    request->work(request);
    if (request->repeats)
        fv_io_pool_defer(request->service->io_pool, &request->io_task, request->item.key.id.text);
    else
        fv_resume(request);
}

void fv_run_on_io_pool(FvRequest *request, FvHandler *work, FvHandler *next)
{
    request->work = work;
    request->io_task = (FvIoTask){.run = run_io_task, .context = request};
    fv_pause(request, next);
    fv_io_pool_post(request->service->io_pool, &request->io_task);
}

void fv_retry_on_io_pool(FvRequest *request)
{
    request->repeats = true;
}

void fv_find_item(FvRequest *request)
{
    fv_store_find(request->service->context.store, &request->item, &request->error);
}

void fv_open_item(FvRequest *request)
{
    fv_find_item(request);
    if (!fv_failed(&request->error) && request->item.state == FV_ITEM_DONE)
        request->file =
            fv_store_open_content(request->service->context.store, &request->item, &request->error);
}

FvReply fv_reply_of_item(FvRequest *request, const char *media_type)
{
    FvReply reply = {MHD_create_response_from_fd64(request->item.size, request->file),
                     request->item.size};
    if (reply.response)
        request->file = -1; /* the response closes it */
    fv_reply_header(reply, MHD_HTTP_HEADER_CONTENT_TYPE, media_type);
    return reply;
}

void fv_reply_locate(FvReply reply, const FvItem *item)
{
    char path[64];
    snprintf(path, sizeof path, "/v1/%s/%s", item->key.kind == FV_ITEM_IMAGE ? "images" : "jobs",
             item->key.id.text);
    fv_reply_header(reply, MHD_HTTP_HEADER_LOCATION, path);
}

void fv_send_no_content(FvRequest *request)
{
    fv_reply_send(request, MHD_HTTP_NO_CONTENT, fv_reply_empty());
}
