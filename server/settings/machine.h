/* The defaults that depend on the machine. */
#pragma once

#include "server/settings/settings.h"

/* Fills in the threads, the memory and the folders, where they were left out. */
void fv_settings_fit_machine(FvSettings *settings);
