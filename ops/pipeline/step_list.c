#include "ops/pipeline/step_list.h"

#include <stdlib.h>
#include <string.h>

char *fv_step_trim(char *text)
{
    if (!text)
        return NULL;
    const char *start = text + strspn(text, FV_STEP_SPACES);
    size_t length = strlen(start);
    while (length > 0 && strchr(FV_STEP_SPACES, start[length - 1]))
        length--;
    memmove(text, start, length);
    text[length] = '\0';
    return text;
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
        return fv_out_of_memory(error);
    list->items = items;
    items[list->count] = (FvStepSpec){.op = fv_step_trim(strdup(op))};
    return items[list->count++].op || fv_out_of_memory(error);
}

bool fv_step_list_set(FvStepList *list, const char *key, const char *value, FvError *error)
{
    FvStepSpec *step = &list->items[list->count - 1];
    FvStepArgument *arguments = grown(step->arguments, step->argument_count, sizeof *arguments);
    if (!arguments)
        return fv_out_of_memory(error);
    step->arguments = arguments;
    FvStepArgument *added = &arguments[step->argument_count++];
    *added = (FvStepArgument){fv_step_trim(strdup(key)), value ? strdup(value) : NULL};
    return (added->key && (added->value || !value)) || fv_out_of_memory(error);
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
