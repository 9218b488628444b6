/* SQLite needs disk space even to open its database or to delete a row, and other programs can fill
 * the disk. So a file holds some back, and gives it up in slices: whoever filled the disk may take
 * what is freed. */
#include "server/store/blobs.h"
#include "server/store/local.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define RESERVE_PATH "../reserve"
enum { RESERVE_BYTES = 4 << 20, SLICE_BYTES = 128 << 10 };

void fv_local_fill_reserve(FvLocal *store)
{
    if (fv_blob_is_whole(store->folder, RESERVE_PATH, RESERVE_BYTES) ||
        !fv_disk_has_room(store->folder, 0))
        return;
    int file = openat(store->folder, RESERVE_PATH, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (file >= 0) {
        posix_fallocate(file, 0, RESERVE_BYTES); /* a failure leaves less, until the next call */
        close(file);
    }
}

static bool release_slice(int folder)
{
    int file = openat(folder, RESERVE_PATH, O_WRONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    struct stat status;
    bool released = fstat(file, &status) == 0 && status.st_size > 0 &&
                    ftruncate(file, FV_MAX(status.st_size - SLICE_BYTES, 0)) == 0;
    close(file);
    return released;
}

/* After a checkpoint the write-ahead log starts over in the space that it has, so that comes first.
 */
bool fv_local_make_room(FvLocal *store, int attempt, FvError *error)
{
    if (error->status != FV_NO_SPACE || (attempt > 0 && !release_slice(store->folder)))
        return false;
    if (store->writer)
        sqlite3_wal_checkpoint_v2(store->writer, NULL, SQLITE_CHECKPOINT_RESTART, NULL, NULL);
    *error = (FvError){0};
    return true;
}
