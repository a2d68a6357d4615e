/* A cost under the keys of qonnx-inference-cost. */
#include "analysis/cost.h"
#include "base/text.h"
#include "onnxclean/cost.h"

static void add(json_t *object, const char *key, double amount) {
    json_object_set_new(object, key,
                        oc_json_real(json_real_value(json_object_get(object, key)) + amount));
}

static void add_sums(json_t *object, oc_cost_sums sums) {
    add(object, "total_macs", sums.macs);
    add(object, "total_bops", sums.bit_operations);
    add(object, "total_mem_w_elems", sums.weights);
    add(object, "total_mem_w_bits", sums.weight_bits);
    add(object, "total_mem_o_elems", sums.results);
    add(object, "total_mem_o_bits", sums.result_bits);
}

static void add_node(oc_arena *arena, json_t *object, const oc_node_cost *node) {
    char first[OC_DATATYPE_NAME_SIZE], second[OC_DATATYPE_NAME_SIZE];
    add(object,
        oc_arena_format(arena, "op_mac_%s_%s", oc_datatype_name(node->left, first),
                        oc_datatype_name(node->right, second)),
        node->macs);
    if (node->weight.kind != OC_DATATYPE_NONE)
        add(object, oc_arena_format(arena, "mem_w_%s", oc_datatype_name(node->weight, first)),
            node->weights);
    add(object, oc_arena_format(arena, "mem_o_%s", oc_datatype_name(node->result, first)),
        node->results);
    add_sums(object, oc_cost_sum(node, 1));
}

static json_t *member(json_t *object, const char *key) {
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

/* qonnx gives this set as Python prints it, so that readers evaluate it. */
static const char *python_set(oc_cost *cost) {
    oc_text text = {&cost->arena};
    for (size_t i = 0; i < cost->uncounted.count; i++) {
        oc_text_add(&text, i ? ", '" : "{'");
        for (const char *c = oc_escape(&cost->arena, cost->uncounted.items[i]); *c; c++)
            oc_text_format(&text, "%s%c", *c == '\'' || *c == '\\' ? "\\" : "", *c);
        oc_text_add(&text, "'");
    }
    oc_text_add(&text, cost->uncounted.count ? "}" : "set()");
    return oc_text_string(&text);
}

json_t *oc_cost_json(oc_cost *cost) {
    json_t *total = json_pack("{sb ss}", "discount_sparsity", !cost->counts_zeros, "unsupported",
                              python_set(cost));
    json_t *by_operator = json_object(), *by_node = json_object(), *names = json_object();
    add_sums(total, (oc_cost_sums){0});
    for (size_t i = 0; i < cost->nodes.count; i++) {
        const oc_node_cost *node = &cost->nodes.items[i];
        add_node(&cost->arena, total, node);
        add_node(&cost->arena, member(by_operator, node->op_type), node);
        add_node(&cost->arena, member(by_node, node->key), node);
        json_object_set_new(names, node->key, oc_json_text(node->name));
    }
    return json_pack("{so so so so}", "total_cost", total, "optype_cost", by_operator, "node_cost",
                     by_node, "node_names", names);
}

char *oc_model_cost(const oc_model *model, bool counts_zeros, oc_error *error) {
    oc_cost cost = {.counts_zeros = counts_zeros};
    char *text = oc_cost_measure(&cost, model, error) ? oc_json_finish(oc_cost_json(&cost)) : NULL;
    oc_arena_clear(&cost.arena);
    return text;
}
