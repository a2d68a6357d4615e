/* Turns a pipeline file into steps, checking every name and value on the way. */
#include "importers/profile.h"
#include "onnxclean/program.h"
#include "pipeline/pipeline.h"
#include "pipeline/rule_reader.h"

enum { DEEPEST_INCLUDE = 16, MOST_STEPS = 10000, MOST_BYTES = 4 * OC_YAML_LARGEST };

/* Summed over all includes, which could otherwise multiply a few files without bound. */
typedef struct {
    size_t steps, bytes;
} usage;

typedef struct reader {
    oc_pipeline *pipeline;
    oc_source source;
    const struct reader *includer;
    int depth;
    usage *used;
    oc_error *error;
    const oc_yaml *left_out; /* the names of the passes that its includer does not want */
    const oc_profile *target;
    /* It stands in for the one that the file names, and whoever gave it checks the result. */
    const oc_profile *given_target;
} reader;

static bool read_document(reader *r, oc_pipeline_steps *steps);
static bool read_steps(const reader *r, const oc_yaml *list, oc_pipeline_steps *steps);

static bool read_settings(const reader *r, const char *owner, const oc_option *options,
                          const oc_yaml *mapping, oc_setting *settings) {
    oc_arena *arena = &r->pipeline->arena;
    if (mapping->kind != OC_YAML_MAPPING && mapping->kind != OC_YAML_NOTHING)
        return oc_yaml_refuse(mapping, r->error, "%s takes its options as {name: value}", owner);
    for (size_t i = 0; i < mapping->items.count; i++) {
        const oc_yaml *value = mapping->items.items[i];
        const oc_option *option = oc_find_option(arena, owner, options, value->key->text, r->error);
        if (!option ||
            !oc_setting_read(arena, option, value, &settings[option - options], r->error))
            return oc_yaml_blame(value->key, r->error);
    }
    return true;
}

static bool is_left_out(const reader *r, const char *pass) {
    for (; r; r = r->includer) {
        if (r->given_target && oc_same(pass, "CheckImporter"))
            return true;
        for (size_t i = 0; r->left_out && i < r->left_out->items.count; i++)
            if (oc_same(r->left_out->items.items[i]->text, pass))
                return true;
    }
    return false;
}

/* `options` is NULL where the name stands alone. */
static bool read_pass(const reader *r, const oc_yaml *name, const oc_yaml *options,
                      oc_pipeline_steps *steps) {
    oc_pipeline *pipeline = r->pipeline;
    const oc_pass *pass = oc_registry_find(pipeline->registry, name->text, r->error);
    if (!pass) {
        oc_suggestion suggestion = {.typed = name->text};
        for (size_t i = 0; options && i < OC_COUNT(oc_step_words); i++)
            oc_suggestion_consider(&suggestion, oc_step_words[i]);
        oc_refuse_pass_name(pipeline->registry, &suggestion, r->error);
        return oc_yaml_blame(name, r->error);
    }
    oc_setting *settings = oc_settings_new(&pipeline->arena, pass->options);
    if (options && !read_settings(r, pass->name, pass->options, options, settings))
        return false;
    return is_left_out(r, pass->name) ||
           oc_pipeline_append(pipeline, steps, pass, settings, r->target, r->error) ||
           oc_yaml_blame(name, r->error);
}

static bool read_group(const reader *r, oc_step_word word, const oc_yaml *key, const oc_yaml *body,
                       oc_pipeline_steps *steps) {
    if (!body || body->kind != OC_YAML_LIST)
        return oc_yaml_refuse(key, r->error, "write '%s:', and under it a list of passes",
                              key->text);
    if (word == OC_TRY && !r->target)
        return oc_yaml_refuse(key, r->error,
                              "'try' needs a target; use --for, or write 'target:' in a pipeline");
    oc_pipeline_step *step = oc_pipeline_new_step(r->pipeline, steps);
    step->word = word;
    step->target = r->target;
    step->place = oc_arena_format(&r->pipeline->arena, "%s:%zu", r->source.label, key->line);
    return read_steps(r, body, &step->body);
}

static bool names_passes(const reader *r, const oc_yaml *list) {
    for (size_t i = 0; i < list->items.count; i++) {
        const oc_yaml *name = list->items.items[i];
        if (name->kind != OC_YAML_SCALAR)
            return oc_yaml_refuse(name, r->error, "'skip' takes the names of passes");
        if (!oc_registry_find(r->pipeline->registry, name->text, r->error))
            return oc_yaml_blame(name, r->error);
    }
    return true;
}

static bool read_include(const reader *r, const oc_yaml *key, const oc_yaml *argument,
                         oc_pipeline_steps *steps) {
    oc_arena *arena = &r->pipeline->arena;
    const oc_yaml *name = argument, *left_out = NULL;
    for (size_t i = 0; argument && argument->kind == OC_YAML_MAPPING && i < argument->items.count;
         i++) {
        const oc_yaml *item = argument->items.items[i];
        if (oc_same(item->key->text, "name"))
            name = item;
        else if (oc_same(item->key->text, "skip") && item->kind == OC_YAML_LIST)
            left_out = item;
        else
            return oc_yaml_refuse(key, r->error, "write 'include: {name: NAME, skip: [PASS]}'");
    }
    if (left_out && !names_passes(r, left_out))
        return false;
    if (!name || name->kind != OC_YAML_SCALAR)
        return oc_yaml_refuse(key, r->error,
                              "write 'include: NAME', with one file or shipped pipeline");
    if (r->depth == DEEPEST_INCLUDE)
        return oc_yaml_refuse(key, r->error, "includes are nested too deeply");
    reader inner = *r;
    inner.includer = r;
    inner.left_out = left_out;
    inner.given_target = NULL;
    inner.depth++;
    if (!oc_source_find(arena, r->source.folder, name->text, &inner.source, r->error))
        return oc_yaml_blame(key, r->error);
    for (const reader *outer = r; outer; outer = outer->includer)
        if (oc_same(outer->source.identity, inner.source.identity))
            return oc_yaml_refuse(key, r->error, "a cycle of includes leads back to %s",
                                  outer->source.label);
    r->used->bytes += inner.source.size;
    if (r->used->bytes > MOST_BYTES)
        return oc_yaml_refuse(key, r->error, "the included files are too large together");
    return read_document(&inner, steps);
}

static bool read_rules(const reader *r, const oc_yaml *list, oc_pipeline_steps *steps) {
    const oc_rule *rules = oc_read_rules(&r->pipeline->arena, list, r->error);
    if (rules)
        oc_pipeline_append_new(r->pipeline, steps, (oc_invocation){&oc_rules_step, NULL, rules});
    return rules != NULL;
}

static bool read_step(const reader *r, const oc_yaml *step, oc_pipeline_steps *steps) {
    if (++r->used->steps > MOST_STEPS)
        return oc_yaml_refuse(step, r->error, "there are over %d steps", MOST_STEPS);
    const oc_yaml *name = step, *argument = NULL;
    if (step->kind == OC_YAML_MAPPING && step->items.count > 1) {
        const oc_yaml *stray = step->items.items[1]->key;
        return oc_yaml_refuse(stray, r->error,
                              "'%s' stands level with '%s'; indent an option further, "
                              "and start a step with '-'",
                              stray->text, step->items.items[0]->key->text);
    }
    if (step->kind == OC_YAML_MAPPING && step->items.count == 1) {
        argument = step->items.items[0];
        name = argument->key;
    }
    if (name->kind != OC_YAML_SCALAR)
        return oc_yaml_refuse(step, r->error,
                              "a step is a pass, 'rules', 'repeat', 'settle', 'try' or 'include'");
    oc_step_word word = (oc_step_word)oc_place_among(oc_step_words, OC_STEP_WORD_COUNT, name->text);
    switch (word) {
    case OC_INCLUDE: return read_include(r, name, argument, steps);
    case OC_RULES: return read_rules(r, argument ? argument : name, steps);
    case OC_STEP_WORD_COUNT: return read_pass(r, name, argument, steps);
    default: return read_group(r, word, name, argument, steps);
    }
}

static bool read_steps(const reader *r, const oc_yaml *list, oc_pipeline_steps *steps) {
    if (list->kind != OC_YAML_LIST && list->kind != OC_YAML_NOTHING)
        return oc_yaml_refuse(list, r->error, "'passes' takes a list; start each step with '- '");
    for (size_t i = 0; i < list->items.count; i++)
        if (!read_step(r, list->items.items[i], steps))
            return false;
    return true;
}

enum { MODE, RTOL, ATOL, SEED };

static const oc_option verify_options[] = {
    [MODE] = {"mode", OC_OPTION_CHOICE, .choices = oc_verify_modes},
    [RTOL] = {"rtol", OC_OPTION_REAL},
    [ATOL] = {"atol", OC_OPTION_REAL},
    [SEED] = {"seed", OC_OPTION_INT},
    {0},
};

static void apply_verify_settings(oc_pipeline *pipeline, const oc_setting *settings) {
    if (settings[MODE].is_set)
        pipeline->verify_mode = (oc_verify_mode)settings[MODE].integer;
    if (settings[RTOL].is_set)
        oc_verifier_set_rtol(pipeline->verifier, settings[RTOL].real);
    if (settings[ATOL].is_set)
        oc_verifier_set_atol(pipeline->verifier, settings[ATOL].real);
    if (settings[SEED].is_set)
        oc_verifier_set_seed(pipeline->verifier, (uint64_t)settings[SEED].integer);
}

/* An included file's settings are only checked, so that it cannot weaken verification unseen. */
static bool read_verify(const reader *r, const oc_yaml *node) {
    oc_arena *arena = &r->pipeline->arena;
    oc_setting *settings = oc_settings_new(arena, verify_options);
    if (node->kind == OC_YAML_SCALAR) {
        int64_t truth = 0;
        const char *mode = oc_parse_truth(node->text, &truth) && truth ? "final" : node->text;
        if (!oc_setting_parse(arena, &verify_options[MODE], mode, &settings[MODE], r->error))
            return oc_yaml_blame(node, r->error);
    } else if (!read_settings(r, "verify", verify_options, node, settings)) {
        return false;
    }
    if (settings[RTOL].real < 0 || settings[ATOL].real < 0)
        return oc_yaml_refuse(node, r->error, "a tolerance cannot be negative");
    if (!r->includer)
        apply_verify_settings(r->pipeline, settings);
    return true;
}

static bool read_description(const reader *r, const oc_yaml *node) {
    if (!node->text)
        return oc_yaml_refuse(node, r->error, "'description' takes a line of text");
    if (!r->includer)
        r->pipeline->description = node->text;
    return true;
}

static bool refuse_key(const reader *r, const oc_yaml *key) {
    oc_yaml_refuse(key, r->error, "a pipeline has no key '%s'", key->text);
    oc_suggest_name(r->error, key->text,
                    (const char *[]){"passes", "description", "target", "verify", NULL});
    return false;
}

static const oc_profile *open_target(oc_pipeline *pipeline, const char *folder, const char *name,
                                     oc_error *error) {
    oc_profile *target = oc_profile_open_in(folder, name, error);
    if (target)
        OC_PUSH(&pipeline->arena, pipeline->targets, target);
    return target;
}

/* It holds for all steps of the file, wherever it stands. */
static bool read_target(reader *r, const oc_yaml *root) {
    const oc_yaml *node = oc_yaml_entry(root, "target");
    if (!node)
        return true;
    if (node->kind != OC_YAML_SCALAR)
        return oc_yaml_refuse(node, r->error, "'target' takes an importer or a target file");
    r->target = r->given_target
                    ? r->given_target
                    : open_target(r->pipeline, oc_or_empty(r->source.folder), node->text, r->error);
    return r->target || oc_yaml_blame(node, r->error);
}

static bool read_document(reader *r, oc_pipeline_steps *steps) {
    const oc_source *source = &r->source;
    const oc_yaml *root =
        oc_yaml_parse(&r->pipeline->arena, source->label, source->bytes, source->size, r->error);
    if (!root || !read_target(r, root))
        return false;
    bool has_passes = false;
    for (size_t i = 0; root->kind == OC_YAML_MAPPING && i < root->items.count; i++) {
        const oc_yaml *value = root->items.items[i];
        const char *key = value->key->text;
        has_passes |= oc_same(key, "passes");
        bool ok = oc_same(key, "passes")   ? read_steps(r, value, steps)
                  : oc_same(key, "verify") ? read_verify(r, value)
                  : oc_same(key, "description")
                      ? read_description(r, value)
                      : oc_same(key, "target") || refuse_key(r, value->key);
        if (!ok)
            return false;
    }
    return has_passes ||
           oc_yaml_refuse(root, r->error, "a pipeline needs 'passes:', with a list under it");
}

static bool add_source(oc_pipeline *pipeline, oc_source source, oc_error *error) {
    usage used = {0};
    reader r = {.pipeline = pipeline, .source = source, .used = &used, .error = error};
    return read_document(&r, &pipeline->steps);
}

bool oc_pipeline_add_file(oc_pipeline *pipeline, const char *name, oc_error *error) {
    oc_source source = {0};
    return oc_source_find(&pipeline->arena, "", name, &source, error) &&
           add_source(pipeline, source, error);
}

bool oc_pipeline_add_text(oc_pipeline *pipeline, const char *yaml, size_t size, oc_error *error) {
    oc_source source = {.label = "pipeline", .identity = "", .bytes = yaml, .size = size};
    return add_source(pipeline, source, error);
}

bool oc_pipeline_add_unchecked(oc_pipeline *pipeline, const char *name, const oc_profile *target,
                               oc_error *error) {
    usage used = {0};
    reader r = {.pipeline = pipeline, .used = &used, .error = error, .given_target = target};
    r.target = target->is_file && name == target->pipeline ? target : NULL;
    return oc_source_find(&pipeline->arena, NULL, name, &r.source, error) &&
           read_document(&r, &pipeline->steps);
}

bool oc_pipeline_add_target(oc_pipeline *pipeline, const char *name, oc_error *error) {
    const oc_profile *target = open_target(pipeline, "", name, error);
    return target && oc_pipeline_add_unchecked(pipeline, target->pipeline, target, error) &&
           oc_pipeline_add_pass_for(pipeline, "CheckImporter:must_fit=true", target, error);
}
