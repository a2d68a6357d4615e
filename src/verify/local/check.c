/* Tries a region on one set of data after another, and in more of its context if that fails. */
#include "base/integer.h"
#include "base/text.h"
#include "verify/local/local.h"

enum { WORK_PER_DRAW = 16, LARGE_TABLE = 64 };

static const char *describe_edge(const oc_bench *b) {
    enum { MOST_SHOWN = 6 };
    oc_text text = {b->region.arena};
    for (size_t i = 0, shown = 0; i < b->region.leaves.count && shown < 3; i++) {
        const oc_value *leaf = b->region.leaves.items[i];
        const oc_datum *datum = b->checker->data[1][leaf->id];
        const oc_tensor *tensor = datum ? oc_datum_tensor(datum) : NULL;
        if (!tensor || !oc_dtype_is_numeric(tensor->dtype) || oc_value_constant(leaf))
            continue;
        oc_text_format(&text, "%s '%s' is %s {", shown++ ? " and" : " where", leaf->label.name,
                       oc_type_describe(text.arena, oc_type_of_tensor(text.arena, tensor)));
        for (int64_t j = 0; j < oc_min(tensor->count, MOST_SHOWN); j++)
            oc_text_format(&text, "%s%.9g", j ? ", " : "", oc_tensor_real(tensor, j));
        oc_text_add(&text, tensor->count > MOST_SHOWN ? ", ...}" : "}");
    }
    return oc_text_string(&text);
}

/* `text` gets what differs, or why nothing was shown. */
static oc_fit run_trials(oc_bench *b, bool shrinks, const char **text) {
    oc_edge *edge = &b->edge;
    oc_fit worst = OC_SAME_BITS;
    oc_schedule so_far = {0};
    *text = NULL;
    b->work = 0;
    b->has_form = b->region.request->form;
    edge->shrinks = shrinks;
    for (edge->turn = 0; oc_choose_trial(b, &so_far); edge->turn++) {
        edge->sizes = (oc_map){0};
        edge->symbols = edge->drawn = 0;
        oc_fit fit = oc_try_region(b);
        if (fit > OC_UNCHECKED || (fit == OC_UNCHECKED && !*text))
            *text = oc_arena_format(b->region.arena, "%s%s", b->error.message,
                                    fit > OC_UNCHECKED ? describe_edge(b) : "");
        oc_unwind_bench(b, 0, 0);
        /* What is made up for an unknown node is no ground for blame. */
        if (fit > OC_UNCHECKED)
            return b->stand_ins[0].unknown || b->stand_ins[1].unknown ? OC_UNCHECKED : fit;
        b->work += (double)edge->drawn * WORK_PER_DRAW;
        so_far.symbols = oc_max(so_far.symbols, edge->symbols);
        if (fit < OC_UNCHECKED) {
            so_far.counted++;
            so_far.aimed_elements += edge->drawing == OC_DRAW_AIMED ? edge->drawn : 0;
            worst = fit > worst ? fit : worst;
        }
        if (edge->symbols + edge->drawn == 0 && (so_far.counted || edge->turn > 0))
            break;
    }
    return so_far.counted ? worst : OC_UNCHECKED;
}

/* Whether the original's side has a large constant that the result does not. */
static bool is_own_table(const oc_region *region, const oc_value *value) {
    value = oc_source_of(region, 0, value);
    const oc_tensor *table = value ? oc_stored_constant(region->pairing, 0, value) : NULL;
    return table && table->count > LARGE_TABLE && !oc_is_at_edge(region, value);
}

static bool has_own_table(const oc_region *region) {
    for (size_t i = 0; i < region->nodes[0].count; i++)
        for (size_t j = 0; j < region->nodes[0].items[i]->inputs.count; j++)
            if (is_own_table(region, oc_node_input(region->nodes[0].items[i], j)))
                return true;
    return false;
}

static bool has_other_attributes(const oc_node *node, const oc_node_list *others) {
    for (size_t i = 0; i < others->count; i++)
        if (oc_same(others->items[i]->op_type, node->op_type))
            return !oc_same_operation(node, others->items[i]);
    return false;
}

static bool picks(const oc_node *node) {
    oc_role role = oc_role_of(node, 1);
    return oc_node_has(node, OC_MOVES_FIRST) &&
           (role == OC_ROLE_INDICES || role == OC_ROLE_COORDINATES || role == OC_ROLE_STARTS);
}

static bool only_rearranges(const oc_node_list *nodes) {
    for (size_t i = 0; i < nodes->count; i++)
        if (!oc_node_has(nodes->items[i], OC_MOVES_FIRST) || picks(nodes->items[i]))
            return false;
    return nodes->count > 0;
}

/* No data reaches every row of a table or every leaf of a forest, and none may take a branch. */
static const char *find_blind_spot(const oc_bench *b) {
    const oc_region *region = &b->region;
    if (!b->check.is_sampled || b->session->is_coarser)
        return NULL;
    for (size_t i = 0; i < region->nodes[0].count; i++) {
        const oc_node *node = region->nodes[0].items[i];
        if ((picks(node) && is_own_table(region, oc_node_input(node, 0))) ||
            (b->edge.is_foreign && oc_same(node->domain, "ai.onnx.ml") &&
             has_other_attributes(node, &region->nodes[1])))
            return "it has a changed table, and no data covers all of that";
        for (size_t j = 0; b->edge.is_foreign && oc_node_subgraph(node, j); j++) {
            const oc_graph *graph = oc_node_subgraph(node, j);
            if (graph->first_node && !oc_has_address(&b->entered, graph))
                return "it has a branch that no data took";
        }
    }
    return NULL;
}

/* The quantizer of a weight does not count, as no data reaches it. */
static bool has_jumps(const oc_region *region) {
    oc_map varying = {0};
    for (size_t i = 0; i < region->nodes[0].count; i++) {
        const oc_node *node = region->nodes[0].items[i];
        bool varies = oc_node_subgraph(node, 0) != NULL;
        for (size_t j = 0; j < node->inputs.count; j++) {
            const oc_value *input = oc_source_of(region, 0, oc_node_input(node, j));
            varies |= input && (oc_is_at_edge(region, input)
                                    ? !oc_value_constant(region->pairing->pairs[input->id].partner)
                                    : oc_has_address(&varying, input->producer));
        }
        if (varies && oc_is_jump(node))
            return true;
        if (varies)
            oc_add_address(region->arena, &varying, node);
    }
    return false;
}

/* Our rules and text rules have asked already. Others may round where the result does not read the
 * bits. */
static bool may_round(oc_checker *checker, const oc_region *region) {
    oc_session *session = checker->pairing->session;
    if (session->is_coarser || (session->record && session->record->is_graded))
        return session->is_coarser || session->record->grade > OC_EXACT;
    if (!checker->sensitivity)
        checker->sensitivity = oc_sensitivity_new(&session->arena, session->result);
    return !(oc_sensitivity_of(checker->sensitivity, region->request->other) & OC_LAST_BITS);
}

static bool spans_the_model(const oc_region *region) {
    const oc_value *end = region->request->value;
    bool spans = !end->graph->owner && oc_value_is_output(end) && !region->is_in_doubt;
    for (size_t i = 0; spans && i < region->leaves.count; i++) {
        const oc_value *leaf = region->leaves.items[i];
        spans = oc_value_constant(leaf) || (leaf->is_input && !leaf->graph->owner);
    }
    return spans;
}

static const oc_objection *new_finding(const oc_bench *b, const char *text) {
    oc_session *session = b->session;
    const oc_region *region = &b->region;
    oc_fit fit = b->check.fit;
    static const char *const verbs[] = {[OC_UNCHECKED] = "could not be checked:",
                                        [OC_TOO_ROUGH] = "rounds too much: it",
                                        [OC_WRONG] = "differs: it"};
    const oc_value *value = region->request->value;
    oc_objection *finding = OC_NEW(&session->arena, oc_objection);
    *finding = (oc_objection){
        fit,
        oc_arena_format(&session->arena, "the region up to %s %s %s",
                        value->producer ? oc_node_describe(value->producer) : value->label.name,
                        verbs[fit], text),
        oc_arena_string(&session->arena, region->request->other->label.name)};
    finding->is_witnessed = fit == OC_WRONG && b->is_plain && spans_the_model(region);
    /* The stated tolerance is meant for the outputs, which may hide what a region shows. */
    if (session->has_stated_tolerance && !finding->is_witnessed)
        finding->fit = OC_UNCHECKED;
    /* The blame belongs where the doubt began. */
    if (region->is_in_doubt)
        finding->fit = OC_UNCHECKED;
    OC_PUSH(&session->arena, finding->values, oc_arena_string(&session->arena, value->label.name));
    for (size_t i = region->nodes[0].count; i-- > 0;)
        if (oc_node_output(region->nodes[0].items[i], 0))
            OC_PUSH(&session->arena, finding->values,
                    oc_arena_string(&session->arena,
                                    oc_node_output(region->nodes[0].items[i], 0)->label.name));
    return finding;
}

/* The context of a region may rule out the data on which it differs, or give some that it takes. */
static oc_check check_within(oc_checker *checker, const oc_request *request, oc_reach reach) {
    oc_session *session = checker->pairing->session;
    oc_arena arena = {0};
    oc_bench b = {checker, session, {checker->pairing, &arena, request}, .check = {OC_UNCHECKED}};
    if (oc_find_region(&b.region, reach)) {
        b.check.form = request->form ? *request->form : (oc_boundary_form){0};
        b.check.needs_all_data = has_own_table(&b.region) || (only_rearranges(&b.region.nodes[0]) &&
                                                              only_rearranges(&b.region.nodes[1]));
        b.has_jumps = has_jumps(&b.region);
        b.may_round = (!b.has_jumps || session->is_coarser) && may_round(checker, &b.region);
        uint64_t key[] = {oc_region_hash(&b.region), b.may_round, (uintptr_t)request->form,
                          request->is_likely_moved};
        const oc_check *earlier = oc_map_find(&checker->agreed, key, sizeof key);
        b.edge =
            (oc_edge){&b.region, .is_foreign = !(session->record && session->record->is_builtin),
                      .random = {session->verifier->seed}};
        const char *text = NULL;
        if (earlier) {
            b.check = *earlier;
        } else {
            oc_study_region(&b.edge);
            b.check.fit = run_trials(&b, b.edge.may_shrink, &text);
            if (b.check.fit >= OC_UNCHECKED && b.edge.has_shrunk)
                b.check.fit = run_trials(&b, false, &text);
            const char *blind_spot = b.check.fit < OC_UNCHECKED ? find_blind_spot(&b) : NULL;
            if (blind_spot) {
                b.check.fit = OC_UNCHECKED;
                text = blind_spot;
            }
        }
        b.check.is_in_doubt = b.region.is_in_doubt;
        if (b.check.fit < OC_UNCHECKED)
            *oc_map_slot(&session->arena, &checker->agreed, key, sizeof key) =
                OC_COPY_ARRAY(&session->arena, oc_check, &b.check, 1);
        else
            b.check.finding = new_finding(&b, text);
    }
    oc_arena_clear(&arena);
    return b.check;
}

oc_check oc_check_region(oc_checker *checker, const oc_request *request) {
    oc_check check = check_within(checker, request, OC_NO_CONTEXT);
    /* Bounds on the data could leave some of a large constant unused, or make two orders alike. */
    oc_request wider_request = *request;
    wider_request.ignores_bounds = check.needs_all_data && check.fit > OC_UNCHECKED;
    for (oc_reach reach = OC_NEAR_CONTEXT;
         check.finding && reach <= (check.fit == OC_UNCHECKED ? OC_GUESSED_RANKS : OC_NEAR_CONTEXT);
         reach++) {
        oc_check wider = check_within(checker, &wider_request, reach);
        wider.needs_context = true;
        if (wider.fit < OC_UNCHECKED || (wider.finding && wider.finding->is_witnessed) ||
            (check.fit == OC_UNCHECKED && wider.fit > OC_UNCHECKED && reach != OC_GUESSED_RANKS))
            check = wider;
    }
    check.has_same_shape |= check.fit == OC_UNCHECKED && check.finding;
    return check;
}

oc_checker *oc_checker_new(oc_pairing *pairing) {
    oc_session *session = pairing->session;
    oc_checker *checker = OC_NEW(&session->arena, oc_checker);
    oc_model *models[] = {session->original, session->result};
    checker->pairing = pairing;
    for (int side = 0; side < 2; side++) {
        checker->executors[side] = oc_executor_new(models[side]);
        oc_executor_set_limits(checker->executors[side], session->verifier->limits);
        checker->data[side] = OC_NEW_ARRAY(&session->arena, oc_datum *, models[side]->values.count);
    }
    return checker;
}

void oc_checker_free(oc_checker *checker) {
    oc_executor_free(checker->executors[0]);
    oc_executor_free(checker->executors[1]);
}
