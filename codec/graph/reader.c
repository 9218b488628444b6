#include "codec/graph/reader.h"

#include "codec/buffer.h"
#include "codec/bytes.h"
#include "codec/graph/lines.h"
#include "codec/graph/pages.h"
#include "core/parallel.h"

#include <stdlib.h>

#define STRETCH_BYTES (128 * FV_KIB)
enum { MAX_STRETCHES = FV_LONGEST_PAGE / STRETCH_BYTES };

struct FvGraphFile {
    FvBytes bytes;
    FvLayout layout;
    FvEdgeList edges;
    FvHyperLogLog sketch;
    size_t *first_edges; /* of each stretch, as the first pass found them */
    FvPool *pool;
    uint8_t *arrays; /* NULL in the first pass */
};

/* One reading of the whole file. */
typedef struct {
    FvGraphFile *file;
    FvLayout layout;
    const FvCancelToken *cancel;
    bool is_past_header;
    size_t lines, stretch_count; /* of earlier pages */
    FvStretch *stretches;        /* of this one */
} Pass;

bool fv_refuse_graph_size(const char *things, size_t limit, FvError *error)
{
    return fv_fail(error, FV_TOO_LARGE,
                   "The graph has more than %zu %s, which is all that the setting 'max-%s' allows. "
                   "Send a smaller one, or raise that setting.",
                   limit, things, things);
}

static size_t id_size(const FvEdgeList *edges)
{
    return edges->wide ? sizeof(uint64_t) : sizeof(uint32_t);
}

static size_t array_bytes(const FvEdgeList *edges)
{
    return edges->count * (2 * id_size(edges) + (edges->weights ? sizeof(double) : 0));
}

/* `edges` is the page from the first edge on. */
static void check_shape(const Pass *pass, FvBytes edges, FvError *error)
{
    const FvLayout *layout = &pass->layout;
    if (!pass->lines && layout->columns.count > 3 &&
        !memchr(edges.data, layout->newline, edges.size))
        fv_fail(error, FV_UNUSABLE,
                "The file is one line of many numbers, as after curl -d, which drops line ends. "
                "Send it with curl --data-binary.");
    if (layout->syntax == FV_EDGE_LIST && !layout->header.names_ids &&
        fv_is_adjacency_matrix(edges, layout->newline))
        fv_fail(error, FV_UNUSABLE,
                "This looks like an adjacency matrix. Save it as Matrix Market, or if its rows are "
                "edges, add the header row source,target,weight.");
}

/* Returns what is left of the page from the first edge on. */
static FvBytes read_header(Pass *pass, FvBytes page, FvError *error)
{
    while (!pass->is_past_header && page.size) {
        FvBytes rest = page, line = fv_take_graph_line(&rest, pass->layout.newline);
        pass->is_past_header = !fv_layout_take(&pass->layout, line, pass->lines + 1, error);
        if (pass->is_past_header) {
            check_shape(pass, page, error);
        } else {
            pass->lines++;
            page = rest;
        }
    }
    return fv_failed(error) ? (FvBytes){0} : page;
}

static void aim(FvStretch *stretch, const FvEdgeList *edges, size_t first)
{
    stretch->wide = edges->wide;
    stretch->from = (uint8_t *)edges->from + first * id_size(edges);
    stretch->to = (uint8_t *)edges->to + first * id_size(edges);
    stretch->weights = edges->weights ? (double *)edges->weights + first : NULL;
}

static int cut_page(Pass *pass, FvBytes page)
{
    const FvGraphFile *file = pass->file;
    int count = 0;
    for (; page.size; count++) {
        FvBytes rest = fv_bytes_from(page, STRETCH_BYTES);
        if (rest.size)
            fv_take_graph_line(&rest, pass->layout.newline);
        FvStretch *stretch = &pass->stretches[count];
        *stretch = (FvStretch){.text = {page.data, page.size - rest.size}};
        if (file->arrays)
            aim(stretch, &file->edges, file->first_edges[pass->stretch_count + count]);
        page = rest;
    }
    return count;
}

static void read_stretch(void *context, int index, int worker)
{
    (void)worker;
    Pass *pass = context;
    if (fv_cancel_check(pass->cancel, &pass->stretches[index].error))
        fv_read_stretch(&pass->layout, &pass->stretches[index]);
}

static bool measure_page(Pass *pass, int count, FvError *error)
{
    FvGraphFile *file = pass->file;
    FvEdgeList *edges = &file->edges;
    size_t *firsts =
        reallocarray(file->first_edges, pass->stretch_count + count + 1, sizeof *firsts);
    if (!firsts)
        return fv_out_of_memory(error);
    file->first_edges = firsts;
    for (int i = 0; i < count; i++) {
        const FvStretch *stretch = &pass->stretches[i];
        firsts[pass->stretch_count + i] = edges->count;
        edges->count += stretch->edges;
        fv_hyperloglog_merge(&file->sketch, &stretch->sketch);
        edges->lowest_id = FV_MIN(edges->lowest_id, stretch->lowest_id);
        edges->highest_id = FV_MAX(edges->highest_id, stretch->highest_id);
    }
    size_t limit = pass->layout.options.max_edges;
    return edges->count <= limit || fv_refuse_graph_size("edges", limit, error);
}

static void read_page(Pass *pass, FvBytes page, FvError *error)
{
    int count = cut_page(pass, read_header(pass, page, error));
    fv_parallel_for(count, read_stretch, pass);
    for (int i = 0; i < count && !fv_failed(error); i++) {
        pass->lines += pass->stretches[i].lines;
        *error = pass->stretches[i].error;
        if (error->status == FV_UNUSABLE)
            fv_blame_line(error, pass->lines);
    }
    if (!fv_failed(error) && !pass->file->arrays)
        measure_page(pass, count, error);
    pass->stretch_count += count;
}

static bool read_file(FvGraphFile *file, const FvCancelToken *cancel, FvError *error)
{
    Pass pass = {file, {.options = file->layout.options}, .cancel = cancel};
    pass.stretches = malloc(MAX_STRETCHES * sizeof *pass.stretches);
    FvPages *pages = fv_pages_open(file->bytes, pass.layout.options.max_unzipped, error);
    if (!pass.stretches)
        fv_out_of_memory(error);
    while (pass.stretches && !fv_failed(error) && fv_cancel_check(cancel, error)) {
        FvBytes page = fv_pages_next(pages, error);
        if (!page.size)
            break;
        pass.layout.newline = fv_pages_newline(pages);
        read_page(&pass, page, error);
    }
    fv_pages_close(pages);
    free(pass.stretches);
    file->layout = pass.layout;
    return !fv_failed(error);
}

static void describe_edges(FvGraphFile *file)
{
    static const double placeholder = 1;
    const FvLayout *layout = &file->layout;
    FvEdgeList *edges = &file->edges;
    edges->declared = layout->vertices > 0;
    if (edges->declared) {
        edges->lowest_id = 1;
        edges->highest_id = layout->vertices;
    } else {
        edges->most_vertices = fv_hyperloglog_bound(&file->sketch);
    }
    edges->wide = edges->highest_id > UINT32_MAX;
    edges->directed = !layout->undirected;
    if (edges->count && layout->columns.weight >= 0 && layout->options.weights != FV_WEIGHTS_UNUSED)
        edges->weights = &placeholder;
}

FvGraphFile *fv_graph_file_open(FvBytes bytes, const FvGraphReadOptions *options,
                                const FvCancelToken *cancel, FvError *error)
{
    if (!bytes.size) {
        fv_fail(error, FV_UNSUPPORTED,
                "The body is empty. Send a graph, as with curl --data-binary @edges.txt, and check "
                "that the file exists.");
        return NULL;
    }
    FvGraphFile *file = malloc(sizeof *file);
    if (!file) {
        fv_out_of_memory(error);
        return NULL;
    }
    *file = (FvGraphFile){bytes, .layout.options = *options, .edges.lowest_id = UINT64_MAX};
    if (!read_file(file, cancel, error) ||
        !fv_layout_check_count(&file->layout, file->edges.count, error)) {
        fv_graph_file_close(file);
        return NULL;
    }
    describe_edges(file);
    return file;
}

void fv_graph_file_close(FvGraphFile *file)
{
    if (!file)
        return;
    if (file->arrays)
        fv_pool_free(file->pool, file->arrays);
    free(file->first_edges);
    free(file);
}

FvEdgeList fv_graph_file_edges(const FvGraphFile *file)
{
    return file->edges;
}

size_t fv_graph_file_host_bytes(const FvGraphFile *file)
{
    return array_bytes(&file->edges) + FV_MIN(file->bytes.size * 8, FV_UNWRAPPED_PAGE);
}

bool fv_graph_file_decode(FvGraphFile *file, FvPool *pool, const FvCancelToken *cancel,
                          FvError *error)
{
    FvEdgeList *edges = &file->edges;
    file->pool = pool;
    file->arrays = fv_take_memory(pool, array_bytes(edges), error);
    if (!file->arrays)
        return false;
    size_t column_bytes = edges->count * id_size(edges);
    edges->from = file->arrays;
    edges->to = file->arrays + column_bytes;
    if (edges->weights)
        edges->weights = (const double *)(file->arrays + 2 * column_bytes);
    return read_file(file, cancel, error);
}
