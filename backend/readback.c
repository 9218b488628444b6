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

/* Records the finding, with a block of `size` bytes unless it has its values already. Returns
 * those, or NULL where there is nothing to record. */
static double *add_with_block(FvExec *x, FvFinding finding, size_t size)
{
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
        if (!finding.values)
            finding.values = finding.block = fv_pool_alloc(findings->pool, FV_MAX(size, 1));
    }
    if (!items || !finding.values) {
        fv_out_of_memory(x->error);
        return NULL;
    }
    if (finding.text)
        finding.text = memcpy(finding.values, finding.text, size);
    finding.step = x->step;
    items[findings->count++] = finding;
    return finding.values;
}

/* Returns the room for its values, likewise. */
static double *add_finding(FvExec *x, FvFinding finding)
{
    size_t size =
        ((size_t)finding.rows * finding.columns + 2 * (size_t)finding.point_count) * sizeof(double);
    return add_with_block(x, finding, size + (finding.text ? strlen(finding.text) + 1 : 0));
}

static FvFinding finding_for(FvReport report)
{
    int rows = report.form == FV_FOUND_TABLE ? report.values.height * report.values.channels : 1;
    return (FvFinding){.name = report.name,
                       .type = report.type,
                       .form = report.form,
                       .rows = rows,
                       .columns = (int)fv_sample_count(report.values) / rows};
}

void fv_report(FvExec *x, const char *name, FvFindingType type, FvFindingForm form, FvImage values)
{
    FvScope scope = fv_scope(x);
    if (!fv_is_planar(values))
        values = fv_copy(x, fv_workspace(x, values), values);
    double *room = add_finding(x, finding_for((FvReport){name, type, form, values}));
    if (room)
        fv_download(x, room, values);
    fv_scope_end(x, scope);
}

void fv_report_parts(FvExec *x, FvImage table, const FvReport *parts, int count)
{
    FvScope scope = fv_scope(x);
    bool has_gaps = false;
    for (int i = 0; i < count; i++)
        has_gaps |= !fv_is_planar(parts[i].values);
    /* Parts with gaps are first packed, one after another. */
    FvImage sent = fv_planar(fv_shape((int)fv_sample_count(table), 1, 1, FV_F64), table.data);
    if (has_gaps)
        sent = fv_workspace(x, sent);

    double *block = NULL;
    for (int i = 0, packed = 0; i < count; i++) {
        FvImage values = parts[i].values;
        if (has_gaps)
            values = fv_copy(x, fv_planar(values, fv_window(sent, packed, 0, 1, 1).data), values);
        packed += (int)fv_sample_count(values);
        FvFinding finding = finding_for(parts[i]);
        finding.values = block;
        block = add_with_block(x, finding, i ? 0 : fv_image_bytes(sent));
        if (block)
            x->findings.items[x->findings.count - 1].values +=
                (double *)values.data - (double *)sent.data;
    }
    if (block)
        fv_download(x, block, sent);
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

static void add_field(FvFinding *finding, FvField field)
{
    finding->fields[finding->field_count++] = field;
    finding->columns += field.columns;
}

double *fv_report_records(FvExec *x, const char *name, const FvField *fields, int field_count,
                          int count)
{
    FvFinding finding = {.name = name, .form = FV_FOUND_RECORDS, .rows = count};
    for (int i = 0; i < field_count; i++)
        add_field(&finding, fields[i]);
    return add_finding(x, finding);
}

double *fv_report_polygons(FvExec *x, const char *name, const FvField *fields, FvImage records,
                           FvImage points)
{
    FvFinding finding = {
        .name = name, .form = FV_FOUND_RECORDS, .rows = records.width, .point_count = points.width};
    while (finding.columns < records.channels)
        add_field(&finding, *fields++);
    double *room = add_finding(x, finding);
    if (room) {
        fv_download(x, room, records);
        fv_download(x, room + fv_sample_count(records), points);
    }
    return room;
}
