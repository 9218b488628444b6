#include "clients/c/cli/catalog.h"

#include "clients/c/cli/console.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_WIDTH = 80, NAME_WIDTH = 16 };

static FvReply get(const FvCommand *command, const char *path)
{
    FvClient *client = fv_must(fv_client_open(&command->client));
    FvReply reply;
    if (!fv_client_request(client, "GET", path, NULL, &reply))
        fv_quit(EXIT_FAILURE, "%s", reply.detail);
    fv_client_close(client);
    return reply;
}

static int print_path(const FvCommand *command, const char *path)
{
    FvReply reply = get(command, path);
    int status = fv_print_reply(&reply);
    fv_reply_free(&reply);
    return status;
}

static json_t *load_ops(const FvCommand *command)
{
    FvReply reply = get(command, "/v1/ops");
    json_t *catalog = json_loadb(reply.data, reply.size, 0, NULL);
    json_t *ops = json_incref(json_object_get(catalog, "ops"));
    json_decref(catalog);
    fv_reply_free(&reply);
    if (!json_is_array(ops))
        fv_quit(EXIT_FAILURE, "That server is not Fovea. Check FOVEA_URL.");
    return ops;
}

static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static json_t *find_op(const json_t *ops, const char *step)
{
    size_t length = strcspn(step, ":");
    for (size_t i = 0; i < json_array_size(ops); i++) {
        const char *name = text_at(json_array_get(ops, i), "name");
        if (strlen(name) == length && strncmp(name, step, length) == 0)
            return json_array_get(ops, i);
    }
    return NULL;
}

bool fv_catalog_measures(const FvCommand *command, const char *steps)
{
    json_t *ops = load_ops(command);
    const char *slash = strrchr(steps, '/');
    bool measures =
        json_is_true(json_object_get(find_op(ops, slash ? slash + 1 : steps), "measures"));
    json_decref(ops);
    return measures;
}

/* The cursor is already at `indent`. */
static void print_wrapped(const char *text, int indent)
{
    for (int column = indent; *text; text += strspn(text, " ")) {
        int length = (int)strcspn(text, " ");
        if (column > indent && column + 1 + length > LINE_WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        column += printf("%s%.*s", column > indent ? " " : "", length, text);
        text += length;
    }
    putchar('\n');
}

static void print_value(const char *before, const json_t *value)
{
    if (json_is_number(value))
        printf("%s%.10g", before, json_number_value(value));
    else if (json_is_boolean(value))
        printf("%s%s", before, json_is_true(value) ? "true" : "false");
    else if (json_is_string(value))
        printf("%s%s", before, json_string_value(value));
}

static void print_param(const json_t *param)
{
    const json_t *choices = json_object_get(param, "choices");
    printf("  %s: %s", text_at(param, "name"), choices ? "" : text_at(param, "type"));
    for (size_t i = 0; i < json_array_size(choices); i++)
        print_value(i ? "|" : "", json_array_get(choices, i));
    print_value(", ", json_object_get(param, "min"));
    print_value(" to ", json_object_get(param, "max"));
    print_value("; default ", json_object_get(param, "default"));
    printf("%s\n      ", json_is_true(json_object_get(param, "required")) ? "; required" : "");
    print_wrapped(text_at(param, "help"), 6);
}

static void print_op(const json_t *op)
{
    const json_t *params = json_object_get(op, "params");
    const json_t *examples = json_object_get(op, "examples");
    print_wrapped(text_at(op, "summary"), 0);
    fputs(json_array_size(params) ? "\nParameters:\n" : "", stdout);
    for (size_t i = 0; i < json_array_size(params); i++)
        print_param(json_array_get(params, i));
    fputs(json_array_size(examples) ? "\nExamples:\n" : "", stdout);
    for (size_t i = 0; i < json_array_size(examples); i++) {
        print_value("  fovea run ", json_array_get(examples, i));
        puts(json_is_true(json_object_get(op, "measures")) ? " in.jpg" : " in.jpg -o out.png");
    }
}

static void print_names(const json_t *entries)
{
    for (size_t i = 0; i < json_array_size(entries); i++)
        puts(text_at(json_array_get(entries, i), "name"));
}

/* All, or those with `word` in their family, name or summary. Gives how many. */
static int print_list(const json_t *ops, const char *word)
{
    const char *family = "";
    int count = 0;
    for (size_t i = 0; i < json_array_size(ops); i++) {
        const json_t *op = json_array_get(ops, i);
        if (!strcasestr(text_at(op, "family"), word) && !strcasestr(text_at(op, "name"), word) &&
            !strcasestr(text_at(op, "summary"), word))
            continue;
        if (strcmp(family, text_at(op, "family")) != 0) {
            family = text_at(op, "family");
            printf("%s%s\n", count ? "\n" : "", family);
        }
        printf("  %-*s ", NAME_WIDTH - 3, text_at(op, "name"));
        print_wrapped(text_at(op, "summary"), NAME_WIDTH);
        count++;
    }
    return count;
}

int fv_command_ops(FvCommand *command)
{
    if (command->word_count > 1)
        fv_quit(FV_EXIT_USAGE, "ops takes one name, or one word to look for.");
    if (command->json)
        return print_path(command, "/v1/ops");
    const char *word = command->word_count ? command->words[0] : "";
    json_t *ops = load_ops(command), *op = find_op(ops, word);
    if (command->names)
        print_names(*word ? json_object_get(op, "params") : ops);
    else if (op)
        print_op(op);
    else if (print_list(ops, word) == 0)
        fv_quit(EXIT_FAILURE, "No step has '%s' in its name or summary. See fovea ops.", word);
    json_decref(ops);
    return EXIT_SUCCESS;
}

int fv_command_device(FvCommand *command)
{
    if (command->word_count > 0)
        fv_quit(FV_EXIT_USAGE, "device takes no arguments.");
    return print_path(command, "/v1/device");
}
