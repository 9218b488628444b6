/* What the routes that use the store have in common. Failures go to the request. */
#pragma once

#include "server/http/reply.h"

bool fv_needs_store(FvRequest *request);
/* Sets the key of the request's item, from the client and the id in the path. */
bool fv_name_item(FvRequest *request, FvItemKind kind);

/* Pauses the request, runs `work` where it may block, and then `next` unless `work` has failed. */
void fv_run_on_io_pool(FvRequest *request, FvHandler *work, FvHandler *next);
/* For `work`: runs it again shortly, or when the item changes, instead of going on to `next`. */
void fv_retry_on_io_pool(FvRequest *request);

/* For `work`. The second also opens the content of an item that is done. */
FvHandler fv_find_item, fv_open_item;
/* Of what fv_open_item has opened. */
FvReply fv_reply_of_item(FvRequest *request, const char *media_type);
void fv_reply_locate(FvReply reply, const FvItem *item);
FvHandler fv_send_no_content;
