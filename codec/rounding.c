#include "codec/rounding.h"

#include "codec/text/decimal.h"
#include "core/description.h"

#include <float.h>

#define TOLERANCE 0.01

void fv_rounding_merge(FvRounding *r, const FvRounding *more)
{
    bool overflows = r->overflows |= more->overflows;
    if (!more->has_any)
        return;
    /* A tie must not go by which thread came first. */
    bool is_worse = more->worst_error > r->worst_error ||
                    (more->worst_error == r->worst_error && more->worst < r->worst);
    FvRounding all = !r->has_any || is_worse ? *more : *r;
    if (r->has_any) {
        all.low = FV_MIN(r->low, more->low);
        all.high = FV_MAX(r->high, more->high);
        all.steps = r->steps + more->steps;
        all.step_errors = r->step_errors + more->step_errors;
    }
    *r = all;
    r->overflows = overflows;
}

/* As our own replies and NumPy print a float32: nothing is lost in reading that back. */
static bool is_printed_float(double value)
{
    char text[FV_FLOAT_CHARS];
    double printed = 0;
    char *end = fv_print_float(text, (float)value);
    fv_scan_double((uint8_t *)text, (uint8_t *)end, '.', &printed);
    return printed == value;
}

bool fv_rounding_check(const FvRounding *r, const char **warning, FvError *error)
{
    if (r->overflows)
        *warning = "Numbers past 3.4e38 are too large for float32, and became infinite.";
    double range = r->high - r->low, size = fmax(-r->low, r->high);
    bool is_constant = range < fmin(size * 1e-13, 1); /* but for the noise of doubles */
    if (is_constant ||
        (is_printed_float(r->worst) && is_printed_float(r->low) && is_printed_float(r->high)))
        return true;
    bool loses_steps = r->step_errors > TOLERANCE * r->steps;
    if (r->worst_error > TOLERANCE * range || (loses_steps && size > 0x1p24 && range < size / 2))
        return fv_fail(
            error, FV_UNUSABLE,
            "Samples are float32, which cannot hold the differences between these "
            "numbers: %.16g would be %.16g. Subtract an offset such as %.16g from them%s.",
            r->worst, (double)(float)r->worst, r->low, size < FLT_MIN ? ", and scale them up" : "");
    if (r->worst_error >= 1 && size < 0x1p64)
        *warning = FV_ROUNDED_WARNING;
    if (loses_steps)
        *warning = "The differences between neighboring samples are too fine for float32, and "
                   "are off by more than 1%.";
    return true;
}
