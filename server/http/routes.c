#include "server/http/routes.h"

#include "server/http/auth.h"

#include <string.h>

#define READ "GET, HEAD"

static const FvRoute routes[] = {
    {"POST, PUT", "/v1/run/**", .check = fv_check_run, .answer = fv_answer_run},
    {"POST, PUT", "/v1/batch/**", .check = fv_check_batch, .answer = fv_answer_run},
    {"POST, PUT", "/v1/graph/**", .check = fv_check_graph, .answer = fv_answer_run},
    {"POST, PUT", "/v1/images", .check = fv_check_new_image, .answer = fv_answer_new_image},
    {READ ", DELETE", "/v1/images/*", .answer = fv_answer_image, .access = FV_FOR_SIGNED_URLS_TOO},
    {READ, "/v1/images/*/**", .answer = fv_answer_image_steps, .access = FV_FOR_SIGNED_URLS_TOO},
    {READ, "/v1/sources/*/**", .answer = fv_answer_source, .access = FV_FOR_HMAC_URLS_TOO,
     .is_public = fv_asks_for_public_preset},
    {"POST", "/v1/sign", .check = fv_check_sign, .answer = fv_answer_sign},
    {READ ", DELETE", "/v1/jobs/*", .answer = fv_answer_job},
    {READ, "/v1/jobs/*/result", .answer = fv_answer_job_result},
    {"GET", "/v1/jobs/*/events", .answer = fv_answer_job_events},
    {READ, "/v1/ops", .answer = fv_answer_ops},
    {READ, "/openapi.json", .answer = fv_answer_openapi},
    {READ, "/v1/device", .answer = fv_answer_device},
    {READ, "/metrics", .answer = fv_answer_metrics},
    {READ, "/healthz", .answer = fv_answer_health, .access = FV_FOR_ALL},
    {READ, "/readyz", .answer = fv_answer_ready, .access = FV_FOR_ALL},
    {READ, "/playground/**", .answer = fv_answer_playground_file, .access = FV_FOR_ALL},
    {READ, "/", .answer = fv_answer_playground, .access = FV_FOR_ALL, .suits = fv_is_navigation},
    {READ, "/", .answer = fv_answer_index},
};

/* The path from the first wildcard on, or NULL if it does not match. A last slash is ignored. */
static const char *match(const char *pattern, const char *path)
{
    const char *rest = NULL;
    for (; *pattern; pattern++) {
        if (strcmp(pattern, "/**") == 0 && (*path == '/' || !*path))
            return rest ? rest : path + (*path == '/');
        if (*pattern == '*' && *path && *path != '/') {
            rest = rest ? rest : path;
            path = strchrnul(path, '/');
        } else if (*pattern != *path++) {
            return NULL;
        }
    }
    if (*path && strcmp(path, "/") != 0)
        return NULL;
    return rest ? rest : "";
}

const FvRoute *fv_route_for(const char *path)
{
    for (int i = 0; i < FV_COUNT(routes); i++)
        if (!routes[i].suits && match(routes[i].pattern, path))
            return &routes[i];
    return NULL;
}

static bool allows(const FvRoute *route, const char *method)
{
    size_t length = strlen(method);
    for (const char *at = route->methods; *at; at += strspn(at, ", ")) {
        size_t listed = strcspn(at, ",");
        if (listed == length && strncmp(at, method, length) == 0)
            return true;
        at += listed;
    }
    return false;
}

static bool refuse_path(FvRequest *request)
{
    return fv_refuse(request, MHD_HTTP_NOT_FOUND,
                     "There is nothing at %.100s. Steps go after /v1/run/, as in "
                     "/v1/run/gaussian:sigma=2, and /v1/ops lists them.",
                     request->path);
}

static bool refuse_method(FvRequest *request)
{
    const FvRoute *route = request->route;
    const char *advice =
        route->answer == fv_answer_run ? " Send a file, as with curl --data-binary @FILE." : "";
    if (route->answer == fv_answer_image)
        advice = " Upload to /v1/images, with no slash after it.";
    return fv_refuse(request, MHD_HTTP_METHOD_NOT_ALLOWED, "This path takes %s, not %.20s.%s",
                     route->methods, request->method, advice);
}

bool fv_route(FvRequest *request)
{
    static const FvRoute preflight = {"OPTIONS", "/**", fv_answer_preflight, .access = FV_FOR_ALL};
    static const FvRoute imgproxy = {READ, "/**", fv_answer_imgproxy,
                                     .is_public = fv_has_imgproxy_signature};
    if (fv_is_preflight(request)) {
        request->route = &preflight;
        return true;
    }
    if (request->has_nul)
        return fv_fail(&request->error, FV_BAD_REQUEST, "A URL cannot hold %%00.");
    for (int i = 0; i < FV_COUNT(routes); i++) {
        request->rest = match(routes[i].pattern, request->path);
        if (request->rest && (!routes[i].suits || routes[i].suits(request))) {
            request->route = &routes[i];
            return allows(request->route, request->method) || refuse_method(request);
        }
    }
    if (!request->imgproxy)
        return refuse_path(request);
    request->route = &imgproxy;
    return allows(request->route, request->method) || refuse_method(request);
}
