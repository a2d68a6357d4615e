#include "support.h"

#define GRAPH(rest)                                                                                \
    "<ir_version: 10, opset_import: [\"\" : 19]> g (float[N,2,4] x) => (float[?,?,?] y)" rest
#define SCALED(attrs, scales)                                                                      \
    GRAPH("<float[3] s = {" scales "}> { y = Resize " attrs " (x, \"\", s) }")
#define FLOORED "<coordinate_transformation_mode = \"asymmetric\", nearest_mode = \"floor\">"

static const char pass[] = "ResizeToGathers";
static const char keeping_repeats[] = "ResizeToGathers:keep_repeats=true";

START_TEST(gathers_at_resized_positions) {
    assert_rewrites(pass, SCALED("<nearest_mode = \"ceil\">", "1, 1, 1.75"),
                    GRAPH("<int32[4] p = {0, 1, 2, 3}, float[1] s = {1.75}> {"
                          "i = Resize <nearest_mode = \"ceil\"> (p, \"\", s)"
                          "y = Gather <axis = 2> (x, i) }"));
}
END_TEST

START_TEST(takes_sizes_axis_by_axis) {
    assert_rewrites(
        pass,
        MODEL(13, g (float[2,3] x) => (float[?,?] y) <int64[2] s = {5, 2}> {
        y = Resize(x, "", "", s) }),
                                 MODEL(13, g (float[2,3] x) => (float[?,?] y)
        <int32[2] p = {0, 1}, int64[1] h = {5}, int32[3] q = {0, 1, 2}, int64[1] w = {2}> {
        i = Resize(p, "", "", h) r = Gather <axis = 0> (x, i)
        j = Resize(q, "", "", w) y = Gather <axis = 1> (r, j) }));
}
END_TEST

START_TEST(keeps_only_repeated_pixels_on_request) {
    assert_leaves_alone(keeping_repeats, SCALED(FLOORED, "1, 1, 3"));
    assert_rewrites(keeping_repeats, SCALED(FLOORED, "1, 2, 1"),
                    GRAPH("<int32[2] p = {0, 1}, float[1] s = {2}> {"
                          "i = Resize " FLOORED " (p, \"\", s) y = Gather <axis = 1> (x, i) }"));
}
END_TEST

START_TEST(leaves_what_no_table_describes) {
    assert_leaves_alone(pass, SCALED("", "2, 1, 1"));
    assert_leaves_alone(pass, SCALED(FLOORED, "1, 2, 1.2"));
    assert_leaves_alone(pass, SCALED("<mode = \"linear\">", "1, 1, 2"));
    assert_leaves_alone(pass, SCALED("<axes = [0, 2, 1]>", "1, 1, 2"));
    assert_leaves_alone(
        pass, MODEL(13, g (float[2] x, float[1] s) => (float[?] y) {
        y = Resize(x, "", s) }));
}
END_TEST

SUITE(gathers_at_resized_positions, takes_sizes_axis_by_axis, keeps_only_repeated_pixels_on_request,
      leaves_what_no_table_describes)
