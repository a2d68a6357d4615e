/* Shape arithmetic: what inference knows of integers that are computed from symbolic sizes. */
#include "cases.h"

/* The nodes compute `size` from `n` and `m`, and `expected` is a tensor type of that size. */
static void check_size(oc_arena *arena, const node_case *c) {
    assert_infers(
        oc_arena_format(arena,
                        "<ir_version: 10, opset_import: [\"\" : %d]> g (float[N,M] x) => (y) <%s> {"
                        "shape = Shape(x) n = Shape <end = 1> (x) m = Shape <start = 1> (x) "
                        "%s y = ConstantOfShape(size) }",
                        c->opset, c->operands, c->nodes),
        "y", c->expected);
}

#define K(value) "int64[1] k = {" #value "}"

CASES(arithmetic_is_followed, check_size, {18, "a = Add(n, m) size = Sub(a, n)", K(0), "float[M]"},
      {18, "a = Mul(n, k) size = Div(a, k)", K(-3), "float[N]"},
      {18, "a = Neg(n) size = Abs(a)", K(0), "float[N]"},
      {18, "a = Mul(n, k) size = Mod(a, k)", K(4), "float[0]"},
      {18, "a = Max(k, n, k) b = Add(n, m) size = Min(a, b)", K(-1), "float[N]"},
      {18, "a = Cast <to = 6> (m) size = Cast <to = 7> (a)", K(0), "float[M]"},
      {18, "a = ReduceSum(shape) size = Sub(a, m)", K(0), "float[N]"},
      {18, "a = ReduceProd(shape) b = Mul(n, m) size = Sub(a, b)", K(0), "float[0]"})

CASES(division_truncates, check_size,
      {18, "a = Neg(n) b = Div(a, k) c = Div(n, k) size = Add(b, c)", K(2), "float[0]"},
      {18, "a = Neg(n) b = Mod <fmod = 1> (a, k) c = Mod(n, k) size = Add(b, c)", K(2), "float[0]"},
      {18, "a = Sub(n, m) size = Div(a, k)", K(2), "float[?]"})

CASES(only_certain_conditions_choose, check_size,
      {18, "c = Equal(n, k) size = Where(c, n, m)", K(-1), "float[M]"},
      {18, "c = Equal(n, k) size = Where(c, n, m)", K(1), "float[?]"},
      {18, "c = GreaterOrEqual(n, k) size = Where(c, n, m)", K(0), "float[N]"},
      {18, "c = Greater(n, k) size = Where(c, n, m)", K(0), "float[?]"},
      {18, "a = Less(n, k) b = Less(n, m) c = And(a, b) d = Not(c) size = Where(d, n, m)", K(0),
       "float[N]"},
      {18, "c = Cast <to = 9> (n) size = Cast <to = 7> (c)", K(0), "float[?]"},
      {18, "a = Cast <to = 3> (n) size = Cast <to = 7> (a)", K(0), "float[?]"})

SUITE(arithmetic_is_followed, division_truncates, only_certain_conditions_choose)
