/* libjpeg's headers, which need others before them, and the marks of the segments that we use. */
#pragma once

#include <setjmp.h>
#include <stddef.h>
#include <stdio.h>

#include <jpeglib.h>

#include <jerror.h>

#define FV_JPEG_PROFILE_MARK "ICC_PROFILE\0"

/* Each is a pass over the whole image, and real files have about ten. */
enum { FV_JPEG_MAX_SCANS = 500 };

enum {
    FV_JPEG_SOF0 = 0xc0,
    FV_JPEG_DHT = 0xc4,
    FV_JPEG_SOI = 0xd8,
    FV_JPEG_SOS = 0xda,
    FV_JPEG_DQT = 0xdb,
    FV_JPEG_DRI = 0xdd,
    FV_JPEG_EXIF = JPEG_APP0 + 1,
    FV_JPEG_PROFILE = JPEG_APP0 + 2,
    /* A piece of a profile begins with the mark, its number from 1, and the number of pieces. */
    FV_JPEG_PIECE_NUMBER_AT = sizeof FV_JPEG_PROFILE_MARK - 1,
    FV_JPEG_PIECE_HEADER_BYTES = FV_JPEG_PIECE_NUMBER_AT + 2,
};
