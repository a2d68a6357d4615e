/* WriteDefaultAttributes and its inverse, RemoveDefaultAttributes. One importer needs every
 * attribute stated, and another refuses any that it has not heard of.
 *
 *     Elu(x)       <->   Elu <alpha = 1.0> (x)
 *     Conv(x, w)   <->   Conv <group = 1, strides = [1, 1], pads = [0, 0, 0, 0], ...> (x, w) */
#include "onnxclean/emit.h"
#include "onnxclean/window.h"

/* A list whose default has a length that depends on the node, so that no schema states it. */
typedef struct {
    const char *name;
    size_t per_axis;
    int64_t item;
} window_list;

enum { STRIDES, DILATIONS, PADS, OUTPUT_PADDING, WINDOW_LISTS };
static const window_list window_lists[WINDOW_LISTS] = {
    {"strides", 1, 1}, {"dilations", 1, 1}, {"pads", 2, 0}, {"output_padding", 1, 0}};

static bool is_selected(const oc_rewriter *rewriter, const oc_node *node, const char *attr) {
    return oc_option_selects(rewriter, "operators", oc_node_op_type(node)) &&
           oc_option_selects(rewriter, "attributes", attr);
}

static bool is_wanted(const oc_rewriter *rewriter, const oc_node *node, const char *attr) {
    return !oc_node_attr(node, attr) && is_selected(rewriter, node, attr);
}

/* The one list with a default, RNN's activations, suits only two directions. */
static bool is_single(const oc_attr *attr) {
    oc_attr_kind kind = oc_attr_kind_of(attr);
    return kind == OC_ATTR_INT || kind == OC_ATTR_FLOAT || kind == OC_ATTR_STRING;
}

static bool write_stated_defaults(oc_rewriter *rewriter, oc_node *node) {
    size_t before = oc_node_attr_count(node);
    const oc_attr *attr = NULL;
    for (size_t i = 0; (attr = oc_node_default_at(node, i)); i++)
        if (is_single(attr) && is_wanted(rewriter, node, oc_attr_name(attr)))
            oc_node_copy_attr(node, oc_attr_name(attr), attr);
    return oc_node_attr_count(node) > before;
}

static void write_list(oc_rewriter *rewriter, oc_node *node, const window_list *list, size_t axes) {
    size_t count = axes * list->per_axis;
    oc_node_set_ints(node, list->name, count,
                     oc_repeated_int(rewriter, (int64_t)count, list->item));
}

static bool write_window(oc_rewriter *rewriter, oc_node *node) {
    oc_sliding sliding;
    if (!oc_read_sliding(rewriter, node, &sliding))
        return false;
    size_t before = oc_node_attr_count(node);
    if (sliding.kernel && is_wanted(rewriter, node, "kernel_shape"))
        oc_node_set_ints(node, "kernel_shape", sliding.axes, sliding.kernel);
    bool has_pads = oc_has_explicit_pads(node) && !oc_node_attr(node, "output_shape");
    for (size_t i = 0; i < WINDOW_LISTS; i++)
        if (oc_node_takes(node, window_lists[i].name) && (i != PADS || has_pads) &&
            is_wanted(rewriter, node, window_lists[i].name))
            write_list(rewriter, node, &window_lists[i], sliding.axes);
    return oc_node_attr_count(node) > before;
}

static bool write_perm(oc_rewriter *rewriter, oc_node *node) {
    oc_ints perm;
    if (!is_wanted(rewriter, node, "perm") || !oc_read_perm(rewriter, node, &perm) || !perm.count)
        return false;
    oc_node_set_ints(node, "perm", perm.count, perm.items);
    return true;
}

static bool remove_attr(const oc_rewriter *rewriter, oc_node *node, const char *attr) {
    if (!is_selected(rewriter, node, attr))
        return false;
    oc_node_remove_attr(node, attr);
    return true;
}

static bool remove_stated_defaults(oc_rewriter *rewriter, oc_node *node) {
    bool removed = false;
    const oc_attr *attr = NULL;
    for (size_t i = 0; (attr = oc_node_default_at(node, i)); i++)
        removed |= oc_states_default(node, attr) && remove_attr(rewriter, node, oc_attr_name(attr));
    return removed;
}

static bool states_list(const oc_node *node, const window_list *list) {
    return oc_node_attr(node, list->name) && oc_list_has_only(node, list->name, list->item);
}

static bool remove_window_lists(oc_rewriter *rewriter, oc_node *node) {
    if (!oc_read_sliding(rewriter, node, &(oc_sliding){0}))
        return false;
    bool removed = false;
    for (size_t i = 0; i < WINDOW_LISTS; i++)
        removed |= states_list(node, &window_lists[i]) &&
                   remove_attr(rewriter, node, window_lists[i].name);
    return removed;
}

/* Without a 0 in the target, either value means what the default does. */
static bool remove_allowzero(oc_rewriter *rewriter, oc_node *node) {
    oc_ints target;
    if (!oc_node_attr(node, "allowzero") || !oc_read_ints(rewriter, node, 1, NULL, &target))
        return false;
    for (size_t i = 0; i < target.count; i++)
        if (target.items[i] == 0)
            return false;
    return remove_attr(rewriter, node, "allowzero");
}

/* It means nothing to a node that lists an axis. */
static bool remove_noop_flag(oc_rewriter *rewriter, oc_node *node) {
    static const char flag[] = "noop_with_empty_axes";
    const oc_value *axes = oc_node_input(node, 1);
    return oc_node_version(node) && oc_node_attr(node, flag) && axes &&
           oc_dim_less(oc_dim_of(0), oc_value_dim(axes, 0)) && remove_attr(rewriter, node, flag);
}

static const oc_option options[] = {
    {"operators", OC_OPTION_OPERATORS, NULL, "only on nodes of these types"},
    {"attributes", OC_OPTION_ATTRIBUTES, NULL, "only the attributes with these names"},
    {0},
};

const oc_pass oc_write_default_attributes = {
    OC_PASS_ABI,
    "WriteDefaultAttributes",
    "State the attributes that a node leaves at their defaults",
    options,
    .rules = (const oc_rule[]){OC_RULE("*", write_stated_defaults),
                               OC_RULE("*", write_window),
                               OC_RULE("Transpose", write_perm),
                               {0}},
};

const oc_pass oc_remove_default_attributes = {
    OC_PASS_ABI,
    "RemoveDefaultAttributes",
    "Remove the attributes that say no more than their defaults",
    options,
    .rules = (const oc_rule[]){OC_RULE("*", remove_stated_defaults),
                               OC_RULE("*", remove_window_lists),
                               OC_RULE("*", remove_noop_flag),
                               OC_RULE("Reshape", remove_allowzero),
                               {0}},
};
