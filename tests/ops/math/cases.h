/* Tables of cases, each a node or a few that compute `y`. */
#ifndef OC_TESTS_OPS_MATH_CASES_H
#define OC_TESTS_OPS_MATH_CASES_H

#include "base/arena.h"
#include "support.h"

typedef struct {
    int opset;
    const char *nodes, *operands, *expected;
} node_case;

/* The operands are initializers, and `expected` is one more, named want_y. */
static inline void check_result(oc_arena *arena, const node_case *c) {
    assert_computes(oc_arena_format(
        arena, "<ir_version: 10, opset_import: [\"\" : %d]> g () => (y) <%s, %s> { %s }", c->opset,
        c->operands, c->expected, c->nodes));
}

/* The operands are initializers, and `expected` is part of the message. */
static inline void check_refusal(oc_arena *arena, const node_case *c) {
    assert_run_fails(
        oc_arena_format(arena,
                        "<ir_version: 10, opset_import: [\"\" : %d]> g () => (y) <%s> { %s }",
                        c->opset, c->operands, c->nodes),
        c->expected);
}

/* The operands are inputs, and `expected` is a type. */
static inline void check_type(oc_arena *arena, const node_case *c) {
    assert_infers(
        oc_arena_format(arena, "<ir_version: 10, opset_import: [\"\" : %d]> g (%s) => (y) { %s }",
                        c->opset, c->operands, c->nodes),
        "y", c->expected);
}

#define CASES(name, check, ...)                                                                    \
    START_TEST(name) {                                                                             \
        static const node_case cases[] = {__VA_ARGS__};                                            \
        oc_arena arena = {0};                                                                      \
        for (size_t i = 0; i < OC_COUNT(cases); i++)                                               \
            check(&arena, &cases[i]);                                                              \
        oc_arena_clear(&arena);                                                                    \
    }

#endif
