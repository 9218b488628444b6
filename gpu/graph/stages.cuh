/* The GPU's graph stages, as graph/stages.h describes them. */
#pragma once

#include "gpu/runtime/prelude.cuh"

#include "graph/stages.h"

extern const FvGraphStages gpu_graph_stages;

constexpr int DIGIT_BITS = 8;

void gpu_sort_digit(FvStream *s, const FvSorting *sorting, int shift, int bits);
void gpu_solve(FvStream *s, const FvProblem *problem, FvGraphPlan *plan);
void gpu_first_fit(FvStream *s, const FvProblem *problem);
