/* Hands the datatype, layout and sparsity of a replaced value on to its replacement. */
#include "ir/annotation.h"
#include "ops/op.h"
#include "rewrite/rewriter.h"

static bool says_something(oc_datatype type) {
    return type.kind != OC_DATATYPE_NONE && type.kind != OC_DATATYPE_FLOAT;
}

static bool has_known_layout(const oc_value *value) {
    const char *layout = oc_value_layout(value);
    return layout && *layout;
}

static void copy_entry(oc_value *to, const oc_value *from, const char *key, bool overrides) {
    const char *text = oc_value_annotation(from, key);
    if (text && (overrides || !oc_value_annotation(to, key)))
        oc_value_set_annotation(to, key, text);
}

/* Equal values share what is said of them. Where both say something, each keeps its own. */
static void fill_in(oc_value *to, const oc_value *from) {
    copy_entry(to, from, OC_DATATYPE_KEY,
               says_something(oc_value_datatype(from)) && !says_something(oc_value_datatype(to)));
    copy_entry(to, from, OC_LAYOUT_KEY, has_known_layout(from) && !has_known_layout(to));
    copy_entry(to, from, OC_SPARSITY_KEY, false);
}

static bool only_moves_data(const oc_node *node) {
    bool moves = oc_node_has(node, OC_MOVES_FIRST | OC_MOVES_ALL) || oc_node_is(node, "Pad") ||
                 oc_node_is(node, "Cast");
    return moves && oc_node_input(node, 0);
}

/* A weight is often annotated where the nodes that rearrange it are not. */
static oc_datatype datatype_of_source(const oc_value *value) {
    enum { MOST_STEPS = 16 };
    for (int step = 0; step < MOST_STEPS && only_moves_data(value->producer); step++) {
        value = oc_node_input(value->producer, 0);
        if (oc_value_datatype(value).kind)
            return oc_value_datatype(value);
    }
    return (oc_datatype){0};
}

/* Its elements are at hand, so no claim need be taken on trust. */
static void type_constant(oc_value *constant, const oc_value *folded) {
    oc_datatype own = oc_value_datatype(constant);
    oc_datatype type = own.kind ? own : datatype_of_source(folded);
    double lowest = 0;
    double highest = 0;
    if (oc_datatype_bounds(type, &lowest, &highest))
        oc_value_set_datatype(constant, oc_datatype_allows_tensor(type, constant->initializer)
                                            ? type
                                            : (oc_datatype){0});
}

void oc_inherit_annotations(oc_value *replacement, oc_value *value, const oc_value *name_holder) {
    /* What holds in a subgraph may hold only when that runs. */
    if (replacement->graph != value->graph)
        return;
    fill_in(replacement, name_holder == replacement ? value : name_holder);
    /* New nodes may go on reading the old value. */
    if (name_holder != value)
        fill_in(value, replacement);
    if (oc_value_is_stored_constant(replacement))
        type_constant(replacement, value);
}
