/* The sizes of two models that are joined. A name holds only within its model, so the second's
 * takes that of the size which feeds it, and else keeps clear of the first's. */
#include "base/text.h"
#include "ir/join.h"

#include <inttypes.h>

static const oc_type *shape_of(const oc_value *value) {
    return value->label.declared ? oc_innermost_type(value->label.declared) : &oc_unknown_type;
}

static const char *name_of(oc_dim size) {
    return oc_dim_is_placeholder(size) ? NULL : oc_dim_text(size);
}

/* Fixes the axis of an input that has this size, and returns whether there is one. */
static bool fix_input(oc_join *join, oc_dim inferred, const char *name, oc_dim size) {
    const oc_values *inputs = &oc_model_graph(join->first)->inputs;
    for (size_t i = 0; i < inputs->count; i++) {
        oc_value *input = inputs->items[i];
        const oc_type *type = input->label.declared;
        for (int64_t axis = 0; type && axis < type->rank; axis++) {
            const char *own = name_of(type->dims[axis]);
            if (oc_dim_is_number(type->dims[axis], NULL) ||
                !(oc_dim_equal(oc_value_dim(input, axis), inferred) ||
                  (own && name && oc_same(own, name))))
                continue;
            oc_join_note(join,
                         "axis %" PRId64 " of input '%s' is now %" PRId64
                         ", the only size that the second model takes",
                         axis, input->label.name, size.number);
            if (own) {
                oc_model_replace_dim(join->first, own, size);
                return true;
            }
            oc_type *fixed =
                oc_type_new_tensor(&join->first->arena, type->dtype, type->rank, type->dims);
            ((oc_dim *)fixed->dims)[axis] = size;
            oc_value_retype_input(input, fixed);
            return true;
        }
    }
    return false;
}

static void fix_sizes(oc_join *join, oc_value *source, const oc_value *input) {
    const oc_type *wanted = shape_of(input);
    for (int64_t axis = 0; shape_of(source)->rank == wanted->rank && axis < wanted->rank; axis++) {
        oc_dim given = shape_of(source)->dims[axis], size = wanted->dims[axis];
        if (!oc_dim_is_number(size, NULL) || oc_dim_is_number(given, NULL))
            continue;
        if (!fix_input(join, oc_value_dim(source, axis), name_of(given), size))
            oc_join_note(join,
                         "the second model takes only %" PRId64 " along axis %" PRId64
                         " of '%s', so give inputs for which '%s' has that size",
                         size.number, axis, input->label.name, source->label.name);
        else if (oc_model_infer(join->first, &(oc_error){0}) && !source->is_input)
            oc_value_declare_inferred(source);
    }
}

/* `meanings` gets the first's name for each of the second's, or "" if there is no single one. */
static void bind_names(oc_join *join, const oc_value *source, const oc_value *input,
                       oc_map *meanings) {
    const oc_type *given = shape_of(source), *taken = shape_of(input);
    for (int64_t axis = 0; given->rank == taken->rank && axis < taken->rank; axis++) {
        const char *name = name_of(taken->dims[axis]), *meaning = name_of(given->dims[axis]);
        const char *earlier = name ? oc_map_get(meanings, name) : NULL;
        if (name && meaning)
            oc_map_put(join->arena, meanings, name,
                       earlier && !oc_same(earlier, meaning) ? "" : meaning);
    }
}

static const char *unused_name(oc_join *join, oc_map *used, const char *wanted) {
    const char *name = NULL;
    for (size_t n = 1; !name || !oc_add_name(join->arena, used, name); n++)
        name = oc_arena_format(join->arena, "%s_%zu", wanted, n);
    return name;
}

static void rename_sizes(oc_join *join, const oc_map *meanings) {
    oc_model *second = join->second;
    oc_map of_first = {0}, used = {0};
    OC_VECTOR(const char *) names = {0};
    const char *name = NULL;
    for (size_t i = 0; (name = oc_model_dim_name(join->first, i)); i++) {
        oc_add_name(join->arena, &of_first, name);
        oc_add_name(join->arena, &used, name);
    }
    for (size_t i = 0; (name = oc_model_dim_name(second, i)); i++) {
        oc_add_name(join->arena, &used, name);
        if (name_of(oc_dim_named(second, name)))
            OC_PUSH(join->arena, names, oc_arena_string(join->arena, name));
    }
    /* Two names may change places, so each goes by way of an unused one. */
    OC_VECTOR(oc_rename) pending = {0};
    for (size_t i = 0; i < names.count; i++) {
        name = names.items[i];
        const char *meaning = oc_or_empty(oc_map_get(meanings, name));
        if (*meaning ? oc_same(meaning, name) : !oc_map_get(&of_first, name))
            continue;
        const char *unused = unused_name(join, &used, name);
        oc_model_replace_dim(second, name, oc_dim_named(second, unused));
        if (!*meaning)
            oc_join_note(
                join,
                "size '%s' of the second model is now '%s', as nothing ties it to the first's",
                name, unused);
        meaning = *meaning ? oc_arena_string(join->arena, meaning) : unused;
        OC_PUSH(join->arena, join->renames, (oc_rename){OC_RENAMED_DIM, name, meaning});
        OC_PUSH(join->arena, pending, (oc_rename){OC_RENAMED_DIM, unused, meaning});
    }
    for (size_t i = 0; i < pending.count; i++)
        oc_model_replace_dim(second, pending.items[i].from,
                             oc_dim_named(second, pending.items[i].to));
}

void oc_join_sizes(oc_join *join) {
    const oc_values *inputs = &oc_model_graph(join->second)->inputs;
    oc_map meanings = {0};
    for (size_t i = 0; i < inputs->count; i++)
        if (join->sources[i])
            fix_sizes(join, join->sources[i], inputs->items[i]);
    for (size_t i = 0; i < inputs->count; i++)
        if (join->sources[i])
            bind_names(join, join->sources[i], inputs->items[i], &meanings);
    rename_sizes(join, &meanings);
}
