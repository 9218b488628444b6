/* CUDA's vector types, aligned as on the device, and the variables that place a thread. */
#pragma once

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define SHIM_VECTORS(name, T)                                  \
    struct alignas(2 * sizeof(T)) name##2                      \
    {                                                          \
        T x, y;                                                \
    };                                                         \
    struct name##3                                             \
    {                                                          \
        T x, y, z;                                             \
    };                                                         \
    struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 \
    {                                                          \
        T x, y, z, w;                                          \
    };                                                         \
    constexpr name##2 make_##name##2(T x, T y)                 \
    {                                                          \
        return {x, y};                                         \
    }                                                          \
    constexpr name##3 make_##name##3(T x, T y, T z)            \
    {                                                          \
        return {x, y, z};                                      \
    }                                                          \
    constexpr name##4 make_##name##4(T x, T y, T z, T w)       \
    {                                                          \
        return {x, y, z, w};                                   \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

SHIM_VECTORS(char, signed char)
SHIM_VECTORS(uchar, unsigned char)
SHIM_VECTORS(short, short)
SHIM_VECTORS(ushort, unsigned short)
SHIM_VECTORS(int, int)
SHIM_VECTORS(uint, unsigned)
SHIM_VECTORS(longlong, long long)
SHIM_VECTORS(ulonglong, unsigned long long)
SHIM_VECTORS(float, float)
SHIM_VECTORS(double, double)
#undef SHIM_VECTORS

struct dim3 {
    unsigned x, y, z;

    constexpr dim3(unsigned across = 1, unsigned down = 1, unsigned deep = 1) noexcept
        : x(across), y(down), z(deep)
    {
    }
};

constexpr int warpSize = 32;
extern uint3 threadIdx, blockIdx;
extern dim3 blockDim, gridDim;
