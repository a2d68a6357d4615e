/* Applies a profile's rules to a model. The bodies of functions are left out: an importer that
 * does not inline them stops at the call. */
#include "importers/findings.h"

#include "base/text.h"
#include "onnxclean/match.h"

typedef struct {
    oc_arena *arena;
    oc_census census;
    oc_values values;
    OC_VECTOR(oc_node *) nodes;
    oc_importer_finding *by_rule; /* with the places alone */
    oc_importer_findings findings;
} search;

static const oc_importer_rule unknown_operator = {OC_ABOUT_NODE, .effect = OC_EFFECT_REFUSED};

static oc_importer_finding *add_finding(search *s, const oc_importer_rule *rule,
                                        const char *reason) {
    oc_importer_finding *finding = OC_NEW(s->arena, oc_importer_finding);
    *finding = (oc_importer_finding){rule, reason};
    OC_PUSH(s->arena, s->findings, finding);
    return finding;
}

static oc_place place_of_node(oc_arena *arena, oc_node *node) {
    return (oc_place){oc_arena_string(arena, oc_node_name(node)),
                      oc_arena_string(arena, oc_node_op_type(node)),
                      oc_arena_string(arena, oc_node_describe(node)), node};
}

static oc_place place_of_value(oc_arena *arena, const oc_value *value) {
    const char *role = oc_value_initializer(value) ? "initializer"
                       : oc_value_is_input(value)  ? "input"
                                                   : "value";
    const char *name = oc_arena_string(arena, oc_value_name(value));
    return (oc_place){name, NULL, oc_arena_format(arena, "%s '%s'", role, name), value->producer,
                      value};
}

static void try_rules(search *s, const oc_profile *profile, oc_about about, oc_subject subject) {
    uint64_t op_type = subject.node ? oc_op_type_bit(subject.node->op_type) : UINT64_MAX;
    for (size_t i = 0; i < profile->rules.count; i++) {
        const oc_importer_rule *rule = &profile->rules.items[i];
        if (rule->about != about || !(rule->op_types & op_type) ||
            !oc_condition_holds(rule->condition, subject))
            continue;
        OC_PUSH(s->arena, s->by_rule[i].places,
                subject.value  ? place_of_value(s->arena, subject.value)
                : subject.node ? place_of_node(s->arena, (oc_node *)subject.node)
                               : (oc_place){"", NULL, "the model"});
    }
}

/* All rules for one node and then for the next, so that each is read from memory once. */
static void apply_rules(search *s, const oc_profile *profile) {
    s->by_rule = OC_NEW_ARRAY(s->arena, oc_importer_finding, profile->rules.count);
    try_rules(s, profile, OC_ABOUT_MODEL, (oc_subject){&s->census});
    for (size_t i = 0; i < s->nodes.count; i++)
        try_rules(s, profile, OC_ABOUT_NODE, (oc_subject){&s->census, s->nodes.items[i]});
    for (size_t i = 0; i < s->values.count; i++)
        try_rules(s, profile, OC_ABOUT_VALUE,
                  (oc_subject){&s->census, .value = s->values.items[i]});
}

static void find_unknown_operators(search *s, const oc_profile *profile) {
    oc_map by_reason = {0};
    for (size_t i = 0; i < s->nodes.count; i++) {
        oc_node *node = s->nodes.items[i];
        if (oc_profile_lists(profile, node))
            continue;
        const char *domain = oc_node_domain(node);
        const char *reason = oc_arena_format(s->arena, "it has no operator %s%s%s", domain,
                                             *domain ? "." : "", oc_node_op_type(node));
        oc_importer_finding *finding = oc_map_get(&by_reason, reason);
        if (!finding)
            oc_map_put(s->arena, &by_reason, reason,
                       finding = add_finding(s, &unknown_operator, reason));
        OC_PUSH(s->arena, finding->places, place_of_node(s->arena, node));
    }
}

static void add_versions(oc_text *text, const oc_importer_rule *rule) {
    if (rule->since && rule->until && oc_same(rule->since, rule->until))
        oc_text_format(text, " %s", rule->since);
    else if (rule->since && rule->until)
        oc_text_format(text, " %s to %s", rule->since, rule->until);
    else if (rule->since)
        oc_text_format(text, " from %s on", rule->since);
    else if (rule->until)
        oc_text_format(text, " up to %s", rule->until);
}

static const char *describe(oc_arena *arena, const oc_profile *profile,
                            const oc_importer_finding *finding) {
    enum { MOST_SHOWN = 2 };
    static const char *const verbs[] = {
        [OC_EFFECT_WRONG] = "can miscompute",
        [OC_EFFECT_REFUSED] = "fails on",
        [OC_EFFECT_CAUTION] = "needs care with",
    };
    oc_text text = {arena};
    oc_text_add(&text, profile->name);
    add_versions(&text, finding->rule);
    oc_text_format(&text, " %s ", verbs[finding->rule->effect]);
    size_t count = finding->places.count;
    for (size_t i = 0; i < count && i < MOST_SHOWN; i++) {
        const char *joint = i + 1 == count ? " and " : ", ";
        oc_text_format(&text, "%s%s", i ? joint : "", finding->places.items[i].description);
    }
    if (count > MOST_SHOWN)
        oc_text_format(&text, " and %zu more", count - MOST_SHOWN);
    oc_text_format(&text, ": %s", finding->reason);
    if (finding->rule->advice)
        oc_text_format(&text, "; %s", finding->rule->advice);
    return oc_text_string(&text);
}

oc_importer_findings oc_find_faults(oc_arena *arena, const oc_profile *profile,
                                    const oc_model *model) {
    search s = {arena, {arena, model}, oc_gather_values(arena, model)};
    OC_FOR_GRAPHS_WITHIN(graph, oc_model_graph(model))
        OC_FOR_NODES(node, graph)
            OC_PUSH(arena, s.nodes, node);
    apply_rules(&s, profile);
    for (oc_effect effect = 0; effect < OC_EFFECT_COUNT; effect++) {
        if (effect == unknown_operator.effect && !profile->takes_any_operator)
            find_unknown_operators(&s, profile);
        for (size_t i = 0; i < profile->rules.count; i++) {
            const oc_importer_rule *rule = &profile->rules.items[i];
            if (rule->effect == effect && s.by_rule[i].places.count > 0)
                add_finding(&s, rule, rule->reason)->places = s.by_rule[i].places;
        }
    }
    for (size_t i = 0; i < s.findings.count; i++)
        s.findings.items[i]->text = describe(arena, profile, s.findings.items[i]);
    return s.findings;
}

size_t oc_count_faults(const oc_importer_findings *findings) {
    size_t count = 0;
    for (size_t i = 0; i < findings->count; i++)
        count += findings->items[i]->rule->effect != OC_EFFECT_CAUTION;
    return count;
}

bool oc_profile_check(const oc_profile *profile, oc_model *model, oc_finding_handler *handler,
                      void *context, oc_error *error) {
    if (!oc_model_infer(model, error))
        return false;
    oc_arena arena = {0};
    oc_importer_findings findings = oc_find_faults(&arena, profile, model);
    for (size_t i = 0; i < findings.count; i++)
        handler(context, findings.items[i]->text);
    oc_arena_clear(&arena);
    return true;
}

bool oc_profile_admits(const oc_profile *profile, oc_model *model, oc_error *error) {
    if (!oc_model_infer(model, error))
        return false;
    oc_arena arena = {0};
    oc_importer_findings findings = oc_find_faults(&arena, profile, model);
    oc_text text = {&arena};
    for (size_t i = 0; i < findings.count && findings.items[i]->rule->effect == OC_EFFECT_WRONG;
         i++)
        oc_text_format(&text, "%s%s", i ? ". " : "", findings.items[i]->text);
    bool is_admitted = text.size == 0 || oc_fail(error, OC_ERROR_MISCOMPUTED, "%s", text.bytes);
    oc_arena_clear(&arena);
    return is_admitted;
}
