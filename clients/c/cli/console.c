#include "clients/c/cli/console.h"

#include "clients/c/cli/command.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static atomic_int caught;
static atomic_bool has_status;

void fv_clear_status(void)
{
    if (atomic_exchange(&has_status, false))
        fputs("\r\033[K", stderr);
}

void fv_show_status(const char *format, ...)
{
    fv_clear_status();
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    has_status = true;
}

__attribute__((format(printf, 1, 0))) static void say_list(const char *format, va_list arguments)
{
    char line[8192];
    vsnprintf(line, sizeof line, format, arguments);
    for (char *at = line; *at; at++)
        if ((unsigned char)*at < ' ' || *at == 127)
            *at = '?';
    fv_clear_status();
    fprintf(stderr, "fovea: %s\n", line);
}

void fv_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_list(format, arguments);
    va_end(arguments);
}

void fv_quit(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_list(format, arguments);
    va_end(arguments);
    fflush(NULL);
    _exit(status); /* other threads may be inside libcurl, whose exit handlers must not run */
}

void *fv_must(void *memory)
{
    if (!memory)
        fv_quit(EXIT_FAILURE, "Out of memory.");
    return memory;
}

char *fv_text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return fv_must(length < 0 ? NULL : text);
}

static void note_signal(int number)
{
    caught = number;
}

void fv_catch_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESETHAND}, old;
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN) /* nohup */
            sigaction(numbers[i], &action, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

bool fv_is_interrupted(void *unused)
{
    (void)unused;
    return caught != 0;
}

void fv_pass_on_signal(void)
{
    if (caught)
        raise(caught);
}

int fv_print_reply(const FvReply *reply)
{
    const char *type = reply->media_type ? reply->media_type : "";
    bool is_text = strstr(type, "json") || strncmp(type, "text/", 5) == 0;
    if (!is_text && isatty(STDOUT_FILENO)) {
        fv_say("The result is not text. Name a file with -o, or pipe it.");
        return FV_EXIT_USAGE;
    }
    signal(SIGPIPE, SIG_DFL);
    fwrite(reply->data, 1, reply->size, stdout);
    if (is_text && reply->size > 0 && reply->data[reply->size - 1] != '\n')
        putchar('\n');
    if (fflush(stdout) == 0 && !ferror(stdout))
        return EXIT_SUCCESS;
    fv_say("Cannot write the result: %s.", strerror(errno));
    return EXIT_FAILURE;
}
