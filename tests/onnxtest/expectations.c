/* The table of expectations, and those that are about a run. */
#include "expectations.h"
#include "describe.h"
#include "models.h"

#include "ir/type.h"
#include "onnxclean/annotation.h"
#include "onnxclean/graph.h"

#include <stdlib.h>

const char *compare(outcome *o, const char *found, const char *wanted) {
    if (oc_same(found, wanted))
        return NULL;
    return oc_arena_format(o->arena, "found\n%s\nand not\n%s", found, wanted);
}

const char *look_for(outcome *o, const char *part, const char *whole) {
    if (strstr(single_spaced(o->arena, whole), part))
        return NULL;
    return oc_arena_format(o->arena, "'%s' is not in\n%s", part, *whole ? whole : "(nothing)");
}

static void pair_value(outcome *o, const oc_value *wanted, oc_value *found) {
    if (wanted)
        oc_map_put(o->arena, &o->values, oc_arena_string(o->arena, oc_value_name(wanted)), found);
}

/* The two models are alike, node for node. */
static void pair_values(outcome *o, const oc_model *wanted) {
    const oc_node *found = oc_model_first_node(o->result);
    OC_FOR_ALL_NODES(node, wanted) {
        for (size_t i = 0; i < oc_node_input_count(node); i++)
            pair_value(o, oc_node_input(node, i), oc_node_input(found, i));
        for (size_t i = 0; i < oc_node_output_count(node); i++)
            pair_value(o, oc_node_output(node, i), oc_node_output(found, i));
        found = oc_node_successor(found);
    }
}

static const char *gives(outcome *o, directive d, const char *text) {
    oc_model *wanted = model_of(o->arena, o->trial, d, &o->error);
    if (!wanted)
        return o->error.message;
    const char *(*describe)(oc_arena *, const oc_model *) =
        oc_same(next_word(o->arena, &text), "exactly") ? describe_named_model : describe_model;
    const char *complaint = compare(o, describe(o->arena, o->result), describe(o->arena, wanted));
    if (!complaint)
        pair_values(o, wanted);
    oc_model_free(wanted);
    return complaint;
}

static const char *unchanged(outcome *o, directive d, const char *text) {
    (void)d, (void)text;
    const char *after = describe_named_model(o->arena, o->result);
    if (!oc_report_changed(o->report) && oc_same(o->before, after))
        return NULL;
    return oc_arena_format(o->arena, "the run changes\n%s\ninto\n%s", o->before, after);
}

static const char *operators(outcome *o, directive d, const char *text) {
    (void)d;
    oc_text found = {o->arena};
    OC_FOR_ALL_NODES(node, o->result)
        oc_text_format(&found, "%s%s", found.size ? " " : "", oc_node_op_type(node));
    return compare(o, found.size ? oc_text_string(&found) : "none", text);
}

static const char *lacks(outcome *o, directive d, const char *text) {
    (void)d;
    while (*text) {
        const char *op_type = next_word(o->arena, &text);
        OC_FOR_ALL_NODES(node, o->result)
            if (oc_same(oc_node_op_type(node), op_type))
                return oc_arena_format(o->arena, "there is a %s in\n%s", op_type,
                                       describe_named_model(o->arena, o->result));
    }
    return NULL;
}

static const char *property(outcome *o, directive d, const char *text) {
    const char *name = next_word(o->arena, &text);
    const oc_value *value = oc_map_get(&o->values, name);
    if (!value && !(value = find_value(o->result, name, &o->error)))
        return o->error.message;
    const oc_type *type = oc_value_declared_type(value);
    const char *found = oc_same(d.word, "datatype")   ? oc_value_annotation(value, "finn_datatype")
                        : oc_same(d.word, "layout")   ? oc_value_layout(value)
                        : oc_same(d.word, "sparsity") ? oc_value_sparsity(value)
                        : type                        ? oc_type_describe(o->arena, type)
                                                      : NULL;
    return compare(o, found && *found ? found : "none", text);
}

static const char *prints(outcome *o, directive d, const char *text) {
    (void)d;
    char *printed = oc_model_print(o->result, &o->error);
    const char *complaint = printed ? look_for(o, text, printed) : o->error.message;
    free(printed);
    return complaint;
}

static const char *says(outcome *o, directive d, const char *text) {
    return look_for(o, text, oc_text_string(oc_same(d.word, "notes") ? &o->notes : &o->reasons));
}

static const char *fails(outcome *o, directive d, const char *text) {
    (void)d;
    return o->report || o->comparison ? "the run does not fail"
                                      : look_for(o, text, o->error.message);
}

static const char *verdict(outcome *o, directive d, const char *text) {
    static const char *const words[] = {
        [OC_VERIFIED] = "verified", [OC_MISMATCH] = "mismatch", [OC_NOT_VERIFIED] = "unverified"};
    if (!o->report && !o->comparison)
        return o->error.message;
    const char *found =
        words[o->report ? oc_report_verdict(o->report) : oc_comparison_verdict(o->comparison)];
    const char *reason =
        oc_or_empty(o->report ? oc_report_reason(o->report) : oc_comparison_reason(o->comparison));
    if (!oc_same(found, d.word))
        return oc_arena_format(o->arena, "the verdict is '%s' and not '%s': %s", found, d.word,
                               reason);
    return look_for(o, text, reason);
}

static const char *tries(outcome *o, directive d, const char *text) {
    (void)d;
    const oc_comparison *comparison = o->report ? oc_report_comparison(o->report) : o->comparison;
    oc_text sizes = {o->arena};
    for (size_t i = 0; comparison && oc_comparison_trial(comparison, i); i++)
        oc_text_format(&sizes, "[%s] ", oc_comparison_trial(comparison, i));
    return look_for(o, text, oc_text_string(&sizes));
}

static const expectation expectations[] = {
    {"gives", gives, NEEDS_RESULT},
    {"unchanged", unchanged, NEEDS_RESULT | STANDS_ALONE},
    {"operators", operators, NEEDS_RESULT},
    {"lacks", lacks, NEEDS_RESULT},
    {"type", property, NEEDS_RESULT},
    {"datatype", property, NEEDS_RESULT},
    {"layout", property, NEEDS_RESULT},
    {"sparsity", property, NEEDS_RESULT},
    {"prints", prints, NEEDS_RESULT},
    {"declines", says},
    {"notes", says},
    {"fails", fails, STATES_VERDICT},
    {"mismatch", verdict, STATES_VERDICT | MAY_STAND_ALONE},
    {"unverified", verdict, STATES_VERDICT | MAY_STAND_ALONE},
    {"verified", verdict, STATES_VERDICT | MAY_STAND_ALONE},
    {"tries", tries},
    {"computes", computes, NEEDS_NO_RUN},
    {"cannot-run", cannot_run, NEEDS_NO_RUN},
    {"infers", infers, NEEDS_NO_RUN},
    {"cannot-infer", cannot_infer, NEEDS_NO_RUN},
};

const expectation *find_expectation(const char *word) {
    for (size_t i = 0; i < OC_COUNT(expectations); i++)
        if (oc_same(expectations[i].word, word))
            return &expectations[i];
    return NULL;
}
