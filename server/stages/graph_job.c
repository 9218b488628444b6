/* The stages of a job that runs an algorithm on a graph. */
#include "codec/buffer.h"
#include "server/common/text.h"
#include "server/reply/graph_reply.h"
#include "server/request/multipart.h"
#include "server/stages/kind.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MAX_ROWS = 5 };

typedef struct {
    FvGraphRequest request;
    FvGraphFile *file;
    FvGraphAnswer answer;
    FvBuffer rows, reply;
} Task;

static bool parse(FvJobSpec *spec, const char *path, const FvQuery *query, const char *accept,
                  const FvSettings *settings, FvError *error)
{
    (void)accept;
    Task *task = calloc(1, sizeof *task);
    *spec = (FvJobSpec){.kind = task ? &fv_graph_kind : NULL, .task = task};
    if (!task)
        return fv_out_of_memory(error);
    return fv_graph_request_parse(&task->request, path, query, settings, error);
}

static bool find_file(const FvJobSpec *spec, FvBytes *file, FvError *error)
{
    *file = spec->body;
    if (!fv_is_form(spec->content_type, spec->body))
        return true;
    FvForm form;
    if (!fv_form_parse(&form, spec->content_type, spec->body, error))
        return false;
    const FvPart *part = form.count == 1 ? form.parts : fv_form_find(&form, "graph");
    if (!part)
        return fv_fail_parameter(
            error, FV_BAD_REQUEST, "graph",
            "The form has no part named 'graph', as from curl -F graph=@FILE.");
    *file = part->content;
    return true;
}

static uint32_t find_named_source(Task *task, FvExec *x)
{
    const char *name = task->request.source;
    const FvVertexNames *names = task->answer.names;
    uint32_t vertex = 0;
    if (*name && fv_is_live(x) && !fv_find_vertex_name(names, name, &vertex))
        fv_fail_parameter(x->error, FV_BAD_REQUEST, "source",
                          "The source '%.60s' is not a vertex of this graph, whose ids are names "
                          "such as '%.60s'. Their case counts.",
                          name, names->names[0]);
    task->answer.source = vertex;
    return vertex;
}

static uint32_t find_source(Task *task, FvExec *x, const FvGraph *graph)
{
    FvGraphAnswer *answer = &task->answer;
    const char *text = task->request.source;
    if (answer->names)
        return find_named_source(task, x);
    uint32_t vertex = 0;
    answer->source = answer->list.lowest_id;
    if (!*text)
        return vertex;
    if (!fv_parse_vertex_id(fv_bytes_of(text), &answer->source) ||
        answer->source > FV_MAX_VERTEX_ID)
        fv_fail_parameter(x->error, FV_BAD_REQUEST, "source",
                          "source must be a vertex id, which in this graph is a whole number from "
                          "0 to 2^53, not \"%.40s\".",
                          text);
    else if (answer->source < answer->list.lowest_id || answer->source > answer->list.highest_id ||
             !fv_graph_find(x, graph, answer->source, &vertex))
        fv_fail_parameter(x->error, FV_BAD_REQUEST, "source",
                          "The source %" PRIu64 " is not a vertex of this graph, whose smallest id "
                          "is %" PRIu64 " and largest %" PRIu64 ".",
                          answer->source, answer->list.lowest_id, answer->list.highest_id);
    return vertex;
}

/* Points the answer's rows to copies on the host, and returns the memory that those take. */
static size_t fetch_rows(Task *task, FvExec *x)
{
    FvGraphResult *result = &task->answer.result;
    FvImage *rows[MAX_ROWS] = {&task->answer.ids, &result->values, &result->tree_from,
                               &result->tree_to, &result->tree_weights};
    int count = task->request.values ? MAX_ROWS : 0;
    size_t starts[MAX_ROWS + 1] = {0};
    for (int i = 0; i < count; i++)
        starts[i + 1] = starts[i] + FV_ROUND_UP(fv_image_bytes(*rows[i]), sizeof(double));
    if (!fv_is_live(x) || !fv_buffer_reserve(&task->rows, starts[count], x->error))
        return starts[count];
    for (int i = 0; i < count; i++) {
        if (starts[i + 1] > starts[i]) {
            fv_download(x, task->rows.data + starts[i], *rows[i]);
            rows[i]->data = task->rows.data + starts[i];
        }
    }
    return starts[count];
}

static FvGraph build(Task *task, FvExec *x)
{
    const FvGraphRequest *request = &task->request;
    FvGraphAnswer *answer = &task->answer;
    answer->list = fv_graph_file_edges(task->file);
    answer->names = fv_graph_file_names(task->file);
    answer->name_bytes = fv_graph_file_name_bytes(task->file);
    if (answer->names && request->format == FV_TABLE_NPY)
        fv_fail_parameter(x->error, FV_UNUSABLE, "format",
                          "This graph's ids are names, and NPY holds numbers. Ask for format=csv "
                          "or format=json.");
    answer->list.directed &= request->directed;
    FvGraph graph = fv_graph_build(x, &answer->list, request->algorithm);
    if (fv_is_live(x) && graph.vertices > request->read.max_vertices)
        fv_refuse_graph_size("vertices", request->read.max_vertices, x->error);
    answer->vertices = graph.vertices;
    answer->edges = graph.edges;
    answer->ids = graph.ids;
    return graph;
}

static void solve(Task *task, FvExec *x, const FvGraph *graph)
{
    const FvGraphRequest *request = &task->request;
    FvGraphQuery query = {
        .algorithm = request->algorithm,
        .strategy = request->strategy,
        .source = find_source(task, x, graph),
        .damping = request->damping,
        .tolerance = request->tolerance,
        .max_rounds = request->iterations,
    };
    task->answer.result = fv_graph_run(x, graph, &query);
}

static void plan(FvJob *job)
{
    Task *task = job->spec.task;
    FvDevice *device = job->context->device;
    task->rows.pool = task->reply.pool = device->host_pool;
    FvBytes bytes;
    if (find_file(&job->spec, &bytes, &job->error))
        task->file = fv_graph_file_open(bytes, &task->request.read, &job->cancel, &job->error);
    if (!task->file)
        return;
    FvExec x;
    fv_exec_begin_dry(&x, device, SIZE_MAX, &job->error);
    FvGraph graph = build(task, &x);
    solve(task, &x, &graph);
    size_t host_bytes = fetch_rows(task, &x) + fv_graph_file_host_bytes(task->file) +
                        fv_graph_reply_bytes(&task->request, &task->answer);
    fv_exec_end(&x);
    fv_job_expect(job, x.cost, host_bytes);
}

static void decode(FvJob *job)
{
    Task *task = job->spec.task;
    fv_graph_file_decode(task->file, job->context->device->host_pool, &job->cancel, &job->error);
}

static void compute(FvJob *job, FvStream *stream)
{
    Task *task = job->spec.task;
    FvExec x;
    fv_exec_begin(&x, stream, &job->cancel, SIZE_MAX, &job->error);
    int start = fv_mark(&x);
    FvGraph graph = build(task, &x);
    int built = fv_mark(&x);
    solve(task, &x, &graph);
    fetch_rows(task, &x);
    if (fv_wait(&x)) {
        /* As an image's loading does, the upload and the building count as decoding. */
        double building = fv_seconds_between(&x, start, built);
        job->times.decode += building;
        job->times.compute -= building;
    }
    fv_exec_end(&x);
}

static void encode(FvJob *job)
{
    Task *task = job->spec.task;
    const FvGraphRequest *request = &task->request;
    FvBuffer *reply = &task->reply;
    char *summary = fv_graph_summary(request, &task->answer);
    if (!summary) {
        fv_out_of_memory(&job->error);
    } else if (fv_buffer_reserve(reply, fv_graph_reply_bytes(request, &task->answer),
                                 &job->error)) {
        char *start = (char *)reply->data;
        reply->size =
            (size_t)(fv_graph_reply_write(start, request, &task->answer, summary) - start);
        fv_buffer_trim(reply);
        job->reply = (FvBytes){reply->data, reply->size};
        job->media_type = fv_graph_media_type(request);
    }
    if (request->format == FV_TABLE_JSON)
        free(summary);
    else
        job->report = summary;
}

static void trim(FvJob *job)
{
    Task *task = job->spec.task;
    fv_graph_file_close(task->file);
    task->file = NULL;
    if (task->rows.data)
        fv_buffer_free(&task->rows);
}

static void clear(FvJob *job)
{
    Task *task = job->spec.task;
    if (task->reply.data)
        fv_buffer_free(&task->reply);
    free(task);
}

static bool validate(FvJobSpec *spec, FvPool *pool, FvError *error)
{
    (void)pool;
    return find_file(spec, &(FvBytes){0}, error);
}

const FvJobKind fv_graph_kind = {"graph", parse,  validate, plan,  decode,
                                 compute, encode, trim,     clear, NULL};
