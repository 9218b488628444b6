#include "server/common/embedded.h"

#include <string.h>

static const FvEmbedded files[] = {
#include <embedded_rows.inc>
};

const FvEmbedded *fv_embedded(const char *name)
{
    for (int i = 0; i < FV_COUNT(files); i++)
        if (strcmp(files[i].name, name) == 0)
            return &files[i];
    return NULL;
}
