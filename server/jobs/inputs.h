/* The files of a job: its image, and the parts that its steps name, each from the order's body or
 * from the store. Failures go to job->error. */
#pragma once

#include "server/jobs/job.h"

/* Finds the files, and reads their headers. */
bool fv_inputs_open(FvJob *job);
/* The most host memory that decoding them all holds at once. */
size_t fv_inputs_host_bytes(const FvJob *job);
bool fv_inputs_decode(FvJob *job);
/* Sets the run's `input`, `reduction` and `parts`. */
void fv_inputs_load(FvJob *job, FvExec *x, FvRun *run);
void fv_inputs_close(FvJob *job);
