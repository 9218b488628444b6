/* Union-find over an image's pixels, whose links point to earlier ones in raster order. */
#pragma once

#include "gpu/kernels/prefix_sum.cuh"
#include "gpu/runtime/launch.cuh"

struct Forest {
    int *links;
    int width, count;
};

/* Shortens the path as it goes, which is safe beside other threads since links only move back. */
DEVICE int root_of(int *links, int i)
{
    volatile int *fresh = links;
    /* Node 0 is always a root. It is not read, since most paths may end there. */
    for (int parent = i ? fresh[i] : 0; parent != i;) {
        int grandparent = parent ? fresh[parent] : 0;
        if (grandparent != parent)
            atomicMin(links + i, grandparent);
        i = parent;
        parent = grandparent;
    }
    return i;
}

DEVICE void unite(int *links, int a, int b)
{
    for (;;) {
        a = root_of(links, a);
        b = root_of(links, b);
        int later = max(a, b), earlier = min(a, b);
        if (a == b || atomicCAS(links + later, later, earlier) == later)
            return;
    }
}

/* Numbers the trees from 1 into planar I32, with 0 where a link is -1, and counts them in one F64.
 */
void gpu_number_trees(FvStream *s, FvImage dst, FvImage count, Forest forest);
