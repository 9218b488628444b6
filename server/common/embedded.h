/* Files that are built into the program; embed.cmake lists them. Any thread may read them. */
#pragma once

#include "core/base.h"

typedef struct {
    const char *name;
    FvBytes content;
    const char *etag; /* 32 hexadecimal digits */
} FvEmbedded;

/* NULL if there is none of that name. */
const FvEmbedded *fv_embedded(const char *name);
