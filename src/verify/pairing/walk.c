/* Goes through the original in order, and accounts for each of its values.
 *
 * A pair that fails its check is kept, in doubt, so that the rest can still be paired. The doubt is
 * handed on to all that is computed from it, and is a finding if it reaches an output. It ends only
 * where a later region makes up for the difference. */
#include "infer/infer.h"
#include "ir/attribute.h"
#include "verify/local/local.h"

/* Past this many nodes, a region is tried only at an output or a constant. */
enum { LARGEST_GUESSED_REGION = 128 };

typedef struct {
    oc_pairing pairing;
    oc_checker *checker;
    oc_ledger *ledger;
    size_t regions;
} walk;

static oc_pair *pair_of(const walk *w, const oc_value *value) {
    return &w->pairing.pairs[value->id];
}

static void join(walk *w, const oc_value *value, const oc_value *partner, bool is_in_doubt) {
    if (!value || !partner)
        return;
    partner = oc_leader(&w->pairing, partner);
    *pair_of(w, value) = (oc_pair){partner, .is_in_doubt = is_in_doubt};
    if (!w->pairing.members[partner->id].has_partner)
        w->pairing.members[partner->id].datatype = oc_value_datatype(value);
    w->pairing.members[partner->id].has_partner = true;
    w->pairing.members[partner->id].has_sure_partner |= !is_in_doubt;
}

static void accept(walk *w, const oc_value *value, const oc_value *partner, const oc_check *check) {
    join(w, value, partner, check->is_in_doubt);
    pair_of(w, value)->form = check->form;
    pair_of(w, value)->inverse = check->inverse;
    w->ledger->has_samples |= check->is_sampled;
    w->ledger->has_rounding |= check->fit == OC_WITHIN_ROUNDING;
    /* What only the user's tolerance may have let through does not excuse outputs beyond it. */
    w->ledger->needs_agreement |=
        check->fit == OC_WITHIN_ROUNDING && w->pairing.session->has_stated_tolerance;
    w->regions += check->fit <= OC_WITHIN_ROUNDING;
}

static oc_check check_pair(walk *w, oc_request request) {
    request.other = oc_leader(&w->pairing, request.other);
    oc_check check = oc_check_region(w->checker, &request);
    if ((check.fit <= OC_WITHIN_ROUNDING && !check.needs_context) || !check.is_in_doubt)
        return check;
    request.looks_past_doubt = true;
    oc_check wider = oc_check_region(w->checker, &request);
    return wider.fit <= OC_WITHIN_ROUNDING ? wider : check;
}

/* `form` is NULL unless the two must be equal in that form, as outputs must. */
static void hold_to(walk *w, const oc_value *value, const oc_value *heir,
                    const oc_boundary_form *form) {
    oc_pair *pair = pair_of(w, value);
    if (pair->partner == oc_leader(&w->pairing, heir) && (!form || oc_same_form(&pair->form, form)))
        return;
    oc_check check = check_pair(
        w, (oc_request){value, heir, form,
                        form || oc_value_constant(heir) ? SIZE_MAX : LARGEST_GUESSED_REGION});
    bool agrees = check.fit <= OC_WITHIN_ROUNDING;
    check.is_in_doubt |= !agrees;
    if (agrees || form || (check.has_same_shape && !pair->partner))
        accept(w, value, heir, &check);
    if (!agrees && (form || pair->is_in_doubt || !pair->partner))
        pair->finding = check.finding;
}

static void settle(walk *w, const oc_value *value, const oc_proposals *proposals) {
    for (size_t i = 0; i < proposals->guess_count && !pair_of(w, value)->partner; i++) {
        oc_check check =
            check_pair(w, (oc_request){value, proposals->guesses[i], NULL, LARGEST_GUESSED_REGION,
                                       .is_likely_moved = true});
        if (check.fit <= OC_WITHIN_ROUNDING)
            accept(w, value, proposals->guesses[i], &check);
    }
    /* Only the record can tell that the readers have left a value that has a partner. */
    if (proposals->heir && (!pair_of(w, value)->partner || w->pairing.session->record))
        hold_to(w, value, proposals->heir, NULL);
}

static void walk_graph(walk *w, const oc_graph *graph, const oc_graph *counterpart);

/* Returns whether any of their outputs is in doubt. */
static bool walk_subgraphs(walk *w, const oc_node *node, const oc_node *twin, bool is_in_doubt) {
    bool has_doubt = false;
    for (size_t i = 0; i < node->attrs.count; i++) {
        const oc_attr *attr = node->attrs.items[i];
        for (size_t j = 0; oc_attr_graph(attr, j); j++) {
            const oc_graph *graph = attr->graphs[j];
            const oc_graph *other = oc_node_attr(twin, attr->name)->graphs[j];
            for (size_t k = 0; k < graph->inputs.count; k++)
                join(w, graph->inputs.items[k], oc_graph_input(other, k), is_in_doubt);
            walk_graph(w, graph, other);
            for (size_t k = 0; k < graph->outputs.count && k < other->outputs.count; k++) {
                hold_to(w, oc_graph_output(graph, k), oc_graph_output(other, k),
                        &(oc_boundary_form){0});
                has_doubt |= pair_of(w, oc_graph_output(graph, k))->is_in_doubt;
            }
        }
    }
    return has_doubt;
}

static void hand_on(walk *w, const oc_value *origin, const oc_value *value) {
    *pair_of(w, value) = *pair_of(w, origin);
    pair_of(w, value)->finding = NULL;
    w->pairing.origins[value->id] = origin;
}

/* The name of the only branch that an If can take, or NULL. */
static const char *only_branch(const walk *w, const oc_node *node) {
    const oc_record *record = w->pairing.session->record;
    const oc_value *condition = oc_node_input(node, 0);
    oc_infer_model(w->pairing.session->original);
    const oc_tensor *tensor = oc_value_constant(condition);
    if (tensor && tensor->count == 1)
        return oc_tensor_int(tensor, 0) ? "then_branch" : "else_branch";
    const oc_value *first = oc_node_output(node, 0);
    return record && first ? oc_map_get(&record->only_branches, first->label.name) : NULL;
}

static void look_through(walk *w, const oc_node *node, const oc_graph *counterpart) {
    const char *taken =
        oc_node_is(node, "If") && oc_node_input(node, 0) ? only_branch(w, node) : NULL;
    if (!taken)
        return;
    const oc_graph *branch = oc_attr_graph(oc_node_attr(node, taken), 0);
    walk_graph(w, branch, counterpart);
    for (size_t i = 0; i < node->outputs.count; i++)
        if (node->outputs.items[i])
            hand_on(w, oc_graph_output(branch, i), node->outputs.items[i]);
}

/* Weights may stay the same when they are reordered to suit the data, as when all are 0. */
static bool makes_up_for_order(walk *w, const oc_node *node, const oc_node *twin) {
    const oc_value *data = oc_node_weights(node) ? oc_node_input(node, 0) : NULL;
    if (!data || !pair_of(w, data)->finding || !oc_node_has(data->producer, OC_MOVES_FIRST))
        return false;
    oc_request request = {oc_node_output(node, 0), oc_leader(&w->pairing, oc_node_output(twin, 0)),
                          &(oc_boundary_form){0}, LARGEST_GUESSED_REGION, .looks_past_doubt = true};
    oc_check check = oc_check_region(w->checker, &request);
    return check.fit <= OC_WITHIN_ROUNDING && !check.is_in_doubt && node->outputs.count == 1;
}

static bool have_same_dtypes(const oc_value *a, const oc_value *b) {
    return a && b &&
           oc_innermost_type(oc_value_type(a))->dtype == oc_innermost_type(oc_value_type(b))->dtype;
}

/* At a lower precision, what a subgraph takes and gives may have other types. */
static bool has_converted_subgraph(const walk *w, const oc_node *node, const oc_node *twin) {
    if (!w->pairing.session->is_coarser || !oc_node_subgraph(node, 0))
        return false;
    oc_infer_model(w->pairing.session->original);
    bool is_same = true;
    for (size_t i = 0; oc_node_subgraph(node, i); i++) {
        const oc_graph *was = oc_node_subgraph(node, i), *is = oc_node_subgraph(twin, i);
        for (size_t j = 0; j < was->inputs.count; j++)
            is_same &= have_same_dtypes(oc_graph_input(was, j), oc_graph_input(is, j));
        for (size_t j = 0; j < was->outputs.count; j++)
            is_same &= j < is->outputs.count &&
                       have_same_dtypes(oc_graph_output(was, j), oc_graph_output(is, j));
    }
    return !is_same;
}

static void walk_node(walk *w, const oc_node *node, const oc_graph *counterpart) {
    const oc_value *first = oc_node_output(node, 0);
    const oc_tensor *constant = first ? oc_stored_constant(&w->pairing, 0, first) : NULL;
    const oc_value *heir = first ? oc_graph_find_value(counterpart, first->label.name) : NULL;
    const oc_value *copied = oc_copied_value(node);
    const oc_node *twin =
        constant || copied ? NULL : oc_find_twin(&w->pairing, node, heir ? heir->producer : NULL);
    if (twin && has_converted_subgraph(w, node, twin))
        twin = NULL;
    bool is_in_doubt = false;
    for (size_t i = 0; twin && i < node->inputs.count; i++)
        is_in_doubt |= oc_node_input(node, i) && pair_of(w, oc_node_input(node, i))->is_in_doubt;
    is_in_doubt = is_in_doubt && !makes_up_for_order(w, node, twin);
    if (constant)
        join(w, first, oc_find_constant(&w->pairing, constant), false);
    else if (copied)
        hand_on(w, copied, first);
    else if (twin)
        is_in_doubt |= walk_subgraphs(w, node, twin, is_in_doubt);
    else
        look_through(w, node, counterpart);
    for (size_t i = 0; !constant && i < node->outputs.count; i++) {
        const oc_value *value = node->outputs.items[i];
        if (twin)
            join(w, value, oc_node_output(twin, i), is_in_doubt);
        if (value && value->use_count > 0) {
            oc_proposals proposals = oc_propose(&w->pairing, value, counterpart);
            settle(w, value, &proposals);
        }
    }
}

static void walk_graph(walk *w, const oc_graph *graph, const oc_graph *counterpart) {
    for (const oc_value *value = graph->first_initializer; value; value = value->next_initializer)
        if (oc_stored_constant(&w->pairing, 0, value))
            join(w, value, oc_find_constant(&w->pairing, value->initializer), false);
    OC_FOR_NODES(node, graph)
        walk_node(w, node, counterpart);
}

/* From the outputs back, as far as the doubt goes. */
static void gather_findings(walk *w) {
    oc_session *session = w->pairing.session;
    const oc_graph *graph = oc_model_graph(session->original);
    bool *is_reached = OC_NEW_ARRAY(&session->arena, bool, session->original->values.count);
    oc_values pending = {0};
    for (size_t i = 0; i < graph->outputs.count; i++)
        OC_PUSH(&session->arena, pending, oc_graph_output(graph, i));
    while (pending.count > 0) {
        const oc_value *value = pending.items[--pending.count];
        const oc_node *node = value->producer;
        if (is_reached[value->id] ||
            (pair_of(w, value)->partner && !pair_of(w, value)->is_in_doubt))
            continue;
        is_reached[value->id] = true;
        if (node)
            oc_node_collect_reads(&session->arena, node, &pending);
        for (size_t i = 0; node && oc_node_subgraph(node, i); i++)
            for (size_t j = 0; j < oc_node_subgraph(node, i)->outputs.count; j++)
                OC_PUSH(&session->arena, pending, oc_graph_output(oc_node_subgraph(node, i), j));
    }
    /* A value that found no partner at all matters only as the start of a larger failure. */
    bool is_following = false;
    for (size_t id = 0; id < session->original->values.count; id++) {
        const oc_pair *pair = &w->pairing.pairs[id];
        if (!is_reached[id] || !pair->finding || (!pair->partner && is_following))
            continue;
        OC_PUSH(&session->arena, session->findings, pair->finding);
        is_following = !pair->partner;
    }
    /* A value that was held to two others has lost the reason for its doubt, but not the doubt. */
    for (size_t i = 0; session->findings.count == 0 && i < graph->outputs.count; i++) {
        const oc_value *output = oc_graph_output(graph, i);
        oc_objection doubt = {
            OC_UNCHECKED,
            oc_arena_format(&session->arena,
                            "output '%s' rests on a value that was not shown to agree",
                            output->label.name)};
        if (pair_of(w, output)->is_in_doubt)
            OC_PUSH(&session->arena, session->findings,
                    OC_COPY_ARRAY(&session->arena, oc_objection, &doubt, 1));
    }
}

void oc_account_for_differences(oc_session *session, oc_ledger *ledger) {
    /* Whether an integer fits its new type depends on all that comes before it. */
    if (session->has_other_integers) {
        ledger->needs_agreement = ledger->has_samples = true;
        return;
    }
    oc_arena *arena = &session->arena;
    walk w = {{session, OC_NEW_ARRAY(arena, oc_pair, session->original->values.count),
               OC_NEW_ARRAY(arena, oc_member, session->result->values.count),
               OC_NEW_ARRAY(arena, const oc_value *, session->original->values.count),
               .has_same_body = oc_find_alike_functions(arena, session->original, session->result)},
              .ledger = ledger};
    for (size_t i = 0; i < session->feeds.count; i++) {
        const oc_feed *feed = &session->feeds.items[i];
        /* Each node then does something else, and only the whole does the same. */
        if (oc_has_opened_size(session, feed) || feed->form.is_rebatched) {
            ledger->needs_agreement = ledger->has_samples = true;
            return;
        }
        join(&w, feed->input, feed->counterpart, false);
        pair_of(&w, feed->input)->form = feed->form;
        pair_of(&w, feed->input)->inverse =
            oc_inverse_form(arena, &feed->form, feed->input->label.declared);
    }
    oc_infer_model(session->result);
    oc_number_result(&w.pairing);
    w.checker = oc_checker_new(&w.pairing);
    const oc_graph *graph = oc_model_graph(session->original);
    const oc_graph *counterpart = oc_model_graph(session->result);
    walk_graph(&w, graph, counterpart);
    for (size_t i = 0; i < graph->outputs.count; i++) {
        const oc_value *output = oc_graph_output(graph, i);
        oc_pair before = *pair_of(&w, output);
        hold_to(&w, output,
                oc_graph_output(counterpart, session->comparison->outputs.items[i].counterpart),
                &session->output_forms[i]);
        /* One value may be two outputs. */
        if (before.finding && before.is_in_doubt &&
            before.partner != pair_of(&w, output)->partner && output->output_count > 1)
            *pair_of(&w, output) = before;
    }
    oc_checker_free(w.checker);
    gather_findings(&w);
    if (!session->record) {
        ledger->checked = w.regions;
        ledger->unchecked = session->findings.count;
    }
}
