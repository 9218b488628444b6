/* Checks on grids of pixels that need one back end only. Each prints what is wrong. */
#pragma once

#include "core/stream.h"

bool pixels_act_as_their_edges(FvStream *stream);
bool a_deadline_stops_a_long_search(FvStream *stream);
