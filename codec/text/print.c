/* Each piece is printed at the place that it would have if all before it were at their longest, and
 * then moved down, a round of pieces at a time, while it is still in the cache. */
#include "codec/text/print.h"

#include "codec/text/decimal.h"
#include "core/parallel.h"

#include <math.h>
#include <string.h>

enum { PIECE = 1 << 13, ROUND = 64, MAX_AXES = 4 };

typedef struct {
    FvImage image;
    FvPrintStyle style;
    size_t count;           /* of numbers */
    size_t spans[MAX_AXES]; /* the numbers in a group, from the innermost out; the last is all */
    int axes;
    size_t number_bytes; /* the most for one, with its punctuation */

    size_t first; /* the round's first number, and its place */
    char *to;
    char *ends[ROUND];
} Printer;

static Printer printer_of(FvImage image, FvPrintStyle style)
{
    Printer p = {.image = image, .style = style, .count = 1};
    bool is_signal = fv_is_signal_or_its_spectrum(image);
    if (image.type == FV_C64)
        p.spans[p.axes++] = p.count *= 2;
    if (image.channels > 1)
        p.spans[p.axes++] = p.count *= (size_t)image.channels;
    p.spans[p.axes++] = p.count *= (size_t)image.width;
    if (!is_signal || image.height > 1)
        p.spans[p.axes++] = p.count *= (size_t)image.height;
    p.number_bytes = FV_FLOAT_CHARS + 1 + 2 * (size_t)(p.axes - 1);
    return p;
}

size_t fv_print_bound(FvImage shape)
{
    Printer p = printer_of(shape, FV_PRINT_JSON);
    return p.count * p.number_bytes + 2 * (size_t)MAX_AXES;
}

static char *put_number(char *to, const Printer *p, size_t index)
{
    const void *data = p->image.data;
    if (p->image.type == FV_U8)
        return fv_print_integer(to, ((const uint8_t *)data)[index]);
    if (p->image.type == FV_U16)
        return fv_print_integer(to, ((const uint16_t *)data)[index]);
    if (p->image.type == FV_I32)
        return fv_print_integer(to, ((const int32_t *)data)[index]);
    float value = ((const float *)data)[index];
    return isfinite(value) || p->style == FV_PRINT_CSV ? fv_print_float(to, value)
                                                       : mempcpy(to, "null", 4);
}

static char *repeat(char *to, char mark, int count)
{
    return (char *)memset(to, mark, (size_t)count) + count;
}

/* What follows the number before `next`. */
static char *put_punctuation(char *to, const Printer *p, size_t next)
{
    int closed = 0;
    while (closed < p->axes - 1 && next % p->spans[closed] == 0)
        closed++;
    if (p->style == FV_PRINT_CSV || closed == 0) {
        *to = p->style == FV_PRINT_CSV && closed == p->axes - 1 ? '\n' : ',';
        return to + 1;
    }
    to = repeat(to, ']', closed);
    *to = ',';
    return repeat(to + 1, '[', next < p->count ? closed : 0);
}

static void print_piece(void *context, int piece, int worker)
{
    (void)worker;
    Printer *p = context;
    size_t first = p->first + (size_t)piece * PIECE;
    char *to = p->to + (size_t)piece * PIECE * p->number_bytes;
    for (size_t i = first; i < FV_MIN(first + PIECE, p->count); i++)
        to = put_punctuation(put_number(to, p, i), p, i + 1);
    p->ends[piece] = to;
}

char *fv_print_samples(char *to, FvImage image, FvPrintStyle style, const FvCancelToken *cancel,
                       FvError *error)
{
    Printer p = printer_of(image, style);
    to = repeat(to, '[', style == FV_PRINT_JSON ? p.axes : 0);
    for (; p.first < p.count; p.first += (size_t)ROUND * PIECE) {
        if (!fv_cancel_check(cancel, error))
            return NULL;
        int pieces = (int)FV_MIN(FV_DIV_UP(p.count - p.first, PIECE), ROUND);
        p.to = to;
        fv_parallel_for(pieces, print_piece, &p);
        for (int i = 0; i < pieces; i++) {
            const char *start = p.to + (size_t)i * PIECE * p.number_bytes;
            size_t size = (size_t)(p.ends[i] - start);
            to = (char *)memmove(to, start, size) + size;
        }
    }
    if (style == FV_PRINT_JSON)
        to[-1] = ']';
    return to;
}
