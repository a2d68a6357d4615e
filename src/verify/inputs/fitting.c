/* Integer inputs that chance would never make fit: targets, axes, steps and the sizes of parts. */
#include "ops/op.h"
#include "verify/session.h"

typedef struct {
    const oc_session *session;
    const oc_trial_plan *plan;
} sizes;

static oc_dim size_named(void *context, const char *name) {
    const sizes *of = context;
    const oc_variable *variable = oc_map_get(&of->session->variables_by_name, name);
    return variable ? oc_resolve_size(of->session, of->plan, variable->symbol) : oc_dim_unknown();
}

static int64_t size_or(sizes *of, oc_dim size, int64_t fallback) {
    const char *text = oc_dim_text(size);
    oc_dim_is_number(text ? oc_dim_parse(text, size_named, of) : size, &fallback);
    return fallback;
}

/* The sizes that the result declares, as far as it does. The last open one takes what is left. */
static int64_t target_size(sizes *of, const oc_node *reshape, int64_t axis, int64_t rank) {
    const oc_type *declared = oc_node_output(reshape, 0)->label.declared;
    if (!declared || declared->rank != rank)
        return axis == rank - 1 ? -1 : 1;
    int64_t open = -1;
    for (int64_t later = axis + 1; later < rank; later++)
        open = size_or(of, declared->dims[later], -1) < 0 ? 1 : open;
    return size_or(of, declared->dims[axis], open);
}

/* The axes in order, but for Squeeze those of size 1. */
static int64_t axis_number(const oc_node *node, int64_t wanted) {
    const oc_value *data = oc_node_input(node, 0);
    for (int64_t axis = 0; oc_node_is(node, "Squeeze") && axis < oc_value_rank(data); axis++)
        if (oc_dim_is(oc_value_dim(data, axis), 1) && wanted-- == 0)
            return axis;
    return wanted;
}

void oc_fit_integers(const oc_session *session, const oc_trial_plan *plan, const oc_feed *feed,
                     oc_tensor *tensor) {
    const oc_node *node = feed->hints.steered->node;
    sizes of = {session, plan};
    int64_t whole =
        size_or(&of, oc_value_dim(oc_node_input(node, 0), oc_node_int(node, "axis", 0)), 1);
    for (int64_t i = 0, count = tensor->count; i < count; i++) {
        int64_t number = 0;
        switch (oc_role_of(node, feed->hints.steered->index)) {
        case OC_ROLE_TARGET: number = target_size(&of, node, i, count); break;
        case OC_ROLE_PARTS: number = whole / count + (i < whole % count); break;
        case OC_ROLE_AXES: number = axis_number(node, i); break;
        case OC_ROLE_STRIDES: number = 1; break;
        case OC_ROLE_ENDS: number = 2 + i; break;
        default: break;
        }
        oc_tensor_write(tensor, i, 1, OC_INT64, &number);
    }
}
