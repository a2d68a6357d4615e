/* The body of an operator, as its lowering and as its kernel. */
#include "exec/executor.h"
#include "infer/infer.h"
#include "onnxclean/emit.h"
#include "ops/onnxruntime/expansion.h"
#include "rules/text_rule.h"

#include <math.h>

static const oc_formula *formula_of(oc_rewriter *rewriter, const char *text) {
    void **known = oc_map_slot(&rewriter->arena, &rewriter->formulas, text, strlen(text));
    oc_error error;
    if (!*known)
        *known = (void *)oc_parse_body(&rewriter->arena, text, &error);
    if (!*known)
        oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "%s", error.message);
    return *known;
}

/* Binds the parameters to the node's attributes, and the inputs to these values. */
static oc_instance instantiate(oc_rewriter *rewriter, oc_arena *arena, const oc_formula *formula,
                               const oc_node *node, size_t count, oc_value *const *inputs) {
    oc_binding *bindings = OC_NEW_ARRAY(arena, oc_binding, formula->terms.count);
    for (size_t i = 0; i < formula->inputs.count; i++)
        bindings[formula->inputs.items[i]->id] = (oc_binding){true, i < count ? inputs[i] : NULL};
    for (size_t id = 0; id < formula->terms.count; id++) {
        const oc_term *term = formula->terms.items[id];
        if (term->kind != OC_TERM_PARAMETER)
            continue;
        bindings[id].is_bound = oc_read_literal(arena, node, term->source, &bindings[id].literal);
        if (bindings[id].literal.kind == OC_LITERAL_ABSENT)
            bindings[id].literal = term->literal;
    }
    return (oc_instance){rewriter, arena, node, bindings};
}

oc_value *oc_emit_formula(oc_rewriter *rewriter, const oc_node *node, const char *text,
                          size_t input_count, oc_value *const *inputs) {
    const oc_formula *formula = formula_of(rewriter, text);
    if (!formula)
        return NULL;
    oc_arena arena = {0};
    oc_instance instance = instantiate(rewriter, &arena, formula, node, input_count, inputs);
    oc_value *result = oc_build_term(&instance, formula->results.items[0], oc_value_dtype(*inputs));
    oc_arena_clear(&arena);
    return result;
}

oc_value *oc_formula_of_inputs(oc_rewriter *rewriter, const oc_node *node, const char *text) {
    return oc_emit_formula(rewriter, node, text, node->inputs.count, oc_inputs_of(rewriter, node));
}

bool oc_operator_has_body(const char *op_type) {
    const oc_operator *op = oc_op_find("", op_type);
    op = op ? op : oc_op_find(OC_QONNX, op_type);
    return op && op->body;
}

bool oc_node_has_body(const oc_node *node) {
    const oc_expansion *expansion = oc_expansion_of(node);
    return (oc_op_of(node) && oc_op_of(node)->body) || (expansion && expansion->build);
}

/* Asks the shape rule of one of onnxruntime's operators. */
static bool is_covered(const oc_node *node, oc_error *error) {
    if (!oc_expansion_of(node))
        return true;
    oc_arena arena = {0};
    oc_driver driver = {.budget = {1 << 20, .work_limit = 1 << 22}};
    oc_call call = {.arena = &arena, .error = error, .driver = &driver};
    oc_call_begin(&call, node, oc_op_of(node));
    bool is_known = true;
    for (size_t i = 0; i < call.input_count; i++) {
        const oc_value *input = oc_node_input(node, i);
        call.inputs[i] = input ? oc_operand_of(input) : (oc_operand){0};
        is_known &= !input || oc_value_dtype(input);
    }
    is_known &= (call.op->traits & OC_ANY_RANK) || oc_ranks_are_known(&call);
    bool ok = is_known ? oc_call_infer(&call)
                       : oc_call_unsupported(&call, "the type or rank of an input is unknown");
    oc_call_end(&call);
    oc_arena_clear(&arena);
    return ok;
}

const char *oc_body_obstacle(oc_rewriter *rewriter, const oc_node *node) {
    oc_error error;
    return is_covered(node, &error) ? NULL : oc_scratch_format(rewriter, "%s", error.message);
}

int64_t oc_opset_for_body(const oc_node *node) {
    const oc_expansion *expansion = oc_expansion_of(node);
    oc_error ignored;
    if (!oc_node_has_body(node) || !is_covered(node, &ignored))
        return 0;
    if (!expansion)
        return oc_node_version(node) ? 1 : OC_FIRST_WITH_BROADCASTING;
    return expansion->since_for ? expansion->since_for(node) : expansion->since;
}

static bool replace_by_building(oc_rewriter *rewriter, oc_node *node) {
    oc_value **results = oc_scratch(rewriter, node->schema->output_count, sizeof(oc_value *));
    if (!oc_expansion_of(node)->build(rewriter, node, results))
        return false;
    for (size_t i = 0; i < node->outputs.count; i++) {
        const oc_value *output = node->outputs.items[i];
        if (output && output->use_count > 0 && !results[i])
            return oc_decline(rewriter, "nothing takes the place of '%s'", oc_value_name(output));
    }
    for (size_t i = node->outputs.count; i-- > 0;) {
        oc_value *output = node->outputs.items[i];
        if (output && output->use_count > 0 && !oc_replace(rewriter, output, results[i]))
            return false;
    }
    return true;
}

static bool build_body(oc_rewriter *rewriter, oc_node *node) {
    if (!oc_op_of(node)->body)
        return replace_by_building(rewriter, node);
    const oc_formula *formula = formula_of(rewriter, oc_op_of(node)->body);
    if (!formula)
        return false;
    oc_arena arena = {0};
    oc_instance instance = instantiate(rewriter, &arena, formula, node, node->inputs.count,
                                       oc_inputs_of(rewriter, node));
    bool is_replaced = oc_replace_outputs(&instance, formula, node, 0);
    oc_arena_clear(&arena);
    return is_replaced;
}

bool oc_replace_with_body(oc_rewriter *rewriter, oc_node *node) {
    const char *obstacle = oc_body_obstacle(rewriter, node);
    return obstacle ? oc_decline(rewriter, "%s", obstacle) : build_body(rewriter, node);
}

bool oc_check_body(const char *text, oc_error *error) {
    oc_arena arena = {0};
    bool is_valid = oc_parse_body(&arena, text, error) != NULL;
    oc_arena_clear(&arena);
    return is_valid;
}

/* A model of the one node, with its actual inputs, at an opset that has all that a body may use. */
static oc_model *model_of_call(const oc_call *call) {
    const oc_node *original = call->node;
    int64_t newest = oc_newest_opset("");
    oc_model *model = oc_model_new(oc_ir_version_for_opset("", newest));
    oc_graph *graph = oc_model_graph(model);
    oc_graph_set_opset(graph, original->domain, original->opset);
    oc_graph_set_opset(graph, "", newest);
    for (size_t i = 0; i < original->graph->model->outside_operators.count; i++)
        oc_model_add_operator(model, original->graph->model->outside_operators.items[i]);
    oc_value **inputs = OC_NEW_ARRAY(call->arena, oc_value *, call->input_count);
    for (size_t i = 0; i < call->input_count; i++)
        if (oc_input(call, i))
            inputs[i] = oc_graph_add_initializer(graph, "input", oc_input(call, i));
    oc_node *node = oc_graph_add_node(graph, NULL, original->domain, original->op_type,
                                      call->input_count, inputs, call->output_count);
    /* ONNX may by now have an operator of that name. */
    if (oc_schema_is_of_onnxruntime(original->schema))
        node->schema = original->schema;
    for (size_t i = 0; i < original->attrs.count; i++) {
        const char *name = original->attrs.items[i]->name;
        oc_attr *attr = oc_call_attr(call, name)
                            ? OC_COPY_ARRAY(call->arena, oc_attr, oc_call_attr(call, name), 1)
                            : NULL;
        if (attr) {
            attr->name = name;
            oc_node_put_attr(node, attr);
        }
    }
    for (size_t i = 0; i < call->output_count; i++) {
        if (!oc_has_output(call, i))
            continue;
        oc_graph_add_output(graph, oc_node_output(node, i));
        oc_node_output(node, i)->facts.type = call->outputs[i].type;
    }
    node->is_inferred = true; /* or inference would call this kernel again, for its constants */
    return model;
}

static void expand_only_node(oc_rewriter *rewriter) {
    oc_node *node = oc_model_first_node(rewriter->model);
    oc_rewriter_move_to(rewriter, node);
    if (!build_body(rewriter, node))
        oc_rewriter_fail(rewriter, OC_ERROR_UNSUPPORTED, "its body does not take these inputs");
}

static bool take_result(oc_call *call, size_t index, const oc_datum *datum) {
    const oc_tensor *result = oc_datum_tensor(datum);
    oc_tensor *output = oc_output_unfilled(call, index);
    if (!output)
        return false;
    if (!result || !oc_tensor_same_shape(result, output) || !oc_dtype_is_numeric(result->dtype))
        return oc_call_unsupported(call, "its body and its shape rule disagree");
    oc_tensor_write(output, 0, output->count, result->dtype, result->data);
    return true;
}

bool oc_run_body(oc_call *call) {
    static const oc_pass expand = {OC_ABI, .run = expand_only_node};
    oc_budget *budget = &call->driver->budget;
    oc_model *model = model_of_call(call);
    oc_record record = {0};
    oc_executor *executor = oc_executor_new(model);
    oc_executor_set_tensor_limit(executor, budget->tensor_limit);
    if (budget->memory)
        oc_executor_set_memory_limit(executor, (int64_t)fmin(budget->memory_limit, 0x1p62));
    oc_datum **results = OC_NEW_ARRAY(call->arena, oc_datum *, call->output_count);
    bool ok = oc_run_pass(&(oc_invocation){&expand}, model, (oc_pass_observer){0}, &record,
                          call->error) &&
              oc_execute(executor, NULL, results, call->error) &&
              oc_call_spend(call, oc_executor_work(executor));
    for (size_t i = 0, next = 0; ok && i < call->output_count; i++)
        ok = !oc_has_output(call, i) || take_result(call, i, results[next++]);
    oc_release_data(results, call->output_count);
    oc_executor_free(executor);
    oc_arena_clear(&record.arena);
    oc_model_free(model);
    return ok;
}
