/* A request's body. It is gathered in the device's host pool, from which the GPU can copy it as it
 * lies, and counts against the uploads' share of memory. Failures go to the request.
 *
 * Headers get no memory. The first bytes get room for the declared length, so that nothing is
 * copied twice. When memory is short, an upload that is not about to fill its room loses the empty
 * part, and from then on grows with what arrives. */
#pragma once

#include "server/http/request.h"

bool fv_body_is_chunked(const FvRequest *request);

/* Checks the declared length against the limits, and the memory that is free now. */
bool fv_body_expect(FvRequest *request);
void fv_body_append(FvRequest *request, const char *piece, size_t size);
/* After the last piece. From then on the bytes stay where they are. */
void fv_body_complete(FvRequest *request);
FvBytes fv_body(const FvRequest *request);
void fv_body_free(FvRequest *request);
