/* The CPU back end: every primitive on a pool of threads and vector instructions. */
#pragma once

#include "backend/backend.h"

FV_BEGIN_C

/* With the widest instructions that this processor has. */
const FvBackend *fv_cpu_backend(void);

/* With only those that every processor of its family has, so that tests reach both. */
const FvBackend *fv_cpu_baseline_backend(void);

FV_END_C
