/* The table of operators, and that UpgradeOpset has an answer for each step in it. */
#include "../../transforms/opset/upgrade/upgrade.h"
#include "ir/schema.h"
#include "support.h"

START_TEST(finds_the_version_in_force) {
    ck_assert_int_eq(oc_schema_find("", "Clip", 10)->version, 6);
    ck_assert_int_eq(oc_schema_find("", "Clip", 10)->next_version, 11);
    ck_assert_int_eq(oc_schema_find("", "Clip", 11)->version, 11);
    ck_assert_ptr_null(oc_schema_find("", "Gelu", 19));
    ck_assert_ptr_null(oc_schema_find("", "Clip", oc_newest_opset("") + 1));
    ck_assert_ptr_null(oc_schema_find("", "ZipMap", 1));
    ck_assert_ptr_null(oc_schema_find("com.example", "Clip", 11));
    for (const oc_schema *s = oc_schemas; s < oc_schemas + oc_schema_count; s++)
        ck_assert_ptr_eq(oc_schema_find(s->domain, s->op_type, s->version), s);
}

START_TEST(knows_defaults_and_parameters) {
    const oc_schema *gemm = oc_schema_find("", "Gemm", 13);
    ck_assert_float_eq(oc_schema_attr_find(gemm, "alpha")->value.floats[0], 1);
    ck_assert_ptr_null(oc_schema_attr_find(gemm, "broadcast"));
    ck_assert_int_eq(oc_schema_input(gemm, 2)->presence, OC_OPTIONAL);
    ck_assert_ptr_null(oc_schema_input(gemm, 3));
    ck_assert_int_eq(oc_schema_input(gemm, 0)->variable, oc_schema_output(gemm, 0)->variable);
    ck_assert_int_eq(oc_schema_input(oc_schema_find("", "Concat", 13), 9)->variable, 1);
    ck_assert_int_eq(oc_schema_input(oc_schema_find("", "Loop", 13), 9)->variable, 0);
}

START_TEST(knows_allowed_types) {
    const oc_type real = {OC_KIND_TENSOR, OC_FLOAT}, text = {OC_KIND_TENSOR, OC_STRING};
    const oc_type sequence = {OC_KIND_SEQUENCE, .element = &real};
    const oc_type optional = {OC_KIND_OPTIONAL, .element = &sequence};
    const oc_type_set *relu = oc_schema_find("", "Relu", 14)->inputs->allowed;
    ck_assert(oc_type_set_allows(relu, &real) && oc_type_set_allows(relu, &(oc_type){0}));
    ck_assert(!oc_type_set_allows(relu, &text) && !oc_type_set_allows(relu, &sequence));
    ck_assert(oc_type_set_allows(oc_schema_find("", "Identity", 14)->inputs->allowed, &sequence));
    ck_assert(!oc_type_set_allows(oc_schema_find("", "Identity", 14)->inputs->allowed, &optional));
    ck_assert(oc_type_set_allows(oc_schema_find("", "Identity", 16)->inputs->allowed, &optional));
}

START_TEST(knows_ir_versions) {
    ck_assert_int_eq(oc_ir_version_for_opset("", 8), 3);
    ck_assert_int_eq(oc_ir_version_for_opset("", 13), 7);
    ck_assert_int_eq(oc_ir_version_for_opset("", 21), 10);
    ck_assert_int_eq(oc_ir_version_for_opset("ai.onnx.ml", 3), 8);
    ck_assert_int_eq(oc_ir_version_for_opset("com.example", 40), 3);
}

static bool names(const char *const *list, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (list[i] && strcmp(list[i], name) == 0)
            return true;
    return false;
}

static bool same_default(const oc_attr *a, const oc_attr *b) {
    if (a->kind != b->kind || a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (oc_attr_ints(a)     ? a->ints[i] != b->ints[i]
            : oc_attr_floats(a) ? a->floats[i] != b->floats[i]
                                : strcmp(a->strings[i].bytes, b->strings[i].bytes) != 0)
            return false;
    return true;
}

/* What the schemas alone can tell of a step that has no converter. */
static void assert_carries_over(const oc_schema *old, const oc_upgrade_conversion *how) {
    const oc_schema *next = old + 1;
    for (const oc_schema_attr *attr = old->attrs; attr < old->attrs + old->attr_count; attr++) {
        const char *name = attr->value.name;
        const oc_schema_attr *kept = oc_schema_attr_find(next, name);
        bool is_taken = names(how->drops, OC_COUNT(how->drops), name) ||
                        names(how->inputs, OC_COUNT(how->inputs), name) ||
                        names(&how->optional_input, 1, name);
        ck_assert_msg(is_taken == !kept, "%s-%d: %s", old->op_type, (int)old->version, name);
        /* The first GRU misspells the default of its direction. */
        if (kept && attr->has_default && old != oc_schema_find("", "GRU", 1))
            ck_assert_msg(same_default(&attr->value, &kept->value), "%s-%d: the default of %s",
                          old->op_type, (int)old->version, name);
    }
    for (size_t i = 0; i < old->input_count; i++)
        ck_assert_msg(!(old->inputs[i].allowed->tensors & ~next->inputs[i].allowed->tensors),
                      "%s-%d loses types", old->op_type, (int)old->version);
}

/* The import of another domain is never raised. */
START_TEST(every_step_is_converted_or_compatible) {
    for (const oc_schema *s = oc_schemas; s < oc_schemas + oc_schema_count; s++) {
        if (*s->domain || !s->next_version)
            continue;
        const oc_upgrade_conversion *how = oc_find_upgrade(s->op_type, s->next_version);
        ck_assert_msg(!how == oc_version_is_compatible(s->op_type, s->next_version),
                      "%s at opset %d must be either converted or compatible", s->op_type,
                      (int)s->next_version);
        if (!how || !how->convert)
            assert_carries_over(s, how ? how : &(oc_upgrade_conversion){0});
        if (s[1].is_deprecated)
            ck_assert_msg(how && how->convert, "nothing replaces %s", s->op_type);
    }
}

SUITE(finds_the_version_in_force, knows_defaults_and_parameters, knows_allowed_types,
      knows_ir_versions, every_step_is_converted_or_compatible)
