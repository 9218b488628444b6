#include "core/findings.h"

#include <stdlib.h>

void fv_findings_free(FvFindings *findings)
{
    for (int i = 0; i < findings->count; i++)
        fv_pool_free(findings->pool, findings->items[i].block);
    free(findings->items);
    *findings = (FvFindings){0};
}
