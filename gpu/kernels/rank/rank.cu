#include "gpu/kernels/rank/rank.cuh"

#include "gpu/kernels/bytes/bytes.cuh"
#include "gpu/kernels/primitives.cuh"
#include "gpu/kernels/two_pass.cuh"
#include "gpu/kernels/wide.cuh"

enum { NARROW_RADIUS = 8 };      /* up to which an extreme is cheaper in one kernel */
enum { LEAST_SORTED_AREA = 25 }; /* under which bisection is cheaper */

static TwoPasses separated(const Ranking &job)
{
    return {job.dst,
            job.src,
            {{}, 2 * job.radius_x + 1, job.radius_x},
            {{}, 2 * job.radius_y + 1, job.radius_y},
            job.border};
}

void gpu_rank(FvStream *s, FvImage dst, FvImage src, int radius_x, int radius_y, int rank,
              FvBorder border)
{
    Ranking job = {dst, src, radius_x, radius_y, rank, border};
    int width = 2 * radius_x + 1, height = 2 * radius_y + 1, last = width * height - 1;
    bool is_wide = FV_MAX(radius_x, radius_y) > NARROW_RADIUS;
    bool is_square_median = rank == last / 2 && radius_x == radius_y && radius_x > 0;
    if (is_square_median && median_on_bytes(s, dst, src, radius_x, border))
        return;
    if (is_wide && (rank == 0 || rank == last))
        fold_wide_windows(s, dst, src, radius_x, radius_y, rank ? FOLD_MAXIMUM : FOLD_MINIMUM,
                          border);
    else if (rank == 0)
        launch_two_passes<Minimum>(s, separated(job));
    else if (rank == last)
        launch_two_passes<Maximum>(s, separated(job));
    else if (is_square_median && radius_x <= LARGEST_NETWORK_RADIUS)
        median_by_network(s, job);
    else if (src.type == FV_U8)
        rank_by_histogram(s, job);
    else if (width * height < LEAST_SORTED_AREA || !rank_by_sorting(s, job))
        rank_by_bisection(s, job);
}
