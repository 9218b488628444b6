/* Times the reading of graph files and the writing of replies, on all cores and on one:
 *
 *     bench-graph-files [EDGES]
 *
 * Reading is both passes, from the bytes to arrays in memory that the pool has held before. */
#include "codec/graph/reader.h"
#include "codec/graph/writer.h"
#include "codec/text/decimal.h"
#include "core/clock.h"
#include "core/parallel.h"

#include <libdeflate.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RUNS = 3, VERTICES = 1 << 22, LONGEST_LINE = 64 };

typedef enum { NO_WEIGHTS, WHOLE_WEIGHTS, REAL_WEIGHTS } Weights;

typedef struct {
    const char *name, *header, *tag;
    char separator;
    bool declares, zipped;
    Weights weights;
} Form;

static const Form forms[] = {
    {"SNAP", "# FromNodeId\tToNodeId\n", "", '\t', .weights = NO_WEIGHTS},
    {"CSV, 17-digit weights", "source,target,weight\n", "", ',', .weights = REAL_WEIGHTS},
    {"DIMACS .gr", "p sp", "a ", ' ', .declares = true, .weights = WHOLE_WEIGHTS},
    {"SNAP in gzip", "", "", '\t', .zipped = true},
};

static void *must(void *memory)
{
    if (!memory)
        abort();
    return memory;
}

static char *write_edges(char *at, const Form *form, size_t edges)
{
    at = stpcpy(at, form->header);
    if (form->declares)
        at += sprintf(at, " %d %zu\n", VERTICES, edges);
    for (size_t i = 0; i < edges; i++) {
        at = fv_print_integer(stpcpy(at, form->tag), 1 + lrand48() % VERTICES);
        *at++ = form->separator;
        at = fv_print_integer(at, 1 + lrand48() % VERTICES);
        if (form->weights != NO_WEIGHTS) {
            *at++ = form->separator;
            at = fv_print_double(at, form->weights == REAL_WEIGHTS ? drand48()
                                                                   : floor(drand48() * 10000));
        }
        *at++ = '\n';
    }
    return at;
}

static double time_reading(FvBytes bytes, FvPool *pool)
{
    FvGraphReadOptions options = {FV_MAX_VERTICES, FV_MAX_EDGES, SIZE_MAX,
                                  .weights = FV_WEIGHTS_ANY};
    FvError error = {0};
    double start = fv_now();
    FvGraphFile *file = fv_graph_file_open(bytes, &options, NULL, &error);
    if (!file || !fv_graph_file_decode(file, pool, NULL, &error)) {
        fprintf(stderr, "%s\n", error.detail);
        exit(1);
    }
    fv_graph_file_close(file);
    return fv_now() - start;
}

static void measure_reading(const Form *form, size_t edges, char *room, FvPool *pool)
{
    size_t size = (size_t)(write_edges(room, form, edges) - room);
    FvBytes bytes = {(const uint8_t *)room, size};
    if (form->zipped) {
        struct libdeflate_compressor *compressor = must(libdeflate_alloc_compressor(1));
        bytes.data += size;
        bytes.size = libdeflate_gzip_compress(compressor, room, size, room + size, size + FV_KIB);
        libdeflate_free_compressor(compressor);
    }
    printf("read  %-24s %7.1f MB of text", form->name, (double)size / 1e6);
    for (int threads = 0; threads <= 1; threads++) {
        fv_parallel_set_width(threads);
        double best = INFINITY;
        for (int run = 0; run < RUNS; run++)
            best = fmin(best, time_reading(bytes, pool));
        printf(" %7.0f MB/s on %d", (double)size / 1e6 / best, fv_parallel_width());
    }
    putchar('\n');
}

static void measure_writing(size_t count, char *room)
{
    double *values = must(malloc(count * sizeof *values));
    for (size_t i = 0; i < count; i++)
        values[i] = drand48() / (double)count;
    FvColumnTable table = {{{"rank", .reals = values}}, 1, count};
    printf("write %-24s %7.1f M values  ", "JSON, ranks", (double)count / 1e6);
    for (int threads = 0; threads <= 1; threads++) {
        fv_parallel_set_width(threads);
        double best = INFINITY;
        for (int run = 0; run < RUNS; run++) {
            double start = fv_now();
            fv_column_table_write(room, &table, FV_TABLE_JSON);
            best = fmin(best, fv_now() - start);
        }
        printf(" %7.1f M/s  on %d", (double)count / 1e6 / best, fv_parallel_width());
    }
    putchar('\n');
    free(values);
}

int main(int argc, char **argv)
{
    size_t edges = argc > 1 ? strtoul(argv[1], NULL, 10) : 4000000;
    setlinebuf(stdout);
    char *room = must(malloc(edges * LONGEST_LINE + 2 * FV_KIB));
    FvPool *pool = must(fv_pool_create((FvAllocator){0}, SIZE_MAX));
    for (int i = 0; i < FV_COUNT(forms); i++)
        measure_reading(&forms[i], edges, room, pool);
    measure_writing(edges, room);
    fv_pool_destroy(pool);
    free(room);
    return 0;
}
