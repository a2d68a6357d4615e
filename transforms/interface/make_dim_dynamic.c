/* MakeDimDynamic: puts a name in place of a fixed size of the inputs, where the graph allows it.
 *
 *     Reshape(x[1,2,3], [1, 6])   ->   Reshape(x[batch,2,3], [-1, 6])      with axis 0
 *
 * On axis 0 each sample gets what the original gives for it. On another axis the nodes stay as they
 * are, so the outputs must follow the size by themselves. */
#include "onnxclean/naming.h"
#include "rebatch.h"

#include <inttypes.h>
#include <string.h>

/* Rewrites a list of sizes that has the batch in it, so that it suits every batch. */
static bool leave_batch_open(oc_batch *batch, oc_new_sizes *edit) {
    const oc_value *result = oc_node_output(edit->node, 0);
    int64_t *sizes = edit->sizes.items;
    bool can = oc_node_is(edit->node, "Reshape");
    for (int64_t i = 0; can && i < (int64_t)edit->sizes.count; i++)
        if (i != edit->place && sizes[i] == -1)
            can = oc_dim_is_number(oc_value_dim(result, i), &sizes[i]);
    if (!can)
        return oc_rewriter_fail(
            batch->rewriter, OC_ERROR_MODEL, "%s states the batch size%s",
            oc_node_describe(edit->node),
            oc_node_is(edit->node, "Resize") ? "; try NormalizeResize:sizes=scales first" : "");
    sizes[edit->place] = -1;
    return true;
}

static bool free_batch(oc_rewriter *rewriter, const oc_graph *graph, int64_t size, oc_dim name) {
    oc_batch batch;
    if (!oc_plan_batch(&batch, rewriter, graph, size, 2 * size))
        return false;
    for (oc_new_sizes *edit = batch.edits; edit; edit = edit->next)
        if (!edit->suits_any_batch && !leave_batch_open(&batch, edit))
            return false;
    oc_apply_batch(&batch, graph, name);
    return true;
}

static bool is_chosen(const oc_rewriter *rewriter, const oc_value *input, int64_t axis) {
    bool is_named = !oc_option_item(rewriter, "inputs", 0) ||
                    oc_option_lists(rewriter, "inputs", oc_value_name(input));
    return is_named && !oc_value_initializer(input) && oc_value_rank(input) > axis;
}

static bool is_resized(const oc_rewriter *rewriter, const oc_value *input, int64_t axis,
                       int64_t size) {
    return is_chosen(rewriter, input, axis) && oc_dim_is(oc_value_dim(input, axis), size);
}

/* By id, the values of the main graph that are computed from the resized inputs. */
static bool *find_dependents(oc_rewriter *rewriter, int64_t axis, int64_t size) {
    const oc_model *model = oc_rewriter_model(rewriter);
    const oc_graph *graph = oc_model_graph(model);
    bool *depends = oc_scratch(rewriter, oc_model_value_ids(model), sizeof *depends);
    OC_FOR_GRAPH_INPUTS(input, graph)
        depends[oc_value_id(input)] = is_resized(rewriter, input, axis, size);
    OC_FOR_NODES(node, graph) {
        bool reads = false;
        for (oc_value **read = oc_reads_of(rewriter, node); *read; read++)
            reads |= depends[oc_value_id(*read)];
        OC_FOR_OUTPUTS(output, node)
            depends[oc_value_id(output)] = reads;
    }
    return depends;
}

static void forget_sizes(oc_rewriter *rewriter, oc_value *value) {
    const oc_type *type = oc_value_declared_type(value);
    if (!type || oc_type_kind(type) != OC_KIND_TENSOR || oc_type_rank(type) <= 0 ||
        oc_value_initializer(value))
        return;
    oc_dim *dims = oc_scratch(rewriter, (size_t)oc_type_rank(type), sizeof *dims);
    for (int64_t axis = 0; axis < oc_type_rank(type); axis++)
        dims[axis] = oc_dim_unknown();
    oc_value_declare(value, oc_tensor_type(oc_rewriter_model(rewriter), oc_type_dtype(type),
                                           oc_type_rank(type), dims));
}

/* Where inference cannot follow the open size, as through a foreign node or a Loop, a declaration
 * would go on stating the old one. */
static void forget_dependent_sizes(oc_rewriter *rewriter, int64_t axis, int64_t size) {
    oc_model *model = oc_rewriter_model(rewriter);
    const bool *depends = find_dependents(rewriter, axis, size);
    for (size_t i = 0; oc_model_root(model, i); i++)
        for (oc_value **value = oc_list_values(rewriter, oc_model_root(model, i)); *value; value++)
            if (oc_value_graph(*value) != oc_model_graph(model) ||
                (depends[oc_value_id(*value)] && !oc_value_is_input(*value)))
                forget_sizes(rewriter, *value);
}

static void resize(oc_rewriter *rewriter, oc_model *model, int64_t axis, int64_t from, oc_dim to) {
    const oc_graph *graph = oc_model_graph(model);
    OC_FOR_GRAPH_INPUTS(input, graph) {
        if (!is_resized(rewriter, input, axis, from))
            continue;
        const oc_type *type = oc_value_declared_type(input);
        oc_dim *dims = oc_scratch(rewriter, (size_t)oc_type_rank(type), sizeof *dims);
        memcpy(dims, oc_type_dims(type), (size_t)oc_type_rank(type) * sizeof *dims);
        dims[axis] = to;
        oc_value_retype_input(input,
                              oc_tensor_type(model, oc_type_dtype(type), oc_type_rank(type), dims));
    }
}

static bool runs_at(oc_rewriter *rewriter, int64_t axis, int64_t from, int64_t to,
                    oc_error *error) {
    oc_model *trial = oc_model_clone(oc_rewriter_model(rewriter));
    (void)oc_model_infer(trial, error);
    resize(rewriter, trial, axis, from, oc_dim_of(to));
    bool runs = oc_model_infer(trial, error);
    oc_model_free(trial);
    return runs;
}

/* A Reshape with -1 would take any size, by moving the surplus to another axis. */
static void warn_of_moved_sizes(oc_rewriter *rewriter, const oc_graph *graph) {
    OC_FOR_NODES(node, graph) {
        const oc_value *input = oc_node_input(node, 0), *output = oc_node_output(node, 0);
        if (oc_node_is(node, "Reshape") && oc_value_constant(oc_node_input(node, 1)) &&
            oc_dim_is_number(oc_value_dim(input, 0), NULL) && oc_value_rank(output) > 1 &&
            !oc_dim_is_number(oc_value_dim(output, 0), NULL))
            oc_note(rewriter, "%s moves the open size to axis 0; check that this is meant",
                    oc_node_describe(node));
    }
}

static bool free_other_axis(oc_rewriter *rewriter, int64_t axis, int64_t size, oc_dim name) {
    forget_dependent_sizes(rewriter, axis, size);
    oc_error error;
    if (!runs_at(rewriter, axis, size, 2 * size, &error))
        return oc_rewriter_fail(rewriter, OC_ERROR_MODEL,
                                "the graph does not allow size %" PRId64 ": %s", 2 * size,
                                error.message);
    if (!runs_at(rewriter, axis, size, size + 1, &error))
        oc_note(rewriter, "the graph allows size %" PRId64 ", but not every size: %s", 2 * size,
                error.message);
    resize(rewriter, oc_rewriter_model(rewriter), axis, size, name);
    return true;
}

static const oc_value *first_chosen(oc_rewriter *rewriter, const oc_graph *graph, int64_t axis) {
    const char *name = NULL;
    for (size_t i = 0; (name = oc_option_item(rewriter, "inputs", i)); i++) {
        const oc_value *input = oc_graph_find_value(graph, name);
        if (!input || !oc_value_is_input(input) || !is_chosen(rewriter, input, axis))
            oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "there is no input '%s' with that axis%s",
                             name, input ? "" : oc_suggest_value(graph, name));
    }
    OC_FOR_GRAPH_INPUTS(input, graph)
        if (is_chosen(rewriter, input, axis))
            return input;
    oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "no input has an axis %" PRId64, axis);
    return NULL;
}

static void run(oc_rewriter *rewriter) {
    oc_model *model = oc_rewriter_model(rewriter);
    const oc_graph *graph = oc_model_graph(model);
    int64_t axis = oc_option_int(rewriter, "axis"), size = 0;
    const oc_value *first = first_chosen(rewriter, graph, axis);
    if (oc_rewriter_has_failed(rewriter))
        return;
    if (!oc_dim_is_number(oc_value_dim(first, axis), &size)) {
        oc_note(rewriter, "axis %" PRId64 " of input '%s' is open already, and stays as it is",
                axis, oc_value_name(first));
        return;
    }
    if (size > INT32_MAX) {
        oc_rewriter_fail(rewriter, OC_ERROR_LIMIT, "the size %" PRId64 " is too large", size);
        return;
    }
    oc_dim name = oc_dim_named(model, oc_option_item(rewriter, "name", 0));
    if (!(axis == 0 ? free_batch(rewriter, graph, size, name)
                    : free_other_axis(rewriter, axis, size, name)))
        return;
    oc_rewriter_commit(rewriter);
    oc_declare_anew(rewriter);
    if (axis != 0)
        warn_of_moved_sizes(rewriter, graph);
}

static void check_options(oc_rewriter *rewriter) {
    const char *name = oc_option_item(rewriter, "name", 0);
    if (!name || !*name || oc_option_item(rewriter, "name", 1))
        oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "give the size one name, as in name=batch");
    if (oc_option_int(rewriter, "axis") == 0 && oc_option_item(rewriter, "inputs", 0))
        oc_rewriter_fail(rewriter, OC_ERROR_USAGE,
                         "all inputs share the batch, so axis 0 takes no 'inputs'");
}

const oc_pass oc_make_dim_dynamic = {
    OC_PASS_ABI,
    "MakeDimDynamic",
    "Put a name in place of a fixed size of the inputs, where the graph allows it",
    (const oc_option[]){
        {"name", OC_OPTION_LIST, NULL, "the name of the size, such as batch"},
        {"axis", OC_OPTION_INT, "0", "the axis; 0 is the batch"},
        {"inputs", OC_OPTION_LIST, NULL,
         "which inputs; by default all that have the first one's size there"},
        {0},
    },
    .run = run,
    .check_options = check_options,
};
