/* The reference executor. It runs each operator version as specified and ignores stored shapes. */
#ifndef ONNXCLEAN_EXECUTE_H
#define ONNXCLEAN_EXECUTE_H

#include "onnxclean/datum.h"

OC_BEGIN_API

typedef struct oc_executor oc_executor;

/* The model must outlive the executor, and may be edited between runs. */
oc_executor *oc_executor_new(oc_model *model);
/* For a pass that computes constants with oc_execute_node. It has lower limits, and one work budget
 * for all nodes, which it shares with earlier such executors of the model. It fails on a result
 * that ONNX leaves open, such as a Cast of inf to an integer. */
oc_executor *oc_executor_new_for_folding(oc_model *model);
void oc_executor_free(oc_executor *executor);

/* Seeds the random operators. The default is 0. */
void oc_executor_set_seed(oc_executor *executor, uint64_t seed);
/* The most iterations that all the Loops of a run may make together. The default is 1,000,000. */
void oc_executor_set_loop_budget(oc_executor *executor, int64_t iterations);
/* The size of the largest tensor that a node may make. The default is 4 GiB. */
void oc_executor_set_tensor_limit(oc_executor *executor, size_t bytes);
/* The work of a run, and the bytes of all tensors that the executor has made and that are not yet
 * freed. The defaults grow with the weights and the inputs; docs/files-and-limits.md has them. */
void oc_executor_set_work_budget(oc_executor *executor, int64_t units);
void oc_executor_set_memory_limit(oc_executor *executor, int64_t bytes);

/* `inputs` has an entry for each input of the main graph, NULL where its default is to be used.
 * On success `outputs` holds an entry for each output, which the caller releases. */
bool oc_execute(oc_executor *executor, oc_datum *const *inputs, oc_datum **outputs,
                oc_error *error);

/* Runs one node. `lookup` lends the datum of each value that it reads, its subgraphs' captures
 * included. `outputs` is filled as above, with NULL for an omitted one. */
bool oc_execute_node(oc_executor *executor, const oc_node *node,
                     oc_datum *(*lookup)(void *context, const oc_value *value), void *context,
                     oc_datum **outputs, oc_error *error);

/* The same for a node without subgraphs, on these tensors in the place of the inputs that have one,
 * and else on its constants. `inputs` may be NULL. The caller releases each of `outputs`. */
bool oc_execute_on(oc_executor *executor, const oc_node *node, const oc_tensor *const *inputs,
                   oc_tensor **outputs);

/* Whether the node, with all in its subgraphs and functions, has a kernel and draws no random
 * numbers, so that equal inputs give equal outputs. */
bool oc_node_is_deterministic(const oc_node *node);
/* Whether it quantizes or dequantizes, or holds a node that does. */
bool oc_node_is_quantizer(const oc_node *node);
/* The values of enclosing graphs that its subgraphs read, each once. Valid until the next edit. */
oc_value *const *oc_node_captures(const oc_node *node, size_t *count);

/* The path's ending names the format: ".npy", or ".pb" for ONNX's own messages. A ".pb" file does
 * not say what it holds, so `type` does; NULL means a tensor. */
oc_datum *oc_datum_load(const char *path, const oc_type *type, oc_error *error);
/* The same for a tensor that is to become part of a model, which is from now on saved no more
 * readable than that file. */
oc_tensor *oc_tensor_load_for(oc_model *model, const char *path, oc_error *error);
bool oc_datum_save(const oc_datum *datum, const char *path, oc_error *error);

OC_END_API
#endif
