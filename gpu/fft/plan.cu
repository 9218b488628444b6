#include "gpu/fft/plan.cuh"

bool is_smooth(int length)
{
    for (int factor = 2; factor <= LARGEST_RADIX; factor++)
        while (length % factor == 0)
            length /= factor;
    return length == 1;
}

int points_for(int length)
{
    if (is_smooth(length))
        return length;
    /* One radix times a power of two. */
    int least = 2 * length - 1, grain = 1;
    while (least > (int64_t)grain * LARGEST_RADIX)
        grain *= 2;
    return FV_ROUND_UP(least, grain);
}

bool is_short(FvStream *s, int length)
{
    enum { GAPS = 64 };
    int points = points_for(length);
    return points <= LONGEST_LINE && (points + GAPS) * sizeof(float2) <= shared_memory_limit(s);
}

/* Writes `rest` as `count` falling radices, as near to each other as can be. */
static bool factor(int rest, int count, int largest, int *radices)
{
    if (count <= 1) {
        *radices = rest;
        return rest <= largest;
    }
    for (*radices = 2; *radices <= largest; ++*radices)
        if (rest % *radices == 0 && factor(rest / *radices, count - 1, *radices, radices + 1))
            return true;
    return false;
}

static Divisor divisor(int value)
{
    return {value, (1U << 31) / value + 1};
}

Plan plan_for(int length)
{
    Plan plan = {};
    plan.length = length;
    plan.points = points_for(length);
    int radices[MOST_STAGES], count = 1;
    while (!factor(plan.points, count, LARGEST_RADIX, radices))
        count++;
    plan.stage_count = length > 1 ? count : 0;
    int part = plan.points / radices[0];
    plan.part_pitch = part | 1;
    plan.cells = radices[0] * plan.part_pitch;

    for (int i = 0, span = plan.points, above = 0; i < count; i++) {
        int radix = radices[i], whole = span;
        span /= radix;
        int stride = i ? span : plan.part_pitch;
        plan.stages[i] = {radix,         plan.points / radix,         stride,
                          divisor(span), divisor(i ? radices[0] : 1), 2.0f / (float)whole};
        plan.term_order.digits[i] = {divisor(plan.points / whole), stride - above};
        plan.term_order.period = plan.points / radix;
        plan.term_order.step = stride;
        above = radix * stride;
    }
    plan.point_order = {
        {{divisor(1), 1}, {divisor(part), plan.part_pitch - part}}, part, plan.part_pitch};
    if (plan.points > length) /* Bluestein's method goes there and back */
        plan.term_order = plan.point_order;
    return plan;
}
