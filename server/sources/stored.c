#include "server/sources/origin.h"

static bool fetch_image(void *store, FvFetch *fetch, FvError *error)
{
    FvItem item = {.key = {FV_ITEM_IMAGE, fetch->owner, fv_hex_copy(fetch->name)}};
    if (fv_store_find(store, &item, error))
        fetch->bytes = fv_store_map_content(store, &item, fetch->cancel, error);
    fetch->revision.version = item.blob;
    json_decref(item.about);
    return fetch->bytes.data != NULL;
}

static void release(void *store, FvFetch *fetch)
{
    (void)store;
    fv_store_unmap(fetch->bytes);
    fetch->bytes = (FvBytes){0};
}

FvOrigin fv_store_origin(FvStore *store)
{
    return (FvOrigin){.url = "store", .context = store, .fetch = fetch_image, .release = release};
}
