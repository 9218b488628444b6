/* The inner loop of every linear and min/max filter: one thread slides a window of taps along a
 * line of staged samples, for a run of neighboring outputs. The samples pass through a ring of
 * registers, so each costs one load for RUN uses, with no kernel compiled for a tap count. */
#pragma once

#include "gpu/runtime/prelude.cuh"

enum { RUN = 16, TAP_GROUP = 4 };

/* A fold says what a tap does to a total. Weights are aligned to 16 bytes and padded to a whole
 * group; the padding is read but never used, so a NaN spreads no further than the window. */
struct WeightedSum {
    static constexpr float start = 0;
    static constexpr bool is_weighted = true;
    DEVICE float add(float total, float weight, float sample)
    {
        return fmaf(weight, sample, total);
    }
};

struct Minimum {
    static constexpr float start = NAN; /* which fminf passes over */
    static constexpr bool is_weighted = false;
    DEVICE float add(float total, float /*weight*/, float sample)
    {
        return fminf(total, sample);
    }
};

struct Maximum {
    static constexpr float start = NAN;
    static constexpr bool is_weighted = false;
    DEVICE float add(float total, float /*weight*/, float sample)
    {
        return fmaxf(total, sample);
    }
};

struct alignas(16) TapGroup {
    float at[TAP_GROUP];
};

template <typename Fold> DEVICE void begin_run(float (&totals)[RUN])
{
#pragma unroll
    for (float &total : totals)
        total = Fold::start;
}

/* Folds samples[(i + k) * stride] for each k under `count` into totals[i]. */
template <typename Fold>
DEVICE void slide(float (&totals)[RUN], const float *samples, int stride, const TapGroup *weights,
                  int count)
{
    float ring[RUN];
#pragma unroll
    for (int i = 0; i < RUN - 1; i++)
        ring[i] = samples[i * stride];
    samples += (RUN - 1) * stride;

    auto tap = [&](int phase, float weight) {
        ring[(phase + RUN - 1) % RUN] = samples[phase * stride];
#pragma unroll
        for (int i = 0; i < RUN; i++)
            totals[i] = Fold::add(totals[i], weight, ring[(phase + i) % RUN]);
    };
    for (; count > 0; samples += RUN * stride) {
        /* No early exit: the compiler would share it among the phases, and spill the ring. */
#pragma unroll
        for (int phase = 0; phase < RUN; phase += TAP_GROUP, count -= TAP_GROUP) {
            if (count <= 0)
                continue;
            TapGroup group = Fold::is_weighted ? *weights++ : TapGroup();
            if (count >= TAP_GROUP) {
#pragma unroll
                for (int k = 0; k < TAP_GROUP; k++)
                    tap(phase + k, group.at[k]);
            } else {
#pragma unroll
                for (int k = 0; k < TAP_GROUP - 1; k++)
                    if (k < count)
                        tap(phase + k, group.at[k]);
            }
        }
    }
}

/* How many groups `slide` reads for this many taps. */
constexpr __host__ __device__ int groups_for(int taps)
{
    return FV_DIV_UP(taps, TAP_GROUP);
}
