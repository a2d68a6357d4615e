/* The part of YAML that pipeline files use, as a tree that remembers its lines. */
#ifndef OC_PIPELINE_YAML_TREE_H
#define OC_PIPELINE_YAML_TREE_H

#include "base/arena.h"
#include "onnxclean/error.h"

enum { OC_YAML_LARGEST = 1 << 20, OC_YAML_DEEPEST = 32 };

typedef enum { OC_YAML_NOTHING, OC_YAML_SCALAR, OC_YAML_LIST, OC_YAML_MAPPING } oc_yaml_kind;

typedef struct oc_yaml {
    oc_yaml_kind kind;
    const char *label; /* of its file */
    size_t line;
    const char *text;          /* of a scalar */
    bool is_block;             /* the text starts on the next line */
    const struct oc_yaml *key; /* the scalar that it stands under, within a mapping */
    OC_VECTOR(const struct oc_yaml *) items;
} oc_yaml;

/* The message of a failure starts with `label` and the line. */
const oc_yaml *oc_yaml_parse(oc_arena *arena, const char *label, const char *bytes, size_t size,
                             oc_error *error);

/* What stands under this key, or NULL. */
const oc_yaml *oc_yaml_entry(const oc_yaml *mapping, const char *key);

/* Both put the node's file and line before the message, and return false. */
bool oc_yaml_blame(const oc_yaml *node, oc_error *error);
bool oc_yaml_refuse(const oc_yaml *node, oc_error *error, const char *format, ...) OC_PRINTF(3, 4);

#endif
