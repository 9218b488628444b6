/* check-inflate split|MODULE SEED CASES
 *
 * Holds a parallel inflater (the host's, or a back end's) against zlib on random streams, sound and
 * mutated. It may refuse any, but what it accepts must be what zlib gives. Prints the counts. */
#include "backend/open.h"
#include "codec/bytes.h"
#include "codec/png/chunks.h"
#include "codec/png/split.h"
#include "core/parallel.h"

#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

enum { MAX_SIZE = 1 << 20, ROOM = 2 * MAX_SIZE, SLICES = 5, MUTANTS = 4 };

static uint8_t plain[ROOM], packed[ROOM], inflated[ROOM];
static uint64_t random_state;

static size_t below(size_t limit)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(random_state >> 33) % limit;
}

/* Stretches of skewed bytes, of runs, and of copies from anywhere in the window. */
static void draw_plain(size_t size)
{
    size_t spread = 2 + below(120);
    plain[0] = FV_PNG_NONE;
    for (size_t at = 1; at < size;) {
        size_t reach = below(4) ? FV_DEFLATE_WINDOW : 3;
        size_t distance = below(2) ? 0 : 1 + below(FV_MIN(at, reach));
        for (size_t end = at + 1 + below(below(20) ? 30 : 900); at < end; at++)
            plain[at] = distance ? plain[at - distance] : (uint8_t)below(1 + below(spread));
    }
}

/* Changes zlib's settings now and then, which ends a block. */
static size_t pack(size_t size)
{
    z_stream z = {.next_in = plain, .next_out = packed, .avail_out = ROOM};
    deflateInit2(&z, 6, Z_DEFLATED, MAX_WBITS, 6 + (int)below(3), Z_DEFAULT_STRATEGY);
    while (z.total_in < size) {
        size_t piece = 1 + below(size / 4);
        deflateParams(&z, (int)below(8), (int)below(Z_FIXED + 1));
        z.avail_in = (uInt)FV_MIN(piece, size - z.total_in);
        deflate(&z, below(4) ? Z_NO_FLUSH : Z_SYNC_FLUSH);
    }
    deflate(&z, Z_FINISH);
    deflateEnd(&z);
    return z.total_out;
}

/* Many a mutant still inflates, to other bytes. It then gets their Adler-32, to be sound again.
 * Returns whether it is, and leaves those bytes in `plain`. */
static bool mutate(size_t *packed_size, size_t *size)
{
    size_t body = *packed_size - FV_ZLIB_HEADER_BYTES;
    size_t at = FV_ZLIB_HEADER_BYTES + below(below(4) ? body : 60);
    for (size_t count = below(3) ? 1 : 1 + below(40); count > 0; count--)
        packed[at + count - 1] ^= (uint8_t)(1 << below(8));
    *packed_size -= below(8) ? 0 : below(body / 2);

    z_stream z = {.next_in = packed + FV_ZLIB_HEADER_BYTES, .next_out = plain, .avail_out = ROOM};
    z.avail_in = (uInt)(*packed_size - FV_ZLIB_HEADER_BYTES);
    inflateInit2(&z, -MAX_WBITS);
    bool sound = inflate(&z, Z_FINISH) == Z_STREAM_END && z.avail_in >= FV_ADLER_BYTES;
    inflateEnd(&z);
    if (!sound || z.total_out < 2)
        return false;
    *size = z.total_out;
    fv_put_be(z.next_in, (uint32_t)adler32_z(1, plain, *size), 4);
    return true;
}

static bool by_slices(FvPool *pool, size_t packed_size, size_t size, FvError *error)
{
    FvBuffer chunks = {.pool = pool};
    bool accepted =
        fv_chunk_append(&chunks, "IDAT", (FvBytes){packed, packed_size}, error) &&
        fv_split_inflate(pool, inflated, size,
                         &(FvPngImageData){{chunks.data, chunks.size}, NULL, 1, packed_size},
                         SLICES);
    fv_buffer_free(&chunks);
    return accepted;
}

static bool by_device(FvStream *s, size_t packed_size, size_t size)
{
    const FvBackend *backend = s->device->backend;
    bool *verdict = fv_take_memory(s->device->host_pool, sizeof *verdict, s->error);
    uint8_t *scanlines = fv_stream_alloc(s, size);
    FvPngPiece piece = {0, 0, (uint32_t)packed_size};
    backend->png->inflate(s, scanlines, verdict, fv_shape((int)size - 1, 1, 1, FV_U8),
                          &(FvPngImageData){{packed, packed_size}, &piece, 1, packed_size});
    backend->wait(s);
    bool accepted = !fv_failed(s->error) && *verdict;
    if (accepted)
        backend->download(s, inflated, scanlines, size);
    fv_stream_free(s, scanlines);
    backend->wait(s);
    fv_pool_free(s->device->host_pool, verdict);
    return accepted;
}

/* Without a stream, it checks the host's. */
static void check(FvPool *pool, FvStream *s, long cases, FvError *error)
{
    int sound_count = 0;
    int accepted_count = 0;
    for (long i = 0; i < cases && !fv_failed(error); i++) {
        size_t size = s ? 4000 + below(60000) : MAX_SIZE / 2 + below(MAX_SIZE / 2);
        draw_plain(size);
        size_t packed_size = pack(size);
        for (int mutant = 0; mutant <= MUTANTS; mutant++) {
            bool sound = mutant == 0 || mutate(&packed_size, &size);
            bool accepted =
                s ? by_device(s, packed_size, size) : by_slices(pool, packed_size, size, error);
            if (accepted && (!sound || memcmp(inflated, plain, size) != 0))
                fv_fail(error, FV_INTERNAL, "Case %ld, mutant %d, is not as zlib has it.", i,
                        mutant);
            sound_count += sound;
            accepted_count += accepted;
            if (!sound)
                break;
        }
    }
    printf("%d of %d\n", accepted_count, sound_count);
}

static void check_module(const char *path, long cases, FvError *error)
{
    const FvBackend *backend = fv_backend_load(path, error);
    FvDevice *device =
        backend ? fv_device_open(backend, &(FvDeviceOptions){0}, FV_GIB, error) : NULL;
    if (!device)
        return;
    FvStream *stream = fv_stream_open(device, false, error);
    check(device->host_pool, stream, cases, error);
    fv_stream_close(stream);
    fv_device_close(device);
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: check-inflate split|MODULE SEED CASES\n", stderr);
        return 2;
    }
    random_state = strtoull(argv[2], NULL, 10);
    long cases = strtol(argv[3], NULL, 10);
    FvError error = {0};
    if (strcmp(argv[1], "split") == 0) {
        FvPool *pool = fv_pool_create((FvAllocator){0}, FV_GIB);
        fv_parallel_set_width(SLICES);
        check(pool, NULL, cases, &error);
        fv_pool_destroy(pool);
    } else {
        check_module(argv[1], cases, &error);
    }
    if (fv_failed(&error))
        fprintf(stderr, "%s\n", error.detail);
    return fv_failed(&error);
}
