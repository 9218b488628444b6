#include "tests/cpu/rig.h"

#include "backend/open.h"
#include "core/parallel.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TERMS_IN_CASE = 300000, FEWEST_POINTS = 40 };

typedef struct {
    uint8_t *memory, *before; /* the second is a copy from before a run */
    size_t size;
} Block;

FvStream *stream;
static Block blocks[16];
static int block_count, case_index;

void run_cases(int count, void (*check)(int index))
{
    const FvBackend *backends[] = {fv_cpu_backend(), fv_cpu_baseline_backend()};
    for (int b = 0; b < FV_COUNT(backends); b++) {
        FvError error = {0};
        FvDevice *device = fv_device_open(backends[b], &(FvDeviceOptions){0}, FV_GIB, &error);
        CHECK(device);
        stream = fv_stream_open(device, false, &error);
        for (case_index = 0; case_index < count; case_index++) {
            check(case_index);
            CHECK(!fv_failed(&error));
            CHECK(fv_pool_usage(device->host_pool).used == 0);
            for (; block_count > 0; block_count--) {
                free(blocks[block_count - 1].memory);
                free(blocks[block_count - 1].before);
            }
        }
        fv_stream_close(stream);
        fv_device_close(device);
    }
}

static Block *block_of(FvImage image)
{
    Block *block = blocks;
    while ((uintptr_t)image.data - (uintptr_t)block->memory >= block->size)
        CHECK(++block < blocks + block_count);
    return block;
}

static uint8_t *copy_of(const Block *block)
{
    uint8_t *copy = malloc(block->size);
    CHECK(copy);
    return memcpy(copy, block->memory, block->size);
}

bool prepare_run(FvImage dst, int run)
{
    static uint8_t *first_result;
    Block *block = block_of(dst);
    if (run == 0) {
        free(block->before);
        block->before = copy_of(block);
    } else if (run == 1) {
        first_result = copy_of(block);
        memcpy(block->memory, block->before, block->size);
    } else {
        CHECK(first_result && memcmp(first_result, block->memory, block->size) == 0);
        free(first_result);
        first_result = NULL;
    }
    fv_parallel_set_width(run == 0 ? 1 : 3);
    return run < 2;
}

double random_between(double low, double high)
{
    return low + (high - low) * random_below(1 << 30) / (1 << 30);
}

FvBorder any_border(void)
{
    return PICK(FV_BORDER_REFLECT, FV_BORDER_NEAREST, FV_BORDER_WRAP, FV_BORDER_ZERO);
}

FvImage any_shape(void)
{
    FvType type = PICK(FV_U8, FV_U8, FV_U16, FV_F32, FV_F32, FV_I32);
    if (random_below(16) == 0)
        return random_below(2) ? fv_shape(1100 + random_below(99), 90, PICK(1, 3), type)
                               : fv_shape(PICK(96, 131), 400 + random_below(99), 2, type);
    return fv_shape(PICK(1, 2, 32, 64, 3 + random_below(20), 20 + random_below(130)),
                    PICK(1, 2, 3 + random_below(10), 10 + random_below(40)),
                    PICK(1, 1, 2, 3, 3, 4, 5, FV_MAX_CHANNELS), type);
}

static void *noise(FvImage shape)
{
    size_t size = fv_image_bytes(shape);
    void *memory = malloc(size);
    CHECK(memory && block_count < FV_COUNT(blocks));
    blocks[block_count++] = (Block){memory, NULL, size};
    FvType type = shape.type == FV_C64 ? FV_F32 : shape.type;
    FvImage row = fv_planar(fv_shape((int)(size / fv_type_size(type)), 1, 1, type), memory);
    for (int x = 0; x < row.width; x++)
        set_sample(row, x, 0, 0,
                   type <= FV_U16 ? random_between(0, 1)
                                  : random_between(-1, 1) * (type == FV_I32 ? 4 : 1.2));
    return memory;
}

FvImage planar_image(FvImage shape)
{
    return fv_planar(shape, noise(shape));
}

FvImage interleaved_image(FvImage shape)
{
    return fv_interleaved(shape, noise(shape));
}

FvImage any_view(FvImage shape)
{
    FvImage (*make)(FvImage) = random_below(2) ? planar_image : interleaved_image;
    if (random_below(2))
        return make(shape);
    int margin = random_below(3), extra = shape.channels < FV_MAX_CHANNELS && random_below(3) == 0;
    FvImage whole = fv_resized(shape, shape.width + 2 * margin, shape.height + margin);
    whole.channels += extra;
    whole = random_below(4) ? make(whole) : fv_transposed(make(fv_transposed(whole)));
    whole = random_below(3) ? whole : fv_flipped_x(whole);
    whole = random_below(3) ? whole : fv_flipped_y(whole);
    return fv_channels(fv_window(whole, margin, margin, shape.width, shape.height), extra,
                       shape.channels);
}

FvImage any_output(FvImage shape)
{
    return any_view(
        fv_retyped(shape, PICK(FV_U8, FV_U16, FV_F32, FV_F32, FV_MIN(shape.type, FV_F32))));
}

void sprinkle_non_finite(FvImage image, int n)
{
    static const float values[] = {NAN, INFINITY, -INFINITY};
    for (size_t i = 0; image.type == FV_F32 && i <= fv_sample_count(image) / n; i++)
        set_sample(image, random_below(image.width), random_below(image.height),
                   random_below(image.channels), values[random_below(3)]);
}

void *address_of(FvImage image, int x, int y, int c)
{
    ptrdiff_t index = x * image.x_stride + y * image.y_stride + c * image.c_stride;
    return (uint8_t *)image.data + index * (ptrdiff_t)fv_type_size(image.type);
}

static double full_scale(FvType type)
{
    return type == FV_U8 ? 255 : type == FV_U16 ? 65535 : 0;
}

double sample_at(FvImage image, int x, int y, int c)
{
    const void *at = address_of(image, x, y, c);
    switch (image.type) {
    case FV_U8:
        return (float)(*(const uint8_t *)at / 255.0);
    case FV_U16:
        return (float)(*(const uint16_t *)at / 65535.0);
    case FV_I32:
        return *(const int32_t *)at;
    case FV_F64:
        return *(const double *)at;
    default:
        return *(const float *)at;
    }
}

void set_sample(FvImage image, int x, int y, int c, double value)
{
    void *at = address_of(image, x, y, c);
    if (image.type == FV_U8)
        *(uint8_t *)at = (uint8_t)lrint(value * 255);
    else if (image.type == FV_U16)
        *(uint16_t *)at = (uint16_t)lrint(value * 65535);
    else if (image.type == FV_I32)
        *(int32_t *)at = (int32_t)value;
    else if (image.type == FV_F64)
        *(double *)at = value;
    else
        *(float *)at = (float)value;
}

/* Folds one step at a time, so as to share nothing with fv_border_index. */
static int fold_inside(int at, int length, FvBorder border)
{
    while (at < 0 || at >= length) {
        if (border == FV_BORDER_NEAREST)
            at = at < 0 ? 0 : length - 1;
        else if (border == FV_BORDER_WRAP)
            at += at < 0 ? length : -length;
        else
            at = at < 0 ? -1 - at : 2 * length - 1 - at;
    }
    return at;
}

double continued_at(FvImage image, int x, int y, int c, FvBorder border)
{
    if (border == FV_BORDER_ZERO && (x < 0 || y < 0 || x >= image.width || y >= image.height))
        return 0;
    return sample_at(image, fold_inside(x, image.width, border),
                     fold_inside(y, image.height, border), c);
}

static void expect_sample(FvImage dst, int x, int y, int c, double wanted, double tolerance)
{
    double got = sample_at(dst, x, y, c);
    if (full_scale(dst.type) > 0) {
        wanted = isnan(wanted) ? 0 : FV_CLAMP(wanted, 0, 1);
        tolerance += 0.51 / full_scale(dst.type);
    }
    if (got == wanted || (isnan(got) && isnan(wanted)) ||
        (isfinite(wanted) && fabs(got - wanted) <= tolerance * FV_MAX(1, fabs(wanted))))
        return;
    FvDeviceInfo info;
    stream->device->backend->describe(stream->device, &info);
    fprintf(stderr, "%s, case %d: (%d, %d, %d) of %d x %d x %d, type %d, is %.9g and not %.9g\n",
            info.architecture, case_index, x, y, c, dst.width, dst.height, dst.channels, dst.type,
            got, wanted);
    _Exit(1);
}

static void expect_surroundings_unchanged(FvImage dst)
{
    Block *block = block_of(dst);
    CHECK(block->before);
    uint8_t *after = copy_of(block);
    for (int c = 0; c < dst.channels; c++)
        for (int y = 0; y < dst.height; y++)
            for (int x = 0; x < dst.width; x++) {
                ptrdiff_t offset = (uint8_t *)address_of(dst, x, y, c) - block->memory;
                memcpy(after + offset, block->before + offset, fv_type_size(dst.type));
            }
    CHECK(memcmp(after, block->before, block->size) == 0);
    free(after);
}

void expect(FvImage dst, Definition *definition, const void *arguments, double tolerance,
            double terms)
{
    int count = (int)fv_sample_count(dst);
    int points = (int)FV_MIN(count, FV_MAX(TERMS_IN_CASE / terms, FEWEST_POINTS));
    for (int i = 0; i < points; i++) {
        int at = points == count ? i : random_below(count);
        int x = at % dst.width, y = at / dst.width % dst.height, c = at / dst.width / dst.height;
        if (points < count && i < 4) {
            x = i % 2 * (dst.width - 1);
            y = i / 2 * (dst.height - 1);
        }
        expect_sample(dst, x, y, c, definition(arguments, x, y, c), tolerance);
    }
    expect_surroundings_unchanged(dst);
}
