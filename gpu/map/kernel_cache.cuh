/* A device's compiled maps, and the thread that compiles those that are worth it. Any thread may
 * use it. It keeps a bounded number of kernels for good; once it is full, new maps are interpreted.
 */
#pragma once

#include "gpu/map/jit.cuh"
#include "gpu/map/recipe.cuh"

/* NULL without memory. */
MapShelf *shelf_create(const GpuDevice *device, FvCompiling policy);
void shelf_destroy(MapShelf *shelf); /* takes NULL */

/* False where a map of so many pixels is sure to be interpreted. */
bool shelf_considers(const MapShelf *shelf, size_t pixels);
/* The recipe's kernel. While there is none, the pixels count toward its being compiled. */
MapKernel shelf_find(MapShelf *shelf, const Recipe &recipe, size_t pixels);

int shelf_compiler_version(const MapShelf *shelf); /* 0 where it compiles nothing */
void shelf_describe(MapShelf *shelf, FvDeviceInfo *info);
