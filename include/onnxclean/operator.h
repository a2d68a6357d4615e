/* The record of an operator: all that the library knows of it. The built-in operators have the same
 * one as yours. With a shape rule and a kernel, an operator is inferred, folded and verified. */
#ifndef ONNXCLEAN_OPERATOR_H
#define ONNXCLEAN_OPERATOR_H

#include "onnxclean/annotation.h"
#include "onnxclean/attribute.h"

OC_BEGIN_API

/* One node as its shape rule and its kernel see it, and as its range rule does. All that is read
 * from either lasts until they return. */
typedef struct oc_call oc_call;
typedef struct oc_site oc_site;
typedef struct oc_axis_map oc_axis_map;

typedef enum {
    OC_UNCLASSIFIED,
    OC_UNARY,           /* a function of one element of input 0; further inputs are scalars */
    OC_BROADCASTING,    /* of one element of each operand, which it broadcasts as NumPy does */
    OC_QONNX_QUANTIZER, /* of one element of input 0, against which its parameters broadcast */
    OC_POINTWISE,       /* the same, with parameters that line up in another way, as by channel */
    OC_MOVEMENT,        /* copies elements, and perhaps a filler, to other places */
    OC_LAYER,           /* sums products, which takes far longer than reading its inputs */
    OC_POOL,            /* combines the pixels in a window, or in a whole image */
    OC_REDUCTION,       /* combines the elements along `axes`, as ReduceSum does */
    OC_NORMALIZATION,   /* rescales elements by what it finds along some axes */
    OC_GENERATOR,       /* makes a tensor from a few numbers, a shape or chance */
    OC_CONTROL_FLOW,
    OC_OTHER,
} oc_op_class;

typedef enum {
    OC_COMMUTATIVE = 1 << 0,
    OC_JUMPS = 1 << 1,     /* as a float input varies, so harmless rounding before it can flip it */
    OC_QUANTIZES = 1 << 2, /* or dequantizes, so that it is not to be folded */
    OC_CHOOSES = 1 << 3,   /* each element of the result comes from one of several operands */
    OC_NEVER_ROUNDS = 1 << 4, /* which goes without saying for the class OC_MOVEMENT */
    OC_ROUNDS_ONCE = 1 << 5,  /* so IEEE 754 says what its bits are */
    /* It sums in an order of the runtime's choosing, or by an approximation of the runtime's own.
     * Exp, Log, Pow and the reductions are not counted, since they are often exact on sizes. */
    OC_BLURS = 1 << 6,
    /* All its float operands are of one type, which may be float16: it does not square, sum or
     * exponentiate large numbers, nor round them. */
    OC_FLOAT16_SAFE = 1 << 7,
    OC_NO_COST = 1 << 8, /* a count of multiply-adds may leave it out without a word */
    OC_RISES = 1 << 9,   /* it never falls as its one varying operand grows */
} oc_trait;

/* In oc_float_detail flags. Any other detail is read of the inputs if it is read of the result. */
typedef struct {
    unsigned forgets;  /* what the result does not show of the inputs */
    unsigned reads[2]; /* what it magnifies of the first input, and of the others */
} oc_details;

/* A datatype with bounds that may be tighter than its own. They show that a sum of products still
 * fits the INT32 that qonnx gives to all of them. */
typedef struct {
    oc_datatype type;
    double lowest, highest;
} oc_typing;

/* Yours reads and writes tensors, and gives equal outputs for equal inputs. Its functions may be
 * called from several threads at once. Each field after `run` may be left out. */
typedef struct {
    /* A built-in operator has these from its schema, but for its name. */
    int abi; /* OC_ABI */
    const char *domain, *op_type;
    size_t required_inputs; /* a node that lacks one of the first so many is refused */

    /* Sets the outputs' types, and checks all that the kernel relies on. It is called once every
     * input has a known element type and rank, and again, with actual sizes, before the kernel.
     * Both return false only after oc_call_fail or a NULL output. */
    bool (*infer)(oc_call *call);
    bool (*run)(oc_call *call);

    oc_op_class op_class;
    unsigned traits;                        /* oc_trait flags */
    unsigned (*lacks)(const oc_node *node); /* those of the traits that this node does not have */
    size_t weights;                         /* the input that holds them; 0 for none */
    /* Says which axis of each input becomes which of each output: see axes.h. */
    bool (*map_axes)(const oc_node *node, oc_axis_map *map);
    /* The operator as a formula over others, such as "(x) => (y) { y = Mul(x, Sigmoid(x)) }".
     * It is its lowering, and with oc_run_body its kernel. docs/rules.md has the language. */
    const char *body;

    /* Of the kernel, in units of about a nanosecond, if it does more than read each input once. */
    double (*work)(const oc_call *call);
    /* For one element of output 0; ConvTranspose counts for one of its input. */
    oc_dim (*multiply_adds)(const oc_node *node);
    bool (*range)(oc_site *site); /* false if it knows no bounds */
    oc_typing (*datatype)(const oc_node *node, const oc_typing *inputs); /* of output 0 */
    oc_details details;
    void (*weigh_constants)(const oc_node *node, oc_details *details); /* adds what they imply */
    /* After the kernel: what runtimes differ on for these inputs, or NULL. That stops folding. */
    const char *(*open_outcomes[2])(const oc_call *call);

    /* The rest is for the library's own shared functions: see src/ops/row.h. */
    const void *data;
    const struct oc_curve *curve;
    bool (*fill)(oc_call *call, oc_tensor *result);
    unsigned char on_elements;
    unsigned char roles[5];
} oc_operator;

/* What the record says of a node. Of an unknown operator, and of NULL, it says nothing. */
oc_op_class oc_node_class(const oc_node *node);
/* Whether it has any of these traits. */
bool oc_node_has(const oc_node *node, unsigned traits);
oc_value *oc_node_weights(const oc_node *node);

/* Whether the graph's opset has this standard operator, and for data of this element type unless
 * that is OC_UNDEFINED. The data is the first input that is more than a condition. */
bool oc_operator_exists(const oc_graph *graph, const char *op_type, oc_dtype dtype);

/* Whether the version of the node's operator has this attribute, stated or not. */
bool oc_node_takes(const oc_node *node, const char *attr);

/* Says why the node cannot run, and returns false. The library adds which node it was. */
bool oc_call_fail(oc_call *call, const char *format, ...) OC_PRINTF(2, 3);

/* What the node states, or its function's caller does; else NULL or `fallback`. */
const oc_attr *oc_call_attr(const oc_call *call, const char *name);
int64_t oc_call_int(const oc_call *call, const char *name, int64_t fallback);
float oc_call_float(const oc_call *call, const char *name, float fallback);
const char *oc_call_string(const oc_call *call, const char *name, const char *fallback);
/* The version at which the model imports the operator's domain. */
int64_t oc_call_opset(const oc_call *call);

size_t oc_call_input_count(const oc_call *call);
/* Both are NULL for an omitted input. A rule may also find no tensor where a kernel would. */
const oc_type *oc_call_input_type(const oc_call *call, size_t index);
const oc_tensor *oc_call_input(const oc_call *call, size_t index);

bool oc_call_has_output(const oc_call *call, size_t index);
/* Has no effect on an omitted output. A kernel may call it too, for sizes that depend on data. */
void oc_call_set_output(oc_call *call, size_t index, oc_dtype dtype, int64_t rank,
                        const oc_dim *dims);
/* In a kernel: the zeroed elements of an output, to fill in. They are the library's. NULL if the
 * output is omitted, has no full type, or is too large. */
void *oc_call_output(oc_call *call, size_t index);

/* A whole kernel for an operator that has a body. */
bool oc_run_body(oc_call *call);

/* For range rules. */

typedef struct {
    double low, high; /* of the numbers that are not NaN */
    bool may_be_nan;
} oc_extremes;

/* A whole rule for an elementwise operator that, on each side of 0, only rises or only falls with
 * each operand. It runs the kernel on the extremes. */
bool oc_derive_monotonic(oc_site *site);

const oc_node *oc_site_node(const oc_site *site);
/* Those of an input at each of the `count` places along an axis, or with a count of 1 those of all
 * its elements. You may change them. NULL if the input is omitted or the count is too large. */
oc_extremes *oc_site_input(const oc_site *site, size_t index, int64_t axis, int64_t count);
/* The same for output 0. They are rounded as its elements are. A rule returns what this does. */
bool oc_site_set_output(oc_site *site, int64_t axis, int64_t count, const oc_extremes *extremes);

OC_END_API
#endif
