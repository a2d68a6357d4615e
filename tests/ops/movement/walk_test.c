/* Strided walks and block copies. */
#include "support.h"

#include "ops/walk.h"

static oc_walk walk_over(oc_arena *arena, int64_t rank, const int64_t *dims,
                         const int64_t *strides) {
    return oc_walk_new(arena, rank, dims, 1, &strides);
}

START_TEST(contiguous_axes_make_one_run) {
    oc_arena arena = {0};
    const int64_t dims[] = {2, 1, 3, 4};
    oc_walk walk = walk_over(&arena, 4, dims, oc_strides(&arena, 4, dims));
    ck_assert(oc_walk_next(&walk));
    ck_assert_int_eq(walk.length, 24);
    ck_assert(!oc_walk_next(&walk));
    oc_arena_clear(&arena);
}

START_TEST(a_scalar_has_one_element_and_an_empty_shape_none) {
    oc_arena arena = {0};
    oc_walk scalar = walk_over(&arena, 0, NULL, NULL);
    ck_assert(oc_walk_next(&scalar) && scalar.length == 1 && !oc_walk_next(&scalar));
    oc_walk empty = walk_over(&arena, 2, (int64_t[]){0, 3}, (int64_t[]){3, 1});
    ck_assert(!oc_walk_next(&empty));
    oc_arena_clear(&arena);
}

START_TEST(strides_may_be_zero_or_negative) {
    oc_arena arena = {0};
    const int64_t dims[] = {2, 2, 3};
    const char *source = "abcdef";
    char target[13] = "";
    oc_copy_strided(&arena, 1, 3, dims, target, oc_strides(&arena, 3, dims), source + 2,
                    (int64_t[]){3, 0, -1});
    ck_assert_str_eq(target, "cbacbafedfed");
    oc_arena_clear(&arena);
}

SUITE(contiguous_axes_make_one_run, a_scalar_has_one_element_and_an_empty_shape_none,
      strides_may_be_zero_or_negative)
