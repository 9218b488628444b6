#include "codec/svg/fonts.h"

#include "core/library.h"

#include <fcntl.h>
#include <fontconfig/fontconfig.h>
#include <freetype/freetype.h>
#include <hb.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* clang-format off */
#define FUNCTIONS(X) \
    X(FcConfigGetFonts) X(FcConfigSetRescanInterval) X(FcPatternGetString) X(FT_New_Face) \
    X(FT_New_Memory_Face) X(hb_blob_create) X(hb_blob_create_from_file)
/* clang-format on */

#define EXPORTED __attribute__((visibility("default")))

typedef struct Font {
    const char *path; /* fontconfig's */
    FvBytes bytes;
    struct Font *next;
} Font;

static struct {
    FUNCTIONS(FV_FUNCTION_POINTER)
} lib;
static Font *fonts; /* they last as long as the process */

/* librsvg depends on all three libraries, so its handle finds their own functions. */
static void load_functions(void)
{
    static const char *const names[] = {FUNCTIONS(FV_FUNCTION_NAME) NULL};
    if (!fv_library_load((FvLibrary){FOVEA_LIBRSVG, "Text", names}, &lib, &(FvError){0}))
        memset(&lib, 0, sizeof lib);
}

static bool has_functions(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_functions);
    return lib.FT_New_Face != NULL;
}

static const Font *find(const char *path)
{
    const Font *font = fonts;
    while (font && strcmp(font->path, path) != 0)
        font = font->next;
    return font;
}

static void map_font(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    struct stat status;
    size_t size = fstat(descriptor, &status) == 0 ? (size_t)status.st_size : 0;
    void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    Font *font = data == MAP_FAILED ? NULL : malloc(sizeof *font);
    if (font) {
        *font = (Font){path, {data, size}, fonts};
        fonts = font;
    }
}

void fv_fonts_map(void)
{
    if (!has_functions())
        return;
    lib.FcConfigSetRescanInterval(NULL, 0);
    const FcFontSet *set = lib.FcConfigGetFonts(NULL, FcSetSystem);
    for (int i = 0; set && i < set->nfont; i++) {
        FcChar8 *path;
        if (lib.FcPatternGetString(set->fonts[i], FC_FILE, 0, &path) == FcResultMatch &&
            !find((const char *)path))
            map_font((const char *)path);
    }
}

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
EXPORTED FT_Error FT_New_Face(FT_Library library, const char *path, FT_Long index, FT_Face *face)
{
    if (!has_functions())
        return FT_Err_Cannot_Open_Resource;
    const Font *font = find(path);
    return font ? lib.FT_New_Memory_Face(library, font->bytes.data, (FT_Long)font->bytes.size,
                                         index, face)
                : lib.FT_New_Face(library, path, index, face);
}

EXPORTED hb_blob_t *hb_blob_create_from_file(const char *path)
{
    if (!has_functions())
        return NULL;
    const Font *font = find(path);
    return font ? lib.hb_blob_create((const char *)font->bytes.data, (unsigned)font->bytes.size,
                                     HB_MEMORY_MODE_READONLY, NULL, NULL)
                : lib.hb_blob_create_from_file(path);
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
