/* Finding the record of an operator, and the traits that only built-in ones have. */
#ifndef OC_OPS_OP_H
#define OC_OPS_OP_H

#include "ir/graph.h"
#include "onnxclean/operator.h"

enum {
    /* The rule is called even if the rank of an input is unknown. Without this it is skipped. */
    OC_ANY_RANK = 1 << 16,
    /* The kernel sees only float, double, int64, uint64 and non-numeric tensors: narrower inputs
     * are widened before it runs, and outputs are made wide and rounded back afterwards. */
    OC_WIDENS = 1 << 17,
    /* The kernel only copies the elements of input 0, or of all inputs, whatever their type.
     * Inference then follows symbolic elements through it. */
    OC_MOVES_FIRST = 1 << 18,
    OC_MOVES_ALL = 1 << 19,
    /* The kernel needs only parts of input 0, so a weight comes as it is stored, perhaps without
     * `data`. */
    OC_SAMPLES_FIRST = 1 << 20,
    OC_SECOND_IS_TYPE = 1 << 21, /* only the element type of input 1 matters */
    OC_READS_SHAPE = 1 << 22,    /* only the shape of input 0 does */
    OC_RANDOM = 1 << 23,         /* it draws from call->random */
    OC_CONVERTS = 1 << 24,       /* the result is input 0 in another element type */
    OC_COMPARES = 1 << 25,
    OC_ARITHMETIC = 1 << 26, /* it computes on integers of any size */
    OC_ARRANGES = 1 << 27,   /* its integers give a shape, and are no bounds on any size */
    OC_SLIDES = 1 << 28,     /* a window, by the attributes of Conv or MaxPool */
    OC_HAS_CHANNELS_LAST = 1 << 29,
    /* Its weights, if floats, may come without `data`, for oc_weights_of to find. */
    OC_READS_UNALIGNED = 1 << 30,
};

/* What an integer input means, so that verification can make up one that fits. */
typedef enum {
    OC_ROLE_NONE,
    OC_ROLE_INDICES,     /* into input 0, along `axis` */
    OC_ROLE_COORDINATES, /* into input 0, along any axis */
    OC_ROLE_CLASSES,     /* into input 0, along axis 1 */
    OC_ROLE_HOT_PLACES,  /* below input 1 */
    OC_ROLE_TARGET,      /* from here on, all the items have to fit together */
    OC_ROLE_PARTS,
    OC_ROLE_AXES, /* which goes without saying for an input named `axes` */
    OC_ROLE_STARTS,
    OC_ROLE_ENDS,
    OC_ROLE_STRIDES,
} oc_role;

/* NULL for a foreign operator, a call of a local function, and an operator with no kernel. */
const oc_operator *oc_op_of(const oc_node *node);
/* `domain` is that of the operator's schema. */
const oc_operator *oc_op_find(const char *domain, const char *op_type);
bool oc_never_rounds(const oc_node *node);
oc_role oc_role_of(const oc_node *node, size_t input);

/* The operators that a program has brought. Of two with one name, the later counts. */
void oc_model_add_operator(oc_model *model, const oc_operator *outside);
const oc_operator *oc_outside_op_of(const oc_node *node);

#endif
