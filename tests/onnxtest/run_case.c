/* Runs the trials of a case, and holds each to what it expects and to what every result owes. */
#include "describe.h"
#include "expectations.h"
#include "models.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool add_step(oc_arena *arena, oc_pipeline *pipeline, const char **words, oc_error *error) {
    const char *word = next_word(arena, words);
    if (*word != '-')
        return isupper((unsigned char)*word) ? oc_pipeline_add_pass(pipeline, word, error)
                                             : oc_pipeline_add_file(pipeline, word, error);
    if (oc_same(word, "--once"))
        return true;
    const char *argument = next_word(arena, words);
    if (oc_same(word, "--skip"))
        return oc_pipeline_skip(pipeline, argument, error);
    if (oc_same(word, "--for"))
        return oc_pipeline_add_target(pipeline, argument, error);
    if (oc_same(word, "--keep"))
        oc_pipeline_keep(pipeline, argument);
    else if (oc_same(word, "--verify") && oc_same(argument, "off"))
        oc_pipeline_set_verify_mode(pipeline, OC_VERIFY_OFF);
    else
        return oc_fail(error, OC_ERROR_USAGE, "'run' takes no '%s %s'", word, argument);
    return true;
}

static bool add_target(oc_pipeline *pipeline, const char *yaml, oc_error *error) {
    char path[] = "/tmp/onnxclean-target-XXXXXX";
    int file = mkstemp(path);
    bool ok = file >= 0 && dprintf(file, "%s", yaml) >= 0
                  ? oc_pipeline_add_target(pipeline, path, error)
                  : oc_fail(error, OC_ERROR_FILE, "cannot write %s", path);
    if (file >= 0) {
        close(file);
        unlink(path);
    }
    return ok;
}

static bool add_steps(oc_arena *arena, oc_pipeline *pipeline, directive run, oc_error *error) {
    if (oc_same(run.word, "target"))
        return add_target(pipeline, run.text + (*run.text == '\n'), error);
    if (oc_same(run.word, "pipeline")) {
        const char *yaml = run.text + (*run.text == '\n');
        return oc_pipeline_add_text(pipeline, yaml, strlen(yaml), error);
    }
    for (const char *words = single_spaced(arena, run.text); *words;)
        if (!add_step(arena, pipeline, &words, error))
            return false;
    return true;
}

static void hear(void *context, oc_message_kind kind, const char *text) {
    outcome *o = context;
    if (kind != OC_MESSAGE_PROGRESS)
        oc_text_format(kind == OC_MESSAGE_NOTE ? &o->notes : &o->reasons, "%s\n", text);
}

static void run(outcome *o, oc_pipeline *pipeline) {
    o->before = describe_named_model(o->arena, o->model);
    o->reasons = o->notes = (oc_text){o->arena};
    oc_pipeline_on_message(pipeline, hear, o);
    o->report = oc_pipeline_run(pipeline, o->model, &o->result, &o->error);
}

static void compare_models(outcome *o) {
    const trial *t = o->trial;
    const char *words = single_spaced(o->arena, t->run.text);
    oc_model *other =
        model_of(o->arena, t, oc_same(words, "itself") ? t->model : t->run, &o->error);
    if (!other)
        return;
    oc_fail(&o->error, OC_ERROR_USAGE, "a comparison gives no model");
    oc_verifier *verifier = oc_verifier_new();
    o->comparison = oc_same(next_word(o->arena, &words), "unrelated")
                        ? oc_verify_unrelated(verifier, o->model, other, &o->error)
                        : oc_verify(verifier, o->model, other, &o->error);
    oc_verifier_free(verifier);
    oc_model_free(other);
}

static void release(outcome *o) {
    oc_comparison_free(o->comparison);
    oc_report_free(o->report);
    oc_model_free(o->result);
}

static const char *meet(outcome *o, directive d) {
    const expectation *kind = find_expectation(d.word);
    const char *complaint = !(kind->traits & NEEDS_RESULT) || o->result
                                ? kind->check(o, d, single_spaced(o->arena, d.text))
                            : o->report ? oc_report_reason(o->report)
                                        : o->error.message;
    return oc_arena_string(o->arena, complaint);
}

static const char *run_again(const outcome *first, oc_pipeline *pipeline) {
    outcome second = {first->arena, first->trial, .model = first->result};
    oc_pipeline_set_verify_mode(pipeline, OC_VERIFY_OFF);
    run(&second, pipeline);
    const char *complaint = meet(&second, (directive){"unchanged", ""});
    release(&second);
    return complaint ? oc_arena_format(first->arena, "on its own result, %s", complaint) : NULL;
}

static bool expects(const trial *t, const char *word) {
    for (size_t i = 0; i < t->expected.count; i++)
        if (oc_same(t->expected.items[i].word, word))
            return true;
    return false;
}

static bool states_verdict(const trial *t) {
    for (size_t i = 0; i < t->expected.count; i++)
        if (find_expectation(t->expected.items[i].word)->traits & STATES_VERDICT)
            return true;
    return false;
}

static const char *judge(outcome *o, oc_pipeline *pipeline, size_t *line) {
    const trial *t = o->trial;
    const char *complaint = NULL;
    for (size_t i = 0; i < t->expected.count && !complaint; i++) {
        *line = t->expected.items[i].line;
        complaint = meet(o, t->expected.items[i]);
    }
    bool is_off = o->report && !oc_report_comparison(o->report);
    if (!complaint && t->run.word && !is_off && !states_verdict(t))
        complaint = meet(o, (directive){"verified", ""});
    if (complaint || !o->result || expects(t, "unchanged"))
        return complaint;
    if (!oc_model_validate(o->result, &o->error))
        return oc_arena_format(o->arena, "the result is invalid: %s", o->error.message);
    return strstr(t->run.text, "--once") ? NULL : run_again(o, pipeline);
}

static oc_model *annotated_model(oc_arena *arena, const trial *t, size_t *line, oc_error *error) {
    *line = t->model.line;
    oc_model *model = model_of(arena, t, t->model, error);
    for (size_t i = 0; model && i < t->given.count; i++) {
        *line = t->given.items[i].line;
        if (!annotate(arena, model, t->given.items[i].text, error)) {
            oc_model_free(model);
            return NULL;
        }
    }
    return model;
}

static const char *run_trial(oc_arena *arena, const trial *t, size_t *line) {
    outcome o = {arena, t};
    o.model = annotated_model(arena, t, line, &o.error);
    if (!o.model)
        return oc_arena_string(arena, o.error.message);
    oc_pipeline *pipeline = oc_pipeline_new(NULL);
    if (oc_same(oc_or_empty(t->run.word), "compare")) {
        compare_models(&o);
    } else if (t->run.word && add_steps(arena, pipeline, t->run, &o.error)) {
        /* Many a model that must be left alone is one that cannot be run. */
        if (expects(t, "unchanged") && !states_verdict(t))
            oc_pipeline_set_verify_mode(pipeline, OC_VERIFY_OFF);
        run(&o, pipeline);
    }
    const char *complaint = judge(&o, pipeline, line);
    release(&o);
    oc_pipeline_free(pipeline);
    oc_model_free(o.model);
    return complaint;
}

const char *run_case(oc_arena *arena, const test_case *c) {
    oc_text complaints = {arena};
    for (size_t i = 0; i < c->trials.count; i++) {
        size_t line = 0;
        const char *complaint = run_trial(arena, &c->trials.items[i], &line);
        if (complaint)
            oc_text_format(&complaints, "%s:%zu: case '%s': %s\n", c->path, line, c->name,
                           complaint);
    }
    return complaints.size ? oc_text_string(&complaints) : NULL;
}
