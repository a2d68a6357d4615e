/* For the suites of passes whose results are too long to spell out. They define PASS first. */
#ifndef OC_TESTS_PASSES_LOWERING_H
#define OC_TESTS_PASSES_LOWERING_H

#include "cases.h"
#include "onnxclean/annotation.h"

#include <stdio.h>

#define QONNX "qonnx.custom_op.general."
#define LAST "qonnx.custom_op.channels_last."
#define WITH_QONNX(opset)                                                                          \
    "<ir_version: 10, opset_import: [\"\" : " #opset ", \"qonnx.custom_op.general\" : 1, "         \
    "\"qonnx.custom_op.channels_last\" : 1]> g "
#define INT_QUANT QONNX "Quant <signed = 1, narrow = 0> "

static inline void assert_op_types(const oc_model *model, const char *expected) {
    char found[1024] = "";
    OC_FOR_ALL_NODES(node, model) {
        size_t used = strlen(found);
        snprintf(found + used, sizeof found - used, "%s%s", used ? " " : "", oc_node_op_type(node));
    }
    ck_assert_str_eq(found, expected);
}

/* The result is verified, and has these operators in this order. */
#define GIVES(opset, graph, op_types) assert_gives(WITH_QONNX(opset) graph, op_types)

static inline void assert_gives(const char *text, const char *op_types) {
    oc_model *result = transform(PASS, text);
    assert_op_types(result, op_types);
    oc_model_free(result);
}

static inline oc_node *first_of(const oc_model *model, const char *op_type) {
    oc_node *node = oc_model_first_node(model);
    while (node && strcmp(oc_node_op_type(node), op_type) != 0)
        node = oc_node_successor(node);
    ck_assert_msg(node, "there is no %s", op_type);
    return node;
}

#endif
