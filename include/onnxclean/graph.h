/* Reading and editing graphs. Values know their producer and their uses; names are only labels.
 *
 * Everything here belongs to its model, and a pointer stays valid until the model is freed, even
 * after the node or value is removed. The default domain is "". Look-ups take constant time. */
#ifndef ONNXCLEAN_GRAPH_H
#define ONNXCLEAN_GRAPH_H

#include "onnxclean/type.h"

OC_BEGIN_API

/* The domains of qonnx's operators. */
#define OC_QONNX "qonnx.custom_op.general"
#define OC_CHANNELS_LAST "qonnx.custom_op.channels_last"

/* The loop bodies may insert nodes and remove the current one. */
#define OC_FOR_NODES(node, graph)                                                                  \
    for (oc_node *node = oc_graph_first_node(graph); (node); (node) = oc_node_next(node))
/* Every node of the model: each before the nodes of its subgraphs, functions last. */
#define OC_FOR_ALL_NODES(node, model)                                                              \
    for (oc_node *node = oc_model_first_node(model); (node); (node) = oc_node_successor(node))
/* The body must not change the value's uses. */
#define OC_FOR_USES(use, value)                                                                    \
    for (const oc_use *use = oc_value_first_use(value); (use); (use) = oc_use_next(use))

oc_node *oc_model_first_node(const oc_model *model);
/* Every graph of the model, each after the one that holds it; NULL at the end. */
oc_graph *oc_graph_successor(const oc_graph *graph);
/* One more than the largest id so far, so that side data can go in a plain array. */
size_t oc_model_value_ids(const oc_model *model);
size_t oc_model_node_ids(const oc_model *model);

/* Graphs: the main one, a subgraph in an attribute, or the body of a local function. */

oc_model *oc_graph_model(const oc_graph *graph);
const char *oc_graph_name(const oc_graph *graph);
void oc_graph_set_name(oc_graph *graph, const char *name);
/* The node that holds a subgraph; NULL for the main graph and for a function's body. */
oc_node *oc_graph_owner(const oc_graph *graph);
/* The main graph or the function's body that it is, or lies within. */
oc_graph *oc_graph_root(const oc_graph *graph);
bool oc_graph_is_function(const oc_graph *graph);
/* The imported version, or 0. A function has imports of its own. */
int64_t oc_graph_opset(const oc_graph *graph, const char *domain);
/* Sets the import, and raises the IR version to suit. Converting the nodes is up to the caller.
 * Version 0 removes it. */
void oc_graph_set_opset(oc_graph *graph, const char *domain, int64_t version);

oc_node *oc_graph_first_node(const oc_graph *graph);
oc_node *oc_graph_last_node(const oc_graph *graph);
size_t oc_graph_input_count(const oc_graph *graph);
oc_value *oc_graph_input(const oc_graph *graph, size_t index);
size_t oc_graph_output_count(const oc_graph *graph);
oc_value *oc_graph_output(const oc_graph *graph, size_t index);
oc_value *oc_graph_first_initializer(const oc_graph *graph);
oc_value *oc_value_next_initializer(const oc_value *value);
/* Looks in the enclosing graphs too. */
oc_value *oc_graph_find_value(const oc_graph *graph, const char *name);

/* For a message on a name that was not found: "; did you mean 'NEAREST'?", or "". */
const char *oc_suggest_value(const oc_graph *graph, const char *name);

/* New values get a fresh name made from `name`. The graph retains `tensor`. */
oc_value *oc_graph_add_initializer(oc_graph *graph, const char *name, const oc_tensor *tensor);
oc_value *oc_graph_add_input(oc_graph *graph, const char *name, const oc_type *type);
void oc_graph_add_output(oc_graph *graph, oc_value *value);
void oc_graph_set_output(oc_graph *graph, size_t index, oc_value *value);
/* Renames an output of the main graph whose name has to stay with an input or another output. An
 * Identity then makes it. */
void oc_graph_separate_output(oc_graph *graph, size_t index, const char *name);
/* Makes constants of the chosen inputs that have an initializer, and returns their number. */
size_t oc_graph_freeze_inputs(oc_graph *graph, bool (*chosen)(const oc_value *input));
/* Removes an initializer that has no use and is not an input. */
void oc_graph_remove_initializer(oc_value *value);
/* Inserts before `before`, or at the end if that is NULL. An omitted input is NULL. */
oc_node *oc_graph_add_node(oc_graph *graph, oc_node *before, const char *domain,
                           const char *op_type, size_t input_count, oc_value *const *inputs,
                           size_t output_count);
/* Puts these nodes of the graph first, in this order, except that each still follows all it reads.
 */
void oc_graph_reorder(oc_graph *graph, size_t count, oc_node *const *nodes);

/* Nodes, always in topological order. */

size_t oc_node_id(const oc_node *node);
oc_graph *oc_node_graph(const oc_node *node);
oc_node *oc_node_next(const oc_node *node);
oc_node *oc_node_previous(const oc_node *node);
oc_node *oc_node_successor(const oc_node *node);
const char *oc_node_op_type(const oc_node *node);
const char *oc_node_domain(const oc_node *node);
/* "" if it has none. */
const char *oc_node_name(const oc_node *node);
/* For messages: "Conv node 'stem'", or "Conv node of 'y'" if it has no name. */
const char *oc_node_describe(const oc_node *node);
/* Whether it is this standard operator of the default domain, and no foreign look-alike. */
bool oc_node_is(const oc_node *node, const char *op_type);
/* The same for a list that ends in NULL. */
bool oc_node_is_any(const oc_node *node, const char *const *op_types);
/* The same for any domain. OC_QONNX stands for its older spellings too. `node` may be NULL. */
bool oc_node_is_in(const oc_node *node, const char *domain, const char *op_type);
/* The opset under which it is read. */
int64_t oc_node_opset(const oc_node *node);
/* The opset that introduced this version of its operator; 0 if it is not a standard one. */
int64_t oc_node_version(const oc_node *node);
/* The opset that brings the next version of its operator; 0 if there is none. */
int64_t oc_node_next_version(const oc_node *node);
bool oc_node_is_deprecated(const oc_node *node);
/* Holds it against this version of its operator: its inputs, outputs and attributes, and their
 * element types as far as inference has found them. */
bool oc_node_validate(const oc_node *node, oc_error *error);
/* Whether inference has found that it fails on every input. In a subgraph that is no error. */
bool oc_node_always_fails(const oc_node *node);
/* Whether onnxruntime can load it on a CPU, at its opset and with its element types. A foreign
 * operator and an unknown type get the benefit of the doubt. Subgraphs are not looked into. */
bool oc_node_loads_in_onnxruntime(const oc_node *node);
/* A node's ports are its inputs, and then its outputs. Those with the same number from 1 up must
 * share their element type. It is 0 for one that is tied to no other, and -1 without a schema. */
int oc_node_type_variable(const oc_node *node, size_t port);
/* Whether its schema allows `dtype` as the element type of the chosen ports, and onnxruntime would
 * still load it if it does now. */
bool oc_node_could_have(const oc_node *node, const bool *chosen, oc_dtype dtype);
/* Whether it is a BatchNormalization or a Dropout that trains, or can be told to. */
bool oc_node_may_train(const oc_node *node);
/* The body of the local function that it calls, or NULL. */
oc_graph *oc_node_function(const oc_node *node);
/* Its subgraphs in the order of their attributes; NULL past the last. */
oc_graph *oc_node_subgraph(const oc_node *node, size_t index);
/* Whether the user asked for it to be left untouched. */
bool oc_node_is_kept(const oc_node *node);
bool oc_node_is_removed(const oc_node *node);
/* Whether none of its outputs has a use. */
bool oc_node_is_unused(const oc_node *node);

/* An input or output is NULL where it is omitted, and past the end. */
size_t oc_node_input_count(const oc_node *node);
oc_value *oc_node_input(const oc_node *node, size_t index);
size_t oc_node_output_count(const oc_node *node);
oc_value *oc_node_output(const oc_node *node, size_t index);

/* Pads the list with omitted inputs as needed. Omitting the last input shortens it. */
void oc_node_set_input(oc_node *node, size_t index, oc_value *value);
/* Omits an optional output that has no use, and drops the omitted ones at the end. */
void oc_node_omit_output(oc_node *node, size_t index);
void oc_node_set_name(oc_node *node, const char *name);
/* Reads it as this operator and opset from now on. Its graph must come to import that opset. */
void oc_node_set_operator(oc_node *node, const char *op_type, int64_t opset);
/* Moves it to another domain, which its graph imports from now on. */
void oc_node_set_domain(oc_node *node, const char *domain);
/* Its outputs must have no use. */
void oc_node_remove(oc_node *node);

/* Values: inputs, initializers and the outputs of nodes. */

size_t oc_value_id(const oc_value *value);
oc_graph *oc_value_graph(const oc_value *value);
const char *oc_value_name(const oc_value *value);
/* The name must be free in its graph. Verification follows a renamed input or output. */
void oc_value_set_name(oc_value *value, const char *name);
/* NULL for an input or an initializer. */
oc_node *oc_value_producer(const oc_value *value);
bool oc_value_is_input(const oc_value *value);
bool oc_value_is_output(const oc_value *value);

/* Uses include the outputs of graphs, and the nodes of subgraphs that capture the value. */
size_t oc_value_use_count(const oc_value *value);
const oc_use *oc_value_first_use(const oc_value *value);
const oc_use *oc_use_next(const oc_use *use);
/* The consumer, or NULL where the use is an output of a graph. */
oc_node *oc_use_node(const oc_use *use);
size_t oc_use_index(const oc_use *use);
/* Makes every node that reads `value` read `replacement`. The outputs of graphs stay. */
void oc_value_redirect_readers(oc_value *value, oc_value *replacement);

/* What is stored for it, even if that is only the default of an input; else NULL. Retain it to
 * keep it once it is replaced or removed. */
const oc_tensor *oc_value_initializer(const oc_value *value);
/* Retains `tensor`. The value must be an initializer or an input. */
void oc_value_set_initializer(oc_value *value, const oc_tensor *tensor);
/* Whether its initializer is saved in the sparse form. Setting a tensor makes it dense. */
bool oc_value_is_sparse(const oc_value *value);

/* What inference has found, which holds for every input. The type is never NULL. */
const oc_type *oc_value_type(const oc_value *value);
oc_dtype oc_value_dtype(const oc_value *value);
int64_t oc_value_rank(const oc_value *value);
/* A negative axis counts from the end. Unknown if the axis is not known to exist. */
oc_dim oc_value_dim(const oc_value *value, int64_t axis);
/* Its elements if they are the same in every run, else NULL. Valid until the value changes. */
const oc_tensor *oc_value_constant(const oc_value *value);
/* The elements of a small integer tensor of fixed shape, such as a shape, in terms of the inputs'
 * sizes. NULL if nothing is known of them. */
const oc_dim *oc_value_elements(const oc_value *value);

/* The type that is saved with the value, or NULL. */
const oc_type *oc_value_declared_type(const oc_value *value);
void oc_value_declare(oc_value *value, const oc_type *type);
/* Declares what inference has found, and returns whether that changed anything. */
bool oc_value_declare_inferred(oc_value *value);
/* The same, with a name for each open size that has one, for those that are declared with just that
 * name already, or for none. */
typedef enum { OC_ALL_NAMES, OC_DECLARED_NAMES, OC_NO_NAMES } oc_size_names;
bool oc_value_declare_naming(oc_value *value, oc_size_names names);

/* Deliberate changes to the inputs and outputs of the main graph. Each declares the new type and
 * leaves a record that verification follows. Editing the nodes to suit is up to the caller, and an
 * input's new type reaches its readers only with the next oc_model_infer. */

/* Fixes or frees sizes, or gives a tensor another element type of its kind, float or integer. */
void oc_value_retype_input(oc_value *value, const oc_type *type);
/* The same for the element type of an output. */
void oc_value_convert_output(oc_value *value, oc_dtype dtype);
/* A node's result that is no output yet takes over the place and the name of an output. */
void oc_value_hand_over_output(oc_value *value, oc_value *replacement);
/* Makes an input this constant. The original is verified with that value. */
void oc_value_fix_input(oc_value *value, const oc_tensor *tensor);
/* Axis i is from now on the former axis `axes[i]`, or a new one of size 1 where that is -1.
 * A former axis that is left out must have size 1. `axes` is copied. A layout follows, with 'x' for
 * a new axis, and a sparsity is dropped. */
void oc_value_rearrange_input(oc_value *value, int64_t rank, const int64_t *axes);
/* `replacement` is `value` itself, or a node's result that is no output yet. It then takes over the
 * place, the name and the annotations of `value`. */
void oc_value_rearrange_output(oc_value *value, oc_value *replacement, int64_t rank,
                               const int64_t *axes);
/* Puts a number or a name in place of the size of axis 0. If that was fixed, a batch must give what
 * the original gives for its slices, joined along axis 0. Outputs need only be declared anew. */
void oc_value_rebatch_input(oc_value *value, oc_dim size);
/* Makes these values of the main graph its inputs and outputs, after oc_model_infer. All that the
 * outputs do not depend on is removed; former inputs that they do depend on stay. */
void oc_model_cut(oc_model *model, size_t input_count, oc_value *const *inputs, size_t output_count,
                  oc_value *const *outputs);
/* The operand and the attributes of a TopK. */
typedef struct {
    int64_t k, axis;
    bool largest, sorted;
} oc_ranking;
/* Appends a TopK of this output, whose indices take its place and are returned. The model must have
 * opset 11, and the caller declares the node's results. */
oc_value *oc_model_rank_output(oc_model *model, size_t output, oc_ranking ranking, oc_error *error);
/* Records that wider floats are now computed in `dtype`, even if no output shows it. They are then
 * verified at these tolerances, or at those of `dtype` for one that is negative. */
void oc_model_record_precision(oc_model *model, oc_dtype dtype, double rtol, double atol);
/* Records that values of one type have another now. Floats are verified at the tolerances of the
 * coarser type, and integers must keep their values. */
void oc_model_record_conversion(oc_model *model, oc_dtype from, oc_dtype to);
/* Records that no node trains any more. The original is then run as if none of its own did. */
void oc_model_record_inference_mode(oc_model *model);

bool oc_value_is_annotated(const oc_value *value);
/* An entry of its quantization annotation; NULL where there is none. Setting NULL removes it. */
const char *oc_value_annotation(const oc_value *value, const char *key);
void oc_value_set_annotation(oc_value *value, const char *key, const char *text);

OC_END_API
#endif
