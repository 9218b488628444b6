#include "tests/backend/restart.h"

#include "core/base.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_ARGUMENTS = 64, SECONDS_FOR_A_CASE = 60 };

static const char restarted_variable[] = "CHECK_PRIMITIVES_RESTARTED";

static const char *arguments[MAX_ARGUMENTS + 3];
static int argument_count;
static bool restarted;
static const char *volatile watched_title, *volatile watched_notes, *volatile resume_at;
static const char *volatile watched_run = "the checker";

static void say(const char *text)
{
    if (write(STDOUT_FILENO, text, strlen(text)) < 0)
        _exit(1);
}

/* Calls only what a signal handler may. */
void restart(const char *reason)
{
    alarm(0);
    const char *title = watched_title ? watched_title : "outside any case";
    const char *parts[] = {"FAILED ", title,       "\n", watched_title ? watched_notes : "",
                           "    in ", watched_run, ": ", reason,
                           "\n"};
    for (int i = 0; i < FV_COUNT(parts); i++)
        say(parts[i]);
    if (watched_title && resume_at && argument_count <= MAX_ARGUMENTS) {
        arguments[argument_count] = "--from";
        arguments[argument_count + 1] = resume_at;
        execv("/proc/self/exe", (char **)arguments);
    }
    _exit(1);
}

static void on_signal(int number)
{
    restart(number == SIGALRM   ? "it did not end within a minute"
            : number == SIGABRT ? "it aborted"
                                : "it crashed");
}

void prepare_restart(int argc, char **argv)
{
    restarted = getenv(restarted_variable) != NULL;
    setenv(restarted_variable, "1", 1);
    argument_count = argc;
    memcpy(arguments, argv, FV_MIN(argc, MAX_ARGUMENTS) * sizeof *argv);

    /* A fiber of the shim that overflows its stack has none left for the handler. */
    static char stack[1 << 16];
    stack_t present;
    if (sigaltstack(NULL, &present) == 0 && present.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);

    static const int signals[] = {SIGALRM, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_NODEFER | SA_ONSTACK}, old;
    /* A sanitizer's own handler says more than ours. */
    for (int i = 0; i < FV_COUNT(signals); i++)
        if (sigaction(signals[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(signals[i], &action, NULL);
}

void watch_case(const char *title, const char *notes, const char *next_primitive)
{
    watched_notes = notes;
    resume_at = next_primitive;
    watched_title = title;
    alarm(SECONDS_FOR_A_CASE);
}

void watch_run(const char *name)
{
    watched_run = name;
}

void watch_nothing(void)
{
    alarm(0);
    watched_title = NULL;
}

bool was_restarted(void)
{
    return restarted;
}
