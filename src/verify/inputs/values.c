/* Seeded data for the inputs of a trial. */
#include "base/integer.h"
#include "base/text.h"
#include "exec/executor.h"
#include "verify/session.h"

#include <inttypes.h>
#include <stdlib.h>

enum { BLOCK = 512, SEQUENCE_LENGTH = 3, MAP_SIZE = 4, MOST_TESTED_NUMBERS = 4 };

/* What open sizes may make of one input, and what all the inputs of a trial may come to. */
static const double most_guessed_elements = 1 << 22;
static const double most_elements = 1 << 28;

typedef struct {
    const oc_session *session; /* NULL, as the plan's sizes are, if all sizes are numbers */
    const oc_trial_plan *plan;
    const oc_hints *hints;
    oc_random random;
    oc_arena arena;
    oc_error *error;
    double elements; /* made so far */
} maker;

static int64_t below(maker *m, int64_t limit) {
    return (int64_t)(oc_random_bits(&m->random) % (uint64_t)limit);
}

static double draw_real(maker *m) {
    /* Small values pass through a network that larger ones saturate. */
    static const double spreads[] = {1, 1.0 / 16, 4};
    size_t trial = m->session ? m->session->comparison->trials.count : 0;
    if (m->plan->style == OC_SIGNED)
        return spreads[trial % OC_COUNT(spreads)] * oc_random_normal(&m->random);
    return (m->plan->style == OC_ONES) + 0.05 + 0.9 * oc_random_uniform(&m->random);
}

/* Starts each row with a 1, so that no row is masked out altogether. */
static int64_t draw_flag(maker *m, const oc_tensor *tensor, int64_t index) {
    int64_t row = tensor->rank ? tensor->dims[tensor->rank - 1] : 1;
    return (row > 1 && index % row == 0) || below(m, 3) > 0;
}

static int64_t draw_integer(maker *m, const oc_tensor *tensor, int64_t index) {
    const oc_hints *hints = m->hints;
    oc_style style = m->plan->style;
    if (style >= OC_ONES)
        return style == OC_ONES;
    if (tensor->dtype == OC_BOOL || (hints->is_mask && !hints->index_limit))
        return draw_flag(m, tensor, index);
    int64_t highest = (int64_t)fmin(oc_dtype_highest(tensor->dtype), INT32_MAX);
    if (hints->index_limit) {
        int64_t limit = oc_min(hints->index_limit, style == OC_SIGNED ? highest + 1 : 3);
        return below(m, limit);
    }
    if (style == OC_POSITIVE)
        return 1 + below(m, 3);
    if (hints->numbers.count && below(m, 4) > 0)
        return hints->numbers.items[below(m, (int64_t)hints->numbers.count)];
    /* A lone integer is most often a count. */
    if (tensor->count == 1)
        return 2 + below(m, 3);
    if (highest <= UINT8_MAX)
        return below(m, UINT8_MAX + 1);
    return below(m, 19) - (oc_dtype_is_signed(tensor->dtype) ? 9 : 0);
}

static oc_string draw_word(maker *m) {
    static const char *const words[] = {"1", "-2", "30", "a", "Bc", "a Bc d", ""};
    enum { NUMERALS = 3 };
    if (m->hints->words.count && (m->plan->style != OC_SIGNED || below(m, 4) > 0))
        return m->hints->words.items[below(m, (int64_t)m->hints->words.count)];
    const char *word = words[below(m, m->plan->style == OC_SIGNED ? OC_COUNT(words) : NUMERALS)];
    return (oc_string){word, strlen(word)};
}

static void fill_numbers(maker *m, oc_tensor *tensor) {
    bool is_annotated = m->hints->datatype.kind != OC_DATATYPE_NONE;
    bool is_real = is_annotated || oc_dtype_is_float(tensor->dtype);
    for (int64_t first = 0; first < tensor->count; first += BLOCK) {
        union {
            double real;
            int64_t integer;
        } block[BLOCK];
        int64_t count = oc_min(BLOCK, tensor->count - first);
        for (int64_t i = 0; i < count; i++) {
            if (is_annotated)
                block[i].real =
                    oc_draw_from_datatype(&m->random, m->hints, tensor->dtype, m->plan->style);
            else if (is_real)
                block[i].real = draw_real(m);
            else
                block[i].integer = draw_integer(m, tensor, first + i);
        }
        oc_tensor_write(tensor, first, count, is_real ? OC_DOUBLE : OC_INT64, block);
    }
}

static oc_tensor *make_tensor(maker *m, oc_dtype dtype, int64_t rank, const int64_t *dims) {
    oc_tensor *tensor = oc_tensor_new(dtype, rank, dims, NULL, m->error);
    if (!tensor)
        return NULL;
    if (dtype != OC_STRING) {
        fill_numbers(m, tensor);
        return tensor;
    }
    for (int64_t i = 0; i < tensor->count; i++)
        ((oc_string *)tensor->data)[i] = draw_word(m);
    return tensor;
}

/* Under a low memory limit, no time goes into inputs that a run could not even copy. */
static double elements_left(const maker *m) {
    int64_t memory = m->session ? m->session->verifier->limits.memory : -1;
    return fmin(most_elements, memory < 0 ? INFINITY : (double)memory) - m->elements;
}

static oc_datum *make_shaped(maker *m, const oc_type *type) {
    int64_t rank = type->rank < 0 ? m->plan->guessed_rank : type->rank;
    int64_t *dims = OC_NEW_ARRAY(&m->arena, int64_t, rank);
    double elements = 1;
    double declared = 1;
    for (int64_t axis = 0; axis < rank; axis++) {
        oc_dim size = oc_resolve_size(m->session, NULL, type->dims[axis]);
        if (!oc_dim_is_number(oc_resolve_size(m->session, m->plan, size), &dims[axis]))
            dims[axis] = -1;
        elements *= (double)dims[axis];
        declared *= oc_dim_is_number(size, NULL) ? (double)dims[axis] : 1;
    }
    if (elements > fmin(fmax(most_guessed_elements, 4 * declared), elements_left(m))) {
        oc_fail(m->error, OC_ERROR_LIMIT, "it would have %.0f elements", elements);
        return NULL;
    }
    m->elements += elements;
    return oc_datum_adopting(make_tensor(m, type->dtype, rank, dims));
}

static oc_tensor *make_keys(maker *m, oc_dtype dtype) {
    const oc_hints *hints = m->hints;
    size_t known = dtype == OC_STRING ? hints->words.count : hints->numbers.count;
    int64_t count = known ? oc_min((int64_t)known, MAP_SIZE) : MAP_SIZE;
    oc_string words[MAP_SIZE] = {{"a", 1}, {"b", 1}, {"c", 1}, {"d", 1}};
    int64_t numbers[MAP_SIZE] = {0, 1, 2, 3};
    if (dtype == OC_STRING)
        return oc_tensor_new(dtype, 1, &count, known ? hints->words.items : words, m->error);
    oc_tensor *keys = oc_tensor_new(dtype, 1, &count, NULL, m->error);
    if (keys)
        oc_tensor_write(keys, 0, count, OC_INT64, known ? hints->numbers.items : numbers);
    return keys;
}

static oc_datum *make_map(maker *m, oc_dtype key_dtype, oc_dtype value_dtype) {
    oc_tensor *keys = make_keys(m, key_dtype);
    oc_tensor *values = keys ? make_tensor(m, value_dtype, 1, keys->dims) : NULL;
    oc_datum *map = values ? oc_datum_new_map(keys, values) : NULL;
    oc_tensor_release(keys);
    oc_tensor_release(values);
    return map;
}

static bool is_plain(oc_dtype dtype) {
    return dtype == OC_STRING || oc_dtype_is_numeric(dtype);
}

static oc_datum *make(maker *m, const oc_type *type) {
    if (type->kind == OC_KIND_TENSOR && is_plain(type->dtype))
        return make_shaped(m, type);
    const oc_type *element = type->element ? type->element : &oc_unknown_type;
    if (type->kind == OC_KIND_MAP && is_plain(type->dtype) && element->kind == OC_KIND_TENSOR &&
        is_plain(element->dtype))
        return make_map(m, type->dtype, element->dtype);
    bool is_sequence = type->kind == OC_KIND_SEQUENCE;
    if (!is_sequence && type->kind != OC_KIND_OPTIONAL) {
        oc_fail(m->error, OC_ERROR_UNSUPPORTED, "no data of type %s can be made up",
                oc_type_describe(&m->arena, type));
        return NULL;
    }
    oc_datum *items[SEQUENCE_LENGTH] = {0};
    size_t count = is_sequence && !element->element ? SEQUENCE_LENGTH : 1;
    size_t made = 0;
    while (made < count && (items[made] = make(m, element)))
        made++;
    oc_datum *datum = NULL;
    if (made == count)
        datum = is_sequence ? oc_datum_new_sequence(count, items) : oc_datum_new_optional(*items);
    oc_release_data(items, made);
    return datum;
}

oc_datum *oc_make_datum(const oc_type *type, uint64_t seed, oc_error *error) {
    maker m = {NULL, &(oc_trial_plan){0}, &(oc_hints){.is_mask = true}, {seed}, .error = error};
    oc_datum *datum = make(&m, type);
    oc_arena_clear(&m.arena);
    return datum;
}

static bool is_flag(const oc_feed *feed) {
    return feed->type->dtype == OC_BOOL || feed->hints.is_mask;
}

size_t oc_choice_count(const oc_feed *feed) {
    const oc_type *type = feed->type;
    if (feed->given || feed->hints.steered)
        return 1;
    if (type->kind == OC_KIND_OPTIONAL)
        return 2;
    if (oc_type_element_count(type) != 1 || !oc_dtype_is_numeric(type->dtype))
        return 1;
    oc_datatype allowed = feed->hints.datatype;
    if (is_flag(feed) && oc_datatype_allows(allowed, 0) && oc_datatype_allows(allowed, 1))
        return 2;
    if (allowed.kind != OC_DATATYPE_NONE)
        return 1;
    size_t tested = (size_t)oc_min((int64_t)feed->hints.numbers.count, MOST_TESTED_NUMBERS);
    return tested ? tested + 2 : 1;
}

static size_t choice_of(const oc_trial_plan *plan, const oc_feed *feed) {
    return plan->turned == feed ? plan->choice : 0;
}

/* Each number that it is tested against, then the two on either side of the first. */
static int64_t switch_value(const oc_feed *feed, size_t choice) {
    if (is_flag(feed))
        return choice == 0;
    size_t tested = oc_choice_count(feed) - 2;
    if (choice < tested)
        return feed->hints.numbers.items[choice];
    int64_t first = oc_clamp(feed->hints.numbers.items[0], INT64_MIN + 1, INT64_MAX - 1);
    return choice == tested ? first + 1 : first - 1;
}

static oc_datum *make_switch(maker *m, const oc_feed *feed) {
    size_t choice = choice_of(m->plan, feed);
    if (feed->type->kind == OC_KIND_OPTIONAL)
        return choice == 0 ? make(m, feed->type) : oc_datum_new_optional(NULL);
    oc_datum *datum = make(m, feed->type);
    int64_t value = switch_value(feed, choice);
    if (datum)
        oc_tensor_write((oc_tensor *)oc_datum_tensor(datum), 0, 1, OC_INT64, &value);
    return datum;
}

/* Scaling keeps signs and zeros, so a variance or a divisor stays one. */
static oc_datum *make_near(maker *m, const oc_tensor *usual) {
    if (m->hints->datatype.kind != OC_DATATYPE_NONE)
        return oc_datum_adopting(make_tensor(m, usual->dtype, usual->rank, usual->dims));
    oc_tensor *tensor = oc_tensor_new(usual->dtype, usual->rank, usual->dims, NULL, m->error);
    for (int64_t i = 0; tensor && i < usual->count; i++) {
        double value = oc_tensor_real(usual, i) * (1.02 + 0.08 * oc_random_uniform(&m->random));
        oc_tensor_write(tensor, i, 1, OC_DOUBLE, &value);
    }
    return oc_datum_adopting(tensor);
}

static bool make_input(maker *m, const oc_feed *feed, oc_datum **datum) {
    const oc_tensor *usual = feed->input->initializer;
    if (feed->given)
        *datum = oc_datum_retain(feed->given);
    else if (!usual)
        *datum = oc_choice_count(feed) > 1 ? make_switch(m, feed) : make(m, feed->type);
    else if (m->plan->overrides_defaults && oc_dtype_is_float(usual->dtype))
        *datum = make_near(m, usual);
    else
        return true;
    if (*datum && feed->hints.steered && m->plan->style == OC_SIGNED)
        oc_fit_integers(m->session, m->plan, feed, (oc_tensor *)oc_datum_tensor(*datum));
    return *datum || oc_fail_within(m->error, "input '%s'", feed->input->label.name);
}

bool oc_make_inputs(const oc_session *session, const oc_trial_plan *plan, uint64_t seed,
                    oc_datum **data, oc_error *error) {
    maker m = {session, plan, NULL, {seed}, .error = error};
    bool ok = true;
    for (size_t i = 0; ok && i < session->feeds.count; i++) {
        m.hints = &session->feeds.items[i].hints;
        ok = make_input(&m, &session->feeds.items[i], &data[i]);
    }
    oc_arena_clear(&m.arena);
    return ok;
}

const char *oc_describe_plan(oc_session *session, const oc_trial_plan *plan) {
    if (session->sample)
        return session->sample->label;
    oc_text text = {&session->arena};
    for (size_t i = 0; i < session->variables.count; i++) {
        const oc_variable *variable = session->variables.items[i];
        if (!variable->is_guess || variable->axis < plan->guessed_rank)
            oc_text_format(&text, " %s=%" PRId64, variable->name,
                           oc_resolve_size(session, plan, variable->symbol).number);
    }
    for (size_t i = 0; i < session->feeds.count; i++) {
        const oc_feed *feed = &session->feeds.items[i];
        const char *name = feed->input->label.name;
        if (feed->type->kind == OC_KIND_OPTIONAL && choice_of(plan, feed) > 0)
            oc_text_format(&text, " %s=none", name);
        else if (feed->type->kind == OC_KIND_TENSOR && oc_choice_count(feed) > 1)
            oc_text_format(&text, " %s=%" PRId64, name, switch_value(feed, choice_of(plan, feed)));
    }
    return oc_text_string(&text) + (text.size > 0);
}
