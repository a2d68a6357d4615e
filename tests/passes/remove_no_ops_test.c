#include "cases.h"

#define PASS "RemoveNoOps"
#define UNARY "(float[N,3] x) => (float[N,3] y)"
/* `nodes` make `t` of `x`, and do nothing. */
#define VANISHES(opset, constants, nodes)                                                          \
    REWRITES(opset, UNARY, constants "{" nodes " y = Sin(t) }", "{ y = Sin(x) }")

START_TEST(removes_neutral_arithmetic) {
    VANISHES(13, "<float k = {0}>", "a = Add(k, x) b = Add(a, k) t = Sub(b, k)");
    VANISHES(13, "<float[3] k = {1, 1, 1}>", "a = Mul(k, x) b = Div(a, k) t = Pow(b, k)");
    VANISHES(13, "<float low = {-inf}, float high = {inf}>", "a = Max(x, low) t = Min(high, a)");
    REWRITES(13, "(bool[2] x) => (bool[2] y)",
             "<bool on = {1}, bool off = {0}> { a = And(x, on) b = Or(off, a) y = Not(b) }",
             "{ y = Not(x) }");
}
END_TEST

START_TEST(leaves_arithmetic_that_is_nearly_neutral) {
    LEAVES(13, UNARY, "<float k = {0}> { y = Sub(k, x) }");
    LEAVES(13, UNARY, "<float k = {1}> { a = Div(k, x) y = Pow(k, a) }");
    LEAVES(13, UNARY, "<float k = {1.0000001}, float e = {1e-30}> { a = Mul(x, k) y = Add(a, e) }");
    LEAVES(13, UNARY, "<float[3] k = {1, 1, 2}> { y = Mul(x, k) }");
    LEAVES(13, UNARY, "<float k = {inf}> { y = Max(x, k) }");
    LEAVES(13, "(float[3] x, float k) => (float[3] y)", "<float k = {1}> { y = Mul(x, k) }");
}
END_TEST

START_TEST(leaves_what_broadcasts) {
    LEAVES(13, "(float[3] x) => (float[1,3] y)", "<float[1,1] k = {0}> { y = Add(x, k) }");
    LEAVES(13, "(float[1] x) => (float[2] y)", "<float[2] k = {1, 1}> { y = Mul(x, k) }");
    LEAVES(13, "(float[N] x) => (float[2] y)", "<float[2] k = {1, 1}> { y = Mul(x, k) }");
    LEAVES(13, "(float[3] x) => (float[1,3] y)", "<int64[2] s = {1, 1}> { y = Expand(x, s) }");
    LEAVES(13, "(float[N] x) => (float[2] y)", "<int64[1] s = {2}> { y = Expand(x, s) }");
    LEAVES(13, "(float[1] x, float[3] z) => (float[3] y)", "<bool c = {1}> { y = Where(c, x, z) }");
}
END_TEST

START_TEST(removes_movement_that_moves_nothing) {
    VANISHES(13, "<int64[2] s = {0, 3}>", "a = Reshape(x, s) t = Flatten(a)");
    VANISHES(13, "<int64[2] s = {1, 1}>", "a = Expand(x, s) t = Tile(a, s)");
    VANISHES(13, "", "t = Transpose <perm = [0, 1]> (x)");
    VANISHES(13, "<int64[4] p = {0, 0, 0, 0}>", "t = Pad(x, p)");
    VANISHES(10, "", "t = Pad <pads = [0, 0, 0, 0]> (x)");
    VANISHES(13, "<int64[3] i = {0, 1, 2}>", "t = Gather <axis = 1> (x, i)");
    VANISHES(13, "", "a = Concat <axis = 0> (x) b = Split(a) c = Sum(b) t = Max(c)");
    VANISHES(13, "<bool c = {0}, float k = {7}>", "t = Where(c, k, x)");
}
END_TEST

START_TEST(leaves_movement_that_only_keeps_the_shape) {
    LEAVES(13, "(float[3,3] x) => (float[3,3] y)", "{ y = Transpose(x) }");
    LEAVES(13, UNARY, "<int64[4] p = {0, 1, 0, -1}> { y = Pad(x, p) }");
    LEAVES(13, UNARY, "<int64[3] i = {0, 2, 1}> { y = Gather <axis = 1> (x, i) }");
    LEAVES(13, "(float[?,?] x, int64[2] s) => (float[?,?] y)", "{ y = Reshape(x, s) }");
}
END_TEST

START_TEST(removes_only_a_slice_of_everything) {
    VANISHES(13, "<int64[2] s = {0, -3}, int64[2] e = {9223372036854775807, 5}>",
             "t = Slice(x, s, e)");
    LEAVES(13, "(float[3] x) => (float[3] y)",
           "<int64[1] s = {-1}, int64[1] e = {-9}, int64[1] a = {0}> { y = Slice(x, s, e, a, s) }");
    LEAVES(13, "(float[N] x) => (float[?] y)",
           "<int64[1] s = {-3}, int64[1] e = {9223372036854775807}> { y = Slice(x, s, e) }");
    LEAVES(13, "(float[N] x) => (float[?] y)",
           "<int64[1] s = {0}, int64[1] e = {9223372036854775807}, int64[1] k = {3}> { y = "
           "Slice(x, s, e, s, k) }");
    LEAVES(13, "(float[N] x) => (float[?] y)",
           "<int64[1] s = {0}, int64[1] e = {1000}> { y = Slice(x, s, e) }");
}
END_TEST

START_TEST(drops_empty_parts_of_a_concat) {
    REWRITES(13, "(float[2] x, float[0] e, float[N] z) => (float[?] y)",
             "{ y = Concat <axis = 0> (e, x, e, z) }", "{ y = Concat <axis = 0> (x, z) }");
    LEAVES(13, "(float[0,2] x, float[0,3] z) => (float[0,5] y)",
           "{ y = Concat <axis = 1> (x, z) }");
}
END_TEST

START_TEST(removes_a_cast_to_the_same_type) {
    VANISHES(15, "", "a = Cast <to = 1> (x) t = CastLike(a, x)");
    REWRITES(15, "(float[2] x, double k) => (double[2] y)", "{ y = CastLike(x, k) }",
             "{ y = Cast <to = 11> (x) }");
    LEAVES(13, UNARY, "{ a = Cast <to = 10> (x) y = Cast <to = 1> (a) }");
}
END_TEST

START_TEST(removes_dropout_unless_it_may_train_or_its_mask_is_read) {
    VANISHES(13, "<float r = {0.5}, bool off = {0}>",
             "a, unused = Dropout(x) t = Dropout(a, r, off)");
    LEAVES(13, UNARY, "<float r = {0.5}, bool on = {1}> { y = Dropout(x, r, on) }");
    LEAVES(13, "(float[2] x, bool on) => (float[2] y)",
           "<float r = {0.5}> { y = Dropout(x, r, on) }");
    LEAVES(13, "(float[2] x) => (float[2] y, bool[2] mask)", "{ y, mask = Dropout(x) }");
}
END_TEST

START_TEST(removes_what_is_applied_twice) {
    VANISHES(13, "", "a = Neg(x) t = Neg(a)");
    REWRITES(13, UNARY, "{ a = Relu(x) b = Relu(a) y = Neg(b) }", "{ a = Relu(x) y = Neg(a) }");
    LEAVES(13, UNARY, "{ a = Tanh(x) y = Tanh(a) }");
}
END_TEST

START_TEST(keeps_the_name_of_an_output) {
    REWRITES(13, UNARY, "<float k = {1}> { y = Mul(x, k) }", "{ y = Identity(x) }");
}
END_TEST

START_TEST(works_in_subgraphs) {
    REWRITES(13, "(float[2] x, bool c) => (float[2] y)",
             "<float k = {1}> {" BRANCHES("float[2]", "{ a = Mul(x, k) p = Neg(a) }",
                                          "{ q = Div(x, k) }") "}",
             "{" BRANCHES("float[2]", "{ p = Neg(x) }", "{ q = Identity(x) }") "}");
}
END_TEST

SUITE(removes_neutral_arithmetic, leaves_arithmetic_that_is_nearly_neutral, leaves_what_broadcasts,
      removes_movement_that_moves_nothing, leaves_movement_that_only_keeps_the_shape,
      removes_only_a_slice_of_everything, drops_empty_parts_of_a_concat,
      removes_a_cast_to_the_same_type, removes_dropout_unless_it_may_train_or_its_mask_is_read,
      removes_what_is_applied_twice, keeps_the_name_of_an_output, works_in_subgraphs)
