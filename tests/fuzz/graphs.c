/* Any bytes give edges within their stated bounds or a reason, and the fast path of reading a line
 * agrees with the thorough one. */
#include "codec/graph/reader.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>
#include <string.h>

static uint64_t id_at(const FvEdgeList *list, const void *ids, size_t index)
{
    return list->wide ? ((const uint64_t *)ids)[index] : ((const uint32_t *)ids)[index];
}

/* A digest of the edges, or 0 for a file that is refused. */
static uint64_t read_graph(FvBytes bytes, FvWeightUse weights)
{
    FvError error = {0};
    FvGraphReadOptions options = {2000, 1000, 16 * FV_KIB, .weights = weights};
    FvPool *pool = fuzz_device()->host_pool;
    FvGraphFile *file = fv_graph_file_open(bytes, &options, NULL, &error);
    fuzz_require(!file == fv_failed(&error), "a failure, and only that, has a reason");
    if (!file)
        return 0;
    fuzz_require(fv_graph_file_decode(file, pool, NULL, &error), "a file that opens decodes");
    FvEdgeList list = fv_graph_file_edges(file);
    fuzz_require(list.highest_id <= FV_MAX_VERTEX_ID, "every id fits a double");
    uint64_t digest = 0;
    for (size_t i = 0; i < list.count; i++) {
        uint64_t from = id_at(&list, list.from, i), to = id_at(&list, list.to, i), bits;
        double weight = list.weights ? list.weights[i] : 1;
        fuzz_require(FV_MIN(from, to) >= list.lowest_id && FV_MAX(from, to) <= list.highest_id,
                     "ids lie within their bounds");
        fuzz_require(isfinite(weight), "weights are finite");
        memcpy(&bits, &weight, sizeof bits);
        digest = ((digest * 31 + from) * 31 + to) * 31 + bits;
    }
    fv_graph_file_close(file);
    fuzz_require(fv_pool_usage(pool).used == 0, "all memory is returned");
    return digest | 1;
}

/* The fast path takes no line that ends in two spaces. */
static FvBytes pad_lines(uint8_t *padded, FvBytes text)
{
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '\n')
            size = (size_t)((uint8_t *)mempcpy(padded + size, "  ", 2) - padded);
        padded[size++] = text.data[i];
    }
    return (FvBytes){padded, size};
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FvBytes text = {data, size};
    read_graph(text, FV_WEIGHTS_UNUSED);
    uint64_t digest = read_graph(text, FV_WEIGHTS_ANY);
    bool is_wrapped = digest && (*data == 0x1f || *data >= 0xfe || *data == 0);
    uint8_t *padded = digest && !is_wrapped ? malloc(3 * size) : NULL;
    if (padded)
        fuzz_require(read_graph(pad_lines(padded, text), FV_WEIGHTS_ANY) == digest,
                     "space at the end of a line changes nothing");
    free(padded);
    return 0;
}
