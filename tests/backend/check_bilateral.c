#include "tests/backend/checks.h"

void check_bilateral(Case *c)
{
    static const int radii[] = {5, 0, 1, 2, 3, 9, 10, 19, 4, 7, 25, FV_MAX_BILATERAL_RADIUS};
    int radius = is_large(c) ? 2 : radii[sweep(c, FV_COUNT(radii))];
    FvBilateral window = {radius, one_in(c, 4) ? draw_int(c, 0, radius) : radius,
                          (float)draw_real(c, 0.3, radius + 1), (float)draw_real(c, 0.02, 1),
                          draw_border(c)};
    double taps = (2.0 * window.radius_x + 1) * (2.0 * window.radius_y + 1);
    Sides sides = draw_sides(c, 2 * taps);
    sides.src.channels = sides.dst.channels = FV_MIN(sides.src.channels, FV_MAX_BILATERAL_CHANNELS);
    FvImage src = add_input(c, "src", sides.src, sides.src_layout);
    FvImage dst = add_output(c, "dst", sides.dst, sides.dst_layout);
    note(c, "radii %d and %d, sigma %.9g, range %.9g", window.radius_x, window.radius_y,
         window.sigma, window.range);
    if (one_in(c, 4))
        sprinkle_non_finite(c, src, 500);

    while (next_run(c))
        CALL_FILTER(c, bilateral, dst, src, 2 * window.radius_x + 1, 2 * window.radius_y + 1,
                    window);
    /* The sums and their weights both drift. */
    expect(c, dst, sum_tolerance(taps, 2 * (noise_high(src.type) - noise_low(src.type))));
}

void check_nlmeans(Case *c)
{
    static const int radii[] = {2, 1, 3, FV_MAX_NLMEANS_RADIUS, 7};
    FvNlmeans window = {is_large(c) ? 1 : radii[sweep(c, FV_COUNT(radii))],
                        draw_int(c, 1, FV_MAX_NLMEANS_PATCH), (float)draw_real(c, 0.2, 1),
                        one_in(c, 2) ? 0 : (float)draw_real(c, 0, 0.4), draw_border(c)};
    double offsets = pow(2.0 * window.radius + 1, 2);
    Sides sides = draw_sides(c, 60 * offsets);
    sides.src.channels = sides.dst.channels = FV_MIN(sides.src.channels, FV_MAX_BILATERAL_CHANNELS);
    FvImage src = add_input(c, "src", sides.src, sides.src_layout);
    FvImage dst = add_output(c, "dst", sides.dst, sides.dst_layout);
    note(c, "radius %d, patch %d, h %.9g, sigma %.9g", window.radius, window.patch, window.h,
         window.sigma);

    while (next_run(c))
        CALL_FILTER(c, nlmeans, dst, src, 2 * (window.radius + window.patch) + 1,
                    2 * (window.radius + window.patch) + 1, window);
    expect(c, dst, sum_tolerance(offsets + 121, 2 * (noise_high(src.type) - noise_low(src.type))));
}
