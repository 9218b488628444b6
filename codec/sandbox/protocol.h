/* What the daemon and a helper say on their socket. Both are the same program, so structs cross as
 * they are, and their pointers mean nothing. Bytes of varying size follow as a payload. */
#pragma once

#include "codec/format.h"

enum {
    FV_HELPER_SOCKET = 0, /* its descriptor in the helper */
    FV_HELPER_SLOTS = 32, /* blocks of shared memory that a helper keeps mapped */
    FV_WARNING_SIZE = 256,
    FV_HELPER_OUT_OF_MEMORY = 12, /* the exit status of one that crashed at its limit */
};

/* The daemon's first words. */
typedef struct {
    FvFormat specialty; /* the format whose library it is to load, or FV_FORMAT_DEFAULT */
    int threads;
} FvHelperSetup;

/* The helper's first words, from before it has seen any file. */
typedef struct {
    int failure;        /* the errno that kept it from confining itself, or 0 */
    size_t mapped_size; /* of its address space */
} FvGreeting;

typedef enum {
    FV_CALL_OPEN,    /* the answer's payload is the profile */
    FV_CALL_DECODE,  /* opens too, unless it resumes */
    FV_CALL_CLOSE,   /* has no answer */
    FV_CALL_ENCODE,  /* the call's payload is the profile, and the answer's the file */
    FV_CALL_PROFILE, /* likewise, and the answer's is its FvColorModel, or none if it is unusable */
    FV_CALL_MEASURE_TEXT, /* the call's payload is an FvTextSpec, and the answer's an FvMaskSize */
    FV_CALL_DRAW_TEXT,    /* likewise, and the mask follows */
} FvCallKind;

enum { FV_REGION_FILE, FV_REGION_PIXELS, FV_REGION_CANVAS, FV_REGIONS };

/* The start of a block of shared memory. */
typedef struct {
    size_t size; /* 0 where the call has no such region */
    int slot;
    size_t new_block_size; /* if not 0, the block's descriptor comes with the call */
} FvRegion;

typedef struct {
    FvCallKind kind;
    uint32_t dropped_slots; /* a bit for each */
    FvRegion regions[FV_REGIONS];
    size_t payload_size;

    bool resumes; /* the input that the helper still has open */
    FvReadOptions read;
    FvPageIndex index;
    FvResampling resampling;

    FvWriteOptions write;
    FvImage shape;
    FvMetadata metadata;
} FvCall;

/* What a reader has found. */
typedef struct {
    FvImage stored;
    FvMetadata metadata;
    FvNumberFormat numbers;
    int full_scale, max_shrink, page_count;
    FvTiming timing;
    FvPageIndex index; /* only helpers act on it */
    size_t scratch_bytes, canvas_bytes, samples_at, coded_at;
    size_t heap_bytes; /* that the open input holds */
    char warning[FV_WARNING_SIZE];
} FvSummary;

/* A file may have taken the helper over, so the daemon trusts nothing in it. */
typedef struct {
    FvError error; /* FV_OUT_OF_MEMORY if it has reached its limit */
    FvSummary summary;
    size_t payload_size;
    size_t heap_growth; /* in address space, since it was confined */
} FvAnswer;
