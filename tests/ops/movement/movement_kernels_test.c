/* What onnxruntime cannot judge of the operators that move data: the oldest and the newest
 * versions, extreme values, and errors. */
#include "support.h"

// clang-format off
START_TEST(first_versions) {
    assert_computes(MODEL(1, g () => (r, p, t, c, s) <
        float[2,2] x = {1, 2, 3, 4}, float twice = {2}, float axis = {1}, float[2] parts = {2, 0},
        float[4] want_r = {1, 2, 3, 4}, float[2,3] want_p = {9, 1, 2, 9, 3, 4},
        float[2,4] want_t = {1, 2, 1, 2, 3, 4, 3, 4}, float[2,4] want_c = {1, 2, 1, 2, 3, 4, 3, 4},
        float[2,2] want_s = {1, 2, 3, 4}> {
            r = Reshape<shape=[-1]>(x)
            p = Pad<paddings=[0, 1, 0, 0], value=9.0>(x)
            t = Tile(x, twice, axis)
            c = Concat(x, x)
            s, rest = Split(x, parts)
        }));
    assert_computes(MODEL(1, g () => (y) <
        float[1,1,1,2] x = {1, 3}, float[1,1,1,4] want_y = {1, 2, 3, 3}> {
            y = Upsample<mode="bilinear", height_scale=1.0, width_scale=2.0>(x)
        }));
}

START_TEST(constants_in_every_form) {
    assert_computes(MODEL(13, g () => (f, fs, i, is, s, ss) <
        float want_f = {1.5}, float[2] want_fs = {1, 2}, int64 want_i = {7},
        int64[1] want_is = {8}, string want_s = {"a"}, string[2] want_ss = {"b", ""}> {
            f = Constant<value_float=1.5>() fs = Constant<value_floats=[1.0, 2.0]>()
            i = Constant<value_int=7>() is = Constant<value_ints=[8]>()
            s = Constant<value_string="a">() ss = Constant<value_strings=["b", ""]>()
        }));
}

START_TEST(scalars_and_empty_tensors) {
    assert_computes(MODEL(21, g () => (t, e, p, n, r, k) <
        float x = {5}, int64[0] none = {}, float[0,3] empty = {}, int64[2] shape = {0, -1},
        int64[4] pads = {1, 0, 0, -1},
        float want_t = {5}, float want_e = {5}, float[1,2] want_p = {5, 5},
        int64[0,1] want_n = {}, float[0,3] want_r = {}, float want_k = {5}> {
            t = Transpose(x) e = Expand(x, none) p = Pad(empty, pads, x) n = NonZero(x)
            r = Reshape(empty, shape) k = Tile(x, none)
        }));
}

START_TEST(extreme_arguments) {
    assert_computes(MODEL(21, g () => (forward, back, lower, range) <
        int64[1,3] x = {1, 2, 3}, int64[1] one = {1}, int64[1] most = {9223372036854775807},
        int64[1] least = {-9223372036854775808}, int64 k = {9223372036854775807},
        int64 near = {9223372036854775804}, int64 two = {2},
        int64[1,1] want_forward = {1}, int64[1,1] want_back = {3},
        int64[1,3] want_lower = {1, 2, 3},
        int64[2] want_range = {9223372036854775804, 9223372036854775806}> {
            forward = Slice(x, least, most, one, most) back = Slice(x, most, least, one, least)
            lower = Trilu<upper=0>(x, k) range = Range(near, k, two)
        }));
}

START_TEST(pads_longer_than_the_axis) {
    assert_computes(MODEL(21, g () => (reflect, wrap) <
        int32[4] x = {1, 2, 3, 4}, int64[2] pads = {5, -1},
        int32[8] want_reflect = {2, 1, 2, 3, 2, 1, 2, 3},
        int32[8] want_wrap = {2, 3, 1, 2, 3, 1, 2, 3}> {
            reflect = Pad<mode="reflect">(x, pads) wrap = Pad<mode="wrap">(x, pads)
        }));
}

START_TEST(integer_means_are_exact_and_round_down) {
    assert_computes(MODEL(29, g () => (y) <
        int64[3] x = {9223372036854775807, -1, 4}, int32[3,1] at = {0, 0, 1},
        int64[3] updates = {9223372036854775807, 9223372036854775804, -2},
        int64[3] want_y = {9223372036854775806, -2, 4}> {
            y = ScatterND<reduction="mean">(x, at, updates)
        }));
}

START_TEST(a_roi_is_read_only_for_cropping) {
    assert_computes(MODEL(13, g () => (y) <
        float[2] x = {1, 2}, float[1] roi = {0}, float[1] scales = {2},
        float[4] want_y = {1, 1, 2, 2}> { y = Resize(x, roi, scales) }));
    assert_run_fails(MODEL(13, g () => (y) <
        float[2] x = {1, 2}, float[1] roi = {0}, float[1] scales = {2}> {
            y = Resize<coordinate_transformation_mode="tf_crop_and_resize">(x, roi, scales)
        }), "'roi' has 1 element, but needs 2");
}

START_TEST(a_resize_that_keeps_the_shape_changes_nothing) {
    assert_computes(MODEL(10, g () => (y) <
        float[3] x = {1, 2, 3}, float[1] scales = {1.2}, float[3] want_y = {1, 2, 3}> {
            y = Resize<mode="linear">(x, scales)
        }));
}

START_TEST(aligned_corners_meet_when_the_size_is_rounded) {
    assert_computes(MODEL(19, g () => (y) <
        float[4] x = {1, 2, 3, 4}, float[1] scales = {0.6}, float[2] want_y = {1, 4}> {
            y = Resize<mode="linear", coordinate_transformation_mode="align_corners">(x, , scales)
        }));
}

START_TEST(sequences) {
    assert_computes(MODEL(21, g () => (joined, stacked, last, length) <
        string[5] x = {"a", "b", "c", "d", "e"}, string[1] z = {"z"}, int64 two = {2},
        int64 back = {-1}, int64 front = {0},
        string[4] want_joined = {"c", "d", "z", "e"}, string[1,2] want_stacked = {"z", "z"},
        string[1] want_last = {"e"}, int64 want_length = {3}> {
            parts = SplitToSequence(x, two)
            longer = SequenceInsert(parts, z, back)
            shorter = SequenceErase(longer, front)
            joined = ConcatFromSequence<axis=0>(shorter)
            last = SequenceAt(shorter, back)
            length = SequenceLength(shorter)
            pair = SequenceConstruct(z, z)
            stacked = ConcatFromSequence<axis=-1, new_axis=1>(pair)
        }));
}

START_TEST(optionals) {
    assert_computes(MODEL(21, g () => (has, plain, absent, y) <
        float[1] x = {3}, bool want_has = {1}, bool want_plain = {1}, bool want_absent = {0},
        float[1] want_y = {3}> {
            held = Optional(x) same = Identity(held)
            has = OptionalHasElement(same) plain = OptionalHasElement(x)
            absent = OptionalHasElement() y = OptionalGetElement(same)
        }));
}

#define GIVEN(...)                                                                                 \
    "<ir_version: 10, opset_import: [\"\" : 24]> g () => (y) <float[1,2] x = {1, 2},"              \
    " float[1,1] u = {9}, int64[1,1] beyond = {2}, int64 before = {-3}, int64[1] three = {3},"     \
    " int64[2] huge = {4611686018427387904, 4611686018427387904}, bool[3] last = {0, 0, 1},"       \
    " int64[4] pads = {0, -2, 0, 1}> {" #__VA_ARGS__ "}"

START_TEST(bad_data_is_an_error) {
    static const char *const examples[][2] = {
        {GIVEN(y = Gather<axis=1>(x, before)), "the index -3 is out of range for the size 2"},
        {GIVEN(y = GatherElements<axis=1>(x, beyond)), "the index 2 is out of range"},
        {GIVEN(y = GatherND(x, beyond)), "the index 2 is out of range"},
        {GIVEN(y = ScatterElements<axis=1>(x, beyond, u)), "the index 2 is out of range"},
        {GIVEN(y = ScatterND(x, beyond, x)), "the index 2 is out of range"},
        {GIVEN(y = TensorScatter<axis=1>(x, u, three)), "the write index 3 is out of range"},
        {GIVEN(y = Compress(x, last)), "the index 2 is out of range"},
        {GIVEN(y = ReverseSequence<batch_axis=0, time_axis=1>(x, three)), "the length 3"},
        {GIVEN(y = Pad<mode="edge">(x, pads)), "can only be padded with a constant"},
        {GIVEN(y = Reshape(x, huge)), "the numbers of elements differ"},
        {GIVEN(y = Expand(u, huge)), "too many elements"},
        {GIVEN(y = Tile(x, huge)), "too large"},
        {GIVEN(s = SequenceConstruct(x) y = SequenceAt(s, before)), "out of range"},
        {GIVEN(s = SequenceEmpty() y = SequenceErase(s)), "out of range"},
        {GIVEN(s = SequenceEmpty() y = ConcatFromSequence<axis=0>(s)), "the sequence is empty"},
        {GIVEN(s = SequenceConstruct(x, u) y = ConcatFromSequence<axis=0>(s)), "must agree"},
        {GIVEN(s = SequenceConstruct(x) y = SequenceInsert(s, three)), "cannot hold int64"},
    };
    for (size_t i = 0; i < OC_COUNT(examples); i++)
        assert_run_fails(examples[i][0], examples[i][1]);
}
// clang-format on

SUITE(first_versions, constants_in_every_form, scalars_and_empty_tensors, extreme_arguments,
      pads_longer_than_the_axis, integer_means_are_exact_and_round_down,
      a_roi_is_read_only_for_cropping, a_resize_that_keeps_the_shape_changes_nothing,
      aligned_corners_meet_when_the_size_is_rounded, sequences, optionals, bad_data_is_an_error)
