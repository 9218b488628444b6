/* The sums of cosines that fade a signal toward its ends. */
#pragma once

#include "core/map/program.h"

enum { FV_HANN, FV_HAMMING, FV_BLACKMAN };
extern const char *const fv_window_names[];

/* `shape` is an index into those names. */
FvValue fv_window_weight(FvProgram *p, FvValue position, int length, int shape, bool periodic);
