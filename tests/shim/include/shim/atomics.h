/* Integer atomics, fences and cache hints. Only one CUDA thread runs at a time, so plain code does.
 * There are no float atomics, since their order would change the result. */
#pragma once

#include "shim/collectives.h"

#include <type_traits>

namespace shim
{

/* Keeps an argument from taking part in template deduction. */
template <typename T> using Same = std::common_type_t<T>;

template <typename T> inline T replace(T *at, Same<T> value)
{
    static_assert(std::is_integral_v<T> && sizeof(T) >= 4, "atomics take 32- or 64-bit integers");
    T old = *at;
    *at = value;
    return old;
}

} // namespace shim

/* Those that settle races give way first, so that threads do lose them and have to try again. */
#define SHIM_ATOMIC(name, contended, formula)                               \
    template <typename T> inline T name(T *at, shim::Same<T> value)         \
    {                                                                       \
        if (contended)                                                      \
            shim::give_way();                                               \
        [[maybe_unused]] T old = *at;                                       \
        return shim::replace(at, (T)(formula));                             \
    }                                                                       \
    template <typename T> inline T name##_block(T *at, shim::Same<T> value) \
    {                                                                       \
        return name(at, value);                                             \
    }

SHIM_ATOMIC(atomicAdd, false, (uint64_t)old + (uint64_t)value)
SHIM_ATOMIC(atomicSub, false, (uint64_t)old - (uint64_t)value)
SHIM_ATOMIC(atomicAnd, false, (old & value))
SHIM_ATOMIC(atomicOr, false, old | value)
SHIM_ATOMIC(atomicXor, false, old ^ value)
SHIM_ATOMIC(atomicInc, false, old >= value ? 0 : old + 1)
SHIM_ATOMIC(atomicDec, false, old == 0 || old > value ? value : old - 1)
SHIM_ATOMIC(atomicMin, true, old < value ? old : value)
SHIM_ATOMIC(atomicMax, true, old > value ? old : value)
SHIM_ATOMIC(atomicExch, true, value)
#undef SHIM_ATOMIC

template <typename T> inline T atomicCAS(T *at, shim::Same<T> expected, shim::Same<T> value)
{
    shim::give_way();
    return shim::replace(at, *at == expected ? value : *at);
}

/* A loop that waits for another thread of its block must call one of these, or it never ends. */
inline void __nanosleep(unsigned /*nanoseconds*/)
{
    shim::give_way();
}

inline void __threadfence()
{
    shim::give_way();
}

inline void __threadfence_block()
{
    shim::give_way();
}

inline void __threadfence_system()
{
    shim::give_way();
}

#define SHIM_LOAD(name)                              \
    template <typename T> inline T name(const T *at) \
    {                                                \
        return *at;                                  \
    }
#define SHIM_STORE(name)                                               \
    template <typename T> inline void name(T *at, shim::Same<T> value) \
    {                                                                  \
        *at = value;                                                   \
    }

SHIM_LOAD(__ldg)
SHIM_LOAD(__ldca)
SHIM_LOAD(__ldcg)
SHIM_LOAD(__ldcs)
SHIM_LOAD(__ldcv)
SHIM_STORE(__stcg)
SHIM_STORE(__stcs)
SHIM_STORE(__stwt)
#undef SHIM_LOAD
#undef SHIM_STORE
