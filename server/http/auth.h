/* Authentication, rate limits and CORS: who is asking, and whether they may. */
#pragma once

#include "server/http/reply.h"

/* Sets the request's client, or refuses it. */
bool fv_auth_admit(FvRequest *request);
/* For a request that was admitted as public, and turns out to ask for more. */
bool fv_auth_admit_as_client(FvRequest *request);
/* Refuses a source to a client that has shown nothing, where imgproxy-key guards the originals. */
bool fv_auth_check_unsigned_source(FvRequest *request);
/* Refuses `what` to a request that may only show an image. */
bool fv_auth_check_reading(FvRequest *request, const char *what);

/* Whether it is a browser's CORS preflight, and the answer. */
bool fv_is_preflight(const FvRequest *request);
FvHandler fv_answer_preflight;

/* Lets a page from a listed origin read the reply. */
void fv_auth_add_cors_headers(const FvRequest *request, FvReply reply);

/* Refuses origins and hosts in the settings that no request could ever match. */
bool fv_auth_check_settings(const FvSettings *settings, FvError *error);
