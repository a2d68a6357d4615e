/* Typed options. Files, --pass and defaults all go through here, so they spell values alike. */
#include "pipeline/options.h"

#include "base/text.h"
#include "ir/schema.h"
#include "onnxclean/program.h"

#include <math.h>

size_t oc_count_options(const oc_option *options) {
    size_t count = 0;
    while (options && options[count].name)
        count++;
    return count;
}

bool oc_option_is_list(const oc_option *option) {
    return option->kind >= OC_OPTION_LIST;
}

const oc_option *oc_find_option(oc_arena *arena, const char *owner, const oc_option *options,
                                const char *name, oc_error *error) {
    oc_suggestion suggestion = {.typed = name};
    for (const oc_option *option = options; option && option->name; option++) {
        if (oc_same(option->name, name))
            return option;
        oc_suggestion_consider(&suggestion, option->name);
    }
    oc_fail(error, OC_ERROR_USAGE, "%s has no option '%s'%s", owner, name,
            suggestion.count ? oc_suggestion_text(arena, &suggestion) : "; it takes none");
    return NULL;
}

/* What the option takes, as in "true or false". */
static const char *expected(oc_arena *arena, const oc_option *option) {
    switch (option->kind) {
    case OC_OPTION_BOOL: return "true or false";
    case OC_OPTION_INT: return "a whole number from 0 up";
    case OC_OPTION_REAL: return "a number";
    case OC_OPTION_LIST: return "a list of strings";
    case OC_OPTION_OPERATORS: return "a list of operators";
    case OC_OPTION_ATTRIBUTES: return "a list of attributes";
    case OC_OPTION_CHOICE: break;
    }
    oc_text text = {arena};
    for (const char *const *choice = option->choices; *choice; choice++) {
        if (choice != option->choices)
            oc_text_add(&text, choice[1] ? ", " : " or ");
        oc_text_add(&text, *choice);
    }
    return oc_text_string(&text);
}

bool oc_parse_truth(const char *text, int64_t *truth) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < OC_COUNT(words); i++) {
        if (oc_same_letters(text, words[i])) {
            *truth = (int64_t)i % 2;
            return true;
        }
    }
    return false;
}

/* Takes 1e6 and 13.0 too, as far as a double holds every whole number. */
static bool parse_count(const char *text, int64_t *count) {
    if (oc_parse_int(text, count))
        return *count >= 0;
    double real = 0;
    if (!oc_parse_real(text, &real) || !(real >= 0 && real < 0x1p53) || real != floor(real))
        return false;
    *count = (int64_t)real;
    return true;
}

/* YAML 1.1 reads `off` as a truth value, so a program that rewrites a file makes it `false`. */
static bool parse_choice(const oc_option *option, const char *text, int64_t *position) {
    int64_t truth = 0;
    bool means_off = oc_parse_truth(text, &truth) && !truth;
    for (*position = 0; option->choices[*position]; ++*position)
        if (oc_same(option->choices[*position], text) ||
            (means_off && oc_same(option->choices[*position], "off")))
            return true;
    return false;
}

static bool refuse(oc_arena *arena, const oc_option *option, const char *given, oc_error *error) {
    return oc_fail(error, OC_ERROR_USAGE, "'%s' takes %s, but is given %s", option->name,
                   expected(arena, option), given);
}

/* A misspelt name would match no node, and so would go unnoticed. */
static bool expect_known(oc_arena *arena, const oc_option *option, const char *name,
                         oc_error *error) {
    bool is_operator = option->kind == OC_OPTION_OPERATORS;
    oc_suggestion suggestion = {.typed = name};
    for (const oc_schema *schema = oc_schemas; schema < oc_schemas + oc_schema_count; schema++)
        if (is_operator ? oc_same(schema->op_type, name)
                        : oc_schema_attr_find(schema, name) != NULL)
            return true;
    for (const oc_schema *schema = oc_schemas; schema < oc_schemas + oc_schema_count; schema++)
        for (size_t i = 0; i < (is_operator ? 1 : schema->attr_count); i++)
            oc_suggestion_consider(&suggestion,
                                   is_operator ? schema->op_type : schema->attrs[i].value.name);
    return oc_fail(error, OC_ERROR_USAGE, "'%s' lists '%s', which is no known %s%s", option->name,
                   name, is_operator ? "operator" : "attribute",
                   oc_suggestion_text(arena, &suggestion));
}

bool oc_setting_parse(oc_arena *arena, const oc_option *option, const char *text,
                      oc_setting *setting, oc_error *error) {
    bool ok = true;
    switch (option->kind) {
    case OC_OPTION_BOOL: ok = oc_parse_truth(text, &setting->integer); break;
    case OC_OPTION_INT: ok = parse_count(text, &setting->integer); break;
    case OC_OPTION_REAL: ok = oc_parse_real(text, &setting->real) && isfinite(setting->real); break;
    case OC_OPTION_CHOICE: ok = parse_choice(option, text, &setting->integer); break;
    case OC_OPTION_LIST: OC_PUSH(arena, setting->items, text); break;
    case OC_OPTION_OPERATORS:
    case OC_OPTION_ATTRIBUTES:
        if (!expect_known(arena, option, text, error))
            return false;
        OC_PUSH(arena, setting->items, text);
    }
    setting->is_set = true;
    return ok || refuse(arena, option, oc_arena_format(arena, "'%s'", text), error);
}

bool oc_setting_read(oc_arena *arena, const oc_option *option, const oc_yaml *node,
                     oc_setting *setting, oc_error *error) {
    static const char *const kinds[] = {
        [OC_YAML_NOTHING] = "nothing", [OC_YAML_LIST] = "a list", [OC_YAML_MAPPING] = "a mapping"};
    if (node->kind == OC_YAML_SCALAR)
        return oc_setting_parse(arena, option, node->text, setting, error);
    if (!oc_option_is_list(option) || node->kind == OC_YAML_MAPPING)
        return refuse(arena, option, kinds[node->kind], error);
    setting->is_set = true;
    for (size_t i = 0; i < node->items.count; i++) {
        const oc_yaml *item = node->items.items[i];
        if (item->kind != OC_YAML_SCALAR)
            return refuse(arena, option, oc_arena_format(arena, "%s as an item", kinds[item->kind]),
                          error);
        if (!oc_setting_parse(arena, option, item->text, setting, error))
            return false;
    }
    return true;
}

oc_setting *oc_settings_new(oc_arena *arena, const oc_option *options) {
    return OC_NEW_ARRAY(arena, oc_setting, oc_count_options(options));
}

bool oc_settings_fill_defaults(oc_arena *arena, const oc_option *options, oc_setting *settings,
                               oc_error *error) {
    for (size_t i = 0; options && options[i].name; i++) {
        const char *fallback = options[i].fallback;
        if (settings[i].is_set || !fallback)
            continue;
        const oc_yaml *node = oc_yaml_parse(arena, "default", fallback, strlen(fallback), error);
        if (!node || !oc_setting_read(arena, &options[i], node, &settings[i], error))
            return false;
        settings[i].is_set = false;
    }
    return true;
}

bool oc_settings_equal(const oc_option *options, const oc_setting *a, const oc_setting *b) {
    for (size_t i = 0; options && options[i].name; i++) {
        if (a[i].is_set != b[i].is_set || a[i].integer != b[i].integer || a[i].real != b[i].real ||
            a[i].items.count != b[i].items.count)
            return false;
        for (size_t j = 0; j < a[i].items.count; j++)
            if (!oc_same(a[i].items.items[j], b[i].items.items[j]))
                return false;
    }
    return true;
}

char *oc_option_describe(const oc_option *option) {
    oc_text text = {&(oc_arena){0}};
    oc_text_format(&text, "%s%s%s", expected(text.arena, option),
                   option->fallback ? "; default: " : "", oc_or_empty(option->fallback));
    return oc_text_finish(&text);
}

bool oc_option_parse(const oc_option *option, const char *text, int64_t *integer, double *real,
                     oc_error *error) {
    oc_arena arena = {0};
    oc_setting setting = {0};
    bool ok = oc_setting_parse(&arena, option, text, &setting, error);
    oc_arena_clear(&arena);
    *integer = setting.integer;
    *real = setting.real;
    return ok;
}
