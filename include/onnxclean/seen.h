/* Remembers values by a key, for a pass that walks the model in order and reuses what came before.
 * A value is found again only where it is in view: in its own graph or in one within that. */
#ifndef ONNXCLEAN_SEEN_H
#define ONNXCLEAN_SEEN_H

#include "onnxclean/rewrite.h"

OC_BEGIN_API

/* Start with `{rewriter, oc_table_new(rewriter)}`. */
typedef struct {
    oc_rewriter *rewriter;
    oc_table *table;
    char *key;
    size_t size, capacity;
} oc_seen;

/* The key is built in place, and serves the calls that follow until the next is begun. */
void oc_key_begin(oc_seen *seen);
void oc_key_add(oc_seen *seen, const void *bytes, size_t size);
void oc_key_add_int(oc_seen *seen, int64_t number);
void oc_key_add_text(oc_seen *seen, const char *text);

/* NULL if there is none, or it has been removed since. */
oc_value *oc_seen_find(oc_seen *seen, const oc_graph *graph);
void oc_seen_put(oc_seen *seen, oc_value *value);

OC_END_API
#endif
