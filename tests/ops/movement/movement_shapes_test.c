/* The shape rules of the operators that move data, on symbolic sizes. */
#include "support.h"

#include "ir/dim.h"

/* A model with the input x = float[a,b,6], its sizes as the scalars `a` and `b` and as the lists
 * `la` and `lb`, and some small lists. */
#define GIVEN_X(...)                                                                               \
    "<ir_version: 10, opset_import: [\"\" : 21]>"                                                  \
    "g (float[a,b,6] x, int64[3] three, int64[n] some, float[a,b] m,"                              \
    " int64[4000000000] vast) => (y)"                                                              \
    "<int64 s0 = {0}, int64 s1 = {1}, int64 s2 = {2}, int64[1] zero = {0}, int64[1] one = {1},"    \
    " int64[1] two = {2}, int64[1] minus = {-1}, int64[1] far = {2147483647},"                     \
    " int64[1] never = {-9223372036854775807}> {"                                                  \
    " shape = Shape(x) a = Gather(shape, s0) b = Gather(shape, s1)"                                \
    " la = Unsqueeze(a, zero) lb = Unsqueeze(b, zero) " #__VA_ARGS__ "}"

typedef struct {
    const char *model, *expected;
} example;

static void check_types(const example *examples, size_t count) {
    for (size_t i = 0; i < count; i++)
        assert_infers(examples[i].model, "y", examples[i].expected);
}

// clang-format off
START_TEST(reshaping_follows_sizes) {
    static const example examples[] = {
        {GIVEN_X(t = Concat<axis=0>(la, minus) y = Reshape(x, t)), "float[a,6*b]"},
        {GIVEN_X(t = Concat<axis=0>(zero, lb, two, minus) y = Reshape(x, t)), "float[a,b,2,3]"},
        {GIVEN_X(y = Reshape(x, three)), "float[?,?,?]"},
        {GIVEN_X(y = Reshape(x, vast)), "float[]"},
        {GIVEN_X(u = Reshape(x, three) y = Reshape(u, shape)), "float[a,b,6]"},
        {GIVEN_X(u = Reshape(x, some) y = Reshape<allowzero=1>(u, shape)), "float[a,b,6]"},
        {GIVEN_X(y = Flatten<axis=-1>(x)), "float[a*b,6]"},
        {GIVEN_X(u = Unsqueeze(x, minus) y = Squeeze(u, minus)), "float[a,b,6]"},
        {GIVEN_X(y = Transpose(x)), "float[6,b,a]"},
        {GIVEN_X(y = Tile(x, shape)), "float[a*a,b*b,36]"},
        {GIVEN_X(u = Unsqueeze(m, minus) y = Expand(u, shape)), "float[a,b,6]"},
        {GIVEN_X(y = ConstantOfShape(shape)), "float[a,b,6]"},
        {GIVEN_X(s = Size(x) y = Range(s0, s, s1)), "int64[6*a*b]"},
        {GIVEN_X(y = Range(s0, b, s2)), "int64[(b + 1)//2]"},
    };
    check_types(examples, OC_COUNT(examples));
}

START_TEST(cutting_and_joining_follow_sizes) {
    static const example examples[] = {
        {GIVEN_X(y = Slice(x, zero, far, one)), "float[a,b,6]"},
        {GIVEN_X(y = Slice(x, zero, lb, one)), "float[a,b,6]"},
        {GIVEN_X(y = Slice(x, minus, never, one, minus)), "float[a,b,6]"},
        {GIVEN_X(y = Slice(x, zero, far, one, two)), "float[a,(b + 1)//2,6]"},
        {GIVEN_X(j = Concat<axis=1>(x, x) y = Slice(j, lb, far, one)), "float[a,b,6]"},
        {GIVEN_X(y = Slice(x, some, some, one)), "float[a,?,6]"},
        {GIVEN_X(j = Concat<axis=1>(x, x) y, z = Split<axis=1, num_outputs=2>(j)), "float[a,b,6]"},
        {GIVEN_X(p = Concat<axis=0>(la, two) y = Pad(x, p, , minus)), "float[a,b,a + 8]"},
        {GIVEN_X(y = Gather<axis=1>(x, some)), "float[a,n,6]"},
        {GIVEN_X(y = NonZero(x)), "int64[3,?]"},
        {GIVEN_X(s = SplitToSequence<axis=2>(x, s2) y = SequenceAt(s, s0)), "float[a,b,2]"},
        {GIVEN_X(s = Constant<value_floats=[2.0, 0.5, 1.5]>() y = Resize(x, , s)),
         "float[2*a,b//2,9]"},
        {GIVEN_X(s = Constant<value_floats=[1.0, 0.7, 1.0]>() y = Resize(x, , s)), "float[a,?,6]"},
        {GIVEN_X(t = Concat<axis=0>(lb, la, two) y = Resize(x, , , t)), "float[b,a,2]"},
    };
    check_types(examples, OC_COUNT(examples));
}

/* Cropping gives b - 2, which is a size although the expression can be negative. */
START_TEST(a_tensors_size_is_not_negative) {
#define CROPPED(...)                                                                               \
    GIVEN_X(p = Concat<axis=0>(minus, minus) c = Pad(x, p, , one) s = Shape(c) __VA_ARGS__)
    static const example examples[] = {
        {CROPPED(y = Slice(c, zero, far, one)), "float[a,b - 2,6]"},
        {CROPPED(e = Gather(s, one) y = Slice(x, zero, e, one)), "float[a,b - 2,6]"},
        {CROPPED(e = Gather(s, s1) y = Range(s0, e, s1)), "int64[b - 2]"},
        {CROPPED(u = Reshape(c, some) y = Reshape<allowzero=1>(u, s)), "float[a,b - 2,6]"},
    };
    check_types(examples, OC_COUNT(examples));
}

START_TEST(impossible_nodes_are_refused) {
    static const example examples[] = {
        {GIVEN_X(t = Concat<axis=0>(minus, minus) y = Reshape(x, t)), "only one size may be -1"},
        {GIVEN_X(y = Reshape(shape, two)), "the numbers of elements differ"},
        {GIVEN_X(y = Squeeze(x, two)), "axis 2 has the size 6"},
        {GIVEN_X(y = Transpose<perm=[0, 1, 1]>(x)), "axis 1 is listed twice"},
        {GIVEN_X(y = Transpose<perm=[0, 1]>(x)), "'perm' has 2 elements, but needs 3"},
        {GIVEN_X(y = Concat<axis=0>(x, m)), "rank 3 and 2"},
        {GIVEN_X(y = Expand(x, minus)), "negative size -1"},
        {GIVEN_X(y = Slice(x, zero, one, one, zero)), "a step is 0"},
        {GIVEN_X(t = Concat<axis=0>(two, two) y, z = Split<axis=2>(x, t)), "do not add up"},
        {GIVEN_X(y = Pad(x, two)), "'pads' has 1 element, but needs 6"},
        {GIVEN_X(y = Range(s0, a, s0)), "never ends"},
        {GIVEN_X(y = Resize(x)), "neither 'scales' nor 'sizes'"},
        {GIVEN_X(y = GatherND(m, three)), "3 coordinates"},
        {GIVEN_X(y = Constant<value_int=1, value_float=1.0>()), "it has both"},
    };
    for (size_t i = 0; i < OC_COUNT(examples); i++)
        assert_inference_fails(examples[i].model, examples[i].expected);
}
// clang-format on

static oc_dim look_up(void *context, oc_dim symbol) {
    const char *name = oc_dim_text(symbol);
    ck_assert_ptr_nonnull(name);
    return oc_dim_of(((const int64_t *)context)[name[0] - 'a']);
}

/* A bound of a slice: constant + a*times_a + b*times_b. */
typedef struct {
    int64_t constant, times_a, times_b;
} bound;

/* Counts by stepping, as the specification defines it. */
static int64_t count_slice(bound from, bound to, int64_t step, int64_t a, int64_t b) {
    int64_t start = from.constant + a * from.times_a + b * from.times_b;
    int64_t end = to.constant + a * to.times_a + b * to.times_b;
    start += start < 0 ? a : 0;
    end += end < 0 ? a : 0;
    start = start < 0 ? 0 : start;
    start = step < 0 && start >= a ? a - 1 : start;
    int64_t count = 0;
    for (int64_t i = start; i >= 0 && i < a && (step > 0 ? i < end : i > end); i += step)
        count++;
    return count;
}

static void check_slice(bound from, bound to, int64_t step) {
    oc_arena arena = {0};
    // clang-format off
    const char *text = oc_arena_format(&arena, MODEL(21, g (float[a,b] x) => (y) <
        int64[2] c = {%lld, %lld}, int64[2] p = {%lld, %lld}, int64[2] q = {%lld, %lld},
        int64[1] step = {%lld}, int64[1] axis = {0}> {
            a = Shape<end=1>(x) b = Shape<start=1>(x)
            ap = Mul(a, p) bq = Mul(b, q) sum = Add(ap, bq) bounds = Add(sum, c)
            start, end = Split<num_outputs=2>(bounds)
            y = Slice(x, start, end, axis, step)
        }), (long long)from.constant, (long long)to.constant, (long long)from.times_a,
        (long long)to.times_a, (long long)from.times_b, (long long)to.times_b, (long long)step);
    // clang-format on
    oc_error error = {0};
    oc_model *model = parse_model(text);
    assert_ok(oc_model_infer(model, &error), error);
    oc_dim size = oc_type_dims(oc_value_type(oc_graph_output(oc_model_graph(model), 0)))[0];
    bool agrees = true;
    for (int64_t a = 0; a < 6; a++)
        for (int64_t b = 0; b < 8; b++)
            agrees &= oc_dim_is(oc_dim_substitute(size, look_up, (int64_t[]){a, b}),
                                count_slice(from, to, step, a, b));
    ck_assert_msg(agrees, "the size is not always %s\nin %s", oc_dim_describe(&arena, size), text);
    oc_model_free(model);
    oc_arena_clear(&arena);
}

START_TEST(symbolic_slices_hold_for_every_size) {
    static const bound bounds[] = {{0},        {2},         {-1},        {-3},
                                   {0, 1},     {-1, 1},     {0, 0, 1},   {0, 0, -1},
                                   {0, 1, -1}, {-1, 0, -1}, {INT32_MAX}, {INT32_MIN}};
    static const int64_t steps[] = {1, 2, -1, -3};
    for (size_t i = 0; i < OC_COUNT(bounds); i++)
        for (size_t j = 0; j < OC_COUNT(bounds); j++)
            for (size_t k = 0; k < OC_COUNT(steps); k++)
                check_slice(bounds[i], bounds[j], steps[k]);
}

SUITE(reshaping_follows_sizes, cutting_and_joining_follow_sizes, a_tensors_size_is_not_negative,
      impossible_nodes_are_refused, symbolic_slices_hold_for_every_size)
