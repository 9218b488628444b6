/* What the service says about itself. */
#include "server/common/text.h"
#include "server/http/reply.h"
#include "server/http/routes.h"
#include "server/openapi/catalog.h"
#include "server/openapi/openapi.h"
#include "server/service/gauges.h"

#include <stdatomic.h>
#include <stdlib.h>

void fv_answer_index(FvRequest *request)
{
    FvReply reply =
        fv_reply_of_json(json_pack("{ss ss ss ss ss ss}", "name", "Fovea", "version", FOVEA_VERSION,
                                   "run", "/v1/run/STEP[/STEP...]", "ops", "/v1/ops", "device",
                                   "/v1/device", "openapi", "/openapi.json"));
    fv_reply_header(reply, MHD_HTTP_HEADER_VARY, MHD_HTTP_HEADER_ACCEPT); /* browsers get a page */
    fv_reply_send(request, MHD_HTTP_OK, reply);
}

void fv_answer_ops(FvRequest *request)
{
    fv_reply_json(request, fv_catalog());
}

static FvPathRules rules_of(const char *path)
{
    const FvRoute *route = fv_route_for(path);
    return (FvPathRules){route->methods, route->access != FV_FOR_ALL};
}

/* It takes milliseconds to make and never changes, so the first one is kept. */
void fv_answer_openapi(FvRequest *request)
{
    static _Atomic(char *) kept;
    if (!kept) {
        bool has_tokens = request->service->settings->token_file != NULL;
        char *none = NULL, *made = fv_json_document(fv_openapi(rules_of, has_tokens));
        if (!atomic_compare_exchange_strong(&kept, &none, made))
            free(made);
    }
    if (kept)
        fv_reply_send(request, MHD_HTTP_OK, fv_reply_of(fv_bytes_of(kept), "application/json"));
}

static json_t *versions_of(const FvDeviceInfo *info)
{
    json_t *versions = json_pack("{ss}", "fovea", FOVEA_VERSION);
    for (int i = 0; i < info->version_count; i++)
        fv_json_set(&versions, info->versions[i].name, fv_json_text(info->versions[i].value));
    return versions;
}

void fv_answer_device(FvRequest *request)
{
    FvService *service = request->service;
    const FvBackend *backend = service->context.device->backend;
    FvDeviceInfo info = fv_gauges_all_gpus(service);
    FvLoad load = fv_scheduler_load(service->scheduler);
    json_t *device =
        json_pack("{ss so so si}", "backend", backend->name, "name", fv_json_text(info.name),
                  "architecture", fv_json_text(info.architecture), "processors", info.processors);
    if (fv_failed(&service->fallback))
        fv_json_set(&device, "reason", fv_json_text(service->fallback.detail));
    fv_json_set(&device, "gpus", fv_gauges_each_gpu(service));
    fv_json_set(&device, "versions", versions_of(&info));
    fv_json_set(&device, "warm", json_boolean(service->warm));
    fv_json_set(&device, "compiled_maps", json_integer((json_int_t)info.compiled_maps));
    fv_json_set(&device, "uncompilable_maps", json_integer((json_int_t)info.uncompilable_maps));
    fv_json_set(&device, "fft_plans", json_integer((json_int_t)info.fft_plans));
    fv_json_set(&device, "lanes", json_integer(service->lanes));
    fv_json_set(&device, "jobs", json_integer(load.jobs));
    fv_json_set(&device, "memory", fv_gauges_memory(service));
    fv_reply_json(request, device);
}

void fv_answer_metrics(FvRequest *request)
{
    char *text = fv_gauges_text(request->service);
    fv_reply_send(request, MHD_HTTP_OK,
                  fv_reply_of_text(text, "text/plain; version=0.0.4; charset=utf-8"));
}

static void answer_probe(FvRequest *request, const char *trouble, const char *status)
{
    if (trouble)
        fv_refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE, "%s", trouble);
    else
        fv_reply_json(request, json_pack("{ss}", "status", status));
}

void fv_answer_health(FvRequest *request)
{
    answer_probe(request, fv_service_why_unhealthy(request->service), "ok");
}

void fv_answer_ready(FvRequest *request)
{
    answer_probe(request, fv_service_why_not_ready(request->service), "ready");
}
