/* From a parameter's text to its field in the struct of arguments. Images are not handled here. */
#pragma once

#include "ops/op.h"

/* Stores the default, or the mark of absence. */
void fv_value_preset(const FvParam *param, void *field);
/* May write into `text`. A list's values are allocated, also after a failure. */
bool fv_value_parse(const FvParam *param, char *text, void *field, FvError *error);
void fv_value_free(const FvParam *param, void *field);
