/* ConvertTypes gives the values of one element type another, inputs and outputs too.
 * DoubleToSingleFloat does so for double, and leaves none.
 *
 *     y: int64 = ArgMax(Gather(w, ids: int64))
 *         ->   y: int32 = Cast<to = int32>(ArgMax(Gather(w, ids: int32)))
 *
 * type_plan.c decides what stays. A Cast goes wherever that meets what is converted. */
#include "type_plan.h"

#include "onnxclean/naming.h"

#include <inttypes.h>

enum { FIRST_WITH_NUMBERED_TYPES = 6, USUAL_OPSET = 13 };

typedef struct {
    oc_type_plan plan;
    oc_table *stand_ins; /* by value, graph and whether it is a bound */
    size_t casts;
    bool changes;
} conversion;

static void refuse_number(const oc_type_plan *plan, const oc_value *value, const char *number) {
    bool halves = plan->from == OC_FLOAT && plan->to == OC_FLOAT16;
    oc_rewriter_fail(plan->rewriter, OC_ERROR_MODEL, "'%s' holds %s, which does not fit %s%s",
                     oc_value_name(value), number, oc_dtype_name(plan->to),
                     halves ? "; use ConvertToFloat16, which keeps it in float" : "");
}

static void refuse_element(const oc_type_plan *plan, const oc_value *value, const oc_tensor *tensor,
                           int64_t index) {
    double real = oc_tensor_real(tensor, index);
    refuse_number(plan, value,
                  oc_tensor_dtype(tensor) == OC_INT64
                      ? oc_scratch_format(plan->rewriter, "%" PRId64, oc_tensor_int(tensor, index))
                      : oc_scratch_format(plan->rewriter,
                                          oc_vanishes(real, plan->to) ? "%g" : "%.10g", real));
}

static oc_tensor *checked(const oc_type_plan *plan, oc_tensor *tensor) {
    if (!tensor)
        oc_rewriter_fail(plan->rewriter, OC_ERROR_LIMIT,
                         "there is no memory to convert a constant");
    return tensor;
}

/* NULL if the pass has failed. */
static oc_tensor *converted(const oc_type_plan *plan, const oc_value *value,
                            const oc_tensor *tensor) {
    int64_t misfit = oc_first_misfit(tensor, plan->to);
    if (misfit >= 0 && !plan->spares_nothing) {
        refuse_element(plan, value, tensor, misfit);
        return NULL;
    }
    if (misfit >= 0 && !oc_vanishes(oc_tensor_real(tensor, misfit), plan->to))
        oc_note(plan->rewriter, "a constant is too large for %s, and has become infinite",
                oc_dtype_name(plan->to));
    return checked(plan, oc_tensor_new_converted(tensor, plan->to, &(oc_error){0}));
}

/* onnxruntime reads the largest integer as "to the end" even with a negative step, so no other
 * number becomes that. */
static oc_tensor *clamped(const oc_type_plan *plan, const oc_tensor *bounds) {
    int32_t *numbers = oc_scratch(plan->rewriter, (size_t)oc_tensor_count(bounds), sizeof *numbers);
    for (int64_t i = 0; i < oc_tensor_count(bounds); i++) {
        int64_t bound = oc_tensor_int(bounds, i);
        numbers[i] = bound > INT32_MAX   ? INT32_MAX - (bound != INT64_MAX)
                     : bound < INT32_MIN ? INT32_MIN
                                         : (int32_t)bound;
    }
    return checked(plan, oc_tensor_new(OC_INT32, oc_tensor_rank(bounds), oc_tensor_dims(bounds),
                                       numbers, &(oc_error){0}));
}

static const oc_type *with_dtype(oc_model *model, const oc_type *type, oc_dtype dtype) {
    return oc_tensor_type(model, dtype, oc_type_rank(type), oc_type_dims(type));
}

static oc_value *new_constant(const oc_type_plan *plan, const oc_read *read, bool is_bound) {
    const oc_tensor *old = oc_value_constant(read->value);
    oc_tensor *tensor = oc_read_stays(read) ? oc_tensor_retain(old)
                        : is_bound          ? clamped(plan, old)
                                            : converted(plan, read->value, old);
    if (!tensor)
        return NULL;
    oc_rewriter_move_to(plan->rewriter, read->node);
    oc_value *constant =
        oc_constant(plan->rewriter, oc_dtype_name(oc_tensor_dtype(tensor)), tensor);
    oc_tensor_release(tensor);
    return constant;
}

static oc_value *new_cast(conversion *c, const oc_read *read) {
    const oc_type_plan *plan = &c->plan;
    const oc_tensor *constant = oc_value_constant(read->value);
    int64_t misfit = constant && !oc_read_stays(read) ? oc_first_misfit(constant, plan->to) : -1;
    if (misfit >= 0)
        refuse_element(plan, read->value, constant, misfit);
    else if (oc_type_kind(oc_value_type(read->value)) != OC_KIND_TENSOR)
        oc_rewriter_fail(plan->rewriter, OC_ERROR_MODEL,
                         "'%s' is needed as %s and as %s, and only a tensor can be cast",
                         oc_value_name(read->value), oc_dtype_name(plan->from),
                         oc_dtype_name(plan->to));
    if (oc_rewriter_has_failed(plan->rewriter))
        return NULL;
    /* A model of ai.onnx.ml alone has no opset for a Cast yet. */
    if (!oc_graph_opset(read->graph, ""))
        oc_graph_set_opset(oc_graph_root(read->graph), "", USUAL_OPSET);
    oc_node *cast = oc_graph_add_node(read->graph, read->node, "", "Cast", 1, &read->value, 1);
    if (oc_node_version(cast) < FIRST_WITH_NUMBERED_TYPES)
        oc_rewriter_fail(plan->rewriter, OC_ERROR_MODEL,
                         "a Cast needs opset 6; run UpgradeOpset first");
    oc_node_set_int(cast, "to", oc_read_stays(read) ? plan->from : plan->to);
    c->casts++;
    return oc_node_output(cast, 0);
}

static void redirect_output(const oc_type_plan *plan, const oc_read *read, oc_value *cast) {
    oc_model *model = oc_graph_model(read->graph);
    const oc_type *declared = oc_value_declared_type(read->value);
    oc_dtype dtype = oc_read_stays(read) ? plan->from : plan->to;
    if (read->graph != oc_model_graph(model)) {
        oc_graph_set_output(read->graph, read->index, cast);
        oc_value_declare(cast, declared ? with_dtype(model, declared, dtype) : NULL);
    } else if (oc_graph_output(read->graph, read->index) != cast) {
        oc_value_hand_over_output(read->value, cast);
        oc_value_convert_output(cast, dtype);
        /* The declaration may be stale, so it is repeated only where nothing else tells the type.
         */
        const oc_node *maker = oc_value_producer(read->value);
        if (maker && oc_node_version(maker))
            oc_value_declare(read->value, NULL);
    }
}

static void adapt_read(conversion *c, const oc_read *read) {
    const oc_type_plan *plan = &c->plan;
    if (oc_read_stays(read) == oc_value_stays(plan, read->value))
        return;
    bool is_copied = read->node && oc_value_constant(read->value);
    bool is_bound =
        is_copied && plan->from == OC_INT64 && plan->to == OC_INT32 && oc_reads_a_bound(plan, read);
    uintptr_t key[] = {(uintptr_t)read->value, (uintptr_t)read->graph, is_copied + is_bound};
    oc_value *stand_in = *oc_table_slot(c->stand_ins, key, sizeof key);
    if (!stand_in)
        stand_in = is_copied ? new_constant(plan, read, is_bound) : new_cast(c, read);
    if (!stand_in)
        return;
    *oc_table_slot(c->stand_ins, key, sizeof key) = stand_in;
    if (read->node)
        oc_node_set_input(read->node, read->index, stand_in);
    else
        redirect_output(plan, read, stand_in);
    c->changes = true;
}

/* What a Constant or a ConstantOfShape is made of, whichever attribute holds it. Else NULL. */
static oc_tensor *contents_of(const oc_node *node) {
    const oc_attr *attr = oc_node_attr_count(node) ? oc_node_attr_at(node, 0) : NULL;
    oc_error error;
    if (!oc_node_takes(node, "value") ||
        oc_node_input_count(node) > oc_node_is(node, "ConstantOfShape") ||
        oc_node_has_reference(node))
        return NULL;
    if (!attr)
        return oc_tensor_new(OC_FLOAT, 1, (int64_t[]){1}, NULL, &error);
    if (oc_attr_tensor(attr, 0))
        return oc_tensor_retain(oc_attr_tensor(attr, 0));
    const oc_tensor *constant = oc_value_constant(oc_node_output(node, 0));
    return constant ? oc_tensor_retain(constant) : NULL;
}

static void convert_attributes(conversion *c, oc_node *node) {
    const oc_type_plan *plan = &c->plan;
    const oc_value *result = oc_node_output(node, 0);
    if (!result || !oc_node_version(node) || oc_node_is_kept(node) || oc_value_stays(plan, result))
        return;
    /* Before opset 11, an epsilon can be an attribute. */
    double lowest = oc_node_is(node, "Clip") ? oc_node_float(node, "min", 0) : 0;
    if (oc_value_dtype(result) == plan->from && oc_vanishes(lowest, plan->to))
        refuse_number(plan, result, oc_scratch_format(plan->rewriter, "%g", lowest));
    const char *naming = oc_type_attribute(node);
    bool is_by_default = naming && !oc_node_attr(node, naming) && !oc_type_giver(node) &&
                         oc_type_holds(oc_value_type(result), plan->from);
    if (is_by_default || (naming && oc_node_int(node, naming, 0) == plan->from)) {
        oc_node_set_int(node, naming, plan->to);
        c->changes = true;
    }
    oc_tensor *old = contents_of(node);
    oc_tensor *tensor =
        old && oc_tensor_dtype(old) == plan->from ? converted(plan, result, old) : NULL;
    if (tensor) {
        if (!oc_node_attr(node, "value") && oc_node_attr_count(node))
            oc_node_remove_attr(node, oc_attr_name(oc_node_attr_at(node, 0)));
        oc_node_set_tensor(node, "value", tensor);
        c->changes = true;
    }
    oc_tensor_release(tensor);
    oc_tensor_release(old);
}

static void convert_declaration(conversion *c, oc_value *value) {
    oc_model *model = oc_rewriter_model(c->plan.rewriter);
    const oc_type *declared = oc_value_declared_type(value);
    if (!oc_type_holds(declared, c->plan.from))
        return;
    c->changes = true;
    bool is_in_main_graph = oc_value_graph(value) == oc_model_graph(model);
    if (oc_type_kind(declared) != OC_KIND_TENSOR) {
        if (!is_in_main_graph || (!oc_value_is_input(value) && !oc_value_is_output(value)))
            oc_value_declare(value, NULL);
        return;
    }
    const oc_type *type = with_dtype(model, declared, c->plan.to);
    if (is_in_main_graph && oc_value_is_output(value))
        oc_value_convert_output(value, c->plan.to);
    if (is_in_main_graph && oc_value_is_input(value))
        oc_value_retype_input(value, type);
    else
        oc_value_declare(value, type);
}

static void convert_value(conversion *c, oc_value *value) {
    if (oc_value_stays(&c->plan, value))
        return;
    convert_declaration(c, value);
    const oc_tensor *old = oc_value_initializer(value);
    oc_tensor *tensor =
        old && oc_tensor_dtype(old) == c->plan.from ? converted(&c->plan, value, old) : NULL;
    if (tensor)
        oc_value_set_initializer(value, tensor);
    c->changes |= tensor != NULL;
    oc_tensor_release(tensor);
}

/* Such as an input that is a sequence, or a type that a function takes as an attribute. */
static void refuse_leftovers(const oc_type_plan *plan) {
    oc_rewriter *rewriter = plan->rewriter;
    oc_infer_or_fail(rewriter);
    for (oc_value **value = oc_list_values(rewriter, oc_model_graph(oc_rewriter_model(rewriter)));
         *value && !oc_rewriter_has_failed(rewriter); value++)
        if (!oc_value_stays(plan, *value) &&
            (oc_type_holds(oc_value_type(*value), plan->from) ||
             oc_type_holds(oc_value_declared_type(*value), plan->from)))
            oc_rewriter_fail(rewriter, OC_ERROR_MODEL, "'%s' cannot be converted to %s",
                             oc_value_name(*value), oc_dtype_name(plan->to));
}

static void convert(conversion *c) {
    oc_type_plan *plan = &c->plan;
    oc_rewriter *rewriter = plan->rewriter;
    oc_model *model = oc_rewriter_model(rewriter);
    c->stand_ins = oc_table_new(rewriter);
    oc_plan_types(plan);
    size_t old_nodes = oc_model_node_ids(model);
    for (const oc_read *read = plan->first_read; read && !oc_rewriter_has_failed(rewriter);
         read = read->next)
        adapt_read(c, read);
    OC_FOR_ALL_NODES(node, model)
        if (oc_node_id(node) < old_nodes &&
            (plan->converts_functions || !oc_graph_is_function(oc_graph_root(oc_node_graph(node)))))
            convert_attributes(c, node);
    for (size_t i = 0; oc_model_root(model, i) && (i == 0 || plan->converts_functions); i++)
        for (oc_value **value = oc_list_values(rewriter, oc_model_root(model, i)); *value; value++)
            convert_value(c, *value);
    if (oc_rewriter_has_failed(rewriter))
        return;
    if (c->changes) {
        oc_model_record_conversion(model, plan->from, plan->to);
        oc_rewriter_commit(rewriter);
    }
    refuse_leftovers(plan);
}

static bool touches(const oc_node *node, oc_dtype dtype) {
    OC_FOR_INPUTS(input, node)
        if (oc_type_holds(oc_value_type(input), dtype))
            return true;
    OC_FOR_OUTPUTS(output, node)
        if (oc_type_holds(oc_value_type(output), dtype))
            return true;
    return false;
}

static bool takes_any_float(const oc_node *node) {
    return !oc_node_is_kept(node) && !oc_node_is(node, "BitCast") &&
           (oc_node_version(node) || oc_node_function(node) ||
            oc_node_is_in(node, OC_QONNX, oc_node_op_type(node)) ||
            oc_node_is_in(node, OC_CHANNELS_LAST, oc_node_op_type(node)));
}

static void double_to_single_float(oc_rewriter *rewriter) {
    OC_FOR_ALL_NODES(node, oc_rewriter_model(rewriter)) {
        if (touches(node, OC_DOUBLE) && !takes_any_float(node)) {
            oc_rewriter_fail(rewriter, OC_ERROR_MODEL, "%s has doubles, and cannot be converted",
                             oc_node_describe(node));
            return;
        }
    }
    conversion c = {
        {rewriter, OC_DOUBLE, OC_FLOAT, .spares_nothing = true, .converts_functions = true}};
    convert(&c);
    if (c.changes)
        oc_note(rewriter, "doubles are floats now, so results are approximate");
}

/* The types in a function depend on its call, so no Cast can be placed there. None is needed on the
 * way to float, which every operator takes if it takes another float type. */
static bool can_convert_functions(const oc_model *model, oc_dtype to) {
    OC_FOR_ALL_NODES(node, model) {
        const char *naming = oc_type_attribute(node);
        const oc_attr *named = oc_node_attr(node, naming ? naming : "value");
        if ((oc_node_function(node) || oc_graph_is_function(oc_graph_root(oc_node_graph(node)))) &&
            (!takes_any_float(node) || oc_attr_reference(named)))
            return false;
    }
    return to == OC_FLOAT;
}

static bool inline_call(oc_rewriter *rewriter, oc_node *node) {
    return oc_node_function(node) && !oc_graph_is_function(oc_graph_root(oc_node_graph(node))) &&
           oc_inline(rewriter, node, oc_node_function(node));
}

static void inline_functions(oc_rewriter *rewriter, oc_dtype from) {
    oc_model *model = oc_rewriter_model(rewriter);
    bool is_needed = false;
    OC_FOR_ALL_NODES(node, model)
        is_needed |= touches(node, from);
    if (!is_needed || !oc_model_root(model, 1))
        return;
    oc_apply_rules(rewriter, (const oc_rule[]){{"*", inline_call}, {0}}, 0, NULL);
    oc_note(rewriter, "functions were inlined, since the types in them depend on the call");
    OC_FOR_GRAPHS_WITHIN(graph, oc_model_graph(model))
        OC_FOR_NODES(node, graph)
            if (oc_node_function(node))
                return;
    while (oc_model_root(model, 1))
        oc_model_remove_function(oc_model_root(model, 1));
    oc_infer_or_fail(rewriter);
}

static const char *const type_names[] = {"float16", "bfloat16", "float", "double", "int8",
                                         "int16",   "int32",    "int64", "uint8",  "uint16",
                                         "uint32",  "uint64",   NULL};

static oc_dtype chosen_type(const oc_rewriter *rewriter, const char *option) {
    return oc_dtype_from_name(type_names[oc_option_choice(rewriter, option)]);
}

static void report(const conversion *c) {
    oc_rewriter *rewriter = c->plan.rewriter;
    oc_dtype from = c->plan.from, to = c->plan.to;
    const char *was = oc_dtype_name(from), *is = oc_dtype_name(to);
    bool narrows = oc_dtype_bits(to) <= oc_dtype_bits(from) ||
                   (oc_dtype_is_signed(from) && !oc_dtype_is_signed(to));
    if (!c->changes)
        oc_note(rewriter, "there is no %s that can be converted", was);
    else if (narrows && oc_dtype_is_integer(to))
        oc_note(rewriter,
                "an integer that does not fit %s, such as a hash or a large product, now "
                "wraps around; only your own data, by --data, can show if there is one",
                is);
    else if (narrows)
        oc_note(rewriter, "%s is %s now, so results are approximate", was, is);
    if (c->casts)
        oc_note(rewriter, "added %zu Cast%s for nodes that need %s", c->casts,
                c->casts == 1 ? "" : "s", was);
}

static void convert_types(oc_rewriter *rewriter) {
    oc_model *model = oc_rewriter_model(rewriter);
    oc_dtype from = chosen_type(rewriter, "from"), to = chosen_type(rewriter, "to");
    if (to == OC_BFLOAT16 && !oc_operator_exists(oc_model_graph(model), "Cast", to)) {
        oc_rewriter_fail(rewriter, OC_ERROR_MODEL,
                         "bfloat16 needs opset 13; run UpgradeOpset first");
        return;
    }
    conversion c = {{rewriter, from, to, .converts_functions = can_convert_functions(model, to)}};
    if (!c.plan.converts_functions)
        inline_functions(rewriter, from);
    if (!oc_rewriter_has_failed(rewriter))
        convert(&c);
    if (!oc_rewriter_has_failed(rewriter))
        report(&c);
}

static void check_options(oc_rewriter *rewriter) {
    oc_dtype from = chosen_type(rewriter, "from"), to = chosen_type(rewriter, "to");
    if (!oc_option_is_set(rewriter, "from") || !oc_option_is_set(rewriter, "to"))
        oc_rewriter_fail(rewriter, OC_ERROR_USAGE,
                         "give 'from' and 'to', as in from=int64,to=int32");
    else if (from == to || oc_dtype_is_float(from) != oc_dtype_is_float(to))
        oc_rewriter_fail(rewriter, OC_ERROR_USAGE,
                         "'from' and 'to' must be two float types, or two integer types");
}

const oc_pass oc_convert_types = {
    OC_PASS_ABI,
    "ConvertTypes",
    "Give the values of one element type another, inputs and outputs too, wherever ONNX allows it",
    (const oc_option[]){
        {"from", OC_OPTION_CHOICE, NULL, "the type to be replaced", type_names},
        {"to", OC_OPTION_CHOICE, NULL, "the type that takes its place", type_names},
        {0},
    },
    .run = convert_types,
    .check_options = check_options,
};

const oc_pass oc_double_to_single_float = {
    OC_PASS_ABI,
    "DoubleToSingleFloat",
    "Store and compute in float what was double, inputs and outputs too; this approximates",
    .run = double_to_single_float,
};
