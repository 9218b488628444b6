/* Messages, exits and signals of the command. Any thread may call these. */
#pragma once

#include "clients/c/fovea.h"

/* One line on standard error, with control characters made harmless. */
__attribute__((format(printf, 1, 2))) void fv_say(const char *format, ...);
__attribute__((format(printf, 2, 3))) _Noreturn void fv_quit(int status, const char *format, ...);

/* A line on a terminal, such as a progress bar, which the next line replaces. */
__attribute__((format(printf, 1, 2))) void fv_show_status(const char *format, ...);
void fv_clear_status(void);

/* These end the process for lack of memory. The caller frees the text. */
void *fv_must(void *memory);
__attribute__((format(printf, 1, 2))) char *fv_text(const char *format, ...);

/* From now on SIGINT, SIGTERM and SIGHUP stop the requests, so that no draft of a file is left. */
void fv_catch_signals(void);
bool fv_is_interrupted(void *unused);
/* Dies of the signal that came, if one did, as the shell expects. */
void fv_pass_on_signal(void);

/* Writes a reply to standard output, and gives the exit status. */
int fv_print_reply(const FvReply *reply);
