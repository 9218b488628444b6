#include "core/arena.h"
#include "core/axes.h"

#include <stdlib.h>

/* Where memory is only counted, images get addresses from here up, which no process can map. */
#define FIRST_PLACEHOLDER ((uintptr_t)1 << 62)
/* On the CPU, a larger upload is used where it lies. */
#define COPIED_UPLOAD (256 * FV_KIB)
#define UNPLANNED_BYTES (64 * FV_MIB)

typedef enum { ON_DEVICE, IN_HOST_POOL, ON_HEAP } Home;

struct FvBlock {
    FvBlock *older;
    size_t serial, size;
    void *memory;
    Home home;
    bool is_placeholder;
    int references;
};

static void *placeholder(FvExec *x, size_t size)
{
    uintptr_t address = FIRST_PLACEHOLDER + x->placeholder_bytes;
    x->placeholder_bytes += FV_ROUND_UP(size + 1, 256);
    return (void *)address; // NOLINT(performance-no-int-to-ptr)
}

static size_t *total_in(FvExec *x, Home home)
{
    return home == ON_DEVICE ? &x->device_bytes : &x->host_bytes;
}

static void *obtain(FvExec *x, Home home, size_t size)
{
    if (home != ON_HEAP && !fv_is_live(x))
        return NULL;
    void *memory = home == ON_DEVICE      ? fv_stream_alloc(x->stream, size)
                   : home == IN_HOST_POOL ? fv_pool_alloc(x->device->host_pool, size)
                                          : calloc(1, FV_MAX(size, 1));
    if (!memory)
        fv_out_of_memory(x->error);
    return memory;
}

/* NULL where no real memory was had; `address` then gets a placeholder. */
static void *add_block(FvExec *x, Home home, size_t size, void **address)
{
    FvBlock *block = malloc(sizeof *block);
    if (!block)
        fv_out_of_memory(x->error);
    void *memory = block ? obtain(x, home, size) : NULL;
    void *stand_in = memory ? memory : placeholder(x, size);
    if (address)
        *address = stand_in;
    if (!block)
        return NULL;

    *block = (FvBlock){x->blocks, x->block_serial++, size, stand_in, home, !memory, 0};
    x->blocks = block;
    *total_in(x, home) += size;
    x->cost.device_bytes = FV_MAX(x->cost.device_bytes, x->device_bytes);
    x->cost.host_bytes = FV_MAX(x->cost.host_bytes, x->host_bytes);
    return memory;
}

static void remove_block(FvExec *x, FvBlock **link)
{
    FvBlock *block = *link;
    void *memory = block->is_placeholder ? NULL : block->memory;
    if (block->home == ON_HEAP)
        free(memory);
    else if (block->home == IN_HOST_POOL)
        fv_pool_free(x->device->host_pool, memory);
    else if (memory)
        fv_stream_free(x->stream, memory);
    *total_in(x, block->home) -= block->size;
    *link = block->older;
    free(block);
}

static bool contains(const FvBlock *block, FvImage image)
{
    return (uintptr_t)image.data - (uintptr_t)block->memory < block->size;
}

/* A strip that trim has left, resized to a width, can be any number of times as large as what the
 * job was admitted for. An ordinary change of shape stays within the slack. */
static bool outgrows_plan(const FvExec *x, size_t size)
{
    return x->size_follows_data && x->planned_bytes &&
           x->device_bytes + size > 2 * x->planned_bytes + UNPLANNED_BYTES;
}

FvImage fv_workspace(FvExec *x, FvImage shape)
{
    size_t size = 1;
    if (shape.width < 1 || shape.height < 1 || shape.depth < 1 || shape.channels < 1)
        fv_fail(x->error, FV_UNUSABLE, "The result would be empty. Send a larger image.");
    else if (shape.width > FV_MAX_SIDE || (int64_t)shape.height * shape.depth > FV_MAX_SIDE ||
             fv_pixel_count(shape) > (size_t)INT32_MAX)
        fv_fail(x->error, FV_TOO_LARGE,
                "The step needs an image of %s pixels, which is more than can be addressed. "
                "Use a smaller image.",
                fv_extent_text(shape).text);
    else if (outgrows_plan(x, fv_image_bytes(shape)))
        fv_fail(x->error, FV_TOO_LARGE,
                "What an earlier step kept of this image leads to an image of %d by %d pixels, "
                "far more than the job was planned for. Bound both sides, as in "
                "resize:width=800,height=800,fit=contain.",
                shape.width, shape.height);
    else
        size = fv_image_bytes(shape);
    void *address = NULL;
    add_block(x, ON_DEVICE, size, &address);
    return fv_planar(shape, address);
}

FvImage fv_new(FvExec *x, FvImage shape)
{
    if (shape.width > 0 && shape.height > 0 && fv_pixel_count(shape) > x->max_pixels)
        fv_fail(x->error, FV_TOO_LARGE,
                "An image of %s pixels is past the limit of %zu pixels. Ask for a smaller "
                "one, or raise the daemon's max-pixels setting.",
                fv_extent_text(shape).text, x->max_pixels);
    return fv_workspace(x, shape);
}

FvImage fv_floats(FvExec *x, FvImage shape)
{
    return fv_new(x, fv_retyped(shape, FV_F32));
}

FvImage fv_result(FvExec *x, FvImage shape)
{
    bool alpha_is_final =
        shape.alpha == FV_NO_ALPHA || (shape.alpha == FV_STRAIGHT && x->direct.keeps_alpha);
    bool needs_fitting = (x->description.meaning != FV_INTENSITY && !x->direct.is_clamped) ||
                         x->description.wants_counts;
    bool may_be_planar = fv_is_stack(x->description.axes) && shape.channels > 1;
    if (!x->direct.wanted || shape.kind != FV_IMAGE_2D || !alpha_is_final || may_be_planar ||
        (needs_fitting && x->direct.type != FV_F32))
        return fv_floats(x, shape);
    FvImage result = fv_new(x, fv_retyped(shape, x->direct.type));
    return fv_interleaved(result, result.data);
}

void *fv_host_scratch(FvExec *x, size_t size)
{
    return add_block(x, ON_HEAP, size, NULL);
}

void *fv_download_buffer(FvExec *x, size_t size)
{
    return add_block(x, IN_HOST_POOL, size, NULL);
}

FvImage fv_upload(FvExec *x, FvImage host)
{
    const FvBackend *backend = x->device->backend;
    size_t size = fv_image_bytes(host);
    FvImage image = host;
    if (backend->uses_host_memory && size > COPIED_UPLOAD) {
        if (!host.data)
            image.data = placeholder(x, size);
        return image;
    }
    if (add_block(x, ON_DEVICE, size, &image.data))
        backend->upload(x->stream, image.data, host.data, size);
    return image;
}

void fv_download(FvExec *x, void *host, FvImage image)
{
    if (fv_is_live(x))
        x->device->backend->download(x->stream, host, image.data, fv_image_bytes(image));
}

FvScope fv_scope(FvExec *x)
{
    return (FvScope){x->block_serial};
}

FvImage fv_scope_keep(FvExec *x, FvScope scope, FvImage image)
{
    for (FvBlock **link = &x->blocks; *link && (*link)->serial >= scope.first_block;) {
        if (contains(*link, image))
            link = &(*link)->older;
        else
            remove_block(x, link);
    }
    return image;
}

void fv_scope_end(FvExec *x, FvScope scope)
{
    fv_scope_keep(x, scope, (FvImage){0});
}

/* The link to the block that `image` views, which is NULL for memory that is not the run's. */
static FvBlock **link_to(FvExec *x, FvImage image)
{
    FvBlock **link = &x->blocks;
    while (*link && !contains(*link, image))
        link = &(*link)->older;
    return link;
}

void fv_release(FvExec *x, FvImage image, FvImage survivor)
{
    FvBlock **link = link_to(x, image);
    if (*link && (*link)->references <= 0 && !contains(*link, survivor))
        remove_block(x, link);
}

void fv_ref(FvExec *x, FvImage image, int times)
{
    FvBlock *block = *link_to(x, image);
    if (block)
        block->references += times;
}

void fv_unref(FvExec *x, FvImage image, FvImage survivor)
{
    fv_ref(x, image, -1);
    fv_release(x, image, survivor);
}
