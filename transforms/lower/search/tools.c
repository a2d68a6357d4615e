#include "lowering.h"

oc_value *oc_cannot_lower(oc_rewriter *rewriter, const char *reason) {
    oc_decline(rewriter, "%s", reason);
    return NULL;
}

oc_value *oc_widened(oc_rewriter *rewriter, oc_value *value) {
    return oc_is_wide_float(value) ? value : oc_cast_to(rewriter, value, OC_FLOAT);
}

static oc_dim evaluate(oc_size size, const oc_value *source) {
    oc_dim base = size.axis < 0 ? oc_dim_of(1) : oc_value_dim(source, size.axis);
    return oc_dim_floor_div(oc_dim_mul(base, oc_dim_of(size.times)), oc_dim_of(size.over));
}

static oc_value *computed_size(oc_rewriter *rewriter, oc_size size, oc_value *shape) {
    oc_value *result = oc_sliced(rewriter, shape, 0, size.axis, size.axis + 1);
    if (size.times != 1)
        result = OC_APPLY(rewriter, "Mul", result, oc_one_int(rewriter, "size", size.times));
    return size.over == 1
               ? result
               : OC_APPLY(rewriter, "Div", result, oc_one_int(rewriter, "size", size.over));
}

/* Reshape reads a 0 as the size that its input has there. */
static bool may_copy_wrongly(const oc_value *value, const oc_value *source, size_t rank,
                             const oc_size *sizes) {
    for (size_t i = 0; i < rank; i++) {
        oc_dim size = evaluate(sizes[i], source);
        if (!oc_dim_less(oc_dim_of(0), size) &&
            !oc_dim_equal(size, oc_value_dim(value, (int64_t)i)))
            return true;
    }
    return false;
}

oc_value *oc_reshaped_by(oc_rewriter *rewriter, oc_value *value, oc_value *source, size_t rank,
                         const oc_size *sizes) {
    enum { FIRST_WITH_ALLOWZERO = 14 };
    if (!value)
        return NULL;
    int64_t *target = oc_scratch(rewriter, rank, sizeof *target);
    size_t unknowns = 0;
    for (size_t i = 0; i < rank; i++) {
        if (!oc_dim_is_number(evaluate(sizes[i], source), &target[i])) {
            target[i] = -1;
            unknowns++;
        }
    }
    if (unknowns <= 1)
        return oc_emit_reshape(rewriter, value, (int64_t)rank, target);
    oc_value *shape = OC_APPLY(rewriter, "Shape", source);
    oc_value **parts = oc_scratch(rewriter, rank, sizeof(oc_value *));
    for (size_t i = 0; i < rank; i++)
        parts[i] = target[i] < 0 ? computed_size(rewriter, sizes[i], shape)
                                 : oc_one_int(rewriter, "size", target[i]);
    oc_node *reshape =
        OC_EMIT(rewriter, "Reshape", value, oc_concatenated(rewriter, 0, rank, parts));
    if (!may_copy_wrongly(value, source, rank, sizes))
        return oc_result(rewriter, reshape);
    if (oc_node_opset(reshape) < FIRST_WITH_ALLOWZERO)
        return oc_cannot_lower(rewriter, "a size of 0 needs opset 14; run UpgradeOpset first");
    oc_node_set_int(reshape, "allowzero", 1);
    return oc_result(rewriter, reshape);
}

bool oc_replace_all(oc_rewriter *rewriter, const oc_node *node, oc_value *const *results) {
    for (size_t i = oc_node_output_count(node); i-- > 0;) {
        oc_value *output = oc_node_output(node, i);
        if (output && oc_value_use_count(output) > 0 && !oc_replace(rewriter, output, results[i]))
            return false;
    }
    return true;
}
