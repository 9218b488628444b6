/* Carries out passes with no word from the host between them. Every launch is the same: each block
 * plans the next pass from the counts of the launch before, and does its share. So the host only
 * keeps launches queued, and now and then looks whether the plan is done. While passes are small
 * enough for one block, it goes from one to the next within a launch. No block waits for
 * another. */
#include "gpu/graph/passes.cuh"
#include "gpu/graph/stages.cuh"
#include "gpu/runtime/launch.cuh"

#include "core/clock.h"
#include "graph/rules/all.h"

namespace
{

constexpr uint32_t THREADS = 1024, WARPS = THREADS / WARP;
constexpr uint32_t LONE_PASSES = 128; /* in one launch */
constexpr uint32_t SPREAD_WARPS = 4;  /* the fewest that make a block worth having in a pass */
constexpr uint32_t HANDOVERS = 3;
constexpr uint32_t FEWEST_LAUNCHES = 3 * HANDOVERS, MOST_LAUNCHES = 16 * FEWEST_LAUNCHES;
constexpr double LOOK_SECONDS = 2e-3;

/* A pass that has met hubs takes a second launch, for their pieces. */
struct Stage {
    FvGraphPlan plan;
    FvTotals so_far;
    uint32_t pieces;
    uint32_t group, tiles, blocks;
    bool has_run; /* and is yet to be concluded */
};

/* From one launch to the next. Each reads one of these, fills a second and clears a third. */
struct Handover {
    Stage stage;
    Counters counters;
};

struct Machine {
    FvProblem problem;
    Handover *handovers;
    Hub *hubs;
    Piece *pieces;
};

#define EACH_RULES(name, rule)                     \
    struct name##_RULES {                          \
        DEVICE void visit(Worker w, uint32_t item) \
        {                                          \
            rule(w, item);                         \
        }                                          \
    };
#define WALK_RULES(name, begin_rule, arc_rule, end_rule, fold) \
    struct name##_RULES {                                      \
        static constexpr FvFold FOLD = fold;                   \
        DEVICE bool begin(Worker w, Visit *visit)              \
        {                                                      \
            return begin_rule(w, visit);                       \
        }                                                      \
        DEVICE uint64_t arc(Worker w, Visit visit, Arc arc)    \
        {                                                      \
            return arc_rule(w, visit, arc);                    \
        }                                                      \
        DEVICE void end(Worker w, Visit visit, uint64_t value) \
        {                                                      \
            end_rule(w, visit, value);                         \
        }                                                      \
    };
FV_PASSES(EACH_RULES, WALK_RULES)

#define EACH(name, ...)               \
    case FV_PASS_##name:              \
        each<name##_RULES>(w, share); \
        break;
#define WALK(name, ...)               \
    case FV_PASS_##name:              \
        walk<name##_RULES>(w, share); \
        break;

DEVICE void do_share(const Machine &machine, const Stage &stage, Counters *counters,
                     FvTotals *of_block)
{
    __shared__ Outbox outboxes[WARPS];
    uint32_t warp = threadIdx.x / WARP;
    Share share = {warp * stage.blocks + blockIdx.x,
                   WARPS * stage.blocks,
                   stage.tiles,
                   stage.group,
                   stage.pieces != 0,
                   machine.hubs,
                   machine.pieces,
                   counters};
    if (share.first >= share.tiles)
        return;
    Outbox *outbox = &outboxes[warp];
    if (lane_in_warp() == 0) {
        outbox->list =
            stage.plan.only_counts ? nullptr : stage.plan.next_list + stage.so_far.pushed;
        outbox->list_size = &counters->totals.pushed;
        outbox->count = 0;
    }
    __syncwarp();
    FvTotals own = fv_no_totals();
    Worker w = {&machine.problem, &stage.plan, &own, outbox};
    switch (stage.plan.pass) {
        FV_PASSES(EACH, WALK)
    default:
        break;
    }
    flush(outbox, 1);
    share_warp_totals(of_block, own);
}

#define NO_BIT(name, ...)
#define BIT(name, ...) | (uint64_t)1 << FV_PASS_##name
constexpr uint64_t WALKS = 0 FV_PASSES(NO_BIT, BIT);

/* The fewer the items, the more lanes each gets, so that its arcs are followed all at once. */
DEVICE void shape_launch(const FvGraph &graph, Stage &stage)
{
    uint32_t items = stage.plan.items;
    uint32_t group = !(WALKS >> stage.plan.pass & 1)  ? 1
                     : graph.max_degree > EVEN_DEGREE ? WARP
                     : graph.max_degree > 6           ? 8
                                                      : 4;
    bool suits_one_block = items <= (group == WARP ? WARPS : THREADS / 4);
    while (group > 1 && (uint64_t)items * group > (suits_one_block ? 1 : gridDim.x) * THREADS)
        group /= 2;
    stage.group = group;
    stage.tiles = stage.pieces ? stage.pieces : FV_DIV_UP(items * group, WARP);
    stage.blocks = stage.tiles <= WARPS ? 1 : min(gridDim.x, stage.tiles / SPREAD_WARPS);
}

DEVICE void clear(Counters &counters)
{
    counters = {fv_no_totals(), 0, 0};
}

DEVICE void conclude(const FvProblem &problem, Stage &stage, Counters &counters)
{
    add_totals(&stage.so_far, &counters.totals);
    stage.pieces = counters.pieces;
    clear(counters);
    if (!stage.pieces) {
        plan_next(&problem, &stage.plan, &stage.so_far);
        stage.so_far = fv_no_totals();
    }
    shape_launch(problem.graph, stage);
}

template <typename T> DEVICE void copy_words(T *dst, const T *src, uint32_t first_thread)
{
    uint32_t word = threadIdx.x - first_thread;
    if (word < sizeof(T) / sizeof(uint32_t))
        ((uint32_t *)dst)[word] = ((const uint32_t *)src)[word];
}

__global__ void __launch_bounds__(THREADS, 1) advance(const Machine machine, uint32_t turn)
{
    __shared__ Stage stage;
    __shared__ Counters of_block;
    Handover *handovers = machine.handovers, *next = &handovers[(turn + 1) % HANDOVERS];
    copy_words(&stage, &handovers[turn].stage, 0);
    copy_words(&of_block, &handovers[turn].counters, THREADS / 2);
    if (blockIdx.x == 0 && threadIdx.x == THREADS - 1)
        clear(handovers[(turn + 2) % HANDOVERS].counters);

    bool has_run = false;
    for (uint32_t passes = 0; !has_run; passes++) {
        __syncthreads();
        if (threadIdx.x == 0 && (passes || stage.has_run))
            conclude(machine.problem, stage, of_block);
        __syncthreads();
        bool is_alone = stage.blocks == 1;
        if (blockIdx.x >= stage.blocks)
            return;
        if (stage.plan.pass == FV_PASS_DONE || passes >= (is_alone ? LONE_PASSES : 1))
            break;
        do_share(machine, stage, is_alone ? &of_block : &next->counters, &of_block.totals);
        has_run = !is_alone;
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        share_block_totals(&next->counters.totals, of_block.totals);
        stage.has_run = has_run;
    }
    __syncthreads();
    if (blockIdx.x == 0)
        copy_words(&next->stage, &stage, 0);
}

} // namespace

void gpu_solve(FvStream *s, const FvProblem *problem, FvGraphPlan *plan)
{
    /* A pass may follow each arc in both directions. */
    size_t arcs = problem->graph.max_degree > HUB_DEGREE ? 2 * (size_t)problem->graph.arcs : 0;
    Scratch<Hub> hubs(s, arcs / HUB_DEGREE);
    Scratch<Piece> pieces(s, arcs / HUB_DEGREE + arcs / PIECE);
    Scratch<Handover> handovers(s, HANDOVERS);
    Machine machine = {*problem, handovers.get(), hubs.get(), pieces.get()};
    Stage stage = {*plan, fv_no_totals(), 0, 1, 0, 1, true};
    Handover start = {stage, {fv_no_totals(), 0, 0}}, starts[] = {start, start};
    gpu_upload(s, handovers.get(), starts, sizeof starts);

    size_t useful_blocks =
        ((size_t)problem->graph.arcs + problem->graph.vertices) / (3 * THREADS) + 1;
    Grid grid = {
        dim3((unsigned)FV_MIN(useful_blocks, (size_t)gpu_properties(s).multiProcessorCount)),
        dim3(THREADS)};
    uint32_t launches = FEWEST_LAUNCHES;
    while (stage.plan.pass != FV_PASS_DONE && fv_stream_alive(s)) {
        double began = fv_now();
        for (uint32_t i = 0; i < launches; i++)
            launch(s, advance, grid, machine, i % HANDOVERS);
        gpu_download(s, &stage, &handovers.get()->stage, sizeof stage);
        gpu_wait(s);
        launches = fv_now() - began < LOOK_SECONDS ? launches * 2 : launches / 2;
        launches = FV_CLAMP(launches, FEWEST_LAUNCHES, MOST_LAUNCHES);
    }
    *plan = stage.plan;
}
