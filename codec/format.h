/* The table of formats, and how a file's first bytes choose one. Only codec/ includes this. */
#pragma once

#include "codec/reader.h"
#include "codec/writer.h"

typedef struct {
    const char *name, *title, *media_type;
    const FvReader *reader;
    const FvWriter *writer; /* or NULL */
    /* Runs it in a helper process, as any must that lets another library parse the file, or that
     * cannot be stopped or bounded. Such a reader has no `load`, and such a writer no `store`. */
    bool sandboxes_reader, sandboxes_writer;

    /* Where its library is optional. Without one, a build has no reader, writer or `load`. */
    const char *library;
    /* Loads that. Such a format has helpers of its own, which call this before they are confined,
     * and may have threads. */
    bool (*load)(FvError *error);
} FvFormatInfo;

bool fv_avif_load(FvError *error);
bool fv_heic_load(FvError *error);
bool fv_svg_load(FvError *error);
bool fv_sound_load(FvError *error);

const FvFormatInfo *fv_format_info(FvFormat format);

/* FV_FORMAT_DEFAULT where it is none that we read. */
FvFormat fv_sniff(FvBytes file);

/* Says that this build lacks the format's library. Returns false. */
bool fv_refuse_unbuilt(FvFormat format, FvError *error);

/* Such as "a PDF file", for one that is not read; or NULL. */
const char *fv_name_foreign_format(FvBytes file);

/* Refuses a file of no format, and says what it seems to be. */
void fv_refuse_unknown(FvBytes file, FvError *error);
bool fv_refuse_camera_raw(FvError *error); /* returns false */

/* Where a file that could not be opened has been through `curl -d`, says that in `error` instead.
 */
void fv_explain_mangling(FvBytes file, FvError *error);
