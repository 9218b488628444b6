/* The CPU's graph stages, as graph/stages.h describes them. */
#pragma once

#include "graph/stages.h"

extern const FvGraphStages fv_cpu_graph_stages;

enum { FV_CPU_DIGIT_BITS = 11 };

void fv_cpu_sort_digit(FvStream *s, const FvSorting *sorting, int shift, int bits);
void fv_cpu_solve(FvStream *s, const FvProblem *problem, FvGraphPlan *plan);
