#include "cases.h"

#define PASS "FuseDepthToSpace"
#define IMAGE "(float[1,12,4,5] x) => (float[1,3,8,10] y)"
#define SHUFFLE(split, perm, joined)                                                               \
    "<int64[6] a = {" split "}, int64[4] b = {" joined                                             \
    "}> { s = Reshape(x, a) t = Transpose <perm = [" perm "]> (s) y = Reshape(t, b) }"
#define DCR "0, 3, 4, 1, 5, 2"
#define CRD "0, 1, 4, 2, 5, 3"

START_TEST(finds_both_orders) {
    REWRITES(13, IMAGE, SHUFFLE("1, 2, 2, 3, 4, 5", DCR, "1, 3, 8, 10"),
             "{ y = DepthToSpace <blocksize = 2> (x) }");
    REWRITES(13, IMAGE, SHUFFLE("1, 3, 2, 2, 4, 5", CRD, "1, 3, 8, 10"),
             "{ y = DepthToSpace <blocksize = 2, mode = \"CRD\"> (x) }");
}
END_TEST

START_TEST(allows_any_batch_size) {
    REWRITES(13, "(float[N,12,4,5] x) => (float[N,3,8,10] y)",
             SHUFFLE("0, 2, 2, 3, 4, 5", DCR, "-1, 3, 8, 10"),
             "{ y = DepthToSpace <blocksize = 2> (x) }");
}
END_TEST

START_TEST(knows_one_order_before_opset_11) {
    REWRITES(10, IMAGE, SHUFFLE("1, 2, 2, 3, 4, 5", DCR, "1, 3, 8, 10"),
             "{ y = DepthToSpace <blocksize = 2> (x) }");
    LEAVES(10, IMAGE, SHUFFLE("1, 3, 2, 2, 4, 5", CRD, "1, 3, 8, 10"));
}
END_TEST

START_TEST(leaves_another_permutation) {
    LEAVES(13, IMAGE, SHUFFLE("1, 3, 2, 2, 4, 5", "0, 1, 4, 3, 5, 2", "1, 3, 8, 10"));
}
END_TEST

START_TEST(leaves_other_shapes) {
    LEAVES(13, IMAGE, SHUFFLE("1, 3, 2, 2, 5, 4", CRD, "1, 3, 8, 10"));
    LEAVES(13, "(float[1,12,4,5] x) => (float[1,3,10,8] y)",
           SHUFFLE("1, 3, 2, 2, 4, 5", CRD, "1, 3, 10, 8"));
    LEAVES(13, "(float[1,12,4,5] x) => (float[1,2,8,15] y)",
           SHUFFLE("1, 2, 2, 3, 4, 5", CRD, "1, 2, 8, 15"));
}
END_TEST

START_TEST(leaves_integers_and_a_shared_transpose) {
    LEAVES(13, "(int32[1,12,4,5] x) => (int32[1,3,8,10] y)",
           SHUFFLE("1, 2, 2, 3, 4, 5", DCR, "1, 3, 8, 10"));
    LEAVES(13, "(float[1,12,4,5] x) => (float[1,3,4,2,5,2] t, float[1,3,8,10] y)",
           SHUFFLE("1, 2, 2, 3, 4, 5", DCR, "1, 3, 8, 10"));
}
END_TEST

SUITE(finds_both_orders, allows_any_batch_size, knows_one_order_before_opset_11,
      leaves_another_permutation, leaves_other_shapes, leaves_integers_and_a_shared_transpose)
