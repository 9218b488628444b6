/* The CPU back end: every primitive on a pool of threads and vector instructions. */
#pragma once

#include "core/backend.h"

FV_BEGIN_C

const FvBackend *fv_cpu_backend(void);

FV_END_C
