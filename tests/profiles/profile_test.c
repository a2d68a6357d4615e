/* Reading profiles, choosing their rules by version, and wording what they find. */
#include "base/text.h"
#include "importers/profile.h"
#include "support.h"

// clang-format off
static const char negations[] = TEXT(
    <ir_version: 10, opset_import: ["" : 13, "other" : 1]>
    g (float x) => (float y) {
        [first] a = Neg(x)
        b = Neg(a)
        c = Neg(b)
        d = Abs(c)
        y = other.Abs(d)
    });
// clang-format on

static void add_line(void *text, const char *line) {
    oc_text_format(text, "%s\n", line);
}

static void assert_says(const char *yaml, const char *version, const char *expected) {
    oc_arena arena = {0};
    oc_text said = {&arena};
    oc_error error;
    oc_model *model = parse_model(negations);
    oc_profile *profile = oc_profile_parse("tool", version, yaml, &error);
    assert_ok(profile && oc_profile_check(profile, model, add_line, &said, &error), error);
    ck_assert_str_eq(oc_text_string(&said), expected);
    oc_profile_free(profile);
    oc_model_free(model);
    oc_arena_clear(&arena);
}

START_TEST(groups_findings_and_puts_the_worst_first) {
    assert_says(
        "version: 1\n"
        "operators: {ai.onnx: [Abs]}\n"
        "rules:\n"
        "- {value: {is_input: true}, caution: it is slow, advice: wait}\n"
        "- {node: {op: Abs}, wrong: it drops the sign}\n",
        NULL,
        "tool can miscompute Abs node of 'd' and Abs node of 'y': it drops the sign\n"
        "tool fails on Neg node 'first', Neg node of 'b' and 1 more: it has no operator Neg\n"
        "tool fails on Abs node of 'y': it has no operator other.Abs\n"
        "tool needs care with input 'x': it is slow; wait\n");
}

START_TEST(chooses_rules_by_version) {
    const char *yaml = "version: 0.21\n"
                       "rules:\n"
                       "- {model: {}, refused: a, until: 0.9, by_default: true}\n"
                       "- {model: {}, refused: b, since: 0.10, until: 0.17}\n"
                       "- {model: {}, refused: c, since: 0.20}\n";
    assert_says(yaml, NULL,
                "tool up to 0.9 fails on the model: a\ntool from 0.20 on fails on the model: c\n");
    assert_says(yaml, "0.2", "tool up to 0.9 fails on the model: a\n");
    assert_says(yaml, "0.17.1", "tool 0.10 to 0.17 fails on the model: b\n");
    assert_says(yaml, "0.18", "");
    assert_says(yaml, "0.21.0-pre.1", "tool from 0.20 on fails on the model: c\n");
}

START_TEST(refuses_bad_rules) {
    static const char *const cases[][2] = {
        {"node: {op: Neg}", "tool:3: a rule needs"},
        {"wrong: a, refused: b", "cannot also have 'refused'"},
        {"node: {stats: axis}", "did you mean 'states'?"},
        {"node: {rank: 1}", "no condition 'rank' here"},
        {"node: {inputs: many}", "'many' is no number"},
        {"node: {inputs: 3..1}", "'3..1' is no number"},
        {"node: {input x: {}}", "'x' is no position"},
        {"node: {attribute: {}}", "write 'attribute NAME'"},
        {"node: {op 1: Neg}", "'op' stands alone"},
        {"node: {input: 1}", "expected a mapping"},
        {"node: {name: '('}", "is not valid at byte"},
        {"node: {name_clashes: [a]}", "expected [PATTERN, REPLACEMENT]"},
        {"value: {given: maybe}", "takes true or false"},
        {"value: {source: weight}", "cannot be 'weight'"},
        {"value: {dtype: float32}", "cannot be 'float32'"},
        {"until: old", "takes a version"},
    };
    for (size_t i = 0; i < OC_COUNT(cases); i++) {
        oc_arena arena = {0};
        oc_error error;
        const char *yaml = oc_arena_format(&arena, "version: 1\nrules:\n- {%s}", cases[i][0]);
        ck_assert_ptr_null(oc_profile_parse("tool", NULL, yaml, &error));
        assert_contains(error.message, cases[i][1]);
        oc_arena_clear(&arena);
    }
}

START_TEST(every_shipped_profile_can_be_read) {
    size_t count = 0;
    for (; oc_shipped_profile_name(count); count++) {
        oc_error error;
        oc_profile *profile = oc_profile_open(oc_shipped_profile_name(count), &error);
        assert_ok(profile, error);
        ck_assert_uint_gt(profile->rules.count, 0);
        oc_profile_free(profile);
    }
    ck_assert_uint_gt(count, 0);
}

SUITE(groups_findings_and_puts_the_worst_first, chooses_rules_by_version, refuses_bad_rules,
      every_shipped_profile_can_be_read)
