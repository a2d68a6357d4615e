/* Reading pipelines: what the passes receive, and what each mistake is told. */
#include "base/text.h"
#include "onnxclean/pipeline.h"
#include "support.h"

#include <inttypes.h>
#include <stdio.h>

static void show_options(oc_rewriter *rewriter) {
    const char *items = "";
    for (size_t i = 0; oc_option_item(rewriter, "names", i); i++)
        items = oc_scratch_format(rewriter, "%s[%s]", items, oc_option_item(rewriter, "names", i));
    oc_note(rewriter, "%d %" PRId64 "%s %g %zu %s;", oc_option_bool(rewriter, "loud"),
            oc_option_int(rewriter, "count"), oc_option_is_set(rewriter, "count") ? "!" : "",
            oc_option_real(rewriter, "ratio"), oc_option_choice(rewriter, "side"), items);
}

static void refuse_thirteen(oc_rewriter *rewriter) {
    if (oc_option_int(rewriter, "count") == 13)
        oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "13 is unlucky");
}

static const oc_pass show = {
    OC_PASS_ABI,
    "ShowOptions",
    "Notes its options.",
    (const oc_option[]){
        {"loud", OC_OPTION_BOOL, "false", "a truth value"},
        {"count", OC_OPTION_INT, "7", "a whole number"},
        {"ratio", OC_OPTION_REAL, "0.5", "a number"},
        {"side", OC_OPTION_CHOICE, "right", "a choice", (const char *[]){"left", "right", NULL}},
        {"names", OC_OPTION_LIST, "[x, y]", "a list"},
        {0},
    },
    .run = show_options,
    .check_options = refuse_thirteen,
};

static oc_arena arena;

static void collect_note(void *text, oc_message_kind kind, const char *message) {
    if (kind == OC_MESSAGE_NOTE)
        oc_text_add(text, message);
}

static bool add_text(oc_pipeline *pipeline, const char *yaml, oc_error *error) {
    return oc_pipeline_add_text(pipeline, yaml, strlen(yaml), error);
}

/* The notes of a run, or else the error of adding `source`. */
static const char *outcome(bool (*add)(oc_pipeline *, const char *, oc_error *),
                           const char *source) {
    oc_error error;
    oc_text text = {&arena};
    oc_registry *registry = oc_registry_new();
    assert_ok(oc_registry_add(registry, &show, &error), error);
    oc_pipeline *pipeline = oc_pipeline_new(registry);
    if (add(pipeline, source, &error)) {
        oc_model *model = parse_model(MODEL(13, g (float[2] x) => (float[2] y) { y = Relu(x) }));
        oc_model *result = NULL;
        oc_pipeline_on_message(pipeline, collect_note, &text);
        oc_report *report = oc_pipeline_run(pipeline, model, &result, &error);
        assert_ok(report, error);
        if (!oc_report_comparison(report))
            oc_text_add(&text, "unverified");
        oc_report_free(report);
        oc_model_free(result);
        oc_model_free(model);
    } else {
        ck_assert_int_eq(error.status, OC_ERROR_USAGE);
        oc_text_add(&text, error.message);
    }
    oc_pipeline_free(pipeline);
    oc_registry_free(registry);
    return oc_text_string(&text);
}

static const char *write_file(const char *name, const char *text) {
    const char *path = scratch_path(name);
    FILE *file = fopen(path, "wb");
    ck_assert_ptr_nonnull(file);
    fputs(text, file);
    fclose(file);
    return path;
}

static const char *file_outcome(const char *name, const char *text) {
    return outcome(oc_pipeline_add_file, write_file(name, text));
}

typedef struct {
    const char *source, *expected;
} example;

START_TEST(options_reach_the_pass) {
    static const example examples[] = {
        {"passes: []", ""},
        {"passes:\n# - ShowOptions\n", ""},
        {"passes: [ShowOptions]", "0 7 0.5 1 [x][y];"},
        {"---\npasses:\n- ShowOptions:\n---\n", "0 7 0.5 1 [x][y];"},
        {"passes: [ShowOptions: {loud: True, count: 1e3, ratio: -2, side: left, names: [a, 'b,']}]",
         "1 1000! -2 0 [a][b,];"},
        {"passes: [ShowOptions: {count: '3', ratio: \"1.0e-2\", names: a}]", "0 3! 0.01 1 [a];"},
        {"passes: [ShowOptions: {names: []}]", "0 7 0.5 1 ;"},
        {"\xef\xbb\xbf# a\r\npasses:\r\n  - ShowOptions:\r\n      count:\t2 # b\r\n",
         "0 2! 0.5 1 [x][y];"},
        {"passes: []\nverify: off", "unverified"},
        {"verify: {mode: off, rtol: 0, atol: 1e-3, seed: 4}\npasses: []", "unverified"},
    };
    for (size_t i = 0; i < OC_COUNT(examples); i++)
        ck_assert_str_eq(outcome(add_text, examples[i].source), examples[i].expected);
}
END_TEST

START_TEST(mistakes_are_told_with_their_line) {
    static const example examples[] = {
        {"", ":1: a pipeline needs 'passes:'"},
        {"- ShowOptions", ":1: a pipeline needs 'passes:'"},
        {"\npases: []", ":2: a pipeline has no key 'pases'; did you mean 'passes'?"},
        {"passes: ShowOptions", ":1: 'passes' takes a list"},
        {"passes:\n- ShowOption", ":2: there is no pass 'ShowOption'; did you mean 'ShowOptions'?"},
        {"passes:\n- showoptions", "(names are case-sensitive); did you mean 'ShowOptions'?"},
        {"passes:\n- repeet: []", ":2: there is no pass 'repeet'; did you mean 'repeat'?"},
        {"passes:\n- repeat", ":2: write 'repeat:'"},
        {"passes:\n- include: [a]", ":2: write 'include: NAME'"},
        {"passes:\n- include: tydy",
         ":2: no shipped pipeline is called 'tydy'; did you mean 'tidy'"},
        {"passes:\n- [ShowOptions]", ":2: a step is a pass"},
        {"passes:\n- ShowOptions: 3", ":2: ShowOptions takes its options as"},
        {"passes:\n- ShowOptions:\n  count: 3", ":3: 'count' stands level with 'ShowOptions'"},
        {"passes:\n- ShowOptions:\n    cuont: 3", ":3: ShowOptions has no option 'cuont'; did you "
                                                  "mean 'count'?"},
        {"passes:\n- ShowOptions: {count: 13}", ":2: ShowOptions: 13 is unlucky"},
        {"passes: [ShowOptions: {count: -1}]", "'count' takes a whole number from 0 up"},
        {"passes: [ShowOptions: {count: 1.5}]", "but is given '1.5'"},
        {"passes: [ShowOptions: {count: 99999999999999999999}]", "takes a whole number"},
        {"passes: [ShowOptions: {count: }]", "but is given nothing"},
        {"passes: [ShowOptions: {ratio: nan}]", "'ratio' takes a number"},
        {"passes: [ShowOptions: {loud: maybe}]", "'loud' takes true or false"},
        {"passes: [ShowOptions: {side: up}]", "'side' takes left or right"},
        {"passes: [ShowOptions: {names: [[a]]}]", "is given a list as an item"},
        {"passes: []\nverify: {mode: all}", ":2: 'mode' takes final, each or off"},
        {"passes: []\nverify: {rtl: 1}", ":2: verify has no option 'rtl'; did you mean 'rtol'?"},
        {"passes: []\nverify: {atol: -1}", ":2: a tolerance cannot be negative"},
        {"passes: []\ndescription: [a]", ":2: 'description' takes a line of text"},
        {"passes:\n\t- ShowOptions", ":2: a tab cannot indent"},
        {"passes:\r\t- ShowOptions", ":2: a tab cannot indent"},
        {"passes:\n  -\tShowOptions", ":2: a tab cannot indent"},
        {"description:\xc2\xa0tidy\npasses: []", ":1: a no-break space"},
        {"```yaml\npasses: []\n```", "a Markdown fence is no YAML"},
        {"passes: []\n\npasses: []", ":3: duplicate key 'passes', first given on line 1"},
        {"passes:\n- &a ShowOptions\n- *a", ":3: an alias is not allowed"},
        {"passes: []\n---\npasses: []", ":3: a second document"},
        {"passes: [\"Show\\0Options\"]", ":1: text cannot hold a NUL"},
        {"passes: []\n[a]: b", ":2: a key must be a name"},
        {"passes: []\n# caf\xe9 au lait\n", ":2: invalid trailing UTF-8 octet"},
        {"passes: [ShowOptions\n", "from line 1"},
        {"passes: [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[", "nested too deeply"},
    };
    for (size_t i = 0; i < OC_COUNT(examples); i++) {
        const char *message = outcome(add_text, examples[i].source);
        assert_contains(message, examples[i].expected);
    }
}
END_TEST

START_TEST(specs_spell_options_on_one_line) {
    static const example examples[] = {
        {"ShowOptions", "0 7 0.5 1 [x][y];"},
        {"ShowOptions:count=2, loud=yes", "1 2! 0.5 1 [x][y];"},
        {"ShowOptions:names=a:0=1x2,names=b\\,c\\\\", "0 7 0.5 1 [a:0=1x2][b,c\\];"},
        {"ShowOptions:count", "ShowOptions: 'count' has no value; write count=VALUE"},
        {"ShowOptions:count=1,count=2", "ShowOptions: 'count' is given twice"},
        {"ShowOptions:count=13", "ShowOptions: 13 is unlucky"},
        {"ShowOptions:volume=1", "ShowOptions has no option 'volume'; there are 'loud', 'count', "
                                 "'ratio', 'side' and 'names'"},
        {"Float16", "there is no pass 'Float16'; did you mean 'ConvertToFloat16'?"},
        {"ShowOptions:lod=1", "ShowOptions has no option 'lod'; did you mean 'loud'?"},
    };
    for (size_t i = 0; i < OC_COUNT(examples); i++)
        ck_assert_str_eq(outcome(oc_pipeline_add_pass, examples[i].source), examples[i].expected);
}
END_TEST

START_TEST(an_include_gives_only_the_passes_of_the_file_beside) {
    write_file("tidy.yaml", "passes: [ShowOptions: {count: 2}]\nverify: off");
    ck_assert_str_eq(file_outcome("outer.yml", "passes: [include: tidy.yaml, ShowOptions]"),
                     "0 2! 0.5 1 [x][y];0 7 0.5 1 [x][y];");
}
END_TEST

START_TEST(a_mistake_in_an_include_names_that_file) {
    write_file("inner.yaml", "passes:\n\n- Nope");
    const char *message = file_outcome("outer.yaml", "passes: [include: inner.yaml]");
    assert_contains(message, "inner.yaml:3: there is no pass 'Nope'");
}
END_TEST

START_TEST(a_cycle_is_found_under_any_spelling) {
    write_file("b.yaml", "passes:\n- include: ./a.yaml");
    const char *message = file_outcome("a.yaml", "passes: [include: b.yaml]");
    assert_contains(message, "b.yaml:2: a cycle of includes");
}
END_TEST

/* Each file includes the one before it `width` times. */
static const char *chain_outcome(int length, int width) {
    const char *path = write_file("0.yaml", "passes: []");
    for (int i = 1; i <= length; i++) {
        oc_text text = {&arena};
        oc_text_add(&text, "passes:\n");
        for (int j = 0; j < width; j++)
            oc_text_format(&text, "- include: %d.yaml\n", i - 1);
        path = write_file(oc_arena_format(&arena, "%d.yaml", i), text.bytes);
    }
    return outcome(oc_pipeline_add_file, path);
}

START_TEST(depth_and_size_are_bounded) {
    ck_assert_str_eq(chain_outcome(16, 1), "");
    const char *deep = chain_outcome(17, 1), *wide = chain_outcome(12, 10);
    assert_contains(deep, "includes are nested too deeply");
    assert_contains(wide, "over 10000 steps");
    const char *large = file_outcome("large.yaml", oc_arena_format(&arena, "%2000000s", ""));
    assert_contains(large, "too large; the file may have");
}
END_TEST

START_TEST(every_shipped_pipeline_reads) {
    for (size_t i = 0; oc_shipped_pipeline_name(i); i++) {
        oc_error error;
        oc_pipeline *pipeline = oc_pipeline_new(NULL);
        assert_ok(oc_pipeline_add_file(pipeline, oc_shipped_pipeline_name(i), &error), error);
        ck_assert_str_ne(oc_pipeline_description(pipeline), "");
        oc_pipeline_free(pipeline);
    }
}
END_TEST

START_TEST(every_built_in_pass_meets_the_rules_for_added_ones) {
    oc_error error;
    oc_registry *built_in = oc_registry_new(), *registry = oc_registry_new();
    for (size_t i = 0; oc_registry_pass(built_in, i); i++) {
        oc_pass *copy = OC_COPY_ARRAY(&arena, oc_pass, oc_registry_pass(built_in, i), 1);
        ck_assert(!oc_registry_add(registry, copy, &error));
        assert_contains(error.message, "already");
        copy->name = oc_arena_format(&arena, "Other%s", copy->name);
        assert_ok(oc_registry_add(registry, copy, &error), error);
    }
    oc_registry_free(registry);
    oc_registry_free(built_in);
}
END_TEST

START_TEST(a_malformed_pass_is_not_registered) {
    const struct {
        oc_pass pass;
        const char *expected;
    } examples[] = {
        {{OC_PASS_ABI + 1, "P", "help", .run = show_options}, "rebuild it"},
        {{OC_PASS_ABI, "repeat", "help", .run = show_options}, "cannot be the name"},
        {{OC_PASS_ABI, "P", "help"}, "either rules or a function"},
        {{OC_PASS_ABI, "P", "help", (const oc_option[]){{"n", OC_OPTION_INT, "x", "help"}, {0}},
          .run = show_options},
         "takes a whole number"},
    };
    oc_error error;
    oc_registry *registry = oc_registry_new();
    for (size_t i = 0; i < OC_COUNT(examples); i++) {
        ck_assert(!oc_registry_add(registry, &examples[i].pass, &error));
        assert_contains(error.message, examples[i].expected);
    }
    oc_registry_free(registry);
}
END_TEST

SUITE(options_reach_the_pass, mistakes_are_told_with_their_line, specs_spell_options_on_one_line,
      an_include_gives_only_the_passes_of_the_file_beside, a_mistake_in_an_include_names_that_file,
      a_cycle_is_found_under_any_spelling, depth_and_size_are_bounded, every_shipped_pipeline_reads,
      every_built_in_pass_meets_the_rules_for_added_ones, a_malformed_pass_is_not_registered)
