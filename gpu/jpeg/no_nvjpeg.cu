/* Takes the place of nvjpeg.cu in a build without nvJPEG's header. */
#include "gpu/jpeg/nvjpeg.cuh"

void gpu_jpeg_open(GpuDevice * /*device*/)
{
}

void gpu_jpeg_close(GpuDevice * /*device*/)
{
}

void gpu_jpeg_close_stream(FvStream * /*s*/)
{
}

void gpu_jpeg_warm_up(GpuDevice * /*device*/)
{
}

int gpu_jpeg_version(const GpuDevice * /*device*/)
{
    return 0;
}

size_t gpu_jpeg_encode(FvStream * /*s*/, FvImage /*src*/, FvJpegSettings /*settings*/)
{
    return 0;
}

void gpu_jpeg_fetch(FvStream * /*s*/, uint8_t * /*file*/, size_t /*size*/)
{
}
