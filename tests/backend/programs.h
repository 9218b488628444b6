/* Writes code for the `map` primitive, without core/map/program.h's compiler. */
#pragma once

#include "tests/backend/case.h"

/* About `length` random instructions over the map's inputs, which hold noise; with none, a copy of
 * the first input. In place, that input is the output. Returns how far apart the results of two
 * right back ends can be. */
double write_random_program(Case *c, FvMap *map, int channels, int length, bool in_place);

/* Each formula of the first input's three channels; if asked, only those that round alike
 * everywhere. Returns how many channels that makes. */
int write_every_formula(FvMap *map, bool only_exact);

void note_program(Case *c, const FvMap *map);
