#include "support.h"

#define GRAPH(rest)                                                                                \
    "<ir_version: 10, opset_import: [\"\" : 19]> g (float[2,3] x) => (float[?,?] y)" rest
#define SCALED(attrs, count, scales)                                                               \
    GRAPH("<float[" #count "] s = {" scales "}> { y = Resize " attrs " (x, \"\", s) }")
#define SIZED(attrs, count, sizes)                                                                 \
    GRAPH("<int64[" #count "] s = {" sizes "}> { y = Resize " attrs " (x, \"\", \"\", s) }")
#define FLOORED "<coordinate_transformation_mode = \"asymmetric\", nearest_mode = \"floor\">"

static const char pass[] = "NormalizeResize";
static const char to_scales[] = "NormalizeResize:sizes=scales";
static const char to_asymmetric[] = "NormalizeResize:nearest=asymmetric";

START_TEST(lists_every_axis) {
    assert_rewrites(pass, SCALED("<axes = [-1]>", 1, "1.5"), SCALED("", 2, "1, 1.5"));
    assert_rewrites(pass, SIZED("<axes = [1, 0]>", 2, "4, 5"), SIZED("", 2, "5, 4"));
    assert_leaves_alone(pass,
                        SIZED("<axes = [1], keep_aspect_ratio_policy = \"not_larger\">", 1, "6"));
    assert_leaves_alone(pass, SIZED("", 2, "4, 6"));
}
END_TEST

START_TEST(gives_scales_only_where_they_are_exact) {
    assert_rewrites(to_scales, SIZED("<mode = \"linear\">", 2, "3, 6"),
                    SCALED("<mode = \"linear\">", 2, "1.5, 2"));
    assert_leaves_alone(to_scales, SIZED("", 2, "2, 4"));
}
END_TEST

START_TEST(finds_scales_in_computed_sizes) {
    assert_rewrites(to_scales,
                    MODEL(13, g (float[N,W] x) => (float[?,?] y) <int64[2] k = {1, 3}> { s = Shape(x) n = Mul(s, k) y = Resize(x, "", "", n) }),
                                                         MODEL(13, g (float[N,W] x) => (float[?,?] y) <float[2] k = {1, 3}> { y = Resize(x, "", k) }));
}
END_TEST

START_TEST(rounds_down_where_elements_are_repeated) {
    assert_rewrites(to_asymmetric, SCALED("", 2, "2, 3"), SCALED(FLOORED, 2, "2, 3"));
    assert_rewrites(to_asymmetric, SIZED("", 2, "2, 12"), SIZED(FLOORED, 2, "2, 12"));
    assert_rewrites(to_asymmetric,
                    SCALED("<coordinate_transformation_mode = \"asymmetric\">", 2, "1, 2"),
                    SCALED(FLOORED, 2, "1, 2"));
}
END_TEST

START_TEST(keeps_modes_that_pick_other_elements) {
    assert_leaves_alone(to_asymmetric, SCALED("", 2, "1.5, 2"));
    assert_leaves_alone(to_asymmetric, SCALED("<nearest_mode = \"floor\">", 2, "2, 2"));
    assert_leaves_alone(to_asymmetric, SCALED("<mode = \"linear\">", 2, "2, 2"));
    assert_leaves_alone(to_asymmetric,
                        SCALED("<coordinate_transformation_mode = \"asymmetric\">", 2, "1, 3"));
    assert_leaves_alone(to_asymmetric,
                        SCALED("<coordinate_transformation_mode = \"align_corners\">", 2, "3, 3"));
}
END_TEST

SUITE(lists_every_axis, gives_scales_only_where_they_are_exact, finds_scales_in_computed_sizes,
      rounds_down_where_elements_are_repeated, keeps_modes_that_pick_other_elements)
