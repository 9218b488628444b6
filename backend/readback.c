#include "backend/readback.h"

#include "backend/primitives.h"

#include <stdlib.h>
#include <string.h>

const double *fv_read(FvExec *x, FvImage image)
{
    size_t count = fv_sample_count(image);
    double *values = fv_download_buffer(x, count * sizeof *values);
    FvScope scope = fv_scope(x);
    FvType type = image.type == FV_F64 ? FV_F64 : FV_F32;
    if (image.type != type || !fv_is_planar(image))
        image = fv_copy(x, fv_workspace(x, fv_retyped(image, type)), image);
    if (values)
        fv_download(x, values, image);
    fv_scope_end(x, scope);
    if (!fv_wait(x) || !values)
        return NULL;

    /* Widens in place, from the end. */
    for (size_t i = count; type == FV_F32 && i-- > 0;) {
        float value;
        memcpy(&value, (const char *)values + i * sizeof value, sizeof value);
        values[i] = value;
    }
    return values;
}

/* Returns the room for its values, or NULL where there is nothing to record. */
static double *add_finding(FvExec *x, FvFinding finding)
{
    size_t size =
        ((size_t)finding.rows * finding.columns + 2 * (size_t)finding.point_count) * sizeof(double);
    size += finding.text ? strlen(finding.text) + 1 : 0;
    x->findings.numbers += size / sizeof(double);
    x->host_bytes += size;
    x->cost.host_bytes = FV_MAX(x->cost.host_bytes, x->host_bytes);
    if (!fv_is_live(x))
        return NULL;

    FvFindings *findings = &x->findings;
    FvFinding *items = realloc(findings->items, (size_t)(findings->count + 1) * sizeof *items);
    if (items) {
        findings->items = items;
        findings->pool = x->device->host_pool;
        finding.values = fv_pool_alloc(findings->pool, FV_MAX(size, 1));
    }
    if (!finding.values) {
        fv_fail(x->error, FV_OUT_OF_MEMORY, "There is no memory left for the findings. Try again.");
        return NULL;
    }
    if (finding.text)
        finding.text = memcpy(finding.values, finding.text, size);
    finding.step = x->step;
    items[findings->count++] = finding;
    return finding.values;
}

void fv_report(FvExec *x, const char *name, FvFindingType type, FvFindingForm form, FvImage values)
{
    int rows = form == FV_FOUND_TABLE ? values.height * values.channels : 1;
    int columns = (int)fv_sample_count(values) / rows;
    FvScope scope = fv_scope(x);
    if (!fv_is_planar(values))
        values = fv_copy(x, fv_workspace(x, values), values);
    double *room = add_finding(
        x, (FvFinding){.name = name, .type = type, .form = form, .rows = rows, .columns = columns});
    if (room)
        fv_download(x, room, values);
    fv_scope_end(x, scope);
}

void fv_report_value(FvExec *x, const char *name, FvFindingType type, double value)
{
    double *room = add_finding(x, (FvFinding){.name = name, .type = type, .rows = 1, .columns = 1});
    if (room)
        *room = value;
}

void fv_report_text(FvExec *x, const char *name, const char *text)
{
    add_finding(x, (FvFinding){.name = name, .type = FV_FOUND_TEXT, .text = text});
}

double *fv_report_records(FvExec *x, const char *name, const FvField *fields, int field_count,
                          int count)
{
    FvFinding finding = {.name = name, .form = FV_FOUND_RECORDS, .rows = count, .fields = fields};
    for (int i = 0; i < field_count; i++)
        finding.columns += fields[i].columns;
    return add_finding(x, finding);
}

double *fv_report_polygons(FvExec *x, const char *name, const FvField *fields, FvImage records,
                           FvImage points)
{
    FvFinding finding = {.name = name,
                         .form = FV_FOUND_RECORDS,
                         .rows = records.width,
                         .columns = records.channels,
                         .point_count = points.width,
                         .fields = fields};
    double *room = add_finding(x, finding);
    if (room) {
        fv_download(x, room, records);
        fv_download(x, room + fv_sample_count(records), points);
    }
    return room;
}
