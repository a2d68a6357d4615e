/* CumSum, CumProd and LogCumSumExp. */
#include "ops/math/lanes.h"
#include "ops/math/loops.h"

typedef struct {
    const oc_loops *combine;
    double identity;
} scan;

/* The axis is an input if there is a second one. While that is unknown, 0 passes for it. */
static bool read_axis(oc_call *call, int64_t *axis) {
    if (!oc_has_input(call, 1))
        return oc_axis_attr(call, 0, axis);
    if (!oc_expect_scalar(call, 1))
        return false;
    int64_t given = oc_input(call, 1) ? oc_tensor_int(oc_input(call, 1), 0) : 0;
    return oc_call_axis(call, given, oc_input_rank(call, 0), axis);
}

static bool infer_cumulative(oc_call *call) {
    int64_t axis = 0;
    return read_axis(call, &axis) && oc_infer_same_shape(call);
}

static void scan_lane(const oc_call *call, const oc_lanes *lanes, oc_dtype wide) {
    const scan *s = call->op->data;
    oc_loop *combine = oc_loop_for(s->combine, wide);
    int64_t step = oc_call_int(call, "reverse", 0) ? -1 : 1;
    oc_wide *elements = lanes->elements;
    oc_wide *first = step > 0 ? elements : elements + lanes->length - 1;
    if (oc_call_int(call, "exclusive", 0)) {
        memmove(elements + (step > 0), elements + (step < 0),
                (size_t)(lanes->length - 1) * sizeof *elements);
        oc_convert(wide, first, OC_DOUBLE, &s->identity, 1);
    }
    /* Each partial result is an element, and runtimes go on from it as it was rounded. */
    bool rounds = wide == OC_DOUBLE && oc_input_dtype(call, 0) != OC_DOUBLE;
    for (int64_t i = 1; i < lanes->length; i++) {
        oc_wide *next = &first[i * step];
        oc_loop_apply(combine, 1, next, next - step, next);
        if (rounds)
            *(double *)next = (float)*(double *)next;
    }
}

static bool run_cumulative(oc_call *call, oc_tensor *y) {
    const oc_tensor *x = oc_input(call, 0);
    int64_t axis = 0;
    oc_lanes lanes;
    if (!read_axis(call, &axis) || !oc_lanes_new(call, x, axis, axis + 1, &lanes))
        return false;
    oc_dtype wide = oc_widest_dtype(x->dtype);
    for (int64_t lane = 0; lane < lanes.count; lane++) {
        oc_lane_read(&lanes, x, lane, wide);
        scan_lane(call, &lanes, wide);
        oc_lane_write(&lanes, y, lane, wide);
    }
    return true;
}

const oc_operator oc_cumulative_ops[] = {
    OC_OP("CumSum", OC_OTHER, infer_cumulative, run_cumulative, 0,
          .data = &(const scan){&oc_sum_loops, 0}, .map_axes = oc_map_cumulative),
    OC_OP("CumProd", OC_OTHER, infer_cumulative, run_cumulative, 0,
          .data = &(const scan){&oc_product_loops, 1}, .map_axes = oc_map_cumulative),
    OC_OP("LogCumSumExp", OC_OTHER, infer_cumulative, run_cumulative, 0,
          .data = &(const scan){&oc_log_sum_exp_loops, -INFINITY}),
    {0},
};
