/* Judges what the two sides of a region give for the same data. */
#include "verify/agree.h"
#include "verify/local/local.h"

#include <inttypes.h>

enum { PROBES = 12, HOPELESS = 256 };

/* Further probes would find a few times as much at most. */
static bool is_hopeless(const oc_leeway *l) {
    double error = oc_tensor_real(l->got, l->first_off) - oc_tensor_real(l->want, l->first_off);
    return l->largest > 0 && fabs(error) > HOPELESS * l->largest;
}

static bool probe(oc_bench *b, oc_leeway *leeway, int side, oc_probing probing, double most) {
    for (int i = 0; i < PROBES && leeway->first_off >= 0 && (i < 2 || !is_hopeless(leeway)); i++) {
        size_t held = b->held.count, filled = b->filled.count;
        oc_datum *probed = oc_run_side(b, side, probing);
        probed = side ? probed : oc_in_form(b, probed, &b->check.form);
        oc_widen_leeway(leeway, side ? leeway->got : leeway->want,
                        probed ? oc_datum_tensor(probed) : NULL, most);
        oc_unwind_bench(b, held, filled);
    }
    return leeway->first_off < 0;
}

static oc_fit judge_numbers(oc_bench *b, const oc_tensor *want, const oc_tensor *got) {
    /* A formula may lose what its operator kept of a small value, but no more than beside 1. */
    const double most_beside_1 = oc_dtype_bits(got->dtype) == 64   ? 0x1p-44
                                 : oc_dtype_bits(got->dtype) == 32 ? 0x1p-15
                                                                   : 0x1p-7;
    oc_arena scratch = {0};
    oc_leeway l =
        oc_leeway_new(&scratch, want, got, b->may_round && b->edge.drawn > 0 && b->session->record);
    bool approximates = b->session->record && b->session->record->grade == OC_APPROXIMATES;
    oc_probing allowed = approximates   ? OC_NUDGE_OVER_JUMPS
                         : b->may_round ? OC_NUDGE_ALL_FLOATS
                                        : OC_NUDGE_INEXACT;
    double most = approximates || b->session->is_coarser ? INFINITY
                  : oc_dtype_is_float(got->dtype)        ? most_beside_1
                                                         : 0;
    oc_fit fit = OC_WITHIN_ROUNDING;
    /* A probe that tips a jump would excuse any fault of that size, and so would one of a formula
     * that rounds ordinary numbers away on purpose. */
    bool is_ordinary = b->edge.is_foreign && b->edge.drawing == OC_DRAW_NORMAL;
    double own_most = b->has_jumps ? most : is_ordinary ? most * 1024 : INFINITY;
    if (!probe(b, &l, 0, allowed, own_most) && !probe(b, &l, 1, allowed, most)) {
        int64_t off = l.first_off;
        bool is_rounding = probe(b, &l, 0, OC_NUDGE_ALL_FLOATS, INFINITY) ||
                           probe(b, &l, 1, OC_NUDGE_ALL_FLOATS, INFINITY);
        /* Probes are a sample, so a rewrite that may round is not called wrong for a hair. */
        bool is_slight = b->may_round && b->session->record && !b->is_plain;
        fit = is_rounding || is_slight ? OC_TOO_ROUGH : OC_WRONG;
        off = is_rounding ? off : l.first_off;
        oc_fail(&b->error, OC_ERROR_MODEL, "has %.9g in place of %.9g at element %" PRId64,
                oc_tensor_real(got, off), oc_tensor_real(want, off), off);
    }
    oc_arena_clear(&scratch);
    return fit;
}

static oc_fit judge(oc_bench *b, oc_datum *plain, const oc_datum *got) {
    const oc_datum *wanted = oc_in_form(b, plain, &b->check.form);
    const oc_tensor *want = wanted ? oc_datum_tensor(wanted) : NULL;
    const oc_tensor *tensor = oc_datum_tensor(got);
    if (want && tensor && oc_tensor_equal(want, tensor))
        return OC_SAME_BITS;
    oc_difference d = {0};
    bool is_close = oc_agree(b->session, wanted, got, &d);
    b->error = d.how;
    b->is_plain = !is_close;
    b->check.has_same_shape |= !d.has_other_shape;
    /* Large integers can differ where their doubles do not. */
    if (d.has_other_shape || !want || !tensor || !oc_dtype_is_numeric(want->dtype) ||
        (!is_close && d.scores.error == 0 && !oc_dtype_is_float(want->dtype)))
        return is_close ? OC_WITHIN_ROUNDING : OC_WRONG;
    if (is_close && (b->session->is_coarser || b->session->has_stated_tolerance))
        return OC_WITHIN_ROUNDING;
    return judge_numbers(b, want, tensor);
}

/* A pass that adds an axis in place leaves each value its name. */
static bool may_have_other_rank(const oc_bench *b) {
    const oc_request *request = b->region.request;
    return b->session->has_other_ranks ||
           (b->session->record && oc_same(request->value->label.name, request->other->label.name));
}

/* The same axes in their order or with the channels last, but for those of size 1. */
static bool guess_form(oc_bench *b, const oc_tensor *want, const oc_tensor *got,
                       bool moves_channels) {
    int64_t *axes = OC_NEW_ARRAY(&b->session->arena, int64_t, got->rank + 1);
    int64_t next = 0;
    for (int64_t i = 0; i < got->rank || next < want->rank;) {
        int64_t axis = !moves_channels || next == 0 ? next : next + 1 == want->rank ? 1 : next + 1;
        int64_t size = next < want->rank ? want->dims[axis] : -1;
        if (i < got->rank && (got->dims[i] == size || got->dims[i] == 1))
            axes[i] = got->dims[i] == size ? axis : -1;
        else if (size != 1)
            return false;
        next += i == got->rank || got->dims[i] != 1 || size == 1;
        i += i < got->rank && (got->dims[i] == size || got->dims[i] == 1);
    }
    bool is_converted = b->session->is_coarser && want->dtype != got->dtype;
    b->check.form =
        (oc_boundary_form){got->rank, moves_channels || want->rank != got->rank ? axes : NULL,
                           is_converted ? got->dtype : OC_UNDEFINED};
    /* Any other reshaping is a node of its own, and pairing it would hide that from its readers. */
    return moves_channels ? want->rank > 2
                          : oc_tensor_same_shape(want, got) || may_have_other_rank(b);
}

/* For data that fits either way. A record proposes only what has taken another form. */
static bool seems_moved(const oc_bench *b) {
    const oc_request *request = b->region.request;
    if (b->session->record)
        return !b->session->is_coarser && !b->session->has_other_ranks;
    for (int64_t axis = 0; axis < oc_value_rank(request->value); axis++) {
        oc_dim was = oc_value_dim(request->value, axis);
        oc_dim is = oc_value_dim(request->other, axis);
        if ((!was.expr || !is.expr) && !oc_dim_equal(was, is))
            return true;
    }
    return false;
}

static oc_fit judge_in_any_form(oc_bench *b, oc_datum *plain, const oc_datum *got) {
    const oc_tensor *want = oc_datum_tensor(plain);
    if (b->has_form || !want || !oc_datum_tensor(got))
        return judge(b, plain, got);
    /* At the sizes of one trial both may fit. */
    const oc_tensor *tensor = oc_datum_tensor(got);
    bool is_moved =
        !oc_tensor_same_shape(want, tensor) ||
        (b->region.request->is_likely_moved && (!oc_tensor_equal(want, tensor) || seems_moved(b)));
    bool is_widened = b->session->record && want->rank != tensor->rank && may_have_other_rank(b);
    if (is_moved && !is_widened && guess_form(b, want, tensor, true)) {
        oc_fit fit = judge(b, plain, got);
        if (fit <= OC_WITHIN_ROUNDING)
            return fit;
        b->check.has_same_shape = false;
    }
    if (!guess_form(b, want, tensor, false))
        b->check.form = (oc_boundary_form){0};
    return judge(b, plain, got);
}

static bool has_numbers(const oc_datum *datum) {
    const oc_tensor *tensor = oc_datum_tensor(datum);
    for (int64_t i = 0; tensor && i < tensor->count; i++)
        if (!oc_dtype_is_float(tensor->dtype) || !isnan(oc_tensor_real(tensor, i)))
            return true;
    return !tensor;
}

oc_fit oc_try_region(oc_bench *b) {
    oc_datum *want = oc_feed_bench(b) ? oc_run_side(b, 0, OC_NUDGE_NOTHING) : NULL;
    if (!want)
        return OC_UNCHECKED;
    size_t stand_ins = b->stand_ins[0].count;
    const oc_datum *got = oc_run_side(b, 1, OC_NUDGE_NOTHING);
    if (!got) {
        oc_fail_within(&b->error, "fails");
        bool is_open = oc_must_settle(b) && b->error.status == OC_ERROR_UNSUPPORTED;
        return b->error.status == OC_ERROR_MODEL || is_open ? OC_WRONG : OC_UNCHECKED;
    }
    if (stand_ins != b->stand_ins[1].count) {
        oc_fail(&b->error, OC_ERROR_MODEL, "has other random or unknown nodes");
        return OC_WRONG;
    }
    oc_fit fit = judge_in_any_form(b, want, got);
    b->check.inverse = oc_inverse_form(&b->session->arena, &b->check.form,
                                       oc_type_of_datum(b->region.arena, want));
    /* Real arithmetic knows no overflow, so one on extreme data is no ground for blame. */
    if (fit > OC_UNCHECKED && b->may_round && b->probe.has_overflowed &&
        b->edge.drawing != OC_DRAW_NORMAL && b->edge.drawing != OC_DRAW_EXTREME)
        return OC_UNCHECKED;
    if (fit > OC_UNCHECKED)
        return fit;
    bool is_always_empty = false;
    for (int64_t axis = 0; axis < oc_value_rank(b->region.request->other); axis++)
        is_always_empty |= oc_dim_is(oc_value_dim(b->region.request->other, axis), 0);
    if (!has_numbers(want) && b->edge.drawn + b->edge.symbols > 0 && !is_always_empty) {
        oc_fail(&b->error, OC_ERROR_MODEL, "it gave no numbers");
        return OC_UNCHECKED;
    }
    b->check.has_same_shape = b->has_form = true;
    b->check.is_sampled |= !is_always_empty && b->edge.drawn + b->edge.symbols > 0;
    return fit;
}
