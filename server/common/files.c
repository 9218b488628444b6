#include "server/common/files.h"

#include "codec/text/encoding.h"
#include "server/common/text.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LONGEST_TEXT FV_MIB

char *fv_read_text_file(const char *path, FvError *error)
{
    FILE *file = fopen(path, "re");
    char *text = file ? malloc(LONGEST_TEXT + 1) : NULL;
    size_t size = text ? fread(text, 1, LONGEST_TEXT + 1, file) : 0;
    bool readable = text && !ferror(file);
    if (!readable)
        fv_fail(error, FV_UNUSABLE, "Cannot read %s: %s.", path, strerror(errno));
    if (file)
        fclose(file);
    if (!readable || size > LONGEST_TEXT || memchr(text, '\0', size)) {
        fv_fail(error, FV_UNUSABLE, "%s must be UTF-8 text (not UTF-16) of up to 1 MiB.", path);
        free(text);
        return NULL;
    }
    text[size] = '\0';
    FvBytes unmarked = fv_encoded_text(fv_bytes_of(text)).bytes;
    return memmove(text, unmarked.data, unmarked.size + 1);
}

char *fv_take_line(char **rest)
{
    char *line = *rest, *end = strpbrk(line, "\r\n");
    *rest = end ? end + 1 + (end[0] == '\r' && end[1] == '\n') : NULL;
    if (end)
        *end = '\0';
    return fv_trim(line);
}

bool fv_could_make_folder(const char *path, FvError *error)
{
    char copy[PATH_MAX], *above = copy;
    snprintf(copy, sizeof copy, "%s", path);
    while (access(above, W_OK) != 0) {
        if (errno != ENOENT || strcmp(above, ".") == 0)
            return fv_fail(error, FV_UNUSABLE, "Cannot make the folder %s: %s.", path,
                           strerror(errno));
        above = dirname(above);
    }
    return true;
}

bool fv_make_folder(const char *path, FvError *error)
{
    char above[PATH_MAX];
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        snprintf(above, sizeof above, "%.*s", (int)(end - path), path);
        if (mkdir(above, 0700) != 0 && errno != EEXIST)
            return fv_fail(error, errno == ENOSPC || errno == EDQUOT ? FV_NO_SPACE : FV_UNUSABLE,
                           "Cannot make the folder %s: %s.", above, strerror(errno));
    }
    return true;
}
