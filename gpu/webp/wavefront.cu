/* Chooses each macroblock's modes, and quantizes it. A macroblock is predicted from the decoded
 * ones to its left, above it and above to its right, so the frame is swept by a wavefront, and the
 * chain along that front bounds the speed.
 *
 * A block of threads has a row of macroblocks. Each thread tries one mode on one 4x4 block: two
 * warps the luma's four modes, one the chroma's, and one the subblocks' ten. That last is the slow
 * one, since the 16 subblocks are a wavefront of their own, of ten steps. */
#include "gpu/webp/stages.cuh"

#include "gpu/webp/blocks.cuh"

namespace vp8
{
namespace
{

enum Role { SUBBLOCKS, LUMA_LOW, LUMA_HIGH, CHROMA, ROLES };
constexpr int THREADS = ROLES * WARP;

constexpr int STEPS = 10;
constexpr int EARLY_STEPS = 3; /* these need nothing from above to the right */
constexpr int PITCH = 32;
constexpr uint64_t READY = (uint64_t)1 << 32; /* beside each word, so that no fence is needed */

/* What a macroblock's last row or column means to its neighbor. */
union Edge {
    struct {
        uint8_t luma[16], chroma[2][8], modes[4];
        uint32_t nonzero;
        int credit;
    } as;
    uint32_t words[EDGE_WORDS];
};

constexpr int SAMPLE_WORDS = 8, NONZERO_WORD = 9, CREDIT_WORD = 10;

template <int COUNT> struct Trial {
    Levels levels[COUNT];
    Samples decoded[COUNT];
};

struct Row {
    Rates rates;
    Plan plan;
    Source sources[2]; /* by column, as are the next two */
    int classes[2];
    Edge above[4], left;

    Trial<16> lumas[WHOLE_MODES + 1];
    Trial<8> chromas[WHOLE_MODES];
    Levels y2s[WHOLE_MODES + 1];
    Samples modes[WHOLE_MODES + 1];
    Outcome of_luma[WHOLE_MODES + 1], of_chroma[WHOLE_MODES];

    Block dcs[WHOLE_MODES];
    alignas(4) uint8_t canvas[17 * PITCH]; /* the subblocks so far, within their border */
    uint8_t predictors[2][PREDICTORS];
    int index;
};

/* The macroblock at hand. */
struct Work {
    Row &row;
    int column, lane;
    const Source &source;
    const Edge &corner, &above, &above_right;
    bool is_hidden;
    int segment;
    Nonzero context;
    Budget budget;

    __device__ Block residual(int block, const Block &prediction) const
    {
        return transform(Samples(source.blocks[block]), prediction, is_hidden);
    }
};

DEVICE Work begin_macroblock(Row &row, int column, int lane)
{
    const Edge &above = row.above[column % 4];
    int its_class = row.classes[column % 2], segment = row.plan.segment_of[its_class];
    return {row,
            column,
            lane,
            row.sources[column % 2],
            row.above[(column + 3) % 4],
            above,
            row.above[(column + 1) % 4],
            its_class == HIDDEN,
            segment,
            {0, above.as.nonzero, row.left.as.nonzero},
            make_budget(row.plan, above.as.credit, row.left.as.credit,
                        row.plan.segments[segment].luma.lambda)};
}

/* ---- Fetching, by one warp each ---- */

DEVICE void fill_edge(Edge &edge, int lane, uint8_t sample)
{
    if (lane < EDGE_WORDS)
        edge.words[lane] = lane < SAMPLE_WORDS ? sample * 0x01010101U : 0;
}

DEVICE void await_above(Row &row, const Frame &frame, int column, int lane)
{
    Edge &edge = row.above[column % 4];
    if (row.index == 0) {
        fill_edge(edge, lane, ABOVE_FRAME);
    } else if (column == frame.columns) {
        fill_edge(edge, lane, row.above[(column - 1) % 4].as.luma[15]);
    } else if (lane < EDGE_WORDS) {
        const volatile uint64_t *slot =
            frame.edges + ((row.index - 1) * frame.columns + column) * EDGE_WORDS + lane;
        uint64_t value = *slot;
        for (; !(value & READY); value = *slot)
            __nanosleep(20);
        edge.words[lane] = (uint32_t)value;
    }
}

DEVICE void fetch_source(Row &row, const Frame &frame, int column, int lane)
{
    int at = row.index * frame.columns + column;
    if (column == frame.columns || lane >= Y2)
        return;
    int its_class = frame.classes[at];
    row.sources[column % 2].blocks[lane] = frame.sources[at].blocks[lane];
    if (lane == 0)
        row.classes[column % 2] = its_class;
}

/* ---- Whole macroblocks ---- */

/* Every lane of a mode does all of it, and keeps the DC of its own block. */
DEVICE Quantized try_y2(const Work &work, int mode, int &dc)
{
    const Quantizer &quantizer = work.row.plan.segments[work.segment].y2;
    Block &dcs = work.row.dcs[mode];
    dcs.at[work.lane % 16] = dc;
    __syncwarp();
    Quantized y2 = quantize<Y2_TYPE>(transform_y2(dcs), quantizer, work.row.rates,
                                     first_context(work.context, Y2));
    __syncwarp();
    if (work.lane % 16 == 0)
        dcs = reconstruct_y2(dequantize(work.row.y2s[mode], y2, quantizer));
    __syncwarp();
    dc = dcs.at[work.lane % 16];
    return y2;
}

template <BlockType TYPE, int COUNT>
DEVICE Outcome try_whole(const Work &work, Trial<COUNT> &trial, int mode, const Block &prediction,
                         const Quantizer &quantizer)
{
    constexpr int FIRST = TYPE == CHROMA_TYPE ? FIRST_CHROMA : 0;
    int own = work.lane % COUNT;
    auto blocks_with = [&](bool flag) {
        return (__ballot_sync(ALL_LANES, flag) >> (work.lane - own) & ((1U << COUNT) - 1)) << FIRST;
    };
    Block coefficients = work.residual(FIRST + own, prediction);
    Nonzero guess = work.context;
    guess.own = blocks_with(seems_nonzero<TYPE>(coefficients, quantizer));
    int dc = coefficients.at[0];
    Quantized quantized =
        quantize<TYPE>(coefficients, quantizer, work.row.rates, first_context(guess, FIRST + own));
    coefficients = dequantize(trial.levels[own], quantized, quantizer);

    Outcome outcome = {(uint32_t)quantized.score, 0, blocks_with(quantized.end > 0)};
    for (int reach = 1; reach < COUNT; reach *= 2)
        outcome.score += __shfl_xor_sync(ALL_LANES, outcome.score, reach);
    if (TYPE == AFTER_Y2_TYPE) {
        Quantized y2 = try_y2(work, mode, dc);
        coefficients.at[0] = dc;
        outcome.score += Y2_SCORE_SCALE * (uint32_t)y2.score;
        outcome.nonzero |= (uint32_t)(y2.end > 0) << Y2;
    }
    trial.decoded[own] = reconstruct(coefficients, prediction);
    return outcome;
}

DEVICE void try_luma(const Work &work, int mode)
{
    Row &row = work.row;
    int block = work.lane % 16;
    Border border = {work.above.as.luma, row.left.as.luma, work.corner.as.luma[15], row.index > 0,
                     work.column > 0};
    Outcome outcome = try_whole<AFTER_Y2_TYPE>(
        work, row.lumas[mode], mode, predict_whole<16>(border, mode, block % 4 * 4, block / 4 * 4),
        row.plan.segments[work.segment].luma);
    outcome.mode_rate = row.rates.luma_modes[mode];
    row.modes[mode].at[block] = (uint8_t)mode;
    if (block == 0)
        row.of_luma[mode] = outcome;
}

DEVICE void try_chroma(const Work &work)
{
    Row &row = work.row;
    int mode = work.lane / 8, plane = work.lane / 4 % 2, block = work.lane % 4;
    Border border = {work.above.as.chroma[plane], row.left.as.chroma[plane],
                     work.corner.as.chroma[plane][7], row.index > 0, work.column > 0};
    Outcome outcome = try_whole<CHROMA_TYPE>(
        work, row.chromas[mode], mode, predict_whole<8>(border, mode, block % 2 * 4, block / 2 * 4),
        row.plan.segments[work.segment].chroma);
    outcome.mode_rate = row.rates.chroma_modes[mode];
    if (work.lane % 8 == 0)
        row.of_chroma[mode] = outcome;
}

/* ---- Subblocks ---- */

DEVICE uint8_t *canvas_at(Row &row, int x, int y)
{
    return row.canvas + (y + 1) * PITCH + 4 + x;
}

DEVICE void begin_subblocks(const Work &work)
{
    Row &row = work.row;
    int i = work.lane % 16;
    if (work.lane < 16)
        *canvas_at(row, i, -1) = work.above.as.luma[i];
    else
        *canvas_at(row, -1, i) = row.left.as.luma[i];
    if (work.lane == 0) {
        *canvas_at(row, -1, -1) = work.corner.as.luma[15];
        row.of_luma[SPLIT] = {0, row.rates.luma_modes[SPLIT], 0};
    }
}

/* All four subblocks on the right take the same samples for those above to their right. */
DEVICE void extend_canvas(const Work &work)
{
    if (work.lane < 4)
        *(uint32_t *)canvas_at(work.row, 16, 4 * work.lane - 1) = work.above_right.words[0];
}

/* A step has one or two subblocks. Each takes half of the warp, of which ten lanes try a mode. */
DEVICE void try_subblocks(const Work &work, int step, const int (&predictor_at)[16])
{
    Row &row = work.row;
    int half = work.lane / 16, member = work.lane % 16, mode = FV_MIN(member, HU);
    bool is_idle = half && (step < 2 || step >= STEPS - 2);
    int y = FV_MAX(step / 2 - 1, 0) + (half && !is_idle), x = step - 2 * y, block = 4 * y + x;
    uint8_t *origin = canvas_at(row, 4 * x, 4 * y), *modes = row.modes[SPLIT].at;
    Outcome &outcome = row.of_luma[SPLIT];

    __syncwarp();
    fill_predictors(row.predictors[half], member, [&](int place) {
        return origin[place < 4 ? (3 - place) * PITCH - 1 : place - 5 - PITCH];
    });
    int above = *(y ? &modes[block - 4] : &work.above.as.modes[x]);
    int left = *(x ? &modes[block - 1] : &row.left.as.modes[y]);
    int mode_rate = row.rates.subblock_modes[above][left][mode];
    int context = first_context({outcome.nonzero, work.context.above, work.context.left}, block);
    __syncwarp();

    Block prediction;
#pragma unroll
    for (int i = 0; i < 16; i++)
        prediction.at[i] = row.predictors[half][predictor_at[i]];
    Quantizer quantizer = row.plan.segments[work.segment].luma;
    Quantized quantized =
        quantize<SUBBLOCK_TYPE>(work.residual(block, prediction), quantizer, row.rates, context);
    int key = subblock_key(quantized.score, mode_rate, work.budget, mode);
#pragma unroll
    for (int reach = 1; reach < 16; reach *= 2)
        key = min(key, __shfl_xor_sync(ALL_LANES, key, reach));

    Levels levels; /* all lanes go on, since that hides the wait for the shuffles */
    Samples decoded = reconstruct(dequantize(levels, quantized, quantizer), prediction);
    if (is_idle || member != (key & 15))
        return;
    row.lumas[SPLIT].levels[block] = levels;
    row.lumas[SPLIT].decoded[block] = decoded;
#pragma unroll
    for (int line = 0; line < 4; line++)
        *(uint32_t *)(origin + line * PITCH) = ((const uint32_t *)decoded.at)[line];
    modes[block] = (uint8_t)mode;
    atomicAdd(&outcome.score, (uint32_t)quantized.score);
    atomicAdd(&outcome.mode_rate, mode_rate);
    atomicOr(&outcome.nonzero, (uint32_t)(quantized.end > 0) << block);
}

/* ---- The choice ---- */

DEVICE uint32_t edge_word(const Work &work, Choice choice, uint32_t nonzero, bool is_bottom)
{
    const Row &row = work.row;
    int word = work.lane, pair = word % 2;
    if (word == CREDIT_WORD)
        return choice.credit;
    if (word == NONZERO_WORD)
        return passed_on(nonzero, is_bottom ? work.context.above : work.context.left,
                         choice.luma == SPLIT);
    const Samples &samples =
        word < 4              ? row.lumas[choice.luma].decoded[is_bottom ? 12 + word : 4 * word + 3]
        : word < SAMPLE_WORDS ? row.chromas[choice.chroma]
                                    .decoded[(word & 2) * 2 + (is_bottom ? 2 + pair : 2 * pair + 1)]
                              : row.modes[choice.luma];
    uint32_t bytes = 0;
#pragma unroll
    for (int i = 0; i < 4; i++)
        bytes |= (uint32_t)samples.at[is_bottom ? 12 + i : 4 * i + 3] << 8 * i;
    return bytes;
}

DEVICE void end_macroblock(const Work &work, const Frame &frame, int role)
{
    Row &row = work.row;
    Choice choice = choose_modes(row.of_luma, row.of_chroma, work.budget);
    uint32_t nonzero = row.of_luma[choice.luma].nonzero | row.of_chroma[choice.chroma].nonzero;
    int at = row.index * frame.columns + work.column, lane = work.lane;
    Macroblock &mb = frame.macroblocks[at];
    if (role == SUBBLOCKS && lane < EDGE_WORDS) {
        row.left.words[lane] = edge_word(work, choice, nonzero, false);
    } else if (role == CHROMA && lane < EDGE_WORDS) {
        volatile uint64_t *slot = frame.edges + at * EDGE_WORDS + lane;
        *slot = READY | edge_word(work, choice, nonzero, true);
    } else if (role == LUMA_LOW && lane < BLOCKS) {
        mb.blocks[lane] = lane == Y2            ? row.y2s[choice.luma]
                          : lane < FIRST_CHROMA ? row.lumas[choice.luma].levels[lane]
                                                : row.chromas[choice.chroma].levels[lane % 8];
    } else if (role == LUMA_HIGH && lane == 0) {
        *(Samples *)mb.modes = row.modes[choice.luma];
        mb.nonzero = {nonzero, work.context.above, work.context.left};
        mb.is_split = choice.luma == SPLIT;
        mb.chroma_mode = (uint8_t)choice.chroma;
        mb.segment = (uint8_t)work.segment;
    }
}

/* ---- Rows ---- */

template <typename T> DEVICE void copy_together(T &to, const T &from)
{
    for (unsigned i = threadIdx.x; i < sizeof(T) / sizeof(uint4); i += THREADS)
        ((uint4 *)&to)[i] = ((const uint4 *)&from)[i];
}

DEVICE void decide_row(Row &row, const Frame &frame, int role, int lane)
{
    int predictor_at[16];
#pragma unroll
    for (int i = 0; i < 16; i++)
        predictor_at[i] = predictor_of(FV_MIN(lane % 16, HU), i);
    if (role == CHROMA) {
        fill_edge(row.left, lane, LEFT_OF_FRAME);
        fill_edge(row.above[3], lane, row.index ? LEFT_OF_FRAME : ABOVE_FRAME);
        await_above(row, frame, 0, lane);
    } else if (role == LUMA_LOW) {
        fetch_source(row, frame, 0, lane);
    }
    for (int column = 0; column < frame.columns; column++) {
        __syncthreads();
        Work work = begin_macroblock(row, column, lane);
#pragma unroll 1
        for (int is_late = 0; is_late < 2; is_late++) {
            if (role == SUBBLOCKS) {
                is_late ? extend_canvas(work) : begin_subblocks(work);
#pragma unroll 1
                for (int step = is_late ? EARLY_STEPS : 0; step < (is_late ? STEPS : EARLY_STEPS);
                     step++)
                    try_subblocks(work, step, predictor_at);
            } else if (role == CHROMA) {
                is_late ? try_chroma(work) : await_above(row, frame, column + 1, lane);
            } else if (is_late) {
                try_luma(work, 2 * (role - LUMA_LOW) + lane / 16);
            } else if (role == LUMA_LOW) {
                fetch_source(row, frame, column + 1, lane);
            }
            __syncthreads();
        }
        end_macroblock(work, frame, role);
    }
}

/* Rows are handed out in order, so the one above is always running or done, whatever else shares
 * the GPU. */
DEVICE void decide_rows(const Frame &frame)
{
    __shared__ Row row;
    copy_together(row.rates, *frame.rates);
    copy_together(row.plan, *frame.plan);
    for (;;) {
        __syncthreads();
        if (threadIdx.x == 0) {
            row.index = (int)atomicAdd(frame.next_row, 1U);
            row.y2s[SPLIT] = {};
        }
        __syncthreads();
        if (row.index >= frame.rows)
            return;
        /* The roles turn, so that slow warps spread over a multiprocessor's schedulers. */
        decide_row(row, frame, (int)(threadIdx.x / WARP + row.index) % ROLES, threadIdx.x % WARP);
    }
}

} // namespace

/* Each row trails the one above by almost two macroblocks, so more blocks would only wait. */
void decide_modes(FvStream *s, const Frame &frame)
{
    unsigned blocks = blocks_for(s, FV_MIN(frame.rows, frame.columns * 2 / 3 + 2), 3);
    launch_shareable<decide_rows, THREADS, 3>(s, {dim3(blocks), dim3(THREADS)}, frame);
}

} // namespace vp8
