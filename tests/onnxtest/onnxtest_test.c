/* The runner itself: a wrong expectation fails, and a file that checks too little is refused. */
#include "case_file.h"
#include "support.h"

#include "base/text.h"

static oc_arena arena;

/* What a test adds starts at line 5. */
static const char start[] = "run RemoveIdentity\n"
                            "opset 13\n"
                            "case first\n"
                            "model g (float[2] x) => (float[2] y) { t = Identity(x) y = Neg(t) }\n";

/* The first, or "". */
static const char *complaint_about(const char *text) {
    test_cases cases = {0};
    const char *complaint = read_cases(&arena, "f", text, &cases);
    for (size_t i = 0; i < cases.count && !complaint; i++)
        complaint = run_case(&arena, &cases.items[i]);
    return oc_or_empty(complaint);
}

static const char *complaint_after_start(const char *rest) {
    return complaint_about(oc_arena_format(&arena, "%s%s", start, rest));
}

START_TEST(each_expectation_passes_if_right_and_fails_if_wrong) {
    static const struct {
        const char *right, *wrong, *complaint;
    } rows[] = {
        {"gives { y = Neg(x) }", "gives { y = Abs(x) }", "Neg ( x )\n} => ( y )\n\nand not\n"},
        {"gives opset 13 { y = Neg(x) }", "gives opset 14 { y = Neg(x) }", "opset \"\" 14"},
        {"gives g (float[2] x) => (float[2] y) { y = Neg(x) }",
         "gives g (float[2] x) => (float[N] y) { y = Neg(x) }", "y:float[N]"},
        {"gives { [n] y = Neg(x) }", "gives exactly { [n] y = Neg(x) }", "[n]"},
        {"run RemoveUnused\nunchanged", "unchanged", "the run changes"},
        {"operators Neg", "operators none", "found\nNeg\nand not\nnone"},
        {"lacks Abs Identity", "lacks Abs Neg", "there is a Neg"},
        {"type y float[2]", "type y float[3]", "found\nfloat[2]"},
        {"type x float[2]", "type t none", "there is no value 't'"},
        {"given datatype t INT4\ndatatype x INT4", "datatype x INT4", "found\nnone"},
        {"given layout y C\nlayout y C", "given layout y C\nlayout y none", "found\nC"},
        {"given sparsity y {}\nsparsity y {}", "sparsity y {}", "found\nnone"},
        {"prints y = Neg(x)", "prints Identity", "'Identity' is not in"},
        {"run Nope\nfails Nope", "fails Nope", "the run does not fail"},
        {"run Nope\nfails Nope", "run Nope\nfails for another reason", "is not in"},
        {"verified", "mismatch RemoveIdentity", "the verdict is 'verified'"},
        {"verified", "run RemoveIdentity --verify off\nverified", "the verdict is 'unverified'"},
        {"compare { y = Abs(x) }\nmismatch", "compare { y = Neg(x) }\nmismatch", "is 'verified'"},
        {"compare itself\ntries []", "compare itself\ntries [N=2]", "is not in"},
        {"compare itself\ntries []", "compare { y = Abs(x) }\ntries []", "is 'mismatch'"},
        {"infers t float[2]", "infers t float[?]", "found\nfloat[2]"},
        {"pipeline\n  passes:\n\n    - RemoveIdentity\noperators Neg",
         "pipeline\n  passes:\n    - Nope\noperators Neg", "pipeline:2"},
        {"run RemoveIdentity --keep t\nunchanged", "run RemoveIdentity --kep t\nunchanged", "kep"},
    };
    for (size_t i = 0; i < OC_COUNT(rows); i++) {
        ck_assert_str_eq(complaint_after_start(rows[i].right), "");
        assert_contains(complaint_after_start(rows[i].wrong), rows[i].complaint);
    }
}
END_TEST

START_TEST(a_model_is_judged_without_a_run) {
    static const char *const rows[][2] = {
        {"computes float y = {-1.000001}", ""},
        {"computes float y = {-1.001}", "'y' is float {-1"},
        {"computes double y = {-1}", "and not double"},
        {"computes float z = {-1}", "'y' is not listed"},
        {"computes float y = {-1}, float z = {0}", "and nothing else"},
        {"cannot-run Neg", "the executor accepts"},
        {"cannot-infer Neg", "inference accepts"},
        {"unchanged", "needs a case, a run and a model"},
    };
    for (size_t i = 0; i < OC_COUNT(rows); i++) {
        const char *complaint = complaint_about(oc_arena_format(
            &arena, "case c\nmodel opset 13 g () => (y) <float x = {1}> { y = Neg(x) }\n%s",
            rows[i][0]));
        assert_contains(complaint, rows[i][1]);
        ck_assert_msg(!*complaint == !*rows[i][1], "%s", complaint);
    }
}
END_TEST

START_TEST(reasons_and_notes_are_kept_apart) {
    const char *declining =
        "run FuseGemm\nopset 13\ncase first\n"
        "model g (float[1,1] x, float[2,2] b) => (y) { t = MatMul(x, x) y = Add(t, b) }\n";
    ck_assert_str_eq(complaint_about(oc_arena_format(&arena, "%sdeclines FuseGemm", declining)),
                     "");
    assert_contains(complaint_about(oc_arena_format(&arena, "%snotes FuseGemm", declining)),
                    "'FuseGemm' is not in");
    ck_assert_str_eq(complaint_after_start("verified\nmodel g (float x) => (y) { y = Odd(x) }\n"
                                           "unchanged\nnotes no operator 'Odd'"),
                     "");
    assert_contains(complaint_after_start("declines RemoveIdentity"), "(nothing)");
}
END_TEST

START_TEST(a_result_must_be_verified_and_stay_as_it_is) {
    const char *foreign = "run RemoveIdentity\nopset 13\nimports \"other\" : 1\ncase first\n"
                          "model g (float x) => (y) { a = other.F(x) b = Neg(a) y = Neg(b) }\n"
                          "run RemoveNoOps\n";
    assert_contains(complaint_about(oc_arena_format(&arena, "%slacks Neg", foreign)),
                    "the verdict is 'unverified'");
    assert_contains(complaint_after_start("run UpgradeOpset:to=14 DowngradeOpset:to=13\nverified"),
                    "on its own result, the run changes");
    assert_contains(complaint_after_start("run Nope\nnotes Nope"), "is not in");
}
END_TEST

START_TEST(a_complaint_has_the_file_the_line_and_the_case) {
    assert_contains(complaint_after_start("\n# Wrong.\noperators Neg\noperators Abs"),
                    "f:8: case 'first': found");
    assert_contains(complaint_after_start("gives\n    {\n        y = = }"), "line 7");
}
END_TEST

START_TEST(a_file_that_would_check_too_little_is_refused) {
    static const char *const rows[][2] = {
        {"", "f:3: the case expects nothing"},
        {"verified\ncase second\n", "f:6: the case expects nothing"},
        {"verified\ncase first\n", "f:6: the case at line 3 has the same name"},
        {"verified\ncase second\nverified", "f:7: 'verified' needs a case, a run and a model"},
        {"unchagned", "f:5: there is no directive 'unchagned'"},
        {"verified\nrun tidy", "f:6: nothing is expected of this 'run'"},
        {"model g () => () {}\nverified", "f:4: nothing is expected of this 'model'"},
        {"verified\ngiven layout x C", "f:6: 'given' belongs"},
        {"fails", "f:5: something must follow 'fails'"},
        {"unchanged\n    verified", "f:5: nothing must follow 'unchanged'"},
        {"verified\n# A comment.\n    unchanged", "f:7: an indented line"},
    };
    for (size_t i = 0; i < OC_COUNT(rows); i++)
        assert_contains(complaint_after_start(rows[i][0]), rows[i][1]);
    assert_contains(complaint_about("run tidy\n"), "the file has no case");
}
END_TEST

SUITE(each_expectation_passes_if_right_and_fails_if_wrong, a_model_is_judged_without_a_run,
      reasons_and_notes_are_kept_apart, a_result_must_be_verified_and_stay_as_it_is,
      a_complaint_has_the_file_the_line_and_the_case, a_file_that_would_check_too_little_is_refused)
