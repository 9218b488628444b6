/* Replies. One that cannot be made, for want of memory, drops the connection. */
#pragma once

#include "server/common/json.h"
#include "server/http/request.h"

/* A reply in the making. The functions take one whose making has failed. */
typedef struct {
    struct MHD_Response *response;
    size_t size;
} FvReply;

FvReply fv_reply_empty(void);
/* For a 304, which states the size of the body that it leaves out. */
FvReply fv_reply_without_body(size_t size);
/* The bytes must last until the request ends. */
FvReply fv_reply_of(FvBytes body, const char *media_type);
/* These two take over their argument, which may be NULL. */
FvReply fv_reply_of_text(char *text, const char *media_type);
FvReply fv_reply_of_json(json_t *document);

void fv_reply_header(FvReply reply, const char *name, const char *value);
/* Adds the headers that every reply has. A GET's conditions can turn a 200 into a 304, or fail the
 * request. */
void fv_reply_send(FvRequest *request, int status, FvReply reply);
/* A 200 that caches may keep for so long, but not beyond the end of its signature. */
void fv_reply_send_cacheable(FvRequest *request, FvReply reply, bool is_public, int64_t seconds);

void fv_reply_json(FvRequest *request, json_t *document);
/* The request's error, as RFC 9457 has it. */
void fv_reply_problem(FvRequest *request);
