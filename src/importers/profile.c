/* Reads the files of data/importers/, which are compiled in. */
#include "importers/profile.h"

#include "base/text.h"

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
    return (!rule->since || compare_versions(version, rule->since) >= 0) &&
           (!rule->until || compare_versions(version, rule->until) <= 0);
}

static bool read_version(const oc_profile_reader *reader, const oc_yaml *entry,
                         const char **version) {
    *version = entry->text;
    return (entry->kind == OC_YAML_SCALAR && is_version(entry->text)) ||
           oc_yaml_refuse(entry, reader->error, "'%s' takes a version, such as 1.2",
                          entry->key->text);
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
        rule->is_default = oc_same(oc_or_empty(entry->text), "true");
    } else {
        return oc_yaml_refuse(entry->key, reader->error, "this rule cannot have '%s'", key);
    }
    return entry->kind == OC_YAML_SCALAR ||
           oc_yaml_refuse(entry, reader->error, "'%s' takes a plain value", key);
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
    rule.is_past = !has_fault(oc_profile_version(profile), &rule);
    if (!rule.is_past || (rule.is_default && !profile->version))
        OC_PUSH(&profile->arena, profile->rules, rule);
    return true;
}

static bool is_list_of_names(const oc_yaml *list) {
    for (size_t i = 0; i < list->items.count; i++)
        if (list->items.items[i]->kind != OC_YAML_SCALAR)
            return false;
    return list->kind == OC_YAML_LIST;
}

static bool read_section(const oc_profile_reader *reader, oc_profile *profile,
                         const oc_yaml *section) {
    const char *key = section->key->text;
    if (oc_same(key, "operators") && section->kind == OC_YAML_MAPPING) {
        profile->operators = section;
        for (size_t i = 0; i < section->items.count; i++)
            if (!is_list_of_names(section->items.items[i]))
                return oc_yaml_refuse(section->items.items[i], reader->error, "expected operators");
        return true;
    }
    if (oc_same(key, "other_pipeline") && section->kind == OC_YAML_SCALAR) {
        profile->other_pipeline = section->text;
        return true;
    }
    if (!oc_same(key, "rules") || section->kind != OC_YAML_LIST)
        return oc_yaml_refuse(section->key, reader->error,
                              "expected 'operators' by domain, or a list of 'rules'");
    for (size_t i = 0; i < section->items.count; i++)
        if (!read_rule(reader, profile, section->items.items[i]))
            return false;
    return true;
}

static bool read_profile(oc_profile *profile, const char *text, oc_error *error) {
    oc_profile_reader reader = {&profile->arena, error};
    const oc_yaml *root = oc_yaml_parse(reader.arena, profile->name, text, strlen(text), error);
    if (!root)
        return false;
    const oc_yaml *const *sections = root->items.items;
    if (root->kind != OC_YAML_MAPPING || root->items.count == 0 ||
        !oc_same(sections[0]->key->text, "version"))
        return oc_yaml_refuse(root, error, "the file must start with its 'version'");
    bool ok = read_version(&reader, sections[0], &profile->described);
    for (size_t i = 1; ok && i < root->items.count; i++)
        ok = read_section(&reader, profile, sections[i]);
    return ok;
}

oc_profile *oc_profile_parse(const char *name, const char *version, const char *text,
                             oc_error *error) {
    if (version && !is_version(version)) {
        oc_fail(error, OC_ERROR_USAGE, "'%s' is no version; write %s@1.2", version, name);
        return NULL;
    }
    oc_profile *profile = oc_alloc(sizeof *profile);
    profile->name = oc_arena_string(&profile->arena, name);
    profile->version = oc_arena_string(&profile->arena, version);
    if (read_profile(profile, text, error))
        return profile;
    oc_profile_free(profile);
    return NULL;
}

oc_profile *oc_profile_open(const char *importer, oc_error *error) {
    size_t size = strcspn(importer, "@");
    const char *version = importer[size] ? importer + size + 1 : NULL;
    for (size_t i = 0; i < OC_COUNT(shipped); i++)
        if (strlen(shipped[i].name) == size && strncmp(shipped[i].name, importer, size) == 0)
            return oc_profile_parse(shipped[i].name, version, shipped[i].text, error);
    oc_arena arena = {0};
    oc_text names = {&arena};
    for (size_t i = 0; i < OC_COUNT(shipped); i++)
        oc_text_format(&names, "%s%s", i ? ", " : "", shipped[i].name);
    oc_fail(error, OC_ERROR_USAGE, "there is no importer '%.*s'; there are %s", (int)size, importer,
            oc_text_string(&names));
    oc_arena_clear(&arena);
    return NULL;
}

void oc_profile_free(oc_profile *profile) {
    if (!profile)
        return;
    oc_arena_clear(&profile->arena);
    free(profile);
}
