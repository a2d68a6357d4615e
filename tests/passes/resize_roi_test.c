#include "support.h"

#define RESIZE(roi_declaration, roi)                                                               \
    "<ir_version: 8, opset_import: [\"\" : 13]> g (float[1,1,2,2] x) => (float[1,1,3,3] y)"        \
    "<" roi_declaration "int64[4] sizes = {1, 1, 3, 3}> { y = Resize <mode = \"linear\","          \
    "coordinate_transformation_mode = \"align_corners\"> (x, " roi ", \"\", sizes) }"

static const char omitted[] = RESIZE("", "\"\"");
static const char empty[] = RESIZE("float[0] roi = {}, ", "roi");
static const char zero[] = RESIZE("float[1] roi = {0}, ", "roi");

START_TEST(fills_the_roi_and_nothing_else) {
    assert_rewrites("FillEmptyRoI", omitted, empty);
    assert_rewrites("FillEmptyRoI:roi=zero", omitted, zero);
    assert_rewrites("FillEmptyRoI:roi=zero", empty, zero);
    assert_leaves_alone("FillEmptyRoI", zero);
}
END_TEST

START_TEST(empties_it_again) {
    assert_rewrites("EmptyFilledRoI", empty, omitted);
    assert_rewrites("EmptyFilledRoI", zero, omitted);
}
END_TEST

START_TEST(leaves_a_roi_that_is_read_or_required) {
    assert_leaves_alone(
        "EmptyFilledRoI",
        MODEL(13, g (float[4] x) => (float[3] y)
        <float[2] roi = {0.25, 0.75}, int64[1] sizes = {3}> {
        y = Resize <coordinate_transformation_mode = "tf_crop_and_resize"> (x, roi, "", sizes) }));
    assert_leaves_alone(
        "EmptyFilledRoI",
        MODEL(11, g (float[2] x) => (float[4] y)
        <float[0] roi = {}, float[1] scales = {2}> { y = Resize(x, roi, scales) }));
}
END_TEST

START_TEST(leaves_the_resize_that_has_no_roi) {
    assert_leaves_alone("FillEmptyRoI:roi=zero",
                        MODEL(10, g (float[2] x) => (float[4] y)
        <float[1] scales = {2}> { y = Resize(x, scales) }));
}
END_TEST

SUITE(fills_the_roi_and_nothing_else, empties_it_again, leaves_a_roi_that_is_read_or_required,
      leaves_the_resize_that_has_no_roi)
