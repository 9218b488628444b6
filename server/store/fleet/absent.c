/* What stands in for the files whose libraries the build did not find. */
#include "server/store/fleet/blob_store.h"
#include "server/store/fleet/redis.h"

#ifndef FOVEA_HIREDIS
const FvRedisClient *fv_redis_load(FvError *error)
{
    fv_fail(error, FV_UNSUPPORTED,
            "The setting broker needs hiredis, and this build has none. Install libhiredis-dev, "
            "and build again.");
    return NULL;
}
#endif

#ifndef FOVEA_HIREDIS_SSL
FvTlsStart *fv_tls_load(const char *ca_file, FvError *error)
{
    (void)ca_file;
    fv_fail(error, FV_UNSUPPORTED,
            "rediss:// needs hiredis 1.0 or later with hiredis_ssl, and this build has none. Build "
            "with that and OpenSSL 3, or use redis:// on a private network or through a tunnel.");
    return NULL;
}
#endif

#ifndef FOVEA_LIBCURL
FvBlobStore *fv_bucket_open(const FvSettings *settings, FvError *error)
{
    (void)settings;
    fv_fail(error, FV_UNSUPPORTED,
            "The setting blobs needs libcurl 7.86 or later, and this build has none. Install "
            "libcurl4-openssl-dev, and build again.");
    return NULL;
}
#endif
