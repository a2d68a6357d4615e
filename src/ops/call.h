/* One node as its shape rule and its kernel see it.
 * A function here that returns false or NULL has set the error, unless it says otherwise. */
#ifndef OC_OPS_CALL_H
#define OC_OPS_CALL_H

#include "base/integer.h"
#include "base/random.h"
#include "base/text.h"
#include "ops/budget.h"
#include "ops/row.h"

#include <inttypes.h>

typedef struct {
    const oc_type *type;    /* NULL if the input or output is omitted */
    oc_tensor *tensor;      /* with `data` set; during inference only if it is a small constant */
    const oc_dim *elements; /* symbolic ones, during inference */
    oc_datum *datum;        /* a sequence, an optional or a map, while running */
    bool is_spent;          /* nothing reads the tensor after this call, so it may be overwritten */
} oc_operand;

/* The call of a local function, through which its body's attribute references are read. */
typedef struct oc_frame {
    const oc_node *caller;
    const struct oc_frame *outer;
} oc_frame;

/* What control flow needs of inference or of the executor, whichever is driving. */
typedef struct oc_driver {
    bool (*infer_graph)(oc_call *call, oc_graph *graph, const oc_type *const *inputs,
                        oc_facts *outputs);
    bool (*run_graph)(oc_call *call, const oc_graph *graph, oc_datum *const *inputs,
                      oc_datum **outputs);
    oc_budget budget;
    bool refuses_open_outcomes; /* as it must if the results go into the model */
    bool is_folding;            /* and they do */
} oc_driver;

struct oc_call {
    const oc_node *node;
    const oc_operator *op;
    int64_t version;
    bool is_running; /* so every input is there and every size is a number */
    size_t input_count, output_count;
    oc_operand *inputs, *outputs; /* the call owns their tensors and data */
    oc_arena *arena;              /* scratch memory, until the call ends */
    oc_charge scratch;            /* for that memory */
    oc_error *error;
    oc_random random;
    const oc_frame *frame;
    oc_driver *driver;
};

/* Like oc_call_fail, for a valid node that we cannot run. */
bool oc_call_unsupported(oc_call *call, const char *format, ...) OC_PRINTF(2, 3);
/* Zeroed memory whose size depends on the data, held to the tensor limit. */
void *oc_call_scratch(oc_call *call, int64_t count, size_t size);
/* The same, filled with the elements of a numeric tensor as `dtype`. */
void *oc_scratch_copy(oc_call *call, const oc_tensor *tensor, oc_dtype dtype);
/* For work that the shapes do not tell, before it is done. The record's `work` has the rest. */
bool oc_call_spend(oc_call *call, double work);
/* For such estimates. An omitted input has no elements. A negative axis counts from the end, and
 * one that is not there has the size 1. */
double oc_count_of(const oc_call *call, size_t input);
double oc_size_of(const oc_call *call, size_t input, int64_t axis);
double oc_result_count(const oc_call *call);

/* Attributes. Here and in operator.h, one that is not stated reads as the schema's default. */

/* The position of a string attribute in `choices`, which ends in NULL; 0 if it is absent. */
bool oc_call_choice(oc_call *call, const char *name, const char *const *choices, int *choice);
/* Counts a negative axis from the end, and checks that it is below `rank`. */
bool oc_call_axis(oc_call *call, int64_t axis, int64_t rank, int64_t *normalized);

/* Inputs. */

static inline bool oc_has_input(const oc_call *call, size_t index) {
    return index < call->input_count && call->inputs[index].type;
}

static inline oc_dtype oc_input_dtype(const oc_call *call, size_t index) {
    return call->inputs[index].type->dtype;
}

static inline int64_t oc_input_rank(const oc_call *call, size_t index) {
    return call->inputs[index].type->rank;
}

static inline const oc_dim *oc_input_dims(const oc_call *call, size_t index) {
    return call->inputs[index].type->dims;
}

/* NULL, with no error, if it is omitted or not known. */
static inline const oc_tensor *oc_input(const oc_call *call, size_t index) {
    return index < call->input_count ? call->inputs[index].tensor : NULL;
}

/* All elements of a numeric input that is there, as `dtype`: its own data, or a scratch copy. */
const void *oc_input_as(oc_call *call, size_t index, oc_dtype dtype);
bool oc_ranks_are_known(const oc_call *call);
/* Fails if the rank is known and outside these bounds. */
bool oc_expect_rank(oc_call *call, size_t index, int64_t lowest, int64_t highest);
/* Fails if the input is there and known not to have exactly one element. */
bool oc_expect_scalar(oc_call *call, size_t index);

/* Integers that steer an operator, such as axes, pads or a shape. */
typedef struct {
    bool is_given;
    int64_t count;          /* 0 if it is not given; -1 if not even the length is known */
    const oc_dim *items;    /* may be symbolic or unknown */
    const int64_t *numbers; /* NULL unless every item is a number */
} oc_list;

enum { OC_NO_INPUT = 1 << 30 };

/* From the attribute if `attr` is not NULL and the node has it, else from the input. That serves
 * the versions before and after an attribute became an input. It cannot fail. */
oc_list oc_call_list(oc_call *call, size_t input, const char *attr);

/* Outputs, in a shape rule. Each may be used on an omitted output, to no effect. */

static inline bool oc_has_output(const oc_call *call, size_t index) {
    return index < call->output_count && call->outputs[index].type;
}

void oc_set_output_dtype(oc_call *call, size_t index, oc_dtype dtype);
/* Returns the sizes to fill in, which start as a copy of `dims`, or as unknown if that is NULL. */
oc_dim *oc_set_output_shape(oc_call *call, size_t index, int64_t rank, const oc_dim *dims);
void oc_set_output_type(oc_call *call, size_t index, const oc_type *type);
/* The rule of an operator whose outputs all have the shape of input 0. */
bool oc_infer_same_shape(oc_call *call);

/* Of two sizes that have to be equal, gives the better known one. `what` names them in the error,
 * which shows the shapes of all inputs. */
bool oc_unify(oc_call *call, const char *what, oc_dim a, oc_dim b, oc_dim *unified);
/* Broadcasts another shape into `shape`, which starts as {0} and lives in the call's arena. */
typedef struct {
    int64_t rank;
    oc_dim *dims;
} oc_shape;
bool oc_broadcast(oc_call *call, oc_shape *shape, int64_t rank, const oc_dim *dims);
/* Checks that an input can be broadcast to a shape without changing that. */
bool oc_expect_broadcast_to(oc_call *call, size_t index, int64_t rank, const oc_dim *dims);

/* Outputs, in a kernel. Each tensor is zeroed, and the call keeps it. Strings may point to anything
 * that lives until the call ends. An omitted output is made all the same, and then dropped. */

/* In the shape that the rule gave, so the output must not be omitted. */
oc_tensor *oc_output(oc_call *call, size_t index);
/* The same but not zeroed, for a kernel that writes every element. */
oc_tensor *oc_output_unfilled(oc_call *call, size_t index);
/* The same, for a kernel that reads the inputs at a place before it writes there, and never after.
 * It may be given the tensor of an input, which saves memory and stays in the cache. */
oc_tensor *oc_output_in_place(oc_call *call, size_t index);
/* Where the shape depends on the data. An omitted output gets the element type `int64`. */
oc_tensor *oc_output_shaped(oc_call *call, size_t index, int64_t rank, const int64_t *dims);
/* The elements of `base` from `first` on, uncopied, in the shape that the rule gave. */
bool oc_output_view(oc_call *call, size_t index, const oc_tensor *base, int64_t first);
/* Takes over the reference. */
void oc_output_datum(oc_call *call, size_t index, oc_datum *datum);
/* An input of any kind, borrowed until the call ends; NULL, with no error, if it is omitted. */
oc_datum *oc_input_datum(oc_call *call, size_t index);
/* A zeroed tensor within the limit, for the caller to release. */
oc_tensor *oc_call_new_tensor(oc_call *call, oc_dtype dtype, int64_t rank, const int64_t *dims);

/* For the drivers. */

/* Makes the operands, with every input omitted and every output that the node has unknown. */
void oc_call_begin(oc_call *call, const oc_node *node, const oc_operator *op);
/* Checks the inputs' types against the schema, then applies the shape rule. */
bool oc_call_infer(oc_call *call);
/* The work that the kernel will do, once the rule has passed on actual inputs. */
double oc_call_work(const oc_call *call);
/* What an operator from outside may take for granted. */
bool oc_check_outside_inputs(oc_call *call);
/* Applies the rule to actual inputs, then the kernel. */
bool oc_call_run(oc_call *call);
/* Fails, after the kernel has run, if its result is one that ONNX leaves open. */
bool oc_expect_settled_outcome(oc_call *call);
/* Releases the operands. The arena is left to the driver. */
void oc_call_end(oc_call *call);

#endif
