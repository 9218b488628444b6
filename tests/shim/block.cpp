/* Runs the threads of one block. Each goes on until it has to wait, and the first warp that can run
 * always does, so threads drift as far apart as their barriers allow. */
#include "tests/shim/device.h"
#include "tests/shim/fiber.h"

uint3 threadIdx, blockIdx;
dim3 blockDim, gridDim;

namespace shim
{
namespace
{

struct Warp {
    unsigned alive, ready, resting, meeting; /* sets of lanes */
    /* What each lane in `meeting` came with. */
    unsigned masks[32];
    Combine combines[32];
    uint64_t values[32];
    int arguments[32];
    uint64_t results[32];
};

struct Barrier {
    Votes votes;
    const char *file;
    int line;
};

struct {
    const std::function<void()> *thread;
    bool backwards;
    int warp_count, alive, current;
    unsigned ready_warps;
    Barrier barrier;
    Votes last_votes;
    Warp warps[MAX_BLOCK_THREADS / 32];
    uint3 indices[MAX_BLOCK_THREADS];
    int fibers[MAX_FIBERS + 1]; /* of each thread that has started, and of HOME */
} block;

constexpr int NOT_STARTED = -1;

int first_of(unsigned set)
{
    return block.backwards ? 31 - __builtin_clz(set) : __builtin_ctz(set);
}

void wake(int warp, unsigned lanes)
{
    block.warps[warp].ready |= lanes;
    if (lanes)
        block.ready_warps |= 1u << warp;
}

int take_next_thread()
{
    if (!block.alive)
        return HOME;
    if (!block.ready_warps)
        for (int warp = 0; warp < block.warp_count; warp++)
            wake(warp, std::exchange(block.warps[warp].resting, 0));
    if (!block.ready_warps)
        fault("deadlock: lanes wait in a warp-wide call for others that never make it");
    int warp = first_of(block.ready_warps), next = first_of(block.warps[warp].ready);
    block.warps[warp].ready &= ~(1u << next);
    if (!block.warps[warp].ready)
        block.ready_warps &= ~(1u << warp);
    threadIdx = block.indices[warp * 32 + next];
    return warp * 32 + next;
}

void run_threads();

void switch_to(int thread)
{
    int from = std::exchange(block.current, thread);
    if (block.fibers[thread] == NOT_STARTED)
        fiber_reset(block.fibers[thread] = thread, run_threads);
    if (from != thread)
        fiber_switch(block.fibers[from], block.fibers[thread]);
}

void suspend()
{
    switch_to(take_next_thread());
}

/* As on the device, threads that have returned are not waited for. */
void open_barrier_if_full()
{
    if (block.barrier.votes.all < block.alive)
        return;
    block.last_votes = std::exchange(block.barrier, {}).votes;
    for (int warp = 0; warp < block.warp_count; warp++)
        wake(warp, block.warps[warp].alive);
}

void end_meeting_if_full(int index, int host)
{
    Warp &warp = block.warps[index];
    unsigned members = warp.masks[host] & warp.alive;
    if (members & ~warp.meeting)
        return;
    for (unsigned rest = members; rest; rest &= rest - 1)
        if (warp.masks[__builtin_ctz(rest)] != warp.masks[host])
            return;
    int last = -1;
    for (unsigned rest = members; rest; rest &= rest - 1) {
        int member = __builtin_ctz(rest);
        if (warp.combines[member] != warp.combines[host])
            fault("lanes %d and %d meet in different warp-wide calls", member, host);
        if (last >= 0 && warp.arguments[member] == warp.arguments[last])
            warp.results[member] = warp.results[last];
        else if (Combine combine = warp.combines[member])
            warp.results[member] = combine(warp.values, members, warp.arguments[member]);
        last = member;
    }
    warp.meeting &= ~members;
    wake(index, members);
}

void run_thread()
{
    (*block.thread)();
    int index = block.current / 32;
    Warp &warp = block.warps[index];
    warp.alive &= ~(1u << lane());
    block.alive--;
    for (unsigned rest = warp.meeting; rest; rest &= (rest - 1) & warp.meeting)
        end_meeting_if_full(index, __builtin_ctz(rest));
    open_barrier_if_full();
}

/* A thread that has yet to start takes over the stack of one that has ended, which is cached. */
void run_threads()
{
    for (;;) {
        run_thread();
        int next = take_next_thread();
        if (block.fibers[next] != NOT_STARTED)
            switch_to(next); /* for good */
        block.fibers[next] = block.fibers[block.current];
        block.current = next;
    }
}

} // namespace

void run_block(const std::function<void()> &thread, bool backwards)
{
    int count = 0;
    for (unsigned z = 0; z < blockDim.z; z++)
        for (unsigned y = 0; y < blockDim.y; y++)
            for (unsigned x = 0; x < blockDim.x; x++) {
                block.indices[count] = {x, y, z};
                block.warps[count / 32].alive |= 1u << count % 32;
                block.fibers[count++] = NOT_STARTED;
            }
    block.thread = &thread;
    block.backwards = backwards;
    block.alive = count;
    block.warp_count = (count + 31) / 32;
    block.current = block.fibers[HOME] = HOME;
    for (int warp = 0; warp < block.warp_count; warp++)
        wake(warp, block.warps[warp].alive);
    suspend();
}

int lane()
{
    return block.current % 32;
}

void give_way()
{
    block.warps[block.current / 32].resting |= 1u << lane();
    suspend();
}

Votes meet_block(bool vote, const char *file, int line)
{
    Barrier &barrier = block.barrier;
    if (barrier.file &&
        (barrier.line != line || (barrier.file != file && strcmp(barrier.file, file) != 0)))
        fault("barrier divergence: at %s:%d while others wait at %s:%d", file, line, barrier.file,
              barrier.line);
    barrier = {{barrier.votes.yes + vote, barrier.votes.all + 1}, file, line};
    open_barrier_if_full();
    suspend();
    return block.last_votes;
}

uint64_t meet_warp(unsigned mask, Combine combine, uint64_t value, int argument)
{
    int index = block.current / 32, own = lane();
    Warp &warp = block.warps[index];
    if (!(mask >> own & 1))
        fault("lane %d is not in its own mask, %#x", own, mask);
    warp.masks[own] = mask;
    warp.combines[own] = combine;
    warp.values[own] = value;
    warp.arguments[own] = argument;
    warp.meeting |= 1u << own;
    end_meeting_if_full(index, own);
    suspend();
    return warp.results[own];
}

uint64_t pick_lane(const uint64_t *values, unsigned members, int source)
{
    return members >> source & 1 ? values[source] : POISON;
}

uint64_t true_lanes(const uint64_t *values, unsigned members, int /*argument*/)
{
    unsigned lanes = 0;
    for (int i = 0; i < 32; i++)
        lanes |= (unsigned)(values[i] != 0) << i;
    return lanes & members;
}

uint64_t lanes_equal_to(const uint64_t *values, unsigned members, int source)
{
    unsigned lanes = 0;
    for (int i = 0; i < 32; i++)
        lanes |= (unsigned)(values[i] == values[source]) << i;
    return lanes & members;
}

} // namespace shim
