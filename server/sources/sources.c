#include "server/sources/kind.h"

#include "codec/format.h"
#include "server/common/text.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct FvSources {
    int count;
    FvNamedSource items[];
};

/* ---- A fetch ---- */

bool fv_fail_as_missing(const FvNamedSource *source, const FvFetch *fetch, FvError *error)
{
    return fv_fail(error, FV_NOT_FOUND, "The source '%s' has no file '%.200s'.", source->name,
                   fetch->name);
}

bool fv_fail_at_origin(const FvNamedSource *source, FvFetch *fetch, FvError *error,
                       const char *format, ...)
{
    char what[sizeof error->detail];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    fetch->is_origins_fault = !fv_failed(error);
    return fv_fail(error, FV_UNUSABLE, "The source '%s' %s", source->name, what);
}

/* The sources divide half of the budget, so that a slow one starves neither uploads nor the others.
 * A file that is larger than its source's share goes alone. */
static bool book(FvNamedSource *source, size_t more, bool heeds_share)
{
    size_t share = source->budget.limit / 2 / source->settings->source.count;
    if (!fv_budget_take((FvBudget){&source->booked, heeds_share ? FV_MAX(share, more) : SIZE_MAX},
                        more))
        return false;
    if (fv_budget_take(source->budget, more))
        return true;
    source->booked -= more;
    return false;
}

static size_t largest_file(const FvNamedSource *source)
{
    return FV_MIN(source->settings->max_body, source->budget.limit);
}

bool fv_fetch_reserve(FvNamedSource *source, FvFetch *fetch, size_t size, FvError *error)
{
    if (size > largest_file(source))
        return fv_fail(error, FV_TOO_LARGE,
                       "The original is larger than the %s that the settings max-body and memory "
                       "allow. Use a smaller file, or raise them.",
                       fv_size_text(largest_file(source)).text);
    if (fetch->buffer.data && size <= fetch->booked)
        return true;
    /* A file of unknown length doubles its room. */
    size = FV_CLAMP(2 * fetch->booked, FV_MAX(size, 1), largest_file(source));
    bool may_wait = fetch->may_wait && fetch->booked == 0;
    while (!book(source, size - fetch->booked, may_wait)) {
        if (!may_wait)
            return fv_fail(error, FV_BUSY,
                           "Other files take all the memory that is set aside for uploads and "
                           "originals. Try again shortly.");
        if (!fv_cancel_check(fetch->cancel, error))
            return false;
        usleep(2000);
    }
    fetch->booked = size;
    return fv_buffer_reserve(&fetch->buffer, size, error);
}

static void release(void *context, FvFetch *fetch)
{
    FvNamedSource *source = context;
    fv_buffer_free(&fetch->buffer);
    source->booked -= fetch->booked;
    *source->budget.used -= fetch->booked;
    fetch->booked = 0;
    fetch->bytes = (FvBytes){0};
}

/* The errors of the readers of tables quote their cells, and a folder may hold any text. */
static bool check_is_image(FvBytes file, FvError *error)
{
    FvFormat format = fv_sniff(file);
    if (format != FV_FORMAT_DEFAULT && !fv_format_holds_arrays(format))
        return true;
    const char *name = file.size ? fv_name_foreign_format(file) : "an empty file";
    return fv_fail(error, FV_UNSUPPORTED,
                   "The original is %s%snot an image in a format that the daemon reads. Replace it "
                   "with one, such as a JPEG, PNG or WebP.",
                   name ? name : "", name ? ", " : "");
}

static bool fetch_original(void *context, FvFetch *fetch, FvError *error)
{
    FvNamedSource *source = context;
    bool has_succeeded = source->kind->fetch(source, fetch, error);
    source->failures += fetch->is_origins_fault || error->status == FV_TIMED_OUT;
    if (!has_succeeded || !fetch->buffer.data)
        return has_succeeded;
    fetch->bytes = (FvBytes){fetch->buffer.data, fetch->buffer.size};
    source->fetches++;
    source->bytes += fetch->bytes.size;
    return check_is_image(fetch->bytes, error);
}

/* ---- The settings ---- */

static const FvSourceKind *kind_of(const char *url)
{
    static const char *const remote[] = {"http://", "https://", "s3://"};
    for (int i = 0; i < FV_COUNT(remote); i++)
        if (fv_starts_with(url, remote[i]))
            return &fv_remote_kind;
    return fv_starts_with(url, "file:///") ? &fv_folder_kind : NULL;
}

/* The messages never quote the URL, which might hold a password. */
static bool read_entry(const FvSources *sources, FvNamedSource *source, const char *entry,
                       FvError *error)
{
    size_t length = strcspn(entry, "=");
    const char *url = entry + length + (entry[length] == '=');
    fv_append(source->name, sizeof source->name, "%.*s", (int)length, entry);
    if (!*url || !fv_is_plain_name(source->name, length) || strlen(source->name) != length ||
        strpbrk(source->name, ":@") || source->name[0] == '.')
        return fv_fail(error, FV_BAD_REQUEST,
                       "source takes NAME=URL, as in shop=file:///srv/photos, with a name of "
                       "letters, digits and -_.");
    if (fv_sources_find(sources, source->name))
        return fv_fail(error, FV_BAD_REQUEST, "Two sources are named '%s'.", source->name);
    fv_append(source->url, sizeof source->url, "%s%s", url, url[strlen(url) - 1] == '/' ? "" : "/");
    char decoded[FV_MAX_PATH];
    if (!kind_of(url) || strpbrk(url, "?#") || strlen(url) + 2 > sizeof source->url ||
        !fv_percent_decode(decoded, sizeof decoded, url, strlen(url)))
        return fv_fail(
            error, FV_BAD_REQUEST,
            "The source '%s' must be file:///FOLDER, http(s)://HOST/PATH or "
            "s3://BUCKET/PREFIX, without a query. Give several by repeating the setting.",
            source->name);
    source->kind = kind_of(url);
    return true;
}

FvSources *fv_sources_open(const FvSettings *settings, FvBudget budget, FvError *error)
{
    int count = settings->source.count;
    FvSources *sources = fv_calloc(sizeof *sources + count * sizeof(FvNamedSource), error);
    if (count > FV_MAX_SOURCES)
        fv_fail(error, FV_BAD_REQUEST, "There can be at most %d sources.", FV_MAX_SOURCES);
    for (int i = 0; sources && i < count && !fv_failed(error); i++) {
        FvNamedSource *source = &sources->items[i];
        *source = (FvNamedSource){.settings = settings, .budget = budget};
        if (!read_entry(sources, source, settings->source.items[i], error))
            break;
        source->origin = (FvOrigin){.url = source->url,
                                    .pool = ++sources->count,
                                    .context = source,
                                    .fetch = fetch_original,
                                    .release = release,
                                    .is_current = source->kind->is_current};
        source->kind->open(source, error);
    }
    if (!fv_failed(error))
        return sources;
    fv_sources_close(sources);
    return NULL;
}

void fv_sources_close(FvSources *sources)
{
    for (int i = 0; sources && i < sources->count; i++)
        sources->items[i].kind->close(&sources->items[i]);
    free(sources);
}

const FvOrigin *fv_sources_find(const FvSources *sources, const char *name)
{
    for (int i = 0; i < sources->count; i++)
        if (strcmp(sources->items[i].name, name) == 0)
            return &sources->items[i].origin;
    return NULL;
}

const FvOrigin *fv_sources_resolve(const FvSources *sources, const char *url,
                                   char path[FV_MAX_PATH])
{
    for (int i = 0; i < sources->count; i++)
        if (fv_path_under(sources->items[i].url, url, path))
            return &sources->items[i].origin;
    return NULL;
}

int fv_sources_threads(const FvSources *sources, int index)
{
    return sources->items[index].kind->threads;
}

FvSourcesUsage fv_sources_usage(const FvSources *sources)
{
    FvSourcesUsage sum = {0};
    for (int i = 0; i < sources->count; i++) {
        sum.fetches += sources->items[i].fetches;
        sum.bytes += sources->items[i].bytes;
        sum.failures += sources->items[i].failures;
    }
    return sum;
}
