/* The rules of other passes and of shipped files, for a pass that picks among them. */
#include "pipeline/pipeline.h"
#include "pipeline/rule_reader.h"
#include "rewrite/rewriter.h"

static void **known_as(oc_rewriter *rewriter, const char *text) {
    return oc_map_slot(&rewriter->arena, &rewriter->formulas, text, strlen(text));
}

const oc_rule *oc_shipped_rules(oc_rewriter *rewriter, const char *file) {
    static const oc_rule none = {0};
    void **known = known_as(rewriter, file);
    oc_error error;
    if (!*known)
        *known = (void *)oc_rules_of_pass(&rewriter->arena, &(oc_pass){.rule_file = file}, &error);
    if (!*known)
        oc_rewriter_fail(rewriter, error.status, "%s", error.message);
    return *known ? *known : &none;
}

static oc_invocation *read_invocation(oc_arena *arena, const char *spec, oc_error *error) {
    oc_registry *registry = oc_registry_new();
    oc_setting *settings = NULL;
    const oc_pass *pass = oc_read_pass_spec(arena, registry, spec, &settings, error);
    oc_registry_free(registry);
    if (!pass || !oc_settings_fill_defaults(arena, pass->options, settings, error))
        return NULL;
    oc_invocation invocation = {pass, settings, pass->rules};
    if (pass->rule_file)
        invocation.rules = oc_rules_of_pass(arena, pass, error);
    else if (!pass->rules)
        oc_fail(error, OC_ERROR_USAGE, "%s does not work node by node", pass->name);
    return invocation.rules ? OC_COPY_ARRAY(arena, oc_invocation, &invocation, 1) : NULL;
}

bool oc_apply_pass(oc_rewriter *rewriter, const char *spec, oc_node *node) {
    void **known = known_as(rewriter, spec);
    oc_error error;
    if (!*known)
        *known = read_invocation(&rewriter->arena, spec, &error);
    const oc_invocation *other = *known;
    if (!other)
        return oc_rewriter_fail(rewriter, error.status, "%s", error.message);
    const oc_pass_observer *observer = &rewriter->observer;
    if (observer->skips && observer->skips(observer->context, other->pass))
        return false;
    oc_invocation own = {rewriter->pass, rewriter->settings};
    rewriter->pass = other->pass;
    rewriter->settings = other->settings;
    bool is_applied = false;
    for (const oc_rule *rule = other->rules; rule->op_type && !oc_node_is_unused(node); rule++) {
        is_applied |= oc_apply_rule(rewriter, rule, node);
        oc_rewriter_infer_touched(rewriter);
    }
    rewriter->pass = own.pass;
    rewriter->settings = own.settings;
    return is_applied;
}
