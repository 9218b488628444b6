/* The log: lines on standard error, each written whole. Any thread may call it. */
#pragma once

#include "core/base.h"

typedef enum { FV_LOG_ERROR, FV_LOG_WARNING, FV_LOG_NOTICE, FV_LOG_INFO } FvLogLevel;

extern const char *const fv_log_level_names[]; /* ends with NULL */

/* Call it before other threads start. */
void fv_log_open(FvLogLevel level);
bool fv_log_wants(FvLogLevel level);

/* Clients' text must go through fv_append_escaped first. */
void fv_log_line(FvLogLevel level, const char *format, ...) FV_PRINTF(2);
