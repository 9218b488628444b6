/* What the routes that run a job while the client waits have in common. */
#pragma once

#include "server/http/reply.h"

/* Reads the job's spec from these steps and the request's query. */
bool fv_run_read_spec(FvRequest *request, const char *steps);
/* Refuses the request if its job would not get into the queue. */
bool fv_run_check_room(FvRequest *request);
/* Pauses the request until its job is done, or refuses it. The job may have a `share`, or a `done`
 * and an `abandoned`, of its own. */
void fv_run_submit(FvRequest *request, FvHandler *next);
/* For `next`. False, with the request failed, if the job has. */
bool fv_run_succeeded(FvRequest *request);
FvReply fv_run_reply(const FvRequest *request);
