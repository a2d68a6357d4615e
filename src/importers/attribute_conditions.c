/* Conditions on the value of an attribute, be it stated or the operator's default. */
#include "importers/condition.h"

/* Zero unless it holds numbers. */
static size_t number_count(const oc_attr *attr) {
    return oc_attr_ints(attr) || oc_attr_floats(attr) ? oc_attr_count(attr) : 0;
}

static double number_at(const oc_attr *attr, size_t index) {
    return oc_attr_ints(attr) ? (double)oc_attr_ints(attr)[index] : oc_attr_floats(attr)[index];
}

static bool has(const oc_condition *condition, oc_subject subject) {
    size_t count = number_count(subject.attr);
    for (size_t i = 0; i < count; i++)
        if (oc_selects(condition, (int64_t)i, (int64_t)count) &&
            oc_seeks_number(condition, number_at(subject.attr, i)))
            return true;
    return false;
}

static bool is(const oc_condition *condition, oc_subject subject) {
    const oc_string *strings = oc_attr_strings(subject.attr);
    int64_t count = (int64_t)oc_attr_count(subject.attr);
    for (int64_t i = 0; strings && i < count; i++)
        if (oc_selects(condition, i, count) &&
            oc_has_word(condition, strings[i].bytes) != condition->type->seeks_others)
            return true;
    return false;
}

static bool matches(const oc_condition *condition, oc_subject subject) {
    const oc_string *strings = oc_attr_strings(subject.attr);
    return strings && oc_attr_count(subject.attr) == 1 &&
           oc_pattern_finds(condition->pattern, strings[0].bytes);
}

static int64_t count(oc_subject subject) {
    return (int64_t)oc_attr_count(subject.attr);
}

/* Its halves are equal, as are pads that add as much before as after. */
static bool symmetric(oc_subject subject) {
    size_t half = number_count(subject.attr) / 2;
    for (size_t i = 0; i < half; i++)
        if (number_at(subject.attr, i) != number_at(subject.attr, half + i))
            return false;
    return true;
}

static bool last_axis(oc_subject subject) {
    const oc_value *data = oc_node_input(subject.node, 0);
    const int64_t *axes = oc_attr_ints(subject.attr);
    if (!data || !axes || oc_attr_count(subject.attr) != 1)
        return false;
    return axes[0] == -1 || (axes[0] >= 0 && axes[0] == oc_value_rank(data) - 1);
}

const oc_condition_type oc_attribute_conditions[] = {
    {"has", has, OC_TAKES_NUMBERS, OC_SELECTS_POSITIONS},
    {"has_other_than", has, OC_TAKES_NUMBERS, OC_SELECTS_POSITIONS, .seeks_others = true},
    {"is", is, OC_TAKES_WORDS, OC_SELECTS_POSITIONS},
    {"is_other_than", is, OC_TAKES_WORDS, OC_SELECTS_POSITIONS, .seeks_others = true},
    {"matches", matches, OC_TAKES_PATTERN},
    {"count", .number = count, .takes = OC_TAKES_NUMBERS},
    {"symmetric", .is = symmetric},
    {"last_axis", .is = last_axis},
    {0},
};
