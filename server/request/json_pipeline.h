/* Reads a JSON pipeline, which docs/pipelines.md describes, into a spec. */
#pragma once

#include "server/request/job_spec.h"

#define FV_MAX_PIPELINE_BYTES (256 * FV_KIB)

/* Gives a spec that has no plan yet the one in its body: the part "pipeline" of a form, or the
 * body itself. It scans the whole body, so it is not for an HTTP thread. */
bool fv_json_pipeline_read(FvJobSpec *spec, FvPool *pool, FvError *error);
