#include "server/common/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

void fv_append(char *text, size_t size, const char *format, ...)
{
    size_t length = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, size - length, format, arguments);
    va_end(arguments);
}

void fv_append_escaped(char *text, size_t size, const char *raw)
{
    size_t length = strlen(text);
    for (; *raw && length + sizeof "\\xNN" <= size; raw++) {
        unsigned char byte = *raw;
        if (byte < ' ' || byte > '~' || byte == '"' || byte == '\\')
            length += snprintf(text + length, size - length, "\\x%02x", byte);
        else
            text[length++] = *raw;
    }
    text[length] = '\0';
}

FvSizeText fv_size_text(size_t bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
    double amount = (double)bytes;
    int unit = 0;
    for (; amount >= 1024 && unit < FV_COUNT(units) - 1; unit++)
        amount /= 1024;
    FvSizeText result;
    snprintf(result.text, sizeof result.text, "%.4g %s", amount, units[unit]);
    return result;
}

int fv_find_name(const char *const *names, const char *name)
{
    for (int i = 0; names[i]; i++)
        if (strcasecmp(names[i], name) == 0)
            return i;
    return -1;
}

bool fv_parse_switch(const char *text, bool *value)
{
    static const char *const names[] = {"no", "yes", "false", "true", "off", "on", "0", "1", NULL};
    int index = fv_find_name(names, text);
    *value = index % 2 == 1;
    return index >= 0;
}

bool fv_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

char *fv_trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}

FILE *fv_memstream_open(FvMemstream *memstream)
{
    *memstream = (FvMemstream){0};
    return memstream->out = open_memstream(&memstream->text, &memstream->size);
}

char *fv_memstream_close(FvMemstream *memstream, bool wanted)
{
    if (!memstream->out)
        return NULL;
    bool complete = !ferror(memstream->out);
    if (fclose(memstream->out) == 0 && complete && wanted)
        return memstream->text;
    free(memstream->text);
    return NULL;
}

FvBytes fv_bytes_of(const char *text)
{
    return (FvBytes){(const uint8_t *)text, strlen(text)};
}

bool fv_is_plain_name(const char *text, size_t longest)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || (text[length] && strchr("-_.:@", text[length])))
        length++;
    return length > 0 && length <= longest && !text[length];
}
