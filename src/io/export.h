/* From the IR to a model's messages. Each starts as a copy of the one that was loaded. */
#ifndef OC_IO_EXPORT_H
#define OC_IO_EXPORT_H

#include "io/tensors.h"
#include "ir/graph.h"

/* The messages live in the writer's arena, and borrow from the model. */
Onnx__ModelProto *oc_export_model(oc_tensor_writer *writer, const oc_model *model, oc_error *error);

/* The data file beside a model. An existing file is never changed, so whenever saving stops, the
 * old model still has its old data, or the new model its new. */
typedef struct {
    const char *path; /* NULL if no tensor went outside */
    bool is_created;  /* else a file with the same contents was there */
    bool is_numbered; /* since the plain name was taken */
} oc_data_file;

/* Which tensors of 1 KiB or more join those that were external. Only the last moves any that are
 * needed inside. */
typedef enum { OC_MOVE_AS_LOADED, OC_MOVE_NEW_TOO, OC_MOVE_ALL, OC_MOVE_AT_ANY_COST } oc_exodus;

/* Moves tensors out of `model`, whose messages `writer` made, and makes them refer to the file.
 * While the model would still pass 2 GiB, more of them go. The file is no more readable than the
 * model's, and is on disk before that replaces another. */
bool oc_write_data_file(oc_tensor_writer *writer, const Onnx__ModelProto *model,
                        const oc_sink *model_output, oc_exodus exodus, oc_data_file *file,
                        oc_error *error);

/* The rest is shared by the files that make up the exporter. */

/* Files tell an empty string from an absent one. This gives `text` the form that `loaded` had. */
static inline char *oc_export_string(const char *text, const char *loaded) {
    return (text && *text) || loaded ? (char *)(text ? text : "") : NULL;
}

Onnx__GraphProto *oc_export_graph(oc_tensor_writer *writer, const oc_graph *graph);
Onnx__NodeProto *oc_export_node(oc_tensor_writer *writer, const oc_node *node);
Onnx__AttributeProto *oc_export_attr(oc_tensor_writer *writer, const oc_attr *attr);
/* Brings up to date the sharding specs that `proto` was loaded with. */
void oc_export_devices(oc_arena *arena, const oc_node *node, Onnx__NodeProto *proto);
/* Whether the shape inference of onnx or of a runtime may read the elements of `value`, which are
 * `tensor`. It fails on those that lie in a data file. */
bool oc_inference_may_read(const oc_value *value, const oc_tensor *tensor);
char **oc_export_names(oc_arena *arena, oc_value *const *values, size_t count);
char **oc_export_used_names(oc_arena *arena, oc_use *const *uses, size_t count);

/* Denotations and all else that types do not model come from `source`, which may be NULL. */
Onnx__TypeProto *oc_write_type(oc_arena *arena, const oc_type *type, const Onnx__TypeProto *source);
/* `loaded` is the entry that stood in this place in the file, or NULL. */
Onnx__ValueInfoProto *oc_export_value(oc_arena *arena, const oc_value *value,
                                      const Onnx__ValueInfoProto *loaded);
/* Each replaces the list that was loaded. */
void oc_export_value_info(oc_arena *arena, const oc_graph *graph, Onnx__ValueInfoProto ***infos,
                          size_t *count);
void oc_export_annotations(oc_arena *arena, const oc_graph *graph, Onnx__GraphProto *proto);
void oc_export_entries(oc_arena *arena, const oc_entries *entries,
                       Onnx__StringStringEntryProto ***protos, size_t *count);

#endif
