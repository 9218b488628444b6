/* All that a compiled map's code depends on. Sizes, addresses and constants are not part of it, so
 * one kernel serves a step for every image and for all values of its parameters. */
#pragma once

#include "gpu/map/arguments.cuh"
#include "gpu/runtime/prelude.cuh"

/* As kernel.cuh's Layout. */
struct ImageLayout {
    int8_t type, x_stride, c_stride, unit, phase;
};

/* It has no padding, so equal signatures have equal bytes, up to signature_size. */
struct Signature {
    uint16_t length;
    int8_t rows, channels, image_count;
    ImageLayout images[MAP_IMAGES];
    FvInstruction code[FV_MAP_INSTRUCTIONS];
};

static inline size_t signature_size(const Signature &signature)
{
    return offsetof(Signature, code) + signature.length * sizeof(FvInstruction);
}

/* Also fills in the arguments' images, constants and size. False for what only the interpreter
 * takes: doubles, views that are transposed, and outputs with gaps between their samples. */
bool write_signature(Signature *signature, MapArguments *arguments, FvImage dst, const FvMap *map);

/* CUDA source with the kernel `map`, from malloc; NULL without memory. */
char *write_source(const Signature &signature);
