/* ThumbHash and BlurHash both keep the first few terms of a cosine transform. */
#include "ops/measure/hashes.h"

#include "core/color_space.h"

#include <math.h>

enum { ALPHA = 3, MOST_TERMS = 7 };

/* Of four channels at once. */
typedef struct {
    double at[MOST_TERMS][MOST_TERMS][4]; /* by y, then x */
} Terms;

typedef void Conversion(const double pixel[4], const double backdrop[4], double out[4]);

/* The means of the converted pixels times cos(pi k (i + shift) / length) along both axes. */
static Terms transform(FvThumbnail image, Conversion *convert, const double backdrop[4],
                       double shift)
{
    Terms terms = {0};
    double waves[FV_MAX_HASHED_SIDE][MOST_TERMS];
    for (int x = 0; x < image.width; x++)
        for (int k = 0; k < MOST_TERMS; k++)
            waves[x][k] = cos(FV_PI * k * (x + shift) / image.width) / image.width;
    for (int y = 0; y < image.height; y++) {
        double row[MOST_TERMS][4] = {0}, pixel[4];
        for (int x = 0; x < image.width; x++) {
            convert(image.pixels[y * image.width + x], backdrop, pixel);
            for (int k = 0; k < MOST_TERMS; k++)
                for (int c = 0; c < 4; c++)
                    row[k][c] += pixel[c] * waves[x][k];
        }
        for (int j = 0; j < MOST_TERMS; j++) {
            double wave = cos(FV_PI * j * (y + shift) / image.height) / image.height;
            for (int k = 0; k < MOST_TERMS; k++)
                for (int c = 0; c < 4; c++)
                    terms.at[j][k][c] += row[k][c] * wave;
        }
    }
    return terms;
}

static double over(const double pixel[4], const double backdrop[4], int c)
{
    return pixel[c] * pixel[ALPHA] + backdrop[c] * (1 - pixel[ALPHA]);
}

/* ---- ThumbHash ---- */

enum { L, P, Q }; /* brightness, yellow against blue, and red against green */

static void to_lpqa(const double pixel[4], const double backdrop[4], double out[4])
{
    double red = over(pixel, backdrop, 0), green = over(pixel, backdrop, 1),
           blue = over(pixel, backdrop, 2);
    out[L] = (red + green + blue) / 3;
    out[P] = (red + green) / 2 - blue;
    out[Q] = red - green;
    out[ALPHA] = pixel[ALPHA];
}

/* The terms in a triangle, without the mean. */
typedef struct {
    double mean, scale, values[MOST_TERMS * MOST_TERMS];
    int count;
} Channel;

static Channel channel_of(const Terms *terms, int c, int across, int down)
{
    Channel channel = {.mean = terms->at[0][0][c]};
    for (int y = 0; y < down; y++) {
        for (int x = y == 0; x * down < across * (down - y); x++) {
            channel.values[channel.count++] = terms->at[y][x][c];
            channel.scale = fmax(channel.scale, fabs(terms->at[y][x][c]));
        }
    }
    return channel;
}

typedef struct {
    uint8_t bytes[30];
    int bit_count;
} Bits;

/* A share from 0 to 1. */
static void put_share(Bits *bits, double share, int count)
{
    long value = lround(FV_CLAMP(share, 0, 1) * ((1 << count) - 1));
    for (int i = 0; i < count; i++, bits->bit_count++)
        bits->bytes[bits->bit_count / 8] |= (uint8_t)((value >> i & 1) << bits->bit_count % 8);
}

/* By hand, since ops/ links no library. */
static void print_base64(const Bits *bits, char *text)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    int size = FV_DIV_UP(bits->bit_count, 8);
    for (int i = 0; i < size; i += 3) {
        int group = bits->bytes[i] << 16 | bits->bytes[i + 1] << 8 | bits->bytes[i + 2];
        for (int k = 0; k < 4; k++)
            *text++ = (char)(i + k > size ? '=' : digits[group >> (18 - 6 * k) & 63]);
    }
    *text = '\0';
}

void fv_thumbhash(FvThumbnail image, char text[FV_HASH_SIZE])
{
    int count = image.width * image.height, longer = FV_MAX(image.width, image.height);
    double mean[4] = {0};
    for (int i = 0; i < count; i++)
        for (int c = 0; c < 4; c++)
            mean[c] += image.pixels[i][ALPHA] * (c == ALPHA ? 1 : image.pixels[i][c]);
    for (int c = 0; c < ALPHA && mean[ALPHA] > 0; c++)
        mean[c] /= mean[ALPHA];

    bool has_alpha = mean[ALPHA] < count;
    bool is_wide = image.width > image.height;
    double most = has_alpha ? 5 : 7;
    int across = (int)fmax(round(most * image.width / longer), 1);
    int down = (int)fmax(round(most * image.height / longer), 1);
    Terms terms = transform(image, to_lpqa, mean, 0.5);
    const Channel channels[] = {channel_of(&terms, L, FV_MAX(across, 3), FV_MAX(down, 3)),
                                channel_of(&terms, P, 3, 3), channel_of(&terms, Q, 3, 3),
                                channel_of(&terms, ALPHA, 5, 5)};
    Bits bits = {0};
    put_share(&bits, channels[L].mean, 6);
    put_share(&bits, 0.5 + channels[P].mean / 2, 6);
    put_share(&bits, 0.5 + channels[Q].mean / 2, 6);
    put_share(&bits, channels[L].scale, 5);
    put_share(&bits, has_alpha, 1);
    put_share(&bits, (is_wide ? down : across) / 7.0, 3);
    put_share(&bits, channels[P].scale, 6);
    put_share(&bits, channels[Q].scale, 6);
    put_share(&bits, is_wide, 1);
    put_share(&bits, channels[ALPHA].mean, 4 * has_alpha);
    put_share(&bits, channels[ALPHA].scale, 4 * has_alpha);
    for (const Channel *c = channels; c < channels + 3 + has_alpha; c++)
        for (int i = 0; i < c->count; i++)
            put_share(&bits, c->scale > 0 ? 0.5 + 0.5 * c->values[i] / c->scale : 0, 4);
    print_base64(&bits, text);
}

/* ---- BlurHash ---- */

static void to_light(const double pixel[4], const double backdrop[4], double out[4])
{
    for (int c = 0; c < ALPHA; c++)
        out[c] = fv_srgb_to_light(over(pixel, backdrop, c));
    out[ALPHA] = 1;
}

static int srgb_level(double light)
{
    double value = fv_srgb_from_light(light);
    return (int)lround(255 * FV_CLAMP(value, 0, 1));
}

static char *put_base83(char *text, int value, int count)
{
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
                                 "#$%*+,-.:;=?@[]^_{|}~";
    for (int i = count; i-- > 0; value /= 83)
        text[i] = digits[value % 83];
    return text + count;
}

void fv_blurhash(FvThumbnail image, char text[FV_HASH_SIZE])
{
    enum { COMPONENTS = 12 };
    int across = image.width >= image.height ? 4 : 3, down = COMPONENTS / across;
    Terms terms = transform(image, to_light, (const double[]){1, 1, 1, 1}, 0);
    double largest = 0;
    for (int i = 1; i < COMPONENTS; i++)
        for (int c = 0; c < 3; c++)
            largest = fmax(largest, 2 * fabs(terms.at[i / across][i % across][c]));
    int scale = (int)FV_CLAMP(floor(166 * largest - 0.5), 0, 82);

    const double *mean = terms.at[0][0];
    text = put_base83(put_base83(text, across - 1 + 9 * (down - 1), 1), scale, 1);
    text = put_base83(
        text, srgb_level(mean[0]) << 16 | srgb_level(mean[1]) << 8 | srgb_level(mean[2]), 4);
    for (int i = 1; i < COMPONENTS; i++) {
        int value = 0;
        for (int c = 0; c < 3; c++) {
            double share = 2 * terms.at[i / across][i % across][c] * 166 / (scale + 1);
            value = 19 * value +
                    (int)FV_CLAMP(floor(9.5 + 9 * copysign(sqrt(fabs(share)), share)), 0, 18);
        }
        text = put_base83(text, value, 2);
    }
    *text = '\0';
}
