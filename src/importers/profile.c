/* Reads target files: a user's, and those of data/importers/, which are compiled in. */
#include "importers/profile.h"

#include "base/text.h"
#include "onnxclean/program.h"
#include "pipeline/pipeline.h"
#include "pipeline/rule_reader.h"

#include <ctype.h>
#include <stdlib.h>

static const struct {
    const char *name, *text;
} shipped[] = {
#include "importers/shipped_profiles.inc"
};

const char *const oc_effect_names[] = {"wrong", "refused", "caution"};
const char *const oc_about_names[] = {"model", "node", "value"};

const char *oc_shipped_profile_name(size_t index) {
    return index < OC_COUNT(shipped) ? shipped[index].name : NULL;
}

static bool is_version(const char *text) {
    return isdigit((unsigned char)*text);
}

/* Compares the numbers that both have, so that 0.17 is every 0.17.x. A suffix is ignored. */
static int compare_versions(const char *a, const char *b) {
    while (is_version(a) && is_version(b)) {
        char *after_a = NULL, *after_b = NULL;
        unsigned long long x = strtoull(a, &after_a, 10), y = strtoull(b, &after_b, 10);
        if (x != y)
            return x < y ? -1 : 1;
        a = after_a + (*after_a == '.');
        b = after_b + (*after_b == '.');
    }
    return 0;
}

bool oc_profile_is_outdated(const oc_profile *profile) {
    return profile->version && compare_versions(profile->version, profile->described) > 0;
}

const char *oc_profile_version(const oc_profile *profile) {
    return profile->version ? profile->version : profile->described;
}

static bool has_fault(const char *version, const oc_importer_rule *rule) {
    return !version || ((!rule->since || compare_versions(version, rule->since) >= 0) &&
                        (!rule->until || compare_versions(version, rule->until) <= 0));
}

static bool read_version(const oc_profile_reader *reader, const oc_yaml *entry,
                         const char **version) {
    *version = entry->text;
    return (entry->kind == OC_YAML_SCALAR && is_version(entry->text)) ||
           oc_yaml_refuse(entry, reader->error, "'%s' takes a version, such as 1.2",
                          entry->key->text);
}

static bool refuse_key(const oc_profile_reader *reader, const oc_yaml *key, const char *owner,
                       const char *const *keys) {
    oc_yaml_refuse(key, reader->error, "%s has no key '%s'", owner, key->text);
    oc_suggest_name(reader->error, key->text, keys);
    return false;
}

static uint64_t op_types_of(const oc_condition *all) {
    for (size_t i = 0; i < all->parts.count; i++) {
        const oc_condition *part = all->parts.items[i];
        if (!oc_same(part->type->name, "op"))
            continue;
        uint64_t op_types = 0;
        for (size_t j = 0; j < part->words.count; j++)
            op_types |= oc_op_type_bit(part->words.items[j]);
        return op_types;
    }
    return UINT64_MAX;
}

static bool read_rule_entry(const oc_profile_reader *reader, oc_importer_rule *rule,
                            const oc_yaml *entry) {
    static const oc_condition_type *const tables[] = {oc_model_conditions, oc_node_conditions,
                                                      oc_value_conditions};
    const char *key = entry->key->text;
    size_t about = oc_place_among(oc_about_names, OC_ABOUT_COUNT, key);
    size_t effect = oc_place_among(oc_effect_names, OC_EFFECT_COUNT, key);
    if (about < OC_ABOUT_COUNT && !rule->condition) {
        rule->about = (oc_about)about;
        rule->condition = oc_condition_read(reader, tables[about], entry);
        return rule->condition;
    }
    if (oc_same(key, "since") || oc_same(key, "until"))
        return read_version(reader, entry, oc_same(key, "since") ? &rule->since : &rule->until);
    if (effect < OC_EFFECT_COUNT && !rule->reason) {
        rule->effect = (oc_effect)effect;
        rule->reason = entry->text;
    } else if (oc_same(key, "advice")) {
        rule->advice = entry->text;
    } else if (oc_same(key, "by_default")) {
        int64_t truth = 0;
        rule->is_default = oc_parse_truth(oc_or_empty(entry->text), &truth) && truth;
    } else if (about < OC_ABOUT_COUNT || effect < OC_EFFECT_COUNT) {
        return oc_yaml_refuse(entry->key, reader->error,
                              "this rule cannot also have '%s'; start another with '-'", key);
    } else {
        return refuse_key(reader, entry->key, "a rule",
                          (const char *[]){"model", "node", "value", "wrong", "refused", "caution",
                                           "advice", "since", "until", "by_default", NULL});
    }
    return entry->kind == OC_YAML_SCALAR ||
           oc_yaml_refuse(entry, reader->error, "'%s' takes %s", key,
                          oc_same(key, "by_default") ? "true or false" : "a line of text");
}

static bool read_rule(const oc_profile_reader *reader, oc_profile *profile, const oc_yaml *item) {
    oc_importer_rule rule = {0};
    for (size_t i = 0; item->kind == OC_YAML_MAPPING && i < item->items.count; i++)
        if (!read_rule_entry(reader, &rule, item->items.items[i]))
            return false;
    if (!rule.condition || !rule.reason)
        return oc_yaml_refuse(item, reader->error,
                              "a rule needs 'model', 'node' or 'value', "
                              "and 'wrong', 'refused' or 'caution'");
    if ((rule.since || rule.until) && !profile->described)
        return oc_yaml_refuse(item, reader->error, "'since' and 'until' need the file's 'version'");
    rule.is_about_spelling = oc_condition_mentions(
        rule.condition, (const char *[]){"name", "name_clashes", "namesake", "size_name", "storage",
                                         "declared_shape", "returned", NULL});
    rule.is_about_opset = oc_condition_mentions(rule.condition, (const char *[]){"opset", NULL});
    rule.op_types = op_types_of(rule.condition);
    rule.is_past = !has_fault(oc_profile_version(profile), &rule);
    if (!rule.is_past || (rule.is_default && !profile->version))
        OC_PUSH(&profile->arena, profile->rules, rule);
    return true;
}

static bool is_known(const char *domain, const char *op_type) {
    for (const oc_schema *schema = oc_schemas; schema < oc_schemas + oc_schema_count; schema++)
        if (oc_same(schema->op_type, op_type) && oc_same(schema->domain, domain))
            return true;
    return false;
}

/* Other domains may have operators that are not known here. */
static bool read_operator(oc_profile_reader *reader, oc_profile *profile, const char *domain,
                          const oc_yaml *item) {
    if (item->kind != OC_YAML_SCALAR || strpbrk(item->text, " ,"))
        return oc_yaml_refuse(item, reader->error, "write the operators as a list: [Add, Conv]");
    if (profile->is_file && !is_known(domain, item->text)) {
        if (!*domain)
            return oc_expect_operator(reader, domain, item);
        reader->has_own_operators = true;
    }
    oc_listed_operator listed = {domain, oc_map_get(&profile->operators, item->text)};
    oc_map_put(reader->arena, &profile->operators, item->text,
               OC_COPY_ARRAY(reader->arena, oc_listed_operator, &listed, 1));
    return true;
}

static bool read_domain(oc_profile_reader *reader, oc_profile *profile, const char *domain,
                        const oc_yaml *list) {
    bool ok = list->kind == OC_YAML_LIST || read_operator(reader, profile, domain, list);
    for (size_t i = 0; ok && i < list->items.count; i++)
        ok = read_operator(reader, profile, domain, list->items.items[i]);
    return ok;
}

static bool read_operators(oc_profile_reader *reader, oc_profile *profile, const oc_yaml *section) {
    profile->takes_any_operator = false;
    if (section->kind != OC_YAML_MAPPING)
        return read_domain(reader, profile, "", section);
    for (size_t i = 0; i < section->items.count; i++) {
        const oc_yaml *list = section->items.items[i];
        const char *domain = list->key->text;
        if (oc_same(domain, "onnx") || (oc_same_letters(domain, "ai.onnx") && *domain != 'a'))
            return oc_yaml_refuse(list->key, reader->error, "ONNX's own domain is 'ai.onnx'");
        if (!read_domain(reader, profile, oc_same(domain, "ai.onnx") ? "" : domain, list))
            return false;
    }
    return true;
}

static bool read_described(oc_profile_reader *reader, oc_profile *profile, const oc_yaml *section) {
    return read_version(reader, section, &profile->described);
}

static bool read_best_opsets(oc_profile_reader *reader, oc_profile *profile,
                             const oc_yaml *section) {
    return (section->kind == OC_YAML_SCALAR &&
            oc_number_set_add(reader->arena, &profile->best_opsets, section->text)) ||
           oc_yaml_refuse(section, reader->error,
                          "'best_opsets' takes a number or a range: 11..13");
}

static bool read_other_pipeline(oc_profile_reader *reader, oc_profile *profile,
                                const oc_yaml *section) {
    profile->other_pipeline = oc_or_empty(section->text);
    return oc_shipped_pipeline_text(profile->other_pipeline, reader->error) ||
           oc_yaml_blame(section, reader->error);
}

static bool read_rules(oc_profile_reader *reader, oc_profile *profile, const oc_yaml *section) {
    bool ok = section->kind == OC_YAML_LIST || section->kind == OC_YAML_NOTHING ||
              oc_yaml_refuse(section, reader->error, "'rules' takes a list; start each with '- '");
    for (size_t i = 0; ok && i < section->items.count; i++)
        ok = read_rule(reader, profile, section->items.items[i]);
    return ok;
}

static bool read_lowerings(oc_profile_reader *reader, oc_profile *profile, const oc_yaml *section) {
    profile->lowerings = oc_read_rules(reader->arena, section, reader->error);
    return profile->lowerings;
}

static bool read_finite_inputs(oc_profile_reader *reader, oc_profile *profile,
                               const oc_yaml *section) {
    int64_t truth = 0;
    bool ok = oc_parse_truth(oc_or_empty(section->text), &truth);
    profile->has_finite_inputs = truth;
    return ok || oc_yaml_refuse(section, reader->error, "'finite_inputs' takes true or false");
}

/* In the order in which they are read, since the rules depend on the first two. */
static const char *const section_keys[] = {
    "version",        "operators", "rules",         "best_opsets",
    "other_pipeline", "lowerings", "finite_inputs", NULL};
static bool (*const section_readers[])(oc_profile_reader *, oc_profile *, const oc_yaml *) = {
    read_described,      read_operators, read_rules,        read_best_opsets,
    read_other_pipeline, read_lowerings, read_finite_inputs};

static bool read_profile(oc_profile *profile, const char *text, size_t size, oc_error *error) {
    static const oc_rule no_lowerings = {0};
    profile->lowerings = &no_lowerings;
    profile->takes_any_operator = true;
    oc_profile_reader reader = {&profile->arena, error, .is_shipped = !profile->is_file};
    const oc_yaml *root = oc_yaml_parse(reader.arena, profile->name, text, size, error);
    if (!root)
        return false;
    if (root->kind != OC_YAML_MAPPING)
        return oc_yaml_refuse(root, error, "a target file needs 'operators:' or 'rules:'");
    for (size_t i = 0; i < root->items.count; i++) {
        const oc_yaml *key = root->items.items[i]->key;
        if (oc_place_among(section_keys, OC_COUNT(section_readers), key->text) ==
            OC_COUNT(section_readers))
            return refuse_key(&reader, key, "a target file", section_keys);
    }
    for (size_t i = 0; i < OC_COUNT(section_readers); i++) {
        const oc_yaml *section = oc_yaml_entry(root, section_keys[i]);
        if (section && !section_readers[i](&reader, profile, section))
            return false;
    }
    return true;
}

static oc_profile *new_profile(const char *name, const char *version) {
    oc_profile *profile = oc_alloc(sizeof *profile);
    profile->pipeline = profile->name = oc_arena_string(&profile->arena, name);
    profile->version = oc_arena_string(&profile->arena, version);
    return profile;
}

static oc_profile *open_file(const char *folder, const char *name, oc_error *error) {
    oc_profile *profile = new_profile(name, NULL);
    profile->name = oc_arena_format(&profile->arena, "%s%s", *name == '/' ? "" : folder, name);
    profile->pipeline = "fit";
    profile->is_file = true;
    oc_source source = {0};
    if (oc_source_read(&profile->arena, "target", profile->name, &source, error) &&
        read_profile(profile, source.bytes, source.size, error))
        return profile;
    oc_profile_free(profile);
    return NULL;
}

oc_profile *oc_profile_parse(const char *name, const char *version, const char *text,
                             oc_error *error) {
    if (version && !is_version(version)) {
        oc_fail(error, OC_ERROR_USAGE, "'%s' is no version; write %s@1.2", version, name);
        return NULL;
    }
    oc_profile *profile = new_profile(name, version);
    if (read_profile(profile, text, strlen(text), error))
        return profile;
    oc_profile_free(profile);
    return NULL;
}

oc_profile *oc_profile_open_in(const char *folder, const char *importer, oc_error *error) {
    size_t size = strcspn(importer, "@");
    const char *version = importer[size] ? importer + size + 1 : NULL;
    for (size_t i = 0; i < OC_COUNT(shipped); i++)
        if (strlen(shipped[i].name) == size && strncmp(shipped[i].name, importer, size) == 0)
            return oc_profile_parse(shipped[i].name, version, shipped[i].text, error);
    if (strchr(importer, '/') || memchr(importer, '.', size))
        return open_file(folder, importer, error);
    oc_arena arena = {0};
    oc_text names = {&arena};
    for (size_t i = 0; i < OC_COUNT(shipped); i++)
        oc_text_format(&names, "%s%s", i ? ", " : "", shipped[i].name);
    oc_fail(error, OC_ERROR_USAGE, "there is no importer '%.*s'; there are %s, or give a FILE.yaml",
            (int)size, importer, oc_text_string(&names));
    oc_arena_clear(&arena);
    return NULL;
}

oc_profile *oc_profile_open(const char *importer, oc_error *error) {
    return oc_profile_open_in("", importer, error);
}

void oc_profile_free(oc_profile *profile) {
    if (!profile)
        return;
    oc_arena_clear(&profile->arena);
    free(profile);
}
