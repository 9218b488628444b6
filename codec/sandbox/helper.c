/* A helper process: it answers one call at a time with the format's own reader or writer. */
#include "codec/color/icc.h"
#include "codec/sandbox/confine.h"
#include "codec/sandbox/sandbox.h"
#include "codec/typeset.h"
#include "core/parallel.h"

#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#define IDLE_HEAP_BYTES (6 * FV_MIB)

typedef struct {
    FvDevice device;
    struct {
        uint8_t *data;
        size_t size;
    } slots[FV_HELPER_SLOTS];
    FvInput *input; /* kept open from its header to its decode */
    FvPageCursor cursor;
    size_t first_heap_size;

    /* Of the present call. */
    FvCall call;
    int descriptors[FV_REGIONS];
    FvBuffer payload, output;
    FvBytes answer_payload;
    FvAnswer answer;
} Helper;

/* ---- The socket. The process ends when the daemon has gone. ---- */

static void transmit(const void *bytes, size_t size)
{
    for (size_t sent = 0; sent < size;) {
        ssize_t moved = write(FV_HELPER_SOCKET, (const char *)bytes + sent, size - sent);
        if (moved < 0 && errno != EINTR)
            _exit(EXIT_FAILURE);
        sent += FV_MAX(moved, 0);
    }
}

static void receive(Helper *helper, void *bytes, size_t size)
{
    for (size_t received = 0; received < size;) {
        union {
            struct cmsghdr header;
            char room[CMSG_SPACE(sizeof helper->descriptors)];
        } control;
        struct iovec rest = {(char *)bytes + received, size - received};
        struct msghdr message = {.msg_iov = &rest,
                                 .msg_iovlen = 1,
                                 .msg_control = &control,
                                 .msg_controllen = sizeof control};
        ssize_t moved = recvmsg(FV_HELPER_SOCKET, &message, 0);
        if (moved == 0 || (moved < 0 && errno != EINTR))
            _exit(EXIT_SUCCESS);
        if (moved > 0 && CMSG_FIRSTHDR(&message))
            memcpy(helper->descriptors, CMSG_DATA(&control.header),
                   control.header.cmsg_len - CMSG_LEN(0));
        received += FV_MAX(moved, 0);
    }
}

/* ---- Memory ---- */

static void *heap_alloc(void *owner, size_t size)
{
    (void)owner;
    return aligned_alloc(256, size);
}

static void heap_free(void *owner, void *memory)
{
    (void)owner;
    free(memory);
}

/* Freed parts count too. Threads and caches leave blocks that keep the heap from shrinking. */
static size_t heap_growth(const Helper *helper)
{
    struct mallinfo2 heap = mallinfo2();
    return FV_MAX(heap.arena + heap.hblkhd, helper->first_heap_size) - helper->first_heap_size;
}

static bool map_regions(Helper *helper)
{
    for (int i = 0; i < FV_HELPER_SLOTS; i++)
        if (helper->call.dropped_slots >> i & 1)
            munmap(helper->slots[i].data, helper->slots[i].size);
    const int *descriptor = helper->descriptors;
    for (int i = 0; i < FV_REGIONS; i++) {
        FvRegion region = helper->call.regions[i];
        if (!region.new_block_size)
            continue;
        void *data = mmap(NULL, region.new_block_size, PROT_READ | PROT_WRITE,
                          MAP_SHARED | MAP_POPULATE, *descriptor, 0);
        close(*descriptor++);
        if (data == MAP_FAILED)
            return fv_out_of_memory(&helper->answer.error);
        helper->slots[region.slot].data = data;
        helper->slots[region.slot].size = region.new_block_size;
    }
    return true;
}

static uint8_t *region_data(const Helper *helper, int region)
{
    return helper->slots[helper->call.regions[region].slot].data;
}

static bool receive_payload(Helper *helper)
{
    if (!fv_buffer_reserve(&helper->payload, helper->call.payload_size, &helper->answer.error))
        return false;
    receive(helper, helper->payload.data, helper->payload.size = helper->call.payload_size);
    return true;
}

/* ---- The calls ---- */

static void close_input(Helper *helper)
{
    fv_input_close(helper->input);
    helper->input = NULL;
}

static bool open_input(Helper *helper)
{
    FvBytes file = {region_data(helper, FV_REGION_FILE), helper->call.regions[FV_REGION_FILE].size};
    FvReadOptions options = helper->call.read;
    options.cursor = options.all_pages ? &helper->cursor : NULL;
    helper->cursor.index = helper->call.index;
    if (!helper->input)
        helper->input = fv_input_open(&helper->device, file, &options, &helper->answer.error);
    return helper->input != NULL;
}

static void summarize(const FvInput *input, FvSummary *summary)
{
    *summary = (FvSummary){.stored = input->stored,
                           .metadata = input->metadata,
                           .numbers = input->numbers,
                           .full_scale = input->full_scale,
                           .max_shrink = input->max_shrink,
                           .page_count = input->header.page_count,
                           .timing = input->header.timing,
                           .index = input->index,
                           .scratch_bytes = input->scratch_bytes,
                           .canvas_bytes = input->canvas_bytes,
                           .samples_at = input->samples_at,
                           .coded_at = input->coded_at};
    if (input->header.warning)
        snprintf(summary->warning, sizeof summary->warning, "%s", input->header.warning);
}

static void read_header(Helper *helper)
{
    if (!open_input(helper))
        return;
    summarize(helper->input, &helper->answer.summary);
    struct mallinfo2 heap = mallinfo2();
    helper->answer.summary.heap_bytes = heap.uordblks + heap.hblkhd;
    if (helper->input->metadata.profile.size <= FV_MAX_PROFILE_BYTES)
        helper->answer_payload = helper->input->metadata.profile;
}

static void decode(Helper *helper)
{
    if (!open_input(helper))
        return;
    FvInput *input = helper->input;
    input->fast = (FvFastPlan){0}; /* the daemon has tried that */
    fv_input_fit(input, helper->call.resampling);
    size_t size = fv_image_bytes(input->stored);
    size_t canvas_size = input->options.cursor ? input->canvas_bytes : 0;
    if (size != helper->call.regions[FV_REGION_PIXELS].size ||
        canvas_size > helper->call.regions[FV_REGION_CANVAS].size)
        abort(); /* the same file gave another header */

    helper->cursor.canvas = canvas_size ? region_data(helper, FV_REGION_CANVAS) : NULL;
    void *pixels = input->pixels = region_data(helper, FV_REGION_PIXELS);
    if (fv_input_decode(input, NULL, &helper->answer.error) && input->stored.data != pixels)
        memcpy(pixels, input->stored.data, size);
    input->pixels = NULL;
    summarize(input, &helper->answer.summary);
}

static void encode(Helper *helper)
{
    const FvCall *call = &helper->call;
    const FvWriter *writer = fv_format_info(call->write.format)->writer;
    FvSink sink = {.device = &helper->device,
                   .options = call->write,
                   .writer = writer,
                   .state = fv_calloc(writer->state_size, &helper->answer.error),
                   .pixels = fv_interleaved(call->shape, region_data(helper, FV_REGION_PIXELS)),
                   .metadata = call->metadata,
                   .file = helper->output};
    sink.metadata.profile = (FvBytes){helper->payload.data, helper->payload.size};
    if (!sink.state)
        return;
    writer->encode(&sink, NULL, &helper->answer.error);
    if (writer->close)
        writer->close(&sink);
    free(sink.state);
    helper->output = sink.file;
    helper->answer_payload = (FvBytes){sink.file.data, sink.file.size};
}

static void read_profile(Helper *helper)
{
    if (!fv_buffer_reserve(&helper->output, sizeof(FvColorModel), &helper->answer.error))
        return;
    FvColorModel *model = memset(helper->output.data, 0, sizeof *model);
    if (fv_icc_read((FvBytes){helper->payload.data, helper->payload.size}, model))
        helper->answer_payload = (FvBytes){helper->output.data, fv_color_model_size(model)};
}

static void typeset(Helper *helper)
{
    fv_typeset_here((const FvTextSpec *)helper->payload.data,
                    helper->call.kind == FV_CALL_DRAW_TEXT, &helper->output, &helper->answer.error);
    helper->answer_payload = (FvBytes){helper->output.data, helper->output.size};
}

static void answer_call(Helper *helper)
{
    static void (*const functions[])(Helper *) = {
        [FV_CALL_OPEN] = read_header,     [FV_CALL_DECODE] = decode,
        [FV_CALL_ENCODE] = encode,        [FV_CALL_PROFILE] = read_profile,
        [FV_CALL_MEASURE_TEXT] = typeset, [FV_CALL_DRAW_TEXT] = typeset};
    FvAnswer *answer = &helper->answer;
    *answer = (FvAnswer){0};
    helper->answer_payload = (FvBytes){0};
    errno = 0;
    if (map_regions(helper) && receive_payload(helper))
        functions[helper->call.kind](helper);
    /* libtiff goes on without a tag for which it has no memory, and others call the file damaged.
     */
    if (errno == ENOMEM)
        answer->error.status = FV_OUT_OF_MEMORY;

    answer->payload_size = fv_failed(&answer->error) ? 0 : helper->answer_payload.size;
    answer->heap_growth = heap_growth(helper);
    transmit(answer, sizeof *answer);
    transmit(helper->answer_payload.data, answer->payload_size);
    fv_buffer_free(&helper->payload);
    fv_buffer_free(&helper->output);
    if (fv_failed(&answer->error) || helper->call.kind != FV_CALL_OPEN) {
        close_input(helper);
        if (heap_growth(helper) > IDLE_HEAP_BYTES)
            malloc_trim(0); /* gives back the pages of those parts */
    }
}

void fv_helper_main(void)
{
    static const FvBackend host_only = {.uses_host_memory = true};
    static Helper helper = {.device.backend = &host_only};
    FvPool *pool = fv_pool_create((FvAllocator){heap_alloc, heap_free, NULL}, 0);
    helper.device.host_pool = helper.payload.pool = helper.output.pool = pool;
    FvHelperSetup setup;
    receive(&helper, &setup, sizeof setup);
    fv_parallel_set_width(setup.threads);

    /* A failure to load is the answer to each call. */
    const FvFormatInfo *specialty = fv_format_info(setup.specialty);
    if (specialty->load) {
        fv_prepare_threads();
        specialty->load(&(FvError){0});
    }
    helper.first_heap_size = heap_growth(&helper);
    FvGreeting greeting =
        pool ? fv_confine(specialty->load != NULL) : (FvGreeting){.failure = ENOMEM};
    transmit(&greeting, sizeof greeting);
    while (!greeting.failure) {
        receive(&helper, &helper.call, sizeof helper.call);
        if (!helper.call.resumes)
            close_input(&helper);
        if (helper.call.kind != FV_CALL_CLOSE)
            answer_call(&helper);
    }
    /* No exit handlers: the daemon kills it now, and LeakSanitizer's tracer could outlive it. */
    _exit(EXIT_FAILURE);
}
