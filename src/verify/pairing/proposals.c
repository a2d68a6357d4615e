/* Guesses which value of the result stands for one of the original. Nothing here is believed. */
#include "base/integer.h"
#include "verify/pairing/pairing.h"

#include <math.h>

enum { BLOCK = 512, LONGEST_CHAIN = 64 };

/* Two values are proposed if their moments lie within this share of each other. */
static const double slack = 1e-3;

oc_value_sums oc_sums_of_value(const oc_tensor *tensor) {
    oc_value_sums moments = {tensor->count};
    for (int64_t first = 0; first < tensor->count; first += BLOCK) {
        float block[BLOCK];
        int64_t count = oc_min(BLOCK, tensor->count - first);
        oc_tensor_read(tensor, first, count, OC_FLOAT, block);
        for (int64_t i = 0; i < count; i++) {
            moments.sum += isfinite(block[i]) ? block[i] : 0;
            moments.squares += isfinite(block[i]) ? (double)block[i] * block[i] : 0;
        }
    }
    return moments;
}

static oc_values *values_near(oc_pairing *p, oc_value_sums moments, int64_t offset) {
    int64_t key[] = {moments.count, (int64_t)floor(log(moments.squares) / slack) + offset};
    void **slot = oc_map_slot(&p->session->arena, &p->by_moments, key, sizeof key);
    return *slot ? *slot : (*slot = OC_NEW(&p->session->arena, oc_values));
}

static void index_result(oc_pairing *p) {
    oc_session *session = p->session;
    p->by_first_name = oc_index_by_first_name(&session->arena, session->result);
    for (size_t id = 0; id < session->result->values.count; id++)
        if (session->moments[1][id].squares > 0)
            OC_PUSH(&session->arena, *values_near(p, session->moments[1][id], 0),
                    session->result->values.items[id]);
}

/* Of values that only move each other's elements, the first that is still free is the likeliest. */
static void guess_by_moments(oc_pairing *p, const oc_value *value, oc_proposals *proposals) {
    oc_value_sums own = p->session->moments[0][value->id];
    for (int i = 0; own.squares > 0 && i < 6; i++) {
        bool wants_free = i < 3;
        const oc_values *near = values_near(p, own, i % 3 - 1);
        for (size_t j = 0; j < near->count && j < LONGEST_CHAIN; j++) {
            const oc_value *other = near->items[wants_free ? j : near->count - 1 - j];
            oc_value_sums its = p->session->moments[1][other->id];
            if (p->members[oc_leader(p, other)->id].has_partner != wants_free &&
                other != proposals->heir && proposals->guess_count < OC_COUNT(proposals->guesses) &&
                fabs(its.squares - own.squares) <= slack * own.squares &&
                fabs(its.sum - own.sum) <= slack * sqrt(own.squares))
                proposals->guesses[proposals->guess_count++] = other;
        }
    }
}

/* A replacement may have been replaced in turn. */
static void follow_record(const oc_record *record, const oc_replacement *made,
                          const oc_graph *graph, oc_proposals *proposals) {
    for (int i = 0; made && i < LONGEST_CHAIN; i++) {
        if (made->behind && oc_value_is_live(made->behind) && proposals->guess_count == 0 &&
            made->behind->use_count > oc_value_is_live(made->replacement))
            proposals->guesses[proposals->guess_count++] = made->behind;
        if (oc_value_is_live(made->replacement) &&
            oc_graph_encloses(made->replacement->graph, graph))
            proposals->heir = made->replacement;
        made = oc_record_replacement_of(record, made->replacement);
    }
}

oc_proposals oc_propose(oc_pairing *p, const oc_value *value, const oc_graph *graph) {
    const oc_session *session = p->session;
    oc_proposals proposals = {oc_graph_find_value(graph, value->label.name)};
    if (session->record) {
        const oc_replacement *made = oc_map_get(&session->record->by_name, value->label.name);
        for (; made; made = made->namesake)
            if (made->graph == graph)
                follow_record(session->record, made, graph, &proposals);
        return proposals;
    }
    if (!p->by_first_name.count)
        index_result(p);
    if (session->is_related && !value->graph->owner)
        proposals.heir = oc_map_get(&p->by_first_name, oc_first_name(value));
    if (proposals.heir)
        proposals.guesses[proposals.guess_count++] = proposals.heir;
    guess_by_moments(p, value, &proposals);
    return proposals;
}
