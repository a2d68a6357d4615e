/* Symbolic sizes: their normal forms, and their agreement with plain arithmetic. */
#include "base/integer.h"
#include "base/random.h"
#include "base/text.h"
#include "ir/dim.h"
#include "support.h"

#include <stdlib.h>

static oc_dim declare(void *table, const char *name) {
    return oc_is_identifier(name) || oc_same(name, "a b") ? oc_dim_symbol(table, name)
                                                          : oc_dim_unknown();
}

static oc_dim parse(oc_dim_table *table, const char *text) {
    return oc_dim_parse(text, declare, table);
}

START_TEST(sizes_have_a_normal_form) {
    static const char *const cases[][2] = {
        {"seq*batch", "batch*seq"},
        {"(a + 1)*(a - 1) + 1", "a*a"},
        {"batch*seq*48//(batch*12)", "4*seq"},
        {"(a*a - b*b)//(a + b)", "a - b"},
        {"6*a*b//(4*a*c)", "3*b//(2*c)"},
        {"(h + 2 - 3)//2 + 1", "(h + 1)//2"},
        {"(4*a + b + 9)//4", "a + (b + 1)//4 + 2"},
        {"(2*a + 1)//4", "a//2"},
        {"(h + 1)//2//2", "(h + 1)//4"},
        {"((h + 1)//2 + 1)//2", "(h + 3)//4"},
        {"-(-h//2)", "(h + 1)//2"},
        {"h//-2", "-((h + 1)//2)"},
        {"a % 4", "a - 4*(a//4)"},
        {"a*b % b", "0"},
        {"a//(b//2)", "a//(b//2)"},
        {"512 - s", "512 - s"},
        {"min(512, s)", "min(s, 512)"},
        {"max(min(512, s), s)", "s"},
        {"min(s, s + 1)", "s"},
        {"min(min(s, 512), 256)", "min(s, 256)"},
        {"min(a*b*c, 9223372036854775807)", "a*b*c"},
        {"max(s - min(s, 3), 0)", "s - min(s, 3)"},
        {"floor(h/2 - 1/2) + 1", "(h + 1)//2"},
        {"Max(1, ceiling(h/2))", "max((h + 1)//2, 1)"},
        {"s**2", "s*s"},
        {"a b", "a b"},
        {"(a b)*2", "2*(a b)"},
        {"-7//2 + -7 % 2", "-3"},
        {"h/2", "?"},
        {"a//0", "?"},
        {"a +", "?"},
        {"0*(", "?"},
        {"", "?"},
        {"sin(a)", "?"},
        {"9223372036854775807*a*2", "?"},
        {"(-9223372036854775807 - 1)//-1", "?"},
        {"(a + b + c + d)**9", "?"},
    };
    oc_arena arena = {0};
    oc_dim_table *table = oc_dim_table_new(&arena);
    for (size_t i = 0; i < OC_COUNT(cases); i++)
        ck_assert_str_eq(oc_dim_describe(&arena, parse(table, cases[i][0])), cases[i][1]);
    oc_arena_clear(&arena);
}
END_TEST

START_TEST(comparisons_hold_for_every_input) {
    static const struct {
        const char *a, *b;
        bool at_most, less;
    } cases[] = {
        {"s", "s + 1", true, true},       {"s", "2*s", true, false},
        {"min(a, b)", "a", true, false},  {"min(a, b)", "max(b, c) + 1", true, true},
        {"(s + 1)//2", "s", true, false}, {"s % 4", "4", true, true},
        {"0", "a % b", true, false},      {"s", "2147483648", true, true},
        {"a", "a*b", false, false},       {"1", "s", false, false},
        {"?", "?", false, false},
    };
    oc_arena arena = {0};
    oc_dim_table *table = oc_dim_table_new(&arena);
    for (size_t i = 0; i < OC_COUNT(cases); i++) {
        oc_dim a = parse(table, cases[i].a);
        oc_dim b = parse(table, cases[i].b);
        ck_assert_msg(oc_dim_at_most(a, b) == cases[i].at_most, "case %zu", i);
        ck_assert_msg(oc_dim_less(a, b) == cases[i].less, "case %zu", i);
        ck_assert_msg(oc_dim_differs(b, a) == cases[i].less, "case %zu", i);
        ck_assert(!oc_dim_equal(a, b));
    }
    oc_arena_clear(&arena);
}
END_TEST

START_TEST(anonymous_sizes_have_no_text) {
    oc_arena arena = {0};
    oc_dim_table *table = oc_dim_table_new(&arena);
    oc_dim size = oc_dim_anonymous(table, 7, oc_dim_unknown());
    ck_assert(oc_dim_equal(size, oc_dim_anonymous(table, 7, oc_dim_unknown())));
    ck_assert(!oc_dim_equal(size, oc_dim_anonymous(table, 8, oc_dim_unknown())));
    ck_assert_ptr_null(oc_dim_text(oc_dim_min(size, parse(table, "a"))));
    ck_assert(oc_dim_is(oc_dim_sub(size, size), 0));
    oc_arena_clear(&arena);
}
END_TEST

START_TEST(claims_are_declared_but_not_believed) {
    oc_arena arena = {0};
    oc_dim_table *table = oc_dim_table_new(&arena);
    oc_dim one = oc_dim_anonymous(table, 1, parse(table, "seq"));
    oc_dim other = oc_dim_anonymous(table, 2, parse(table, "seq"));
    oc_dim stated = oc_dim_anonymous(table, 3, oc_dim_of(4));
    ck_assert(!oc_dim_equal(one, other));
    ck_assert_str_eq(oc_dim_text(oc_dim_add(one, other)), "2*seq");
    ck_assert_str_eq(oc_dim_text(oc_dim_broadcast(one, other)), "seq");
    ck_assert(oc_dim_is_unknown(oc_dim_as_declared(oc_dim_sub(one, other))));
    ck_assert(!oc_dim_is_number(stated, NULL));
    ck_assert(oc_dim_is(oc_dim_as_declared(oc_dim_mul(stated, oc_dim_of(2))), 8));
    oc_arena_clear(&arena);
}
END_TEST

static oc_dim value_at(void *point, oc_dim symbol) {
    return oc_dim_of(((const int64_t *)point)[*oc_dim_text(symbol) - 'a']);
}

static int64_t evaluated(oc_dim dim, int64_t *point) {
    int64_t number = 0;
    ck_assert(oc_dim_is_number(oc_dim_substitute(dim, value_at, point), &number));
    return number;
}

static void assert_choices_hold(oc_dim x, oc_dim y) {
    oc_dim joint = oc_dim_broadcast(x, y);
    oc_dim copied = oc_dim_nonzero_or(x, y);
    bool holds = true;
    for (int64_t i = 0; i < 16; i++) {
        int64_t point[] = {i / 4, i % 4};
        int64_t m = evaluated(x, point);
        int64_t n = evaluated(y, point);
        holds &= evaluated(copied, point) == (m ? m : n);
        holds &= !oc_dim_at_most(x, y) || m <= n;
        if (m == n || m == 1 || n == 1)
            holds &= evaluated(joint, point) == (m == 1 ? n : m);
    }
    ck_assert(holds);
}

START_TEST(choices_hold_for_empty_tensors) {
    static const char *const plain[] = {"0",   "1",     "3",         "a",    "b",        "a*b",
                                        "2*a", "a + b", "min(a, 2)", "a//2", "max(a, 1)"};
    oc_arena arena = {0};
    oc_dim_table *table = oc_dim_table_new(&arena);
    oc_dim a = parse(table, "a");
    oc_dim b = parse(table, "b");
    oc_dim sizes[OC_COUNT(plain) + 3] = {oc_dim_nonzero_or(a, b),
                                         oc_dim_nonzero_or(a, oc_dim_of(1)),
                                         oc_dim_nonzero_or(b, oc_dim_of(3))};
    for (size_t i = 0; i < OC_COUNT(plain); i++)
        sizes[3 + i] = parse(table, plain[i]);
    for (size_t i = 0; i < OC_COUNT(sizes); i++)
        for (size_t j = 0; j < OC_COUNT(sizes); j++)
            assert_choices_hold(sizes[i], sizes[j]);

    oc_dim joint = oc_dim_broadcast(a, b);
    ck_assert(!oc_dim_equal(joint, oc_dim_max(a, b)));
    ck_assert(oc_dim_identical(oc_dim_broadcast(a, joint), joint));
    ck_assert(oc_dim_identical(oc_dim_broadcast(sizes[0], a), a));
    ck_assert(oc_dim_identical(oc_dim_nonzero_or(a, oc_dim_mul(a, b)), a));
    oc_arena_clear(&arena);
}
END_TEST

START_TEST(growth_ends_in_unknown) {
    oc_arena arena = {0};
    oc_dim_table *table = oc_dim_table_new(&arena);
    oc_dim size = parse(table, "a");
    oc_text nested = {&arena};
    for (int i = 0; i < 1000; i++) {
        size = oc_dim_floor_div(oc_dim_add(size, oc_dim_of(1)), parse(table, "b"));
        oc_text_add(&nested, "min(-(");
    }
    ck_assert(oc_dim_is_unknown(size));
    ck_assert(oc_dim_is_unknown(parse(table, oc_text_string(&nested))));
    oc_arena_clear(&arena);
}
END_TEST

enum { POINTS = 12, SYMBOLS = 3, ADD = 0, SUB, MUL, FLOOR, CEIL, MOD, MIN, MAX, OPERATIONS };

/* An expression with its value at each point, worked out in plain arithmetic. */
typedef struct {
    oc_dim dim;
    int64_t values[POINTS];
    bool is_undefined[POINTS];
} sample;

static bool compute(uint64_t operation, int64_t a, int64_t b, int64_t *value) {
    if (llabs(a) > INT32_MAX || llabs(b) > INT32_MAX ||
        (b == 0 && operation >= FLOOR && operation <= MOD))
        return false;
    int64_t down = b ? oc_floor_div(a, b) : 0;
    int64_t results[] = {a + b,        a - b,        a * b,       down, down + (down * b != a),
                         a - b * down, oc_min(a, b), oc_max(a, b)};
    *value = results[operation];
    return true;
}

static sample draw(oc_random *random, const sample *symbols, int depth) {
    static oc_dim (*const operations[])(oc_dim, oc_dim) = {
        oc_dim_add,      oc_dim_sub, oc_dim_mul, oc_dim_floor_div,
        oc_dim_ceil_div, oc_dim_mod, oc_dim_min, oc_dim_max};
    sample made = {oc_dim_of((int64_t)(oc_random_bits(random) % 12) - 3)};
    if (depth == 0 || oc_random_bits(random) % 5 == 0) {
        for (int i = 0; i < POINTS; i++)
            made.values[i] = made.dim.number;
        return oc_random_bits(random) % 5 < 2 ? made : symbols[oc_random_bits(random) % SYMBOLS];
    }
    uint64_t operation = oc_random_bits(random) % OPERATIONS;
    sample a = draw(random, symbols, depth - 1);
    sample b = draw(random, symbols, (int)(oc_random_bits(random) % (unsigned)depth));
    made.dim = operations[operation](a.dim, b.dim);
    for (int i = 0; i < POINTS; i++)
        made.is_undefined[i] = a.is_undefined[i] || b.is_undefined[i] ||
                               !compute(operation, a.values[i], b.values[i], &made.values[i]);
    return made;
}

static oc_dim value_of(void *values, oc_dim symbol) {
    return oc_dim_of(((int64_t *)values)[oc_dim_text(symbol)[0] - 'a']);
}

static void assert_evaluates(oc_dim dim, const sample *want, const sample *symbols) {
    for (int i = 0; i < POINTS; i++) {
        int64_t values[] = {symbols[0].values[i], symbols[1].values[i], symbols[2].values[i]};
        if (!want->is_undefined[i] &&
            !oc_dim_is(oc_dim_substitute(dim, value_of, values), want->values[i]))
            ck_abort_msg("%s is wrong at point %d", oc_dim_text(dim), i);
    }
}

static void assert_compares(const sample *a, const sample *b) {
    bool at_most = oc_dim_at_most(a->dim, b->dim);
    bool less = oc_dim_less(a->dim, b->dim);
    for (int i = 0; i < POINTS; i++)
        if (!a->is_undefined[i] && !b->is_undefined[i] && (at_most || less) &&
            a->values[i] + less > b->values[i])
            ck_abort_msg("%s can pass %s", oc_dim_text(a->dim), oc_dim_text(b->dim));
}

START_TEST(random_expressions_agree_with_arithmetic) {
    oc_arena arena = {0};
    oc_dim_table *table = oc_dim_table_new(&arena);
    oc_dim_table *other = oc_dim_table_new(&arena);
    oc_random random = {.seed = 1};
    sample symbols[] = {{parse(table, "a")}, {parse(table, "b")}, {parse(table, "c")}};
    int known = 0;
    for (int round = 0; round < 4000; round++) {
        for (int i = 0; i < SYMBOLS * POINTS; i++)
            symbols[i % SYMBOLS].values[i / SYMBOLS] =
                (int64_t)(oc_random_bits(&random) % (i < POINTS ? 3 : 40));
        sample a = draw(&random, symbols, 4);
        sample b = draw(&random, symbols, 2);
        if (oc_dim_is_unknown(a.dim))
            continue;
        known++;
        const char *text = oc_dim_describe(&arena, a.dim);
        assert_evaluates(a.dim, &a, symbols);
        assert_evaluates(parse(other, text), &a, symbols);
        ck_assert_str_eq(oc_dim_describe(&arena, oc_dim_import(other, a.dim)), text);
        assert_compares(&a, &b);
        assert_compares(&b, &a);
    }
    ck_assert_int_gt(known, 3400);
    oc_arena_clear(&arena);
}
END_TEST

SUITE(sizes_have_a_normal_form, comparisons_hold_for_every_input, anonymous_sizes_have_no_text,
      claims_are_declared_but_not_believed, choices_hold_for_empty_tensors, growth_ends_in_unknown,
      random_expressions_agree_with_arithmetic)
