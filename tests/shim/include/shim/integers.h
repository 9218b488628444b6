/* The device's integer functions, and those that work on the bytes or halves of a word. */
#pragma once

#include "shim/floats.h"

#include <stdlib.h>
#include <type_traits>

namespace shim
{

template <typename A, typename B>
using Wider = std::enable_if_t<std::is_integral_v<decltype(A() + B())>, decltype(A() + B())>;

template <typename Part> inline int part(unsigned word, unsigned index)
{
    return (Part)(word >> (8 * sizeof(Part) * index));
}

template <typename Part, typename Formula>
inline unsigned each_part(unsigned a, unsigned b, Formula formula)
{
    unsigned word = 0;
    for (unsigned i = 0; i < 4 / sizeof(Part); i++) {
        auto bits = (std::make_unsigned_t<Part>)formula(part<Part>(a, i), part<Part>(b, i));
        word |= (unsigned)bits << (8 * sizeof(Part) * i);
    }
    return word;
}

/* The parts of `a` times those of `b` from `first` on. */
template <typename A, typename B> inline unsigned dot(unsigned a, unsigned b, unsigned first)
{
    unsigned sum = 0;
    for (unsigned i = 0; i < 4 / sizeof(A); i++)
        sum += part<A>(a, i) * part<B>(b, first + i);
    return sum;
}

inline uint64_t joined(unsigned low, unsigned high)
{
    return (uint64_t)high << 32 | low;
}

} // namespace shim

template <typename A, typename B> constexpr shim::Wider<A, B> min(A a, B b)
{
    using T = shim::Wider<A, B>;
    return (T)a < (T)b ? (T)a : (T)b;
}

template <typename A, typename B> constexpr shim::Wider<A, B> max(A a, B b)
{
    using T = shim::Wider<A, B>;
    return (T)a > (T)b ? (T)a : (T)b;
}

SHIM_FUNCTION(unsigned, umin(unsigned a, unsigned b), min(a, b))
SHIM_FUNCTION(unsigned, umax(unsigned a, unsigned b), max(a, b))
SHIM_FUNCTION(int, __popc(unsigned a), __builtin_popcount(a))
SHIM_FUNCTION(int, __popcll(unsigned long long a), __builtin_popcountll(a))
SHIM_FUNCTION(int, __clz(unsigned a), a ? __builtin_clz(a) : 32)
SHIM_FUNCTION(int, __clzll(unsigned long long a), a ? __builtin_clzll(a) : 64)
SHIM_FUNCTION(int, __ffs(unsigned a), __builtin_ffs((int)a))
SHIM_FUNCTION(int, __ffsll(unsigned long long a), __builtin_ffsll((long long)a))
SHIM_FUNCTION(int, __mulhi(int a, int b), (int)((int64_t)a *b >> 32))
SHIM_FUNCTION(unsigned, __umulhi(unsigned a, unsigned b), (unsigned)((uint64_t)a *b >> 32))
SHIM_FUNCTION(uint64_t, __umul64hi(uint64_t a, uint64_t b), (uint64_t)((__uint128_t)a *b >> 64))
SHIM_FUNCTION(unsigned, __umul24(unsigned a, unsigned b), (a & 0xffffff) * (b & 0xffffff))
SHIM_FUNCTION(unsigned, __sad(int a, int b, unsigned c), (unsigned)max(a, b) - min(a, b) + c)
SHIM_FUNCTION(unsigned, __usad(unsigned a, unsigned b, unsigned c), max(a, b) - min(a, b) + c)

#define SHIM_FUNNEL(name, formula) \
    SHIM_FUNCTION(unsigned, name(unsigned low, unsigned high, unsigned by), (unsigned)(formula))
SHIM_FUNNEL(__funnelshift_l, shim::joined(low, high) << by % 32 >> 32)
SHIM_FUNNEL(__funnelshift_lc, shim::joined(low, high) << min(by, 32u) >> 32)
SHIM_FUNNEL(__funnelshift_r, shim::joined(low, high) >> by % 32)
SHIM_FUNNEL(__funnelshift_rc, shim::joined(low, high) >> min(by, 32u))
#undef SHIM_FUNNEL

inline unsigned __brev(unsigned a)
{
    a = (a & 0x55555555) << 1 | (a >> 1 & 0x55555555);
    a = (a & 0x33333333) << 2 | (a >> 2 & 0x33333333);
    return __builtin_bswap32((a & 0x0f0f0f0f) << 4 | (a >> 4 & 0x0f0f0f0f));
}

SHIM_FUNCTION(unsigned long long, __brevll(unsigned long long a),
              shim::joined(__brev((unsigned)(a >> 32)), __brev((unsigned)a)))

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector)
{
    unsigned word = 0;
    for (int i = 0; i < 4; i++)
        word |= (unsigned)(uint8_t)(shim::joined(low, high) >> 8 * (selector >> 4 * i & 7))
                << 8 * i;
    return word;
}

#define SHIM_DOT(name, T, A, B, first) \
    SHIM_FUNCTION(T, name(T a, T b, T sum), (T)(shim::dot<A, B>(a, b, first) + sum))
SHIM_DOT(__dp4a, unsigned, uint8_t, uint8_t, 0)
SHIM_DOT(__dp4a, int, int8_t, int8_t, 0)
SHIM_DOT(__dp2a_lo, unsigned, uint16_t, uint8_t, 0)
SHIM_DOT(__dp2a_lo, int, int16_t, int8_t, 0)
SHIM_DOT(__dp2a_hi, unsigned, uint16_t, uint8_t, 2)
SHIM_DOT(__dp2a_hi, int, int16_t, int8_t, 2)
#undef SHIM_DOT

#define SHIM_PARTS(name, Type, formula)                                                    \
    inline unsigned name(unsigned first, unsigned second)                                  \
    {                                                                                      \
        using Part = Type;                                                                 \
        return shim::each_part<Part>(first, second, [](int a, int b) { return formula; }); \
    }
#define SHIM_UNSIGNED(name, formula) \
    SHIM_PARTS(name##4, uint8_t, formula) SHIM_PARTS(name##2, uint16_t, formula)
#define SHIM_SIGNED(name, formula) \
    SHIM_PARTS(name##4, int8_t, formula) SHIM_PARTS(name##2, int16_t, formula)
#define SHIM_EITHER(name, formula) SHIM_UNSIGNED(name##u, formula) SHIM_SIGNED(name##s, formula)

SHIM_UNSIGNED(__vadd, a + b)
SHIM_UNSIGNED(__vsub, a - b)
SHIM_UNSIGNED(__vaddus, shim::saturated<Part>(a + b))
SHIM_UNSIGNED(__vsubus, shim::saturated<Part>(a - b))
SHIM_SIGNED(__vaddss, shim::saturated<Part>(a + b))
SHIM_SIGNED(__vsubss, shim::saturated<Part>(a - b))
SHIM_UNSIGNED(__vavgu, (a + b + 1) / 2)
SHIM_UNSIGNED(__vhaddu, (a + b) / 2)
SHIM_UNSIGNED(__vcmpeq, -(a == b))
SHIM_UNSIGNED(__vcmpne, -(a != b))
SHIM_UNSIGNED(__vseteq, a == b)
SHIM_UNSIGNED(__vsetne, a != b)
SHIM_EITHER(__vmin, min(a, b))
SHIM_EITHER(__vmax, max(a, b))
SHIM_EITHER(__vabsdiff, abs(a - b))
SHIM_EITHER(__vcmplt, -(a < b))
SHIM_EITHER(__vcmple, -(a <= b))
SHIM_EITHER(__vcmpgt, -(a > b))
SHIM_EITHER(__vcmpge, -(a >= b))
SHIM_EITHER(__vsetlt, a < b)
SHIM_EITHER(__vsetle, a <= b)
SHIM_EITHER(__vsetgt, a > b)
SHIM_EITHER(__vsetge, a >= b)
#undef SHIM_EITHER
#undef SHIM_SIGNED
#undef SHIM_UNSIGNED
#undef SHIM_PARTS

SHIM_FUNCTION(unsigned, __vabs4(unsigned a), __vabsdiffs4(a, 0))
SHIM_FUNCTION(unsigned, __vabs2(unsigned a), __vabsdiffs2(a, 0))
SHIM_FUNCTION(unsigned, __vneg4(unsigned a), __vsub4(0, a))
SHIM_FUNCTION(unsigned, __vneg2(unsigned a), __vsub2(0, a))
SHIM_FUNCTION(unsigned, __vsadu4(unsigned a, unsigned b),
              __dp4a(__vabsdiffu4(a, b), 0x01010101u, 0u))
SHIM_FUNCTION(unsigned, __vsads4(unsigned a, unsigned b),
              __dp4a(__vabsdiffs4(a, b), 0x01010101u, 0u))
SHIM_FUNCTION(unsigned, __vsadu2(unsigned a, unsigned b),
              __dp2a_lo(__vabsdiffu2(a, b), 0x0101u, 0u))

#define SHIM_OF_THREE(name, T, pick) SHIM_FUNCTION(T, name(T a, T b, T c), pick(pick(a, b), c))
SHIM_OF_THREE(__vimin3_s32, int, min)
SHIM_OF_THREE(__vimax3_s32, int, max)
SHIM_OF_THREE(__vimin3_u32, unsigned, min)
SHIM_OF_THREE(__vimax3_u32, unsigned, max)
SHIM_OF_THREE(__vimin3_s16x2, unsigned, __vmins2)
SHIM_OF_THREE(__vimax3_s16x2, unsigned, __vmaxs2)
SHIM_OF_THREE(__vimin3_u16x2, unsigned, __vminu2)
SHIM_OF_THREE(__vimax3_u16x2, unsigned, __vmaxu2)
#undef SHIM_OF_THREE
