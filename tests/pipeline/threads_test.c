/* Separate models on separate threads, and cancelling. CI runs this under ThreadSanitizer too. */
#include "onnxclean/pipeline.h"
#include "support.h"

#include <pthread.h>
#include <stdlib.h>

// clang-format off
static const char network[] = TEXT(
    <ir_version: 8, opset_import: ["" : 11]>
    g (float[N,1,H,W] x) => (float[N,2] y)
    <float[2,1,1,2] w = {1, 2, 3, 4}, float[2] a = {2, 3}, float[2,2] m = {1, 0, 2, 1}> {
        c = Conv(x, w)
        n = BatchNormalization(c, a, a, a, a)
        i = Identity(n)
        p = GlobalAveragePool(i)
        f = Flatten(p)
        t = Transpose(m)
        y = MatMul(f, t)
    });

static const char endless[] = TEXT(
    <ir_version: 8, opset_import: ["" : 13]>
    g (float[2] x) => (float[2] y)
    <int64 n = {9000000000000000000}> {
        i = Identity(x)
        y = Loop(n, , i) <
            body = b (int64 k, bool go, float[2] v) => (bool on, float[2] u) {
                on = Identity(go)
                u = Neg(v)
            }
        >
    });
// clang-format on

typedef struct {
    oc_pipeline *pipeline;
    oc_model *model;
    oc_error error;
    oc_verdict verdict;
    void *saved;
    size_t size;
} job;

static void *clean(void *context) {
    job *j = context;
    oc_model *result = NULL;
    oc_report *report = oc_pipeline_run(j->pipeline, j->model, &result, &j->error);
    j->verdict = report ? oc_report_verdict(report) : OC_NOT_VERIFIED;
    j->saved = result ? oc_model_save_bytes(result, &j->size, &j->error) : NULL;
    oc_report_free(report);
    oc_model_free(result);
    return NULL;
}

static void *parse_and_clean(void *context) {
    job *j = context;
    j->model = oc_model_parse(network, sizeof network - 1, &j->error);
    return clean(j);
}

static oc_pipeline *pipeline_of(const char *yaml) {
    oc_error error;
    oc_pipeline *pipeline = oc_pipeline_new(NULL);
    assert_ok(oc_pipeline_add_text(pipeline, yaml, strlen(yaml), &error), error);
    return pipeline;
}

static void free_job(job *j) {
    oc_model_free(j->model);
    free(j->saved);
}

START_TEST(threads_share_a_pipeline_and_weights) {
    oc_pipeline *pipeline = pipeline_of("passes: [include: tidy, include: simplify]");
    job jobs[] = {{pipeline}, {pipeline}, {pipeline, parse_model(network)}, {pipeline}};
    jobs[3].model = oc_model_clone(jobs[2].model);
    pthread_t threads[OC_COUNT(jobs)];
    for (size_t i = 0; i < OC_COUNT(jobs); i++)
        ck_assert(!pthread_create(&threads[i], NULL, i < 2 ? parse_and_clean : clean, &jobs[i]));
    for (size_t i = 0; i < OC_COUNT(jobs); i++) {
        pthread_join(threads[i], NULL);
        assert_ok(jobs[i].saved && jobs[i].verdict == OC_VERIFIED, jobs[i].error);
        ck_assert_uint_eq(jobs[i].size, jobs[0].size);
        ck_assert_mem_eq(jobs[i].saved, jobs[0].saved, jobs[0].size);
    }
    for (size_t i = 0; i < OC_COUNT(jobs); i++)
        free_job(&jobs[i]);
    oc_pipeline_free(pipeline);
}
END_TEST

static void cancel(void *pipeline, oc_message_kind kind, const char *text) {
    (void)kind;
    (void)text;
    oc_pipeline_cancel(pipeline);
}

START_TEST(the_handler_cancels_only_the_run_under_way) {
    job j = {pipeline_of("passes: [include: simplify]"), parse_model(network)};
    oc_pipeline_on_message(j.pipeline, cancel, j.pipeline);
    clean(&j);
    ck_assert_ptr_null(j.saved);
    ck_assert_int_eq(j.error.status, OC_ERROR_CANCELLED);
    oc_pipeline_on_message(j.pipeline, NULL, NULL);
    clean(&j);
    ck_assert_int_eq(j.verdict, OC_VERIFIED);
    free_job(&j);
    oc_pipeline_free(j.pipeline);
}
END_TEST

static void meet(void *barrier, oc_message_kind kind, const char *text) {
    if (kind == OC_MESSAGE_PROGRESS && strstr(text, "RemoveIdentity"))
        pthread_barrier_wait(barrier);
}

START_TEST(another_thread_cancels_a_verification) {
    job j = {pipeline_of("passes: [RemoveIdentity]"), parse_model(endless)};
    oc_verifier_set_loop_budget(oc_pipeline_verifier(j.pipeline), INT64_MAX);
    pthread_barrier_t passes_done;
    pthread_barrier_init(&passes_done, NULL, 2);
    oc_pipeline_on_message(j.pipeline, meet, &passes_done);
    pthread_t thread;
    ck_assert(!pthread_create(&thread, NULL, clean, &j));
    pthread_barrier_wait(&passes_done);
    oc_pipeline_cancel(j.pipeline);
    pthread_join(thread, NULL);
    ck_assert_int_eq(j.error.status, OC_ERROR_CANCELLED);
    pthread_barrier_destroy(&passes_done);
    free_job(&j);
    oc_pipeline_free(j.pipeline);
}
END_TEST

SUITE(threads_share_a_pipeline_and_weights, the_handler_cancels_only_the_run_under_way,
      another_thread_cancels_a_verification)
