/* Settles which nodes are the operators of qonnx or onnxruntime. Anyone may have an operator of the
 * same name, which must pass through untouched. qonnx's exporters agree on no domain, and often
 * import none. */
#include "io/import.h"

#include "base/text.h"
#include "ir/schema/conform.h"
#include "ir/schema/onnxruntime.h"

typedef struct {
    size_t moved, misfits;
    const char *first_moved, *first_misfit, *misfit_owner;
} findings;

static bool is_hardware_node(const oc_node *node) {
    return oc_same(oc_attr_string_or(oc_node_attr(node, "backend"), ""), "fpgadataflow");
}

/* Old exporters wrote no domain. Under an opset that is not known, the name may be ONNX's own. */
static const oc_schema *candidate_schema(const oc_node *node) {
    if (node->schema)
        return oc_schema_is_standard(node->schema) ? NULL : node->schema;
    bool is_stray = !*node->domain && node->opset <= oc_newest_opset("");
    return is_stray ? oc_schema_find(OC_QONNX, node->op_type, 1) : NULL;
}

static void settle(oc_node *node, findings *found) {
    const oc_schema *schema = candidate_schema(node);
    if (!schema)
        return;
    node->schema = NULL;
    if (oc_node_function(node) || is_hardware_node(node))
        return;
    oc_error why;
    node->schema = schema;
    if (!oc_node_fits_operator(node, &why)) {
        node->schema = NULL;
        if (*node->domain && found->misfits++ == 0) {
            found->misfit_owner = oc_schema_is_of_onnxruntime(schema) ? "onnxruntime" : "qonnx";
            found->first_misfit = oc_arena_format(&node->graph->model->arena, "%s: %s",
                                                  oc_node_describe(node), why.message);
        }
    } else if (!*node->domain && !oc_schema_is_of_onnxruntime(schema)) {
        oc_node_set_domain(node, OC_QONNX);
        if (found->moved++ == 0)
            found->first_moved = node->op_type;
    }
}

/* The nodes that need more than version 1 go first, since the first to ask decides. */
static bool import_domains(oc_importer *importer, int64_t at_least) {
    OC_FOR_ALL_NODES(node, importer->model) {
        int64_t needed = oc_node_least_import(node);
        if (!oc_domain_is_of_qonnx(node->domain) || needed < at_least)
            continue;
        if (!oc_import_used_domain(importer, oc_graph_root(node->graph), node->domain, needed))
            return false;
        node->opset = oc_graph_opset(node->graph, node->domain);
    }
    return true;
}

bool oc_import_qonnx_nodes(oc_importer *importer) {
    oc_model *model = importer->model;
    findings found = {0};
    OC_FOR_ALL_NODES(node, model)
        settle(node, &found);
    if (found.moved > 0)
        oc_model_add_note(model, OC_DEFECT,
                          "ONNX has no operator '%s'; moved %zu node%s of qonnx to the domain '%s'",
                          found.first_moved, found.moved, oc_plural(found.moved), OC_QONNX);
    if (found.misfits > 0)
        oc_model_add_note(
            model, OC_REMARK,
            "took %zu node%s as foreign, for not fitting %s's operator of that name (%s)",
            found.misfits, oc_plural(found.misfits), found.misfit_owner, found.first_misfit);
    return import_domains(importer, 2) && import_domains(importer, 1);
}
