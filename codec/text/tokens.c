#include "codec/text/tokens.h"

#include "codec/bytes.h"

#include <ctype.h>

void fv_text_skip_space(FvBytes *text)
{
    while (text->size && isspace(*text->data))
        *text = fv_bytes_from(*text, 1);
}

bool fv_text_take(FvBytes *text, const char *word)
{
    fv_text_skip_space(text);
    size_t length = strlen(word);
    if (!fv_bytes_match(*text, 0, word, length))
        return false;
    *text = fv_bytes_from(*text, length);
    return true;
}

bool fv_text_take_count(FvBytes *text, int64_t *count)
{
    fv_text_skip_space(text);
    size_t length = 0;
    for (*count = 0; length < text->size && isdigit(text->data[length]); length++)
        *count = FV_MIN(*count, INT64_MAX / 10 - 1) * 10 + (text->data[length] - '0');
    *text = fv_bytes_from(*text, length);
    return length > 0;
}
