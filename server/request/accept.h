/* Content negotiation by the Accept header (RFC 9110, section 12.5.1). `accept` may be NULL, which
 * accepts every type. */
#pragma once

#include "server/request/job_spec.h"

/* Whether it lists this very type, with a weight above 0. */
bool fv_accept_names(const char *accept, const char *media_type);

/* For format=auto. Where a wildcard leaves several formats, it only sets `acceptable`.
 * Otherwise that has the chosen format, and those to fall back on. */
void fv_accept_negotiate(const char *accept, bool prefers_avif, FvOutputOptions *options);

/* Whether only another of the acceptable formats can hold the result. */
bool fv_accept_is_too_long(const FvOutputOptions *options, FvImage result);
/* Chooses from `acceptable`, once a dry run has given `result` in the format `usual`. */
FvFormat fv_accept_choose(const FvOutputOptions *options, FvFormat input, FvFormat usual,
                          FvImage result);

/* Settles the format of a result for a web page, where the request has left it open: the original's
 * if browsers show that, else JPEG for a photo and PNG for the rest. */
void fv_accept_choose_for_web(FvOutputOptions *options, const FvHeader *original);

/* For an animation: settles on a format that keeps it one, if the options allow any. */
bool fv_accept_choose_animated(FvOutputOptions *options, FvFormat input);

/* The quality on AVIF's scale that looks like this one on JPEG's and WebP's. 0 stays 0. */
int fv_accept_avif_quality(int quality);

FvBundleForm fv_accept_bundle(const char *accept);
