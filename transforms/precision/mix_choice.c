/* Chooses the mix: first by each node's operator and ranges, and then by the error of the outputs.
 *
 * A narrow kernel widens its operands and rounds its result, so a mix is tried on the model as it
 * is, by rounding at the chosen nodes. */
#include "mix.h"
#include "onnxclean/rehearsal.h"

#include <math.h>

enum { FIRST_OPSET = 7, MOST_TRIES = 20, MOST_TRIES_OF_WEIGHTS = 4 };
/* Other data, and other kernels, get the rest of the range and of the tolerance. */
static const double most_seen = 65504.0 / 4, share_of_tolerance = 0.5;

static oc_mix_node *entry(const oc_mix *mix, const oc_node *node) {
    return &mix->nodes[oc_node_id(node)];
}

oc_value *oc_narrow_source(const oc_mix *mix, const oc_value *value) {
    const oc_node *cast = oc_is_float32(value) ? oc_made_by(value, "Cast") : NULL;
    oc_value *source = cast ? oc_node_input(cast, 0) : NULL;
    return source && oc_value_dtype(source) == mix->dtype ? source : NULL;
}

bool oc_is_storable(const oc_mix *mix, const oc_value *value) {
    return oc_is_float32(value) && oc_constant_count(value) >= OC_SMALLEST_STORED &&
           !oc_narrow_source(mix, value);
}

/* The Transpose is that of a table which a language model reads both ways. */
static bool is_layer(const oc_node *node) {
    return oc_node_class(node) == OC_LAYER ||
           ((oc_node_is(node, "Gather") || oc_node_is(node, "Transpose")) &&
            oc_constant_count(oc_node_input(node, 0)) >= OC_SMALLEST_TABLE);
}

static bool can_compute(const oc_mix *mix, const oc_node *node) {
    return !mix->stores_only && oc_node_has(node, OC_FLOAT16_SAFE) &&
           oc_node_output_count(node) == 1;
}

/* Whether some layer is narrow in the way that this mix would make it. */
static bool is_mixed_already(const oc_mix *mix) {
    OC_FOR_ALL_NODES(node, oc_rewriter_model(mix->rewriter)) {
        OC_FOR_INPUTS(input, node) {
            bool is_stored = oc_constant_count(oc_narrow_source(mix, input)) >= OC_SMALLEST_STORED;
            if ((is_layer(node) || (is_stored && oc_node_is(node, "Gather"))) &&
                (oc_value_dtype(input) == mix->dtype || (is_stored && !can_compute(mix, node))))
                return true;
        }
    }
    return false;
}

static oc_hindrance hinder(oc_hindrance hindrance, const char **detail, const char *text) {
    *detail = text;
    return hindrance;
}

static oc_hindrance range_hindrance(const oc_mix *mix, const oc_value *value, const char **detail) {
    const char *name = oc_value_name(value);
    double largest = mix->values[oc_value_id(value)].largest;
    if (mix->values[oc_value_id(value)].origins & OC_OF_HUGE_CONSTANT)
        return hinder(OC_HINDERED_BY_RANGE, detail,
                      oc_scratch_format(mix->rewriter,
                                        "'%s' is, or comes from, a constant that would overflow",
                                        name));
    if (mix->dtype != OC_FLOAT16)
        return OC_NO_HINDRANCE;
    if (mix->values[oc_value_id(value)].origins & OC_OF_EPSILON)
        return hinder(OC_HINDERED_BY_RANGE, detail,
                      oc_scratch_format(mix->rewriter,
                                        "'%s' is, or comes from, a constant that would underflow",
                                        name));
    if (largest > most_seen || (largest > 0 && largest < OC_SMALLEST_NORMAL_HALF))
        return hinder(OC_HINDERED_BY_RANGE, detail,
                      oc_scratch_format(mix->rewriter, "'%s' reaches %s%.3g", name,
                                        largest < 1 ? "only " : "", largest));
    return OC_NO_HINDRANCE;
}

oc_hindrance oc_value_hindrance(const oc_mix *mix, const oc_value *value, const char **detail) {
    const oc_mix_value *facts = &mix->values[oc_value_id(value)];
    const char *name = oc_value_name(value);
    const char *cause = facts->origins & OC_OF_POSITIONS ? "comes from positions, sizes or indices"
                        : facts->needs & OC_AS_ANGLE     ? "goes into an angle"
                        : facts->needs & OC_AS_INTEGER   ? "goes into an index or a whole number"
                                                         : NULL;
    if (cause)
        return hinder(OC_HINDERED_BY_POSITIONS, detail,
                      oc_scratch_format(mix->rewriter, "'%s' %s", name, cause));
    oc_hindrance found = range_hindrance(mix, value, detail);
    if (found || !(facts->origins & OC_OF_BIAS))
        return found;
    return hinder(OC_HINDERED_BY_RANGE, detail,
                  oc_scratch_format(mix->rewriter,
                                    "'%s' may hold a mask or a large bias for a Softmax or an Exp",
                                    name));
}

/* A layer takes data for what it is, even if a position or a mask has gone into that. */
static oc_hindrance operand_hindrance(const oc_mix *mix, const oc_node *node, const oc_value *input,
                                      const char **detail) {
    bool is_data = mix->values[oc_value_id(input)].origins & OC_OF_DATA;
    if (!oc_value_dtype(input) && can_compute(mix, node))
        return hinder(OC_HINDERED_BY_OPERATOR, detail, "the type of an input is not known");
    if (can_compute(mix, node) ? !oc_is_float32(input) : !oc_is_storable(mix, input))
        return OC_NO_HINDRANCE;
    return is_layer(node) && is_data ? range_hindrance(mix, input, detail)
                                     : oc_value_hindrance(mix, input, detail);
}

static oc_hindrance node_hindrance(const oc_mix *mix, const oc_node *node, const char **detail) {
    if (oc_node_is_kept(node) ||
        oc_option_lists(mix->rewriter, "keep_operators", oc_node_op_type(node)))
        return hinder(OC_HINDERED_BY_USER, detail, "it is to be kept");
    if (!oc_is_editable(node) || (!can_compute(mix, node) && !is_layer(node)))
        return hinder(OC_HINDERED_BY_OPERATOR, detail, "its operator is not safe in 16 bits");
    if (oc_graph_opset(oc_node_graph(node), "") < FIRST_OPSET) {
        oc_note(mix->rewriter, "nodes before opset 7 stay in float; run UpgradeOpset first");
        return hinder(OC_HINDERED_BY_OPERATOR, detail, "its opset is too old");
    }
    oc_hindrance found = OC_NO_HINDRANCE;
    OC_FOR_INPUTS(input, node)
        found = found ? found : operand_hindrance(mix, node, input, detail);
    OC_FOR_OUTPUTS(output, node)
        if (!found && (can_compute(mix, node) ||
                       (mix->values[oc_value_id(output)].origins & OC_OF_POSITIONS)))
            found = oc_value_hindrance(mix, output, detail);
    if (!found && mix->samples && !entry(mix, node)->has_run)
        return hinder(OC_HINDERED_UNMEASURED, detail, "no sample reaches it");
    return found;
}

static bool is_wanted(const oc_mix *mix, const oc_node *node) {
    bool makes_floats = false, has_weights = false, reads_narrow = false;
    OC_FOR_OUTPUTS(output, node)
        makes_floats |= oc_is_float32(output) && oc_value_use_count(output);
    OC_FOR_INPUTS(input, node) {
        const oc_node *maker = oc_is_float32(input) ? oc_value_producer(input) : NULL;
        has_weights |= oc_is_storable(mix, input);
        reads_narrow |= oc_narrow_source(mix, input) ||
                        (maker && entry(mix, maker)->narrowing == OC_COMPUTES_NARROW);
    }
    if (!makes_floats || !is_layer(node))
        return makes_floats && reads_narrow && !mix->stores_only;
    return can_compute(mix, node) || has_weights;
}

/* A narrow region starts at a layer, and goes on until a node is hindered. */
static void spread(const oc_mix *mix) {
    OC_FOR_ALL_NODES(node, oc_rewriter_model(mix->rewriter)) {
        oc_mix_node *e = entry(mix, node);
        e->is_wanted = is_wanted(mix, node);
        if (!e->is_wanted || (e->hindrance && !e->stores_instead))
            e->narrowing = OC_STAYS_WIDE;
        else
            e->narrowing =
                can_compute(mix, node) && !e->hindrance ? OC_COMPUTES_NARROW : OC_STORES_NARROW;
    }
}

static bool note_range(void *context, const oc_node *node, const oc_value *value,
                       const oc_tensor *tensor) {
    const oc_mix *mix = context;
    entry(mix, node)->has_run = true;
    bool is_new = oc_value_producer(value) == node || oc_value_is_input(value);
    const float *numbers = is_new && !oc_value_constant(value) ? oc_tensor_data(tensor) : NULL;
    float largest = 0;
    for (int64_t i = numbers ? oc_tensor_count(tensor) : 0; i-- > 0;)
        if (fabsf(numbers[i]) > largest && isfinite(numbers[i]))
            largest = fabsf(numbers[i]);
    oc_mix_value *facts = &mix->values[oc_value_id(value)];
    facts->largest = fmax(facts->largest, largest);
    return false;
}

static bool round_as_chosen(void *context, const oc_node *node, const oc_value *value,
                            const oc_tensor *tensor) {
    (void)tensor;
    const oc_mix *mix = context;
    const oc_node *maker = oc_value_producer(value);
    oc_narrowing narrowing = entry(mix, node)->narrowing;
    bool is_rounded = maker && maker != node && entry(mix, maker)->narrowing == OC_COMPUTES_NARROW;
    return narrowing == OC_STORES_NARROW ? oc_is_storable(mix, value)
                                         : narrowing == OC_COMPUTES_NARROW && !is_rounded;
}

/* Nodes that follow each other in the model, among those that could be narrow. */
typedef struct {
    oc_node **nodes;
    size_t count;
    oc_node **sibling; /* the nodes of the other half */
    bool must_fail;    /* as that half has passed */
} stretch;

static double gain_of(const stretch *s) {
    double gain = 0;
    for (size_t i = 0; i < s->count; i++) {
        gain += is_layer(s->nodes[i]) ? OC_SMALLEST_STORED : 1;
        OC_FOR_INPUTS(input, s->nodes[i])
            gain += oc_is_float32(input) ? (double)oc_constant_count(input) : 0;
    }
    return gain;
}

/* It is cut before a layer, into parts of about equal gain. A lone layer parts from the rest. */
static size_t middle_of(const stretch *s) {
    double total = gain_of(s), before = 0, best = INFINITY;
    size_t middle = is_layer(s->nodes[0]) ? 1 : s->count / 2;
    for (size_t i = 1; i < s->count; i++) {
        before += gain_of(&(stretch){s->nodes + i - 1, 1});
        if (is_layer(s->nodes[i]) && fabs(2 * before - total) < best) {
            best = fabs(2 * before - total);
            middle = i;
        }
    }
    return middle;
}

/* Takes a stretch out of the mix for this difference, or with NULL puts it in. */
typedef void verdict(const oc_mix *mix, const stretch *s, const char *difference);

static void judge_nodes(const oc_mix *mix, const stretch *s, const char *difference) {
    const char *detail = NULL;
    if (difference && s->count == 1)
        detail = oc_scratch_format(mix->rewriter, "with it, %s", difference);
    else if (difference)
        detail = oc_scratch_format(mix->rewriter, "with it and %zu more near it, %s", s->count - 1,
                                   difference);
    for (size_t i = 0; i < s->count; i++) {
        entry(mix, s->nodes[i])->hindrance = detail ? OC_HINDERED_BY_ERROR : OC_NO_HINDRANCE;
        entry(mix, s->nodes[i])->detail = detail;
    }
    spread(mix);
}

static void judge_weights(const oc_mix *mix, const stretch *s, const char *difference) {
    for (size_t i = 0; i < s->count; i++)
        entry(mix, s->nodes[i])->stores_instead = !difference;
    spread(mix);
}

/* Tries all at once. What spoils the outputs is halved, and the part with the most to gain is tried
 * next, on top of all that has passed. So the mix that is left has been run just as it is. */
static void search(oc_mix *mix, oc_rehearsal *rehearsal, stretch all, verdict *judge,
                   int most_tries) {
    stretch pending[2 * MOST_TRIES + 1] = {all};
    size_t count = all.count > 0;
    for (int tries = 0; tries < most_tries && count > 0;) {
        size_t best = 0;
        for (size_t i = 1; i < count; i++)
            best = gain_of(&pending[i]) > gain_of(&pending[best]) ? i : best;
        stretch s = pending[best];
        pending[best] = pending[--count];
        bool fails = s.must_fail && s.count > 1;
        if (!fails) {
            judge(mix, &s, NULL);
            const char *difference =
                oc_rehearse(rehearsal, share_of_tolerance, round_as_chosen, mix);
            judge(mix, &s, difference);
            fails = difference != NULL;
            tries++;
        }
        for (size_t i = 0; !fails && i < count; i++)
            pending[i].must_fail |= pending[i].nodes == s.sibling && pending[i].sibling == s.nodes;
        if (fails && s.count > 1) {
            size_t middle = middle_of(&s);
            pending[count++] = (stretch){s.nodes, middle, s.nodes + middle};
            pending[count++] = (stretch){s.nodes + middle, s.count - middle, s.nodes};
        }
    }
}

/* A layer that has to compute in float may still bear rounded weights. */
static bool may_store_instead(const oc_mix *mix, const oc_node *node) {
    oc_hindrance hindrance = entry(mix, node)->hindrance;
    bool has_weights = false, is_free = true;
    if (!is_layer(node) || !can_compute(mix, node) ||
        (hindrance != OC_HINDERED_BY_ERROR && hindrance != OC_HINDERED_BY_RANGE))
        return false;
    OC_FOR_INPUTS(input, node) {
        has_weights |= oc_is_storable(mix, input);
        is_free &=
            !oc_is_storable(mix, input) || !oc_value_hindrance(mix, input, &(const char *){0});
    }
    return has_weights && is_free && entry(mix, node)->has_run;
}

static void measure(oc_mix *mix, oc_rehearsal *rehearsal) {
    const oc_model *model = oc_rewriter_model(mix->rewriter);
    stretch all = {oc_scratch(mix->rewriter, mix->node_ids, sizeof(oc_node *))};
    OC_FOR_ALL_NODES(node, model)
        if (entry(mix, node)->narrowing)
            all.nodes[all.count++] = node;
    search(mix, rehearsal, all, judge_nodes, MOST_TRIES);

    /* Without a narrow layer, a second run could not tell that the mix has been chosen. */
    bool has_narrow_layer = false;
    all.count = 0;
    OC_FOR_ALL_NODES(node, model) {
        has_narrow_layer |= is_layer(node) && entry(mix, node)->narrowing;
        if (may_store_instead(mix, node))
            all.nodes[all.count++] = node;
    }
    if (has_narrow_layer)
        search(mix, rehearsal, all, judge_weights, MOST_TRIES_OF_WEIGHTS);
}

static bool is_exact(const oc_mix *mix, const oc_tensor *tensor) {
    oc_tensor *narrow = oc_tensor_new_converted(tensor, mix->dtype, &(oc_error){0});
    bool is_same = narrow != NULL;
    for (int64_t i = 0; is_same && i < oc_tensor_count(tensor); i++)
        is_same = oc_tensor_real(narrow, i) == oc_tensor_real(tensor, i);
    oc_tensor_release(narrow);
    return is_same;
}

/* A mask of 0 and -100 is added in float, but loses nothing by being stored narrow. */
static void store_exact_biases(const oc_mix *mix) {
    OC_FOR_ALL_NODES(node, oc_rewriter_model(mix->rewriter)) {
        oc_mix_node *e = entry(mix, node);
        bool stores = e->is_wanted && e->hindrance == OC_HINDERED_BY_RANGE && !e->narrowing;
        OC_FOR_INPUTS(input, node)
            if (stores && oc_is_storable(mix, input))
                stores = (mix->values[oc_value_id(input)].origins & OC_OF_BIAS) &&
                         is_exact(mix, oc_value_constant(input));
        if (stores)
            e->narrowing = OC_STORES_NARROW;
    }
}

void oc_choose_mix(oc_mix *mix, bool measures) {
    /* What stayed in an earlier run would now be measured against what that run has rounded. */
    if (is_mixed_already(mix))
        oc_note(mix->rewriter, "the model has layers in %s already, so its mix is left as it is",
                oc_dtype_name(mix->dtype));
    else
        spread(mix);
    bool has_work = false;
    for (size_t id = 0; id < mix->node_ids; id++)
        has_work |= mix->nodes[id].is_wanted;
    oc_rehearsal *rehearsal = NULL;
    if (measures && (has_work || oc_option_bool(mix->rewriter, "interface"))) {
        rehearsal =
            oc_rehearsal_new(mix->rewriter, mix->dtype, mix->rtol, mix->atol, note_range, mix);
        mix->samples = oc_rehearsal_sample_count(rehearsal);
        mix->has_own_data = oc_rehearsal_has_own_data(rehearsal);
    }
    OC_FOR_ALL_NODES(node, oc_rewriter_model(mix->rewriter))
        if (entry(mix, node)->is_wanted)
            entry(mix, node)->hindrance = node_hindrance(mix, node, &entry(mix, node)->detail);
    if (has_work)
        spread(mix);
    if (mix->samples)
        measure(mix, rehearsal);
    store_exact_biases(mix);
    oc_rehearsal_free(rehearsal);
}
