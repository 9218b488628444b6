/* Decides who is asking, and whether they may. */
#pragma once

#include "server/http/reply.h"

/* Sets the request's client, or refuses it. */
bool fv_guard_admit(FvRequest *request);

/* Whether a browser is asking leave for a request from another origin, and the answer. */
bool fv_is_preflight(const FvRequest *request);
FvHandler fv_answer_preflight;

/* Lets a page from a listed origin read the reply. */
void fv_guard_add_headers(const FvRequest *request, FvReply reply);

/* Refuses origins and hosts in the settings that no request could ever match. */
bool fv_guard_check_settings(const FvSettings *settings, FvError *error);
