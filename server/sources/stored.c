#include "server/sources/origin.h"

static FvFetchedFile fetch(void *store, FvHex owner, const char *id, const FvCancelToken *cancel,
                           FvError *error)
{
    FvItem item = {.key = {FV_ITEM_IMAGE, owner, fv_hex_copy(id)}};
    FvFetchedFile file = {0};
    if (fv_store_find(store, &item, error))
        file = (FvFetchedFile){fv_store_map_content(store, &item, cancel, error), item.blob};
    json_decref(item.about);
    return file;
}

FvOrigin fv_store_origin(FvStore *store)
{
    return (FvOrigin){fetch, store};
}
