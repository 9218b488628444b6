/* The files of a job: its image, and the parts that its steps name, each from the request's body or
 * from an origin. Failures go to job->error. */
#pragma once

#include "server/request/multipart.h"
#include "server/stages/job.h"

/* Splits the body if it is a form, and refuses one that lacks the image. Else `form` is empty. */
bool fv_inputs_read_form(const FvJobSpec *spec, FvForm *form, FvError *error);

/* Sets job->needs_fetch if some must come from an origin. */
bool fv_inputs_find(FvJob *job);
/* Names the part in the job's error, unless it is the image. Returns false. */
bool fv_inputs_blame(FvJob *job, int index);
/* Reads their headers. With page=all it is called for each job->page, and drops the page before. */
bool fv_inputs_open(FvJob *job);
/* A part's, or the image's where the request lacks that part. */
const FvInput *fv_inputs_get(const FvJob *job, int part);
/* Whether the image comes from the image cache, or goes there. */
bool fv_inputs_use_cache(const FvJob *job);
/* The most host memory that decoding them all holds at once. */
size_t fv_inputs_host_bytes(const FvJob *job);
bool fv_inputs_decode(FvJob *job);
/* Sets the run's `parts` and `reduction`. `is_unchecked` is as for fv_input_load_unchecked. */
void fv_inputs_load(FvJob *job, FvExec *x, FvPlanRun *run, bool is_unchecked);
void fv_inputs_close(FvJob *job);
