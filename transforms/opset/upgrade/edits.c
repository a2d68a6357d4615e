/* The converters' edits: moving attributes to inputs, and putting new nodes in a node's place. */
#include "upgrade.h"

#include <inttypes.h>
#include <string.h>

int64_t oc_upgrade_goal(const oc_rewriter *rewriter, const oc_node *node) {
    const oc_upgrade *upgrade = oc_rewriter_state(rewriter);
    return upgrade->opset ? upgrade->opset : oc_graph_opset(oc_node_graph(node), "");
}

bool oc_upgrade_refuse(oc_rewriter *rewriter, const oc_node *node, const char *reason) {
    return oc_rewriter_fail(rewriter, OC_ERROR_UNSUPPORTED,
                            "cannot be converted to opset %" PRId64 ": %s", oc_node_opset(node),
                            reason);
}

/* Whether the upgrade goes as far as the opset that a conversion has to draw on. */
static bool reaches(oc_rewriter *rewriter, const oc_node *node, int64_t opset, const char *need) {
    return oc_upgrade_goal(rewriter, node) >= opset ||
           oc_upgrade_refuse(
               rewriter, node,
               oc_scratch_format(rewriter, "%s; ask for opset %" PRId64 " or later", need, opset));
}

/* Whether the attribute has a value in every call of the function that holds the node. */
static bool is_always_given(oc_rewriter *rewriter, const oc_node *node, const char *name) {
    const oc_attr *attr = oc_node_attr(node, name);
    const char *reference = oc_attr_reference(attr);
    if (!reference)
        return attr != NULL;
    oc_upgrade *upgrade = oc_rewriter_state(rewriter);
    const oc_graph *function = oc_graph_root(oc_node_graph(node));
    const char *key = oc_scratch_format(rewriter, "%p %s", (const void *)function, reference);
    if (*oc_table_slot(upgrade->given, key, strlen(key)))
        return true;
    OC_FOR_ALL_NODES(call, oc_rewriter_model(rewriter))
        if (oc_node_function(call) == function && !is_always_given(rewriter, call, reference))
            return false;
    *oc_table_slot(upgrade->given, key, strlen(key)) = upgrade;
    return true;
}

bool oc_upgrade_states(oc_rewriter *rewriter, const oc_node *node, const char *name) {
    if (!oc_node_attr(node, name))
        return false;
    return is_always_given(rewriter, node, name) ||
           oc_upgrade_refuse(
               rewriter, node,
               oc_scratch_format(rewriter, "not every call of the function gives its '%s'", name));
}

bool oc_drop_attr(oc_node *node, const char *name) {
    bool is_stated = oc_node_attr(node, name) != NULL;
    oc_node_remove_attr(node, name);
    return is_stated;
}

bool oc_upgrade_rename(oc_node *node, const char *from, const char *to) {
    const oc_attr *attr = oc_node_attr(node, from);
    if (attr)
        oc_node_copy_attr(node, to, attr);
    return oc_drop_attr(node, from);
}

/* A Constant can refer to the function's attribute in the node's stead. */
static oc_value *forward_reference(oc_rewriter *rewriter, const oc_node *node,
                                   const oc_attr *attr) {
    static const char *const forms[OC_ATTR_TYPES + 1] = {
        [OC_ATTR_FLOAT] = "value_float",
        [OC_ATTR_INT] = "value_int",
        [OC_ATTR_FLOATS] = "value_floats",
        [OC_ATTR_INTS] = "value_ints",
    };
    enum { FIRST_OPSET_WITH_FORMS = 12 };
    const char *form = forms[oc_attr_kind_of(attr)];
    if (!form) {
        oc_upgrade_refuse(rewriter, node, "an attribute that its caller sets has no type");
        return NULL;
    }
    if (!reaches(rewriter, node, FIRST_OPSET_WITH_FORMS, "its caller sets what is now an input"))
        return NULL;
    oc_node *constant = oc_emit(rewriter, "Constant", 0, NULL, 1);
    oc_node_set_operator(constant, "Constant", FIRST_OPSET_WITH_FORMS);
    oc_node_copy_attr(constant, form, attr);
    return oc_result(rewriter, constant);
}

static oc_value *attr_as_value(oc_rewriter *rewriter, const oc_node *node, const oc_attr *attr) {
    if (oc_attr_reference(attr))
        return forward_reference(rewriter, node, attr);
    oc_attr_kind kind = oc_attr_kind_of(attr);
    bool is_integer = kind == OC_ATTR_INT || kind == OC_ATTR_INTS;
    int64_t rank = kind == OC_ATTR_INTS || kind == OC_ATTR_FLOATS;
    int64_t count = (int64_t)oc_attr_count(attr);
    const void *items = is_integer ? (const void *)oc_attr_ints(attr) : oc_attr_floats(attr);
    oc_error error = {0};
    oc_tensor *tensor =
        oc_tensor_new(is_integer ? OC_INT64 : OC_FLOAT, rank, &count, items, &error);
    return oc_adopt_constant(rewriter, oc_attr_name(attr), tensor, &error);
}

static bool put_input(oc_node *node, const char *name, size_t input, oc_value *value) {
    if (value)
        oc_node_set_input(node, input, value);
    return value && oc_drop_attr(node, name);
}

bool oc_upgrade_move(oc_rewriter *rewriter, oc_node *node, const char *name, size_t input) {
    const oc_attr *attr = oc_node_attr(node, name);
    return attr && put_input(node, name, input, attr_as_value(rewriter, node, attr));
}

static oc_value *attr_as_real(oc_rewriter *rewriter, const oc_node *node, const oc_attr *attr) {
    enum { FIRST_OPSET_WITH_CAST_LIKE = 15 };
    oc_dtype dtype = oc_upgrade_dtype(node);
    if (oc_dtype_is_float(dtype) && oc_attr_count(attr))
        return oc_scalar(rewriter, oc_attr_name(attr), dtype, *oc_attr_floats(attr));
    oc_value *value = attr_as_value(rewriter, node, attr);
    if (!value || dtype == OC_FLOAT)
        return value;
    if (dtype != OC_UNDEFINED)
        return oc_cast_to(rewriter, value, dtype);
    if (!reaches(rewriter, node, FIRST_OPSET_WITH_CAST_LIKE, "its element type is unknown"))
        return NULL;
    oc_node *cast = OC_EMIT(rewriter, "CastLike", value, oc_node_input(node, 0));
    oc_node_set_operator(cast, "CastLike", FIRST_OPSET_WITH_CAST_LIKE);
    return oc_result(rewriter, cast);
}

bool oc_upgrade_move_real(oc_rewriter *rewriter, oc_node *node, const char *name, size_t input) {
    return oc_upgrade_states(rewriter, node, name) &&
           put_input(node, name, input, attr_as_real(rewriter, node, oc_node_attr(node, name)));
}

oc_dtype oc_upgrade_dtype(const oc_node *node) {
    oc_dtype dtype = oc_value_dtype(oc_node_input(node, 0));
    return dtype != OC_UNDEFINED ? dtype : oc_value_dtype(oc_node_output(node, 0));
}

oc_value *oc_with_zeros_to_copy(oc_rewriter *rewriter, oc_value *value, size_t rank,
                                oc_value *shape) {
    oc_value *is_filled = oc_cast_to(rewriter, shape, OC_BOOL);
    oc_value *leading = oc_cast_to(rewriter, is_filled, OC_INT64);
    oc_value *trailing = oc_constant_ints(rewriter, "ones", rank, (int64_t[]){1, 1});
    oc_value *sizes = oc_concatenated(rewriter, 0, 2, (oc_value *[]){leading, trailing});
    return OC_APPLY(rewriter, "Expand", value, sizes);
}

oc_value *oc_upgrade_unflatten(oc_rewriter *rewriter, const oc_node *node, oc_value *value,
                               oc_value *original) {
    enum { FIRST_OPSET_WITH_ALLOWZERO = 14 };
    oc_value *shape = OC_APPLY(rewriter, "Shape", original);
    if (oc_upgrade_goal(rewriter, node) >= FIRST_OPSET_WITH_ALLOWZERO) {
        oc_node *reshape = OC_EMIT(rewriter, "Reshape", value, shape);
        oc_node_set_operator(reshape, "Reshape", FIRST_OPSET_WITH_ALLOWZERO);
        oc_node_set_int(reshape, "allowzero", 1);
        return oc_result(rewriter, reshape);
    }
    return OC_APPLY(rewriter, "Reshape", oc_with_zeros_to_copy(rewriter, value, 2, shape), shape);
}

bool oc_upgrade_replace(oc_rewriter *rewriter, oc_node *node, size_t count,
                        oc_value *const *results) {
    /* The results are held against the types that it had before the conversion. */
    oc_node_set_operator(node, oc_node_op_type(node), oc_node_opset(node) - 1);
    for (size_t i = 0; i < count; i++)
        if (oc_node_output(node, i))
            oc_replace(rewriter, oc_node_output(node, i), results[i]);
    return oc_remove_unused_node(rewriter, node) ||
           oc_rewriter_fail(rewriter, OC_ERROR_UNSUPPORTED,
                            "it must be replaced, but it is kept or holds a node that is");
}
