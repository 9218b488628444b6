/* A fiber: a call with a stack of its own, which can pause and be resumed. Several take turns on
 * one thread, so none may hold a lock while it pauses. */
#pragma once

#include "core/base.h"

FV_BEGIN_C

typedef struct FvFiber FvFiber;

/* Each resume after `run` has returned calls it anew. NULL without memory. */
FvFiber *fv_fiber_create(void (*run)(void *context), void *context);
void fv_fiber_destroy(FvFiber *fiber); /* not while `run` is paused */

/* Returns once the fiber pauses, or `run` returns. */
void fv_fiber_resume(FvFiber *fiber);
/* From within the fiber. */
void fv_fiber_pause(FvFiber *fiber);

FV_END_C
