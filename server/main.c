#include "codec/sandbox/sandbox.h"
#include "server/doctor/doctor.h"
#include "server/serve.h"

#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2 };

static bool has_flag(char *const *flags, const char *flag)
{
    for (; *flags; flags++)
        if (strcmp(*flags, flag) == 0)
            return true;
    return false;
}

static void print_help(void)
{
    puts("Usage: fovead [SETTING...]\n"
         "       fovead doctor [--json] [SETTING...]   says whether it would serve, and what to "
         "mend\n"
         "       fovead --help | --version\n"
         "\n"
         "Serves image processing over HTTP, on the GPU where there is one:\n"
         "  curl --data-binary @in.jpg localhost:8420/v1/run/gaussian:sigma=3 -o out.png\n"
         "\n"
         "A flag such as --max-queue 8 overrides the variable FOVEA_MAX_QUEUE, which overrides\n"
         "the line 'max-queue = 8' in the file that --config names. Defaults are in brackets.\n");
    fv_settings_print_help(stdout);
}

/* Whether starting again could help, as where a port is taken or the GPU is not there yet. */
static bool may_pass(FvStatus status)
{
    return status != FV_BAD_REQUEST && status != FV_UNUSABLE && status != FV_UNSUPPORTED;
}

static int run(char *const *flags)
{
    FvSettings settings;
    FvError error = {0};
    bool served = fv_settings_read(&settings, flags, &error) && fv_serve(&settings, &error);
    fv_settings_free(&settings);
    if (served)
        return EXIT_SUCCESS;
    fprintf(stderr, "fovead: %s\n", error.detail);
    return may_pass(error.status) ? EXIT_FAILURE : EXIT_USAGE;
}

int main(int argc, char **argv)
{
    char **flags = argv + (argc > 0);
    if (has_flag(flags, "--help") || has_flag(flags, "-h"))
        print_help();
    else if (has_flag(flags, "--version"))
        puts("fovead " FOVEA_VERSION);
    else if (*flags && strcmp(*flags, "doctor") == 0)
        return fv_doctor(flags + 1) ? EXIT_SUCCESS : EXIT_FAILURE;
    else if (*flags && strcmp(*flags, FV_HELPER_ARGUMENT) == 0)
        fv_helper_main();
    else
        return run(flags);
    return EXIT_SUCCESS;
}
