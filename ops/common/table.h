/* Steps that take each color from a table. */
#pragma once

#include "backend/primitives.h"

/* A step's result that has the alpha of `in` already, and room for this many colors. */
FvImage fv_recolored_result(FvExec *x, FvImage in, int colors);

/* A step's result: the colors of `in` looked up in a row of F32, and its alpha as it is. Either the
 * two have as many colors, or one of them is gray. */
FvImage fv_through_table(FvExec *x, FvImage in, FvImage table, FvDomain domain);

/* Refuses the parameters min and max unless they have values between them. */
bool fv_check_domain(double min, double max, FvError *error);
