/* How far rounding can move the result of a region.
 *
 * That depends on the terms that each element is made of, and not on its own size or on that of its
 * neighbours. So it is measured: the region runs again with its inner results moved by a unit in
 * the last place, and an element may be off by a few times what that did to it. */
#include "base/integer.h"
#include "base/vector.h"
#include "ops/math/totals.h"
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

typedef struct {
    double share; /* of a number, by which it moves */
    double least; /* the step between the type's smallest numbers */
    bool leaves_zeros;
    uint64_t seed;
    atomic_bool *has_infinity;
} nudge;

OC_VECTORIZED static bool nudge_block(const void *context, int64_t first, int64_t count,
                                      double *block) {
    enum { GROUP = 64 };
    const nudge n = *(const nudge *)context;
    int64_t infinities = 0;
    for (int64_t done = 0; done < count; done += GROUP) {
        uint64_t signs = oc_random_bits(&(oc_random){n.seed, (uint64_t)(first + done)});
        double *group = block + done;
        for (int64_t i = 0, end = oc_min(GROUP, count - done); i < end; i++) {
            double size = fabs(group[i]), shift = size * n.share + n.least;
            bool moves = (shift < INFINITY) & ((size != 0) | !n.leaves_zeros);
            infinities += size == INFINITY;
            group[i] += !moves ? 0 : signs >> i & 1 ? shift : -shift;
        }
    }
    if (infinities)
        *n.has_infinity = true;
    return true;
}

static void move(oc_probe *probe, oc_datum **datum, double units, bool leaves_zeros) {
    const oc_tensor *tensor = *datum ? oc_datum_tensor(*datum) : NULL;
    double unit = tensor ? unit_of(tensor->dtype) : 0;
    if (!tensor || !unit)
        return;
    atomic_bool has_infinity = false;
    double least = tensor->dtype == OC_FLOAT16  ? 0x1p-24
                   : tensor->dtype == OC_DOUBLE ? 0
                                                : 0x1p-149;
    nudge n = {unit > FLT_EPSILON ? unit : unit * units, least, leaves_zeros,
               oc_random_bits(&probe->random), &has_infinity};
    oc_tensor *moved = oc_tensor_new_edited(tensor, nudge_block, &n, &(oc_error){0});
    if (!moved)
        return;
    probe->has_moved = true;
    probe->has_overflowed |= probe->minds_overflow && has_infinity;
    oc_datum_release(*datum);
    *datum = oc_datum_adopting(moved);
}

/* Some processors take a hundred times as long to multiply a subnormal float. A layer's zeros that
 * stay as they are can only make the check stricter. */
static bool is_slow_on_subnormals(const oc_visit *visit, const oc_datum *operand) {
    return oc_node_class(visit->node) == OC_LAYER && operand && oc_datum_tensor(operand) &&
           oc_datum_tensor(operand)->dtype != OC_FLOAT16;
}

void oc_probe_node(oc_probe *probe, oc_visit *visit, bool is_done) {
    if (probe->probing == OC_NUDGE_OVER_JUMPS && !is_done && oc_is_jump(visit->node))
        move(probe, &visit->inputs[0], UNITS_NEAR_A_TIE, false);
    /* A Cast rounds on purpose, so it gives other bits only for another operand. */
    if (probe->probing == OC_NUDGE_NOTHING || is_exact(visit) ||
        (oc_node_has(visit->node, OC_CONVERTS) && !probe->has_moved))
        return;
    bool is_inexact = !oc_node_has(visit->node, OC_ROUNDS_ONCE);
    size_t terms = is_inexact ? 1 : probe->probing >= OC_NUDGE_ALL_FLOATS ? 2 : 0;
    for (size_t i = 0; !is_done && i < terms && i < visit->node->inputs.count; i++)
        move(probe, &visit->inputs[i], is_inexact ? UNITS_OF_INEXACT : 1,
             is_slow_on_subnormals(visit, visit->inputs[i]));
    for (size_t i = 0; is_done && i < visit->node->outputs.count; i++)
        if (is_inexact || probe->probing >= OC_NUDGE_ALL_FLOATS)
            move(probe, &visit->outputs[i], is_inexact ? UNITS_OF_INEXACT : 1, false);
}

static bool is_off(const oc_leeway *l, double want, double got, double leeway) {
    return isfinite(want) ? !(fabs(got - want) <= leeway)
                          : !l->may_drop_nan && got != want && !(isnan(got) && isnan(want));
}

static void find_first_off(oc_leeway *l) {
    while (l->first_off < l->want->count) {
        double want[BLOCK], got[BLOCK];
        int64_t count = oc_min(BLOCK, l->want->count - l->first_off);
        oc_tensor_read(l->want, l->first_off, count, OC_DOUBLE, want);
        oc_tensor_read(l->got, l->first_off, count, OC_DOUBLE, got);
        for (int64_t i = 0; i < count; i++, l->first_off++)
            if (is_off(l, want[i], got[i], l->leeway[l->first_off]))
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

/* The second if the first is NaN. */
OC_INLINE double larger(double a, double b) {
    return a > b ? a : b;
}

OC_VECTORIZED static void widen_block(double *restrict leeway, const double *before,
                                      const double *after, int64_t count, double margin,
                                      double most) {
    for (int64_t i = 0; i < count; i++) {
        double size = fabs(before[i]), limit = most * larger(size, 1);
        double moved = (size < INFINITY) & isnan(after[i]) ? INFINITY : fabs(after[i] - before[i]);
        leeway[i] = larger(limit < margin * moved ? limit : margin * moved, leeway[i]);
    }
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
        widen_block(l->leeway + first, before, after, count, margin, most);
        l->largest = larger(oc_largest_of(l->leeway + first, count), l->largest);
    }
    find_first_off(l);
}
