#include "core/utf8.h"

#include <errno.h>
#include <iconv.h>

size_t fv_valid_utf8_size(FvBytes bytes)
{
    iconv_t converter = iconv_open("UTF-32LE", "UTF-8");
    if ((intptr_t)converter == -1)
        return 0;
    char *in = (char *)bytes.data, unused[4096];
    size_t left = bytes.size;
    while (iconv(converter, &in, &left, &(char *){unused}, &(size_t){sizeof unused}) == SIZE_MAX &&
           errno == E2BIG)
        continue;
    iconv_close(converter);
    return bytes.size - left;
}
