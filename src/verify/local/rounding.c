/* How far rounding can move the result of a region.
 *
 * That depends on the terms that each element is made of, and not on its own size or on that of its
 * neighbours. So it is measured: the region runs again with its inner results moved by a unit in
 * the last place, and an element may be off by a few times what that did to it. */
#include "base/integer.h"
#include "verify/local/local.h"

#include <float.h>

enum { BLOCK = 512, UNITS_OF_INEXACT = 8, UNITS_NEAR_A_TIE = 1024, MARGIN = 8 };

static double unit_of(oc_dtype dtype) {
    return oc_significant_bits[dtype] ? ldexp(1, 1 - oc_significant_bits[dtype]) : 0;
}

bool oc_is_jump(const oc_node *node) {
    return oc_node_has(node, OC_JUMPS) && !oc_node_has(node, OC_CONVERTS);
}

static bool is_exact(const oc_visit *visit) {
    return !visit->op || oc_node_subgraph(visit->node, 0) || oc_never_rounds(visit->node) ||
           oc_is_jump(visit->node);
}

static void move(oc_probe *probe, oc_datum **datum, double units) {
    const oc_tensor *tensor = *datum ? oc_datum_tensor(*datum) : NULL;
    double unit = tensor && tensor->data ? unit_of(tensor->dtype) : 0;
    oc_tensor *moved = tensor && unit
                           ? oc_tensor_allocate(tensor->dtype, tensor->rank, tensor->dims,
                                                OC_UNFILLED, &(oc_error){0})
                           : NULL;
    if (!moved)
        return;
    probe->has_moved = true;
    bool is_narrow = unit > FLT_EPSILON;
    double least = tensor->dtype == OC_FLOAT16  ? 0x1p-24
                   : tensor->dtype == OC_DOUBLE ? 0
                                                : 0x1p-149;
    uint64_t signs = 0;
    for (int64_t first = 0; first < tensor->count; first += BLOCK) {
        double block[BLOCK];
        int64_t count = oc_min(BLOCK, tensor->count - first);
        oc_tensor_read(tensor, first, count, OC_DOUBLE, block);
        for (int64_t i = 0; i < count; i++, signs >>= 1) {
            signs = i % 64 ? signs : oc_random_bits(&probe->random);
            probe->has_overflowed |= probe->minds_overflow && isinf(block[i]);
            double shift = fabs(block[i]) * unit * (is_narrow ? 1 : units) + least;
            block[i] += isfinite(shift) ? signs & 1 ? shift : -shift : 0;
        }
        oc_tensor_write(moved, first, count, OC_DOUBLE, block);
    }
    oc_datum_release(*datum);
    *datum = oc_datum_adopting(moved);
}

void oc_probe_node(oc_probe *probe, oc_visit *visit, bool is_done) {
    if (probe->probing == OC_NUDGE_OVER_JUMPS && !is_done && oc_is_jump(visit->node))
        move(probe, &visit->inputs[0], UNITS_NEAR_A_TIE);
    /* A Cast rounds on purpose, so it gives other bits only for another operand. */
    if (probe->probing == OC_NUDGE_NOTHING || is_exact(visit) ||
        (oc_node_has(visit->node, OC_CONVERTS) && !probe->has_moved))
        return;
    bool is_inexact = !oc_node_has(visit->node, OC_ROUNDS_ONCE);
    size_t terms = is_inexact ? 1 : probe->probing >= OC_NUDGE_ALL_FLOATS ? 2 : 0;
    for (size_t i = 0; !is_done && i < terms && i < visit->node->inputs.count; i++)
        move(probe, &visit->inputs[i], is_inexact ? UNITS_OF_INEXACT : 1);
    for (size_t i = 0; is_done && i < visit->node->outputs.count; i++)
        if (is_inexact || probe->probing >= OC_NUDGE_ALL_FLOATS)
            move(probe, &visit->outputs[i], is_inexact ? UNITS_OF_INEXACT : 1);
}

static void find_first_off(oc_leeway *l) {
    for (; l->first_off < l->want->count; l->first_off++) {
        double want = oc_tensor_real(l->want, l->first_off);
        double got = oc_tensor_real(l->got, l->first_off);
        if (isfinite(want) ? !(fabs(got - want) <= l->leeway[l->first_off])
                           : !l->may_drop_nan && got != want && !(isnan(got) && isnan(want)))
            return;
    }
    l->first_off = -1;
}

oc_leeway oc_leeway_new(oc_arena *arena, const oc_tensor *want, const oc_tensor *got,
                        bool may_drop_nan) {
    oc_leeway l = {want, got, may_drop_nan, OC_NEW_ARRAY(arena, double, want->count)};
    find_first_off(&l);
    return l;
}

void oc_widen_leeway(oc_leeway *l, const oc_tensor *plain, const oc_tensor *probed, double most) {
    if (!probed || !oc_tensor_same_shape(plain, probed))
        return;
    double margin = !oc_dtype_is_float(plain->dtype)   ? 2
                    : oc_dtype_bits(plain->dtype) > 16 ? MARGIN
                                                       : MARGIN / 2;
    for (int64_t first = l->first_off; first < plain->count; first += BLOCK) {
        double before[BLOCK];
        double after[BLOCK];
        int64_t count = oc_min(BLOCK, plain->count - first);
        oc_tensor_read(plain, first, count, OC_DOUBLE, before);
        oc_tensor_read(probed, first, count, OC_DOUBLE, after);
        for (int64_t i = 0; i < count; i++) {
            double moved =
                isfinite(before[i]) && isnan(after[i]) ? INFINITY : fabs(after[i] - before[i]);
            l->leeway[first + i] =
                fmax(l->leeway[first + i],
                     isnan(moved) ? 0 : fmin(margin * moved, most * fmax(fabs(before[i]), 1)));
            l->largest = fmax(l->largest, l->leeway[first + i]);
        }
    }
    find_first_off(l);
}
