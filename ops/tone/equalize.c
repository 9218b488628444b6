/* Tone curves that come from histograms. Only the counts come to the host. */
#include "ops/common/images.h"
#include "ops/common/range.h"
#include "ops/common/table.h"
#include "ops/op.h"

/* For each bin, the share of the samples that lie in it or below. */
typedef struct {
    FvDomain domain;
    int bins;
    double *shares; /* NULL in a dry run, and where no sample is finite */
} Distribution;

static double bin_center(const Distribution *d, double bin)
{
    return d->domain.low + (bin + 0.5) * (d->domain.high - d->domain.low) / d->bins;
}

/* A bin for each level of an integer type, or else `bins` that span the finite samples. */
static Distribution choose_bins(FvExec *x, FvImage colors, FvType origin, int bins)
{
    if (origin == FV_U8 || origin == FV_U16) {
        int top = origin == FV_U8 ? UINT8_MAX : UINT16_MAX;
        return (Distribution){{-0.5 / top, 1 + 0.5 / top, false}, top + 1, NULL};
    }
    FvRange range = fv_range(x, colors);
    double low = isnan(range.low) ? 0 : range.low, high = range.high;
    return (Distribution){
        {low, low < high ? high : low + fmax(fabs(low), 1) * 1e-6, false}, bins, NULL};
}

/* Of all channels together. `origin` is the type that the samples had. */
static Distribution measure(FvExec *x, FvImage colors, FvType origin, int float_bins)
{
    Distribution d = choose_bins(x, colors, origin, float_bins);
    const double *counts = fv_read(x, fv_histogram(x, colors, d.bins, d.domain.low, d.domain.high));
    double *shares = fv_host_scratch(x, d.bins * sizeof *shares), total = 0;
    if (!counts || !shares)
        return d;
    for (int i = 0; i < d.bins; i++) {
        for (int c = 0; c < colors.channels; c++)
            total += counts[c * (d.bins + 2) + 1 + i];
        shares[i] = total;
    }
    for (int i = 0; total > 0 && i < d.bins; i++)
        shares[i] /= total;
    d.shares = total > 0 ? shares : NULL;
    return d;
}

static FvImage visible_colors(FvExec *x, FvImage image)
{
    if (image.alpha == FV_NO_ALPHA)
        return image;
    FvProgram *p = fv_program(x);
    return fv_visible_colors(p, fv_load(p, image));
}

static FvImage upload_table(FvExec *x, float *entries, int count)
{
    return fv_upload(x, fv_planar(fv_shape(count, 1, 1, FV_F32), entries));
}

typedef struct {
    int bins;
} Equalize;

static const FvParam equalize_params[] = {
    FV_INTEGER(Equalize, bins, 256, 2, FV_MAX_BINS,
               "How many bins span float samples; 8 and 16 bits get one for each level"),
};

static FvImage run_equalize(FvExec *x, FvImage in, const void *args)
{
    Distribution d = measure(x, visible_colors(x, in), in.type, ((const Equalize *)args)->bins);
    float *entries = fv_host_scratch(x, d.bins * sizeof *entries);
    if (!entries)
        return in;
    for (int i = 0; d.shares && i < d.bins; i++)
        entries[i] = (float)d.shares[i];
    if (in.type != FV_U8 && in.type != FV_U16)
        d.domain = (FvDomain){bin_center(&d, 0), bin_center(&d, d.bins - 1), true};
    return fv_through_table(x, in, upload_table(x, entries, d.bins), d.domain);
}

/* For each of our bins, the value that has the same share in theirs, along straight lines between
 * their bins that hold samples. */
static void match_shares(float *entries, const Distribution *ours, const Distribution *theirs)
{
    const double *shares = theirs->shares;
    int below = -1, above = 0;
    for (int i = 0; i < ours->bins; i++) {
        double share = ours->shares[i];
        for (; shares[above] < share || shares[above] == 0; above++)
            if (shares[above] > (below < 0 ? 0 : shares[below]))
                below = above;
        double back = below < 0 ? 0 : (shares[above] - share) / (shares[above] - shares[below]);
        entries[i] = (float)bin_center(theirs, above - back * (above - below));
    }
}

typedef struct {
    FvImage reference;
} Histmatch;

static const FvParam histmatch_params[] = {
    FV_IMAGE(Histmatch, reference, FV_SHOWN, "The image whose tones to take on, of any size"),
};

static FvImage run_histmatch(FvExec *x, FvImage in, const void *args)
{
    FvImage reference = ((const Histmatch *)args)->reference;
    if (!fv_check_colors(x, in, reference, "reference"))
        return in;
    FvImage own = visible_colors(x, in), other = visible_colors(x, reference);
    FvImage out = fv_recolored_result(x, in, FV_MAX(own.channels, other.channels));
    for (int c = 0; c < fv_color_count(out); c++) {
        FvScope scope = fv_scope(x);
        Distribution ours = measure(x, fv_channel(own, c % own.channels), in.type, FV_MAX_BINS);
        Distribution theirs =
            measure(x, fv_channel(other, c % other.channels), reference.type, FV_MAX_BINS);
        float *entries = fv_host_scratch(x, ours.bins * sizeof *entries);
        if (fv_is_live(x) && ours.shares && !theirs.shares)
            fv_fail_parameter(x->error, FV_UNUSABLE, "reference",
                              "reference has no tones to match: all of it is clear or not finite.");
        if (!entries)
            return in;
        if (ours.shares && theirs.shares)
            match_shares(entries, &ours, &theirs);
        fv_lookup(x, fv_channel(out, c), fv_channel(in, c % own.channels),
                  upload_table(x, entries, ours.bins), ours.domain);
        fv_scope_end(x, scope);
    }
    return out;
}

const FvOpDef fv_op_equalize = {
    .name = "equalize",
    .summary = "Histogram equalization: spreads the tones evenly from 0 to 1, with one curve for "
               "all colors",
    FV_PARAMS(Equalize, equalize_params),
    FV_EXAMPLES("equalize"),
    .scale = FV_WANTS_UNIT,
    .gives = FV_GIVES_IMAGE,
    .volumes = FV_IN_3D,
    .run = run_equalize,
};

const FvOpDef fv_op_histmatch = {
    .name = "histmatch",
    .summary = "Histogram matching: gives each color the histogram that it has in a reference; "
               "floats count in 65,536 bins",
    FV_PARAMS(Histmatch, histmatch_params),
    FV_EXAMPLES("gamma:value=2/histmatch:reference=image"),
    .scale = FV_WANTS_UNIT,
    .gives = FV_GIVES_SCALED,
    .volumes = FV_IN_3D,
    .run = run_histmatch,
};
