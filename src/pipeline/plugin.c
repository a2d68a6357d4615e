/* Adds operators to a registry, and loads the shared objects that bring them along with passes. */
#include "base/text.h"
#include "ops/op.h"
#include "pipeline/pipeline.h"
#include "rules/text_rule.h"

#include <dlfcn.h>

static bool is_taken(const oc_registry *registry, const oc_operator *op) {
    for (size_t i = 0; i < registry->operators.count; i++)
        if (oc_same(registry->operators.items[i]->domain, op->domain) &&
            oc_same(registry->operators.items[i]->op_type, op->op_type))
            return true;
    return oc_schema_find(op->domain, op->op_type, oc_newest_opset(op->domain)) != NULL;
}

bool oc_registry_add_operator(oc_registry *registry, const oc_operator *op, oc_error *error) {
    if (!oc_check_abi(op->abi, "an operator", error))
        return false;
    if (!op->domain || !*op->domain || !op->op_type || !op->infer || !op->run)
        return oc_fail(error, OC_ERROR_USAGE,
                       "operator '%s' needs a domain of its own, a name, a shape rule and a kernel",
                       oc_or_empty(op->op_type));
    if (is_taken(registry, op))
        return oc_fail(error, OC_ERROR_USAGE, "there is an operator %s.%s already", op->domain,
                       op->op_type);
    if (op->body
            ? !oc_check_body(op->body, error)
            : op->run == oc_run_body && !oc_fail(error, OC_ERROR_USAGE, "it has no body to run"))
        return oc_fail_within(error, "operator %s.%s", op->domain, op->op_type);
    OC_PUSH(&registry->arena, registry->operators, op);
    return true;
}

void oc_model_use_operators(oc_model *model, const oc_registry *registry) {
    for (size_t i = 0; i < registry->operators.count; i++)
        oc_model_add_operator(model, registry->operators.items[i]);
}

static bool add_contents(oc_registry *registry, const oc_plugin *plugin, oc_error *error) {
    size_t passes = registry->passes.count, operators = registry->operators.count;
    bool ok = oc_check_abi(plugin->abi, "it", error);
    for (size_t i = 0; ok && plugin->passes && plugin->passes[i]; i++)
        ok = oc_registry_add(registry, plugin->passes[i], error);
    for (size_t i = 0; ok && plugin->operators && plugin->operators[i]; i++)
        ok = oc_registry_add_operator(registry, plugin->operators[i], error);
    if (!ok) {
        registry->passes.count = passes;
        registry->operators.count = operators;
    }
    return ok;
}

bool oc_registry_add_plugin(oc_registry *registry, const char *path, oc_error *error) {
    /* Without a slash, dlopen would search the system's libraries instead. */
    const char *file =
        oc_arena_format(&registry->arena, "%s%s", strchr(path, '/') ? "" : "./", path);
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!library)
        return oc_fail(error, OC_ERROR_USAGE,
                       "cannot load the plug-in, which must be built for ABI %d: %s", OC_ABI,
                       dlerror());
    const oc_plugin *plugin = dlsym(library, "oc_plugin_contents");
    bool ok = plugin ? add_contents(registry, plugin, error)
                     : oc_fail(error, OC_ERROR_USAGE, "it does not define oc_plugin_contents");
    dlclose(library);
    return ok || oc_fail_within(error, "plug-in %s", path);
}
