/* How one of onnxruntime's operators is written in standard ones. That is its lowering and, with
 * oc_run_body, its kernel.
 *
 * Its shape rule decides which forms those see. It answers any other with oc_call_unsupported, and
 * such a node is then treated as a foreign one. Unless the record has OC_ANY_RANK, so is a node
 * with an input of unknown rank. */
#ifndef OC_OPS_ONNXRUNTIME_EXPANSION_H
#define OC_OPS_ONNXRUNTIME_EXPANSION_H

#include "ir/schema/onnxruntime.h"
#include "onnxclean/emit.h"
#include "ops/family.h"

/* The `data` of each of their records. */
typedef struct {
    int64_t since; /* the first opset that has what it builds */
    /* Where a `body` cannot say it: builds what takes the place of each output that the node has.
     * `results` has room for every output of the schema. Returns false after declining. */
    bool (*build)(oc_rewriter *rewriter, const oc_node *node, oc_value **results);
    int64_t (*since_for)(
        const oc_node *node); /* in place of `since`, if that depends on the node */
    const void *data;         /* tells apart operators that share their functions */
} oc_expansion;

#define OC_EXPANDS(...) .data = (&(const oc_expansion){__VA_ARGS__})

/* NULL for a node that is not one of onnxruntime's, or has no record. */
const oc_expansion *oc_expansion_of(const oc_node *node);

#endif
