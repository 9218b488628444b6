/* The models of the color spaces last used, by the bytes that declare them. Any thread may call.
 * Each client has its own, since its helper made them, and its files may have taken that over. */
#pragma once

#include "core/color_space.h"

/* A copy for the caller to free, or NULL. */
FvColorModel *fv_model_cache_find(const char *client, FvBytes key);
void fv_model_cache_insert(const char *client, FvBytes key, const FvColorModel *model);
