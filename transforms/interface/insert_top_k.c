/* InsertTopK: makes the first output the indices of its k largest elements.
 *
 *     y = Mul(sums, 0.5)   ->   _, y_indices = TopK(sums, k)      if `sums` are integers
 *
 * Arithmetic with a scalar goes only if it keeps the order strictly. Rounding can make a tie of two
 * floats, which TopK then breaks by position, so it is tried on every integer that can come. */
#include "onnxclean/emit.h"
#include "onnxclean/match.h"
#include "onnxclean/ranges.h"

#include <inttypes.h>
#include <math.h>

enum { LONGEST_TAIL = 4, FIRST_WITH_ORDER = 11 };

/* Floats hold every integer up to this. */
static const double most_integers = 0x1p24;

typedef struct {
    oc_value *input;
    const oc_node *node;
    float number;
    char initial; /* of the operator */
} scalar_step;

static bool read_step(const oc_value *result, scalar_step *step) {
    static const char *const arithmetic[] = {"Add", "Sub", "Mul", "Div", NULL};
    const oc_node *node = oc_value_producer(result);
    if (!oc_node_is_any(node, arithmetic) || !oc_is_open(node) ||
        oc_value_dtype(result) != OC_FLOAT)
        return false;
    int constant = oc_constant_operand(node);
    double number = 0;
    if (constant < 0 || (constant == 0 && !oc_node_is(node, "Add") && !oc_node_is(node, "Mul")) ||
        !oc_is_uniform(oc_node_input(node, (size_t)constant), &number))
        return false;
    *step = (scalar_step){oc_node_input(node, (size_t)!constant), node, (float)number,
                          *oc_node_op_type(node)};
    return oc_broadcasts_into(oc_node_input(node, (size_t)constant), step->input);
}

static float apply(const scalar_step *step, float x) {
    switch (step->initial) {
    case 'A': return x + step->number;
    case 'S': return x - step->number;
    case 'M': return x * step->number;
    default: return x / step->number;
    }
}

/* The steps are listed from the output back. */
static bool keeps_order(const scalar_step *steps, int count, int64_t low, int64_t high) {
    float last = -INFINITY;
    for (int64_t integer = low; integer <= high; integer++) {
        float x = (float)integer;
        for (int i = count; i > 0; i--)
            x = apply(&steps[i - 1], x);
        if (!(x > last))
            return false;
        last = x;
    }
    return true;
}

/* Hardware takes the annotation at its word, and the ranges show that it is true. */
static bool has_few_integers(const oc_range_analysis *ranges, const oc_value *value, double *low,
                             double *high) {
    oc_datatype type = oc_value_datatype(value);
    oc_value_range range;
    return oc_datatype_is_integer(type) && oc_datatype_bounds(type, low, high) &&
           *high - *low <= most_integers &&
           oc_range_analysis_read(ranges, oc_value_name(value), OC_ALL_CHANNELS, &range) &&
           range.is_whole && range.low >= *low && range.high <= *high;
}

/* The furthest value before `scores` that is sure to rank alike. */
static oc_value *plainest_scores(oc_rewriter *rewriter, oc_value *scores) {
    scalar_step steps[LONGEST_TAIL] = {0};
    int count = 0;
    while (count < LONGEST_TAIL &&
           read_step(count ? steps[count - 1].input : scores, &steps[count]))
        count++;
    if (count == 0)
        return scores;
    oc_range_analysis *ranges =
        oc_range_analysis_new(oc_rewriter_model(rewriter), 0, NULL, &(oc_error){0});
    double low = 0, high = 0;
    while (count > 0 && !(ranges && has_few_integers(ranges, steps[count - 1].input, &low, &high) &&
                          keeps_order(steps, count, (int64_t)low, (int64_t)high)))
        count--;
    oc_range_analysis_free(ranges);
    if (count == 0)
        oc_decline(rewriter,
                   "%s stays, as it is not shown to keep the order of integers of at most 24 bits",
                   oc_node_describe(steps[0].node));
    return count > 0 ? steps[count - 1].input : scores;
}

static bool is_ranking(const oc_value *value) {
    const oc_node *node = oc_value_producer(value);
    return oc_node_is(node, "TopK") && oc_node_output(node, 1) == value;
}

static bool can_rank(oc_rewriter *rewriter, const oc_value *scores, oc_ranking ranking) {
    int64_t rank = oc_value_rank(scores), size = oc_axis_size(scores, ranking.axis);
    if (rank != OC_UNKNOWN_RANK && oc_axis_from_start(ranking.axis, rank) < 0)
        return oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "output '%s' has no axis %" PRId64,
                                oc_value_name(scores), ranking.axis);
    return size < 0 || ranking.k <= size ||
           oc_rewriter_fail(rewriter, OC_ERROR_USAGE,
                            "k is %" PRId64 ", but output '%s' has only %" PRId64
                            " elements along axis %" PRId64,
                            ranking.k, oc_value_name(scores), size, ranking.axis);
}

static void declare_results(oc_node *top_k, int64_t axis) {
    oc_value *scores = oc_node_input(top_k, 0), *indices = oc_node_output(top_k, 1);
    oc_value_declare_inferred(oc_with_datatype_of(oc_node_output(top_k, 0), scores));
    oc_value_declare_inferred(indices);
    int64_t size = oc_axis_size(scores, axis);
    if (size > 0 && oc_value_is_annotated(scores))
        oc_value_set_datatype(indices, oc_datatype_spanning(0, (double)(size - 1)));
}

static void run(oc_rewriter *rewriter) {
    oc_model *model = oc_rewriter_model(rewriter);
    if (oc_graph_output_count(oc_model_graph(model)) == 0) {
        oc_rewriter_fail(rewriter, OC_ERROR_MODEL, "the model has no output");
        return;
    }
    oc_ranking ranking = {oc_option_int(rewriter, "k"), (int64_t)oc_option_real(rewriter, "axis"),
                          oc_option_bool(rewriter, "largest"), oc_option_bool(rewriter, "sorted")};
    const oc_value *scores = oc_graph_output(oc_model_graph(model), 0);
    if (is_ranking(scores)) {
        oc_decline(rewriter, "the first output has the indices of a TopK already");
        return;
    }
    if (!can_rank(rewriter, scores, ranking))
        return;
    oc_raise_opset(rewriter, FIRST_WITH_ORDER);
    if (oc_rewriter_has_failed(rewriter))
        return;
    oc_value *plainest = plainest_scores(rewriter, oc_graph_output(oc_model_graph(model), 0));
    oc_error error;
    oc_value *indices = oc_model_rank_output(model, 0, ranking, &error);
    if (!indices) {
        oc_rewriter_fail(rewriter, error.status, "%s", error.message);
        return;
    }
    oc_node_set_input(oc_value_producer(indices), 0, plainest);
    oc_rewriter_commit(rewriter);
    if (oc_infer_or_fail(rewriter))
        declare_results(oc_value_producer(indices), ranking.axis);
}

static void check_options(oc_rewriter *rewriter) {
    double axis = oc_option_real(rewriter, "axis");
    if (oc_option_int(rewriter, "k") < 1)
        oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "k must be at least 1");
    else if (axis != trunc(axis) || fabs(axis) > INT32_MAX)
        oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "axis must be an integer");
}

const oc_pass oc_insert_top_k = {
    OC_PASS_ABI,
    "InsertTopK",
    "Make the first output the indices of its k largest elements",
    (const oc_option[]){
        {"k", OC_OPTION_INT, "5", "how many indices"},
        {"axis", OC_OPTION_REAL, "-1", "the axis of the classes; negative from the end"},
        {"largest", OC_OPTION_BOOL, "true", "if false, the smallest are chosen"},
        {"sorted", OC_OPTION_BOOL, "true", "if false, a runtime may give them in any order"},
        {0},
    },
    .run = run,
    .check_options = check_options,
};
