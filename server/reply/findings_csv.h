/* A step's findings as CSV. The table is made of the fullest form that the step has:
 *
 *     records    a row for each, and a column for each number in it
 *                (with polygons, a row for each point, after the record's `index`)
 *     tables     a column for each of their rows, such as a histogram's channels, after `index`
 *     lists      a column for each, after `index`
 *     scalars    one row */
#pragma once

#include "core/findings.h"
#include "server/reply/page_label.h"

/* For the caller to free; NULL without memory. A `page` that has a name becomes the first
 * column, and then only page 0 has the header. */
char *fv_findings_as_csv(const FvFindings *findings, int step, FvPageLabel page);
