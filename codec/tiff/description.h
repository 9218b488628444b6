/* The text of a TIFF's first ImageDescription: ImageJ's lines of KEY=VALUE, or OME's XML. */
#pragma once

#include "codec/tiff/ifd.h"

#define FV_IMAGEJ_MARK "ImageJ="

FvBytes fv_tiff_description(FvBytes file);

typedef struct {
    char text[80];
    bool is_found;
} FvTextValue;

/* What follows the first `mark`, up to any of the characters in `ends`. */
FvTextValue fv_text_after(FvBytes text, const char *mark, const char *ends);
FvTextValue fv_imagej_value(FvBytes text, const char *key);

/* Gets each element's name without its prefix, and its attributes as expat lists them. */
typedef void FvXmlHandler(void *context, const char *name, const char **attributes);

/* Stops at a fault in the XML, after all that comes before it. */
void fv_xml_parse(FvBytes xml, FvXmlHandler *handler, void *context);
const char *fv_xml_attribute(const char **attributes, const char *name, const char *otherwise);
