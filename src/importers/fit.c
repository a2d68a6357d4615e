/* What the passes ask of a target: whether it takes a node, and which opset suits it. */
#include "base/integer.h"
#include "base/text.h"
#include "importers/findings.h"

bool oc_profile_lists(const oc_profile *profile, const oc_node *node) {
    const oc_listed_operator *listed = oc_map_get(&profile->operators, node->op_type);
    while (listed && !oc_node_is_in(node, listed->domain, node->op_type))
        listed = listed->namesake;
    return listed;
}

bool oc_profile_has_finite_inputs(const oc_profile *profile) {
    return profile->has_finite_inputs;
}

const oc_rule *oc_profile_lowerings(const oc_profile *profile) {
    return profile->lowerings;
}

/* These are how a lowering reaches a form that fits, from the values that it must begin and end
 * with. They merge and vanish once their neighbours are lowered too. */
static bool only_reshapes(const oc_node *node) {
    static const char *const op_types[] = {"Flatten", "Identity",  "Reshape",
                                           "Squeeze", "Unsqueeze", NULL};
    return oc_node_is_any(node, op_types);
}

static bool holds_at(const oc_importer_rule *rule, oc_census *census, const oc_node *node) {
    if (rule->about == OC_ABOUT_NODE)
        return oc_condition_holds(rule->condition, (oc_subject){census, node});
    size_t inputs = node->inputs.count, count = inputs + node->outputs.count;
    for (size_t i = 0; rule->about == OC_ABOUT_VALUE && i < count; i++) {
        const oc_value *value =
            i < inputs ? oc_node_input(node, i) : oc_node_output(node, i - inputs);
        if (value && oc_condition_holds(rule->condition, (oc_subject){census, .value = value}))
            return !only_reshapes(node);
    }
    return false;
}

oc_fitness oc_profile_fit(const oc_profile *profile, const oc_node *node, const char **reason) {
    if (!profile->takes_any_operator && !oc_profile_lists(profile, node))
        return OC_LACKED;
    oc_arena arena = {0};
    oc_census census = {&arena, node->graph->model};
    const oc_importer_rule *broken = NULL;
    uint64_t op_type = oc_op_type_bit(node->op_type);
    for (size_t i = 0; i < profile->rules.count && !broken; i++) {
        const oc_importer_rule *rule = &profile->rules.items[i];
        if (rule->effect != OC_EFFECT_CAUTION && !rule->is_about_spelling &&
            (rule->op_types & op_type) && holds_at(rule, &census, node))
            broken = rule;
    }
    oc_arena_clear(&arena);
    if (broken && reason)
        *reason = broken->reason;
    return broken ? OC_IN_OTHER_FORM : OC_FITS;
}

static bool suits(const oc_profile *profile, const oc_model *model, int64_t opset) {
    oc_arena arena = {0};
    oc_census census = {&arena, model, .opset = opset};
    bool is_good =
        profile->best_opsets.count == 0 || oc_number_set_has(&profile->best_opsets, (double)opset);
    for (size_t i = 0; i < profile->rules.count && is_good; i++) {
        const oc_importer_rule *rule = &profile->rules.items[i];
        is_good = rule->about != OC_ABOUT_MODEL || !rule->is_about_opset ||
                  !oc_condition_holds(rule->condition, (oc_subject){&census});
    }
    oc_arena_clear(&arena);
    return is_good;
}

/* The way up is always open and the way down is not, so a later opset comes first. */
int64_t oc_profile_opset(const oc_profile *profile, const oc_model *model) {
    enum { FIRST_WITH_ALL_LOWERINGS = 13 };
    int64_t own = oc_graph_opset(oc_model_graph(model), "");
    int64_t wanted = oc_max(own, FIRST_WITH_ALL_LOWERINGS);
    for (int64_t opset = wanted; own > 0 && opset <= oc_max(oc_newest_opset(""), own); opset++)
        if (suits(profile, model, opset))
            return opset;
    for (int64_t opset = wanted - 1; own > 0 && opset > 0; opset--)
        if (suits(profile, model, opset))
            return opset;
    return own;
}

oc_distance oc_profile_distance(const oc_profile *profile, oc_model *model) {
    if (!oc_model_infer(model, &(oc_error){0}))
        return (oc_distance){true, SIZE_MAX, SIZE_MAX};
    oc_distance distance = {oc_profile_opset(profile, model) !=
                            oc_graph_opset(oc_model_graph(model), "")};
    oc_arena arena = {0};
    oc_importer_findings findings = oc_find_faults(&arena, profile, model);
    for (size_t i = 0; i < oc_count_faults(&findings); i++) {
        const oc_importer_finding *finding = findings.items[i];
        distance.faulty_places += finding->places.count;
        if (finding->rule->effect == OC_EFFECT_WRONG)
            distance.wrong_places += finding->places.count;
    }
    oc_arena_clear(&arena);
    return distance;
}

/* Most lowerings have not run before the opset is right, so the faults say little until then. */
bool oc_is_nearer(oc_distance a, oc_distance b) {
    if (a.is_at_other_opset != b.is_at_other_opset)
        return b.is_at_other_opset;
    return a.faulty_places < b.faulty_places && a.wrong_places <= b.wrong_places;
}
