/* Putting a pipeline together, step by step and from --pass specs. */
#include "pipeline/pipeline.h"

#include "base/text.h"
#include "pipeline/rule_reader.h"

#include <stdlib.h>

oc_pipeline *oc_pipeline_new(const oc_registry *registry) {
    oc_pipeline *pipeline = oc_alloc(sizeof *pipeline);
    if (!registry)
        registry = pipeline->own_registry = oc_registry_new();
    pipeline->registry = registry;
    pipeline->most_rewrites = SIZE_MAX;
    pipeline->verifier = oc_verifier_new();
    return pipeline;
}

void oc_pipeline_free(oc_pipeline *pipeline) {
    if (!pipeline)
        return;
    oc_verifier_free(pipeline->verifier);
    for (size_t i = 0; i < pipeline->targets.count; i++)
        oc_profile_free(pipeline->targets.items[i]);
    oc_registry_free(pipeline->own_registry);
    oc_arena_clear(&pipeline->arena);
    free(pipeline);
}

oc_pipeline_step *oc_pipeline_new_step(oc_pipeline *pipeline, oc_pipeline_steps *steps) {
    oc_pipeline_step *step = OC_NEW(&pipeline->arena, oc_pipeline_step);
    step->id = pipeline->step_count++;
    OC_PUSH(&pipeline->arena, *steps, step);
    return step;
}

void oc_pipeline_append_new(oc_pipeline *pipeline, oc_pipeline_steps *steps,
                            oc_invocation invocation) {
    invocation.id = pipeline->invocations.count;
    OC_PUSH(&pipeline->arena, pipeline->invocations,
            OC_COPY_ARRAY(&pipeline->arena, oc_invocation, &invocation, 1));
    oc_pipeline_new_step(pipeline, steps)->invocation = pipeline->invocations.items[invocation.id];
}

bool oc_pipeline_append(oc_pipeline *pipeline, oc_pipeline_steps *steps, const oc_pass *pass,
                        oc_setting *settings, const oc_profile *target, oc_error *error) {
    if (!oc_settings_fill_defaults(&pipeline->arena, pass->options, settings, error) ||
        !oc_check_pass_options(pass, settings, target, error))
        return oc_fail_within(error, "%s", pass->name);
    for (size_t i = 0; i < pipeline->invocations.count; i++) {
        const oc_invocation *known = pipeline->invocations.items[i];
        if (known->pass == pass && known->target == target &&
            oc_settings_equal(pass->options, known->settings, settings)) {
            oc_pipeline_new_step(pipeline, steps)->invocation = known;
            return true;
        }
    }
    const oc_rule *rules =
        pass->rule_file ? oc_rules_of_pass(&pipeline->arena, pass, error) : pass->rules;
    if (pass->rule_file && !rules)
        return oc_fail_within(error, "%s", pass->name);
    oc_pipeline_append_new(pipeline, steps, (oc_invocation){pass, settings, rules, target});
    return true;
}

/* Takes the text up to one of `stops` or the end, and leaves the cursor there. */
static const char *take_word(oc_arena *arena, const char **cursor, const char *stops) {
    oc_text word = {arena};
    const char *c = *cursor;
    for (; *c && !strchr(stops, *c); c++) {
        c += c[0] == '\\' && c[1];
        oc_text_append(&word, c, 1);
    }
    *cursor = c;
    return oc_text_string(&word);
}

static bool names_option(const oc_pass *pass, const char *key) {
    for (const oc_option *option = pass->options; option && option->name; option++)
        if (oc_same(option->name, key))
            return true;
    return false;
}

/* As in outputs=a,b and in names=x=image,y=scores. */
static bool continues_list(oc_arena *arena, const char *cursor, const oc_pass *pass,
                           const oc_setting *list) {
    const char *key = take_word(arena, &cursor, "=,");
    const char *last = list->items.items[list->items.count - 1];
    return *cursor == '=' ? strchr(last, '=') && !names_option(pass, key) : *key;
}

/* `option` is the one before, or NULL, and becomes this one. */
static bool take_option(oc_arena *arena, const char **cursor, const oc_pass *pass,
                        const oc_option **option, oc_setting *settings, oc_error *error) {
    *cursor += strspn(*cursor, " ");
    if (!*option || !oc_option_is_list(*option) ||
        !continues_list(arena, *cursor, pass, &settings[*option - pass->options])) {
        const char *key = take_word(arena, cursor, "=,");
        *option = oc_find_option(arena, pass->name, pass->options, key, error);
        if (!*option)
            return false;
        if (**cursor != '=')
            return oc_fail(error, OC_ERROR_USAGE, "%s: '%s' has no value; write %s=VALUE",
                           pass->name, key, key);
        ++*cursor;
    }
    oc_setting *setting = &settings[*option - pass->options];
    if (setting->is_set && !oc_option_is_list(*option))
        return oc_fail(error, OC_ERROR_USAGE, "%s: '%s' is given twice", pass->name,
                       (*option)->name);
    return oc_setting_parse(arena, *option, take_word(arena, cursor, ","), setting, error) ||
           oc_fail_within(error, "%s", pass->name);
}

const oc_pass *oc_read_pass_spec(oc_arena *arena, const oc_registry *registry, const char *spec,
                                 oc_setting **settings, oc_error *error) {
    const oc_pass *pass = oc_registry_find(registry, take_word(arena, &spec, ":"), error);
    if (!pass)
        return NULL;
    *settings = oc_settings_new(arena, pass->options);
    for (const oc_option *option = NULL; spec[0] && spec[1];) {
        spec++;
        if (!take_option(arena, &spec, pass, &option, *settings, error))
            return NULL;
    }
    return pass;
}

bool oc_pipeline_add_pass_for(oc_pipeline *pipeline, const char *spec, const oc_profile *target,
                              oc_error *error) {
    oc_setting *settings = NULL;
    const oc_pass *pass =
        oc_read_pass_spec(&pipeline->arena, pipeline->registry, spec, &settings, error);
    return pass && oc_pipeline_append(pipeline, &pipeline->steps, pass, settings, target, error);
}

bool oc_pipeline_add_pass(oc_pipeline *pipeline, const char *spec, oc_error *error) {
    return oc_pipeline_add_pass_for(pipeline, spec, NULL, error);
}

bool oc_pipeline_add_sizes(oc_pipeline *pipeline, size_t count, const oc_given_size *sizes,
                           oc_error *error) {
    oc_text spec = {&pipeline->arena};
    for (size_t i = 0; i < count; i++) {
        oc_text_add(&spec, i ? "," : "SetInputShapes:");
        oc_text_add(&spec, sizes[i].is_shape ? "shapes=" : "dims=");
        for (char *c = oc_arena_format(spec.arena, "%s=%s", sizes[i].name, sizes[i].text); *c; c++)
            oc_text_format(&spec, "\\%c", *c);
    }
    return count == 0 || oc_pipeline_add_pass(pipeline, spec.bytes, error);
}

const char *oc_pipeline_description(const oc_pipeline *pipeline) {
    return oc_or_empty(pipeline->description);
}

bool oc_pipeline_skip(oc_pipeline *pipeline, const char *pass, oc_error *error) {
    const oc_pass *found = oc_registry_find(pipeline->registry, pass, error);
    if (found)
        OC_PUSH(&pipeline->arena, pipeline->skipped, found);
    return found;
}

void oc_pipeline_keep(oc_pipeline *pipeline, const char *node) {
    OC_PUSH(&pipeline->arena, pipeline->kept, oc_arena_string(&pipeline->arena, node));
}

void oc_pipeline_stop_after(oc_pipeline *pipeline, size_t rewrites) {
    pipeline->most_rewrites = rewrites;
}

void oc_pipeline_set_verify_mode(oc_pipeline *pipeline, oc_verify_mode mode) {
    pipeline->verify_mode = mode;
}

oc_verifier *oc_pipeline_verifier(oc_pipeline *pipeline) {
    return pipeline->verifier;
}

void oc_pipeline_omit_declines(oc_pipeline *pipeline) {
    pipeline->omits_declines = true;
}

void oc_pipeline_on_message(oc_pipeline *pipeline, oc_message_handler *handler, void *context) {
    pipeline->handler = handler;
    pipeline->handler_context = context;
}

void oc_pipeline_cancel(oc_pipeline *pipeline) {
    pipeline->cancellations++;
}

const char *const oc_verify_modes[] = {
    [OC_VERIFY_FINAL] = "final", [OC_VERIFY_EACH] = "each", [OC_VERIFY_OFF] = "off", NULL};
