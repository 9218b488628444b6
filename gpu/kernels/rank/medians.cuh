/* The medians of square windows that lie one above the other, from their sorted rows.
 *
 * The rows that a few windows all share are merged once. An element of that list which has more
 * than half a window on either side can be nobody's median, so only the middle is kept. Then each
 * half of the windows merges in the further rows that it shares, and so on down to single ones. */
#pragma once

#include "gpu/kernels/rank/sorted.cuh"

/* The median of two lists together, the first of which is longer by one. */
template <typename T, int COUNT>
DEVICE T median_of(const Sorted<T, COUNT + 1> &a, const Sorted<T, COUNT> &b)
{
    /* Each way to take COUNT + 1 from their fronts ends at or above it, and one way ends on it. */
    T least = a.at[COUNT];
#pragma unroll
    for (int i = 0; i < COUNT; i++)
        least = lesser(least, greater(a.at[i], b.at[COUNT - 1 - i]));
    return least;
}

/* What can still be the median, when UNSEEN samples of the window are yet to come. */
template <int UNSEEN, typename T, int LENGTH> DEVICE auto candidates(const Sorted<T, LENGTH> &list)
{
    constexpr int KEPT = FV_MIN(UNSEEN + 1, LENGTH);
    return slice<(LENGTH - KEPT) / 2, KEPT>(list);
}

/* `shared` holds the candidates from rows[WINDOWS - 1] to rows[SIDE - 1]. */
template <int WINDOWS, typename T, int SIDE, int LENGTH>
DEVICE void narrow_down(T *medians, const Sorted<T, LENGTH> &shared, const Sorted<T, SIDE> *rows)
{
    if constexpr (WINDOWS == 2) {
        medians[0] = median_of(shared, rows[0]);
        medians[1] = median_of(shared, rows[SIDE]);
    } else {
        constexpr int HALF = WINDOWS / 2, UNSEEN = (HALF - 1) * SIDE;
        auto upper = candidates<UNSEEN>(merge(shared, merge_all<HALF>(rows + HALF - 1)));
        narrow_down<HALF>(medians, upper, rows);
        auto lower = candidates<UNSEEN>(merge(shared, merge_all<HALF>(rows + SIDE)));
        narrow_down<HALF>(medians + HALF, lower, rows + HALF);
    }
}

/* COUNT is a multiple of 4, and there are COUNT + SIDE - 1 rows. */
template <typename T, int COUNT, int SIDE>
DEVICE void stacked_medians(T (&medians)[COUNT], const Sorted<T, SIDE> *rows)
{
    constexpr int WINDOWS = SIDE <= 5 ? 2 : 4;
#pragma unroll
    for (int i = 0; i < COUNT; i += WINDOWS) {
        auto shared = merge_all<SIDE - WINDOWS + 1>(rows + i + WINDOWS - 1);
        narrow_down<WINDOWS>(medians + i, candidates<(WINDOWS - 1) * SIDE>(shared), rows + i);
    }
}
