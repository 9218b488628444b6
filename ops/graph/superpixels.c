#include "ops/graph/superpixels.h"

#include "ops/common/labels.h"
#include "ops/common/pixel.h"
#include "ops/common/range.h"

/* Centers settle as well on a smaller copy, in which a cell has this side. */
enum { ENOUGH_SIDE = 20 };

static const FvParam params[] = {
    FV_INTEGER(FvSlic, count, 400, 1, FV_MAX_SUPERPIXELS, "About how many to make"),
    FV_COMPACTNESS(FvSlic),
    FV_INTEGER(FvSlic, iterations, FV_SLIC_ROUNDS, 1, 100, "How often the centers move"),
};

/* As near to square as the sides allow. */
static FvSlicGrid cells_for(FvImage shape, FvSlic slic)
{
    double count = fmin(slic.count, (double)fv_pixel_count(shape));
    double rows = round(sqrt(count * shape.height / shape.width));
    rows = FV_CLAMP(rows, 1, fmin(count, shape.height));
    return (FvSlicGrid){(int)FV_CLAMP(round(count / rows), 1, shape.width), (int)rows, 0};
}

static double cell_area(FvImage shape, FvSlicGrid cells)
{
    return (double)fv_pixel_count(shape) / cells.columns / cells.rows;
}

static FvImage assign(FvExec *x, FvImage colors, FvImage centers, FvSlicGrid cells, FvSlic slic)
{
    cells.weight = (float)(slic.compactness * slic.compactness / cell_area(colors, cells));
    return fv_slic_assign(x, fv_new(x, fv_labels_shape(colors)), colors, centers, cells);
}

/* With no centers to try, the first round leaves each pixel in its cell. */
static FvImage settle_centers(FvExec *x, FvImage colors, FvSlicGrid cells, FvSlic slic)
{
    FvProgram *p = fv_program(x);
    FvImage shape =
        fv_shape(cells.columns * cells.rows + 1, 1, FV_POINT_VALUES + colors.channels, FV_F32);
    FvImage centers = fv_map_value(p, fv_workspace(x, shape), fv_const(p, NAN));
    for (int i = 0; i < slic.iterations && fv_checkpoint(x, (double)i / slic.iterations); i++) {
        FvScope scope = fv_scope(x);
        FvImage labels = assign(x, colors, centers, cells, slic);
        fv_copy(x, centers, fv_region_means(x, labels, centers.width, colors, NULL));
        fv_scope_end(x, scope);
    }
    return centers;
}

static FvImage find_centers(FvExec *x, FvImage colors, FvSlicGrid cells, FvSlic slic)
{
    int factor = FV_MIN(colors.width / cells.columns, colors.height / cells.rows) / ENOUGH_SIDE;
    if (factor < 2)
        return settle_centers(x, colors, cells, slic);
    FvImage small = fv_new(x, fv_resized(colors, colors.width / factor, colors.height / factor));
    FvSampling along = {0, factor, FV_FILTER_BOX};
    FvImage centers = settle_centers(x, fv_resample(x, small, colors, along, along), cells, slic);

    FvProgram *p = fv_program(x);
    FvImage positions = fv_channels(centers, FV_POINT_X, 2);
    FvPixel position = fv_load(p, positions);
    for (int c = 0; c < 2; c++)
        position.at[c] = fv_affine(p, position.at[c], factor, (factor - 1) / 2.0);
    fv_map(p, positions, position);
    return centers;
}

FvImage fv_superpixels(FvExec *x, FvImage count, FvImage colors, FvSlic slic)
{
    FvScope scope = fv_scope(x);
    FvSlicGrid cells = cells_for(colors, slic);
    FvImage clusters = assign(x, colors, find_centers(x, colors, cells, slic), cells, slic);
    int least_area = (int)ceil(cell_area(colors, cells) / 4);
    return fv_scope_keep(
        x, scope, fv_enforce_connectivity(x, fv_new(x, clusters), count, clusters, least_area));
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    FvImage count = fv_workspace(x, fv_shape(1, 1, 1, FV_F64));
    FvImage colors = fv_lab_colors(x, in, fv_report_tones(x, fv_tones(x, in)));
    FvImage labels = fv_superpixels(x, count, colors, *(const FvSlic *)args);
    fv_report(x, "count", FV_FOUND_INTEGER, FV_FOUND_SCALAR, count);
    return labels;
}

const FvOpDef fv_op_superpixels = {
    .name = "superpixels",
    .summary = "Divides the image into small connected regions of like color (SLIC), labeled from "
               "1, and reports their count",
    FV_PARAMS(FvSlic, params),
    FV_EXAMPLES("superpixels", "superpixels:count=100,compactness=20"),
    .needs_white = true,
    .recolors = true,
    .alpha = FV_WANTS_EITHER,
    .takes = FV_TAKES_IMAGES,
    .scale = FV_WANTS_UNIT,
    .gives = FV_GIVES_IMAGE,
    .run = run,
};
