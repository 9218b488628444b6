/* Steps as a request names them, not yet checked. Each front end, such as a URL's text or JSON,
 * fills a list, and fv_pipeline_build checks it. A zeroed list is empty. */
#pragma once

#include "ops/pipeline.h"

typedef struct {
    char *key, *value; /* no value where the key stood alone */
} FvStepArgument;

typedef struct {
    char *op;
    FvStepArgument *arguments;
    int argument_count;
    /* For a step that no family lists: its operation, and its arguments but for its parameters. */
    const FvOpDef *unlisted;
    const void *args;
} FvStepSpec;

typedef struct {
    FvStepSpec *items;
    int count;
} FvStepList;

/* These copy their texts, and fail only without memory. The second adds to the last step. */
bool fv_step_list_add(FvStepList *list, const char *op, FvError *error);
bool fv_step_list_set(FvStepList *list, const char *key, const char *value, FvError *error);
/* Adds the steps of STEP[/STEP...], where a step is name[:key=value,key=value]. A value may
 * stand in double quotes, within which two stand for one. */
bool fv_step_list_parse(FvStepList *list, const char *text, FvError *error);
void fv_step_list_free(FvStepList *list);

/* Finds the operations, and reads and checks their arguments, whose texts it may write into. */
FvPipeline *fv_pipeline_build(const FvStepSpec *steps, int count, int max_steps, FvError *error);

#define FV_STEP_SPACES " \t\r\n"
/* Takes white space off its ends, as in "width=8, height=6" or a line read from a file. Returns it,
 * and takes NULL. */
char *fv_step_trim(char *text);
