/* The GPU's primitives: gpu_NAME for each member of the tables in backend/families. */
#pragma once

#include "gpu/runtime/prelude.cuh"

#include <type_traits>

#define GPU_PRIMITIVE(family, name) \
    std::remove_pointer_t<decltype(FvPrimitives().family.name)> gpu_##name;
FV_PRIMITIVES(GPU_PRIMITIVE)

size_t gpu_scratch(const FvCall *call);
