/* The table of routes, and the handlers that it names. */
#pragma once

#include "server/http/request.h"

/* Sets the request's `route` and `rest`, or refuses it. */
bool fv_route(FvRequest *request);

/* run.c */
FvHandler fv_check_run, fv_answer_run;

/* about.c */
FvHandler fv_answer_index, fv_answer_ops, fv_answer_device, fv_answer_metrics, fv_answer_health,
    fv_answer_ready;
