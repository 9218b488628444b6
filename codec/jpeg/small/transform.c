#include "codec/jpeg/small/planes.h"

#include "backend/codec/jpeg_dct.h"
#include "core/parallel.h"

typedef struct {
    const FvJpegPlanes *planes;
    FvImage pixels;
    int side; /* of an MCU, in blocks of luma */
} Transform;

/* Past the image's edges, its last pixels are repeated. */
static FvYcc ycc_at(const FvImage *pixels, int x, int y)
{
    const uint8_t *pixel = (const uint8_t *)pixels->data +
                           FV_MIN(y, pixels->height - 1) * pixels->y_stride +
                           FV_MIN(x, pixels->width - 1) * pixels->x_stride;
    return pixels->channels == 1 ? (FvYcc){.luma = pixel[0]}
                                 : fv_jpeg_ycc(pixel[0], pixel[1], pixel[2]);
}

/* Each sample is the sum of 2^shift pixels. */
static void put_block(const FvJpegPlane *plane, int x, int y, int *samples, int shift)
{
    if (x >= plane->across || y >= plane->down)
        return;
    for (int i = 0; i < DCTSIZE2; i++) /* the rounding alternates, and so has no bias */
        samples[i] = ((samples[i] + (shift ? 1 + i % 2 : 0)) >> shift) - FV_JPEG_CENTER;
    fv_jpeg_dct(samples);
    for (int i = 0; i < DCTSIZE2; i++)
        plane->rows[y][x][i] = (JCOEF)samples[i];
}

static void transform_mcu(const Transform *t, int mcu_x, int mcu_y)
{
    int halvings = t->side - 1;
    int blue[DCTSIZE2] = {0}, red[DCTSIZE2] = {0};
    for (int block = 0; block < t->side * t->side; block++) {
        int x = mcu_x * t->side + block % 2, y = mcu_y * t->side + block / 2;
        int luma[DCTSIZE2];
        for (int row = 0; row < DCTSIZE; row++) {
            int chroma_row = (block / 2 * DCTSIZE + row) >> halvings;
            for (int column = 0; column < DCTSIZE; column++) {
                FvYcc ycc = ycc_at(&t->pixels, x * DCTSIZE + column, y * DCTSIZE + row);
                int chroma = chroma_row * DCTSIZE + ((block % 2 * DCTSIZE + column) >> halvings);
                luma[row * DCTSIZE + column] = ycc.luma;
                blue[chroma] += ycc.blue;
                red[chroma] += ycc.red;
            }
        }
        put_block(&t->planes->of[0], x, y, luma, 0);
    }
    for (int c = 1; c < t->planes->count; c++)
        put_block(&t->planes->of[c], mcu_x, mcu_y, c == 1 ? blue : red, 2 * halvings);
}

static void transform_row(void *context, int mcu_y, int worker)
{
    (void)worker;
    const Transform *t = context;
    if (fv_jpeg_is_canceled(t->planes))
        return;
    for (int mcu_x = 0; mcu_x * t->side < t->planes->of[0].across; mcu_x++)
        transform_mcu(t, mcu_x, mcu_y);
}

void fv_jpeg_transform(const FvJpegPlanes *planes, FvImage pixels)
{
    Transform t = {planes, pixels, planes->settings->halves_chroma ? 2 : 1};
    fv_parallel_for(FV_DIV_UP(planes->of[0].down, t.side), transform_row, &t);
}
