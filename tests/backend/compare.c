/* Holds the results of a case's runs against each other. */
#include "tests/backend/case.h"
#include "tests/backend/samples.h"

#include <float.h>
#include <string.h>

Tolerance sum_tolerance(double terms, double magnitude)
{
    /* Roundings add up like a random walk, but for a border's equal terms, which drift. */
    double error = FLT_EPSILON * (4 + 2 * sqrt(terms) + terms / 16) * magnitude;
    return (Tolerance){.absolute = error, .levels = 1};
}

Tolerance copy_tolerance(FvType from, FvType to)
{
    /* A fused multiply-add may round a float that lies halfway between two levels either way. */
    return (Tolerance){.levels = from == FV_F32 && is_integer(to)};
}

/* The wrong samples of one comparison. Their extent often tells the edge or tile at fault. */
typedef struct {
    size_t count, first;
    int left, right, top, bottom;
} Misses;

typedef struct {
    int x, y, channel;
} Position;

/* The numbers of a result: one for each sample, or two of a complex one. */
static size_t parts_of(FvImage view)
{
    return view.type == FV_C64 ? 2 : 1;
}

static Position position_of(FvImage view, size_t number)
{
    size_t sample = number / parts_of(view), row = sample / view.width;
    return (Position){(int)(sample % view.width), (int)(row % view.height),
                      (int)(row / view.height)};
}

static void add_miss(Misses *misses, FvImage view, size_t number)
{
    Position at = position_of(view, number);
    if (misses->count++ == 0)
        *misses = (Misses){1, number, at.x, at.x, at.y, at.y};
    misses->left = FV_MIN(misses->left, at.x);
    misses->right = FV_MAX(misses->right, at.x);
    misses->top = FV_MIN(misses->top, at.y);
    misses->bottom = FV_MAX(misses->bottom, at.y);
}

static void report(Case *c, const Array *array, Misses misses, const char *problem)
{
    FvImage view = array->view;
    Position at = position_of(view, misses.first);
    fv_fail(&c->failure, FV_INTERNAL,
            "%s %s: %zu of %zu values, within x %d..%d, y %d..%d; the first at x %d, y %d, "
            "channel %d: reference %.9g, module %.9g, then %.9g",
            array->name, problem, misses.count, fv_sample_count(view) * parts_of(view), misses.left,
            misses.right, misses.top, misses.bottom, at.x, at.y, at.channel,
            stored_value(array->results[REFERENCE_RUN], view.type, misses.first),
            stored_value(array->results[MODULE_RUN], view.type, misses.first),
            stored_value(array->results[REPEATED_RUN], view.type, misses.first));
}

static void expect_same_bits(Case *c, const Array *array, int other_run, const char *problem)
{
    const uint8_t *ours = array->results[MODULE_RUN], *other = array->results[other_run];
    size_t bytes = fv_image_bytes(array->view);
    if (memcmp(ours, other, bytes) == 0)
        return;
    Misses misses = {0};
    size_t size = fv_type_size(array->view.type) / parts_of(array->view);
    for (size_t at = 0; at < bytes; at += size)
        if (memcmp(ours + at, other + at, size) != 0)
            add_miss(&misses, array->view, at / size);
    report(c, array, misses, problem);
}

static bool is_close(Closeness *closeness, FvType type, const Tolerance *tolerance, double wanted,
                     double got)
{
    double error = fabs(got - wanted);
    if (is_integer(type)) {
        closeness->bytes_off_by_one += type == FV_U8 && error == 1;
        return error <= tolerance->levels + floor(tolerance->absolute * unit_of(type));
    }
    if (!isfinite(wanted) || !isfinite(got))
        return isnan(wanted) && isnan(got);
    double share = error / (tolerance->absolute + tolerance->relative * fabs(wanted));
    if (share <= 1 && share > closeness->worst)
        closeness->worst = share;
    return share <= 1;
}

static void expect_close(Case *c, const Array *array, const Tolerance *tolerance)
{
    FvImage view = array->view;
    const uint8_t *reference = array->results[REFERENCE_RUN], *module = array->results[MODULE_RUN];
    size_t count = fv_sample_count(view) * parts_of(view);
    c->closeness->bytes += view.type == FV_U8 ? count : 0;
    if (memcmp(reference, module, fv_image_bytes(view)) == 0)
        return;
    Misses misses = {0};
    for (size_t i = 0; i < count; i++) {
        double wanted = stored_value(reference, view.type, i);
        double got = stored_value(module, view.type, i);
        if (wanted == got || is_close(c->closeness, view.type, tolerance, wanted, got))
            continue;
        Position at = position_of(view, i);
        if (!tolerance->allows ||
            !tolerance->allows(tolerance->context, at.x, at.y, at.channel, got))
            add_miss(&misses, view, i);
    }
    if (misses.count == 0)
        return;
    note(c, "tolerance: %.3g + %.3g of the value, or %d levels", tolerance->absolute,
         tolerance->relative, tolerance->levels);
    report(c, array, misses, "is wrong");
}

void expect(Case *c, FvImage dst, Tolerance tolerance)
{
    if (fv_failed(&c->failure))
        return;
    const Array *array = array_of(c, dst);
    if (tolerance.same_bits)
        expect_same_bits(c, array, REFERENCE_RUN, "is no exact copy");
    else
        expect_close(c, array, &tolerance);
    expect_same_bits(c, array, REPEATED_RUN, "differs between two runs");
}
