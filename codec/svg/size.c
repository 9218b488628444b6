#include "codec/svg/size.h"

#include "codec/text/encoding.h"

#include <expat.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    XML_Parser parser;
    bool was_seen, is_svg;
    double size[2], view[2]; /* or 0 */
} Root;

/* 0 for a percentage, and for what is no length. */
static double pixels_of(const char *length)
{
    static const struct {
        const char *name;
        double pixels;
    } units[] = {{"", 1},           {"px", 1},  {"in", 96}, {"cm", 96 / 2.54}, {"mm", 96 / 25.4},
                 {"pt", 96 / 72.0}, {"pc", 16}, {"em", 16}, {"ex", 8}};
    char *unit;
    double number = strtod(length, &unit);
    size_t size = strcspn(unit, " ");
    for (int i = 0; i < FV_COUNT(units); i++)
        if (size == strlen(units[i].name) && strncasecmp(unit, units[i].name, size) == 0)
            return fmax(number * units[i].pixels, 0);
    return 0;
}

static void read_view_box(const char *text, double view[2])
{
    for (int i = 0; i < 4; i++) {
        char *end;
        view[i % 2] = strtod(text + strspn(text, ", "), &end);
        text = end;
    }
}

static void on_element(void *context, const char *name, const char **attributes)
{
    Root *root = context;
    const char *colon = strchr(name, ':');
    root->was_seen = true;
    root->is_svg = strcmp(colon ? colon + 1 : name, "svg") == 0;
    for (; *attributes; attributes += 2) {
        if (strcmp(attributes[0], "width") == 0)
            root->size[0] = pixels_of(attributes[1]);
        else if (strcmp(attributes[0], "height") == 0)
            root->size[1] = pixels_of(attributes[1]);
        else if (strcmp(attributes[0], "viewBox") == 0)
            read_view_box(attributes[1], root->view);
    }
    XML_StopParser(root->parser, XML_FALSE);
}

bool fv_svg_size(const FvInput *input, double size[2], FvError *error)
{
    /* Numbers read alike in every 8-bit encoding, of which expat knows few. */
    FvEncodedText text = fv_encoded_text(input->file);
    Root root = {.parser = XML_ParserCreate(text.encoding ? NULL : "ISO-8859-1")};
    if (!root.parser)
        return fv_out_of_memory(error);
    XML_SetUserData(root.parser, &root);
    XML_SetStartElementHandler(root.parser, on_element);
    XML_Parse(root.parser, (const char *)text.bytes.data, (int)FV_MIN(text.bytes.size, FV_MIB),
              true);
    const char *cause = XML_ErrorString(XML_GetErrorCode(root.parser));
    XML_ParserFree(root.parser);
    if (!root.was_seen)
        return fv_input_damaged(input, error, "its XML is invalid (%s)", cause);
    if (!root.is_svg)
        return fv_fail(error, FV_UNSUPPORTED,
                       "This is an XML file whose root is not <svg>. Send an image.");

    bool has_view = root.view[0] > 0 && root.view[1] > 0;
    for (int axis = 0; axis < 2; axis++) {
        double other = root.size[!axis];
        size[axis] = root.size[axis] > 0 ? root.size[axis]
                     : !has_view         ? (axis ? 150 : 300)
                     : other > 0         ? other * root.view[axis] / root.view[!axis]
                                         : root.view[axis];
    }
    return true;
}
