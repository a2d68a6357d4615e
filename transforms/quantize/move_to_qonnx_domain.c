/* MoveToQonnxDomain: writes qonnx's operators under their home domain, and imports that.
 *
 *     onnx.brevitas.Quant   ->   qonnx.custom_op.general.Quant
 *
 * qonnx tells the two versions of Trunc apart by the import alone, so the import follows Trunc. */
#include "onnxclean/rewrite.h"

#include <string.h>

/* qonnx knows its operators under this domain too, which can be imported at another version. */
#define SECOND_HOME "onnx.brevitas"

static bool is_of_qonnx(const oc_node *node) {
    return oc_node_is_in(node, OC_QONNX, oc_node_op_type(node)) && !oc_node_function(node);
}

static int trunc_version(const oc_node *node) {
    enum { INPUTS_OF_VERSION_2 = 6 };
    if (!is_of_qonnx(node) || strcmp(oc_node_op_type(node), "Trunc") != 0)
        return 0;
    return oc_node_input_count(node) < INPUTS_OF_VERSION_2 ? 1 : 2;
}

static void **entry(oc_table *table, const char *domain) {
    return oc_table_slot(table, domain, strlen(domain));
}

static void move(oc_rewriter *rewriter, oc_node *node, const char *domain, int64_t version) {
    oc_graph *graph = oc_node_graph(node);
    bool is_there = strcmp(oc_node_domain(node), domain) == 0;
    if (is_there && (version == 0 || oc_node_opset(node) == version))
        return;
    if (version > 0)
        oc_graph_set_opset(graph, domain, version);
    oc_node_set_domain(node, domain);
    oc_rewriter_commit(rewriter);
}

/* hls4ml does not know the default. */
static void state_rounding_mode(oc_rewriter *rewriter, oc_node *node) {
    if ((oc_node_is_in(node, OC_QONNX, "Quant") || oc_node_is_in(node, OC_QONNX, "IntQuant")) &&
        !oc_node_attr(node, "rounding_mode")) {
        oc_node_set_string(node, "rounding_mode", "ROUND");
        oc_rewriter_commit(rewriter);
    }
}

/* `former` lists the domains that nodes have left. The standard one always stays. */
static void drop_imports(oc_rewriter *rewriter, const char *const *former) {
    oc_model *model = oc_rewriter_model(rewriter);
    oc_table *in_use = oc_table_new(rewriter);
    OC_FOR_ALL_NODES(node, model)
        *entry(in_use, oc_node_domain(node)) = node;
    for (; *former; former++) {
        if (!**former || *entry(in_use, *former))
            continue;
        for (size_t i = 0; oc_model_root(model, i); i++)
            oc_graph_set_opset(oc_model_root(model, i), *former, 0);
        *entry(in_use, *former) = model; /* so that this is done once */
    }
}

static void run(oc_rewriter *rewriter) {
    oc_model *model = oc_rewriter_model(rewriter);
    int version = 0;
    OC_FOR_ALL_NODES(node, model)
        version = trunc_version(node) > version ? trunc_version(node) : version;

    const char **former = oc_scratch(rewriter, oc_model_node_ids(model) + 1, sizeof *former);
    size_t count = 0;
    OC_FOR_ALL_NODES(node, model) {
        if (!is_of_qonnx(node) || oc_node_is_kept(node))
            continue;
        former[count++] = oc_node_domain(node);
        state_rounding_mode(rewriter, node);
        if (trunc_version(node) == 1 && version == 2) {
            oc_note(rewriter, "Trunc has both its versions here, so version 1 is in " SECOND_HOME);
            move(rewriter, node, SECOND_HOME, 1);
        } else {
            move(rewriter, node, OC_QONNX, version);
        }
    }
    drop_imports(rewriter, former);
}

const oc_pass oc_move_to_qonnx_domain = {
    OC_PASS_ABI,
    "MoveToQonnxDomain",
    "Write qonnx's operators under its own domain, with the import that they need",
    .run = run,
};
