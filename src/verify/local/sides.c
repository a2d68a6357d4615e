/* Runs the nodes of one side of a region. Side 0 is the original, and side 1 the result. */
#include "verify/local/local.h"

static oc_datum *hold(oc_bench *b, oc_datum *datum) {
    OC_PUSH(b->region.arena, b->held, datum);
    return datum;
}

static void put(oc_bench *b, int side, const oc_value *value, oc_datum *datum) {
    oc_datum **slot = &b->checker->data[side][value->id];
    OC_PUSH(b->region.arena, b->filled, (oc_filled_slot){slot, *slot});
    *slot = hold(b, datum);
}

void oc_unwind_bench(oc_bench *b, size_t held, size_t filled) {
    for (; b->filled.count > filled; b->filled.count--)
        *b->filled.items[b->filled.count - 1].slot = b->filled.items[b->filled.count - 1].earlier;
    if (b->held.count > held)
        oc_release_data(b->held.items + held, b->held.count - held);
    b->held.count = held;
}

oc_datum *oc_in_form(oc_bench *b, oc_datum *datum, const oc_boundary_form *form) {
    if (datum && form->axes)
        datum = hold(b, oc_rearranged(datum, form, &b->error));
    return datum && form->dtype ? hold(b, oc_converted(datum, form->dtype, &b->error)) : datum;
}

static oc_datum *datum_of(oc_bench *b, int side, const oc_value *value) {
    const oc_pairing *p = b->region.pairing;
    value = oc_source_of(&b->region, side, value);
    if (!side && oc_is_at_edge(&b->region, value))
        return oc_in_form(b, datum_of(b, 1, p->pairs[value->id].partner),
                          &p->pairs[value->id].inverse);
    const oc_tensor *stored = oc_stored_constant(p, side, value);
    if (stored && !b->checker->data[side][value->id])
        put(b, side, value, oc_datum_new_tensor(stored));
    return b->checker->data[side][value->id];
}

static oc_datum *lend(void *context, const oc_value *value) {
    return datum_of(context, ((oc_bench *)context)->side, value);
}

static bool before_node(void *context, oc_visit *visit, oc_error *error) {
    oc_bench *b = context;
    if (!b->side && visit->node->graph->owner)
        oc_add_address(b->region.arena, &b->entered, visit->node->graph);
    oc_probe_node(&b->probe, visit, false);
    return oc_stand_in(&b->stand_ins[b->side], visit, error);
}

static bool after_node(void *context, oc_visit *visit, oc_error *error) {
    (void)error;
    oc_probe_node(&((oc_bench *)context)->probe, visit, true);
    return true;
}

/* Whether the data is such that ONNX may not say what the original gives for it. */
static bool may_leave_open(const oc_bench *b, const oc_node *node) {
    return b->has_empty_leaf || b->edge.drawing == OC_DRAW_EXTREME ||
           oc_node_has(node, OC_QUANTIZES);
}

static bool run_nodes(oc_bench *b, int side, const oc_node_list *nodes) {
    oc_executor *executor = b->checker->executors[side];
    oc_executor_watch(executor, (oc_watcher){b, before_node, after_node});
    b->side = side;
    b->stand_ins[side] = (oc_stand_ins){b->edge.turn, &b->scope, .follows_inputs = true};
    for (size_t i = 0; i < nodes->count; i++) {
        const oc_node *node = nodes->items[i];
        oc_datum **outputs = OC_NEW_ARRAY(b->region.arena, oc_datum *, node->outputs.count);
        oc_executor_refuse_open_outcomes(executor,
                                         side ? oc_must_settle(b) : may_leave_open(b, node));
        bool ran = oc_execute_node(executor, node, lend, b, outputs, &b->error);
        b->work += oc_executor_work(executor);
        for (size_t j = 0; ran && j < node->outputs.count; j++)
            if (outputs[j])
                put(b, side,
                    side ? oc_leader(b->region.pairing, node->outputs.items[j])
                         : node->outputs.items[j],
                    outputs[j]);
        if (!ran)
            return false;
    }
    return true;
}

oc_datum *oc_run_side(oc_bench *b, int side, oc_probing probing) {
    b->probe.probing = probing;
    b->probe.has_moved = false;
    b->probe.minds_overflow = !side || !b->edge.is_foreign;
    const oc_value *end = side ? b->region.request->other : b->region.request->value;
    return run_nodes(b, side, &b->region.nodes[side]) ? datum_of(b, side, end) : NULL;
}

bool oc_feed_bench(oc_bench *b) {
    b->scope = (oc_scope){b->region.arena};
    b->has_empty_leaf = false;
    for (size_t i = 0; i < b->region.leaves.count; i++) {
        const oc_value *leaf = b->region.leaves.items[i];
        oc_datum *datum = oc_make_leaf(&b->edge, leaf, &b->error);
        put(b, 1, leaf, datum);
        if (!datum)
            return false;
        b->has_empty_leaf |= !oc_value_constant(leaf) && oc_datum_tensor(datum) &&
                             oc_datum_tensor(datum)->count == 0;
        oc_scope_bind(&b->scope, leaf->facts.type, datum);
    }
    b->probe = (oc_probe){OC_NUDGE_NOTHING, b->edge.random};
    return run_nodes(b, 1, &b->region.context);
}
