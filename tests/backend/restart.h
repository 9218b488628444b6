/* Goes on after a case that crashes, hangs or poisons the CUDA context: prints the case, and runs
 * the program afresh from the next primitive. */
#pragma once

#include <stdbool.h>

void prepare_restart(int argc, char **argv);

/* The texts must stay until watch_nothing. `next_primitive` is NULL at the last. */
void watch_case(const char *title, const char *notes, const char *next_primitive);
void watch_run(const char *name); /* who is at fault from now on */
void watch_nothing(void);

_Noreturn void restart(const char *reason);
bool was_restarted(void);
