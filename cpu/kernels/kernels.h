/* The CPU's primitives: fv_cpu_NAME for each member of the tables in backend/families. */
#pragma once

#include "backend/backend.h"
#include "cpu/kernels/rows.h"
#include "cpu/runtime/tiles.h"

#define FV_CPU_PRIMITIVE(family, name) \
    __typeof__(*((FvPrimitives *)0)->family.name) fv_cpu_##name FV_PER_ISA(fv_cpu_##name);
FV_PRIMITIVES(FV_CPU_PRIMITIVE)

/* The product of a box's radii beyond which it takes two passes: its margins outgrow the cache. */
enum { FV_LARGEST_FUSED_BOX = 64 * 64 };

extern const FvPrimitives fv_cpu_primitives FV_PER_ISA(fv_cpu_primitives);
