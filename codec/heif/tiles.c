#include "codec/heif/tiles.h"

#include "codec/heif/boxes.h"

#define MAX_META_BYTES (256 * FV_KIB) /* bounds the walks over it */

/* Items whose IDs count up. */
typedef struct {
    uint32_t first, count;
} Items;

static uint64_t take(FvBytes *rest, size_t size)
{
    uint64_t number = fv_number_at(*rest, 0, size, true);
    *rest = fv_bytes_from(*rest, size);
    return number;
}

static FvBytes part_of(FvBytes whole, uint64_t offset, uint64_t size)
{
    FvBytes rest = fv_bytes_from(whole, offset);
    return size <= rest.size ? (FvBytes){rest.data, size} : (FvBytes){0};
}

/* Each must be in one piece, in the file or in its `idat` box. */
static bool locate(FvBytes *data, Items items, FvBytes file, FvBytes meta)
{
    FvBytes rest = fv_box_find(meta, "iloc"), idat = fv_box_find(meta, "idat");
    uint64_t version = take(&rest, FV_FULL_BOX) >> 24, sizes = take(&rest, 2);
    size_t id_size = version < 2 ? 2 : 4;
    memset(data, 0, items.count * sizeof *data);
    for (uint64_t left = take(&rest, id_size); left > 0 && rest.size > 0; left--) {
        uint64_t place = take(&rest, id_size) - items.first;
        uint64_t method = version ? take(&rest, 2) : 0, other_file = take(&rest, 2);
        uint64_t base = take(&rest, sizes >> 4 & 15), pieces = take(&rest, 2);
        size_t index_size = version ? sizes & 15 : 0, length_size = sizes >> 8 & 15;
        FvBytes piece = fv_bytes_from(rest, index_size);
        rest = fv_bytes_from(rest, pieces * (index_size + (sizes >> 12) + length_size));
        if (place >= items.count)
            continue;
        if (data[place].size || method > 1 || other_file || pieces != 1)
            return false;
        uint64_t offset = take(&piece, sizes >> 12), size = take(&piece, length_size);
        data[place] = part_of(fv_bytes_from(method ? idat : file, base), offset, size);
    }
    size_t total = 0, found = 0;
    for (; found < items.count && data[found].size; found++)
        total += data[found].size;
    return found == items.count && total <= file.size;
}

static bool is_grid(FvBytes meta, uint32_t item)
{
    FvBytes rest = fv_box_find(meta, "iinf");
    take(&rest, take(&rest, FV_FULL_BOX) >> 24 ? 4 : 2);
    for (FvBox entry; fv_box_next(&rest, &entry);)
        if (take(&entry.data, take(&entry.data, FV_FULL_BOX) >> 24 > 2 ? 4 : 2) == item)
            return FV_HAS_MARK(entry.data, 0, "\0\0grid");
    return false;
}

/* The items that one is made of, or none. */
static Items parts_of(FvBytes meta, uint32_t item)
{
    FvBytes rest = fv_box_find(meta, "iref");
    size_t id_size = take(&rest, FV_FULL_BOX) >> 24 ? 4 : 2;
    for (FvBox box; fv_box_next(&rest, &box);) {
        if (!fv_box_is(box, "dimg") || take(&box.data, id_size) != item)
            continue;
        Items parts = {.count = (uint32_t)take(&box.data, 2)};
        parts.first = fv_box_number(box.data, 0, id_size);
        for (uint32_t i = 0; i < parts.count; i++)
            if (take(&box.data, id_size) != (uint64_t)parts.first + i)
                return (Items){0};
        return parts;
    }
    return (Items){0};
}

static Items read_grid(FvHeicTiles *tiles, FvBytes file, FvBytes meta, uint32_t item)
{
    FvBytes grid;
    if (!locate(&grid, (Items){item, 1}, file, meta) || take(&grid, 1) != 0)
        return (Items){0};
    size_t side_size = take(&grid, 1) & 1 ? 4 : 2;
    tiles->rows = (int)take(&grid, 1) + 1;
    tiles->columns = (int)take(&grid, 1) + 1;
    tiles->width = (uint32_t)take(&grid, side_size);
    tiles->height = (uint32_t)take(&grid, side_size);
    return tiles->width && tiles->height ? parts_of(meta, item) : (Items){0};
}

/* The first of this type whose data begins with `mark`, from after that. Each of the items must
 * have the very same, or all none. */
static bool find_property(FvBytes *found, FvBytes meta, Items items, const char *type,
                          const char *mark)
{
    *found = (FvBytes){0};
    FvAssociations list = fv_associations(meta);
    for (FvBox box; fv_associations_next_of(&list, items.first, &box);) {
        if (!fv_box_is(box, type) || !fv_bytes_match(box.data, 0, mark, strlen(mark)))
            continue;
        *found = fv_bytes_from(box.data, strlen(mark));
        uint32_t sharers = 0;
        for (FvAssociations all = fv_associations(meta); fv_associations_next(&all);)
            sharers += all.index == list.index && all.item - items.first < items.count;
        return sharers == items.count;
    }
    return true;
}

bool fv_heic_find_tiles(FvHeicTiles *tiles, FvBytes file)
{
    FvBytes meta = fv_heif_meta(file);
    if (meta.size > MAX_META_BYTES)
        return false;
    Items image = {fv_heif_primary_item(meta), 1};
    tiles->columns = tiles->rows = 1;
    tiles->width = tiles->height = 0;
    Items parts = is_grid(meta, image.first) ? read_grid(tiles, file, meta, image.first) : image;
    return parts.count == (uint32_t)(tiles->columns * tiles->rows) &&
           parts.count <= FV_MAX_HEIC_TILES && locate(tiles->data, parts, file, meta) &&
           find_property(&tiles->configuration, meta, parts, "hvcC", "") &&
           find_property(&tiles->tile_codes, meta, parts, "colr", "nclx") &&
           find_property(&tiles->image_codes, meta, image, "colr", "nclx");
}
