/* The few characters that a chart's axes need, so that the daemon depends on no font file. */
#pragma once

#include "core/base.h"

enum { FV_DIGIT_HEIGHT = 10 };

typedef struct {
    char character;
    int advance, width;
    int top;           /* its first row, from the baseline */
    const char *cover; /* a hexadecimal digit for each pixel, row by row */
} FvGlyph;

/* A space stands in for any that it lacks. */
const FvGlyph *fv_glyph(char character);
