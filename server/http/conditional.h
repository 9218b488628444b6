/* Conditional requests (RFC 9110, section 13). No reply has a Last-Modified, so the headers that
 * compare dates are ignored. */
#pragma once

#include "server/http/request.h"

/* What If-Match and If-None-Match make of a request whose target exists: 304, 412, or 0 to go on.
 * The target's entity tag is request->etag, or none if that is empty. */
int fv_precondition_status(const FvRequest *request);
/* Refuses the request where that is 412. */
bool fv_preconditions_hold(FvRequest *request);

/* An entity tag for a result that `recipe` decides. It carries the result's size, so that a 304 can
 * state the Content-Length, which libmicrohttpd always sends, without computing the result. */
FvHex fv_etag_of_result(FvDigest recipe, size_t size);
/* Sets request->etag and `size` if the request's conditions list such a tag. */
void fv_etag_recognize(FvRequest *request, FvDigest recipe, size_t *size);
