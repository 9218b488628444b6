#include "codec/color/cmyk.h"

#include "codec/metadata/metadata.h"

#include <lcms2.h>

FvCmyk fv_cmyk_open(FvBytes profile, bool inverted)
{
    FvCmyk cmyk = {.inverted = inverted};
    if (profile.size == 0 || profile.size > FV_MAX_PROFILE_BYTES)
        return cmyk;
    cmsHPROFILE press = cmsOpenProfileFromMem(profile.data, (cmsUInt32Number)profile.size);
    cmsHPROFILE screen = cmsCreate_sRGBProfile();
    if (press && screen && cmsGetColorSpace(press) == cmsSigCmykData)
        cmyk.transform = cmsCreateTransform(press, inverted ? TYPE_CMYK_8_REV : TYPE_CMYK_8, screen,
                                            TYPE_RGB_8, INTENT_PERCEPTUAL, 0);
    if (press)
        cmsCloseProfile(press);
    if (screen)
        cmsCloseProfile(screen);
    return cmyk;
}

void fv_cmyk_to_rgb(const FvCmyk *cmyk, uint8_t *rgb, const uint8_t *inks, size_t pixel_count)
{
    if (cmyk->transform) {
        cmsDoTransform(cmyk->transform, inks, rgb, (cmsUInt32Number)pixel_count);
        return;
    }
    unsigned to_light = cmyk->inverted ? 0 : 255;
    for (size_t i = 0; i < pixel_count; i++, inks += 4, rgb += 3)
        for (int c = 0; c < 3; c++)
            rgb[c] = (uint8_t)(((inks[c] ^ to_light) * (inks[3] ^ to_light) + 127) / 255);
}

void fv_cmyk_close(FvCmyk *cmyk)
{
    if (cmyk->transform)
        cmsDeleteTransform(cmyk->transform);
    cmyk->transform = NULL;
}
