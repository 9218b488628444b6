#include "server/log.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

const char *const fv_log_level_names[] = {"error", "warning", "notice", "info", NULL};

static FvLogLevel threshold = FV_LOG_INFO;

void fv_log_set_level(FvLogLevel level)
{
    threshold = level;
}

bool fv_log_wants(FvLogLevel level)
{
    return level <= threshold;
}

void fv_log_line(FvLogLevel level, const char *format, ...)
{
    if (!fv_log_wants(level))
        return;
    struct timespec now;
    struct tm utc;
    clock_gettime(CLOCK_REALTIME, &now);
    gmtime_r(&now.tv_sec, &utc);

    char line[PIPE_BUF]; /* the most that a pipe takes without mixing threads' lines */
    size_t length = strftime(line, sizeof line, "%FT%T", &utc);
    length += snprintf(line + length, sizeof line - length, ".%03ldZ %s ", now.tv_nsec / 1000000,
                       fv_log_level_names[level]);
    va_list arguments;
    va_start(arguments, format);
    length += vsnprintf(line + length, sizeof line - length, format, arguments);
    va_end(arguments);
    length = FV_MIN(length, sizeof line - 1);
    line[length++] = '\n';
    if (write(STDERR_FILENO, line, length) < 0)
        return; /* there is nowhere left to say so */
}
