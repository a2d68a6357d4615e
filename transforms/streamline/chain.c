#include "chain.h"

#include <stdlib.h>
#include <string.h>

bool oc_evaluate_chain(const oc_chain *chain, int64_t rows, float *numbers) {
    oc_rewriter *rewriter = chain->rewriter;
    oc_scaled form = {chain->source, chain->axis, chain->channels};
    oc_cases all = {rewriter, {chain->source}, {oc_new_rows(rewriter, &form, rows, numbers)}};
    oc_tensor *tensor = oc_evaluate(&all, oc_node_output(chain->nodes[0], 0));
    oc_tensor_release(all.tensors[0]);
    bool ok = tensor && oc_tensor_dtype(tensor) == OC_FLOAT &&
              oc_tensor_count(tensor) == rows * chain->channels;
    if (ok)
        memcpy(numbers, oc_tensor_data(tensor), (size_t)oc_tensor_count(tensor) * sizeof *numbers);
    oc_tensor_release(tensor);
    return ok;
}

static bool is_monotone(const oc_node *node) {
    return oc_affine_input(node) || oc_node_has(node, OC_RISES | OC_QUANTIZES);
}

/* An activation such as Gelu falls a little, which its quantizer may not show. */
static bool is_monotone_on_all_integers(const oc_chain *chain) {
    const double most_numbers = 1 << 23;
    double lowest = 0, highest = 0;
    oc_datatype_bounds(oc_value_datatype(chain->source), &lowest, &highest);
    if (!oc_holds_integers(chain->source) ||
        (highest - lowest + 1) * (double)chain->channels > most_numbers)
        return false;
    int64_t rows = (int64_t)(highest - lowest + 1), channels = chain->channels;
    float *numbers = malloc((size_t)(rows * channels) * sizeof *numbers);
    for (int64_t row = 0; numbers && row < rows; row++)
        for (int64_t c = 0; c < channels; c++)
            numbers[row * channels + c] = (float)(lowest + (double)row);
    bool holds = numbers && oc_evaluate_chain(chain, rows, numbers);
    for (int64_t i = channels; holds && i < rows * channels; i++) {
        bool falls = numbers[(rows - 1) * channels + i % channels] < numbers[i % channels];
        holds = falls ? numbers[i] <= numbers[i - channels] : numbers[i] >= numbers[i - channels];
    }
    free(numbers);
    return holds;
}

static bool set_source(oc_chain *chain, oc_value *source, int64_t axis) {
    chain->source = source;
    chain->axis = axis;
    chain->channels = axis == OC_NO_AXIS ? 1 : oc_axis_size(source, axis);
    return chain->channels > 0 && oc_value_rank(source) > 0;
}

static bool is_new(oc_rewriter *rewriter, const oc_node *node) {
    const oc_evaluator *evaluator = oc_rewriter_state(rewriter);
    return node && oc_node_id(node) >= evaluator->first_new_node;
}

bool oc_find_chain(oc_rewriter *rewriter, const oc_node *quantizer, oc_chain *chain) {
    oc_chain longer = {rewriter, .axis = OC_NO_AXIS};
    *chain = longer;
    bool is_known_monotone = true, is_shared = false;
    for (const oc_node *node = quantizer; longer.length < OC_LONGEST_CHAIN;
         node = oc_value_producer(longer.source)) {
        int64_t axis = longer.axis;
        oc_value *source = oc_only_variable(rewriter, node, &axis);
        /* An earlier quantizer that others read has its own thresholds already. */
        if (!source || (is_shared && oc_node_has(node, OC_QUANTIZES)) ||
            !set_source(&longer, source, axis))
            break;
        longer.nodes[longer.length++] = node;
        is_known_monotone &= is_monotone(node);
        is_shared |= oc_value_use_count(source) > 1;
        bool is_better = oc_holds_integers(source) || !chain->source ||
                         !oc_holds_integers(chain->source) ||
                         oc_node_has(oc_value_producer(chain->source), OC_JUMPS);
        if (is_better && (is_known_monotone || is_monotone_on_all_integers(&longer)))
            *chain = longer;
        /* New thresholds hold only for the datatype of their own source. Verification can follow a
         * second step from there once it has seen the first. */
        if (is_new(rewriter, node) && !is_new(rewriter, oc_value_producer(source)))
            break;
    }
    return chain->source != NULL;
}
