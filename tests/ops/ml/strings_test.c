/* Operators on strings, and n-grams. */
#include "support.h"

#include "base/text.h"

static oc_arena arena;

// clang-format off

START_TEST(concatenation_broadcasts) {
    assert_computes(MODEL(20, g () => (y) <
        string[2,1] a = {"a", ""}, string[2] b = {"x", ""},
        string[2,2] want_y = {"ax", "a", "x", ""}> {
        y = StringConcat(a, b)
    }));
}
END_TEST

START_TEST(parts_are_padded_to_the_longest_list) {
    assert_computes(MODEL(20, g () => (y, n) <
        string[3] x = {"a--b----", "c", ""}, int64[3] want_n = {4, 1, 0},
        string[3,4] want_y = {"a", "b", "", "", "c", "", "", "", "", "", "", ""}> {
        y, n = StringSplit<delimiter = "--">(x)
    }));
    assert_computes(MODEL(20, g () => (y, n) <
        string[2] x = {"  a  b c ", "  "}, int64[2] want_n = {2, 0},
        string[2,2] want_y = {"a", "b c", "", ""}> {
        y, n = StringSplit<maxsplit = 1>(x)
    }));
}
END_TEST

START_TEST(stop_words_go_and_the_case_changes) {
    assert_computes(MODEL(10, g () => (upper, exact, none) <
        string[1,3] x = {"Über", "straße", "é"}, string[1,2] want_upper = {"STRAßE", "É"},
        string[1,2] want_exact = {"Über", "straße"}, string[1,1] want_none = {""}> {
        upper = StringNormalizer<stopwords = ["üBER"], case_change_action = "UPPER">(x)
        exact = StringNormalizer<stopwords = ["über", "é"], is_case_sensitive = 1>(x)
        none = StringNormalizer<stopwords = ["über", "straße", "É"]>(x)
    }));
    assert_inference_fails(MODEL(10, g (string[2,3] x) => (y) { y = StringNormalizer(x) }),
                           "a single row");
}
END_TEST

START_TEST(a_pattern_is_not_matched) {
    assert_run_fails(MODEL(20, g () => (y) <string x = {"a"}> { y = RegexFullMatch<pattern = "a">(x) }),
                     "no kernel for RegexFullMatch");
}
END_TEST

static const char *ngrams(const char *settings, const char *wanted) {
    return oc_arena_format(&arena, MODEL(9,
        g () => (y) <int32[2,4] x = {1, 2, 1, 2, 2, 9, 9, 1}, float[2,3] want_y = {%s}> {
            y = TfIdfVectorizer(x) <%s, pool_int64s = [1, 1, 2, 2, 1], ngram_indexes = [0, 1, 2],
                                    weights = [0.5, 10, 100], max_gram_length = 2>
        }), wanted, settings);
}

START_TEST(ngrams_are_counted_within_rows) {
    assert_computes(ngrams(
        TEXT(mode = "TF", min_gram_length = 1, max_skip_count = 0, ngram_counts = [0, 1]),
        "2, 2, 1, 1, 0, 0"));
    assert_computes(ngrams(
        TEXT(mode = "TFIDF", min_gram_length = 1, max_skip_count = 9223372036854775807,
             ngram_counts = [0, 1]),
        "1, 30, 100, 0.5, 0, 100"));
    assert_computes(ngrams(
        TEXT(mode = "IDF", min_gram_length = 2, max_skip_count = 0, ngram_counts = [0, 1]),
        "0, 10, 100, 0, 0, 0"));
    assert_run_fails(ngrams(
        TEXT(mode = "TF", min_gram_length = 1, max_skip_count = 0, ngram_counts = [0, 2]),
        "0, 0, 0, 0, 0, 0"), "does not divide the pool");
}
END_TEST

// clang-format on

SUITE(concatenation_broadcasts, parts_are_padded_to_the_longest_list,
      stop_words_go_and_the_case_changes, a_pattern_is_not_matched, ngrams_are_counted_within_rows)
