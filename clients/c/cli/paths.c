#include "clients/c/cli/paths.h"

#include "clients/c/cli/console.h"

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

const char *fv_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *fv_extension(const char *path)
{
    const char *name = fv_base_name(path), *dot = strrchr(name, '.');
    return dot && dot > name ? dot + 1 : name + strlen(name);
}

bool fv_has_extension(const char *path, const char *words)
{
    char word[16];
    return snprintf(word, sizeof word, " %s ", fv_extension(path)) < (int)sizeof word &&
           strcasestr(words, word);
}

bool fv_is_folder(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

bool fv_is_special(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && !S_ISREG(about.st_mode) && !S_ISDIR(about.st_mode);
}

FvVersion fv_version_of(const char *path)
{
    struct stat about;
    FvVersion version = {"absent"};
    if (stat(path, &about) == 0)
        snprintf(version.text, sizeof version.text, "%jd %jd %ld", (intmax_t)about.st_size,
                 (intmax_t)about.st_mtim.tv_sec, about.st_mtim.tv_nsec);
    return version;
}

bool fv_make_parents(const char *path)
{
    char *copy = fv_text("%s", path);
    bool made = true;
    for (char *slash = strchr(copy + (*copy == '/'), '/'); made && slash;
         slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        made = fv_is_folder(copy) || mkdir(copy, 0777) == 0 || errno == EEXIST;
        *slash = '/';
    }
    free(copy);
    return made;
}

/* Only files and folders count: a terminal may well be both input and output. */
static bool identify(const char *path, FvFileId *id)
{
    struct stat about;
    if (stat(path, &about) != 0 || !(S_ISREG(about.st_mode) || S_ISDIR(about.st_mode)))
        return false;
    *id = (FvFileId){about.st_dev, about.st_ino};
    return true;
}

static int compare_ids(const void *left, const void *right)
{
    const FvFileId *a = left, *b = right;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return (a->node > b->node) - (a->node < b->node);
}

bool fv_is_same_file(const char *a, const char *b)
{
    FvFileId first, second;
    return identify(a, &first) && identify(b, &second) && compare_ids(&first, &second) == 0;
}

void *fv_grow(void *items, size_t count, size_t item_size)
{
    bool is_full = (count & (count - 1)) == 0;
    return is_full ? fv_must(reallocarray(items, count ? 2 * count : 1, item_size)) : items;
}

void fv_file_set_add(FvFileSet *set, const char *path)
{
    FvFileId id;
    if (!identify(path, &id))
        return;
    set->ids = fv_grow(set->ids, set->count, sizeof id);
    set->ids[set->count++] = id;
}

void fv_file_set_seal(FvFileSet *set)
{
    if (set->count)
        qsort(set->ids, set->count, sizeof *set->ids, compare_ids);
}

bool fv_file_set_has(const FvFileSet *set, const char *path)
{
    FvFileId id;
    return set->count && identify(path, &id) &&
           bsearch(&id, set->ids, set->count, sizeof id, compare_ids);
}
