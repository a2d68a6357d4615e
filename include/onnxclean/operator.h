/* Operators of your own. With a shape rule and a kernel, one is inferred, folded and verified. */
#ifndef ONNXCLEAN_OPERATOR_H
#define ONNXCLEAN_OPERATOR_H

#include "onnxclean/attribute.h"

OC_BEGIN_API

/* One node as its rule and its kernel see it. All that is read from it lasts until they return. */
typedef struct oc_call oc_call;
typedef struct oc_axis_map oc_axis_map;

/* It reads and writes tensors, and gives equal outputs for equal inputs. Its functions may be
 * called from several threads at once, and return false only after oc_call_fail or a NULL output.
 */
typedef struct {
    int abi; /* OC_ABI */
    const char *domain, *op_type;
    size_t required_inputs; /* a node that lacks one of the first so many is refused */
    /* Sets the outputs' types, and checks all that the kernel relies on. It is called once every
     * input has a known element type and rank, and again, with actual sizes, before the kernel. */
    bool (*infer)(oc_call *call);
    bool (*run)(oc_call *call);
    /* Says which axis of each input becomes which of each output: see axes.h. */
    bool (*map_axes)(const oc_node *node, oc_axis_map *map);
    const char *body; /* the same as a formula over other operators, in ONNX's text syntax */
} oc_operator;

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

OC_END_API
#endif
