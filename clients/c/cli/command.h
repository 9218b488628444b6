/* The fovea command: its command line, and what its parts share. Nothing in a Command changes once
 * it is parsed, so any thread may read it. */
#pragma once

#include "clients/c/fovea.h"

#include <stdio.h>

enum { FV_EXIT_USAGE = 2, FV_MAX_PARTS = 63, FV_MAX_JOBS = 256 };

#define FV_STDIN "/dev/stdin"

typedef struct {
    char **words; /* what is left without the options */
    int word_count;
    FvClientOptions client;
    const char *output, *format, *key_file;
    char query[4096]; /* with `format` */
    FvUpload parts[FV_MAX_PARTS];
    int part_count;
    int jobs;
    bool force, in_place, verbose, quiet, json, names;
} FvCommand;

/* Ends the process on --help, --version or a mistake. */
void fv_command_parse(FvCommand *command, int argc, char **argv);
void fv_command_add_query(FvCommand *command, const char *key, const char *value);
void fv_command_add_part(FvCommand *command, const char *name, const char *path);

/* The subcommands give the exit status. */
int fv_command_run(FvCommand *command);
int fv_command_graph(FvCommand *command);
int fv_command_sign(FvCommand *command);
int fv_command_ops(FvCommand *command);
int fv_command_device(FvCommand *command);
