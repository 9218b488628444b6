/* Preloaded, it kills the process at the rename that KILL_BEFORE or KILL_AFTER counts, from 1. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static void kill_if(const char *variable, long count)
{
    const char *text = getenv(variable);
    if (text && strtol(text, NULL, 10) == count)
        raise(SIGKILL);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved */
__attribute__((visibility("default"))) int rename(const char *from, const char *to)
{
    static long count;
    kill_if("KILL_BEFORE", ++count);
    int result = renameat(AT_FDCWD, from, AT_FDCWD, to);
    kill_if("KILL_AFTER", count);
    return result;
}
