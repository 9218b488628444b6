#include "ops/segmentation/shape.h"

typedef struct {
    double xx, xy, xz, yy, yz, zz;
} Covariance;

/* The sums are whole numbers, and long doubles keep the digits that their difference needs. */
static Covariance covariance_of(const double *stats, const double *sides)
{
    static const int sums[] = {FV_REGION_SUM_X, FV_REGION_SUM_Y, FV_REGION_SUM_Z};
    long double count = stats[FV_REGION_AREA];
    double of[6];
    for (int a = 0, i = 0; a < FV_SPATIAL_AXES; a++)
        for (int b = a; b < FV_SPATIAL_AXES; b++, i++) {
            long double excess =
                count * stats[FV_REGION_SUM_XX + i] - (long double)stats[sums[a]] * stats[sums[b]];
            of[i] = (double)(excess / (count * count)) * sides[a] * sides[b];
        }
    return (Covariance){of[0], of[1], of[2], of[3], of[4], of[5]};
}

static FvRegionShape flat_shape(const double *stats, Covariance c, const double *sides)
{
    double middle = (c.xx + c.yy) / 2, spread = hypot((c.xx - c.yy) / 2, c.xy);
    double greatest = middle + spread, least = fmax(middle - spread, 0);
    double outline = stats[FV_REGION_STRAIGHT] + stats[FV_REGION_DIAGONAL] * M_SQRT2 +
                     stats[FV_REGION_BENT] * (1 + M_SQRT2) / 2;
    bool is_square = fabs(sides[FV_ALONG_Y] / sides[FV_ALONG_X] - 1) < 1e-6;
    return (FvRegionShape){
        .major = 4 * sqrt(greatest),
        .minor = 4 * sqrt(least),
        .diameter = sqrt(4 / FV_PI * stats[FV_REGION_AREA] * sides[FV_ALONG_X] * sides[FV_ALONG_Y]),
        .perimeter = is_square ? outline * sides[FV_ALONG_X] : NAN,
        .eccentricity = greatest > 0 ? sqrt(1 - least / greatest) : 0,
        .orientation =
            c.xx != c.yy ? atan2(2 * c.xy, c.yy - c.xx) / 2 : (c.xy > 0 ? FV_PI : -FV_PI) / 4,
    };
}

/* The eigenvalues of a symmetric 3 by 3 matrix lie on a circle about their mean (Smith, 1961). */
static FvRegionShape solid_shape(const double *stats, Covariance c, const double *sides)
{
    double mean = (c.xx + c.yy + c.zz) / 3, x = c.xx - mean, y = c.yy - mean, z = c.zz - mean;
    double radius =
        sqrt((x * x + y * y + z * z + 2 * (c.xy * c.xy + c.xz * c.xz + c.yz * c.yz)) / 6);
    double determinant = x * (y * z - c.yz * c.yz) - c.xy * (c.xy * z - c.yz * c.xz) +
                         c.xz * (c.xy * c.yz - y * c.xz);
    double cosine = radius > 0 ? determinant / (2 * radius * radius * radius) : 1;
    double angle = acos(FV_CLAMP(cosine, -1, 1)) / 3;
    double size = stats[FV_REGION_AREA] * sides[FV_ALONG_X] * sides[FV_ALONG_Y] * sides[FV_ALONG_Z];
    return (FvRegionShape){
        .major = sqrt(20 * (mean + 2 * radius * cos(angle))),
        .minor = sqrt(20 * fmax(mean + 2 * radius * cos(angle + 2 * FV_PI / 3), 0)),
        .diameter = cbrt(6 / FV_PI * size),
    };
}

FvRegionShape fv_region_shape_of(const double *stats, FvVoxel voxel, bool is_volume)
{
    Covariance covariance = covariance_of(stats, voxel.sides);
    return (is_volume ? solid_shape : flat_shape)(stats, covariance, voxel.sides);
}
