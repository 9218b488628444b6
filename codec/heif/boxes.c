#include "codec/heif/boxes.h"

bool fv_box_next(FvBytes *rest, FvBox *box)
{
    uint64_t size = fv_box_number(*rest, 0, 4), head = size == 1 ? 16 : 8;
    size = size == 1 ? fv_number_at(*rest, 8, 8, true) : size == 0 ? rest->size : size;
    if (rest->size < head || size < head)
        return false;
    *box = (FvBox){
        rest->data + 4, {rest->data + head, FV_MIN(size, rest->size) - head}, size > rest->size};
    *rest = fv_bytes_from(*rest, size);
    return true;
}

FvBytes fv_box_find(FvBytes boxes, const char *type)
{
    for (FvBox box; fv_box_next(&boxes, &box);)
        if (fv_box_is(box, type))
            return box.data;
    return (FvBytes){0};
}

FvBytes fv_heif_meta(FvBytes file)
{
    return fv_bytes_from(fv_box_find(file, "meta"), FV_FULL_BOX);
}

uint32_t fv_heif_primary_item(FvBytes meta)
{
    FvBytes pitm = fv_box_find(meta, "pitm");
    return fv_box_number(pitm, FV_FULL_BOX, fv_box_number(pitm, 0, 1) ? 4 : 2);
}

FvAssociations fv_associations(FvBytes meta)
{
    FvBytes iprp = fv_box_find(meta, "iprp");
    return (FvAssociations){.boxes = iprp, .ipco = fv_box_find(iprp, "ipco")};
}

bool fv_associations_next(FvAssociations *list)
{
    list->at += list->index_size;
    while (list->left == 0 || list->at + list->index_size > list->ipma.size) {
        if (list->left == 0 && list->at < list->ipma.size) {
            size_t id_size = fv_box_number(list->ipma, 0, 1) ? 4 : 2;
            list->item = fv_box_number(list->ipma, list->at, id_size);
            list->left = fv_box_number(list->ipma, list->at + id_size, 1);
            list->at += id_size + 1;
            continue;
        }
        FvBox box;
        if (!fv_box_next(&list->boxes, &box))
            return false;
        list->ipma = fv_box_is(box, "ipma") ? box.data : (FvBytes){0};
        list->index_size = 1 + (fv_box_number(list->ipma, 3, 1) & 1);
        list->at = FV_FULL_BOX + 4;
        list->left = 0;
    }
    list->left--;
    /* The top bit says whether the property is essential. */
    list->index = fv_box_number(list->ipma, list->at, list->index_size) &
                  (list->index_size == 1 ? INT8_MAX : INT16_MAX);
    return true;
}

bool fv_associations_next_of(FvAssociations *list, uint32_t item, FvBox *property)
{
    while (list->given < UINT8_MAX && fv_associations_next(list)) {
        if (list->item != item)
            continue;
        list->given++;
        uint32_t index = list->index;
        for (FvBytes rest = list->ipco; index > 0 && fv_box_next(&rest, property);)
            if (--index == 0)
                return true;
    }
    return false;
}
