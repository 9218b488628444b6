/* What the daemon says of its operations. A daemon that does not answer ends the process. */
#pragma once

#include "clients/c/cli/command.h"

/* Whether the last of these steps is a measurement, whose reply is JSON. */
bool fv_catalog_measures(const FvCommand *command, const char *steps);
