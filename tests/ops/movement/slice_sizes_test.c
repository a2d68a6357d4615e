/* The size that is inferred for a Slice with symbolic bounds, against counting. */
#include "support.h"

#include "ir/dim.h"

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

SUITE(symbolic_slices_hold_for_every_size)
