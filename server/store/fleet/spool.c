#include "server/store/fleet/spool.h"

#include "server/common/files.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_COPIES = 128 };
/* A larger file goes to the disk, since slow clients can hold many of them. */
#define LARGEST_IN_MEMORY (2 * FV_MIB)

typedef struct {
    FvHex blob;
    size_t size;
    int file;
} Copy;

struct FvSpool {
    FvBlobStore *blob_store;
    const char *folder; /* or NULL */
    size_t limit;

    pthread_mutex_t lock;    /* guards the rest */
    Copy copies[MAX_COPIES]; /* the most recently used first */
    int count;
    size_t bytes;
};

FvSpool *fv_spool_create(const FvSettings *settings, FvBlobStore *blob_store, FvError *error)
{
    FvSpool *spool = fv_calloc(sizeof *spool, error);
    if (spool)
        *spool = (FvSpool){blob_store, settings->state_dir, settings->memory / 8,
                           .lock = PTHREAD_MUTEX_INITIALIZER};
    return spool;
}

static void drop_oldest(FvSpool *spool)
{
    const Copy *oldest = &spool->copies[--spool->count];
    spool->bytes -= oldest->size;
    close(oldest->file);
}

void fv_spool_destroy(FvSpool *spool)
{
    while (spool && spool->count > 0)
        drop_oldest(spool);
    free(spool);
}

/* Under the lock. The copy takes the place of the one at `index`, and comes first. */
static void put_first(FvSpool *spool, Copy copy, int index)
{
    memmove(&spool->copies[1], &spool->copies[0], index * sizeof copy);
    spool->copies[0] = copy;
}

/* Under the lock. If there is a copy, it comes first. */
static bool recall(FvSpool *spool, const FvHex *blob)
{
    for (int i = 0; i < spool->count; i++)
        if (strcmp(spool->copies[i].blob.text, blob->text) == 0) {
            put_first(spool, spool->copies[i], i);
            return true;
        }
    return false;
}

static int open_copy(FvSpool *spool, const FvItem *item)
{
    pthread_mutex_lock(&spool->lock);
    int file = recall(spool, &item->blob) ? fcntl(spool->copies[0].file, F_DUPFD_CLOEXEC, 0) : -1;
    pthread_mutex_unlock(&spool->lock);
    return file;
}

static void keep_copy(FvSpool *spool, const FvItem *item, int file)
{
    pthread_mutex_lock(&spool->lock);
    bool is_wanted = item->size <= spool->limit && !recall(spool, &item->blob);
    Copy copy = {item->blob, item->size, is_wanted ? fcntl(file, F_DUPFD_CLOEXEC, 0) : -1};
    if (copy.file >= 0) {
        while (spool->count == MAX_COPIES || spool->bytes + copy.size > spool->limit)
            drop_oldest(spool);
        spool->bytes += copy.size;
        put_first(spool, copy, spool->count++);
    }
    pthread_mutex_unlock(&spool->lock);
}

static int make_file(const FvSpool *spool, size_t size)
{
    int file = -1;
    if (size > LARGEST_IN_MEMORY && spool->folder && fv_make_folder(spool->folder, &(FvError){0}))
        file = open(spool->folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    return file >= 0 ? file : memfd_create("fovea-spool", MFD_CLOEXEC);
}

int fv_spool_open(FvSpool *spool, const FvItem *item, const FvCancelToken *cancel, FvError *error)
{
    bool is_image = item->key.kind == FV_ITEM_IMAGE;
    int file = is_image ? open_copy(spool, item) : -1;
    if (file >= 0)
        return file;
    file = make_file(spool, item->size);
    if (file < 0) {
        fv_fail(error, FV_BUSY, "The store cannot copy a file: %s.", strerror(errno));
        return -1;
    }
    if (!spool->blob_store->get(spool->blob_store, item->blob.text, item->size, file, cancel,
                                error)) {
        close(file);
        return -1;
    }
    if (is_image)
        keep_copy(spool, item, file);
    return file;
}
