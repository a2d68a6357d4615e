/* Lets the result of a trial reuse what the original computed: where a costly node is the same on
 * both sides and is given the same bits, its kernel would only give the same bits again. */
#ifndef OC_VERIFY_MEMO_H
#define OC_VERIFY_MEMO_H

#include "exec/executor.h"

/* Start with the arena. */
typedef struct {
    oc_arena *arena;
    oc_map entries;
    OC_VECTOR(oc_datum *) held;
    size_t held_bytes;
} oc_memo;

/* After a node of the original. */
void oc_memo_record(oc_memo *memo, const oc_visit *visit);
/* Before a node of the result, which it completes if it can. */
void oc_memo_recall(const oc_memo *memo, oc_visit *visit);
void oc_memo_release(oc_memo *memo);

#endif
