/* MakeDimDynamic: puts a name in place of a fixed size of the inputs, where the graph allows it.
 *
 *     Reshape(x[1,2,3], [1, 6])   ->   Reshape(x[batch,2,3], [-1, 6])      with axis 0
 *
 * As the batch, each sample gets what the original gives for it. Any other size is followed through
 * the graph, and what held it is rewritten. */
#include "onnxclean/naming.h"
#include "open_size/open_size.h"
#include "rebatch.h"

#include <inttypes.h>
#include <string.h>

/* Puts a -1 for the batch into a Reshape's target, if no other size needs it. */
static bool leave_batch_open(oc_new_sizes *edit) {
    bool can = oc_node_is(edit->node, "Reshape");
    for (int64_t i = 0; can && i < (int64_t)edit->sizes.count; i++)
        can = i == edit->place || edit->sizes.items[i] != -1;
    if (can)
        edit->sizes.items[edit->place] = -1;
    return can;
}

/* The sizes were planned for a batch of `planned`. */
static bool measure_batch(oc_opening *opening, const oc_new_sizes *edit, int64_t planned,
                          oc_dim name) {
    oc_dim *sizes = oc_scratch(opening->rewriter, edit->sizes.count, sizeof *sizes);
    for (size_t i = 0; i < edit->sizes.count; i++)
        sizes[i] = oc_dim_of(edit->sizes.items[i]);
    int64_t count = edit->sizes.items[edit->place];
    sizes[edit->place] =
        count > 0 ? oc_dim_mul(name, oc_dim_of(count / planned)) : oc_dim_of(count);
    oc_rewriter_move_to(opening->rewriter, edit->node);
    oc_value *list = oc_emit_sizes(opening, (int64_t)edit->sizes.count, sizes);
    if (!list)
        return oc_rewriter_fail(opening->rewriter, OC_ERROR_MODEL, "%s states the batch size",
                                oc_node_describe(edit->node));
    oc_node_set_input(edit->node, edit->input, list);
    return true;
}

static bool free_batch(oc_rewriter *rewriter, const oc_graph *graph, int64_t size, oc_dim name) {
    oc_batch batch;
    if (!oc_plan_batch(&batch, rewriter, graph, size, 2 * size))
        return false;
    oc_opening opening = oc_begin_opening(rewriter);
    for (oc_new_sizes *edit = batch.edits; edit; edit = edit->next)
        edit->suits_any_batch = edit->suits_any_batch || leave_batch_open(edit);
    oc_apply_batch(&batch, graph, name);
    oc_error ignored;
    (void)oc_model_infer(oc_rewriter_model(rewriter), &ignored);
    OC_FOR_GRAPH_INPUTS(input, graph) {
        oc_record_sizes(&opening, input);
        if (batch.axes[oc_value_id(input)] == 0)
            name = oc_size_now(input, 0);
    }
    /* The edits run from the last node to the first, so each measures for itself. */
    for (const oc_new_sizes *edit = batch.edits; edit; edit = edit->next) {
        for (oc_size_source *source = opening.sources; source; source = source->next)
            source->measured = NULL;
        if (!edit->suits_any_batch && !measure_batch(&opening, edit, 2 * size, name))
            return false;
    }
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

/* Marks the values that are computed from the resized inputs, and all those of the subgraphs that
 * read one. */
static void find_dependents(oc_opening *opening, int64_t axis, int64_t size) {
    oc_rewriter *rewriter = opening->rewriter;
    oc_graph *graph = oc_model_graph(oc_rewriter_model(rewriter));
    OC_FOR_GRAPH_INPUTS(input, graph)
        oc_history_of(opening, input)->depends = is_resized(rewriter, input, axis, size);
    OC_FOR_NODES(node, graph) {
        bool reads = false;
        for (oc_value **read = oc_reads_of(rewriter, node); *read; read++)
            reads |= oc_history_of(opening, *read)->depends;
        OC_FOR_OUTPUTS(output, node)
            oc_history_of(opening, output)->depends = reads;
    }
    for (oc_value **value = oc_list_values(rewriter, graph); *value; value++) {
        const oc_node *owner = NULL;
        for (const oc_graph *at = oc_value_graph(*value); at != graph; at = oc_node_graph(owner))
            owner = oc_graph_owner(at);
        for (size_t i = 0; owner && i < oc_node_output_count(owner); i++)
            if (oc_node_output(owner, i))
                oc_history_of(opening, *value)->depends =
                    oc_history_of(opening, oc_node_output(owner, i))->depends;
    }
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
static void forget_dependent_sizes(const oc_opening *opening) {
    oc_rewriter *rewriter = opening->rewriter;
    oc_model *model = oc_rewriter_model(rewriter);
    for (size_t i = 0; oc_model_root(model, i); i++)
        for (oc_value **value = oc_list_values(rewriter, oc_model_root(model, i)); *value; value++)
            if (oc_value_graph(*value) != oc_model_graph(model) ||
                (oc_history_of(opening, *value)->depends && !oc_value_is_input(*value)))
                forget_sizes(rewriter, *value);
}

static void resize(oc_model *model, oc_value *input, int64_t axis, oc_dim size, oc_dim *dims) {
    const oc_type *type = oc_value_declared_type(input);
    memcpy(dims, oc_type_dims(type), (size_t)oc_type_rank(type) * sizeof *dims);
    dims[axis] = size;
    oc_value_retype_input(input,
                          oc_tensor_type(model, oc_type_dtype(type), oc_type_rank(type), dims));
}

/* `model` is the rewriter's own or a clone of it. */
static void resize_inputs(const oc_opening *opening, oc_model *model, int64_t axis, oc_dim size) {
    const oc_graph *own = oc_model_graph(oc_rewriter_model(opening->rewriter));
    for (size_t i = 0; i < oc_graph_input_count(own); i++) {
        const oc_value_history *history = oc_history_of(opening, oc_graph_input(own, i));
        if (history->depends)
            resize(model, oc_graph_input(oc_model_graph(model), i), axis, size,
                   oc_scratch(opening->rewriter, (size_t)history->rank, sizeof(oc_dim)));
    }
}

static bool runs_at(const oc_opening *opening, int64_t axis, int64_t size, oc_error *error) {
    oc_model *trial = oc_model_clone(oc_rewriter_model(opening->rewriter));
    resize_inputs(opening, trial, axis, oc_dim_of(size));
    bool runs = oc_model_infer(trial, error);
    oc_model_free(trial);
    return runs;
}

static bool free_other_axis(oc_rewriter *rewriter, int64_t axis, int64_t size, oc_dim name) {
    oc_opening opening = oc_begin_opening(rewriter);
    opening.cuts_tables = oc_option_bool(rewriter, "cut_tables");
    find_dependents(&opening, axis, size);
    forget_dependent_sizes(&opening);
    resize_inputs(&opening, oc_rewriter_model(rewriter), axis, name);
    /* Nodes that hold the old size may fail until they are rewritten. */
    oc_error error, ignored;
    (void)oc_model_infer(oc_rewriter_model(rewriter), &ignored);
    if (!oc_follow_size(&opening))
        return false;
    if (!runs_at(&opening, axis, 2 * size, &error)) {
        if (!opening.is_bounded || size < 4 || !runs_at(&opening, axis, size / 2, &ignored))
            return oc_rewriter_fail(rewriter, OC_ERROR_MODEL,
                                    "the graph does not allow size %" PRId64 ": %s", 2 * size,
                                    error.message);
        if (!opening.cuts_tables)
            oc_note(rewriter, "the graph allows size %" PRId64 ", but not %" PRId64 ": %s",
                    size / 2, 2 * size, error.message);
    } else if (!runs_at(&opening, axis, size + 1, &error)) {
        oc_note(rewriter, "the graph allows size %" PRId64 ", but not every size: %s", 2 * size,
                error.message);
    }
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
    bool is_batch = axis == 0 && !oc_option_item(rewriter, "inputs", 0);
    if (!(is_batch ? free_batch(rewriter, graph, size, name)
                   : free_other_axis(rewriter, axis, size, name)))
        return;
    oc_rewriter_commit(rewriter);
    oc_declare_anew(rewriter);
}

static void check_options(oc_rewriter *rewriter) {
    const char *name = oc_option_item(rewriter, "name", 0);
    if (!name || !*name || oc_option_item(rewriter, "name", 1))
        oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "give the size one name, as in name=batch");
}

const oc_pass oc_make_dim_dynamic = {
    OC_PASS_ABI,
    "MakeDimDynamic",
    "Put a name in place of a fixed size of the inputs, where the graph allows it",
    (const oc_option[]){
        {"name", OC_OPTION_LIST, NULL, "the name of the size, such as batch"},
        {"axis", OC_OPTION_INT, "0", "the axis; 0 is the batch, unless inputs are named"},
        {"inputs", OC_OPTION_LIST, NULL,
         "which inputs; by default all that have the first one's size there"},
        {"cut_tables", OC_OPTION_BOOL, "false",
         "assert that constants along the axis have the same first entries at smaller sizes"},
        {0},
    },
    .run = run,
    .check_options = check_options,
};
