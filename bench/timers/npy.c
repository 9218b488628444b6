#include "bench/timers/npy.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PREFIX_SIZE = 10, HEADER_SIZE = 128 }; /* NumPy pads a plain array's header to this */

static const char magic[] = "\x93NUMPY\x01";
static const char *const type_names[] = {
    [FV_U8] = "'|u1'",  [FV_U16] = "'<u2'", [FV_F32] = "'<f4'",
    [FV_I32] = "'<i4'", [FV_F64] = "'<f8'", [FV_C64] = "'<c8'",
};

static bool parse_header(const char *header, FvImage *shape)
{
    const char *text = header + PREFIX_SIZE;
    char *cursor = strchr(text, '(');
    if (memcmp(header, magic, sizeof magic) != 0 || header[HEADER_SIZE - 1] != '\n' || !cursor ||
        strstr(text, "True"))
        return false;

    long sides[3] = {1, 1, 1};
    for (int i = 0; i < 3 && (*cursor == '(' || *cursor == ','); i++)
        sides[i] = strtol(cursor + 1, &cursor, 10);
    if (*cursor != ')' || sides[0] < 1 || sides[0] > FV_MAX_SIDE || sides[1] < 1 ||
        sides[1] > FV_MAX_SIDE || sides[2] < 1 || sides[2] > FV_MAX_CHANNELS)
        return false;

    for (int type = 0; type < FV_COUNT(type_names); type++) {
        if (strstr(text, type_names[type])) {
            *shape = fv_shape((int)sides[1], (int)sides[0], (int)sides[2], (FvType)type);
            shape->kind = shape->height == 1 && shape->channels == 1 ? FV_SIGNAL : FV_IMAGE_2D;
            if (shape->type == FV_I32)
                shape->kind = FV_LABELS;
            shape->alpha = shape->channels == 4 ? FV_STRAIGHT : FV_NO_ALPHA;
            return true;
        }
    }
    return false;
}

FvImage bench_read_npy(const char *path, FvError *error)
{
    FvImage image = {0};
    FILE *file = fopen(path, "rb");
    if (!file) {
        fv_fail(error, FV_BAD_REQUEST, "cannot open %s", path);
        return image;
    }
    char header[HEADER_SIZE + 1] = {0};
    if (fread(header, HEADER_SIZE, 1, file) == 1 && parse_header(header, &image))
        image = fv_interleaved(image, malloc(fv_image_bytes(image)));
    if (!image.data || fread(image.data, fv_image_bytes(image), 1, file) != 1)
        fv_fail(error, FV_UNUSABLE, "%s is not a whole (H, W) or (H, W, C) array in C order", path);
    fclose(file);
    return image;
}

void bench_write_npy(const char *path, FvImage interleaved, FvError *error)
{
    char text[HEADER_SIZE];
    snprintf(text, sizeof text, "{'descr': %s, 'fortran_order': False, 'shape': (%d, %d, %d)}",
             type_names[interleaved.type], interleaved.height, interleaved.width,
             interleaved.channels);

    FILE *file = fopen(path, "wb");
    if (!file) {
        fv_fail(error, FV_BAD_REQUEST, "cannot create %s", path);
        return;
    }
    int text_size = HEADER_SIZE - PREFIX_SIZE;
    fprintf(file, "%s%c%c%c%-*s\n", magic, 0, text_size, 0, text_size - 1, text);
    bool written = fwrite(interleaved.data, fv_image_bytes(interleaved), 1, file) == 1;
    if (fclose(file) != 0 || !written)
        fv_fail(error, FV_INTERNAL, "cannot write %s", path);
}
