/* The inside of an attribute. A single item is kept as a list of one. */
#ifndef OC_IR_ATTRIBUTE_H
#define OC_IR_ATTRIBUTE_H

#include "onnxclean/attribute.h"

struct oc_attr {
    const char *name;
    oc_attr_kind kind;
    size_t count;
    union {
        const void *items;
        const float *floats;
        const int64_t *ints;
        const oc_string *strings;
        oc_tensor *const *tensors; /* each given to oc_model_hold */
        oc_graph *const *graphs;
        const oc_type *const *types;
    };
    const char *reference;
    const void *source;
};

enum { OC_ATTR_KIND_COUNT = OC_ATTR_TYPES + 1 };

typedef struct {
    const char *word;
    oc_attr_kind item; /* what a list holds; the kind itself for a single item */
} oc_attr_spelling;

extern const oc_attr_spelling oc_attr_spellings[OC_ATTR_KIND_COUNT];

/* The first item, unless `attr` is NULL, empty or of another kind. */
int64_t oc_attr_int_or(const oc_attr *attr, int64_t fallback);
float oc_attr_float_or(const oc_attr *attr, float fallback);
const char *oc_attr_string_or(const oc_attr *attr, const char *fallback);

/* Either may be NULL. Subgraphs are never equal. */
bool oc_attr_equal(const oc_attr *a, const oc_attr *b);
/* The same in any order of the attributes. Subgraphs do not count. */
uint64_t oc_attrs_hash(const oc_node *node, uint64_t (*hash_tensor)(const oc_tensor *, uint64_t));

/* Takes `attr` as it is: all it points to must live as long as the model. */
void oc_node_put_attr(oc_node *node, const oc_attr *attr);
/* The default that the node's schema gives, or NULL. */
const oc_attr *oc_node_default_attr(const oc_node *node, const char *name);
const oc_attr *oc_node_attr_or_default(const oc_node *node, const char *name);
/* The default that the function which the node calls gives, or NULL. */
const oc_attr *oc_node_function_default(const oc_node *caller, const char *name);

#endif
