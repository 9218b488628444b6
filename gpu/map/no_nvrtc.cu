/* Built in place of nvrtc.cu where the toolkit cannot serve it. Every map is then interpreted. */
#include "gpu/map/jit.cuh"

int compiler_version()
{
    return 0;
}

MapKernel compile_map(const GpuDevice * /*device*/, const char * /*source*/)
{
    return nullptr;
}
