/* The files of a job: its image, and the parts that its steps name. Failures go to job->error. */
#pragma once

#include "server/jobs/job.h"

/* Finds the files in the order's body, and reads their headers. */
bool fv_inputs_open(FvJob *job);
/* The most host memory that decoding them all holds at once. */
size_t fv_inputs_host_bytes(const FvJob *job);
bool fv_inputs_decode(FvJob *job);
void fv_inputs_close(FvJob *job);
