/* The attributes of nodes. A list and a single item are read alike, by count and index. */
#ifndef ONNXCLEAN_ATTRIBUTE_H
#define ONNXCLEAN_ATTRIBUTE_H

#include "onnxclean/type.h"

OC_BEGIN_API

/* Numbered as in ONNX. */
typedef enum {
    OC_ATTR_UNDEFINED,
    OC_ATTR_FLOAT,
    OC_ATTR_INT,
    OC_ATTR_STRING,
    OC_ATTR_TENSOR,
    OC_ATTR_GRAPH,
    OC_ATTR_FLOATS,
    OC_ATTR_INTS,
    OC_ATTR_STRINGS,
    OC_ATTR_TENSORS,
    OC_ATTR_GRAPHS,
    OC_ATTR_SPARSE_TENSOR,
    OC_ATTR_SPARSE_TENSORS,
    OC_ATTR_TYPE,
    OC_ATTR_TYPES,
} oc_attr_kind;

/* The attributes that the node states. The last returns NULL where it states none by that name. */
size_t oc_node_attr_count(const oc_node *node);
const oc_attr *oc_node_attr_at(const oc_node *node, size_t index);
const oc_attr *oc_node_attr(const oc_node *node, const char *name);
/* The defaults of its operator, whether it states these attributes or not; NULL past the last. */
const oc_attr *oc_node_default_at(const oc_node *node, size_t index);

/* What the node states, else the operator's default, else `fallback`. */
int64_t oc_node_int(const oc_node *node, const char *name, int64_t fallback);
float oc_node_float(const oc_node *node, const char *name, float fallback);
const char *oc_node_string(const oc_node *node, const char *name, const char *fallback);

/* These take NULL for an attribute that is absent. An array is NULL unless the items are of its
 * kind. Strings end in a NUL, and sparse tensors are read as dense ones. */
size_t oc_attr_count(const oc_attr *attr);
const float *oc_attr_floats(const oc_attr *attr);
const int64_t *oc_attr_ints(const oc_attr *attr);
const oc_string *oc_attr_strings(const oc_attr *attr);
const oc_tensor *oc_attr_tensor(const oc_attr *attr, size_t index);
oc_graph *oc_attr_graph(const oc_attr *attr, size_t index);
/* In a function's body, the attribute of the function that it stands for. It then has no items. */
const char *oc_attr_reference(const oc_attr *attr);
bool oc_node_has_reference(const oc_node *node);

const char *oc_attr_name(const oc_attr *attr);
oc_attr_kind oc_attr_kind_of(const oc_attr *attr);

void oc_node_set_int(oc_node *node, const char *name, int64_t value);
void oc_node_set_ints(oc_node *node, const char *name, size_t count, const int64_t *values);
void oc_node_set_float(oc_node *node, const char *name, float value);
void oc_node_set_floats(oc_node *node, const char *name, size_t count, const float *values);
void oc_node_set_string(oc_node *node, const char *name, const char *value);
/* Retains `tensor`. */
void oc_node_set_tensor(oc_node *node, const char *name, const oc_tensor *tensor);
/* Returns a new, empty subgraph. */
oc_graph *oc_node_set_graph(oc_node *node, const char *name);
/* Gives `node` the attribute `name` with the contents of `attr`, which is of the same model.
 * A reference stays a reference, and subgraphs are copied. */
void oc_node_copy_attr(oc_node *node, const char *name, const oc_attr *attr);
/* Does nothing if there is none by that name. */
void oc_node_remove_attr(oc_node *node, const char *name);

OC_END_API
#endif
