/* The pool of threads, and the kernels that use it. CI runs this under ThreadSanitizer too. */
#include "base/arena.h"
#include "onnxclean/pipeline.h"
#include "onnxclean/threads.h"
#include "support.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

enum { ITEMS = 1000, ROOM = 100 };
static const double much_work = 1e9;

static void count_visits(const void *context, int64_t first, int64_t end, void *room) {
    int *visits = *(int *const *)context;
    memset(room, 0, ROOM);
    for (int64_t i = first; i < end; i++)
        visits[i]++;
}

/* Returns its argument if each item was done once. */
static void *run_jobs(void *success) {
    for (int64_t count = 0; count <= ITEMS; count += 1 + count / 4) {
        int *visits = oc_alloc(ITEMS * sizeof *visits);
        char room[ROOM];
        oc_share_out(&(oc_job){count, much_work, count_visits, &visits, room, sizeof room});
        for (int64_t i = 0; i < ITEMS; i++)
            success = visits[i] == (i < count) ? success : NULL;
        free(visits);
    }
    return success;
}

START_TEST(each_item_is_done_once_while_others_want_the_pool) {
    for (int64_t count = 1; count <= 9; count += 4) {
        ck_assert(oc_set_threads(count, NULL));
        pthread_t callers[3];
        for (size_t i = 0; i < OC_COUNT(callers); i++)
            ck_assert(!pthread_create(&callers[i], NULL, run_jobs, callers));
        for (size_t i = 0; i < OC_COUNT(callers); i++) {
            void *success = NULL;
            pthread_join(callers[i], &success);
            ck_assert_ptr_nonnull(success);
        }
    }
}
END_TEST

static void meet(const void *barrier, int64_t first, int64_t end, void *room) {
    (void)first, (void)end, (void)room;
    pthread_barrier_wait((pthread_barrier_t *)barrier);
}

/* It would hang unless all three items were under way at once. */
START_TEST(items_run_side_by_side) {
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, 3);
    ck_assert(oc_set_threads(3, NULL));
    oc_share_out(&(oc_job){3, much_work, meet, &barrier});
    ck_assert(!pthread_barrier_destroy(&barrier));
}
END_TEST

START_TEST(a_number_that_makes_no_sense_changes_nothing) {
    oc_error error;
    int64_t cores = oc_threads();
    ck_assert(oc_set_threads(OC_MOST_THREADS, &error));
    ck_assert(!oc_set_threads(-1, &error) && !oc_set_threads(OC_MOST_THREADS + 1, &error));
    assert_contains(error.message, "from 1 to 256");
    ck_assert_int_eq(oc_threads(), OC_MOST_THREADS);
    ck_assert(oc_set_threads(0, &error));
    ck_assert_int_eq(oc_threads(), cores);
}
END_TEST

/* Each node is large enough to be shared out. The weights are computed, and then fused. */
// clang-format off
static const char network[] = MODEL(17,
    g (float[2,16,48,48] x) => (float[2,48,24,24] y, float16[2,48,24,24] z)
    <float start = {0}, float step = {1}, float count = {12288}, float channels = {48},
     float size = {432}, int64[4] dense_shape = {48, 16, 4, 4}, int64[4] thin_shape = {48, 1, 3, 3},
     int64[3] row_shape = {2, 48, 576}, int64[4] image_shape = {2, 48, 24, 24}> {
        numbers = Range(start, count, step)
        waves = Sin(numbers)
        dense = Reshape(waves, dense_shape)
        few = Range(start, size, step)
        thin = Reshape(few, thin_shape)
        a = Range(start, channels, step)
        variance = Exp(a)
        c = Conv <pads = [1, 1, 2, 2]> (x, dense)
        n = BatchNormalization(c, a, a, a, variance)
        e = Erf(n)
        d = Conv <group = 48, pads = [1, 1, 1, 1]> (e, thin)
        p = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (d)
        l = LayerNormalization(p, step)
        rows = Reshape(l, row_shape)
        columns = Transpose <perm = [0, 2, 1]> (rows)
        scores = MatMul(columns, rows)
        shares = Softmax(scores)
        mixed = MatMul(rows, shares)
        image = Reshape(mixed, image_shape)
        y = LogSoftmax <axis = 1> (image)
        z = Cast <to = 10> (y)
    });
// clang-format on

typedef struct {
    void *saved;
    size_t size;
    char *summary;
    oc_datum *outputs[2];
} outcome;

static outcome clean_and_run(int64_t threads, oc_datum *input) {
    oc_error error;
    assert_ok(oc_set_threads(threads, &error), error);
    oc_model *model = parse_model(network), *result = NULL;
    oc_pipeline *pipeline = oc_pipeline_new(NULL);
    assert_ok(oc_pipeline_add_file(pipeline, "simplify", &error), error);
    oc_report *report = oc_pipeline_run(pipeline, model, &result, &error);
    assert_ok(report, error);
    outcome o = {.summary = oc_report_summary(report)};
    ck_assert_msg(oc_report_verdict(report) == OC_VERIFIED, "%s", o.summary);
    o.saved = oc_model_save_bytes(result, &o.size, &error);
    oc_executor *executor = oc_executor_new(model);
    assert_ok(oc_execute(executor, &input, o.outputs, &error), error);
    oc_executor_free(executor);
    oc_report_free(report);
    oc_pipeline_free(pipeline);
    oc_model_free(result);
    oc_model_free(model);
    return o;
}

static void free_outcome(outcome o) {
    free(o.saved);
    free(o.summary);
    oc_datum_release(o.outputs[0]);
    oc_datum_release(o.outputs[1]);
}

START_TEST(results_and_verdicts_are_the_same_for_any_number) {
    static float pixels[2 * 16 * 48 * 48];
    for (size_t i = 0; i < OC_COUNT(pixels); i++)
        pixels[i] = sinf((float)(i * i % 1009));
    oc_tensor *image = oc_tensor_new(OC_FLOAT, 4, (int64_t[]){2, 16, 48, 48}, pixels, NULL);
    oc_datum *input = oc_datum_new_tensor(image);
    outcome alone = clean_and_run(1, input), shared = clean_and_run(3, input);
    assert_contains(alone.summary, "FuseAffine");
    ck_assert_str_eq(shared.summary, alone.summary);
    ck_assert(shared.size == alone.size && memcmp(shared.saved, alone.saved, alone.size) == 0);
    for (size_t i = 0; i < OC_COUNT(alone.outputs); i++)
        ck_assert(
            oc_tensor_equal(oc_datum_tensor(shared.outputs[i]), oc_datum_tensor(alone.outputs[i])));
    free_outcome(alone);
    free_outcome(shared);
    oc_datum_release(input);
    oc_tensor_release(image);
}
END_TEST

SUITE(each_item_is_done_once_while_others_want_the_pool, items_run_side_by_side,
      a_number_that_makes_no_sense_changes_nothing,
      results_and_verdicts_are_the_same_for_any_number)
