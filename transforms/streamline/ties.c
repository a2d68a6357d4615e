#include "ties.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_NUMBERS = 1 << 22, FARTHEST = 32, UNKNOWN_FLIPS = -1 };

/* Row r holds first + r / run % count. */
static oc_tensor *new_rows(oc_rewriter *rewriter, const oc_scaled *form, int64_t rows, double first,
                           int64_t run, int64_t count) {
    float *numbers = malloc((size_t)(rows * form->count) * sizeof *numbers);
    for (int64_t i = 0; numbers && i < rows * form->count; i++)
        numbers[i] = (float)first + (float)(i / form->count / run % count);
    oc_tensor *tensor = numbers ? oc_new_rows(rewriter, form, rows, numbers) : NULL;
    free(numbers);
    return tensor;
}

static int64_t count_differences(oc_tensor *const *pair) {
    int64_t count = 0;
    for (int64_t i = 0; i < oc_tensor_count(pair[0]); i++)
        count += oc_tensor_real(pair[0], i) != oc_tensor_real(pair[1], i);
    return count;
}

static int64_t worse(int64_t flips, int64_t others) {
    return others == UNKNOWN_FLIPS || others > flips ? others : flips;
}

/* Sends two versions of a value down to the next jumps. Gives the most elements that differ at one
 * of them. Behind a node that moves data, the columns are no longer known to be the channels. */
static int64_t count_flips(oc_rewriter *rewriter, const oc_value *value, oc_tensor *const *pair,
                           int distance, bool has_moved) {
    int64_t most = pair[0] && pair[1] && distance < FARTHEST ? 0 : UNKNOWN_FLIPS;
    OC_FOR_USES(use, value) {
        const oc_node *reader = oc_use_node(use);
        if (most == UNKNOWN_FLIPS || !reader)
            continue;
        const oc_value *result = oc_node_output(reader, 0);
        if (oc_only_copies(reader) && oc_node_output_count(reader) == 1) {
            most = worse(most, count_flips(rewriter, result, pair, distance + 1, true));
            continue;
        }
        int64_t axis = OC_NO_AXIS;
        bool is_elementwise = oc_only_variable(rewriter, reader, &axis) == value;
        if (!is_elementwise && oc_node_has(reader, OC_BLURS))
            continue;
        if (!is_elementwise || (has_moved && axis != OC_NO_AXIS))
            return UNKNOWN_FLIPS;
        oc_tensor *next[] = {oc_evaluate(&(oc_cases){rewriter, {value}, {pair[0]}}, result),
                             oc_evaluate(&(oc_cases){rewriter, {value}, {pair[1]}}, result)};
        int64_t flips = next[0] && next[1] && oc_node_has(reader, OC_JUMPS)
                            ? count_differences(next)
                            : count_flips(rewriter, result, next, distance + 1, has_moved);
        most = worse(most, flips);
        oc_tensor_release(next[0]);
        oc_tensor_release(next[1]);
    }
    return most;
}

bool oc_steps_agree(oc_rewriter *rewriter, oc_value *const *integers, const oc_scaled *form,
                    const oc_value *value, const oc_value *other) {
    double lowest[2] = {0}, counts[2] = {0};
    for (size_t i = 0; i < 2; i++) {
        oc_datatype_bounds(oc_value_datatype(integers[i]), &lowest[i], &counts[i]);
        counts[i] += 1 - lowest[i];
    }
    if (counts[0] * counts[1] * (double)form->count > MOST_NUMBERS)
        return false;
    int64_t first_count = (int64_t)counts[0], rows = first_count * (int64_t)counts[1];
    oc_cases all = {rewriter,
                    {integers[0], integers[1]},
                    {new_rows(rewriter, form, rows, lowest[0], 1, first_count),
                     new_rows(rewriter, form, rows, lowest[1], first_count, rows)}};
    oc_tensor *pair[] = {oc_evaluate(&all, value), oc_evaluate(&all, other)};
    bool agree = count_flips(rewriter, value, pair, 0, false) == 0;
    for (size_t i = 0; i < 2; i++) {
        oc_tensor_release(all.tensors[i]);
        oc_tensor_release(pair[i]);
    }
    return agree;
}

/* As another order of the additions could make it. */
static oc_tensor *new_nudged(const oc_tensor *tensor, float factor) {
    int64_t count = tensor ? oc_tensor_count(tensor) : 0;
    float *numbers = tensor ? malloc((size_t)count * sizeof *numbers) : NULL;
    for (int64_t i = 0; numbers && i < count; i++)
        numbers[i] = (float)oc_tensor_real(tensor, i) * factor;
    oc_tensor *nudged = numbers ? oc_tensor_new(OC_FLOAT, oc_tensor_rank(tensor),
                                                oc_tensor_dims(tensor), numbers, &(oc_error){0})
                                : NULL;
    free(numbers);
    return nudged;
}

bool oc_lands_on_steps(oc_rewriter *rewriter, const oc_scaled *form, double lowest, double highest,
                       const oc_value *value, const oc_value *other) {
    enum { ONE_BY_CHANCE_IN = 4096 };
    /* Steps that are hit by design are hit all over the range. */
    int64_t rows = (int64_t)(highest - lowest + 1), most_rows = MOST_NUMBERS / form->count;
    if (!(highest - lowest < (double)most_rows)) {
        rows = most_rows;
        lowest = 0;
    }
    oc_cases all = {rewriter, {form->integers}, {new_rows(rewriter, form, rows, lowest, 1, rows)}};
    oc_tensor *middle = oc_evaluate(&all, other);
    oc_tensor *pair[] = {new_nudged(middle, 1 - 0x1p-22F), new_nudged(middle, 1 + 0x1p-22F)};
    bool lands =
        count_flips(rewriter, value, pair, 0, false) * ONE_BY_CHANCE_IN > rows * form->count;
    oc_tensor_release(all.tensors[0]);
    oc_tensor_release(middle);
    oc_tensor_release(pair[0]);
    oc_tensor_release(pair[1]);
    return lands;
}

bool oc_has_step_at_zero(oc_rewriter *rewriter, const oc_scaled *form, const oc_value *value) {
    double noise = fabs(form->channels->scale) * 0x1p-20;
    oc_tensor *pair[] = {new_rows(rewriter, form, 1, -noise, 1, 1),
                         new_rows(rewriter, form, 1, noise, 1, 1)};
    bool has_step = count_flips(rewriter, value, pair, 0, false) > 0;
    oc_tensor_release(pair[0]);
    oc_tensor_release(pair[1]);
    return has_step;
}
