/* ConvertToFloat16: stores and computes in 16 bits what can bear it. This approximates.
 *
 *     y = Relu(Conv(x, w))   ->   y = Cast<float>(Relu(Conv(Cast<float16>(x), w: float16)))
 *
 * Each node of the mix is rebuilt between Casts, and the next one looks through the Cast back. */
#include "mix.h"
#include "onnxclean/emit.h"
#include "onnxclean/seen.h"

enum { FIRST_WITH_BFLOAT16 = 13 };

typedef struct {
    oc_mix mix;
    oc_seen copies; /* by value and type */
    bool *is_done;  /* by node id */
    size_t computing, storing, hindered[OC_HINDRANCES];
} conversion;

static oc_value *find_copy(conversion *c, const oc_node *reader, const oc_value *value,
                           oc_dtype dtype) {
    oc_key_begin(&c->copies);
    oc_key_add_int(&c->copies, (int64_t)oc_value_id(value));
    oc_key_add_int(&c->copies, dtype);
    return oc_seen_find(&c->copies, oc_node_graph(reader));
}

/* The reader, or the node that holds it in the value's own graph. */
static oc_node *reader_beside(oc_node *reader, const oc_value *value) {
    while (oc_node_graph(reader) != oc_value_graph(value))
        reader = oc_graph_owner(oc_node_graph(reader));
    return reader;
}

/* A narrow copy of a weight that is still needed in float would only make the model larger. */
static bool is_needed_wide(const conversion *c, const oc_value *weight) {
    OC_FOR_USES(use, weight) {
        const oc_node *reader = oc_use_node(use);
        if (!reader ||
            (oc_node_id(reader) < c->mix.node_ids && !c->mix.nodes[oc_node_id(reader)].narrowing))
            return oc_is_storable(&c->mix, weight);
    }
    return false;
}

/* A weight's copy goes where the weight is, so that all branches share it. */
static oc_value *copy_as(conversion *c, oc_node *reader, oc_value *value, oc_dtype dtype) {
    oc_rewriter *rewriter = c->mix.rewriter;
    oc_value *copy = find_copy(c, reader, value, dtype);
    if (copy)
        return copy;
    const oc_tensor *constant = oc_value_constant(value);
    if (!constant && oc_value_initializer(value))
        oc_note(rewriter, "weights that are also inputs are still stored in float; "
                          "run RemoveStaticGraphInputs first");
    oc_rewriter_move_to(rewriter, constant ? reader_beside(reader, value) : reader);
    if (constant && dtype != OC_FLOAT && !is_needed_wide(c, value)) {
        oc_error error;
        oc_tensor *narrow = oc_tensor_new_converted(constant, dtype, &error);
        copy = oc_adopt_constant(rewriter, "half", narrow, &error);
    } else {
        copy = oc_cast_to(rewriter, value, dtype);
    }
    oc_rewriter_move_to(rewriter, reader);
    oc_seen_put(&c->copies, copy);
    return copy;
}

static bool store_narrow(conversion *c, oc_node *node) {
    bool changes = false;
    for (size_t i = 0; i < oc_node_input_count(node); i++) {
        oc_value *weight = oc_node_input(node, i);
        if (!oc_is_storable(&c->mix, weight) || is_needed_wide(c, weight))
            continue;
        oc_value *narrow = copy_as(c, node, weight, c->mix.dtype);
        oc_node_set_input(node, i, copy_as(c, node, narrow, OC_FLOAT));
        changes = true;
    }
    c->storing += changes;
    return changes;
}

static bool compute_narrow(conversion *c, oc_node *node) {
    oc_rewriter *rewriter = c->mix.rewriter;
    oc_value **operands = oc_inputs_of(rewriter, node);
    for (size_t i = 0; i < oc_node_input_count(node); i++) {
        oc_value *source = oc_narrow_source(&c->mix, operands[i]);
        if (oc_is_float32(operands[i]))
            operands[i] = source ? source : copy_as(c, node, operands[i], c->mix.dtype);
    }
    oc_node *copy = oc_emit_like(rewriter, node, operands, 1);
    oc_value *result = oc_result(rewriter, copy);
    oc_error error;
    bool is_replaced =
        oc_node_validate(copy, &error)
            ? oc_replace_result(rewriter, node, oc_cast_to(rewriter, result, OC_FLOAT))
            : oc_decline(rewriter, "%s", error.message);
    c->computing += is_replaced;
    c->hindered[OC_HINDERED_BY_OPERATOR] += !is_replaced;
    return is_replaced;
}

static bool convert(oc_rewriter *rewriter, oc_node *node) {
    conversion *c = oc_rewriter_state(rewriter);
    size_t id = oc_node_id(node);
    if (id >= c->mix.node_ids || c->is_done[id] || !c->mix.nodes[id].is_wanted)
        return false;
    c->is_done[id] = true;
    const oc_mix_node *chosen = &c->mix.nodes[id];
    if (chosen->hindrance) {
        c->hindered[chosen->hindrance]++;
        oc_decline(rewriter, "%s", chosen->detail);
    }
    return chosen->narrowing &&
           (chosen->narrowing == OC_STORES_NARROW ? store_narrow : compute_narrow)(c, node);
}

static void report_what_stayed(const conversion *c) {
    static const char *const causes[OC_HINDRANCES] = {
        [OC_HINDERED_BY_USER] = "as asked",
        [OC_HINDERED_BY_OPERATOR] = "for the operator",
        [OC_HINDERED_BY_POSITIONS] = "for positions, sizes or angles",
        [OC_HINDERED_BY_RANGE] = "for the range of a value",
        [OC_HINDERED_BY_ERROR] = "for the error in the outputs",
        [OC_HINDERED_UNMEASURED] = "that no sample reaches",
    };
    const char *list = "";
    for (int i = 0; i < OC_HINDRANCES; i++)
        if (c->hindered[i])
            list = oc_scratch_format(c->mix.rewriter, "%s%s%zu %s", list, *list ? ", " : "",
                                     c->hindered[i], causes[i]);
    if (*list)
        oc_note(c->mix.rewriter, "nodes that stay in float: %s; -v names each", list);
}

static void report_what_changed(const conversion *c) {
    const oc_mix *mix = &c->mix;
    const char *type = oc_dtype_name(mix->dtype);
    if (c->storing)
        oc_note(mix->rewriter, "%zu node%s in float, on weights that are stored in %s", c->storing,
                c->storing == 1 ? " computes" : "s compute", type);
    if (c->computing)
        oc_note(mix->rewriter, "%zu node%s in %s%s", c->computing,
                c->computing == 1 ? " now computes" : "s now compute", type,
                mix->dtype == OC_FLOAT16 ? ", where a value past 65504 overflows" : "");
    if (c->storing || c->computing)
        oc_note(mix->rewriter, "results are approximate; the mix was %s",
                !mix->samples       ? "not measured on any data"
                : mix->has_own_data ? "measured on your data"
                                    : "measured on made-up data, so give your own with --data");
}

static oc_mix new_mix(oc_rewriter *rewriter) {
    const double bfloat16_rtol = 0.04;
    const oc_model *model = oc_rewriter_model(rewriter);
    bool is_bfloat16 = oc_option_choice(rewriter, "type") == 1;
    return (oc_mix){
        rewriter,
        is_bfloat16 ? OC_BFLOAT16 : OC_FLOAT16,
        is_bfloat16 && !oc_option_is_set(rewriter, "rtol") ? bfloat16_rtol
                                                           : oc_option_real(rewriter, "rtol"),
        oc_option_real(rewriter, "atol"),
        oc_option_bool(rewriter, "weights_only") ||
            (is_bfloat16 && oc_option_bool(rewriter, "keep_loadable")),
        oc_model_node_ids(model),
        oc_scratch(rewriter, oc_model_node_ids(model), sizeof(oc_mix_node)),
        oc_scratch(rewriter, oc_model_value_ids(model), sizeof(oc_mix_value)),
    };
}

static void run(oc_rewriter *rewriter) {
    oc_model *model = oc_rewriter_model(rewriter);
    const oc_graph *graph = oc_model_graph(model);
    conversion c = {new_mix(rewriter),
                    {rewriter, oc_table_new(rewriter)},
                    oc_scratch(rewriter, oc_model_node_ids(model), sizeof(bool))};
    if (c.mix.dtype == OC_BFLOAT16 && oc_graph_opset(graph, "") < FIRST_WITH_BFLOAT16) {
        oc_rewriter_fail(rewriter, OC_ERROR_UNSUPPORTED,
                         "bfloat16 needs opset 13; run UpgradeOpset first");
        return;
    }
    if (c.mix.stores_only && !oc_option_bool(rewriter, "weights_only"))
        oc_note(rewriter, "onnxruntime loads no layers in bfloat16 on a CPU, so only weights are "
                          "converted; keep_loadable=false converts the nodes too");
    oc_value **outputs = oc_scratch(rewriter, oc_graph_output_count(graph), sizeof(oc_value *));
    for (size_t i = 0; i < oc_graph_output_count(graph); i++)
        outputs[i] = oc_graph_output(graph, i);

    oc_trace_origins(&c.mix);
    oc_choose_mix(&c.mix, oc_option_bool(rewriter, "measure"));
    unsigned flags = OC_OFFER_KEPT | OC_OFFER_REFERENCES |
                     (oc_option_bool(rewriter, "keep_loadable") ? 0 : OC_OFFER_BETWEEN_OPSETS);
    oc_apply_rules(rewriter, (const oc_rule[]){{"*", convert}, {0}}, flags, &c);
    if (oc_rewriter_has_failed(rewriter))
        return;
    size_t ports = oc_option_bool(rewriter, "interface") ? oc_narrow_interface(&c.mix, outputs) : 0;
    if (c.computing || c.storing || ports)
        oc_model_record_precision(model, c.mix.dtype, c.mix.rtol, c.mix.atol);
    report_what_changed(&c);
    report_what_stayed(&c);
}

static void check_options(oc_rewriter *rewriter) {
    if (oc_option_real(rewriter, "rtol") < 0 || oc_option_real(rewriter, "atol") < 0)
        oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "a tolerance cannot be negative");
}

const oc_pass oc_convert_to_float16 = {
    OC_PASS_ABI,
    "ConvertToFloat16",
    "Store and compute in float16 what is measured to bear it; this approximates",
    (const oc_option[]){
        {"keep_operators", OC_OPTION_OPERATORS, NULL, "operators that stay in float"},
        {"rtol", OC_OPTION_REAL, "0.01",
         "the relative tolerance at which the result is verified; 0.04 for bfloat16"},
        {"atol", OC_OPTION_REAL, "0.01", "the absolute one"},
        {"type", OC_OPTION_CHOICE, "float16", "the narrow type",
         (const char *const[]){"float16", "bfloat16", NULL}},
        {"interface", OC_OPTION_BOOL, "false", "convert the inputs and outputs too"},
        {"weights_only", OC_OPTION_BOOL, "false",
         "store the weights narrow, behind a Cast, and compute in float"},
        {"measure", OC_OPTION_BOOL, "true", "run the model to find what has to stay in float"},
        {"keep_loadable", OC_OPTION_BOOL, "true",
         "make no node that onnxruntime cannot load on a CPU"},
        {0},
    },
    .run = run,
    .check_options = check_options,
};
