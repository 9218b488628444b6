/* The rules of every pass in FV_PASSES, and the one that leads from each pass to the next. */
#pragma once

#include "graph/rules/bfs.h"
#include "graph/rules/color.h"
#include "graph/rules/components.h"
#include "graph/rules/mst.h"
#include "graph/rules/pagerank.h"
#include "graph/rules/scc.h"
#include "graph/rules/sssp.h"

/* For when all of a pass is done. It touches no array, so each block of a GPU can do it for
 * itself. */
FV_RULE void plan_next(const FvProblem *problem, FvGraphPlan *plan, const FvTotals *totals)
{
    switch (problem->query.algorithm) {
    case FV_BFS:
        bfs_plan(problem, plan, totals);
        break;
    case FV_SSSP:
        sssp_plan(problem, plan, totals);
        break;
    case FV_COMPONENTS:
        components_plan(problem, plan, totals);
        break;
    case FV_SCC:
        scc_plan(problem, plan, totals);
        break;
    case FV_COLOR:
        color_plan(problem, plan, totals);
        break;
    case FV_PAGERANK:
        pagerank_plan(problem, plan, totals);
        break;
    default:
        mst_plan(problem, plan, totals);
    }
}
