/* What the front ends for a site's originals have in common. */
#pragma once

#include "server/http/request.h"

/* Answers with the result of the request's job spec on this original, from the result cache if it
 * can. `path` is decoded, and `query` is empty or "?TEXT" for an HTTP origin; neither need outlast
 * the call. `recipe` is a digest of all in the request that decided the spec, but for Accept. */
void fv_serve_original(FvRequest *request, const FvOrigin *source, const char *path,
                       const char *query, FvDigest recipe);

/* Gives the steps of "STEPS[?QUERY]", and adds the options that `query` lacks. Those last until the
 * caller frees the steps. */
char *fv_preset_split(const char *preset, FvQuery *query, FvError *error);
/* Refuses presets that no request could use. */
bool fv_presets_check(const FvSettings *settings, FvError *error);

#define FV_SOURCES_PREFIX "/v1/sources/"

/* Reads the job's spec from the decoded path after that prefix and from the query, which it uses
 * up. Gives the source, or refuses the request. */
const FvOrigin *fv_read_source_url(FvRequest *request, const char *rest, FvQuery *query);
