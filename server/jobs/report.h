/* A job's findings as JSON. The texts are for the caller to free, and NULL without memory. */
#pragma once

#include "ops/pipeline.h"

/* Whether fv_report_all lists the samples of such a result. */
bool fv_report_has_values(FvImage result);
/* The most memory that fv_report_all takes, given a dry run's result and findings. */
size_t fv_report_bytes(FvImage result, const FvFindings *findings);

/* The body of a JSON reply. A result that has values is interleaved, in host memory. */
char *fv_report_all(const FvPipeline *pipeline, FvImage result, const FvFindings *findings);
/* Every step's scalars in one object, in ASCII. Of two with one name, the later stays. */
char *fv_report_scalars(const FvFindings *findings);
