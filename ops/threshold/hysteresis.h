/* A threshold at two levels, for any operation that needs one. */
#pragma once

#include "ops/common/components.h"

/* Refuses the parameter low if it is over high. */
bool fv_check_levels(double low, double high, FvError *error);

/* A step's result of `like`'s size: 1 in each connected set of values over `low` that has one over
 * `high`, and 0 elsewhere. */
FvImage fv_hysteresis(FvProgram *p, FvImage like, FvValue value, double low, double high,
                      FvConnectivity connectivity);
