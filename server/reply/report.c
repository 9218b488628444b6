#include "server/reply/report.h"

#include "codec/text/print.h"
#include "core/axes.h"
#include "server/reply/finding_json.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TEXT_PER_NUMBER = 40, TEXT_PER_STEP = 512 };
enum { SCRATCH_PER_NUMBER = 40 }; /* the room for the longest numbers, until it is trimmed */

FvReportBytes fv_report_bytes(const FvLineage *lineage, FvImage result, const FvFindings *findings)
{
    size_t numbers = findings->numbers;
    FvReportBytes bytes = {.text =
                               numbers * TEXT_PER_NUMBER + (lineage->length + 1) * TEXT_PER_STEP,
                           .scratch = numbers * SCRATCH_PER_NUMBER};
    if (fv_is_signal_or_its_spectrum(result)) {
        bytes.text += fv_print_bound(result);
        bytes.values = fv_image_bytes(result);
    }
    return bytes;
}

/* Adds the member "values" to the end of an object's text. There may be millions, so they are
 * printed straight into it. */
static char *with_values(char *object, FvImage signal)
{
    size_t size = object ? (size_t)(strrchr(object, '}') - object) : 0;
    char *text = object ? realloc(object, size + fv_print_bound(signal) + 16) : NULL;
    if (!text) {
        free(object);
        return NULL;
    }
    char *end = stpcpy(text + size, ",\"values\":");
    stpcpy(fv_print_samples(end, signal, FV_PRINT_JSON, NULL, &(FvError){0}), "}\n");
    return text;
}

static bool is_on(const FvLineage *lineage, int step)
{
    for (int i = 0; i < lineage->length; i++)
        if (lineage->steps[i] == step)
            return true;
    return false;
}

static char *print_findings(char *to, const FvFindings *findings, int step)
{
    for (int i = 0; i < findings->count; i++)
        if (findings->items[i].step == step)
            to = fv_print_finding(stpcpy(to, ","), &findings->items[i]);
    return to;
}

static size_t notes_bound(FvFileNotes notes)
{
    return TEXT_PER_STEP + (notes.warning ? strlen(notes.warning) : 0);
}

static char *print_note(char *to, const char *name, double value)
{
    FvFinding found = {.name = name, .type = FV_FOUND_REAL, .values = &value};
    return fv_print_finding(stpcpy(to, ","), &found);
}

/* Each member follows a comma. */
static char *print_notes(char *to, FvFileNotes notes)
{
    if (notes.scaling.scale != 0)
        to = print_note(print_note(to, "scale", notes.scaling.scale), "offset",
                        notes.scaling.offset);
    if (notes.rate)
        to = print_note(to, "rate", notes.rate);
    if (notes.bin_width)
        to = print_note(to, "bin_width", notes.bin_width);
    if (notes.clipped)
        to += sprintf(to, ",\"clipped\":%zu", notes.clipped);
    if (fv_is_stack(notes.axes))
        to += sprintf(to, ",\"axes\":\"%s\"", notes.axes.letters);
    if (notes.voxel[FV_ALONG_X] > 0 && notes.voxel[FV_ALONG_Y] > 0) {
        to = stpcpy(to, ",\"voxel\":\"");
        for (int axis = notes.voxel[FV_ALONG_Z] > 0 ? FV_ALONG_Z : FV_ALONG_Y; axis >= 0; axis--)
            to += sprintf(to, axis ? "%.9g:" : "%.9g\"", notes.voxel[axis]);
    }
    if (notes.quality)
        to += sprintf(to, ",\"quality\":%d", notes.quality);
    if (notes.has_alpha != FV_UNSPECIFIED)
        to += sprintf(to, ",\"has_alpha\":%s", notes.has_alpha == FV_YES ? "true" : "false");
    return notes.warning ? to + sprintf(to, ",\"warning\":\"%s\"", notes.warning) : to;
}

static char *trimmed(char *text, const char *end)
{
    char *shorter = realloc(text, (size_t)(end - text) + 1);
    return shorter ? shorter : text;
}

char *fv_report_all(const FvPlan *plan, const FvLineage *lineage, FvPageLabel page, FvImage result,
                    const FvFindings *findings, FvFileNotes notes)
{
    int last = fv_last_step(lineage);
    size_t size = ((size_t)lineage->length + 1) * TEXT_PER_STEP + notes_bound(notes);
    for (int i = 0; i < findings->count; i++) {
        const FvFinding *found = &findings->items[i];
        size += (is_on(lineage, found->step) + (found->step == last)) * fv_finding_bound(found);
    }
    char *text = malloc(size);
    if (!text)
        return NULL;

    char *to = text + (page.name ? sprintf(text, "{\"%s\":%d,", page.name, page.number)
                                 : sprintf(text, "{"));
    to += sprintf(to, "\"width\":%d,\"height\":%d,\"channels\":%d", result.width, result.height,
                  result.channels);
    if (fv_is_volume(result))
        to += sprintf(to, ",\"planes\":%d", result.depth);
    to = stpcpy(print_findings(print_notes(to, notes), findings, last), ",\"steps\":[");
    for (int i = 0; i < lineage->length; i++) {
        to += sprintf(to, "%s{\"op\":\"%s\"", i ? "," : "",
                      fv_plan_op(plan, lineage->steps[i])->name);
        to = stpcpy(print_findings(to, findings, lineage->steps[i]), "}");
    }
    text = trimmed(text, stpcpy(to, "]}\n"));
    return fv_is_signal_or_its_spectrum(result) ? with_values(text, result) : text;
}

/* Whether it is a scalar on the lineage, and the last such of its name. */
static bool is_in_header(const FvLineage *lineage, const FvFindings *findings, int index)
{
    for (int i = findings->count - 1; i >= index; i--) {
        const FvFinding *found = &findings->items[i];
        if (found->form == FV_FOUND_SCALAR && is_on(lineage, found->step) &&
            strcmp(found->name, findings->items[index].name) == 0)
            return i == index;
    }
    return false;
}

char *fv_report_scalars(const FvLineage *lineage, const FvFindings *findings, FvFileNotes notes)
{
    size_t size = sizeof "{}" + notes_bound(notes);
    for (int i = 0; i < findings->count; i++)
        size += is_in_header(lineage, findings, i) ? fv_finding_bound(&findings->items[i]) : 0;
    char *text = malloc(size);
    if (!text)
        return NULL;
    char *to = text;
    for (int i = 0; i < findings->count; i++)
        if (is_in_header(lineage, findings, i))
            to = fv_print_finding(stpcpy(to, ","), &findings->items[i]);
    to = print_notes(to, notes);
    stpcpy(to + (to == text), "}");
    *text = '{'; /* in place of the first comma */
    return text;
}
