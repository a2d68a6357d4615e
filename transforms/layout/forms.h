/* How each operator works on [N, C, H, 1] as it does on [N, C, H]. */
#ifndef OC_TRANSFORMS_RANK_FORMS_H
#define OC_TRANSFORMS_RANK_FORMS_H

#include "onnxclean/emit.h"

enum { OC_OLD_RANK = 3, OC_NEW_RANK = 4 };

typedef struct {
    /* How many of the first inputs gain the axis. Every result of rank 3 does. */
    size_t operands;
    /* Edits the attributes and the other inputs to suit. If false, it has changed nothing. */
    bool (*adapt)(oc_rewriter *rewriter, oc_node *node);
} oc_form;

/* NULL if the operator has none, or the ranks of this node do not suit it. */
const oc_form *oc_find_form(const oc_node *node);

#endif
