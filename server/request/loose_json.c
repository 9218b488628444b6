#include "server/request/loose_json.h"

#include "codec/text/encoding.h"
#include "server/common/text.h"

#include <string.h>

#define SPACES " \t\r\n"
#define NO_BREAK_SPACE "\u00a0"

/* The length of the comment, or of the unusual space, that begins here; or 0. */
static size_t filler_length(const char *at)
{
    if (fv_starts_with(at, "//") || *at == '#')
        return strcspn(at, "\r\n");
    if (fv_starts_with(at, "/*")) {
        const char *end = strstr(at + 2, "*/");
        return end ? (size_t)(end + 2 - at) : strlen(at);
    }
    return fv_starts_with(at, NO_BREAK_SPACE) ? strlen(NO_BREAK_SPACE) : 0;
}

/* Its closing quote, or its last character if it has none. */
static char *end_of_string(char *at)
{
    while (at[1] && *++at != '"')
        at += *at == '\\' && at[1];
    return at;
}

static void blank_extras(char *text)
{
    char *comma = NULL; /* with only blanks after it */
    for (char *at = text; *at; at++) {
        for (size_t i = filler_length(at); i-- > 0;)
            at[i] = at[i] == '\n' ? '\n' : ' ';
        if (comma && (*at == ']' || *at == '}'))
            *comma = ' ';
        if (!strchr(SPACES, *at))
            comma = *at == ',' ? at : NULL;
        if (*at == '"')
            at = end_of_string(at);
    }
}

char *fv_json_strip_extras(FvBytes file, FvPool *pool, FvError *error)
{
    FvBuffer room = {.pool = pool};
    FvBytes utf8;
    bool is_text = fv_text_to_utf8(file, &room, &utf8, error);
    char *text = is_text ? strndup(utf8.size ? (const char *)utf8.data : "", utf8.size) : NULL;
    fv_buffer_free(&room);
    if (text)
        blank_extras(text);
    else
        fv_out_of_memory(error);
    return text;
}

json_t *fv_json_parse(const char *text, const char *what, FvError *error)
{
    json_error_t reason = {0};
    json_t *value = json_loads(text, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &reason);
    if (value)
        return value;
    bool has_other_quotes = strchr(text, '\'') || strstr(text, "\u201c") || !strchr(text, '"');
    if (!reason.text[0] || json_error_code(&reason) == json_error_out_of_memory)
        fv_out_of_memory(error);
    fv_fail_parameter(
        error, FV_BAD_REQUEST, what, "The %s is not valid JSON at line %d, column %d: %s.%s", what,
        reason.line, reason.column, reason.text,
        has_other_quotes ? " Put keys and texts between straight double quotes." : "");
    return NULL;
}
