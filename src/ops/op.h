/* An operator: one shape rule, for symbolic and concrete sizes alike, and one kernel.
 * Both serve every version, and tell them apart by call->version. */
#ifndef OC_OPS_OP_H
#define OC_OPS_OP_H

#include "ir/graph.h"
#include "onnxclean/operator.h"

typedef enum {
    /* The rule is called even if the rank of an input is unknown. Without this it is skipped. */
    OC_OP_ANY_RANK = 1 << 0,
    /* The kernel sees only float, double, int64, uint64 and non-numeric tensors: narrower inputs
     * are widened before it runs, and outputs are made wide and rounded back afterwards. */
    OC_OP_WIDENS = 1 << 1,
    /* The kernel only copies the elements of input 0, or of all inputs, whatever their type.
     * Inference then follows symbolic elements through it. */
    OC_OP_MOVES_FIRST = 1 << 2,
    OC_OP_MOVES_ALL = 1 << 3,
    /* The result jumps as a float input varies, so harmless rounding before it can flip it. */
    OC_OP_STEPS = 1 << 4,
    OC_OP_QUANTIZES = 1 << 5,
    /* It draws from call->random, unless `is_random` says that this node does not. */
    OC_OP_RANDOM = 1 << 6,
    /* Only the element type of input 1 matters. */
    OC_OP_SECOND_IS_TYPE = 1 << 7,
    /* The kernel needs only parts of input 0, so a weight comes as it is stored, perhaps without
     * `data`. */
    OC_OP_SAMPLES_FIRST = 1 << 8,
} oc_op_flags;

typedef struct {
    const char *op_type;
    /* Sets the outputs' shapes, and checks all that the kernel relies on. An output's element type
     * is already set where the schema implies it. */
    bool (*infer)(oc_call *call);
    /* Runs after `infer` has passed on the actual tensors. */
    bool (*run)(oc_call *call);
    unsigned flags;
    const void *data; /* what tells apart operators that share their functions */
    /* For elementwise operators: one symbolic element of an integer or boolean result, from the
     * elements of the inputs at the same place. Inference does the broadcasting. */
    oc_dim (*on_elements)(const oc_call *call, const oc_dim *operands);
    bool (*is_random)(const oc_node *node);
    /* Says which axis of each input becomes which of each output: see axes.h. */
    bool (*map_axes)(const oc_node *node, oc_axis_map *map);
    const char *body; /* the same as a formula over other operators, in ONNX's text syntax */
} oc_op;

/* A family is an array of operators that ends in {0}, and a group is an array of families that
 * ends in NULL. Each folder of src/ops is a group. ONNX's own domains share no operator's name,
 * and src/ops/qonnx has a group for each of its two. */
extern const oc_op *const oc_control_families[];
extern const oc_op *const oc_math_families[];
extern const oc_op *const oc_ml_families[];
extern const oc_op *const oc_movement_families[];
extern const oc_op *const oc_nn_families[];
extern const oc_op *const oc_qonnx_families[];
extern const oc_op *const oc_channels_last_families[];

/* NULL for a foreign operator, a call of a local function, and an operator with no kernel. */
const oc_op *oc_op_of(const oc_node *node);
/* `domain` is that of the operator's schema. */
const oc_op *oc_op_find(const char *domain, const char *op_type);
bool oc_op_is_random(const oc_op *op, const oc_node *node);

/* The operators that a program has brought. Of two with one name, the later counts. */
void oc_model_add_operator(oc_model *model, const oc_operator *outside);
const oc_op *oc_outside_op_of(const oc_node *node);

#endif
