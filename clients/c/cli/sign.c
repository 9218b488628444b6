/* fovea sign: the signed URL of a file in a source. It asks no daemon. */
#include "clients/c/cli/command.h"
#include "clients/c/cli/console.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static char *read_key(const char *path)
{
    if (!path || !*path)
        fv_quit(FV_EXIT_USAGE, "sign needs the daemon's signing key. Give --key-file, or set "
                               "FOVEA_SIGNING_KEY_FILE.");
    FILE *file = fopen(strcmp(path, "-") == 0 ? FV_STDIN : path, "r");
    char *key = NULL;
    size_t size = 0;
    if (!file || getdelim(&key, &size, '\0', file) < 0)
        fv_quit(EXIT_FAILURE, "Cannot read a key from %s: %s.", path,
                file && feof(file) ? "It is empty" : strerror(errno));
    fclose(file);
    return key;
}

int fv_command_sign(FvCommand *command)
{
    if (command->word_count < 1 || command->word_count > 2)
        fv_quit(FV_EXIT_USAGE, "Name a source's file, and then any steps, as in: fovea sign "
                               "shop/hat.jpg resize:width=640");
    char *key = read_key(command->key_file ? command->key_file : getenv("FOVEA_SIGNING_KEY_FILE"));
    char *steps = command->word_count == 2 ? fv_text("steps=%s", command->words[1]) : NULL;
    const char *query[sizeof command->query / 2 + 2] = {steps}, **end = query + (steps != NULL);
    char *rest = NULL;
    for (char *text = command->query; (*end = strtok_r(text, "&", &rest)); text = NULL)
        end++;
    char *url = fv_source_url(command->words[0], query, key);
    if (!url && errno == EINVAL)
        fv_quit(EXIT_FAILURE, "The key is empty. Give the daemon's signing-key-file.");
    bool is_printed = puts(fv_must(url)) >= 0 && fflush(stdout) == 0;
    free(url);
    free(steps);
    free(key);
    return is_printed ? EXIT_SUCCESS : EXIT_FAILURE;
}
