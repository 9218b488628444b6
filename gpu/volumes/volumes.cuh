/* The GPU's primitives for volumes, as backend/volumes/primitives.h describes them. */
#pragma once

#include "gpu/runtime/prelude.cuh"

#include "backend/volumes/primitives.h"

extern const FvVolumePrimitives gpu_volumes;

void gpu_pass_rows(FvStream *s, FvImage spectrum, FvRowPass pass);
void gpu_pass_columns(FvStream *s, FvImage spectrum, FvColumnPass pass);
