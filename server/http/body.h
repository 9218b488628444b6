/* A request's body. It is gathered in the device's host pool, from which the card can copy it as
 * it lies, and counts against the uploads' share of memory. Failures go to the request. */
#pragma once

#include "server/http/request.h"

bool fv_body_is_chunked(const FvRequest *request);

/* Checks the declared length, and makes room for it. */
bool fv_body_expect(FvRequest *request);
void fv_body_append(FvRequest *request, const char *piece, size_t size);
FvBytes fv_body(const FvRequest *request);
void fv_body_free(FvRequest *request);
