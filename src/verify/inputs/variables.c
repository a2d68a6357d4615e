/* The sizes that the inputs leave open, and what binds them: the result's types and the settings.
 */
#include "base/text.h"
#include "verify/session.h"

#include <inttypes.h>

static const oc_type *declared_type(const oc_value *value) {
    return value->label.declared ? value->label.declared : &oc_unknown_type;
}

static const char *name_of(oc_dim dim) {
    return oc_dim_is_placeholder(dim) ? NULL : oc_dim_text(dim);
}

static oc_dim add_variable(oc_session *session, const char *name, int64_t axis, bool is_named) {
    oc_variable *variable = OC_NEW(&session->arena, oc_variable);
    *variable = (oc_variable){name,
                              session->variables.count,
                              oc_dim_symbol(session->dims, name),
                              oc_dim_unknown(),
                              axis,
                              is_named};
    OC_PUSH(&session->arena, session->variables, variable);
    oc_map_put(&session->arena, &session->variables_by_name, name, variable);
    return variable->symbol;
}

static oc_dim find_symbol(void *session, const char *name) {
    const oc_variable *variable = oc_map_get(&((oc_session *)session)->variables_by_name, name);
    return variable ? variable->symbol : oc_dim_unknown();
}

/* NULL unless the size is one variable alone. */
static oc_variable *variable_of(const oc_session *session, oc_dim size) {
    const char *name = NULL;
    return oc_dim_is_symbol(size, &name) ? oc_map_get(&session->variables_by_name, name) : NULL;
}

typedef struct {
    const oc_session *session;
    const oc_trial_plan *plan;
} resolver;

static oc_dim resolve_symbol(void *context, oc_dim symbol) {
    const resolver *with = context;
    const oc_variable *variable = variable_of(with->session, symbol);
    while (!oc_dim_is_unknown(variable->bound_to)) {
        if (oc_dim_is_number(variable->bound_to, NULL))
            return variable->bound_to;
        variable = variable_of(with->session, variable->bound_to);
    }
    return with->plan ? oc_dim_of(with->plan->sizes[variable->index]) : variable->symbol;
}

oc_dim oc_resolve_size(const oc_session *session, const oc_trial_plan *plan, oc_dim size) {
    return oc_dim_substitute(size, resolve_symbol, &(resolver){session, plan});
}

/* Makes two sizes equal by binding a variable, if they are not already. */
static bool unify(oc_session *session, oc_dim a, oc_dim b) {
    a = oc_resolve_size(session, NULL, a);
    b = oc_resolve_size(session, NULL, b);
    oc_variable *x = variable_of(session, a);
    oc_variable *y = variable_of(session, b);
    if (oc_dim_equal(a, b))
        return true;
    if (x && (y || oc_dim_is_number(b, NULL)))
        x->bound_to = b;
    else if (y && oc_dim_is_number(a, NULL))
        y->bound_to = a;
    else
        return false;
    return true;
}

/* The plain names come first, so that the other names can be read as expressions over them. */
static void add_plain_names(oc_session *session, const oc_feed *feed) {
    const oc_type *type = oc_innermost_type(declared_type(feed->input));
    for (int64_t axis = 0; axis < type->rank; axis++) {
        const char *name = name_of(type->dims[axis]);
        if (name && oc_is_identifier(name) && !oc_map_get(&session->variables_by_name, name))
            add_variable(session, name, axis, true);
    }
}

static oc_dim size_for(oc_session *session, const oc_feed *feed, int64_t axis, oc_dim declared) {
    if (oc_dim_is_number(declared, NULL))
        return declared;
    const char *name = name_of(declared);
    bool is_named = name != NULL;
    if (!is_named)
        name = oc_arena_format(&session->arena, "%s[%" PRId64 "]", feed->input->label.name, axis);
    oc_dim size = is_named ? oc_dim_parse(name, find_symbol, session) : find_symbol(session, name);
    return oc_dim_is_unknown(size) ? add_variable(session, name, axis, is_named) : size;
}

/* A copy of the original's type, over the variables. Where the rank is open it has sizes even so,
 * enough for any guess. */
static oc_type *open_type(oc_session *session, const oc_feed *feed, const oc_type *type,
                          const oc_type *counterpart) {
    oc_type *copy = OC_COPY_ARRAY(&session->arena, oc_type, type, 1);
    if (type->element && type->kind != OC_KIND_MAP)
        copy->element = open_type(session, feed, type->element,
                                  counterpart->element ? counterpart->element : &oc_unknown_type);
    if (type->kind != OC_KIND_TENSOR)
        return copy;
    if (type->rank < 0 && counterpart->kind == OC_KIND_TENSOR)
        copy->rank = counterpart->rank;
    int64_t count = copy->rank < 0 ? OC_MOST_GUESSED_AXES : copy->rank;
    oc_dim *dims = OC_NEW_ARRAY(&session->arena, oc_dim, count);
    for (int64_t axis = 0; axis < count; axis++) {
        dims[axis] =
            size_for(session, feed, axis, type->rank < 0 ? oc_dim_unknown() : type->dims[axis]);
        if (copy->rank < 0)
            variable_of(session, dims[axis])->is_guess = true;
    }
    copy->dims = dims;
    return copy;
}

/* Whether the result takes the same kind of data, sizes aside. */
static bool same_structure(const oc_type *was, const oc_type *is) {
    if (is->kind == OC_KIND_UNKNOWN)
        return true;
    if (was->kind != is->kind || was->dtype != is->dtype)
        return false;
    if (was->element)
        return same_structure(was->element, is->element);
    return was->rank < 0 || is->rank < 0 || was->rank == is->rank;
}

/* Holds a size that the result declares against the original's. `names` has the size that each of
 * the result's names has stood for so far. */
static bool adopt_size(oc_session *session, oc_map *names, oc_dim *size, oc_dim declared,
                       bool is_on_purpose) {
    if (oc_dim_is_number(declared, NULL)) {
        if (!is_on_purpose)
            return oc_dim_equal(oc_resolve_size(session, NULL, *size), declared);
        if (unify(session, *size, declared))
            return true;
        if (oc_dim_is_number(*size, NULL))
            return false;
        *size = declared;
        return true;
    }
    const char *name = name_of(declared);
    if (!name)
        return true;
    if (oc_dim_is_number(*size, NULL))
        oc_add_caveat(session, "'%s' was tried only at %" PRId64 " against the original", name,
                      size->number);
    const oc_variable *variable = variable_of(session, *size);
    if (variable && variable->is_named && !is_on_purpose) {
        if (!oc_same(
                oc_dim_name_now(session->result, session->original->renames.count, variable->name),
                name))
            return false;
        is_on_purpose = true;
    }
    const oc_dim *earlier = oc_map_get(names, name);
    if (!earlier) {
        oc_map_put(&session->arena, names, name, size);
        return true;
    }
    return oc_dim_equal(*size, *earlier) || (is_on_purpose && unify(session, *size, *earlier));
}

/* Where a fixed batch size has become another, the trials are made at that other size. */
static bool adopt_batch(oc_session *session, oc_feed *feed, const oc_type *is) {
    const oc_type *ours = feed->type;
    int64_t slice = 0;
    if (!feed->form.is_rebatched || ours->rank < 1 || is->rank < 1 ||
        !oc_dim_is_number(ours->dims[0], &slice) || slice < 1 ||
        oc_dim_equal(ours->dims[0], is->dims[0]))
        return true;
    if (!session->slice) {
        session->slice = slice;
        session->batch = size_for(session, feed, 0, is->dims[0]);
    }
    *(oc_dim *)ours->dims = session->batch;
    feed->is_sliced = true;
    return slice == session->slice;
}

static bool adopt_counterpart(oc_session *session, oc_map *names, oc_feed *feed,
                              const oc_type *is) {
    const oc_type *was = declared_type(feed->input);
    const oc_type *ours = oc_innermost_type(feed->type);
    const oc_type *theirs = oc_innermost_type(is);
    bool is_retyped = session->is_related && feed->counterpart->is_retyped;
    bool is_on_purpose = is_retyped || !session->is_related || (feed->form.axes && was->rank < 0);
    bool fits = same_structure(was, is) && (is_on_purpose || oc_innermost_type(was)->rank >= 0 ||
                                            theirs->rank < 0 || theirs->kind != OC_KIND_TENSOR);
    fits = fits && adopt_batch(session, feed, is);
    for (int64_t axis = 0; fits && axis < theirs->rank; axis++)
        fits = adopt_size(session, names, (oc_dim *)&ours->dims[axis], theirs->dims[axis],
                          is_on_purpose);
    return fits || oc_conclude(session, is_retyped ? OC_NOT_VERIFIED : OC_MISMATCH,
                               "input '%s' is %s in the original and %s in the result",
                               feed->input->label.name, oc_type_describe(&session->arena, was),
                               oc_type_describe(&session->arena, declared_type(feed->counterpart)));
}

/* Binds the variables of its type to the sizes of what the user gave. */
static bool takes_datum(oc_session *session, const oc_feed *feed) {
    const oc_type *type = feed->type;
    const oc_type *fixed = feed->form.axes ? NULL : feed->counterpart->label.declared;
    const oc_datum *datum = feed->given;
    const oc_tensor *tensor = oc_datum_tensor(datum);
    if (type->kind != OC_KIND_TENSOR || !tensor)
        return type->kind == OC_KIND_UNKNOWN || type->kind == OC_KIND_OPTIONAL ||
               type->kind == oc_datum_kind(datum);
    bool fits = type->dtype == tensor->dtype && (type->rank < 0 || type->rank == tensor->rank);
    for (int64_t axis = 0; type->rank < 0 && type->dims && axis < OC_MOST_GUESSED_AXES; axis++)
        unify(session, type->dims[axis], oc_dim_of(axis < tensor->rank ? tensor->dims[axis] : 1));
    for (int64_t axis = 0; fits && axis < type->rank; axis++) {
        oc_dim size = oc_dim_of(tensor->dims[axis]);
        /* Real inputs may differ in a size of one name, unless the result has fixed that. */
        fits = unify(session, type->dims[axis], size) ||
               !oc_dim_is_number(
                   fixed && fixed->rank == type->rank ? fixed->dims[axis] : type->dims[axis], NULL);
    }
    return fits;
}

static bool apply_input(oc_session *session, const oc_given *setting, bool is_optional,
                        oc_error *error) {
    oc_arena *arena = &session->arena;
    oc_suggestion suggestion = {.typed = setting->name};
    for (size_t i = 0; i < session->feeds.count; i++) {
        oc_feed *feed = &session->feeds.items[i];
        oc_suggestion_consider(&suggestion, feed->input->label.name);
        if (!oc_same(feed->input->label.name, setting->name))
            continue;
        feed->given = setting->datum;
        return takes_datum(session, feed) ||
               oc_fail(error, OC_ERROR_USAGE,
                       "the data for input '%s' is %s, which does not fit %s%s", setting->name,
                       oc_type_describe(arena, oc_type_of_datum(arena, feed->given)),
                       oc_type_describe(arena, declared_type(feed->counterpart)),
                       oc_datum_tensor(feed->given) &&
                               oc_datum_tensor(feed->given)->dtype != feed->type->dtype
                           ? ": its element type differs"
                           : " at the sizes chosen");
    }
    /* A sample often comes with its labels. */
    return is_optional ||
           oc_fail(error, OC_ERROR_USAGE, "the two models share no input named '%s'%s",
                   setting->name, oc_suggestion_text(arena, &suggestion));
}

static bool apply_dim(oc_session *session, const oc_given *setting, oc_error *error) {
    oc_dim symbol = find_symbol(session, setting->name);
    if (oc_dim_is_unknown(symbol)) {
        oc_suggestion suggestion = {.typed = setting->name};
        for (size_t i = 0; i < session->variables.count; i++)
            oc_suggestion_consider(&suggestion, session->variables.items[i]->name);
        return oc_fail(error, OC_ERROR_USAGE, "no input has a dimension named '%s'%s",
                       setting->name, oc_suggestion_text(&session->arena, &suggestion));
    }
    if (setting->size < 0)
        return oc_fail(error, OC_ERROR_USAGE, "dimension '%s' cannot be negative", setting->name);
    return unify(session, symbol, oc_dim_of(setting->size)) ||
           oc_fail(error, OC_ERROR_USAGE, "dimension '%s' is fixed at %s, and cannot be %" PRId64,
                   setting->name,
                   oc_dim_describe(&session->arena, oc_resolve_size(session, NULL, symbol)),
                   setting->size);
}

/* Data for an input that has a default must have its element type, and may have any shape. */
static const oc_type *default_type(oc_session *session, const oc_value *input) {
    oc_type type = {OC_KIND_TENSOR, input->initializer->dtype, OC_UNKNOWN_RANK};
    return OC_COPY_ARRAY(&session->arena, oc_type, &type, 1);
}

static bool apply(oc_session *session, const oc_givens *givens, oc_error *error) {
    oc_text names = {&session->arena};
    for (size_t i = 0; i < givens->items.count; i++) {
        const oc_given *given = &givens->items.items[i];
        if (!(given->datum ? apply_input(session, given, givens->label != NULL, error)
                           : apply_dim(session, given, error)))
            return false;
        oc_text_format(&names, "%s'%s'", i ? ", " : "", given->name);
    }
    for (size_t i = 0; givens->label && i < session->feeds.count; i++) {
        const oc_feed *feed = &session->feeds.items[i];
        if (!feed->given && !feed->input->initializer)
            return oc_fail(error, OC_ERROR_USAGE, "there is no data for input '%s'%s%s",
                           feed->input->label.name, names.size ? ", only for " : "",
                           oc_text_string(&names));
    }
    return true;
}

/* The original may run only where the sizes that it names alike are equal. */
static void suit_fixed_inputs(oc_session *session) {
    for (size_t i = 0; i < session->fixed_inputs.count; i++) {
        const oc_fixed_input *fixed = &session->fixed_inputs.items[i];
        const oc_type *type = fixed->declared;
        for (int64_t axis = 0; type && type->rank == fixed->tensor->rank && axis < type->rank;
             axis++) {
            const char *name = name_of(type->dims[axis]);
            if (name && !oc_dim_is_unknown(find_symbol(session, name)))
                unify(session, find_symbol(session, name), oc_dim_of(fixed->tensor->dims[axis]));
        }
    }
}

bool oc_find_variables(oc_session *session, oc_error *error) {
    oc_feed *feeds = session->feeds.items;
    session->variables.count = 0;
    session->slice = 0;
    session->variables_by_name = (oc_map){0};
    for (size_t i = 0; i < session->feeds.count; i++)
        if (!feeds[i].input->initializer)
            add_plain_names(session, &feeds[i]);
    oc_map names = {0};
    for (size_t i = 0; i < session->feeds.count; i++) {
        const oc_value *input = feeds[i].input;
        feeds[i].given = NULL;
        const oc_type *was = declared_type(input);
        const oc_type *is = oc_restored_type(&session->arena, declared_type(feeds[i].counterpart),
                                             was, &feeds[i].form);
        feeds[i].type = input->initializer ? default_type(session, input)
                                           : open_type(session, &feeds[i], was, is);
        if (!input->initializer && !adopt_counterpart(session, &names, &feeds[i], is))
            return false;
    }
    if (!apply(session, &session->verifier->settings, error) ||
        (session->sample && !apply(session, session->sample, error)))
        return false;
    suit_fixed_inputs(session);
    return true;
}
