/* The models of the color spaces last used, by the bytes that declare them. Any thread may call. */
#pragma once

#include "core/color_space.h"

/* A copy for the caller to free, or NULL. */
FvColorModel *fv_model_cache_find(FvBytes key);
void fv_model_cache_insert(FvBytes key, const FvColorModel *model);
