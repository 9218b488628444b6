#include "server/jobs/report.h"

#include "codec/array/print.h"
#include "server/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TEXT_PER_NUMBER = 40, TEXT_PER_STEP = 512 };
enum { SCRATCH_PER_NUMBER = 120 }; /* its node, and the text's buffer while that doubles */

bool fv_report_has_values(FvImage result)
{
    return result.kind == FV_SIGNAL || result.kind == FV_SIGNAL_SPECTRUM;
}

FvReportBytes fv_report_bytes(const FvTrail *trail, FvImage result, const FvFindings *findings)
{
    size_t numbers = findings->numbers;
    FvReportBytes bytes = {.text = numbers * TEXT_PER_NUMBER + (trail->length + 1) * TEXT_PER_STEP,
                           .scratch = numbers * SCRATCH_PER_NUMBER};
    if (fv_report_has_values(result)) {
        bytes.text += fv_print_bound(result);
        bytes.values = fv_image_bytes(result);
    }
    return bytes;
}

static json_t *number(FvFindingType type, double value)
{
    if (type == FV_FOUND_FLAG)
        return json_boolean(value != 0);
    if (type == FV_FOUND_INTEGER && fabs(value) < 0x1p63)
        return json_integer(llround(value));
    return fv_json_real(value);
}

static json_t *list_of(FvFindingType type, const double *values, int count)
{
    json_t *list = json_array();
    for (int i = 0; i < count; i++)
        fv_json_push(&list, number(type, values[i]));
    return list;
}

static json_t *field_of(const FvFinding *finding, const FvField *field, const double *values)
{
    if (field->type != FV_FOUND_POINTS)
        return field->columns > 1 ? list_of(field->type, values, field->columns)
                                  : number(field->type, *values);
    const double *point =
        finding->values + (size_t)finding->rows * finding->columns + 2 * (size_t)values[0];
    json_t *points = json_array();
    for (int i = 0; i < values[1]; i++, point += 2)
        fv_json_push(&points, list_of(FV_FOUND_REAL, point, 2));
    return points;
}

static json_t *row(const FvFinding *finding, int index)
{
    const double *values = finding->values + (size_t)index * finding->columns;
    if (finding->form != FV_FOUND_RECORDS)
        return list_of(finding->type, values, finding->columns);
    json_t *record = json_object();
    const double *end = values + finding->columns;
    for (const FvField *field = finding->fields; values < end; values += field->columns, field++)
        fv_json_set(&record, field->name, field_of(finding, field, values));
    return record;
}

static json_t *value_of(const FvFinding *finding)
{
    if (finding->type == FV_FOUND_TEXT)
        return json_string(finding->text);
    if (finding->form == FV_FOUND_SCALAR)
        return number(finding->type, finding->values[0]);
    if (finding->form == FV_FOUND_LIST)
        return row(finding, 0);
    json_t *table = json_array();
    for (int i = 0; i < finding->rows; i++)
        fv_json_push(&table, row(finding, i));
    return table;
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

/* Adds a step's findings to `object`, but for names that it already has. */
static void add_findings(json_t **object, const FvFindings *findings, int step)
{
    for (int i = 0; i < findings->count; i++) {
        const FvFinding *finding = &findings->items[i];
        if (finding->step == step && !json_object_get(*object, finding->name))
            fv_json_set(object, finding->name, value_of(finding));
    }
}

char *fv_report_all(const FvPlan *plan, const FvTrail *trail, int page, FvImage result,
                    const FvFindings *findings)
{
    json_t *steps = json_array();
    for (int i = 0; i < trail->length; i++) {
        json_t *step = json_pack("{ss}", "op", fv_plan_op(plan, trail->steps[i])->name);
        add_findings(&step, findings, trail->steps[i]);
        fv_json_push(&steps, step);
    }
    json_t *report =
        json_pack("{so* si si si}", "page", page < 0 ? NULL : json_integer(page), "width",
                  result.width, "height", result.height, "channels", result.channels);
    add_findings(&report, findings, fv_last_step(trail));
    fv_json_set(&report, "steps", steps);
    char *text = fv_json_document(report);
    return fv_report_has_values(result) ? with_values(text, result) : text;
}

static bool is_on(const FvTrail *trail, int step)
{
    for (int i = 0; i < trail->length; i++)
        if (trail->steps[i] == step)
            return true;
    return false;
}

char *fv_report_scalars(const FvTrail *trail, const FvFindings *findings)
{
    json_t *report = json_object();
    for (int i = 0; i < findings->count; i++)
        if (findings->items[i].form == FV_FOUND_SCALAR && is_on(trail, findings->items[i].step))
            fv_json_set(&report, findings->items[i].name, value_of(&findings->items[i]));
    return fv_json_dump(report, JSON_ENSURE_ASCII);
}
