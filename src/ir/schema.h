/* Facts on every version of every standard operator, and on those of qonnx, compiled from data/. */
#ifndef OC_IR_SCHEMA_H
#define OC_IR_SCHEMA_H

#include "ir/attribute.h"
#include "ir/type.h"

typedef enum { OC_REQUIRED, OC_OPTIONAL, OC_VARIADIC } oc_presence;

/* The types that a parameter allows, each as a set with the bit 1 << dtype. */
typedef struct {
    uint32_t tensors, sequences, optional_tensors, optional_sequences;
    bool maps; /* a map, or a sequence of maps */
} oc_type_set;

typedef struct {
    const char *name;
    oc_presence presence;
    int variable; /* parameters with the same number from 1 up share their element type; else 0 */
    const oc_type_set *allowed;
} oc_parameter;

typedef struct {
    oc_attr value; /* the name and the kind, and the default if `has_default` */
    bool is_required, has_default;
} oc_schema_attr;

/* What onnxruntime loads on a CPU, from data/onnxruntime_kernels.tsv. */
typedef struct {
    const char *parameter; /* the name of an input or an output */
    uint32_t dtypes;       /* with the bit 1 << dtype */
} oc_kernel_types;

typedef struct {
    int64_t first_opset, last_opset;
    size_t count;
    const oc_kernel_types *types;
} oc_runtime_kernel;

typedef struct oc_schema {
    const char *domain, *op_type;
    int64_t version, next_version; /* the latter is 0 for the newest */
    bool is_deprecated;
    size_t input_count, output_count, attr_count;
    size_t fewest_inputs, fewest_outputs;
    const oc_parameter *inputs, *outputs;
    const oc_schema_attr *attrs;
    size_t kernel_count;
    const oc_runtime_kernel *kernels; /* what onnxruntime loads of this version */
} oc_schema;

typedef struct {
    const char *name;
    int64_t newest_opset;
    const int64_t *ir_versions; /* of each opset, from 1 up */
} oc_domain;

/* The standard domains. It ends in {0}. */
extern const oc_domain oc_domains[];

/* Sorted by domain, operator and version. */
extern const oc_schema oc_schemas[];
extern const size_t oc_schema_count;

/* The version in force at `opset`. NULL if there is none, or the opset is newer than is known. */
const oc_schema *oc_schema_find(const char *domain, const char *op_type, int64_t opset);
/* False for NULL, and for the operators that are not ONNX's own. */
bool oc_schema_is_standard(const oc_schema *schema);
/* For people, who know the default domain as "ai.onnx". */
const char *oc_domain_name(const char *domain);
/* Under any of their spellings. */
bool oc_domain_is_of_qonnx(const char *domain);
const oc_schema_attr *oc_schema_attr_find(const oc_schema *schema, const char *name);
/* A variadic parameter repeats; past any other last one there is NULL. */
const oc_parameter *oc_schema_input(const oc_schema *schema, size_t index);
const oc_parameter *oc_schema_output(const oc_schema *schema, size_t index);
/* What is unknown about `type` is given the benefit of the doubt. */
bool oc_type_set_allows(const oc_type_set *set, const oc_type *type);
/* The IR version that came with this opset; 3 for a foreign domain. */
int64_t oc_ir_version_for_opset(const char *domain, int64_t opset);

#endif
