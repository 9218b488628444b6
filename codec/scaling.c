#include "codec/scaling.h"

#include <stdio.h>

FvBytes fv_scaling_xmp(FvScaling scaling, char room[FV_MAX_SCALING_XMP])
{
    if (scaling.scale == 0)
        return (FvBytes){0};
    int size = snprintf(room, FV_MAX_SCALING_XMP,
                        "<?xpacket begin=\"\xef\xbb\xbf\" id=\"W5M0MpCehiHzreSzNTczkc9d\"?>"
                        "<x:xmpmeta xmlns:x=\"adobe:ns:meta/\">"
                        "<rdf:RDF xmlns:rdf=\"http://www.w3.org/1999/02/22-rdf-syntax-ns#\">"
                        "<rdf:Description rdf:about=\"\" xmlns:fovea=\"urn:fovea:xmp:1/\" "
                        "fovea:scale=\"%.17g\" fovea:offset=\"%.17g\"/>"
                        "</rdf:RDF></x:xmpmeta><?xpacket end=\"r\"?>",
                        scaling.scale, scaling.offset);
    return (FvBytes){(const uint8_t *)room, (size_t)size};
}
