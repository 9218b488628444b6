#include "clients/c/cli/heif.h"

#include "clients/c/cli/console.h"
#include "clients/c/cli/paths.h"

#include <endian.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { MAX_BOXES = 64, MAX_META_BYTES = 16 << 20 };

/* Alpha is an auxiliary image of one of these types. Depth maps and gain maps have others. */
static const char *const alpha_types[] = {"urn:mpeg:hevc:2015:auxid:1", "urn:mpeg:avc:2015:auxid:1",
                                          "urn:mpeg:mpegB:cicp:systems:auxiliary:alpha", NULL};

static bool names_alpha(int file, off_t start, size_t size)
{
    char *meta = fv_must(malloc(size));
    ssize_t got = pread(file, meta, size, start);
    bool found = false;
    for (const char *const *type = alpha_types; got > 0 && *type; type++)
        found |= memmem(meta, (size_t)got, *type, strlen(*type) + 1) != NULL;
    free(meta);
    return found;
}

/* The box `meta` may come after the pixels. A size of 1 stands for the long one, and 0 for the rest
 * of the file. */
static bool meta_names_alpha(int file)
{
    struct {
        uint32_t size;
        char type[4];
        uint64_t long_size;
    } box;
    off_t start = 0;
    for (int i = 0; i < MAX_BOXES && pread(file, &box, sizeof box, start) == sizeof box; i++) {
        uint64_t size = be32toh(box.size) == 1 ? be64toh(box.long_size) : be32toh(box.size);
        if (memcmp(box.type, "meta", sizeof box.type) == 0)
            return names_alpha(file, start, size ? MIN(size, MAX_META_BYTES) : MAX_META_BYTES);
        if (__builtin_add_overflow(start, size, &start))
            break;
    }
    return false;
}

bool fv_heif_has_alpha(const char *path)
{
    int file = fv_is_special(path) ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool has_alpha = meta_names_alpha(file);
    close(file);
    return has_alpha;
}
