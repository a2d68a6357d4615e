/* Counts the trips of a Loop, by running just the nodes that its condition depends on. */
#include "trips.h"

#include "onnxclean/execute.h"

typedef struct {
    const oc_node *loop;
    const oc_graph *body;
    oc_table *cells; /* by value: where its datum is kept, if the condition depends on it */
    oc_datum **data;
    size_t count;
    oc_value **values; /* in the order of `data` */
} rehearsal;

int64_t oc_counter_rank(const oc_graph *body, size_t input) {
    const oc_type *declared = oc_value_declared_type(oc_graph_input(body, input));
    return declared && oc_type_rank(declared) == 1;
}

static void **slot_of(const rehearsal *r, const oc_value *value) {
    size_t id = oc_value_id(value);
    return oc_table_slot(r->cells, &id, sizeof id);
}

static oc_datum *lend(void *context, const oc_value *value) {
    oc_datum **cell = *slot_of(context, value);
    return *cell;
}

static void put(const rehearsal *r, const oc_value *value, oc_datum *datum) {
    oc_datum **cell = value ? *slot_of(r, value) : NULL;
    oc_datum_release(cell ? *cell : datum);
    if (cell)
        *cell = datum;
}

static void need(rehearsal *r, oc_value *value) {
    if (*slot_of(r, value))
        return;
    *slot_of(r, value) = &r->data[r->count];
    r->values[r->count++] = value;
}

static bool trace_input(rehearsal *r, const oc_value *value) {
    size_t i = 0;
    while (oc_graph_input(r->body, i) != value)
        i++;
    if (i < OC_LOOP_FIRST_STATE)
        return true;
    const oc_tensor *first = oc_value_constant(oc_node_input(r->loop, i));
    if (first) {
        put(r, value, oc_datum_new_tensor(first));
        need(r, oc_graph_output(r->body, i - 1));
    }
    return first != NULL;
}

/* Whether the condition follows from constants. */
static bool trace(rehearsal *r) {
    need(r, oc_graph_output(r->body, 0));
    for (size_t i = 0; i < r->count; i++) {
        const oc_value *value = r->values[i];
        const oc_node *node = oc_value_producer(value);
        if (oc_value_constant(value)) {
            put(r, value, oc_datum_new_tensor(oc_value_constant(value)));
            continue;
        }
        if (oc_value_graph(value) != r->body)
            return false;
        if (!node) {
            if (!oc_value_is_input(value) || !trace_input(r, value))
                return false;
            continue;
        }
        if (!oc_is_open(node) || oc_node_subgraph(node, 0) || !oc_node_is_deterministic(node))
            return false;
        OC_FOR_INPUTS(input, node)
            need(r, input);
    }
    return true;
}

static bool is_needed(const rehearsal *r, const oc_node *node) {
    OC_FOR_OUTPUTS(output, node)
        if (*slot_of(r, output) && !oc_value_constant(output))
            return true;
    return false;
}

static bool set_counter(const rehearsal *r, size_t input, oc_dtype dtype, const void *element) {
    oc_tensor *tensor = oc_tensor_new(dtype, oc_counter_rank(r->body, input), (int64_t[]){1},
                                      element, &(oc_error){0});
    if (!tensor)
        return false;
    put(r, oc_graph_input(r->body, input), oc_datum_new_tensor(tensor));
    oc_tensor_release(tensor);
    return true;
}

static bool run_trip(oc_rewriter *rewriter, rehearsal *r, oc_executor *executor, int64_t trip,
                     bool *goes_on) {
    if (!set_counter(r, OC_LOOP_COUNT, OC_INT64, &trip) ||
        !set_counter(r, OC_LOOP_CONDITION, OC_BOOL, goes_on))
        return false;
    OC_FOR_NODES(node, r->body) {
        if (!is_needed(r, node))
            continue;
        oc_datum **results = oc_scratch(rewriter, oc_node_output_count(node), sizeof(oc_datum *));
        if (!oc_execute_node(executor, node, lend, r, results, &(oc_error){0}))
            return false;
        for (size_t i = 0; i < oc_node_output_count(node); i++)
            put(r, oc_node_output(node, i), results[i]);
    }
    const oc_tensor *condition = oc_datum_tensor(lend(r, oc_graph_output(r->body, 0)));
    if (!condition || oc_tensor_count(condition) != 1)
        return false;
    *goes_on = oc_tensor_int(condition, 0);

    /* One state may be the next of another, so all are read before any is set. */
    size_t count = oc_graph_input_count(r->body);
    oc_datum **next = oc_scratch(rewriter, count, sizeof(oc_datum *));
    for (size_t i = OC_LOOP_FIRST_STATE; i < count; i++)
        if (*slot_of(r, oc_graph_input(r->body, i)))
            next[i] = oc_datum_retain(lend(r, oc_graph_output(r->body, i - 1)));
    for (size_t i = OC_LOOP_FIRST_STATE; i < count; i++)
        put(r, oc_graph_input(r->body, i), next[i]);
    return true;
}

/* At least as many as the values that a trace can meet. */
static size_t values_in_view(const oc_graph *body) {
    size_t count = oc_graph_output_count(body);
    OC_FOR_NODES(node, body)
        count += oc_node_input_count(node);
    return count;
}

static bool rehearse(oc_rewriter *rewriter, const oc_node *loop, int64_t limit, int64_t *trips) {
    enum { MOST_BYTES = 1 << 16 };
    const oc_graph *body = oc_node_subgraph(loop, 0);
    size_t room = values_in_view(body);
    rehearsal r = {loop, body, oc_table_new(rewriter),
                   oc_scratch(rewriter, room, sizeof(oc_datum *)),
                   .values = oc_scratch(rewriter, room, sizeof(oc_value *))};
    oc_executor *executor = oc_executor_new_for_folding(oc_rewriter_model(rewriter));
    oc_executor_set_tensor_limit(executor, MOST_BYTES);
    bool is_known = trace(&r), goes_on = true;
    for (*trips = 0; is_known && goes_on && *trips < limit; ++*trips)
        is_known = run_trip(rewriter, &r, executor, *trips, &goes_on);
    for (size_t i = 0; i < r.count; i++)
        oc_datum_release(r.data[i]);
    oc_executor_free(executor);
    return is_known;
}

const char *oc_count_trips(oc_rewriter *rewriter, const oc_node *loop, int64_t most,
                           int64_t *trips) {
    const oc_value *count = oc_node_input(loop, OC_LOOP_COUNT);
    const oc_value *condition = oc_node_input(loop, OC_LOOP_CONDITION);
    double stated = (double)most + 1, starts = 1;
    bool has_count = !count || oc_is_uniform(count, &stated);
    bool has_start = !condition || oc_is_uniform(condition, &starts);
    *trips = 0;
    if ((has_count && stated <= 0) || (has_start && starts == 0))
        return NULL;
    if (!has_count)
        return oc_value_is_input(count) &&
                       oc_value_graph(count) == oc_model_graph(oc_rewriter_model(rewriter))
                   ? oc_scratch_format(rewriter,
                                       "its number of trips is known only at run time; make that a "
                                       "constant with --pass FixInputs:values=%s=COUNT",
                                       oc_value_name(count))
                   : "its number of trips is known only at run time; make that a constant, as "
                     "FixInputs does with an input";
    int64_t limit = stated > (double)most ? most + 1 : (int64_t)stated;
    *trips = 1;
    if (!has_start || (limit > 1 && !rehearse(rewriter, loop, limit, trips)))
        return "its condition is known only at run time";
    return condition || *trips == limit
               ? NULL
               : "it has no condition, yet its body asks to stop, and runtimes differ on that";
}
