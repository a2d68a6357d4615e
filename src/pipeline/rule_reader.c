#include "pipeline/rule_reader.h"

#include "base/text.h"
#include "rules/text_rule.h"

enum { MOST_RULES = 1000 };

const oc_pass oc_rules_step = {OC_ABI, "rules", "Apply rules that are written as formulas"};

static const struct {
    const char *name, *text;
} rule_files[] = {
#include "rule_files.inc"
};

enum { NAME, MATCH, WHEN, REPLACE, CHANGES, KEY_COUNT };
static const char *const keys[] = {"name", "match", "when", "replace", "changes", NULL};
/* In the order of oc_float_detail. */
static const char *const details[] = {
    "last_bits", "tiny_values", "sign_of_zero", "non_finite", "order_of_sum", "nothing", NULL};

typedef struct {
    oc_arena *arena;
    const char *label;
    bool is_shipped;
    oc_rules rules;
    oc_map names;
    const char *name; /* of the rule at hand, once it is known */
    oc_error *error;
} reader;

static bool at(const reader *r, size_t line) {
    if (r->name)
        oc_fail_within(r->error, "rule '%s'", r->name);
    return oc_fail_within(r->error, "%s:%zu", r->label, line);
}

static bool refuse(const reader *r, const oc_yaml *node, const char *cause) {
    oc_fail(r->error, OC_ERROR_USAGE, "%s", cause);
    return at(r, node->line);
}

static bool find_word(const reader *r, const oc_yaml *node, const char *what,
                      const char *const *words, size_t *index) {
    oc_suggestion suggestion = {.typed = oc_or_empty(node->text)};
    for (*index = 0; words[*index]; ++*index) {
        if (oc_same(words[*index], suggestion.typed))
            return true;
        oc_suggestion_consider(&suggestion, words[*index]);
    }
    return refuse(r, node,
                  oc_arena_format(r->arena, "%s '%s'%s", what, suggestion.typed,
                                  oc_suggestion_text(r->arena, &suggestion)));
}

/* A list of one may be written without its brackets. */
static size_t item_count(const oc_yaml *node) {
    return !node ? 0 : node->kind == OC_YAML_LIST ? node->items.count : 1;
}

static const oc_yaml *item_at(const oc_yaml *node, size_t index) {
    return node->kind == OC_YAML_LIST ? node->items.items[index] : node;
}

static bool read_changes(const reader *r, const oc_yaml *node, unsigned *changes) {
    for (size_t i = 0, index = 0; i < item_count(node); i++) {
        if (!find_word(r, item_at(node, i), "'changes' has no choice", details, &index))
            return false;
        *changes |= details[index + 1] ? 1U << index : 0;
    }
    return true;
}

static bool read_passage(const reader *r, const oc_yaml *rule, size_t key, const oc_yaml *node,
                         oc_passage *passage) {
    if (!node || node->kind != OC_YAML_SCALAR)
        return refuse(
            r, node ? node : rule,
            oc_arena_format(r->arena,
                            "it needs '%s:' with a formula; for several lines, write '%s: |'",
                            keys[key], keys[key]));
    *passage = (oc_passage){node->text, node->line + node->is_block};
    return true;
}

static bool read_formula(reader *r, const oc_yaml *rule, const oc_yaml *const *given,
                         oc_formula **formula) {
    oc_passage match = {0}, replace = {0};
    size_t count = item_count(given[WHEN]);
    oc_passage *conditions = OC_NEW_ARRAY(r->arena, oc_passage, count);
    for (size_t i = 0; i < count; i++)
        if (!read_passage(r, rule, WHEN, item_at(given[WHEN], i), &conditions[i]))
            return false;
    if (!read_passage(r, rule, MATCH, given[MATCH], &match) ||
        !read_passage(r, rule, REPLACE, given[REPLACE], &replace))
        return false;
    size_t line = 0;
    *formula = oc_parse_rule(r->arena, match, count, conditions, replace, &line, r->error);
    return *formula || at(r, line);
}

static bool read_rule(reader *r, const oc_yaml *node) {
    const oc_yaml *given[KEY_COUNT] = {0};
    r->name = NULL;
    if (node->kind != OC_YAML_MAPPING)
        return refuse(r, node, "a rule has a 'name', a 'match' and a 'replace'");
    for (size_t i = 0, key = 0; i < node->items.count; i++) {
        if (!find_word(r, node->items.items[i]->key, "a rule has no key", keys, &key))
            return false;
        given[key] = node->items.items[i];
    }
    if (!given[NAME] || given[NAME]->kind != OC_YAML_SCALAR)
        return refuse(r, node, "a rule needs a 'name', by which messages call it");
    r->name = given[NAME]->text;
    if (oc_map_get(&r->names, r->name))
        return refuse(r, given[NAME], "an earlier rule has that name");
    oc_map_put(r->arena, &r->names, r->name, node);

    oc_formula *formula = NULL;
    unsigned changes = 0;
    if (!read_changes(r, given[CHANGES], &changes) || !read_formula(r, node, given, &formula))
        return false;
    if (!given[CHANGES])
        changes = oc_presumed_changes(formula);
    if (changes & OC_LAST_BITS)
        oc_regroup_products(r->arena, formula);
    oc_text_rule rule = {r->name, formula, changes, r->is_shipped};
    oc_add_text_rule(r->arena, &r->rules, OC_COPY_ARRAY(r->arena, oc_text_rule, &rule, 1));
    return true;
}

static const oc_rule *read_list(reader *r, const oc_yaml *list, const oc_rule *then) {
    bool ok = (list->kind == OC_YAML_LIST ||
               refuse(r, list, "'rules' takes a list; start each rule with '- name:'")) &&
              (list->items.count <= MOST_RULES ||
               refuse(r, list, oc_arena_format(r->arena, "there are over %d rules", MOST_RULES)));
    for (size_t i = 0; ok && i < list->items.count; i++)
        ok = read_rule(r, list->items.items[i]);
    for (; then && then->op_type; then++)
        OC_PUSH(r->arena, r->rules, *then);
    OC_PUSH(r->arena, r->rules, (oc_rule){0});
    return ok ? r->rules.items : NULL;
}

const oc_rule *oc_read_rules(oc_arena *arena, const oc_yaml *list, oc_error *error) {
    return read_list(&(reader){arena, list->label, .error = error}, list, NULL);
}

const oc_rule *oc_rules_of_pass(oc_arena *arena, const oc_pass *pass, oc_error *error) {
    for (size_t i = 0; i < OC_COUNT(rule_files); i++) {
        const char *name = rule_files[i].name, *text = rule_files[i].text;
        if (!oc_same(name, pass->rule_file))
            continue;
        const oc_yaml *list = oc_yaml_parse(arena, name, text, strlen(text), error);
        return list ? read_list(&(reader){arena, name, true, .error = error}, list, pass->rules)
                    : NULL;
    }
    oc_fail(error, OC_ERROR_USAGE, "there is no shipped rule file '%s'", pass->rule_file);
    return NULL;
}
