/* Every operator has a record, and what that claims agrees with its schema and its kernel. */
#include "support.h"

#include "base/text.h"
#include "ops/op.h"

/* These have no shape rule and no kernel, and so are treated as a foreign operator is. */
static bool is_unknown_on_purpose(const char *op_type) {
    return oc_same(op_type, "FlexAttention") || oc_same(op_type, "Gradient") ||
           oc_same(op_type, "ImageDecoder");
}

static void check_against_schema(const oc_operator *op, const oc_schema *s) {
    ck_assert_msg(op->op_class != OC_UNCLASSIFIED, "%s has no class", s->op_type);
    ck_assert_msg(op->weights < s->input_count || !op->weights, "%s lacks weights", s->op_type);
    ck_assert_msg(!(op->traits & OC_SLIDES) == !oc_schema_attr_find(s, "kernel_shape"),
                  "%s and its schema disagree on a window", s->op_type);
    unsigned roundings = op->traits & (OC_NEVER_ROUNDS | OC_ROUNDS_ONCE | OC_BLURS);
    ck_assert_msg(__builtin_popcount(roundings) + (op->op_class == OC_MOVEMENT) <= 1,
                  "%s rounds in two ways", s->op_type);
    if ((op->traits & OC_FLOAT16_SAFE) && !s->next_version)
        ck_assert_msg(s->outputs[0].allowed->tensors >> OC_FLOAT16 & 1, "%s has no float16",
                      s->op_type);
}

START_TEST(every_operator_is_classified) {
    for (const oc_schema *s = oc_schemas; s < oc_schemas + oc_schema_count; s++) {
        const oc_operator *op = oc_op_find(s->domain, s->op_type);
        ck_assert_msg(!op == is_unknown_on_purpose(s->op_type), "%s needs a record", s->op_type);
        if (op)
            check_against_schema(op, s);
    }
}
END_TEST

/* Four elements for an operand, or NULL if it takes none of these types. */
static const char *operand_for(oc_arena *arena, const oc_schema *s, size_t index) {
    static const struct {
        oc_dtype dtype;
        const char *elements[2];
    } kinds[] = {
        {OC_FLOAT, {"0.25, -0.5, 1.5, 3", "2, -0.5, 4, -1"}},
        {OC_UINT8, {"1, 2, 7, 12", "3, 2, 1, 5"}},
        {OC_BOOL, {"1, 1, 0, 0", "1, 0, 0, 1"}},
        {OC_STRING, {"\"a\", \"b\", \"c\", \"d\"", "\"a\", \"c\", \"e\", \"f\""}},
    };
    for (size_t i = 0; i < OC_COUNT(kinds); i++)
        if (oc_schema_input(s, index)->allowed->tensors >> kinds[i].dtype & 1)
            return oc_arena_format(arena, "%s[4] {%s}", oc_dtype_name(kinds[i].dtype),
                                   kinds[i].elements[index % 2]);
    return NULL;
}

enum { PLAIN, SHUFFLED_BEFORE, SHUFFLED_AFTER, SWAPPED, RESULTS };

static const char *trial_of(oc_arena *arena, const oc_schema *s, size_t count) {
    const char *attrs = oc_schema_attr_find(s, "to")          ? "<to = 6>"
                        : oc_schema_attr_find(s, "direction") ? "<direction = \"LEFT\">"
                        : oc_schema_attr_find(s, "fmod")      ? "<fmod = 1>"
                                                              : "";
    static const char *const plain[] = {"x0", "x0, x1", "x0, x1, x2"};
    static const char *const shuffled[] = {"s0", "s0, s1", "s0, s1, s2"};
    static const char *const swapped[] = {"x0", "x1, x0", "x0, x2, x1"};
    oc_text text = {arena};
    oc_text_format(&text,
                   "<ir_version: 10, opset_import: [\"\" : %d]> g () => (a, b, c, d) "
                   "<int64[4] order = {2, 0, 3, 1}> {\n",
                   (int)oc_newest_opset(""));
    for (size_t i = 0; i < count; i++)
        oc_text_format(&text, "x%zu = Constant <value = %s> ()  s%zu = Gather(x%zu, order)\n", i,
                       operand_for(arena, s, i), i, i);
    oc_text_format(&text, "a = %s %s (%s)  b = %s %s (%s)  c = Gather(a, order)  d = %s %s (%s) }",
                   s->op_type, attrs, plain[count - 1], s->op_type, attrs, shuffled[count - 1],
                   s->op_type, attrs, swapped[count - 1]);
    return oc_text_string(&text);
}

static bool are_equal(oc_datum *const *results, int a, int b) {
    return oc_tensor_equal(oc_datum_tensor(results[a]), oc_datum_tensor(results[b]));
}

static void try_elementwise(const oc_operator *op, const oc_schema *s) {
    size_t count = op->op_class == OC_UNARY ? 1 : s->input_count == 3 ? 3 : 2;
    oc_arena arena = {0};
    oc_model *model = parse_model(trial_of(&arena, s, count));
    oc_executor *executor = oc_executor_new(model);
    oc_datum *results[RESULTS] = {0};
    oc_error error = {0};
    assert_ok(oc_execute(executor, NULL, results, &error), error);
    ck_assert_msg(are_equal(results, SHUFFLED_BEFORE, SHUFFLED_AFTER), "%s is not elementwise",
                  s->op_type);
    ck_assert_msg((count > 1 && are_equal(results, PLAIN, SWAPPED)) ==
                      ((op->traits & OC_COMMUTATIVE) != 0),
                  "%s and its kernel disagree on whether it commutes", s->op_type);
    for (int i = 0; i < RESULTS; i++)
        oc_datum_release(results[i]);
    oc_executor_free(executor);
    oc_model_free(model);
    oc_arena_clear(&arena);
}

START_TEST(elementwise_and_commutative_kernels_are_so) {
    int tried = 0;
    for (const oc_schema *s = oc_schemas; s < oc_schemas + oc_schema_count; s++) {
        const oc_operator *op = oc_op_find(s->domain, s->op_type);
        if (!op || *s->domain || s->next_version || oc_same(s->op_type, "RegexFullMatch"))
            continue;
        bool is_elementwise = op->op_class == OC_UNARY || op->op_class == OC_BROADCASTING;
        ck_assert(is_elementwise || !(op->traits & OC_COMMUTATIVE));
        if (is_elementwise)
            try_elementwise(op, s);
        tried += is_elementwise;
    }
    ck_assert_int_gt(tried, 70);
}
END_TEST

START_TEST(a_node_may_lack_a_trait_of_its_operator) {
    oc_model *model = parse_model(
        MODEL(13, g (float[1, 1, 4] x) => (a, b, c, d) {
        a = Cast <to = 11> (x)  b = Cast <to = 6> (x)
        c = MaxPool <kernel_shape = [2]> (x)  d, i = MaxPool <kernel_shape = [2]> (x)
    }));
    oc_error error = {0};
    assert_ok(oc_model_infer(model, &error), error);
    bool jumps = false;
    OC_FOR_NODES(node, oc_model_graph(model)) {
        ck_assert(oc_node_has(node, OC_JUMPS) == jumps);
        jumps = !jumps;
    }
    ck_assert(!oc_node_has(NULL, OC_JUMPS));
    oc_model_free(model);
}
END_TEST

static const struct {
    const char *op_type;
    int opset;
    oc_dtype dtype;
    bool exists;
} existences[] = {
    {"Gelu", 19, OC_UNDEFINED, false}, {"Gelu", 20, OC_UNDEFINED, true},
    {"Relu", 13, OC_INT32, false},     {"Relu", 14, OC_INT32, true},
    {"Where", 9, OC_FLOAT, true},      {"Where", 9, OC_BFLOAT16, false},
    {"Constant", 8, OC_INT64, false},  {"Constant", 9, OC_INT64, true},
    {"Not", 13, OC_BOOL, true},        {"Not", 13, OC_FLOAT, false},
    {"Upsample", 9, OC_FLOAT, true},   {"Upsample", 10, OC_FLOAT, false},
};

START_TEST(an_operator_exists_by_opset_and_type) {
    oc_model *model = parse_model(MODEL(13, g (float x) => (float x) {}));
    oc_graph *graph = oc_model_graph(model);
    for (size_t i = 0; i < OC_COUNT(existences); i++) {
        oc_graph_set_opset(graph, "", existences[i].opset);
        ck_assert_msg(oc_operator_exists(graph, existences[i].op_type, existences[i].dtype) ==
                          existences[i].exists,
                      "row %zu", i);
    }
    oc_model_free(model);
}
END_TEST

SUITE(every_operator_is_classified, elementwise_and_commutative_kernels_are_so,
      a_node_may_lack_a_trait_of_its_operator, an_operator_exists_by_opset_and_type)
