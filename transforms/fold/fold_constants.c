/* FoldConstants: computes ahead of time what is the same in every run.
 *
 *     y = Add(x, Transpose(w))   ->   y = Add(x, w_transposed)
 *     Gather(Shape(x[N,3]), 1)   ->   3
 *
 * Growth is what a result takes, less what it makes unnecessary. A result that would grow the file
 * is held back while its readers are computed from it, since those may be small again. What is
 * still held at the end is folded if the limits allow, and otherwise the nodes stay. */
#include "onnxclean/execute.h"
#include "onnxclean/match.h"

#include <inttypes.h>

enum {
    NODE_BYTES = 64, /* about what a node takes in a file, so a fold that adds no more is free */
    NEGLIGIBLE_GROWTH = 1 << 10,
    SMALL_FILE = 100000,
    SMALL_FILE_GROWTH = 256 << 10,
    LARGEST_INTERMEDIATE = 64 << 20,
    MOST_HELD = 512 << 20,
    MOST_SHARERS = 64,
};

typedef struct {
    oc_datum *datum; /* computed, or a constant in the form the executor takes */
    int64_t savings; /* the bytes that become unnecessary once it has no reader */
    bool is_constant, is_needed;
} value_state;

typedef struct held_node {
    oc_node *node;
    int64_t growth;
    bool is_chosen;
    struct held_node *earlier;
} held_node;

typedef struct {
    oc_rewriter *rewriter;
    oc_executor *executor;
    oc_table *values;
    int64_t max_growth, held_bytes;
    int64_t room; /* what folds may still add */
    held_node *last_held;
} folder;

static int64_t room_in(oc_rewriter *rewriter, const oc_model *model) {
    int64_t size = (int64_t)oc_model_loaded_bytes(model);
    if (oc_option_is_set(rewriter, "max_growth"))
        return INT64_MAX / 2;
    return (size > SMALL_FILE ? size / 10 : SMALL_FILE_GROWTH) - oc_model_growth(model);
}

static value_state *state_of(const folder *f, const oc_value *value) {
    size_t id = oc_value_id(value);
    void **slot = oc_table_slot(f->values, &id, sizeof id);
    if (!*slot)
        *slot = oc_scratch(f->rewriter, 1, sizeof(value_state));
    return *slot;
}

static oc_value *used_output(const oc_node *node, size_t index) {
    oc_value *output = oc_node_output(node, index);
    return output && oc_value_use_count(output) > 0 ? output : NULL;
}

static bool is_only_arithmetic_operand(const oc_value *value) {
    static const char *const arithmetic[] = {"Add", "Div", "Mul", "Sub", NULL};
    OC_FOR_USES(use, value)
        if (!oc_node_is_any(oc_use_node(use), arithmetic))
            return false;
    return true;
}

static bool is_kept_quantizer(const folder *f, const oc_node *node) {
    return oc_option_bool(f->rewriter, "keep_quantizers") && oc_node_is_quantizer(node) &&
           !(oc_option_bool(f->rewriter, "quantized_operands") && used_output(node, 0) &&
             is_only_arithmetic_operand(used_output(node, 0)));
}

static bool may_run(const folder *f, const oc_node *node) {
    return !oc_node_is_kept(node) && oc_node_is_deterministic(node) && !is_kept_quantizer(f, node);
}

/* Marks the values that could be computed, so that a node can tell whether its readers will be. */
static void mark_constants(const folder *f, const oc_model *model) {
    OC_FOR_ALL_NODES(node, model) {
        bool is_constant = true;
        for (oc_value **read = oc_reads_of(f->rewriter, node); is_constant && *read; read++)
            is_constant = oc_value_constant(*read) || state_of(f, *read)->is_constant;
        OC_FOR_OUTPUTS(output, node)
            if (is_constant)
                state_of(f, output)->is_constant = may_run(f, node);
    }
}

static size_t constant_readers(const folder *f, const oc_value *value) {
    size_t count = 0;
    OC_FOR_USES(use, value) {
        const oc_value *result = oc_use_node(use) ? oc_node_output(oc_use_node(use), 0) : NULL;
        count += result && state_of(f, result)->is_constant;
    }
    return count;
}

/* One reader's share of what goes away with `value`, which is nothing if another reader stays. */
static int64_t share_of_savings(const folder *f, const oc_value *value) {
    size_t uses = oc_value_use_count(value);
    if (oc_value_is_sparse(value) || uses > MOST_SHARERS ||
        (uses > 1 && constant_readers(f, value) < uses))
        return 0;
    const oc_tensor *stored = oc_value_initializer(value);
    return (stored ? (int64_t)oc_tensor_bytes(stored) : state_of(f, value)->savings) /
           (int64_t)uses;
}

static int64_t savings_of(const folder *f, const oc_node *node) {
    if (oc_node_is(node, "Constant") && !oc_node_attr(node, "sparse_value"))
        return INT64_MAX / 2; /* it only moves */
    int64_t savings = 0;
    for (oc_value **read = oc_reads_of(f->rewriter, node); *read; read++)
        savings += share_of_savings(f, *read);
    return savings;
}

/* NULL for a sequence or the like, which no initializer can hold. */
static const oc_tensor *result_of(const folder *f, const oc_value *value) {
    const oc_datum *datum = oc_value_constant(value) ? NULL : state_of(f, value)->datum;
    return datum ? oc_datum_tensor(datum) : oc_value_constant(value);
}

/* The bytes of its used outputs, or -1 unless each has a result. */
static int64_t result_bytes(const folder *f, const oc_node *node) {
    int64_t bytes = 0;
    for (size_t i = 0; i < oc_node_output_count(node); i++) {
        if (used_output(node, i) && !result_of(f, used_output(node, i)))
            return -1;
        if (used_output(node, i))
            bytes += (int64_t)oc_tensor_bytes(result_of(f, used_output(node, i)));
    }
    return bytes;
}

static void forget(const folder *f, const oc_value *value) {
    oc_datum_release(state_of(f, value)->datum);
    state_of(f, value)->datum = NULL;
}

static void forget_outputs(const folder *f, const oc_node *node) {
    OC_FOR_OUTPUTS(output, node)
        forget(f, output);
}

static oc_datum *lend(void *context, const oc_value *value) {
    value_state *state = state_of(context, value);
    if (!state->datum && oc_value_constant(value))
        state->datum = oc_datum_new_tensor(oc_value_constant(value));
    return state->datum;
}

/* Room for an intermediate, and for the widest type that the inputs could be cast to. */
static size_t size_limit(const folder *f, oc_value **reads) {
    size_t limit = (size_t)f->max_growth + NEGLIGIBLE_GROWTH;
    for (oc_value **read = reads; *read; read++)
        if (result_of(f, *read))
            limit += 8 * oc_tensor_bytes(result_of(f, *read));
    return f->held_bytes < MOST_HELD ? limit + LARGEST_INTERMEDIATE : limit;
}

static bool is_too_large_to_try(const folder *f, const oc_node *node, int64_t savings) {
    const oc_value *output = oc_node_output(node, 0);
    if (!output || oc_value_use_count(output) == 0 || constant_readers(f, output) > 0)
        return false;
    oc_dim count = oc_dim_product(oc_type_dims(oc_value_type(output)), oc_value_rank(output));
    oc_dim bits = oc_dim_mul(count, oc_dim_of(oc_dtype_bits(oc_value_dtype(output))));
    oc_dim growth = oc_dim_sub(oc_dim_floor_div(bits, oc_dim_of(8)), oc_dim_of(savings));
    return oc_value_dtype(output) != OC_STRING && oc_dim_less(oc_dim_of(f->max_growth), growth);
}

static bool compute(folder *f, const oc_node *node) {
    oc_value **reads = oc_reads_of(f->rewriter, node);
    for (oc_value **read = reads; *read; read++)
        if (!oc_value_constant(*read) && !state_of(f, *read)->datum)
            return false;
    if (!may_run(f, node))
        return oc_decline(f->rewriter, "it is random, a quantizer, or an unknown operator");
    if (is_too_large_to_try(f, node, savings_of(f, node)))
        return oc_decline(f->rewriter, "its result would add more than max_growth");

    oc_error error;
    oc_datum **results = oc_scratch(f->rewriter, oc_node_output_count(node), sizeof(oc_datum *));
    oc_executor_set_tensor_limit(f->executor, size_limit(f, reads));
    bool ok = oc_execute_node(f->executor, node, lend, f, results, &error);
    for (oc_value **read = reads; *read; read++)
        if (oc_value_constant(*read))
            forget(f, *read);
    if (!ok)
        return oc_decline(f->rewriter, "%s", error.message);
    for (size_t i = 0; i < oc_node_output_count(node); i++)
        if (results[i])
            state_of(f, oc_node_output(node, i))->datum = results[i];
    return true;
}

static bool replace_with_results(folder *f, oc_node *node, int64_t growth) {
    bool replaced = false;
    if (!oc_node_is(node, "Constant") && (growth < 0 || growth > NODE_BYTES)) {
        oc_model_add_growth(oc_rewriter_model(f->rewriter), growth);
        f->room -= growth;
    }
    for (size_t i = 0; i < oc_node_output_count(node); i++) {
        oc_value *output = used_output(node, i);
        if (output)
            replaced |= oc_replace(f->rewriter, output,
                                   oc_constant(f->rewriter, "folded", result_of(f, output)));
    }
    forget_outputs(f, node);
    return oc_remove_unused_node(f->rewriter, node) || replaced;
}

static void hold(folder *f, oc_node *node, int64_t bytes, int64_t savings) {
    OC_FOR_OUTPUTS(output, node) {
        state_of(f, output)->savings = savings / (int64_t)oc_node_output_count(node);
        lend(f, output);
    }
    held_node *held = oc_scratch(f->rewriter, 1, sizeof *held);
    *held = (held_node){node, bytes < 0 ? INT64_MAX : bytes - savings, false, f->last_held};
    f->last_held = held;
    f->held_bytes += bytes < 0 ? 0 : bytes;
}

static bool is_held(const folder *f, const oc_node *node) {
    OC_FOR_OUTPUTS(output, node)
        if (state_of(f, output)->datum)
            return true;
    return false;
}

static bool holds(const oc_tensor *integers, int64_t number) {
    for (int64_t i = 0; i < oc_tensor_count(integers); i++)
        if (oc_tensor_int(integers, i) == number)
            return true;
    return false;
}

/* onnxruntime refuses to load a node whose stored operands are invalid, even one that never runs,
 * and even a Reshape with allowzero to both 0 and -1, which it does run if that is computed. */
static bool would_stop_loading(const oc_value *value) {
    const oc_tensor *tensor = value ? oc_value_constant(value) : NULL;
    for (const oc_use *use = tensor ? oc_value_first_use(value) : NULL; use;
         use = oc_use_next(use)) {
        const oc_node *reader = oc_use_node(use);
        if (oc_node_always_fails(reader) && oc_graph_owner(oc_node_graph(reader)))
            return true;
        if (oc_node_is(reader, "Reshape") && oc_use_index(use) == 1 &&
            oc_node_int(reader, "allowzero", 0) && holds(tensor, 0) && holds(tensor, -1))
            return true;
    }
    return false;
}

static bool fold(oc_rewriter *rewriter, oc_node *node) {
    folder *f = oc_rewriter_state(rewriter);
    /* A function has no initializers, so there a Constant is as folded as can be. */
    if ((oc_node_is(node, "Constant") && oc_graph_is_function(oc_node_graph(node))) ||
        is_held(f, node) ||
        (oc_node_input_count(node) > 0 && would_stop_loading(oc_node_output(node, 0))))
        return false;
    if (result_bytes(f, node) <= 0 && !compute(f, node) && result_bytes(f, node) < 0)
        return false;

    int64_t bytes = result_bytes(f, node);
    int64_t savings = savings_of(f, node);
    int64_t at_once = f->max_growth < NEGLIGIBLE_GROWTH ? f->max_growth : NEGLIGIBLE_GROWTH;
    int64_t growth = bytes - savings;
    if (bytes >= 0 && growth <= at_once && (growth <= NODE_BYTES || growth <= f->room))
        return replace_with_results(f, node, growth);
    hold(f, node, bytes, savings);
    return false;
}

static bool is_needed(const folder *f, const oc_node *node) {
    OC_FOR_OUTPUTS(output, node)
        OC_FOR_USES(use, output)
            if (state_of(f, output)->is_needed || !oc_use_node(use) ||
                !is_held(f, oc_use_node(use)))
                return true;
    return false;
}

/* Readers come first. Where one is too large and stays, what it reads is needed in turn. */
static int64_t choose_held(const folder *f) {
    int64_t total = 0;
    for (held_node *held = f->last_held; held; held = held->earlier) {
        if (oc_node_is_removed(held->node) || !is_needed(f, held->node))
            continue;
        held->is_chosen = held->growth <= f->max_growth;
        total += held->is_chosen ? held->growth : 0;
        for (oc_value **read = oc_reads_of(f->rewriter, held->node); *read; read++)
            state_of(f, *read)->is_needed |= !held->is_chosen;
    }
    return total;
}

/* All or none, since a budget spent bit by bit would be there again for the next run. */
static void settle_held(folder *f) {
    int64_t total = choose_held(f);
    bool fits = total <= 0 || total <= f->room;
    if (!fits)
        oc_decline(f->rewriter,
                   "leaves folds that would add %" PRId64
                   " bytes in all; set max_growth to make them",
                   total);
    for (const held_node *held = f->last_held; held; held = held->earlier) {
        if (fits && held->is_chosen && !oc_node_is_removed(held->node)) {
            oc_rewriter_move_to(f->rewriter, held->node);
            replace_with_results(f, held->node, held->growth);
            oc_rewriter_commit(f->rewriter);
        }
        forget_outputs(f, held->node);
    }
}

static void run(oc_rewriter *rewriter) {
    oc_model *model = oc_rewriter_model(rewriter);
    folder f = {rewriter, oc_executor_new_for_folding(model), oc_table_new(rewriter),
                oc_option_int(rewriter, "max_growth"), .room = room_in(rewriter, model)};
    if (f.max_growth > INT64_MAX / 2)
        f.max_growth = INT64_MAX / 2;
    oc_executor_set_loop_budget(f.executor, oc_option_int(rewriter, "loop_budget"));
    if (oc_option_int(rewriter, "work_budget") > 0)
        oc_executor_set_work_budget(f.executor, oc_option_int(rewriter, "work_budget"));
    mark_constants(&f, model);
    oc_apply_rules(rewriter, (const oc_rule[]){{"*", fold}, {0}}, 0, &f);
    settle_held(&f);
    oc_executor_free(f.executor);
}

const oc_pass oc_fold_constants = {
    OC_PASS_ABI,
    "FoldConstants",
    "Compute ahead of time what is the same in every run",
    (const oc_option[]){
        {"max_growth", OC_OPTION_INT, "1000000",
         "the bytes a fold may add; unless set, all may add a tenth, or 256 KiB to a file under "
         "100 kB"},
        {"keep_quantizers", OC_OPTION_BOOL, "true", "leave nodes that quantize or dequantize"},
        {"quantized_operands", OC_OPTION_BOOL, "false",
         "even so, fold those that only Add, Sub, Mul and Div read, such as that of a bias"},
        {"loop_budget", OC_OPTION_INT, "100000", "the most Loop iterations in a fold"},
        {"work_budget", OC_OPTION_INT, "0",
         "the units of work that all folds may take; 0 is 2^31 and 256 for each byte of weights"},
        {0},
    },
    .run = run,
};
