#include "server/request/multipart.h"

#include "server/common/text.h"

#include <string.h>
#include <strings.h>

enum { MAX_BOUNDARY = 200 }; /* the RFC says 70, and some clients go past it */

/* What stands between two parts: a line end, "--" and the boundary. */
typedef struct {
    char text[MAX_BOUNDARY + 4];
    size_t size;
} Delimiter;

static FvBytes after(FvBytes bytes, size_t count)
{
    return (FvBytes){bytes.data + count, bytes.size - count};
}

/* Moves past `prefix`, in any case, if the bytes begin with it. */
static bool skip(FvBytes *bytes, const char *prefix)
{
    size_t size = strlen(prefix);
    if (bytes->size < size || strncasecmp((const char *)bytes->data, prefix, size) != 0)
        return false;
    *bytes = after(*bytes, size);
    return true;
}

static void skip_blanks(FvBytes *bytes)
{
    while (skip(bytes, " ") || skip(bytes, "\t"))
        continue;
}

/* Takes the bytes before the first of `stops`. */
static FvBytes take_until(FvBytes *bytes, const char *stops)
{
    FvBytes taken = {bytes->data, 0};
    while (taken.size < bytes->size && !strchr(stops, taken.data[taken.size]))
        taken.size++;
    *bytes = after(*bytes, taken.size);
    return taken;
}

/* Takes a line without its CRLF or LF; false if it has no end. */
static bool take_line(FvBytes *bytes, FvBytes *line)
{
    const uint8_t *end = memchr(bytes->data, '\n', bytes->size);
    if (!end)
        return false;
    size_t size = end - bytes->data;
    *line = (FvBytes){bytes->data, size - (size > 0 && end[-1] == '\r')};
    *bytes = after(*bytes, size + 1);
    return true;
}

static FvBytes take_value(FvBytes *header)
{
    if (!skip(header, "\""))
        return take_until(header, "; \t");
    FvBytes value = {header->data, 0};
    for (take_until(header, "\"\\"); skip(header, "\\"); take_until(header, "\"\\"))
        if (!skip(header, "\""))
            skip(header, "\\");
    value.size = header->data - value.data;
    return value;
}

/* The value of `key` in a header such as `form-data; name="psf"`; empty if there is none. */
static FvBytes parameter(FvBytes header, const char *key)
{
    for (take_until(&header, ";"); skip(&header, ";"); take_until(&header, ";")) {
        skip_blanks(&header);
        FvBytes name = take_until(&header, "=; \t");
        skip_blanks(&header);
        if (!skip(&header, "="))
            continue;
        skip_blanks(&header);
        FvBytes value = take_value(&header);
        if (skip(&name, key) && name.size == 0)
            return value;
    }
    return (FvBytes){header.data, 0};
}

/* A Content-Type that was set by hand names no boundary; then the body's first line does. */
static FvBytes find_boundary(const char *content_type, FvBytes body)
{
    FvBytes boundary = parameter(fv_bytes_of(content_type), "boundary");
    if (boundary.size == 0 && skip(&body, "--"))
        take_line(&body, &boundary);
    return boundary;
}

bool fv_is_form(const char *content_type, FvBytes body)
{
    FvBytes type = fv_bytes_of(content_type ? content_type : "");
    return skip(&type, "multipart/form-data") && find_boundary(content_type, body).size > 0;
}

/* Moves past the next delimiter, and gives what came before it. */
static bool take_content(FvBytes *rest, const Delimiter *delimiter, FvBytes *content)
{
    const uint8_t *at = memmem(rest->data, rest->size, delimiter->text, delimiter->size);
    if (!at)
        return false;
    *content = (FvBytes){rest->data, at - rest->data};
    *rest = after(*rest, content->size + delimiter->size);
    return true;
}

/* Moves past the first boundary, and learns from its line which line end the form uses. */
static bool open_form(FvBytes *rest, FvBytes boundary, Delimiter *delimiter)
{
    FvBytes preamble, line;
    memcpy(stpcpy(delimiter->text, "--"), boundary.data, boundary.size);
    delimiter->size = 2 + boundary.size;
    if (!take_content(rest, delimiter, &preamble))
        return false;
    FvBytes ahead = *rest;
    bool bare = take_line(&ahead, &line) && line.data[line.size] == '\n';
    char *end = stpcpy(delimiter->text, bare ? "\n--" : "\r\n--");
    memcpy(end, boundary.data, boundary.size);
    delimiter->size = end - delimiter->text + boundary.size;
    return true;
}

/* Moves past the rest of the boundary's line and the part's headers. */
static bool take_headers(FvBytes *rest, FvBytes *name, FvBytes *file_name)
{
    FvBytes line;
    if (!take_line(rest, &line))
        return false;
    while (take_line(rest, &line)) {
        if (line.size == 0)
            return true;
        if (skip(&line, "Content-Disposition:")) {
            *name = parameter(line, "name");
            *file_name = parameter(line, "filename");
        }
    }
    return false;
}

static bool name_part(FvPart *part, FvBytes name, int number, FvError *error)
{
    if (name.size == 0 || name.size > FV_MAX_PART_NAME)
        return fv_fail(error, FV_BAD_REQUEST,
                       "Part %d of the form needs a name of 1 to %d bytes, as in "
                       "'Content-Disposition: form-data; name=\"image\"'.",
                       number, FV_MAX_PART_NAME);
    memcpy(part->name, name.data, name.size);
    return true;
}

bool fv_form_visit(const char *content_type, FvBytes body, FvPartVisitor *visit, void *owner,
                   FvError *error)
{
    FvBytes boundary = find_boundary(content_type, body);
    if (boundary.size > MAX_BOUNDARY)
        return fv_fail(error, FV_BAD_REQUEST, "The form's boundary is longer than %d bytes.",
                       MAX_BOUNDARY);
    Delimiter delimiter;
    if (body.size == 0 || !open_form(&body, boundary, &delimiter))
        return fv_fail(error, FV_BAD_REQUEST,
                       "The body lacks the boundary '%.*s' that Content-Type names. Let the "
                       "client that builds the form set that header.",
                       (int)boundary.size, (const char *)boundary.data);
    for (int number = 1; !skip(&body, "--"); number++) {
        FvBytes name = {0};
        FvPart part = {0};
        if (!take_headers(&body, &name, &part.file_name) ||
            !take_content(&body, &delimiter, &part.content))
            return fv_fail(error, FV_BAD_REQUEST,
                           "The form ends before its closing boundary: it was cut short.");
        if (!name_part(&part, name, number, error) || !visit(owner, &part, error))
            return false;
    }
    return true;
}

int fv_form_tally(FvPartTally *tally, const char *content_type, FvBytes so_far, const char *name)
{
    enum { LONGEST_HEADERS = 4096 };
    FvBytes opening = {so_far.data, FV_MIN(so_far.size, MAX_BOUNDARY)}, content;
    Delimiter delimiter;
    if (tally->searched > so_far.size || !fv_is_form(content_type, opening))
        return tally->count;
    FvBytes boundary = find_boundary(content_type, opening);
    if (boundary.size > MAX_BOUNDARY || !open_form(&opening, boundary, &delimiter))
        return tally->count;
    for (FvBytes rest = after(so_far, tally->searched);
         take_content(&rest, &delimiter, &content);) {
        FvBytes headers = {rest.data, FV_MIN(rest.size, LONGEST_HEADERS)}, found = {rest.data, 0},
                file_name;
        bool ends_form = skip(&headers, "--");
        if (ends_form || !take_headers(&headers, &found, &file_name)) {
            bool may_come = !ends_form && rest.size < LONGEST_HEADERS;
            tally->searched = may_come ? tally->searched + content.size : SIZE_MAX;
            return tally->count;
        }
        tally->count += found.size == strlen(name) && memcmp(found.data, name, found.size) == 0;
        tally->searched = (size_t)(headers.data - so_far.data);
        rest = after(so_far, tally->searched);
    }
    tally->searched = FV_MAX(tally->searched, so_far.size - FV_MIN(so_far.size, delimiter.size));
    return tally->count;
}

bool fv_form_add(FvForm *form, const FvPart *part, FvError *error)
{
    if (form->count == FV_MAX_PARTS)
        return fv_fail(error, FV_BAD_REQUEST, "The form has more than %d parts.", FV_MAX_PARTS);
    if (fv_form_find(form, part->name))
        return fv_fail(error, FV_BAD_REQUEST,
                       "The form has two parts named '%s'. Give each its own name, or send many "
                       "images to /v1/batch.",
                       part->name);
    form->parts[form->count++] = *part;
    return true;
}

static bool add_part(void *form, const FvPart *part, FvError *error)
{
    return fv_form_add(form, part, error);
}

bool fv_form_parse(FvForm *form, const char *content_type, FvBytes body, FvError *error)
{
    form->count = 0;
    return fv_form_visit(content_type, body, add_part, form, error);
}

const FvPart *fv_form_find(const FvForm *form, const char *name)
{
    for (int i = 0; i < form->count; i++)
        if (strcmp(form->parts[i].name, name) == 0)
            return &form->parts[i];
    return NULL;
}
