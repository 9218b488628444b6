/* The playground's files, from clients/web. They need no token: the page asks for one. */
#include "server/common/embedded.h"
#include "server/http/reply.h"
#include "server/http/routes.h"
#include "server/request/accept.h"

#include <string.h>

#define POLICY                                                                                    \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'" \
    "; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"                               \
    "; require-trusted-types-for 'script'"

static const char *media_type_of(const char *name)
{
    static const struct {
        const char *extension, *type;
    } types[] = {
        {".html", "text/html; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".svg", "image/svg+xml"},
        {".jpg", "image/jpeg"},
    };
    for (int i = 0; i < FV_COUNT(types); i++)
        if (strcmp(strrchr(name, '.'), types[i].extension) == 0)
            return types[i].type;
    return "application/octet-stream";
}

static void send_file(FvRequest *request, const FvEmbedded *file, const char *varies_by)
{
    snprintf(request->etag.text, sizeof request->etag.text, "%s", file->etag);
    FvReply reply = fv_reply_of(file->content, media_type_of(file->name));
    fv_reply_header(reply, MHD_HTTP_HEADER_CACHE_CONTROL, "no-cache");
    fv_reply_header(reply, MHD_HTTP_HEADER_VARY, varies_by);
    fv_reply_header(reply, "Content-Security-Policy", POLICY);
    fv_reply_send(request, MHD_HTTP_OK, reply);
}

/* Java's HttpURLConnection also names text/html by default, but never XHTML. */
bool fv_is_navigation(const FvRequest *request)
{
    const char *accept = fv_header(request, MHD_HTTP_HEADER_ACCEPT);
    return accept &&
           (strcmp(accept, "text/html") == 0 || fv_accept_names(accept, "application/xhtml+xml"));
}

void fv_answer_playground(FvRequest *request)
{
    send_file(request, fv_embedded("playground/index.html"), MHD_HTTP_HEADER_ACCEPT);
}

void fv_answer_playground_file(FvRequest *request)
{
    const FvEmbedded *file = fv_embedded(request->path + 1);
    if (file)
        send_file(request, file, NULL);
    else
        fv_refuse(request, MHD_HTTP_NOT_FOUND,
                  "There is nothing at %.100s. The playground is at /.", request->path);
}
