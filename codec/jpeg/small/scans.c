/* For each component, estimates the bits of every scan that a script of this form could have: the
 * AC coefficients without their lowest few bits, in one band or two, and then a refinement for each
 * of those bits. The DC levels come whole, in a first scan for all. */
#include "codec/jpeg/small/planes.h"

#include "codec/jpeg/quality.h"
#include "codec/jpeg/small/symbols.h"
#include "core/parallel.h"

#include <math.h>

enum {
    SHIFTS = 4,
    LAST = DCTSIZE2 - 1,
    MAX_END_RUN = 0x7fff,
    HEADER_BITS =
        8 * (10 + 21),         /* of a scan and its Huffman table, but for a byte for each symbol */
    SAMPLED_BLOCKS = 32 << 10, /* about as many are looked at, in whole rows */
};

/* Where the first band may end. */
static const int cuts[] = {2, 5, 9, 14, 20, LAST};
enum { CUTS = FV_COUNT(cuts) };

typedef struct {
    size_t counts[FV_JPEG_SYMBOLS], plain_bits;
    int end_run;
} Tally;

/* The best for one component and one shift. */
typedef struct {
    int cut;
    double first_bits, refinement_bits; /* the refinement is the one that gives this shift's bit */
} Estimate;

typedef struct {
    const FvJpegPlanes *planes;
    Estimate estimates[3][SHIFTS];
} Search;

/* A block's coefficients that are not zero at some shift. */
typedef struct {
    int count, places[DCTSIZE2], sizes[DCTSIZE2];
} Values;

static void close_end_run(Tally *tally)
{
    if (tally->end_run == 0)
        return;
    int size = fv_jpeg_size_of(tally->end_run) - 1;
    tally->counts[size << 4]++;
    tally->plain_bits += (size_t)size;
    tally->end_run = 0;
}

static void count_value(Tally *tally, int run, int size)
{
    close_end_run(tally);
    fv_jpeg_count_value(tally->counts, run, size);
    tally->plain_bits += (size_t)size;
}

static void count_end(Tally *tally)
{
    if (++tally->end_run == MAX_END_RUN)
        close_end_run(tally);
}

/* Of the values from index `from` on. Gives the index of the first past the band. */
static int count_band(Tally *tally, const Values *values, int from, int first, int last)
{
    int i = from, next = first;
    for (; i < values->count && values->places[i] <= last; next = values->places[i++] + 1)
        count_value(tally, values->places[i] - next, values->sizes[i]);
    if (next <= last)
        count_end(tally);
    return i;
}

/* Values of one bit are new. The others take a correction bit, and do not break a run. */
static void count_refinement(Tally *tally, const Values *values)
{
    int next = 1, corrections = 0;
    for (int i = 0; i < values->count; i++) {
        if (values->sizes[i] > 1) {
            tally->plain_bits++;
            corrections++;
            continue;
        }
        count_value(tally, values->places[i] - next - corrections, 1);
        next = values->places[i] + 1;
        corrections = 0;
    }
    if (next <= LAST)
        count_end(tally);
}

/* By the symbols' entropy, though no code is shorter than a bit. */
static double scan_bits(Tally *tally, double scale)
{
    close_end_run(tally);
    double total = 0, bits = (double)tally->plain_bits, header_bits = HEADER_BITS;
    for (int symbol = 0; symbol < FV_JPEG_SYMBOLS; symbol++)
        total += (double)tally->counts[symbol];
    for (int symbol = 0; symbol < FV_JPEG_SYMBOLS; symbol++) {
        double count = (double)tally->counts[symbol];
        bits += count > 0 ? count * fmax(log2(total / count), 1) : 0;
        header_bits += count > 0 ? 8 : 0;
    }
    return scale * bits + header_bits;
}

static void list_values(Values *values, const JCOEF *block, int shift)
{
    int count = 0;
    for (int place = 1; place <= LAST; place++) {
        int magnitude = abs(block[fv_jpeg_zigzag[place]]) >> shift;
        values->places[count] = place;
        values->sizes[count] = fv_jpeg_size_of(magnitude | 1);
        count += magnitude > 0;
    }
    values->count = count;
}

static void estimate(void *context, int index, int worker)
{
    (void)worker;
    Search *search = context;
    const FvJpegPlane *plane = &search->planes->of[index / SHIFTS];
    int shift = index % SHIFTS, stride = FV_DIV_UP(plane->across * plane->down, SAMPLED_BLOCKS);
    Tally lows[CUTS] = {0}, highs[CUTS] = {0}, refinement = {0};
    for (int y = 0; y < plane->down; y += stride) {
        for (int x = 0; x < plane->across; x++) {
            Values values;
            list_values(&values, plane->rows[y][x], shift);
            count_refinement(&refinement, &values);
            for (int i = 0; i < CUTS; i++)
                count_band(&highs[i], &values, count_band(&lows[i], &values, 0, 1, cuts[i]),
                           cuts[i] + 1, LAST);
        }
    }
    Estimate best = {.first_bits = INFINITY, .refinement_bits = scan_bits(&refinement, stride)};
    for (int i = 0; i < CUTS; i++) {
        double bits =
            scan_bits(&lows[i], stride) + (cuts[i] < LAST ? scan_bits(&highs[i], stride) : 0);
        if (bits < best.first_bits)
            best = (Estimate){cuts[i], bits, best.refinement_bits};
    }
    search->estimates[index / SHIFTS][shift] = best;
}

static int best_shift(const Estimate *estimates)
{
    int best = 0;
    double least = INFINITY, refinements = 0;
    for (int shift = 0; shift < SHIFTS; shift++) {
        if (estimates[shift].first_bits + refinements < least) {
            least = estimates[shift].first_bits + refinements;
            best = shift;
        }
        refinements += estimates[shift].refinement_bits;
    }
    return best;
}

/* Coarse scans come before fine ones, for a browser that shows the file as it arrives. */
int fv_jpeg_choose_scans(jpeg_scan_info scans[FV_JPEG_MAX_CHOSEN_SCANS], const FvJpegPlanes *planes)
{
    Search search = {.planes = planes};
    fv_parallel_for(planes->count * SHIFTS, estimate, &search);
    int count = 0;
    scans[count++] = (jpeg_scan_info){planes->count, {0, 1, 2}, 0, 0, 0, 0};
    for (int round = 0; round <= SHIFTS; round++) {
        for (int c = 0; c < planes->count; c++) {
            int shift = best_shift(search.estimates[c]), cut = search.estimates[c][shift].cut;
            int bit = SHIFTS - round;
            if (round == 0)
                scans[count++] = (jpeg_scan_info){1, {c}, 1, cut, 0, shift};
            else if (round == 1 && cut < LAST)
                scans[count++] = (jpeg_scan_info){1, {c}, cut + 1, LAST, 0, shift};
            else if (round > 1 && bit < shift)
                scans[count++] = (jpeg_scan_info){1, {c}, 1, LAST, bit + 1, bit};
        }
    }
    return count;
}
