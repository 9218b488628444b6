/* Barriers and warp-wide functions: the points at which one CUDA thread gives way to the next. */
#pragma once

#include <stdint.h>
#include <string.h>

namespace shim
{

/* Says what went wrong, and in which thread of which kernel, and aborts. */
[[noreturn]] void fault(const char *format, ...) __attribute__((format(printf, 1, 2)));

struct Votes {
    int yes, all;
};

/* Computes one lane's result from the values of the lanes in `members`. */
using Combine = uint64_t (*)(const uint64_t *values, unsigned members, int argument);

Votes meet_block(bool vote, const char *file, int line);
uint64_t meet_warp(unsigned mask, Combine combine, uint64_t value, int argument);
void give_way(); /* lets every other thread of the block run as far as it can */
int lane();

uint64_t pick_lane(const uint64_t *values, unsigned members, int source);
uint64_t true_lanes(const uint64_t *values, unsigned members, int argument);
uint64_t lanes_equal_to(const uint64_t *values, unsigned members, int source);

template <typename To, typename From> inline To bits_as(From from)
{
    To to{};
    memcpy(&to, &from, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
    return to;
}

/* The unary plus promotes small integers, as the toolkit's overloads do. */
template <typename T> inline auto shuffle(unsigned mask, T value, int source)
{
    return bits_as<decltype(+value)>(meet_warp(mask, pick_lane, bits_as<uint64_t>(+value), source));
}

template <typename T, T (*fold)(T, T)>
uint64_t fold_lanes(const uint64_t *values, unsigned members, int /*argument*/)
{
    T total = (T)values[__builtin_ctz(members)];
    while (members &= members - 1)
        total = fold(total, (T)values[__builtin_ctz(members)]);
    return (uint64_t)total;
}

} // namespace shim

#define SHIM_CALLER const char *file = __builtin_FILE(), int line = __builtin_LINE()

inline void __syncthreads(SHIM_CALLER)
{
    shim::meet_block(false, file, line);
}

inline int __syncthreads_count(int predicate, SHIM_CALLER)
{
    return shim::meet_block(predicate, file, line).yes;
}

inline int __syncthreads_or(int predicate, SHIM_CALLER)
{
    return shim::meet_block(predicate, file, line).yes > 0;
}

inline int __syncthreads_and(int predicate, SHIM_CALLER)
{
    shim::Votes votes = shim::meet_block(predicate, file, line);
    return votes.yes == votes.all;
}

#undef SHIM_CALLER

inline void __syncwarp(unsigned mask = ~0u)
{
    shim::meet_warp(mask, nullptr, 0, 0);
}

/* The least that the device promises: no other lane happens to be in step with this one. */
inline unsigned __activemask()
{
    return 1u << shim::lane();
}

inline unsigned __ballot_sync(unsigned mask, int predicate)
{
    return (unsigned)shim::meet_warp(mask, shim::true_lanes, predicate != 0, 0);
}

inline int __any_sync(unsigned mask, int predicate)
{
    return __ballot_sync(mask, predicate) != 0;
}

inline int __all_sync(unsigned mask, int predicate)
{
    return __ballot_sync(mask, !predicate) == 0;
}

template <typename T> inline unsigned __match_any_sync(unsigned mask, T value)
{
    uint64_t bits = shim::bits_as<uint64_t>(value);
    return (unsigned)shim::meet_warp(mask, shim::lanes_equal_to, bits, shim::lane());
}

template <typename T> inline unsigned __match_all_sync(unsigned mask, T value, int *all_equal)
{
    unsigned equal = __match_any_sync(mask, value);
    *all_equal = equal == __ballot_sync(mask, 1);
    return *all_equal ? mask : 0;
}

template <typename T> inline auto __shfl_sync(unsigned mask, T value, int source, int width = 32)
{
    return shim::shuffle(mask, value, (shim::lane() & -width) | (source & (width - 1)));
}

template <typename T>
inline auto __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32)
{
    int own = shim::lane(), source = own - (int)(delta % 32);
    return shim::shuffle(mask, value, source < (own & -width) ? own : source);
}

template <typename T>
inline auto __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32)
{
    int own = shim::lane(), source = own + (int)(delta % 32);
    return shim::shuffle(mask, value, source > (own | (width - 1)) ? own : source);
}

template <typename T> inline auto __shfl_xor_sync(unsigned mask, T value, int bits, int width = 32)
{
    int own = shim::lane(), source = own ^ (bits & 31);
    return shim::shuffle(mask, value, source > (own | (width - 1)) ? own : source);
}

#define SHIM_REDUCTION(name, T, formula)                                                  \
    inline T shim_fold_##name(T a, T b)                                                   \
    {                                                                                     \
        return formula;                                                                   \
    }                                                                                     \
    inline T __reduce_##name##_sync(unsigned mask, T value)                               \
    {                                                                                     \
        return (T)shim::meet_warp(mask, shim::fold_lanes<T, shim_fold_##name>, value, 0); \
    }

SHIM_REDUCTION(add, int, (int)((unsigned)a + (unsigned)b))
SHIM_REDUCTION(min, int, a < b ? a : b)
SHIM_REDUCTION(max, int, a > b ? a : b)
SHIM_REDUCTION(add, unsigned, a + b)
SHIM_REDUCTION(min, unsigned, a < b ? a : b)
SHIM_REDUCTION(max, unsigned, a > b ? a : b)
SHIM_REDUCTION(and, unsigned, (a & b))
SHIM_REDUCTION(or, unsigned, a | b)
SHIM_REDUCTION(xor, unsigned, a ^ b)
#undef SHIM_REDUCTION

[[noreturn]] inline void __trap()
{
    shim::fault("the kernel trapped");
}
