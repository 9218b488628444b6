#include "server/http/conditional.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { SIZE_DIGITS = 10, SIZE_OFFSET = FV_HEX_LENGTH - SIZE_DIGITS };

/* A search through all lines of one header. */
typedef struct {
    const char *header;
    bool is_strong;         /* weak tags never match */
    const FvDigest *recipe; /* if set, any tag of its result matches, and becomes `tag` */
    FvHex tag;
    bool is_present, has_match;
} Search;

static size_t size_in(const FvHex *tag)
{
    return strtoull(tag->text + SIZE_OFFSET, NULL, 16);
}

FvHex fv_etag_of_result(FvDigest recipe, size_t size)
{
    char digits[2 * sizeof size + 1];
    snprintf(digits, sizeof digits, "%0*zx", SIZE_DIGITS, size);
    fv_digest_add_text(&recipe, digits);
    FvHex tag = fv_digest_hex(&recipe);
    memcpy(tag.text + SIZE_OFFSET, digits, SIZE_DIGITS);
    return tag;
}

static void compare(Search *search, const char *text)
{
    FvHex listed = {0};
    memcpy(listed.text, text, FV_HEX_LENGTH);
    FvHex ours =
        search->recipe ? fv_etag_of_result(*search->recipe, size_in(&listed)) : search->tag;
    search->has_match = strcmp(listed.text, ours.text) == 0;
    if (search->has_match)
        search->tag = listed;
}

static enum MHD_Result search_line(void *context, enum MHD_ValueKind kind, const char *name,
                                   const char *value)
{
    (void)kind;
    Search *search = context;
    if (strcasecmp(name, search->header) != 0)
        return MHD_YES;
    search->is_present = true;
    for (const char *at = value; !search->has_match && *(at += strspn(at, ", \t"));) {
        bool is_weak = strncmp(at, "W/", 2) == 0;
        at += is_weak ? 2 : 0;
        /* A tag that has lost its quotes, as to a shell, counts too. */
        bool is_quoted = *at == '"';
        at += is_quoted;
        size_t length = strcspn(at, is_quoted ? "\"" : ", \t");
        if (!is_quoted && length == 1 && *at == '*')
            search->has_match = true;
        else if (length == FV_HEX_LENGTH && !(is_weak && search->is_strong))
            compare(search, at);
        at += length + (at[length] == '"');
    }
    return MHD_YES;
}

static Search run_search(const FvRequest *request, Search search)
{
    MHD_get_connection_values(request->mhd, MHD_HEADER_KIND, search_line, &search);
    return search;
}

int fv_precondition_status(const FvRequest *request)
{
    Search match = {MHD_HTTP_HEADER_IF_MATCH, .is_strong = true, .tag = request->etag};
    match = run_search(request, match);
    if (match.is_present && !match.has_match)
        return MHD_HTTP_PRECONDITION_FAILED;
    if (!run_search(request, (Search){MHD_HTTP_HEADER_IF_NONE_MATCH, .tag = request->etag})
             .has_match)
        return 0;
    return fv_method_reads(request) ? MHD_HTTP_NOT_MODIFIED : MHD_HTTP_PRECONDITION_FAILED;
}

bool fv_preconditions_hold(FvRequest *request)
{
    return fv_precondition_status(request) != MHD_HTTP_PRECONDITION_FAILED ||
           fv_refuse(request, MHD_HTTP_PRECONDITION_FAILED,
                     "The condition in If-Match or If-None-Match does not hold, so nothing was "
                     "done. Send the ETag that a GET gives, or no condition.");
}

void fv_etag_recognize(FvRequest *request, FvDigest recipe, size_t *size)
{
    Search found = run_search(request, (Search){MHD_HTTP_HEADER_IF_MATCH, .recipe = &recipe});
    if (!found.tag.text[0])
        found = run_search(request, (Search){MHD_HTTP_HEADER_IF_NONE_MATCH, .recipe = &recipe});
    request->etag = found.tag;
    *size = size_in(&found.tag);
}
