/* What a back end does for graphs. It knows how to share out work, and no algorithm: those are the
 * rules in graph/rules/, which it compiles. All arrays are in its own memory. */
#pragma once

#include "graph/machine.h"

FV_BEGIN_C

/* The steps around an algorithm, each done for every index under a count. DO(rule) calls
 * rule(arrays, i), and TOTAL(rule) calls rule(arrays, totals, i). To mark is to put 1 or 0 in
 * positions[i + 1]; a prefix sum then gives each marked index its position. */
#define FV_ARRAY_OPS(DO, TOTAL)                                                                  \
    DO(CLEAR_NUMBER, clear_number)                                                               \
    DO(MARK_IDS, mark_ids)        /* of edge i */                                                \
    DO(GATHER_IDS, gather_ids)    /* of edge i, into `keys` */                                   \
    DO(LIST_ID, list_id)          /* `keys[i]`, or i, into `ids`, if it has a position */        \
    TOTAL(FIND_ID, find_id)       /* least: where `ids` has `lowest_id` */                       \
    DO(MARK_EDGE, mark_edge)      /* unless it is a self loop to drop */                         \
    DO(PACK_EDGE, pack_edge)      /* into `keys`, and its mirror image too */                    \
    TOTAL(MARK_FIRST, mark_first) /* of equal keys. sum: no mirror images; other: loops */       \
    DO(STORE_ARC, store_arc)      /* a marked key, into `targets` and `weights` */               \
    DO(LIGHTEN_ARC, lighten_arc)  /* with the weight of an unmarked one */                       \
    DO(FIND_ROW, find_row)        /* into `offsets` */                                           \
    DO(REVERSE_ARC, reverse_arc)                                                                 \
    TOTAL(NOTE_DEGREE, note_degree)     /* least: the greatest, inverted */                      \
    TOTAL(NOTE_LIGHTEST, note_lightest) /* least: its key */                                     \
    TOTAL(NOTE_HEAVIEST, note_heaviest) /* least: its key, inverted */                           \
    TOTAL(NOTE_LABEL, note_label)       /* least: the greatest, inverted */                      \
    DO(LEAD_SELF, lead_self)                                                                     \
    DO(CLAIM_LEAD, claim_lead)         /* `numbers` gets the least vertex that has each label */ \
    DO(MARK_LEADER, mark_leader)       /* which becomes the label */                             \
    DO(NUMBER_LABEL, number_label)     /* by its leader's position */                            \
    DO(PACK_TREE_EDGE, pack_tree_edge) /* makes a sort key of a tree's pair of vertices */       \
    DO(LIST_TREE_EDGE, list_tree_edge) /* into `sources`, `targets` and `weights` */             \
    DO(SUM_WEIGHTS, sum_weights)       /* every `sum_count`-th from i, into `sums` */

#define FV_ARRAY_NAME(name, rule) FV_ARRAY_##name,
typedef enum { FV_ARRAY_OPS(FV_ARRAY_NAME, FV_ARRAY_NAME) } FvArrayOp;
#undef FV_ARRAY_NAME

typedef struct {
    FvImage from, to;     /* I32, or F64 for ids of 64 bits */
    FvImage edge_weights; /* F32 or F64 */
    uint64_t lowest_id, id_span;
    /* An id's vertex is in `numbers`, or else its position in `ids` if `sparse`, or else itself. */
    uint32_t *numbers;
    double *ids;
    bool sparse, keeps_loops;
    uint32_t vertices;

    /* A key is an arc's source above its target. A mirror image has the top bit too. */
    uint64_t *keys;
    uint32_t *payloads; /* the edge that each came from, if it has a weight */
    uint32_t key_count, mirror_offset;
    int vertex_bits;
    uint32_t *positions;

    uint32_t *offsets, *sources, *targets, *labels;
    double *weights, *sums;
    const uint64_t *weight_keys;
    uint32_t sum_count;
} FvGraphArrays;

/* Keys, and room for as many. Without payloads, both of their pointers are NULL. */
typedef struct {
    uint64_t *keys, *spare_keys;
    uint32_t *payloads, *spare_payloads;
    uint32_t count;
} FvSorting;

typedef struct FvGraphStages {
    /* Waits, if `totals` is not NULL. */
    void (*array_op)(FvStream *s, FvArrayOp op, const FvGraphArrays *arrays, uint32_t count,
                     FvTotals *totals);

    /* One stable pass of a radix sort, by `bits` bits from `shift`, into the spare arrays. Its
     * scratch is under a byte for each key, and 4 MiB. */
    void (*sort_digit)(FvStream *s, const FvSorting *sorting, int shift, int bits);
    int digit_bits; /* the most */

    /* Follows the plan until it is done or the job stops, and waits. Its scratch is under a byte
     * for each arc, and 1 MiB. */
    void (*solve)(FvStream *s, const FvProblem *problem, FvGraphPlan *plan);

    /* Gives each vertex in turn the least color that no lesser neighbor has, in `labels`. It may
     * use the problem's `taken`, which is clear. */
    void (*first_fit)(FvStream *s, const FvProblem *problem);
} FvGraphStages;

FV_END_C
