/* For any operation that has a threshold at two levels. */
#pragma once

#include "core/error.h"

/* Refuses the parameter low if it is over high. */
bool fv_check_levels(double low, double high, FvError *error);
