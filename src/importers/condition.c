/* Reading conditions, and combining them. */
#include "importers/condition.h"

#include "base/text.h"

static bool passes(const oc_condition *condition, oc_subject subject) {
    const oc_condition_type *type = condition->type;
    if (type->number) {
        int64_t number = type->number(subject);
        return number >= 0 && oc_seeks_number(condition, (double)number);
    }
    if (type->word)
        return oc_has_word(condition, type->word(subject));
    return type->is ? type->is(subject) : type->holds(condition, subject);
}

bool oc_condition_holds(const oc_condition *condition, oc_subject subject) {
    bool can_hold = subject.value || !condition->needs_value;
    return (can_hold && passes(condition, subject)) != condition->is_negated;
}

bool oc_condition_mentions(const oc_condition *condition, const char *const *names) {
    for (const char *const *name = names; *name; name++)
        if (oc_same(condition->type->name, *name))
            return true;
    for (size_t i = 0; i < condition->parts.count; i++)
        if (oc_condition_mentions(condition->parts.items[i], names))
            return true;
    return false;
}

bool oc_parts_hold(const oc_condition *condition, oc_subject subject) {
    for (size_t i = 0; i < condition->parts.count; i++)
        if (!oc_condition_holds(condition->parts.items[i], subject))
            return false;
    return true;
}

bool oc_parts_hold_at(const oc_condition *condition, oc_census *census, const oc_node *node) {
    const void *key[] = {condition, node};
    const bool *answer = oc_map_find(&census->answers, key, sizeof key);
    if (answer)
        return *answer;
    bool holds = oc_parts_hold(condition, (oc_subject){census, node});
    *oc_map_slot(census->arena, &census->answers, key, sizeof key) =
        OC_COPY_ARRAY(census->arena, bool, &holds, 1);
    return holds;
}

static bool some_part_holds(const oc_condition *condition, oc_subject subject) {
    for (size_t i = 0; i < condition->parts.count; i++)
        if (oc_condition_holds(condition->parts.items[i], subject))
            return true;
    return false;
}

static bool some_part_fails(const oc_condition *condition, oc_subject subject) {
    return !oc_parts_hold(condition, subject);
}

/* These suit every subject. */
static const oc_condition_type combinations[] = {
    {"all", oc_parts_hold, OC_TAKES_ALTERNATIVES},
    {"any", some_part_holds, OC_TAKES_ALTERNATIVES},
    {"not", some_part_fails, OC_TAKES_CONDITIONS},
    {0},
};

bool oc_has_word(const oc_condition *condition, const char *word) {
    return word && oc_place_among(condition->words.items, condition->words.count, word) <
                       condition->words.count;
}

bool oc_seeks_number(const oc_condition *condition, double number) {
    return oc_number_set_has(&condition->numbers, number) != condition->type->seeks_others;
}

bool oc_selects(const oc_condition *condition, int64_t position, int64_t count) {
    if (!condition->selector)
        return true;
    bool is_from_end = condition->positions.items[0].highest < 0;
    return oc_number_set_has(&condition->positions,
                             (double)(is_from_end ? position - count : position));
}

static bool is_choice(const oc_condition_type *type, const char *word) {
    const char *const *choices = type->choices;
    if (!choices)
        return !type->allows || type->allows(word);
    while (*choices && !oc_same(*choices, word))
        choices++;
    return *choices;
}

bool oc_expect_operator(const oc_profile_reader *reader, const char *domain, const oc_yaml *name) {
    oc_suggestion suggestion = {.typed = name->text};
    for (const oc_schema *schema = oc_schemas; schema < oc_schemas + oc_schema_count; schema++) {
        if (domain && !oc_same(schema->domain, domain))
            continue;
        if (oc_same(schema->op_type, name->text))
            return true;
        oc_suggestion_consider(&suggestion, schema->op_type);
    }
    return oc_yaml_refuse(name, reader->error, "%s no operator '%s'%s",
                          domain ? "ONNX has" : "there is", name->text,
                          oc_suggestion_text(reader->arena, &suggestion));
}

static bool is_about(const oc_profile_reader *reader, const char *op_type) {
    const oc_yaml *op = reader->op;
    for (size_t i = 0; op && i < op->items.count; i++)
        if (oc_same(oc_or_empty(op->items.items[i]->text), op_type))
            return true;
    return !op || oc_same(oc_or_empty(op->text), op_type);
}

/* A rule on a misspelled attribute would never hold, and nothing would tell. */
static bool expect_attribute(const oc_profile_reader *reader, const oc_yaml *place,
                             const char *name) {
    oc_suggestion suggestion = {.typed = name};
    bool knows_operator = false;
    for (const oc_schema *schema = oc_schemas; schema < oc_schemas + oc_schema_count; schema++) {
        if (!is_about(reader, schema->op_type))
            continue;
        if (oc_schema_attr_find(schema, name))
            return true;
        knows_operator = true;
        for (size_t i = 0; i < schema->attr_count; i++)
            oc_suggestion_consider(&suggestion, schema->attrs[i].value.name);
    }
    bool is_of_one = reader->op && reader->op->kind == OC_YAML_SCALAR;
    if (reader->is_shipped || (reader->has_own_operators && !(is_of_one && knows_operator)))
        return true;
    return oc_yaml_refuse(place, reader->error, "%s%s attribute '%s'%s",
                          is_of_one    ? reader->op->text
                          : reader->op ? "none of these"
                                       : "no operator",
                          is_of_one ? " has no" : " has an", name,
                          oc_suggestion_text(reader->arena, &suggestion));
}

static bool read_scalar(const oc_profile_reader *reader, oc_condition *condition,
                        const oc_yaml *scalar) {
    const oc_condition_type *type = condition->type;
    const char *text = scalar->text;
    if (scalar->kind != OC_YAML_SCALAR)
        return oc_yaml_refuse(scalar, reader->error, "'%s' takes a plain value", type->name);
    switch (type->takes) {
    case OC_TAKES_FLAG:
        condition->is_negated = oc_same_letters(text, "false");
        return condition->is_negated || oc_same_letters(text, "true") ||
               oc_yaml_refuse(scalar, reader->error, "'%s' takes true or false", type->name);
    case OC_TAKES_NUMBERS:
        return oc_number_set_add(reader->arena, &condition->numbers, text) ||
               oc_yaml_refuse(scalar, reader->error, "'%s' is no number or range", text);
    case OC_TAKES_PATTERN:
        condition->pattern = oc_pattern_new(reader->arena, text, reader->error);
        return condition->pattern || oc_yaml_blame(scalar, reader->error);
    default:
        OC_PUSH(reader->arena, condition->words, text);
        if (type->names_operators)
            return reader->is_shipped || reader->has_own_operators ||
                   oc_expect_operator(reader, NULL, scalar);
        if (type->names_attributes)
            return expect_attribute(reader, scalar, text);
        return is_choice(type, text) ||
               oc_yaml_refuse(scalar, reader->error, "'%s' cannot be '%s'", type->name, text);
    }
}

static bool read_substitution(const oc_profile_reader *reader, oc_condition *condition,
                              const oc_yaml *pair) {
    const oc_yaml *const *items = pair->items.items;
    if (pair->items.count != 2 || items[0]->kind != OC_YAML_SCALAR ||
        items[1]->kind != OC_YAML_SCALAR)
        return oc_yaml_refuse(pair, reader->error, "expected [PATTERN, REPLACEMENT]");
    const oc_pattern *pattern = oc_pattern_new(reader->arena, items[0]->text, reader->error);
    OC_PUSH(reader->arena, condition->respelling, (oc_substitution){pattern, items[1]->text});
    return pattern || oc_yaml_blame(pair, reader->error);
}

static bool add_part(const oc_profile_reader *reader, oc_condition *condition,
                     const oc_condition_type *table, const oc_yaml *mapping) {
    const oc_condition *part = oc_condition_read(reader, table, mapping);
    OC_PUSH(reader->arena, condition->parts, part);
    return part;
}

static bool read_item(const oc_profile_reader *reader, oc_condition *condition,
                      const oc_condition_type *table, const oc_yaml *item) {
    switch (condition->type->takes) {
    case OC_TAKES_ALTERNATIVES: return add_part(reader, condition, table, item);
    case OC_TAKES_RESPELLING: return read_substitution(reader, condition, item);
    default: return read_scalar(reader, condition, item);
    }
}

static bool read_operand(const oc_profile_reader *reader, oc_condition *condition,
                         const oc_condition_type *table, const oc_yaml *operand) {
    const oc_condition_type *type = condition->type;
    if (type->takes == OC_TAKES_CONDITIONS)
        return add_part(reader, condition, type->inner ? type->inner : table, operand);
    if (operand->kind != OC_YAML_LIST || type->takes == OC_TAKES_FLAG ||
        type->takes == OC_TAKES_PATTERN)
        return read_item(reader, condition, table, operand);
    for (size_t i = 0; i < operand->items.count; i++)
        if (!read_item(reader, condition, table, operand->items.items[i]))
            return false;
    return true;
}

static bool read_selector(const oc_profile_reader *reader, oc_condition *condition,
                          const oc_yaml *key) {
    const char *name = condition->type->name, *selector = condition->selector;
    switch (condition->type->selects) {
    case OC_SELECTS_NAME:
        return selector ? expect_attribute(reader, key, selector)
                        : oc_yaml_refuse(key, reader->error, "write '%s NAME'", name);
    case OC_SELECTS_POSITIONS:
        return !selector || oc_number_set_add(reader->arena, &condition->positions, selector) ||
               oc_yaml_refuse(key, reader->error, "'%s' is no position or range", selector);
    default: return !selector || oc_yaml_refuse(key, reader->error, "'%s' stands alone", name);
    }
}

static const oc_condition_type *find_type(const oc_condition_type *table, oc_suggestion *wanted) {
    for (; table->name; table++) {
        if (oc_same(table->name, wanted->typed))
            return table;
        oc_suggestion_consider(wanted, table->name);
    }
    return NULL;
}

static bool read_entry(const oc_profile_reader *reader, oc_condition *condition,
                       const oc_condition_type *table, const oc_yaml *entry) {
    const char *key = entry->key->text;
    size_t size = strcspn(key, " ");
    oc_suggestion wanted = {oc_arena_substring(reader->arena, key, size)};
    condition->selector = key[size] ? key + size + 1 : NULL;
    condition->type = find_type(table, &wanted);
    condition->needs_value =
        table == oc_value_conditions && condition->type && !condition->type->suits_omitted;
    if (!condition->type)
        condition->type = find_type(combinations, &wanted);
    if (!condition->type)
        return oc_yaml_refuse(entry->key, reader->error, "there is no condition '%s' here%s",
                              wanted.typed, oc_suggestion_text(reader->arena, &wanted));
    return read_selector(reader, condition, entry->key) &&
           read_operand(reader, condition, table, entry);
}

const oc_condition *oc_condition_read(const oc_profile_reader *reader,
                                      const oc_condition_type *table, const oc_yaml *mapping) {
    if (mapping->kind != OC_YAML_MAPPING) {
        oc_yaml_refuse(mapping, reader->error, "expected a mapping of conditions");
        return NULL;
    }
    oc_profile_reader inner = *reader;
    if (table != oc_node_conditions || oc_yaml_entry(mapping, "op"))
        inner.op = oc_yaml_entry(mapping, "op");
    oc_condition *all = OC_NEW(reader->arena, oc_condition);
    all->type = &combinations[0];
    for (size_t i = 0; i < mapping->items.count; i++) {
        oc_condition *part = OC_NEW(reader->arena, oc_condition);
        if (!read_entry(&inner, part, table, mapping->items.items[i]))
            return NULL;
        OC_PUSH(reader->arena, all->parts, part);
    }
    return all;
}
