#include "clients/c/cli/command.h"
#include "clients/c/cli/console.h"

#include <string.h>

static const struct {
    const char *name;
    int (*run)(FvCommand *command);
} subcommands[] = {
    {"run", fv_command_run}, {"graph", fv_command_graph},   {"sign", fv_command_sign},
    {"ops", fv_command_ops}, {"device", fv_command_device},
};

int main(int argc, char **argv)
{
    FvCommand command;
    fv_command_parse(&command, argc, argv);
    const char *name = *command.words++;
    command.word_count--;
    for (size_t i = 0; i < sizeof subcommands / sizeof *subcommands; i++) {
        if (strcmp(name, subcommands[i].name) != 0)
            continue;
        fv_catch_signals();
        int status = subcommands[i].run(&command);
        fv_pass_on_signal();
        return status;
    }
    fv_quit(
        FV_EXIT_USAGE,
        "There is no command '%s'. Choose graph, sign, ops, device, or run, as in: fovea run gray "
        "in.jpg -o out.png",
        name);
}
