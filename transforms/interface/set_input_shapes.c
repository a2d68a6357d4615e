/* SetInputShapes: fixes sizes that the inputs leave open.
 *
 *     x[batch,3,?], mask[batch]   ->   x[1,3,64], mask[1]      with the shape x=1x3x64
 *
 * A named size is fixed wherever it occurs, in expressions too, but a shape has the last word on
 * its own input. A size that is fixed already cannot be changed, since the graph may depend on it.
 */
#include "onnxclean/match.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name;
    int64_t count;
    oc_dim *sizes; /* unknown where it is to stay as it is */
} assignment;

static const char *read_size(const char *text, oc_dim *size) {
    *size = oc_dim_unknown();
    if (*text == '?')
        return text + 1;
    char *end = NULL;
    errno = 0;
    *size = oc_dim_of(strtoll(text, &end, 10));
    return *text >= '0' && *text <= '9' && errno == 0 ? end : NULL;
}

/* Reads NAME=1x3x?x224, in which the name may hold anything. */
static bool read_assignment(oc_rewriter *rewriter, const char *text, assignment *result) {
    const char *equals = strrchr(text, '=');
    if (!equals || equals == text)
        return false;
    *result = (assignment){oc_scratch_format(rewriter, "%.*s", (int)(equals - text), text), 0,
                           oc_scratch(rewriter, strlen(equals), sizeof(oc_dim))};
    for (const char *rest = equals + 1; *rest;) {
        if (result->count > 0 && !strchr("x,", *rest++))
            return false;
        rest = read_size(rest, &result->sizes[result->count++]);
        if (!rest)
            return false;
    }
    return true;
}

static bool read_dim(oc_rewriter *rewriter, const char *text, assignment *dim) {
    if (read_assignment(rewriter, text, dim) && dim->count == 1 &&
        oc_dim_is_number(dim->sizes[0], NULL))
        return true;
    oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "'%s' is not of the form batch=1", text);
    return false;
}

static bool read_shape(oc_rewriter *rewriter, const char *text, assignment *shape) {
    if (read_assignment(rewriter, text, shape))
        return true;
    oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "'%s' is not of the form image=1x3x224x224", text);
    return false;
}

static const char *listed(oc_rewriter *rewriter, const char *list, const char *name) {
    enum { LONGEST = 60 };
    if (strlen(list) > LONGEST)
        return strstr(list, ", ...") ? list : oc_scratch_format(rewriter, "%s, ...", list);
    return oc_scratch_format(rewriter, "%s%s'%s'", list, *list ? ", " : "", name);
}

/* What a size that is declared as `text` becomes. */
typedef struct named_size {
    const char *text;
    oc_dim size;
    struct named_size *next;
} named_size;

/* A name that is given two sizes stands for neither of them. */
static void assign(oc_rewriter *rewriter, named_size **list, const char *text, oc_dim size) {
    while (*list && strcmp((*list)->text, text) != 0)
        list = &(*list)->next;
    if (!*list) {
        *list = oc_scratch(rewriter, 1, sizeof **list);
        **list = (named_size){text, size};
    } else if (!oc_dim_equal((*list)->size, size)) {
        (*list)->size = oc_dim_unknown();
    }
}

static bool is_name(oc_model *model, const char *text) {
    for (size_t i = 0; oc_model_dim_name(model, i); i++)
        if (strcmp(oc_model_dim_name(model, i), text) == 0)
            return true;
    return false;
}

static bool is_declared_by_an_input(const oc_graph *graph, const char *text) {
    OC_FOR_GRAPH_INPUTS(input, graph) {
        for (int64_t axis = 0; axis < oc_value_rank(input); axis++) {
            const char *declared = oc_dim_text(oc_value_dim(input, axis));
            if (declared && strcmp(declared, text) == 0)
                return true;
        }
    }
    return false;
}

static void plan_dim(oc_rewriter *rewriter, const assignment *dim, named_size **list) {
    oc_model *model = oc_rewriter_model(rewriter);
    if (is_name(model, dim->name) || is_declared_by_an_input(oc_model_graph(model), dim->name)) {
        assign(rewriter, list, dim->name, dim->sizes[0]);
        return;
    }
    const char *names = "";
    for (size_t i = 0; oc_model_dim_name(model, i); i++)
        names = listed(rewriter, names, oc_model_dim_name(model, i));
    oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "no open size is called '%s'; the model has %s",
                     dim->name, *names ? names : "none with a name");
}

static oc_value *find_input(oc_rewriter *rewriter, const char *name) {
    const oc_graph *graph = oc_model_graph(oc_rewriter_model(rewriter));
    oc_value *input = oc_graph_find_value(graph, name);
    if (input && oc_value_is_input(input) && oc_type_kind(oc_value_type(input)) == OC_KIND_TENSOR)
        return input;
    const char *names = "";
    OC_FOR_GRAPH_INPUTS(other, graph)
        if (!oc_value_initializer(other))
            names = listed(rewriter, names, oc_value_name(other));
    oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "no input tensor is called '%s'; the model has %s",
                     name, *names ? names : "no input");
    return NULL;
}

static void plan_shape(oc_rewriter *rewriter, const assignment *shape, named_size **list) {
    const oc_value *input = find_input(rewriter, shape->name);
    int64_t rank = input ? oc_value_rank(input) : OC_UNKNOWN_RANK;
    if (rank != OC_UNKNOWN_RANK && rank != shape->count) {
        oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "input '%s' has %d axes, not %d", shape->name,
                         (int)rank, (int)shape->count);
        return;
    }
    for (int64_t axis = 0; axis < rank; axis++) {
        oc_dim size = oc_value_dim(input, axis);
        int64_t fixed = 0;
        if (oc_dim_is_unknown(shape->sizes[axis]))
            continue;
        if (oc_dim_is_number(size, &fixed) && !oc_dim_is(shape->sizes[axis], fixed))
            oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "axis %d of input '%s' is fixed at %lld",
                             (int)axis, shape->name, (long long)fixed);
        else if (oc_dim_text(size))
            assign(rewriter, list, oc_dim_text(size), shape->sizes[axis]);
    }
}

/* Expressions go first, as their text changes once a part is fixed. */
static void fix_names(oc_rewriter *rewriter, const named_size *list) {
    oc_model *model = oc_rewriter_model(rewriter);
    for (const named_size *named = list; named; named = named->next)
        if (!is_name(model, named->text))
            oc_model_replace_dim(model, named->text, named->size);
    for (const named_size *named = list; named; named = named->next) {
        oc_model_replace_dim(model, named->text, named->size);
        oc_rewriter_commit(rewriter);
    }
}

static void fix_shape(oc_rewriter *rewriter, const assignment *shape) {
    oc_value *input = find_input(rewriter, shape->name);
    const oc_type *declared = oc_value_declared_type(input);
    bool is_done = oc_type_rank(declared) == shape->count;
    for (int64_t axis = 0; axis < oc_type_rank(declared); axis++) {
        if (oc_dim_is_unknown(shape->sizes[axis]))
            shape->sizes[axis] = oc_type_dims(declared)[axis];
        else
            is_done &= oc_dim_equal(shape->sizes[axis], oc_type_dims(declared)[axis]);
    }
    if (is_done)
        return;
    oc_value_retype_input(input, oc_tensor_type(oc_rewriter_model(rewriter), oc_value_dtype(input),
                                                shape->count, shape->sizes));
    oc_rewriter_commit(rewriter);
}

static void refuse_negative_sizes(oc_rewriter *rewriter, const oc_graph *graph) {
    OC_FOR_GRAPH_INPUTS(input, graph) {
        const oc_type *type = oc_value_declared_type(input);
        for (int64_t axis = 0; type && axis < oc_type_rank(type); axis++)
            if (oc_dim_less(oc_type_dims(type)[axis], oc_dim_of(0)))
                oc_rewriter_fail(rewriter, OC_ERROR_USAGE,
                                 "these sizes make axis %d of input '%s' negative", (int)axis,
                                 oc_value_name(input));
    }
}

static void check_options(oc_rewriter *rewriter) {
    assignment unused;
    for (size_t i = 0; oc_option_item(rewriter, "dims", i); i++)
        read_dim(rewriter, oc_option_item(rewriter, "dims", i), &unused);
    for (size_t i = 0; oc_option_item(rewriter, "shapes", i); i++)
        read_shape(rewriter, oc_option_item(rewriter, "shapes", i), &unused);
}

static void run(oc_rewriter *rewriter) {
    named_size *names = NULL;
    assignment next;
    for (size_t i = 0; oc_option_item(rewriter, "dims", i); i++)
        if (read_dim(rewriter, oc_option_item(rewriter, "dims", i), &next))
            plan_dim(rewriter, &next, &names);
    for (size_t i = 0; oc_option_item(rewriter, "shapes", i); i++)
        if (read_shape(rewriter, oc_option_item(rewriter, "shapes", i), &next))
            plan_shape(rewriter, &next, &names);
    if (oc_rewriter_has_failed(rewriter))
        return;
    fix_names(rewriter, names);
    for (size_t i = 0; oc_option_item(rewriter, "shapes", i); i++)
        if (read_shape(rewriter, oc_option_item(rewriter, "shapes", i), &next))
            fix_shape(rewriter, &next);
    refuse_negative_sizes(rewriter, oc_model_graph(oc_rewriter_model(rewriter)));
}

const oc_pass oc_set_input_shapes = {
    OC_PASS_ABI,
    "SetInputShapes",
    "Fix sizes that the inputs leave open",
    (const oc_option[]){
        {"dims", OC_OPTION_LIST, NULL, "named sizes, each as batch=1"},
        {"shapes", OC_OPTION_LIST, NULL, "inputs, each as image=1x3x224x224; ? leaves a size open"},
        {0},
    },
    .run = run,
    .check_options = check_options,
};
