#include "server/common/percent.h"

#include <ctype.h>
#include <microhttpd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool fv_percent_encode(char *encoded, size_t size, const char *text)
{
    const char *end = encoded + size;
    for (; *text && end - encoded > 3; text++)
        if (isalnum((unsigned char)*text) || strchr("/-._~", *text))
            *encoded++ = *text;
        else
            encoded += snprintf(encoded, 4, "%%%02X", (unsigned char)*text);
    *encoded = '\0';
    return !*text;
}

bool fv_percent_decode(char *text, size_t size, const char *encoded, size_t length)
{
    char *copy = strndup(encoded, length);
    size_t count = copy ? MHD_http_unescape(copy) : size;
    bool is_text = count < size && count == strlen(copy);
    snprintf(text, size, "%s", is_text ? copy : "");
    free(copy);
    return is_text;
}
