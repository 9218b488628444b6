/* Ends a process whose shutdown hangs, as in a driver or a job that cannot be stopped. */
#pragma once

#include "core/error.h"

/* Starts a thread, which ends the process `seconds` after fv_exit_timer_arm, or once a SIGTERM or a
 * SIGINT has been pending for that long. The caller has blocked those. */
bool fv_exit_timer_start(double seconds, FvError *error);
/* Starts the time anew, and sets the exit status. */
void fv_exit_timer_arm(int status);
