#include "codec/tiff/description.h"

#include "codec/bytes.h"

#include <expat.h>
#include <limits.h>
#include <stdio.h>
#include <tiff.h>

enum { XML_PIECE_BYTES = 64 << 10 };

FvBytes fv_tiff_description(FvBytes file)
{
    return fv_ifd_find(fv_ifd_next(fv_ifd_header(file)), TIFFTAG_IMAGEDESCRIPTION).values;
}

FvTextValue fv_text_after(FvBytes text, const char *mark, const char *ends)
{
    const uint8_t *at = text.size ? memmem(text.data, text.size, mark, strlen(mark)) : NULL;
    FvTextValue value = {"", at != NULL};
    if (at) {
        FvBytes rest = fv_bytes_from(text, (size_t)(at - text.data) + strlen(mark));
        if (rest.size > 0)
            memcpy(value.text, rest.data, FV_MIN(rest.size, sizeof value.text - 1));
        value.text[strcspn(value.text, ends)] = 0;
    }
    return value;
}

FvTextValue fv_imagej_value(FvBytes text, const char *key)
{
    char line_start[32];
    snprintf(line_start, sizeof line_start, "\n%s=", key);
    return fv_text_after(text, line_start, "\r\n");
}

typedef struct {
    FvXmlHandler *handler;
    void *context;
} Listener;

static void on_element(void *context, const char *name, const char **attributes)
{
    const Listener *listener = context;
    const char *colon = strrchr(name, ':');
    listener->handler(listener->context, colon ? colon + 1 : name, attributes);
}

/* How many bytes come before the first fault. Without a handler, it only counts them. */
static XML_Index parse(FvBytes xml, const char *encoding, Listener listener)
{
    XML_Parser parser = XML_ParserCreate(encoding);
    if (!parser)
        return 0;
    XML_SetUserData(parser, &listener);
    XML_SetStartElementHandler(parser, listener.handler ? on_element : NULL);
    while (xml.size > 0 &&
           XML_Parse(parser, (const char *)xml.data, (int)FV_MIN(xml.size, XML_PIECE_BYTES),
                     xml.size <= XML_PIECE_BYTES) == XML_STATUS_OK)
        xml = fv_bytes_from(xml, XML_PIECE_BYTES);
    XML_Index count = xml.size ? XML_GetCurrentByteIndex(parser) : LONG_MAX;
    XML_ParserFree(parser);
    return count;
}

/* Some writers declare UTF-8, and have their µ in Latin-1. */
void fv_xml_parse(FvBytes xml, FvXmlHandler *handler, void *context)
{
    xml.size = xml.size ? strnlen((const char *)xml.data, xml.size) : 0;
    XML_Index as_declared = parse(xml, NULL, (Listener){0});
    bool is_latin1 =
        as_declared < LONG_MAX && parse(xml, "ISO-8859-1", (Listener){0}) > as_declared;
    parse(xml, is_latin1 ? "ISO-8859-1" : NULL, (Listener){handler, context});
}

const char *fv_xml_attribute(const char **attributes, const char *name, const char *otherwise)
{
    for (; *attributes; attributes += 2)
        if (strcmp(attributes[0], name) == 0)
            return attributes[1];
    return otherwise;
}
