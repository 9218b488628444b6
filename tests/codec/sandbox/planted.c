/* Linked into fovead-planted, where it takes the GIF reader's place. A file such as
 * "GIF89a decode crash" says in which phase the reader misbehaves, and how. */
#include "codec/format.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

enum { SIDE = 16, MARK = 0xab };

static int files_opened;

static bool says(const FvInput *input, const char *word)
{
    return memmem(input->file.data, input->file.size, word, strlen(word)) != NULL;
}

static void crash(void)
{
    volatile char *read_only = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *read_only = 1;
}

static void spin(void)
{
    for (volatile unsigned turns = 0;; turns++)
        continue;
}

/* As libtiff does, it goes on without what it cannot get. */
static void hoard(void)
{
    static void *volatile last;
    for (int i = 0; i < 1024 && (last = malloc(FV_MIB)); i++)
        memset(last, 1, FV_MIB);
}

/* The path is the file's last word. */
static void create_file(const FvInput *input)
{
    char path[1024] = "";
    const uint8_t *space = memrchr(input->file.data, ' ', input->file.size);
    size_t length = (size_t)(input->file.data + input->file.size - space) - 1;
    memcpy(path, space + 1, FV_MIN(length, sizeof path - 1));
    close(open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
}

static bool tell(FvError *error)
{
    int variables = 0;
    for (char **variable = environ; *variable; variable++)
        variables += strstr(*variable, "FOVEA_") != NULL;
    return fv_fail(error, FV_UNUSABLE, "pid=%d files=%d variables=%d", getpid(), files_opened,
                   variables);
}

static bool misbehave(FvInput *input, FvError *error)
{
    if (says(input, " unchecked")) {
        hoard();
        crash();
    } else if (says(input, " create "))
        create_file(input);
    else if (says(input, " crash"))
        crash();
    else if (says(input, " abort"))
        abort();
    else if (says(input, " spin"))
        spin();
    else if (says(input, " hoard"))
        hoard();
    else if (says(input, " socket"))
        close(socket(AF_UNIX, SOCK_STREAM, 0));
    else if (says(input, " lose-device"))
        return fv_fail(error, FV_DEVICE_LOST, "The GPU is gone.");
    else if (says(input, " unknown-kind"))
        input->stored.kind = (FvKind)99;
    else if (says(input, " labels-in-bytes"))
        input->stored.kind = FV_LABELS;
    else if (says(input, " doubles"))
        input->stored.type = FV_F64;
    else if (says(input, " huge"))
        input->stored.width = INT32_MAX;
    else if (says(input, " samples-in-file"))
        input->samples_at = 1;
    else if (says(input, " tell"))
        return tell(error);
    return true;
}

static bool open_planted(FvInput *input, FvError *error)
{
    files_opened++;
    return fv_input_describe(input, SIDE, SIDE, 1, FV_U8, error) &&
           (!says(input, " header ") || misbehave(input, error));
}

/* Unless it is told to mark them, the pixels are whatever their memory held. */
static bool decode_planted(FvInput *input, const FvCancelToken *cancel, FvError *error)
{
    (void)cancel;
    void *pixels = fv_input_pixels(input, error);
    if (pixels && says(input, " mark"))
        memset(pixels, MARK, fv_image_bytes(input->stored));
    return pixels && misbehave(input, error);
}

const FvFormatInfo *__real_fv_format_info(FvFormat format);
const FvFormatInfo *__wrap_fv_format_info(FvFormat format);

const FvFormatInfo *__wrap_fv_format_info(FvFormat format)
{
    static const FvReader reader = {.open = open_planted, .decode = decode_planted};
    static const FvFormatInfo planted = {"gif", "GIF", "image/gif", .reader = &reader,
                                         .sandboxes_reader = true};
    return format == FV_FORMAT_GIF ? &planted : __real_fv_format_info(format);
}
