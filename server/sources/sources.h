/* The sources that the settings name: folders, HTTP origins and S3 buckets, which hold a site's
 * originals. They do not change once open, and any thread may use them. */
#pragma once

#include "server/common/budget.h"
#include "server/sources/origin.h"
#include "server/sources/path.h"

#include <stdatomic.h>

typedef struct FvSources FvSources;

/* Opens each folder, and contacts no origin. Originals count in `budget`, as uploads do. */
FvSources *fv_sources_open(const FvSettings *settings, FvBudget budget, FvError *error);
void fv_sources_close(FvSources *sources); /* takes NULL */

/* NULL if none has that name. */
const FvOrigin *fv_sources_find(const FvSources *sources, const char *name);
/* The source under which a percent-encoded URL lies, and the decoded rest; or NULL. */
const FvOrigin *fv_sources_resolve(const FvSources *sources, const char *url,
                                   char path[FV_MAX_PATH]);
/* Of the fetch pool of each, in the order of the settings. */
int fv_sources_threads(const FvSources *sources, int index);

typedef struct {
    uint64_t fetches, bytes, failures;
} FvSourcesUsage;

FvSourcesUsage fv_sources_usage(const FvSources *sources);
