/* A thread takes a whole line. The stacks of neighbors are interleaved, so that they share sectors.
 */
#include "gpu/kernels/primitives.cuh"
#include "gpu/runtime/launch.cuh"

#include "backend/formulas/envelope.h"

enum { THREADS = 64 }; /* there are few lines, and every processor should have some */

static __global__ void take_lines(FvImage image, double step, FvParabola *stacks, size_t lines)
{
    size_t line = thread_in_grid();
    if (line < lines)
        fv_envelope_of_line(&image, line, step, stacks + line, lines);
}

void gpu_lower_envelope(FvStream *s, FvImage image, double step)
{
    size_t lines = (size_t)image.width * image.depth;
    Scratch<FvParabola> stacks(s, fv_pixel_count(image));
    launch(s, take_lines, grid_for(lines, THREADS), image, step, stacks.get(), lines);
}
