/* What stands in for remote.c where the build did not find libcurl. */
#include "server/sources/kind.h"

#ifndef FOVEA_LIBCURL
static bool refuse(FvNamedSource *source, FvError *error)
{
    return fv_fail(error, FV_UNSUPPORTED,
                   "The source '%s' needs libcurl 7.86 or later, and this build has none. Install "
                   "libcurl4-openssl-dev, and build again.",
                   source->name);
}

static void close_nothing(FvNamedSource *source)
{
    (void)source;
}

const FvSourceKind fv_remote_kind = {.open = refuse, .close = close_nothing};
#endif
