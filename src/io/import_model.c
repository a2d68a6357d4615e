/* Imports what belongs to a model as a whole: versions, opsets, functions and metadata. */
#include "io/import.h"

#include "base/integer.h"
#include "base/text.h"

#include <inttypes.h>

enum {
    FIRST_IR_WITH_OPSETS = 3,
    MOST_DOMAINS = 1024,
};

const char *oc_import_domain(const char *domain) {
    return !domain || oc_same(domain, "ai.onnx") ? "" : domain;
}

static bool add_import(oc_importer *importer, oc_graph *root, const char *domain, int64_t version) {
    if (root->imports.count == MOST_DOMAINS)
        return oc_fail(importer->error, OC_ERROR_LIMIT, "uses more than %d domains", MOST_DOMAINS);
    OC_PUSH(&importer->model->arena, root->imports, (oc_import){domain, version});
    return true;
}

static bool import_opset(oc_importer *importer, oc_graph *root,
                         const Onnx__OperatorSetIdProto *proto) {
    const char *domain = oc_import_domain(proto->domain);
    int64_t version = oc_max(proto->version, 1);
    if (proto->version < 1 && oc_newest_opset(domain) > 0)
        return oc_fail(importer->error, OC_ERROR_MODEL,
                       "imports opset %" PRId64 " of '%s', but opsets start at 1", proto->version,
                       oc_domain_name(domain));
    if (proto->version < 1)
        oc_model_add_note(importer->model, OC_REMARK, "'%s' is imported without a version; using 1",
                          domain);
    oc_import *earlier = oc_graph_find_import(root, domain);
    if (!earlier)
        return add_import(importer, root, domain, version);
    /* The last one counts, as it does for ONNX's checker and for onnxruntime. */
    earlier->version = version;
    oc_model_add_note(importer->model, OC_REMARK,
                      "'%s' is imported twice; using the later, opset %" PRId64,
                      oc_domain_name(domain), version);
    return true;
}

bool oc_import_opsets(oc_importer *importer, oc_graph *root,
                      Onnx__OperatorSetIdProto *const *opsets, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!import_opset(importer, root, opsets[i]))
            return false;
    return true;
}

bool oc_import_used_domain(oc_importer *importer, oc_graph *root, const char *domain,
                           int64_t version) {
    if (oc_graph_find_import(root, domain))
        return true;
    const oc_import *of_model = oc_graph_find_import(oc_model_graph(importer->model), domain);
    if (of_model)
        version = of_model->version;
    oc_model_add_note(importer->model, OC_DEFECT,
                      "'%s' is used but not imported; imported opset %" PRId64,
                      oc_domain_name(domain), version);
    return add_import(importer, root, domain, version);
}

static bool import_versions(oc_importer *importer, const Onnx__ModelProto *proto) {
    oc_model *model = importer->model;
    oc_graph *graph = oc_model_graph(model);
    if (!oc_import_opsets(importer, graph, proto->opset_import, proto->n_opset_import))
        return false;
    if (proto->n_opset_import == 0) {
        bool is_due = model->ir_version >= FIRST_IR_WITH_OPSETS;
        oc_model_add_note(model, is_due ? OC_DEFECT : OC_REMARK,
                          "the model has no opset_import; read as opset 1%s",
                          is_due ? ", but check that the file is not cut short" : "");
        add_import(importer, graph, "", 1);
    }
    if (model->ir_version < FIRST_IR_WITH_OPSETS) {
        oc_model_add_note(model, OC_REMARK,
                          "raised IR version %" PRId64 " to 3, the first with opsets",
                          model->ir_version);
        model->ir_version = FIRST_IR_WITH_OPSETS;
    }
    return true;
}

/* All are declared first, since any graph may call any of them. */
static bool declare_functions(oc_importer *importer, const Onnx__ModelProto *proto) {
    for (size_t i = 0; i < proto->n_functions; i++) {
        const Onnx__FunctionProto *function = proto->functions[i];
        const char *name = oc_or_empty(function->name);
        if (!oc_model_add_function(importer->model, oc_import_domain(function->domain), name,
                                   oc_or_empty(function->overload)))
            return oc_fail(importer->error, OC_ERROR_MODEL, "function '%s' is defined twice", name);
    }
    return true;
}

static bool import_graphs(oc_importer *importer, const Onnx__ModelProto *proto) {
    if (!declare_functions(importer, proto) ||
        !oc_import_graph(importer, oc_model_graph(importer->model), proto->graph))
        return false;
    for (size_t i = 0; i < proto->n_functions; i++) {
        oc_graph *body = oc_model_root(importer->model, i + 1);
        if (!oc_import_function(importer, body, proto->functions[i]))
            return oc_fail_within(importer->error, "function '%s'", body->name);
    }
    return true;
}

oc_entries oc_import_entries(oc_model *model, Onnx__StringStringEntryProto *const *protos,
                             size_t count) {
    oc_entries entries = {0};
    for (size_t i = 0; i < count; i++)
        OC_PUSH(&model->arena, entries,
                (oc_entry){oc_or_empty(protos[i]->key), oc_or_empty(protos[i]->value)});
    return entries;
}

static bool has_initializer_that_is_no_input(const oc_model *model) {
    for (const oc_graph *graph = oc_model_graph(model); graph; graph = oc_graph_successor(graph))
        for (const oc_value *v = graph->first_initializer; v; v = v->next_initializer)
            if (!v->is_input && !v->initializer->source_is_sparse)
                return true;
    return false;
}

static void repair_ir_version(oc_model *model) {
    if (model->ir_version >= OC_IR_WITH_DEFAULTS || !has_initializer_that_is_no_input(model))
        return;
    oc_model_add_note(model, OC_DEFECT,
                      "raised IR version 3 to 4, as an initializer is not among the inputs");
    oc_model_raise_ir_version(model, OC_IR_WITH_DEFAULTS);
}

static void note_repairs(const oc_importer *importer) {
    static const struct {
        const char *verb, *noun, *rest; /* the number goes before the noun */
        oc_note_kind kind;
    } notes[OC_REPAIR_COUNT] = {
        [OC_UNTYPED_ATTRIBUTES] = {"gave a type to", "attribute", " that had none", OC_DEFECT},
        [OC_MISNAMED_CONSTANTS] = {"read", "Constant",
                                   " by the type of the attribute, not its name", OC_DEFECT},
        [OC_UNSORTED_GRAPHS] = {"sorted the nodes of", "graph", "", OC_DEFECT},
        [OC_NEGATIVE_SIZES] = {"read", "negative size", " as unknown"},
        [OC_NAMELESS_GRAPHS] = {"gave a name to", "graph", " that had none", OC_DEFECT},
        [OC_CAPTURED_OUTPUTS] = {"added an Identity for", "subgraph output", " defined outside",
                                 OC_DEFECT},
        [OC_STRAY_DESCRIPTIONS] = {"dropped", "stray description",
                                   " from value_info and annotations"},
    };
    for (size_t i = 0; i < OC_REPAIR_COUNT; i++)
        if (importer->repairs[i] > 0)
            oc_model_add_note(importer->model, notes[i].kind, "%s %zu %s%s%s", notes[i].verb,
                              importer->repairs[i], notes[i].noun, oc_plural(importer->repairs[i]),
                              notes[i].rest);
}

static void record_quirks(const oc_importer *importer, const Onnx__ModelProto *proto) {
    bool *quirks = importer->model->quirks;
    quirks[OC_QUIRK_NO_OPSET_IMPORT] = proto->n_opset_import == 0;
    quirks[OC_QUIRK_UNSORTED] = importer->repairs[OC_UNSORTED_GRAPHS] > 0;
    for (size_t i = 0; i < proto->n_opset_import; i++)
        quirks[OC_QUIRK_SPELLED_DOMAIN] |=
            oc_same(oc_or_empty(proto->opset_import[i]->domain), "ai.onnx");
}

static void note_newer_opsets(oc_model *model) {
    const oc_imports *imports = &oc_model_graph(model)->imports;
    for (size_t i = 0; i < imports->count; i++) {
        oc_import import = imports->items[i];
        int64_t newest = oc_newest_opset(import.domain);
        if (newest > 0 && import.version > newest)
            oc_model_add_note(model, OC_REMARK,
                              "opset %" PRId64 " of '%s' is newer than %" PRId64
                              ", the newest known; its nodes are left as they are",
                              import.version, oc_domain_name(import.domain), newest);
    }
}

static void note_unknown_operators(oc_model *model) {
    oc_arena scratch = {0};
    oc_map noted = {0};
    OC_FOR_ALL_NODES(node, model) {
        if (oc_schema_is_standard(node->schema) || *node->domain ||
            node->opset > oc_newest_opset("") || oc_node_function(node) ||
            !oc_add_name(&scratch, &noted, node->op_type))
            continue;
        oc_model_add_note(model, OC_DEFECT, "ONNX has no operator '%s' at opset %" PRId64 "; %s",
                          node->op_type, node->opset,
                          node->schema ? "LowerToStandard rewrites it" : "it is left as it is");
    }
    oc_arena_clear(&scratch);
}

static bool validate(const oc_importer *importer, const Onnx__ModelProto *proto) {
    if (oc_model_validate(importer->model, importer->error))
        return true;
    /* The imports follow the graph in a file, so a cut can take just them. */
    return proto->n_opset_import == 0 &&
           oc_fail_within(importer->error,
                          "has no opset_import, so it is either cut short or of opset 1");
}

static bool import_model(oc_importer *importer, const Onnx__ModelProto *proto) {
    if (!import_versions(importer, proto) || !import_graphs(importer, proto) ||
        !oc_import_qonnx_nodes(importer) || !oc_import_constants(importer))
        return false;
    importer->model->metadata =
        oc_import_entries(importer->model, proto->metadata_props, proto->n_metadata_props);
    importer->model->has_training_info = oc_has_training_info(proto);
    repair_ir_version(importer->model);
    note_repairs(importer);
    record_quirks(importer, proto);
    note_newer_opsets(importer->model);
    note_unknown_operators(importer->model);
    return validate(importer, proto);
}

oc_model *oc_import_model(oc_store *store, Onnx__ModelProto *proto, const char *path,
                          oc_audience audience, oc_error *error) {
    oc_model *model = oc_model_new(proto->ir_version);
    oc_model_hold(model, oc_shared_retain(&store->shared));
    oc_importer importer = {model, {store, path}, .error = error};
    importer.tensors.audience = audience;
    if (!import_model(&importer, proto)) {
        oc_model_free(model);
        return NULL;
    }
    oc_origin *origin = OC_NEW(&store->arena, oc_origin);
    *origin =
        (oc_origin){proto, importer.tensors.data_paths, importer.tensors.audience, &store->shared};
    /* Weights may move into the model file, whose permissions were not chosen for them. */
    origin->audience.binds_old_files = origin->audience.withheld != audience.withheld;
    model->source = origin;
    size_t packed = onnx__model_proto__get_packed_size(proto);
    model->bytes.counted = oc_model_counted_bytes(model);
    /* External data is not part of the message. */
    model->bytes.file = packed > model->bytes.counted ? packed : model->bytes.counted;
    return model;
}
