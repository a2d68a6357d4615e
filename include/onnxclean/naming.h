/* Renames many values at once, where a wanted name may be another's present one. */
#ifndef ONNXCLEAN_NAMING_H
#define ONNXCLEAN_NAMING_H

#include "onnxclean/match.h"

OC_BEGIN_API

/* The values of `root` and its subgraphs, each once, and then NULL. A graph's inputs come first,
 * then its outputs, its initializers and the rest. */
oc_value **oc_list_values(oc_rewriter *rewriter, oc_graph *root);

/* Names that are distinct from one another. */
typedef struct {
    oc_rewriter *rewriter;
    oc_table *holders, *last_numbers;
} oc_name_pool;

oc_name_pool oc_new_name_pool(oc_rewriter *rewriter);
/* Where the holder of the name is kept, NULL while it is free. Valid until the next call. */
void **oc_name_holder(const oc_name_pool *pool, const char *name);
/* Gives `holder` the name `stem` if that is free, and else that with a number. */
const char *oc_allot_name(const oc_name_pool *pool, const char *stem, const void *holder);

/* A `wanted` for the function below that asks for no change. */
const char **oc_no_names(oc_rewriter *rewriter);
/* `wanted` is indexed by the values' ids, and is NULL where a value may stay as it is. Of two
 * values that want one name the later gets a number. Annotations that name a tensor follow. */
void oc_rename_values(oc_rewriter *rewriter, oc_value *const *values, const char **wanted);

OC_END_API
#endif
