/* Runs one node on tensors, for the passes that compute ahead of time. */
#include "base/arena.h"
#include "onnxclean/execute.h"
#include "onnxclean/graph.h"

typedef struct {
    const oc_node *node;
    oc_datum **inputs;
} lender;

static oc_datum *lend(void *context, const oc_value *value) {
    const lender *l = context;
    size_t index = 0;
    while (oc_node_input(l->node, index) != value)
        index++;
    return l->inputs[index];
}

bool oc_execute_on(oc_executor *executor, const oc_node *node, const oc_tensor *const *inputs,
                   oc_tensor **outputs) {
    oc_arena arena = {0};
    size_t count = oc_node_input_count(node), output_count = oc_node_output_count(node);
    lender l = {node, OC_NEW_ARRAY(&arena, oc_datum *, count + output_count)};
    oc_datum **results = l.inputs + count;
    bool ok = !oc_node_subgraph(node, 0);
    for (size_t i = 0; i < count; i++) {
        const oc_value *input = oc_node_input(node, i);
        const oc_tensor *tensor = inputs && inputs[i] ? inputs[i]
                                  : input             ? oc_value_constant(input)
                                                      : NULL;
        l.inputs[i] = tensor ? oc_datum_new_tensor(tensor) : NULL;
        ok &= tensor || !input;
    }
    bool has_run = ok && oc_execute_node(executor, node, lend, &l, results, &(oc_error){0});
    ok = has_run;
    for (size_t i = 0; ok && i < output_count; i++)
        ok = !results[i] || oc_datum_tensor(results[i]);
    for (size_t i = 0; i < output_count; i++)
        outputs[i] = ok && results[i] ? oc_tensor_retain(oc_datum_tensor(results[i])) : NULL;
    for (size_t i = 0; i < count + (has_run ? output_count : 0); i++)
        oc_datum_release(l.inputs[i]);
    oc_arena_clear(&arena);
    return ok;
}
