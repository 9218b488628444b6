/* Labeled regions as the vertices of a graph. A region's vertex is its label; 0 and less are the
 * background, which touches nothing. */
#pragma once

#include "graph/graph.h"
#include "ops/common/range.h"
#include "ops/op.h"

/* The colors over white, as planar floats that are finite: CIELAB, or its L alone for gray. */
FvImage fv_lab_colors(FvExec *x, FvImage image, FvTones tones);

/* A row with a pixel for each label under `bound`: the mean x, y and colors of its region, or NaN.
 * `areas` is NULL, or gets a row of F64. */
FvImage fv_region_means(FvExec *x, FvImage labels, int bound, FvImage colors, FvImage *areas);

/* Waits, and gives one more than the highest label. It fails the job past `most`. */
int fv_label_bound(FvExec *x, FvImage labels, int most);

/* Joins the regions that touch. With a row of `colors`, an edge weighs the distance between its
 * two; without channels there, 1. */
FvGraph fv_region_graph(FvExec *x, FvImage labels, int bound, FvImage colors, bool diagonals,
                        FvAlgorithm algorithm);

/* New labels: each old one's entry in a row of numbers from 0, plus 1. The background gets 0. */
FvImage fv_relabel(FvExec *x, FvImage labels, FvImage numbers);
