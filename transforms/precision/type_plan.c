/* The operands and results that must have one type form a tie, which is converted as a whole or
 * stays. It stays if it must, or if converting it would only add Casts. */
#include "type_plan.h"

#include <math.h>

enum { MOST_SIZES = 64, SLICE_STARTS = 1, SLICE_ENDS };

typedef struct oc_planned_value {
    oc_value *value;
    oc_tie *source;
    oc_read *reads;
    bool is_bound;
    struct oc_planned_value *next_of_tie;
} planned;

struct oc_tie {
    const oc_node *node; /* NULL for an initializer, and for the ports of a root */
    oc_read *reads;
    planned *results;
    bool stays;
    bool is_forced; /* it stays only if it must */
    bool is_of_sizes;
    oc_tie *previous, *next;
};

bool oc_type_holds(const oc_type *type, oc_dtype dtype) {
    if (!type || oc_type_kind(type) == OC_KIND_MAP)
        return false;
    return oc_type_dtype(type) == dtype || oc_type_holds(oc_type_element(type), dtype);
}

const char *oc_type_attribute(const oc_node *node) {
    static const char *const names[] = {"to", "dtype", "output_datatype", "output_dtype"};
    for (size_t i = 0; oc_node_version(node) && i < OC_COUNT(names); i++)
        if (oc_node_takes(node, names[i]))
            return names[i];
    return NULL;
}

const oc_value *oc_type_giver(const oc_node *node) {
    const char *naming = oc_type_attribute(node);
    return naming && !oc_node_has_reference(node) && !oc_node_int(node, naming, 0)
               ? oc_node_input(node, oc_node_is(node, "DequantizeLinear"))
               : NULL;
}

static bool holds_element(oc_dtype dtype, const oc_tensor *tensor, int64_t index) {
    double number = oc_tensor_real(tensor, index);
    if (oc_dtype_is_float(dtype)) {
        double overflowing = dtype == OC_FLOAT16    ? 0x1.ffep15
                             : dtype == OC_BFLOAT16 ? 0x1.ffp127
                             : dtype == OC_FLOAT    ? 0x1.ffffffp127
                                                    : INFINITY;
        return !isfinite(number) || fabs(number) < overflowing;
    }
    bool is_signed = oc_dtype_is_signed(dtype);
    if (oc_dtype_bits(dtype) == 64)
        return is_signed == oc_dtype_is_signed(oc_tensor_dtype(tensor)) ||
               oc_tensor_int(tensor, index) >= 0 || (is_signed && number < 0);
    double end = ldexp(1, oc_dtype_bits(dtype) - is_signed);
    return number < end && number >= (is_signed ? -end : 0);
}

bool oc_repeats_one_number(const oc_tensor *tensor) {
    for (int64_t i = 1; i < oc_tensor_count(tensor); i++)
        if (oc_tensor_real(tensor, i) != oc_tensor_real(tensor, 0))
            return false;
    return oc_tensor_count(tensor) > 0;
}

bool oc_vanishes(double number, oc_dtype dtype) {
    double vanishing = dtype == OC_FLOAT16    ? 0x1p-25
                       : dtype == OC_BFLOAT16 ? 0x1p-134
                       : dtype == OC_FLOAT    ? 0x1p-150
                                              : 0;
    return number != 0 && fabs(number) <= vanishing;
}

int64_t oc_first_misfit(const oc_tensor *tensor, oc_dtype dtype) {
    bool widens =
        oc_dtype_is_float(dtype) && oc_dtype_bits(dtype) > oc_dtype_bits(oc_tensor_dtype(tensor));
    for (int64_t i = 0; !widens && i < oc_tensor_count(tensor); i++)
        if (!holds_element(dtype, tensor, i))
            return i;
    return oc_repeats_one_number(tensor) && oc_vanishes(oc_tensor_real(tensor, 0), dtype) ? 0 : -1;
}

static planned *entry(const oc_type_plan *plan, const oc_value *value) {
    return &plan->values[oc_value_id(value)];
}

bool oc_value_stays(const oc_type_plan *plan, const oc_value *value) {
    return oc_value_id(value) >= plan->value_count ||
           (entry(plan, value)->source && entry(plan, value)->source->stays);
}

bool oc_read_stays(const oc_read *read) {
    return read->tie->stays;
}

static oc_tie *new_tie(oc_type_plan *plan, const oc_node *node, bool is_forced) {
    oc_tie *tie = oc_scratch(plan->rewriter, 1, sizeof *tie);
    *tie =
        (oc_tie){node, .is_forced = is_forced || plan->spares_nothing, .previous = plan->last_tie};
    *(plan->last_tie ? &plan->last_tie->next : &plan->first_tie) = tie;
    return plan->last_tie = tie;
}

static bool is_affected(const oc_type_plan *plan, const oc_value *value) {
    return value && oc_type_holds(oc_value_type(value), plan->from);
}

static bool is_untyped(const oc_value *value) {
    return value && !oc_value_dtype(value) && !oc_type_element(oc_value_type(value));
}

/* What comes from an unknown operator may have the old type, and keeps it. In a function it follows
 * the call. No Cast can convert a sequence. */
static bool admit(const oc_type_plan *plan, oc_tie *tie, const oc_value *value) {
    if (is_untyped(value) && !plan->spares_nothing)
        tie->stays |= !oc_graph_is_function(oc_graph_root(oc_value_graph(value)));
    tie->is_forced |= is_affected(plan, value) && oc_type_element(oc_value_type(value));
    return is_affected(plan, value);
}

static void add_result(const oc_type_plan *plan, oc_tie *tie, oc_value *value) {
    if (!admit(plan, tie, value))
        return;
    planned *result = entry(plan, value);
    result->value = value;
    result->source = tie;
    result->next_of_tie = tie->results;
    tie->results = result;
    const oc_tensor *constant = oc_value_constant(value);
    tie->stays |= constant && !plan->spares_nothing && oc_first_misfit(constant, plan->to) >= 0;
}

static void add_read(oc_type_plan *plan, oc_tie *tie, oc_read where) {
    if (!admit(plan, tie, where.value))
        return;
    oc_read *read = oc_scratch(plan->rewriter, 1, sizeof *read);
    *read = where;
    read->tie = tie;
    read->next_of_tie = tie->reads;
    read->next_of_value = entry(plan, read->value)->reads;
    tie->reads = entry(plan, read->value)->reads = read;
    *(plan->last_read ? &plan->last_read->next : &plan->first_read) = read;
    plan->last_read = read;
}

static size_t port_count(const oc_node *node) {
    return oc_node_input_count(node) + oc_node_output_count(node);
}

static oc_value *value_at(const oc_node *node, size_t port) {
    size_t inputs = oc_node_input_count(node);
    return port < inputs ? oc_node_input(node, port) : oc_node_output(node, port - inputs);
}

static void add_port(oc_type_plan *plan, oc_tie *tie, oc_node *node, size_t port) {
    if (port < oc_node_input_count(node))
        add_read(plan, tie, (oc_read){value_at(node, port), node, oc_node_graph(node), port});
    else
        add_result(plan, tie, value_at(node, port));
}

/* The new type would change what these compute, even where every value fits. */
static bool depends_on_width(const oc_node *node, oc_dtype dtype) {
    static const char *const integer_operators[] = {
        "BitShift", "BitwiseNot", "QLinearConv", "QLinearMatMul", "QuantizeLinear", NULL};
    return oc_node_is(node, "BitCast") ||
           (oc_dtype_is_integer(dtype) && oc_node_is_any(node, integer_operators));
}

/* Of a foreign operator's kernels it is known only that there is one for float. */
static bool is_opaque(const oc_type_plan *plan, const oc_node *node) {
    if (oc_node_function(node))
        return oc_node_is_kept(node) || !plan->converts_functions;
    const char *name = oc_type_attribute(node);
    const oc_attr *naming = name ? oc_node_attr(node, name) : NULL;
    return oc_node_is_kept(node) || oc_node_type_variable(node, 0) < 0 ||
           (!oc_node_version(node) && plan->to != OC_FLOAT) || depends_on_width(node, plan->from) ||
           (naming && oc_attr_kind_of(naming) == OC_ATTR_STRING);
}

/* With `only` NULL, it asks about all ties that do not stay. */
static bool could_convert(const oc_type_plan *plan, const oc_node *node, const oc_tie *only) {
    oc_tie *const *ties = plan->ports[oc_node_id(node)];
    bool *chosen = oc_scratch(plan->rewriter, port_count(node), sizeof *chosen);
    for (size_t port = 0; port < port_count(node); port++)
        chosen[port] = is_affected(plan, value_at(node, port)) &&
                       (only ? ties[port] == only : !ties[port]->stays);
    return oc_node_could_have(node, chosen, plan->to);
}

static bool has_container(const oc_node *node) {
    for (size_t port = 0; port < port_count(node); port++)
        if (value_at(node, port) && oc_type_element(oc_value_type(value_at(node, port))))
            return true;
    return false;
}

static void hold_all(const oc_type_plan *plan, const oc_node *node) {
    for (size_t port = 0; port < port_count(node); port++)
        plan->ports[oc_node_id(node)][port]->stays = true;
}

static void apply_constraints(const oc_type_plan *plan, const oc_node *node) {
    oc_tie *const *ties = plan->ports[oc_node_id(node)];
    bool is_settable =
        oc_type_attribute(node) || oc_node_takes(node, "value") || has_container(node);
    bool is_obscure = false;
    for (size_t port = 0; port < port_count(node); port++) {
        oc_tie *tie = ties[port];
        if ((tie->reads || tie->results) && (port == 0 || tie != ties[port - 1]))
            tie->stays |= !could_convert(plan, node, tie);
        tie->is_of_sizes = tie->results && (oc_node_is(node, "Shape") || oc_node_is(node, "Size"));
        /* A result that is tied to no operand has its type by a rule of the operator's own. */
        is_obscure |= !tie->stays && tie->results && !tie->reads && !is_settable;
    }
    if (is_obscure)
        hold_all(plan, node);
}

static void tie_node(oc_type_plan *plan, oc_node *node) {
    bool is_held = !plan->spares_nothing && is_opaque(plan, node);
    bool is_forced = oc_node_function(node) || has_container(node);
    oc_tie **ties = oc_scratch(plan->rewriter, port_count(node), sizeof(oc_tie *));
    for (size_t port = 0; port < port_count(node); port++) {
        int variable = oc_node_type_variable(node, port);
        for (size_t earlier = 0; variable > 0 && earlier < port && !ties[port]; earlier++)
            if (oc_node_type_variable(node, earlier) == variable)
                ties[port] = ties[earlier];
        for (size_t i = 0; port == oc_node_input_count(node) && i < port; i++)
            if (oc_type_giver(node) && oc_node_input(node, i) == oc_type_giver(node))
                ties[port] = ties[i];
        if (!ties[port])
            ties[port] = new_tie(plan, node, is_forced);
        ties[port]->stays |= is_held;
        add_port(plan, ties[port], node, port);
    }
    if (is_held || plan->spares_nothing || oc_node_function(node))
        return;
    plan->ports[oc_node_id(node)] = ties;
    apply_constraints(plan, node);
}

static void tie_graph(oc_type_plan *plan, oc_graph *graph, oc_tie *const *inputs,
                      oc_tie *const *outputs);

static oc_tie **new_ties(oc_type_plan *plan, const oc_node *node, size_t count, bool stay) {
    oc_tie **ties = oc_scratch(plan->rewriter, count + 1, sizeof(oc_tie *));
    for (size_t i = 0; i < count; i++) {
        ties[i] = new_tie(plan, node, !node);
        ties[i]->stays = stay;
    }
    return ties;
}

/* A state is one tie: the node's input and output, and those of its body. */
static void tie_control_flow(oc_type_plan *plan, oc_node *node) {
    size_t input_count = oc_node_input_count(node), output_count = oc_node_output_count(node);
    bool is_loop = oc_node_is(node, "Loop"), is_scan = oc_node_is(node, "Scan");
    bool is_held = oc_node_is_kept(node) && !plan->spares_nothing;
    size_t lengths = is_scan && oc_node_version(node) < 9;
    size_t first_state = is_loop ? 2 : lengths;
    size_t scanned = is_scan ? (size_t)oc_node_int(node, "num_scan_inputs", 0) : 0;
    oc_tie **inputs = new_ties(plan, node, input_count, is_held);
    oc_tie **body_outputs = new_ties(plan, node, output_count + is_loop, is_held);
    oc_tie **outputs = body_outputs + is_loop;
    for (size_t i = first_state; (is_loop || is_scan) && i + scanned < input_count; i++)
        outputs[i - first_state] = inputs[i];
    if (is_loop || lengths)
        inputs[0]->stays = true;
    for (size_t i = 0; i < input_count + output_count; i++) {
        oc_tie *tie = i < input_count ? inputs[i] : outputs[i - input_count];
        tie->is_forced |= oc_node_is(node, "SequenceMap");
        add_port(plan, tie, node, i);
    }
    for (size_t i = 0; oc_node_subgraph(node, i); i++)
        tie_graph(plan, oc_node_subgraph(node, i), inputs + lengths, body_outputs);
}

/* The ports of the main graph and of functions are converted. */
static void tie_alone(oc_type_plan *plan, oc_graph *graph) {
    const oc_node *owner = oc_graph_owner(graph);
    bool stay = owner && !plan->spares_nothing;
    tie_graph(plan, graph, new_ties(plan, owner, oc_graph_input_count(graph), stay),
              new_ties(plan, owner, oc_graph_output_count(graph), stay));
}

static void tie_graph(oc_type_plan *plan, oc_graph *graph, oc_tie *const *inputs,
                      oc_tie *const *outputs) {
    static const char *const control_flow[] = {"If", "Loop", "Scan", "SequenceMap", NULL};
    /* Before IR version 4, initializers are listed among the inputs. */
    for (size_t i = 0; i < oc_graph_input_count(graph) && inputs[i]; i++)
        if (!oc_value_initializer(oc_graph_input(graph, i)) ||
            !oc_value_constant(oc_graph_input(graph, i)))
            add_result(plan, inputs[i], oc_graph_input(graph, i));
    OC_FOR_INITIALIZERS(value, graph)
        if (!entry(plan, value)->source)
            add_result(plan, new_tie(plan, NULL, false), value);
    OC_FOR_NODES(node, graph) {
        if (oc_node_is_any(node, control_flow)) {
            tie_control_flow(plan, node);
            continue;
        }
        tie_node(plan, node);
        for (size_t i = 0; oc_node_subgraph(node, i); i++)
            tie_alone(plan, oc_node_subgraph(node, i));
    }
    for (size_t i = 0; i < oc_graph_output_count(graph); i++)
        add_read(plan, outputs[i], (oc_read){oc_graph_output(graph, i), NULL, graph, i});
}

static bool could_be_sizes(const oc_value *value) {
    int64_t rank = oc_value_rank(value), count = 0;
    return rank <= 1 ||
           (oc_dim_is_number(oc_dim_product(oc_type_dims(oc_value_type(value)), rank), &count) &&
            count <= MOST_SIZES);
}

static bool computes_sizes(const oc_type_plan *plan, const oc_tie *tie) {
    bool reads_sizes = false;
    for (const oc_read *read = tie->reads; read; read = read->next_of_tie) {
        const oc_tie *source = entry(plan, read->value)->source;
        if (source && source->is_of_sizes)
            reads_sizes = true;
        else if (!oc_value_constant(read->value))
            return false;
    }
    for (const planned *result = tie->results; result; result = result->next_of_tie)
        if (!could_be_sizes(result->value))
            return false;
    return reads_sizes && !oc_node_is(tie->node, "Range");
}

/* For operands that decide no result's type, such as indices. A bound that is computed in the old
 * type may say "to the end", which a Cast would garble. */
static bool takes_what_stays(const oc_type_plan *plan, const oc_tie *tie) {
    bool any = false, all = true;
    for (const oc_read *read = tie->reads; read; read = read->next_of_tie) {
        if (oc_value_constant(read->value))
            continue;
        any |= oc_value_stays(plan, read->value);
        all &= oc_value_stays(plan, read->value);
    }
    return !tie->results && any && (all || oc_node_is(tie->node, "Slice"));
}

/* Float arithmetic is converted even then, as its precision is what the user asks for. */
static bool serves_what_stays(const oc_type_plan *plan, const oc_tie *tie) {
    bool is_read = false;
    for (const planned *result = tie->results; result; result = result->next_of_tie) {
        for (const oc_read *read = result->reads; read; read = read->next_of_value) {
            if (!read->tie->stays)
                return false;
            is_read = true;
        }
    }
    return is_read && (oc_dtype_is_integer(plan->from) || !tie->reads);
}

static bool spread(const oc_type_plan *plan) {
    bool changes = false;
    for (oc_tie *tie = plan->first_tie; tie; tie = tie->next) {
        if (tie->is_forced)
            continue;
        if (!tie->is_of_sizes && computes_sizes(plan, tie))
            changes = tie->stays = tie->is_of_sizes = true;
        if (!tie->stays && takes_what_stays(plan, tie))
            changes = tie->stays = true;
    }
    for (oc_tie *tie = plan->last_tie; tie; tie = tie->previous)
        if (!tie->stays && !tie->is_forced && serves_what_stays(plan, tie))
            changes = tie->stays = true;
    return changes;
}

/* onnxruntime has some operators only for certain combinations of types. */
static bool hold_unloadable(const oc_type_plan *plan) {
    bool changes = false;
    OC_FOR_ALL_NODES(node, oc_rewriter_model(plan->rewriter)) {
        if (plan->ports[oc_node_id(node)] && !could_convert(plan, node, NULL)) {
            hold_all(plan, node);
            changes = true;
        }
    }
    return changes;
}

bool oc_reads_a_bound(const oc_type_plan *plan, const oc_read *read) {
    const oc_node *node = read->node;
    if (oc_node_is(node, "Slice") && read->index > 0)
        return read->index == SLICE_STARTS || read->index == SLICE_ENDS;
    if (oc_node_is(node, "Cast"))
        return entry(plan, oc_node_output(node, 0))->is_bound;
    const planned *result = read->tie->results;
    return node && (oc_only_copies(node) || oc_node_is(node, "Where")) && result &&
           !result->next_of_tie && entry(plan, result->value)->is_bound;
}

static void find_bounds(const oc_type_plan *plan) {
    for (const oc_tie *tie = plan->last_tie; tie; tie = tie->previous) {
        for (planned *result = tie->results; result; result = result->next_of_tie) {
            result->is_bound = true;
            for (const oc_read *read = result->reads; read; read = read->next_of_value)
                result->is_bound &= oc_reads_a_bound(plan, read);
        }
    }
}

void oc_plan_types(oc_type_plan *plan) {
    const oc_model *model = oc_rewriter_model(plan->rewriter);
    plan->value_count = oc_model_value_ids(model);
    plan->values = oc_scratch(plan->rewriter, plan->value_count, sizeof(planned));
    plan->ports = oc_scratch(plan->rewriter, oc_model_node_ids(model), sizeof(oc_tie **));
    for (size_t i = 0; oc_model_root(model, i) && (i == 0 || plan->converts_functions); i++)
        tie_alone(plan, oc_model_root(model, i));
    for (bool changes = true; changes;)
        changes = spread(plan) || hold_unloadable(plan);
    find_bounds(plan);
}
