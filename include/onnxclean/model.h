/* The ModelWrapper: a whole model, with its graphs, functions, opsets and metadata.
 * One model is for one thread at a time. Separate models, clones too, are independent. */
#ifndef ONNXCLEAN_MODEL_H
#define ONNXCLEAN_MODEL_H

#include "onnxclean/type.h"

OC_BEGIN_API

/* Reads ONNX's text syntax if the path ends in ".onnxtxt" or ".onnxtext", and the binary format
 * otherwise. Weights stay mapped, so the files must not be changed in place while their tensors
 * live. */
oc_model *oc_model_load(const char *path, oc_error *error);
/* A model in memory has no folder, so it cannot have external data. */
oc_model *oc_model_load_bytes(const void *bytes, size_t size, oc_error *error);
oc_model *oc_model_parse(const char *text, size_t size, oc_error *error);
/* A snapshot. It shares the weights, so it costs only the graph. */
oc_model *oc_model_clone(const oc_model *model);
void oc_model_free(oc_model *model);

/* Validates, then writes by rename, in the format that the path's ending names. Weights go to a
 * data file beside it if they came from one, or if the model would pass 2 GiB. A new file is
 * no more readable than those that the model was loaded from. */
bool oc_model_save(oc_model *model, const char *path, oc_error *error);
typedef enum { OC_EXTERNAL_AUTO, OC_EXTERNAL_ALWAYS, OC_EXTERNAL_NEVER } oc_external_data;
/* Overrides that choice for this model and its clones. Tensors under 1 KiB need no data file. */
void oc_model_set_external_data(oc_model *model, oc_external_data when);
/* From now on it is saved in the plainest way: weights as raw_data and, below 2 GiB, inside the
 * file, and the default domain imported first and spelled "". Returns whether that is new. */
bool oc_model_use_plain_storage(oc_model *model);
/* These two return memory that the caller gives to free(). */
void *oc_model_save_bytes(oc_model *model, size_t *size, oc_error *error);
char *oc_model_print(oc_model *model, oc_error *error);

/* Checks order, scopes and names, and each standard node against its operator's schema. */
bool oc_model_validate(const oc_model *model, oc_error *error);
/* Brings oc_value_type and oc_value_constant up to date, and fails on the first node of the main
 * graph that cannot run. Within a pass they are up to date already. */
bool oc_model_infer(oc_model *model, oc_error *error);

/* What loading repaired and what saving decided, a line each; NULL past the last. */
const char *oc_model_note(const oc_model *model, size_t index);

oc_graph *oc_model_graph(const oc_model *model);
/* The main graph, then the body of each local function; NULL past the last. */
oc_graph *oc_model_root(const oc_model *model, size_t index);
/* Removes the function whose body this is. No node may call it. */
void oc_model_remove_function(oc_graph *body);
/* Nodes at every depth, those of functions included. */
size_t oc_model_node_count(const oc_model *model);
/* The bytes of all initializers and tensor attributes. */
size_t oc_model_weight_bytes(const oc_model *model);
/* The size that it had when it was loaded, in binary form and with its external data. */
size_t oc_model_loaded_bytes(const oc_model *model);
/* What folds have added to that, as they have reported, less what the model has shed otherwise. */
int64_t oc_model_growth(const oc_model *model);
void oc_model_add_growth(oc_model *model, int64_t bytes);

int64_t oc_model_ir_version(const oc_model *model);
/* Lowers it to the earliest, from 4 up, that can hold the model, and returns whether that changed
 * it. An import of another domain than the default that is too new for that version goes back to
 * what its nodes need, or is dropped if it has none. */
bool oc_model_lower_ir_version(oc_model *model);
/* The newest opset of `domain` that the library knows; 0 for a foreign domain. */
int64_t oc_newest_opset(const char *domain);
/* Of the default domain, in the release that oc_node_loads_in_onnxruntime speaks of. */
int64_t oc_newest_opset_of_onnxruntime(void);

/* NULL where there is no such key. Setting NULL removes it. */
const char *oc_model_metadata(const oc_model *model, const char *key);
void oc_model_set_metadata(oc_model *model, const char *key, const char *value);
/* The same for a graph that is no function's body. */
const char *oc_graph_metadata(const oc_graph *graph, const char *key);
void oc_graph_set_metadata(oc_graph *graph, const char *key, const char *value);
/* From now on it is saved without doc strings and metadata, but for that of the model and of its
 * graphs if those are kept. Returns whether that is new. */
bool oc_model_strip_metadata(oc_model *model, bool keeps_properties);

/* Each returns `wanted` if no value (or node) has had that name, else that with a number. The text
 * is the model's. */
const char *oc_model_fresh_name(oc_model *model, const char *wanted);
const char *oc_model_fresh_node_name(oc_model *model, const char *wanted);

/* The dimension names that the model declares, those of its inputs first; NULL past the last.
 * An expression over the inputs' names is not a name of its own. */
const char *oc_model_dim_name(oc_model *model, size_t index);
/* Puts a number or another name in place of a named dimension in every declared type. This changes
 * the interface on purpose, which verification takes into account. */
void oc_model_replace_dim(oc_model *model, const char *name, oc_dim replacement);

OC_END_API
#endif
