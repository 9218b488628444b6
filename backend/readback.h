/* How small results and a step's findings get from the back end to the host. */
#pragma once

#include "core/exec.h"

FV_BEGIN_C

/* Waits, and gives the samples of a small image as planar doubles until the scope ends. NULL in a
 * dry run or after a failure: then go on as the costliest data would have you. */
const double *fv_read(FvExec *x, FvImage image);

/* Records a finding of the present step from planar F64 values in the back end's memory, or from
 * one that the host knows. A list may be a row or a column of a larger table. */
void fv_report(FvExec *x, const char *name, FvFindingType type, FvFindingForm form, FvImage values);

/* As fv_report for several windows of one planar table, which cross to the host in one copy. */
typedef struct {
    const char *name;
    FvFindingType type;
    FvFindingForm form;
    FvImage values;
} FvReport;
void fv_report_parts(FvExec *x, FvImage table, const FvReport *parts, int count);

void fv_report_value(FvExec *x, const char *name, FvFindingType type, double value);
void fv_report_text(FvExec *x, const char *name, const char *text);
/* Returns the room for the records' values, for the caller to fill; NULL unless the run is live. */
double *fv_report_records(FvExec *x, const char *name, const FvField *fields, int field_count,
                          int count);
/* Records with a field of FV_FOUND_POINTS, from interleaved rows of F64 in the back end's memory.
 * Returns the room likewise, which holds them after fv_wait. */
double *fv_report_polygons(FvExec *x, const char *name, const FvField *fields, FvImage records,
                           FvImage points);

FV_END_C
