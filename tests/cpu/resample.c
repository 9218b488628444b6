#include "tests/cpu/rig.h"

typedef struct {
    FvImage src;
    FvSampling x, y;
} Resample;

static double resample(const void *arguments, int x, int y, int c)
{
    const Resample *r = arguments;
    FvFootprint across = fv_footprint(r->x, x, r->src.width),
                down = fv_footprint(r->y, y, r->src.height);
    double sum = 0, weights = 0;
    for (int j = 0; j < down.count; j++) {
        double row_weight = fv_footprint_weight(r->y, down, j);
        for (int i = 0; i < across.count; i++) {
            double weight = row_weight * fv_footprint_weight(r->x, across, i);
            sum += weight * sample_at(r->src, across.first + i, down.first + j, c);
            weights += weight;
        }
    }
    return sum / weights;
}

/* Equal margins would put a center between two samples, where a box may round to either. */
static FvSampling any_sampling(int dst_length, int src_length, FvFilter filter)
{
    double start = random_below(3) ? 0 : random_between(0, src_length / 3.0);
    return (FvSampling){start, (src_length - 1.7 * start) / dst_length, filter};
}

static void check_resample(int index)
{
    FvImage src = any_view(any_shape());
    FvImage shape = fv_resized(src, PICK(1, 7, 64, 1 + random_below(2 * src.width)),
                               PICK(1, 9, 100, 1 + random_below(2 * src.height)));
    FvFilter filter = (FvFilter)(index % (FV_FILTER_BELL + 1));
    FvImage dst = filter == FV_FILTER_POINT && index % 2 ? any_view(shape) : any_output(shape);
    Resample r = {src, any_sampling(dst.width, src.width, filter),
                  any_sampling(dst.height, src.height, filter)};
    RUN(geometry.resample, dst, src, r.x, r.y);
    expect(dst, resample, &r, filter == FV_FILTER_POINT ? 0 : 4e-6,
           4.0 * fv_footprint_limit(r.x, src.width) * fv_footprint_limit(r.y, src.height));
}

TEST(resample_weighs_each_footprint)
{
    run_cases(200, check_resample);
}
