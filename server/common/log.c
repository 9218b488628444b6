#include "server/common/log.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <syslog.h>
#include <time.h>
#include <unistd.h>

const char *const fv_log_level_names[] = {"error", "warning", "notice", "info", NULL};

static FvLogLevel threshold = FV_LOG_INFO;
static bool to_journal;

void fv_log_open(FvLogLevel level)
{
    threshold = level;
    const char *journal = getenv("JOURNAL_STREAM");
    struct stat file;
    if (!journal || fstat(STDERR_FILENO, &file) != 0)
        return;
    char ours[48];
    snprintf(ours, sizeof ours, "%ju:%ju", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino);
    to_journal = strcmp(journal, ours) == 0;
}

bool fv_log_wants(FvLogLevel level)
{
    return level <= threshold;
}

/* The journal keeps the time itself, and takes the level as a number. */
static size_t write_prefix(char *line, size_t size, FvLogLevel level)
{
    if (to_journal)
        return snprintf(line, size, "<%d>", LOG_ERR + (int)level);
    /* gmtime_r takes a lock that all threads share. */
    static _Thread_local time_t second;
    static _Thread_local char date[32];
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    if (now.tv_sec != second)
        strftime(date, sizeof date, "%FT%T", gmtime_r(&now.tv_sec, &(struct tm){0}));
    second = now.tv_sec;
    return snprintf(line, size, "%s.%03ldZ %s ", date, now.tv_nsec / 1000000,
                    fv_log_level_names[level]);
}

void fv_log_line(FvLogLevel level, const char *format, ...)
{
    if (!fv_log_wants(level))
        return;
    char line[PIPE_BUF]; /* the most that a pipe takes without mixing threads' lines */
    size_t length = write_prefix(line, sizeof line, level);
    va_list arguments;
    va_start(arguments, format);
    length += vsnprintf(line + length, sizeof line - length, format, arguments);
    va_end(arguments);
    length = FV_MIN(length, sizeof line - 1);
    line[length++] = '\n';
    if (write(STDERR_FILENO, line, length) < 0)
        return; /* there is nowhere left to say so */
}
