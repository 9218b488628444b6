#include "codec/graph/reader.h"

#include "codec/buffer.h"
#include "codec/bytes.h"
#include "codec/graph/edges.h"
#include "codec/text/blocks.h"
#include "core/parallel.h"

#include <stdlib.h>
#include <sys/random.h>

#define CHUNK_BYTES (128 * FV_KIB)
enum { MAX_CHUNKS = FV_LONGEST_BLOCK / CHUNK_BYTES };

struct FvGraphFile {
    FvBytes bytes;
    FvGraphLayout layout;
    bool has_layout;
    FvEdgeCounts counts;
    size_t *first_edges; /* of each chunk, as the first pass found them */
    FvEdgeList edges;
    FvVertexNames names;
    FvPool *pool;
    uint8_t *arrays; /* NULL in the first pass */
};

/* One reading of the whole file. */
typedef struct {
    FvGraphFile *file;
    const FvCancelToken *cancel;
    size_t lines, chunk_count; /* of earlier blocks */
    FvEdgeChunk *chunks;       /* of this one */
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

static size_t names_bytes(const FvGraphFile *file)
{
    return file->layout.has_names ? fv_vertex_names_bytes(&file->names) : 0;
}

static void set_destination(FvEdgeChunk *chunk, FvGraphFile *file, size_t first)
{
    const FvEdgeList *edges = &file->edges;
    chunk->wide = edges->wide;
    chunk->from = (uint8_t *)edges->from + first * id_size(edges);
    chunk->to = (uint8_t *)edges->to + first * id_size(edges);
    chunk->weights = edges->weights ? (double *)edges->weights + first : NULL;
    chunk->names = file->layout.has_names ? &file->names : NULL;
}

static int cut_block(Pass *pass, FvBytes block)
{
    FvGraphFile *file = pass->file;
    int count = 0;
    for (; block.size; count++) {
        FvBytes rest = fv_bytes_from(block, CHUNK_BYTES);
        fv_next_line(&rest);
        FvEdgeChunk *chunk = &pass->chunks[count];
        *chunk = (FvEdgeChunk){.text = {block.data, block.size - rest.size}};
        if (file->arrays)
            set_destination(chunk, file, file->first_edges[pass->chunk_count + count]);
        block = rest;
    }
    return count;
}

static void read_chunk(void *context, int index, int worker)
{
    (void)worker;
    Pass *pass = context;
    if (fv_cancel_check(pass->cancel, &pass->chunks[index].error))
        fv_read_edges(&pass->file->layout, &pass->chunks[index]);
}

static bool count_block(Pass *pass, int count, FvError *error)
{
    FvGraphFile *file = pass->file;
    FvEdgeCounts *all = &file->counts;
    size_t *firsts = reallocarray(file->first_edges, pass->chunk_count + count + 1, sizeof *firsts);
    if (!firsts)
        return fv_out_of_memory(error);
    file->first_edges = firsts;
    for (int i = 0; i < count; i++) {
        const FvEdgeCounts *more = &pass->chunks[i].counts;
        firsts[pass->chunk_count + i] = all->edges;
        all->edges += more->edges;
        all->undirected += more->undirected;
        all->name_bytes += more->name_bytes;
        all->mentions += more->mentions;
        all->longest_name = FV_MAX(all->longest_name, more->longest_name);
        all->lowest_id = FV_MIN(all->lowest_id, more->lowest_id);
        all->highest_id = FV_MAX(all->highest_id, more->highest_id);
        fv_hyperloglog_merge(&all->sketch, &more->sketch);
    }
    size_t limit = file->layout.options.max_edges;
    return all->edges - all->undirected <= limit || fv_refuse_graph_size("edges", limit, error);
}

static void read_block(Pass *pass, FvBytes block, FvError *error)
{
    FvGraphFile *file = pass->file;
    if (!file->has_layout && !file->arrays)
        file->has_layout = fv_find_layout(&file->layout, block, error);
    for (; block.size && pass->lines < file->layout.header_lines; pass->lines++)
        fv_next_line(&block);
    int count = fv_failed(error) || !file->has_layout ? 0 : cut_block(pass, block);
    bool is_serial = file->arrays && file->layout.has_names;
    if (!is_serial)
        fv_parallel_for(count, read_chunk, pass);
    for (int i = 0; i < count && !fv_failed(error); i++) {
        if (is_serial)
            read_chunk(pass, i, 0);
        pass->lines += pass->chunks[i].lines;
        *error = pass->chunks[i].error;
        if (error->status == FV_UNUSABLE)
            fv_blame_line(error, pass->lines);
    }
    if (!fv_failed(error) && !file->arrays)
        count_block(pass, count, error);
    pass->chunk_count += count;
}

static bool read_file(FvGraphFile *file, const FvCancelToken *cancel, FvError *error)
{
    Pass pass = {file, cancel, .chunks = malloc(MAX_CHUNKS * sizeof *pass.chunks)};
    if (!pass.chunks)
        return fv_out_of_memory(error);
    FvTextBlocks *blocks = fv_blocks_open(file->bytes, file->layout.options.max_unzipped, error);
    while (!fv_failed(error) && fv_cancel_check(cancel, error)) {
        FvBytes block = fv_blocks_next(blocks, error);
        if (!block.size)
            break;
        read_block(&pass, block, error);
    }
    fv_blocks_close(blocks);
    free(pass.chunks);
    return !fv_failed(error);
}

static void describe_edges(FvGraphFile *file)
{
    static const double placeholder = 1;
    const FvGraphLayout *layout = &file->layout;
    const FvEdgeCounts *counts = &file->counts;
    FvEdgeList *edges = &file->edges;
    size_t most_vertices = fv_hyperloglog_bound(&counts->sketch);
    *edges =
        (FvEdgeList){.count = counts->edges, .declared = layout->vertices || layout->has_names};
    if (layout->has_names) {
        size_t most =
            FV_MIN(FV_MIN(most_vertices, 2 * counts->edges), layout->options.max_vertices);
        file->names = (FvVertexNames){most, FV_MIN(counts->name_bytes, most * counts->longest_name),
                                      .seed = layout->seed};
        edges->highest_id = most - 1;
    } else if (layout->vertices) {
        edges->lowest_id = 1;
        edges->highest_id = layout->vertices;
    } else {
        edges->lowest_id = counts->lowest_id;
        edges->highest_id = counts->highest_id;
        edges->most_vertices = most_vertices;
    }
    edges->wide = edges->highest_id > UINT32_MAX;
    edges->directed =
        !layout->undirected && (!edges->count || 2 * counts->undirected < edges->count);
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
    FvGraphFile *file = fv_calloc(sizeof *file, error);
    if (!file)
        return NULL;
    *file = (FvGraphFile){bytes, .layout.options = *options, .counts.lowest_id = UINT64_MAX};
    if (getentropy(&file->layout.seed, sizeof file->layout.seed) != 0)
        fv_fail(error, FV_INTERNAL, "The kernel gives no random bytes.");
    if (!read_file(file, cancel, error) ||
        !fv_check_layout(&file->layout, file->counts.edges - file->counts.undirected,
                         file->counts.mentions, error)) {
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

const FvVertexNames *fv_graph_file_names(const FvGraphFile *file)
{
    return file->layout.has_names ? &file->names : NULL;
}

size_t fv_graph_file_name_bytes(const FvGraphFile *file)
{
    return file->counts.name_bytes;
}

size_t fv_graph_file_host_bytes(const FvGraphFile *file)
{
    size_t for_qsort = file->names.max_count * sizeof(char *);
    return array_bytes(&file->edges) + names_bytes(file) + for_qsort +
           FV_MIN(file->bytes.size * 8, FV_DECODED_BLOCK);
}

bool fv_graph_file_decode(FvGraphFile *file, FvPool *pool, const FvCancelToken *cancel,
                          FvError *error)
{
    FvEdgeList *edges = &file->edges;
    file->pool = pool;
    file->arrays = fv_take_memory(pool, array_bytes(edges) + names_bytes(file), error);
    if (!file->arrays)
        return false;
    size_t column_bytes = edges->count * id_size(edges);
    edges->from = file->arrays;
    edges->to = file->arrays + column_bytes;
    if (edges->weights)
        edges->weights = (const double *)(file->arrays + 2 * column_bytes);
    if (!file->layout.has_names)
        return read_file(file, cancel, error);
    fv_vertex_names_begin(&file->names, file->arrays + array_bytes(edges));
    if (!read_file(file, cancel, error))
        return false;
    fv_sort_names(&file->names, (uint32_t *)file->arrays, 2 * edges->count);
    edges->highest_id = file->names.count - 1;
    return true;
}
