/* ConvertToThresholds: makes one MultiThreshold of a quantizer and the elementwise nodes before it.
 *
 *     Quant(Relu(BatchNormalization(i * s)) / t)   ->   MultiThreshold(i)
 *
 * Each threshold is the least input for which these very nodes give its level, and is found by
 * running them. So ties and rounding modes need no thought. A MultiThreshold can only rise, so a
 * channel that falls is multiplied by -1 first. */
#include "chain.h"
#include "onnxclean/window.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_THRESHOLDS = 1 << 22 };

/* The inputs that a chain can get, numbered in order: the integers themselves, or floats by their
 * bits. */
typedef struct {
    bool is_whole;
    int64_t first, last;
} domain;

static domain domain_of(const oc_value *source) {
    const int64_t largest_float = 0x7f7fffff;
    double lowest = 0, highest = 0;
    oc_datatype_bounds(oc_value_datatype(source), &lowest, &highest);
    return oc_holds_integers(source) && fmax(-lowest, highest) < 0x1p62
               ? (domain){true, (int64_t)lowest, (int64_t)highest}
               : (domain){false, -largest_float, largest_float};
}

static float input_numbered(domain d, int64_t number) {
    uint32_t bits = (uint32_t)llabs(number);
    float size = 0;
    memcpy(&size, &bits, sizeof size);
    return d.is_whole ? (float)number : number < 0 ? -size : size;
}

/* The results of a MultiThreshold: `count` + 1 of them, from `first` on. */
typedef struct {
    oc_datatype type;
    double first, spacing;
    int64_t count;
} levels;

static bool gets_padded(const oc_value *value, int distance) {
    enum { FARTHEST = 8 };
    OC_FOR_USES(use, value) {
        const oc_node *reader = oc_use_node(use);
        if (oc_node_is(reader, "Pad") ||
            (oc_node_is(reader, "Conv") && !oc_list_has_only(reader, "pads", 0)))
            return true;
        if (distance < FARTHEST && (oc_only_copies(reader) || oc_node_is(reader, "MaxPool")) &&
            gets_padded(oc_node_output(reader, 0), distance + 1))
            return true;
    }
    return false;
}

/* FINN wants all the levels of the type, or for a signed one all but the lowest. */
static levels levels_spanning(double lowest, double highest, const oc_value *result) {
    /* FINN would take the zeros of a padding for bipolar too. */
    if (oc_value_datatype(result).kind == OC_DATATYPE_BIPOLAR && !gets_padded(result, 0))
        return (levels){oc_value_datatype(result), -1, 2, 1};
    oc_datatype type = oc_datatype_spanning(lowest, highest);
    if (type.kind == OC_DATATYPE_TERNARY)
        return (levels){type, -1, 1, 2};
    double first = 0, last = 0;
    if (!oc_datatype_bounds(type, &first, &last) || type.bits > 32)
        return (levels){.count = INT32_MAX};
    first += first < -1 && lowest > first;
    return (levels){type, first, 1, (int64_t)(last - first)};
}

/* Sets `signs` to -1 for the channels that fall. */
static bool study_ends(const oc_chain *chain, domain d, const oc_value *result, double *signs,
                       levels *found) {
    int64_t channels = chain->channels;
    float *ends = oc_scratch(chain->rewriter, 2 * (size_t)channels, sizeof *ends);
    for (int64_t i = 0; i < 2 * channels; i++)
        ends[i] = input_numbered(d, i < channels ? d.first : d.last);
    bool is_finite = oc_evaluate_chain(chain, 2, ends);
    double lowest = INFINITY, highest = -INFINITY;
    for (int64_t i = 0; is_finite && i < 2 * channels; i++) {
        signs[i % channels] = ends[channels + i % channels] < ends[i % channels] ? -1 : 1;
        lowest = fmin(lowest, ends[i]);
        highest = fmax(highest, ends[i]);
        is_finite = isfinite(ends[i]);
    }
    *found = levels_spanning(lowest, highest, result);
    return is_finite;
}

/* Bisects for all levels and channels at once. `thresholds` has a row for each channel. */
static bool search(const oc_chain *chain, domain d, const double *signs, levels l,
                   double *thresholds) {
    int64_t channels = chain->channels, count = l.count * channels;
    struct {
        int64_t low, high;
    } *spans = malloc((size_t)count * sizeof *spans);
    float *tried = malloc((size_t)count * sizeof *tried);
    bool ok = spans && tried;
    for (int64_t i = 0; ok && i < count; i++) {
        spans[i].low = signs[i % channels] < 0 ? -d.last : d.first;
        spans[i].high = spans[i].low + (d.last - d.first) + 1;
    }
    for (int64_t width = d.last - d.first + 1; ok && width > 0; width /= 2) {
        for (int64_t i = 0; i < count; i++)
            tried[i] = (float)signs[i % channels] *
                       input_numbered(d, spans[i].low + (spans[i].high - spans[i].low) / 2);
        ok = oc_evaluate_chain(chain, l.count, tried);
        for (int64_t i = 0; i < count; i++) {
            int64_t middle = spans[i].low + (spans[i].high - spans[i].low) / 2,
                    level = i / channels + 1;
            if (spans[i].low < spans[i].high && tried[i] >= l.first + (double)level * l.spacing)
                spans[i].high = middle;
            else if (spans[i].low < spans[i].high)
                spans[i].low = middle + 1;
        }
    }
    for (int64_t i = 0; ok && i < count; i++) {
        bool is_always_reached = !d.is_whole && spans[i].low == d.first;
        thresholds[i % channels * l.count + i / channels] =
            is_always_reached ? -INFINITY : input_numbered(d, spans[i].low);
    }
    free(spans);
    free(tried);
    return ok;
}

/* Such as "NCHW". FINN believes it, even where all channels are alike. If nothing tells, it is that
 * which qonnx takes for the rank. */
static const char *layout_of(oc_rewriter *rewriter, const oc_chain *chain) {
    int64_t rank = oc_value_rank(chain->source);
    const char *known = oc_value_layout(chain->source);
    for (size_t i = 0; i < chain->length; i++)
        known = oc_node_string(chain->nodes[i], "data_layout", known);
    if (chain->axis == OC_NO_AXIS && known && (int64_t)strlen(known) == rank && known[0] == 'N' &&
        strchr(known, 'C'))
        return known;
    int64_t axis = chain->axis != OC_NO_AXIS ? chain->axis : rank == 3 ? 2 : 1;
    const char *pixels = rank > 4 ? "DHW" : rank == 4 ? "HW" : "W";
    char *letters = oc_scratch(rewriter, (size_t)rank + 2, 1);
    for (int64_t i = 0; i < rank || i < 2; i++)
        letters[i] = (char)(i == 0 ? 'N' : i == axis ? 'C' : *pixels ? *pixels++ : 'X');
    return letters;
}

static oc_value *emit_thresholds(const oc_chain *chain, const double *signs, levels l,
                                 const double *thresholds) {
    oc_rewriter *rewriter = chain->rewriter;
    bool are_rows_alike = true;
    for (int64_t i = l.count; i < chain->channels * l.count; i++)
        are_rows_alike &= thresholds[i] == thresholds[i - l.count];
    oc_scaled data = oc_new_scaled(rewriter, chain->source, chain->axis, chain->channels);
    for (int64_t c = 0; c < chain->channels; c++)
        data.channels[c].scale = signs[c];
    int64_t dims[] = {are_rows_alike ? 1 : chain->channels, l.count};
    oc_value *inputs[] = {oc_emit_scaled(rewriter, &data),
                          oc_constant_reals(rewriter, "thresholds", OC_FLOAT, 2, dims, thresholds)};
    oc_node *node = oc_emit_in(rewriter, OC_QONNX, "MultiThreshold", 2, inputs, 1);
    oc_node_set_string(node, "out_dtype",
                       oc_datatype_name(l.type, (char[OC_DATATYPE_NAME_SIZE]){0}));
    oc_node_set_string(node, "data_layout", layout_of(rewriter, chain));
    oc_node_set_float(node, "out_bias", (float)l.first);
    oc_node_set_float(node, "out_scale", (float)l.spacing);
    return oc_result(rewriter, node);
}

static bool is_done(const oc_chain *chain) {
    const oc_node *last = chain->nodes[chain->length - 1];
    return oc_node_is_in(chain->nodes[0], OC_QONNX, "MultiThreshold") &&
           (chain->length == 1 || (chain->length == 2 && oc_multiplies_by_signs(last)));
}

static bool has_quantizer(const oc_chain *chain) {
    for (size_t i = 0; i < chain->length; i++)
        if (oc_node_has(chain->nodes[i], OC_QUANTIZES))
            return true;
    return false;
}

static bool convert(oc_rewriter *rewriter, oc_node *node) {
    oc_value *result = oc_node_output(node, 0);
    oc_chain chain;
    if (!oc_node_has(node, OC_JUMPS) || !oc_find_chain(rewriter, node, &chain) || is_done(&chain))
        return false;
    if (!oc_holds_integers(result))
        return oc_is_qonnx_quantizer(node) &&
               oc_decline(rewriter, "its result is not annotated as integers; run "
                                    "ExtractActivationScales and NarrowDataTypes first");
    domain d = domain_of(chain.source);
    /* Thresholds lose a NaN. That price is paid only for a quantizer. */
    if (!d.is_whole && !has_quantizer(&chain))
        return false;
    double *signs = oc_scratch(rewriter, (size_t)chain.channels, sizeof *signs);
    levels l;
    if (!study_ends(&chain, d, result, signs, &l))
        return oc_decline(rewriter, "some input gives no finite number");
    if (l.type.bits > oc_option_int(rewriter, "max_bits") ||
        l.count > MOST_THRESHOLDS / chain.channels)
        return oc_decline(rewriter, "it would take too many thresholds");
    if (!oc_may_round(rewriter, result, OC_SIGN_OF_ZERO | (d.is_whole ? 0 : OC_NON_FINITE)))
        return false;
    double *thresholds = malloc((size_t)(l.count * chain.channels) * sizeof *thresholds);
    oc_value *counts = thresholds && search(&chain, d, signs, l, thresholds)
                           ? emit_thresholds(&chain, signs, l, thresholds)
                           : NULL;
    free(thresholds);
    if (!counts || !oc_replace(rewriter, result, counts))
        return false;
    oc_value_set_datatype(counts, l.type);
    return true;
}

static void run(oc_rewriter *rewriter) {
    oc_apply_evaluating_rules(rewriter, (const oc_rule[]){{"*", convert}, {0}});
}

const oc_pass oc_convert_to_thresholds = {
    OC_ABI,
    "ConvertToThresholds",
    "Make one MultiThreshold of each quantizer and the elementwise nodes before it",
    (const oc_option[]){
        {"max_bits", OC_OPTION_INT, "16",
         "a wider quantizer stays, as each bit doubles the thresholds"},
        {0},
    },
    .run = run,
};
