/* A failure as RFC 9457 has it, for a reply now or for a stored job's later. */
#pragma once

#include "core/error.h"
#include "server/common/json.h"

#define FV_PROBLEM_TYPE "application/problem+json"

int fv_http_status(FvStatus status);
json_t *fv_problem(const FvError *error, int http_status);
