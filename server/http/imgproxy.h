/* imgproxy's URLs, under the setting imgproxy-prefix: /SIGNATURE/OPTIONS/SOURCE. */
#pragma once

#include "server/http/reply.h"

/* For the request's `imgproxy`, which the caller frees. NULL unless the target, as it came, is
 * under the prefix. */
FvImgproxyUrl *fv_imgproxy_url_copy(const FvSettings *settings, const char *target);
void fv_imgproxy_add_headers(const FvRequest *request, FvReply reply, const char *media_type);

/* Refuses settings with which the prefix would be open to all, or of no use. */
bool fv_imgproxy_check_settings(const FvSettings *settings, FvError *error);
