/* The table of routes, and the handlers that it names. */
#pragma once

#include "server/http/request.h"

/* Sets the request's `route` and `rest`, or refuses it. */
bool fv_route(FvRequest *request);
/* The route that a program's request for the path takes, or NULL. */
const FvRoute *fv_route_for(const char *path);

/* run.c */
FvHandler fv_check_run, fv_check_batch, fv_check_graph, fv_answer_run;

/* images.c and sign.c */
FvHandler fv_check_new_image, fv_answer_new_image, fv_answer_image, fv_answer_image_steps;
FvHandler fv_check_sign, fv_answer_sign;

/* sources.c */
FvHandler fv_answer_source;
bool fv_asks_for_public_preset(FvRequest *request);

/* imgproxy.c */
FvHandler fv_answer_imgproxy;
bool fv_has_imgproxy_signature(FvRequest *request);

/* jobs.c; a run that prefers respond-async comes to the first two */
FvHandler fv_check_new_job, fv_answer_new_job;
FvHandler fv_answer_job, fv_answer_job_result, fv_answer_job_events;

/* playground.c */
FvHandler fv_answer_playground, fv_answer_playground_file;
/* Whether a browser asks for a page to show. */
bool fv_is_navigation(const FvRequest *request);

/* about.c */
FvHandler fv_answer_index, fv_answer_ops, fv_answer_openapi, fv_answer_device, fv_answer_metrics,
    fv_answer_health, fv_answer_ready;
