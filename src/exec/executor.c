/* Drives the kernels over a graph, its subgraphs and its functions. */
#include "exec/executor.h"

#include "ops/call.h"

#include <stdlib.h>

/* Functions that call functions can make a small model endless without any Loop. */
static const int64_t call_budget = 10000000;
enum { WORK_PER_VALUE = 64 }; /* that goes into or out of a function */

struct oc_executor {
    oc_driver driver; /* first, so that a call leads back here */
    oc_model *model;
    oc_watcher watcher;
    uint64_t seed, random_nodes_run;
    oc_limits limits;
    oc_load load;
    double *folding_work; /* NULL unless it is for constants */
    int64_t calls_left;

    oc_datum **slots; /* by value id, and all NULL between runs */
    size_t slot_count;
    oc_arena plan_arena;
    oc_map plans;
    size_t planned_revision;
};

static bool run_graph(oc_executor *executor, const oc_graph *graph, const oc_frame *frame,
                      oc_datum *const *inputs, oc_datum **outputs, oc_error *error);

void oc_release_data(oc_datum **data, size_t count) {
    for (size_t i = 0; data && i < count; i++) {
        oc_datum_release(data[i]);
        data[i] = NULL;
    }
}

static void set_slot(oc_executor *executor, const oc_value *value, oc_datum *datum) {
    oc_datum_release(executor->slots[value->id]);
    executor->slots[value->id] = datum;
}

/* Kernels need aligned, unpacked elements. A weight that is not is copied only while it is in use.
 */
static oc_datum *readable(oc_executor *executor, const oc_tensor *tensor, oc_error *error) {
    oc_tensor *copy = oc_budget_convert(&executor->driver.budget, tensor, tensor->dtype, error);
    oc_datum *datum = copy ? oc_datum_new_tensor(copy) : NULL;
    oc_tensor_release(copy);
    return datum;
}

/* Gives a new reference, or NULL for an input that is omitted, here or by a function's caller. */
static bool fetch(oc_executor *executor, const oc_value *value, oc_datum **datum, oc_error *error) {
    const oc_datum *held = value ? executor->slots[value->id] : NULL;
    const oc_tensor *tensor = held ? oc_datum_tensor(held) : value ? value->initializer : NULL;
    if (tensor && !(held && tensor->data))
        return (*datum = readable(executor, tensor, error)) != NULL;
    *datum = oc_datum_retain(held);
    return true;
}

/* A weight comes as it is stored, since a watcher may spare the node its run. */
static oc_datum *lend_as_stored(const oc_executor *executor, const oc_value *value) {
    const oc_datum *held = value ? executor->slots[value->id] : NULL;
    if (held || !value || !value->initializer)
        return oc_datum_retain(held);
    return oc_datum_new_tensor(value->initializer);
}

static bool reads_as_stored(const oc_operator *op, size_t index, const oc_tensor *tensor) {
    return (index == 0 && (op->traits & OC_SAMPLES_FIRST)) ||
           (index == op->weights && (op->traits & OC_READS_UNALIGNED) && tensor->dtype == OC_FLOAT);
}

static bool make_inputs_readable(oc_executor *executor, oc_visit *visit, oc_error *error) {
    for (size_t i = 0; i < visit->node->inputs.count; i++) {
        oc_datum *input = visit->inputs[i];
        const oc_tensor *tensor = input ? oc_datum_tensor(input) : NULL;
        if (!tensor || tensor->data || reads_as_stored(visit->op, i, tensor))
            continue;
        visit->inputs[i] = readable(executor, tensor, error);
        oc_datum_release(input);
        if (!visit->inputs[i])
            return false;
    }
    return true;
}

/* The test for open outcomes reads the inputs after the kernel. */
static bool is_spent(const oc_executor *executor, const oc_datum *input) {
    const oc_tensor *tensor = oc_datum_tensor(input);
    return !executor->driver.refuses_open_outcomes && oc_datum_is_sole_owner(input) &&
           oc_dtype_is_numeric(tensor->dtype) &&
           tensor->charge.account == executor->driver.budget.memory;
}

static bool run_kernel(oc_executor *executor, oc_visit *visit, const oc_frame *frame,
                       oc_arena *arena, oc_error *error) {
    if (!make_inputs_readable(executor, visit, error))
        return false;
    oc_call call = {.arena = arena,
                    .error = error,
                    .random = {visit->seed},
                    .frame = frame,
                    .driver = &executor->driver};
    oc_call_begin(&call, visit->node, visit->op);
    for (size_t i = 0; i < call.input_count; i++) {
        const oc_datum *input = visit->inputs[i];
        if (!input)
            continue;
        const oc_tensor *tensor = oc_datum_tensor(input);
        bool spent = is_spent(executor, input);
        call.inputs[i] = (oc_operand){oc_type_of_datum(arena, input), oc_tensor_retain(tensor),
                                      .datum = tensor ? NULL : oc_datum_retain(input), spent};
    }
    bool ok = oc_call_run(&call);
    for (size_t i = 0; ok && i < call.output_count; i++) {
        const oc_operand *output = &call.outputs[i];
        if (output->type)
            visit->outputs[i] = output->datum ? oc_datum_retain(output->datum)
                                              : oc_datum_new_tensor(output->tensor);
    }
    oc_call_end(&call);
    return ok;
}

static bool run_function(oc_executor *executor, oc_visit *visit, const oc_frame *outer,
                         oc_arena *arena, oc_error *error) {
    const oc_node *node = visit->node;
    const oc_graph *body = oc_node_function(node);
    if (!body)
        return oc_fail(error, OC_ERROR_UNSUPPORTED,
                       "there is no kernel for %s%s%s at opset %" PRId64, node->domain,
                       *node->domain ? "." : "", node->op_type, node->opset);
    if (node->inputs.count > body->inputs.count || node->outputs.count > body->outputs.count)
        return oc_fail(error, OC_ERROR_MODEL, "it has more inputs or outputs than its function");
    if (executor->calls_left-- == 0)
        return oc_fail(error, OC_ERROR_LIMIT, "functions were called over %" PRId64 " times",
                       call_budget);
    double values = (double)(body->inputs.count + body->outputs.count);
    if (!oc_budget_spend(&executor->driver.budget, WORK_PER_VALUE * values, error))
        return false;

    oc_datum **inputs = OC_NEW_ARRAY(arena, oc_datum *, body->inputs.count);
    oc_datum **outputs = OC_NEW_ARRAY(arena, oc_datum *, body->outputs.count);
    for (size_t i = 0; i < node->inputs.count; i++)
        inputs[i] = visit->inputs[i];
    if (!run_graph(executor, body, &(oc_frame){node, outer}, inputs, outputs, error))
        return false;
    for (size_t i = 0; i < node->outputs.count; i++)
        visit->outputs[i] = node->outputs.items[i] ? oc_datum_retain(outputs[i]) : NULL;
    oc_release_data(outputs, body->outputs.count);
    return true;
}

/* The body of a loop will need its own again. */
static void evict_weights(const oc_node *node) {
    for (size_t i = 0; !node->graph->owner && i < node->inputs.count; i++)
        if (oc_node_input(node, i) && oc_node_input(node, i)->initializer)
            oc_tensor_evict(oc_node_input(node, i)->initializer);
}

static void clear_slots(oc_executor *executor, const oc_values *values) {
    for (size_t i = 0; i < values->count; i++)
        if (values->items[i])
            set_slot(executor, values->items[i], NULL);
}

/* Reads the node's inputs from their slots, and leaves its outputs in theirs. */
static bool run_node(oc_executor *executor, const oc_planned_node *planned, const oc_frame *frame,
                     oc_error *error) {
    const oc_node *node = planned->node;
    oc_arena arena = {0};
    oc_visit visit = {node, oc_op_of(node), OC_NEW_ARRAY(&arena, oc_datum *, node->inputs.count),
                      OC_NEW_ARRAY(&arena, oc_datum *, node->outputs.count)};
    if (visit.op && (visit.op->traits & OC_RANDOM)) {
        executor->random_nodes_run++;
        visit.seed = oc_hash(&executor->random_nodes_run, sizeof(uint64_t), executor->seed);
    }

    const oc_watcher *watcher = &executor->watcher;
    bool ok = oc_may_go_on(executor->model->cancellation, error);
    for (size_t i = 0; ok && i < node->inputs.count; i++)
        visit.inputs[i] = lend_as_stored(executor, oc_node_input(node, i));
    /* So that a kernel can tell that it is the last to read them. A subgraph has yet to. */
    if (!oc_node_subgraph(node, 0))
        clear_slots(executor, &planned->expired);
    ok = ok && (!watcher->before || watcher->before(watcher->context, &visit, error));
    if (ok && !visit.is_done)
        ok = (visit.op ? run_kernel : run_function)(executor, &visit, frame, &arena, error);
    ok = ok && (!watcher->after || watcher->after(watcher->context, &visit, error));

    for (size_t i = 0; ok && i < node->outputs.count; i++)
        if (node->outputs.items[i])
            set_slot(executor, node->outputs.items[i], oc_datum_retain(visit.outputs[i]));
    clear_slots(executor, &planned->expired);
    oc_release_data(visit.inputs, node->inputs.count);
    evict_weights(node);
    oc_release_data(visit.outputs, node->outputs.count);
    oc_arena_clear(&arena);
    return ok || oc_fail_within(error, "%s", oc_node_describe(node));
}

static const oc_planned_node *plan_of(oc_executor *executor, const oc_graph *graph) {
    void **plan = oc_map_slot(&executor->plan_arena, &executor->plans, &graph, sizeof(void *));
    if (!*plan)
        *plan = (void *)oc_plan_run(&executor->plan_arena, graph);
    return *plan;
}

static bool run_graph(oc_executor *executor, const oc_graph *graph, const oc_frame *frame,
                      oc_datum *const *inputs, oc_datum **outputs, oc_error *error) {
    for (size_t i = 0; i < graph->inputs.count; i++)
        set_slot(executor, graph->inputs.items[i], oc_datum_retain(inputs[i]));

    const oc_planned_node *plan = plan_of(executor, graph);
    bool ok = true;
    for (const oc_planned_node *next = plan; ok && next; next = next->next)
        ok = run_node(executor, next, frame, error);

    size_t fetched = 0;
    for (; ok && fetched < graph->outputs.count; fetched++) {
        const oc_value *output = oc_graph_output(graph, fetched);
        ok = fetch(executor, output, &outputs[fetched], error) &&
             (outputs[fetched] ||
              oc_fail(error, OC_ERROR_MODEL, "output '%s' has no value", output->label.name));
    }
    if (!ok)
        oc_release_data(outputs, fetched);
    for (size_t i = 0; i < graph->inputs.count; i++)
        set_slot(executor, graph->inputs.items[i], NULL);
    for (const oc_planned_node *next = plan; next; next = next->next)
        clear_slots(executor, &next->node->outputs);
    return ok;
}

static bool run_subgraph(oc_call *call, const oc_graph *graph, oc_datum *const *inputs,
                         oc_datum **outputs) {
    return run_graph((oc_executor *)call->driver, graph, call->frame, inputs, outputs, call->error);
}

static void begin_run(oc_executor *executor) {
    const oc_model *model = executor->model;
    if (executor->slot_count < model->values.count) {
        free(executor->slots);
        executor->slot_count = 2 * model->values.count;
        executor->slots = oc_alloc(executor->slot_count * sizeof(oc_datum *));
    }
    if (executor->planned_revision != model->revision) {
        oc_arena_clear(&executor->plan_arena);
        executor->plans = (oc_map){0};
        executor->planned_revision = model->revision;
    }
    if (executor->folding_work)
        oc_budget_for_constant(&executor->driver.budget, executor->limits, executor->load,
                               *executor->folding_work);
    else
        oc_budget_for_run(&executor->driver.budget, executor->limits, executor->load);
    executor->calls_left = call_budget;
    executor->random_nodes_run = 0;
}

static bool check_input(const oc_value *input, const oc_datum *datum, oc_error *error) {
    const char *name = input->label.name;
    if (!datum)
        return input->initializer || oc_fail(error, OC_ERROR_USAGE, "input '%s' is missing", name);
    const oc_type *declared = input->label.declared;
    oc_arena arena = {0};
    const oc_type *given = oc_type_of_datum(&arena, datum);
    bool fits = !declared || !oc_type_conflicts(declared, given) ||
                oc_fail(error, OC_ERROR_USAGE, "input '%s' must be %s, but is %s", name,
                        oc_type_describe(&arena, declared), oc_type_describe(&arena, given));
    oc_arena_clear(&arena);
    return fits;
}

bool oc_execute(oc_executor *executor, oc_datum *const *inputs, oc_datum **outputs,
                oc_error *error) {
    const oc_graph *graph = oc_model_graph(executor->model);
    executor->load = (oc_load){(double)oc_model_dense_weight_bytes(executor->model)};
    for (size_t i = 0; i < graph->inputs.count; i++) {
        if (!check_input(graph->inputs.items[i], inputs[i], error))
            return false;
        executor->load.inputs += oc_datum_bytes(inputs[i]);
    }
    begin_run(executor);
    return run_graph(executor, graph, NULL, inputs, outputs, error);
}

bool oc_execute_node(oc_executor *executor, const oc_node *node,
                     oc_datum *(*lookup)(void *context, const oc_value *value), void *context,
                     oc_datum **outputs, oc_error *error) {
    begin_run(executor);
    oc_arena arena = {0};
    oc_values reads = {0};
    oc_node_collect_reads(&arena, node, &reads);
    for (size_t i = 0; i < reads.count; i++)
        set_slot(executor, reads.items[i], oc_datum_retain(lookup(context, reads.items[i])));

    bool ok = run_node(executor, &(oc_planned_node){node}, NULL, error);
    for (size_t i = 0; ok && i < node->outputs.count; i++) {
        const oc_value *output = node->outputs.items[i];
        outputs[i] = output ? oc_datum_retain(executor->slots[output->id]) : NULL;
    }
    if (executor->folding_work)
        *executor->folding_work += oc_executor_work(executor);
    clear_slots(executor, &node->outputs);
    for (size_t i = 0; i < reads.count; i++)
        set_slot(executor, reads.items[i], NULL);
    oc_arena_clear(&arena);
    return ok;
}

oc_executor *oc_executor_new(oc_model *model) {
    oc_executor *executor = oc_alloc(sizeof *executor);
    executor->driver = (oc_driver){.run_graph = run_subgraph, .budget.memory = oc_account_new()};
    executor->model = model;
    executor->limits = OC_DEFAULT_LIMITS;
    executor->load.weights = (double)oc_model_dense_weight_bytes(model);
    return executor;
}

oc_executor *oc_executor_new_tallied(oc_model *model, double *work) {
    oc_executor *executor = oc_executor_new(model);
    executor->folding_work = work;
    return executor;
}

oc_executor *oc_executor_new_for_folding(oc_model *model) {
    oc_executor *executor = oc_executor_new_tallied(model, &model->folding_work);
    executor->driver.refuses_open_outcomes = executor->driver.is_folding = true;
    return executor;
}

void oc_executor_refuse_open_outcomes(oc_executor *executor, bool refuses) {
    executor->driver.refuses_open_outcomes = refuses;
}

void oc_executor_free(oc_executor *executor) {
    if (!executor)
        return;
    oc_arena_clear(&executor->plan_arena);
    oc_shared_release(&executor->driver.budget.memory->shared);
    free(executor->slots);
    free(executor);
}

void oc_executor_set_seed(oc_executor *executor, uint64_t seed) {
    executor->seed = seed;
}

void oc_executor_set_loop_budget(oc_executor *executor, int64_t iterations) {
    executor->limits.iterations = oc_max(iterations, 0);
}

void oc_executor_set_tensor_limit(oc_executor *executor, size_t bytes) {
    executor->limits.tensor = bytes < INT64_MAX ? (int64_t)bytes : INT64_MAX;
}

void oc_executor_set_work_budget(oc_executor *executor, int64_t units) {
    executor->limits.work = units;
}

void oc_executor_set_memory_limit(oc_executor *executor, int64_t bytes) {
    executor->limits.memory = bytes;
}

void oc_executor_set_limits(oc_executor *executor, oc_limits limits) {
    executor->limits = limits;
}

double oc_executor_work(const oc_executor *executor) {
    return executor->driver.budget.work_done;
}

void oc_executor_watch(oc_executor *executor, oc_watcher watcher) {
    executor->watcher = watcher;
}
