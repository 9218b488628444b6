/* Stacks, and the switch from one to another. For the device's thread alone. */
#pragma once

namespace shim
{

constexpr int MAX_FIBERS = 1024;
constexpr int HOME = MAX_FIBERS; /* the thread's own stack */

/* The next switch to this fiber calls `entry`, which must never return. */
void fiber_reset(int fiber, void (*entry)());
void fiber_switch(int from, int to);

} // namespace shim
