#include "codec/metadata/xmp.h"

#include <stdio.h>
#include <string.h>

static char *put_property(char *to, const char *opening, const char *text, const char *closing)
{
    if (!*text)
        return to;
    for (to = stpcpy(to, opening); *text; text++) {
        const char plain[] = {*text, '\0'};
        to = stpcpy(to, *text == '&'   ? "&amp;"
                        : *text == '<' ? "&lt;"
                        : *text == '>' ? "&gt;"
                                       : plain);
    }
    return stpcpy(to, closing);
}

FvBytes fv_xmp_write(const FvMetadata *metadata, char room[FV_MAX_XMP])
{
    FvScaling scaling = metadata->scaling;
    const FvCredits *credits = &metadata->credits;
    if (scaling.scale == 0 && !fv_has_credits(credits))
        return (FvBytes){0};
    char *to = stpcpy(room, "<?xpacket begin=\"\xef\xbb\xbf\" id=\"W5M0MpCehiHzreSzNTczkc9d\"?>"
                            "<x:xmpmeta xmlns:x=\"adobe:ns:meta/\">"
                            "<rdf:RDF xmlns:rdf=\"http://www.w3.org/1999/02/22-rdf-syntax-ns#\">"
                            "<rdf:Description rdf:about=\"\"");
    if (scaling.scale != 0)
        to += sprintf(
            to, " xmlns:fovea=\"urn:fovea:xmp:1/\" fovea:scale=\"%.17g\" fovea:offset=\"%.17g\"",
            scaling.scale, scaling.offset);
    if (fv_has_credits(credits)) {
        to = stpcpy(to, " xmlns:dc=\"http://purl.org/dc/elements/1.1/\">");
        to = put_property(to, "<dc:rights><rdf:Alt><rdf:li xml:lang=\"x-default\">",
                          credits->copyright, "</rdf:li></rdf:Alt></dc:rights>");
        to = put_property(to, "<dc:creator><rdf:Seq><rdf:li>", credits->creator,
                          "</rdf:li></rdf:Seq></dc:creator>");
    }
    to = stpcpy(to, fv_has_credits(credits) ? "</rdf:Description>" : "/>");
    to = stpcpy(to, "</rdf:RDF></x:xmpmeta><?xpacket end=\"r\"?>");
    return (FvBytes){(const uint8_t *)room, (size_t)(to - room)};
}
