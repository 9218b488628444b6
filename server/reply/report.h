/* A job's findings as JSON. The texts are for the caller to free, and NULL without memory. */
#pragma once

#include "codec/codec.h"
#include "ops/plan.h"
#include "server/reply/page_label.h"

/* What a reply says of its files, beside the steps' findings. */
typedef struct {
    const char *warning; /* static, with nothing to escape; or NULL */
    FvScaling scaling;
    FvYesNo has_alpha;             /* for an array, which cannot say so itself */
    FvAxes axes;                   /* likewise */
    double voxel[FV_SPATIAL_AXES]; /* of such a stack, or zeros */
    int quality;                   /* that max_bytes left, or 0 */
    double rate;                   /* of a signal, or 0 */
    double bin_width;              /* in hertz, where its samples are frequencies; or 0 */
    size_t clipped;                /* samples of sound */
} FvFileNotes;

typedef struct {
    size_t text, scratch; /* the second only while the first is written */
    size_t values;        /* a signal's, in host memory */
} FvReportBytes;

/* The most memory that a report takes, given a dry run's result and findings. */
FvReportBytes fv_report_bytes(const FvLineage *lineage, FvImage result, const FvFindings *findings);

/* An output's JSON. A result that has values is interleaved, in host memory. */
char *fv_report_all(const FvPlan *plan, const FvLineage *lineage, FvPageLabel page, FvImage result,
                    const FvFindings *findings, FvFileNotes notes);
/* The lineage's scalars in one object, in ASCII. Of two with one name, the later stays. */
char *fv_report_scalars(const FvLineage *lineage, const FvFindings *findings, FvFileNotes notes);
