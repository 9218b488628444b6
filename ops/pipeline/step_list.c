#include "ops/pipeline/step_list.h"

#include <stdlib.h>
#include <string.h>

#define SPACES " \t\r\n"

bool fv_fail_for_step_memory(FvError *error)
{
    return fv_fail(error, FV_OUT_OF_MEMORY, "There is no memory left to read the steps.");
}

/* Without white space at its ends, as in "width=8, height=6" or a line read from a file. */
static char *copy_trimmed(const char *text)
{
    text += strspn(text, SPACES);
    size_t length = strlen(text);
    while (length > 0 && strchr(SPACES, text[length - 1]))
        length--;
    return strndup(text, length);
}

/* With room for one more. It doubles whenever the count reaches a power of two. */
static void *grown(void *items, int count, size_t size)
{
    return count & (count - 1) ? items : realloc(items, FV_MAX(2 * count, 1) * size);
}

bool fv_step_list_add(FvStepList *list, const char *op, FvError *error)
{
    FvStepSpec *items = grown(list->items, list->count, sizeof *items);
    if (!items)
        return fv_fail_for_step_memory(error);
    list->items = items;
    items[list->count] = (FvStepSpec){.op = copy_trimmed(op)};
    return items[list->count++].op || fv_fail_for_step_memory(error);
}

bool fv_step_list_set(FvStepList *list, const char *key, const char *value, FvError *error)
{
    FvStepSpec *step = &list->items[list->count - 1];
    FvStepArgument *arguments = grown(step->arguments, step->argument_count, sizeof *arguments);
    if (!arguments)
        return fv_fail_for_step_memory(error);
    step->arguments = arguments;
    FvStepArgument *added = &arguments[step->argument_count++];
    *added = (FvStepArgument){copy_trimmed(key), value ? copy_trimmed(value) : NULL};
    return (added->key && (added->value || !value)) || fv_fail_for_step_memory(error);
}

void fv_step_list_free(FvStepList *list)
{
    for (int i = 0; i < list->count; i++) {
        FvStepSpec *step = &list->items[i];
        for (int j = 0; j < step->argument_count; j++) {
            free(step->arguments[j].key);
            free(step->arguments[j].value);
        }
        free(step->arguments);
        free(step->op);
    }
    free(list->items);
}
