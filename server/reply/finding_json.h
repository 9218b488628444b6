/* A finding as a member of a JSON object. It may hold millions of numbers, so it is printed with no
 * tree in between. Any thread may call it. */
#pragma once

#include "core/findings.h"

/* More than the bytes that fv_print_finding writes. */
size_t fv_finding_bound(const FvFinding *finding);

/* Returns the end of the text. NaN and the infinities become null. */
char *fv_print_finding(char *to, const FvFinding *finding);
