/* Colors as the web writes them: 0xff8800, #f80, either with alpha, or a name of CSS. */
#pragma once

#include "core/error.h"

/* Fills in the list that ops/common/color.h describes, and gives its length, or 0 after a failure.
 * It is the shortest one, so that white leaves a gray image gray and an opaque one opaque. */
int fv_color_parse(const char *parameter, const char *text, double values[4], FvError *error);
