/* The passes that pipelines can name: the built-in ones, and those that a program adds. */

#include "base/text.h"
#include "pipeline/pipeline.h"

#include <stdlib.h>

oc_registry *oc_registry_new(void) {
    oc_registry *registry = oc_alloc(sizeof *registry);
    for (const oc_pass *const *pass = oc_builtin_passes; *pass; pass++)
        OC_PUSH(&registry->arena, registry->passes, *pass);
    return registry;
}

void oc_registry_free(oc_registry *registry) {
    if (!registry)
        return;
    oc_arena_clear(&registry->arena);
    free(registry);
}

static bool check_pass(oc_arena *arena, const oc_pass *pass, oc_error *error) {
    if (!pass->help || !(pass->rules || pass->rule_file) == !pass->run)
        return oc_fail(error, OC_ERROR_USAGE, "it needs help, and either rules or a function");
    for (const oc_option *option = pass->options; option && option->name; option++)
        if (!option->help || (option->kind == OC_OPTION_CHOICE && !option->choices))
            return oc_fail(error, OC_ERROR_USAGE, "'%s' lacks help or choices", option->name);
    return oc_settings_fill_defaults(arena, pass->options, oc_settings_new(arena, pass->options),
                                     error);
}

bool oc_check_abi(int abi, const char *what, oc_error *error) {
    return abi == OC_ABI ||
           oc_fail(error, OC_ERROR_USAGE, "%s is built for ABI %d; rebuild it for ABI %d", what,
                   abi, OC_ABI);
}

bool oc_registry_add(oc_registry *registry, const oc_pass *pass, oc_error *error) {
    if (!oc_check_abi(pass->abi, "a pass", error))
        return false;
    const char *name = oc_or_empty(pass->name);
    if (!oc_is_identifier(name) ||
        oc_place_among(oc_step_words, OC_COUNT(oc_step_words), name) < OC_COUNT(oc_step_words))
        return oc_fail(error, OC_ERROR_USAGE, "'%s' cannot be the name of a pass", name);
    if (oc_registry_find(registry, name, error))
        return oc_fail(error, OC_ERROR_USAGE, "there is a pass called '%s' already", name);
    if (!check_pass(&registry->arena, pass, error))
        return oc_fail_within(error, "pass %s", name);
    OC_PUSH(&registry->arena, registry->passes, pass);
    return true;
}

const oc_pass *oc_registry_pass(const oc_registry *registry, size_t index) {
    return index < registry->passes.count ? registry->passes.items[index] : NULL;
}

const oc_pass *oc_registry_find(const oc_registry *registry, const char *name, oc_error *error) {
    for (size_t i = 0; i < registry->passes.count; i++)
        if (oc_same(registry->passes.items[i]->name, name))
            return registry->passes.items[i];
    oc_suggestion suggestion = {.typed = name};
    oc_refuse_pass_name(registry, &suggestion, error);
    return NULL;
}

bool oc_refuse_pass_name(const oc_registry *registry, oc_suggestion *suggestion, oc_error *error) {
    for (size_t i = 0; i < registry->passes.count; i++)
        oc_suggestion_consider(suggestion, registry->passes.items[i]->name);
    oc_arena arena = {0};
    bool is_miscased = suggestion->nearest && suggestion->distance == 0;
    oc_fail(error, OC_ERROR_USAGE, "there is no pass '%s'%s%s", suggestion->typed,
            is_miscased ? " (names are case-sensitive)" : "",
            oc_suggestion_text(&arena, suggestion));
    oc_arena_clear(&arena);
    return false;
}
