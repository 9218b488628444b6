/* The daemon's life: start, signals, drain and stop. For the main thread. */
#pragma once

#include "server/settings/settings.h"

/* True if it ended because it was asked to. */
bool fv_serve(const FvSettings *settings, FvError *error);
