#include "verify/agree.h"

#include "base/integer.h"
#include "base/random.h"
#include "base/vector.h"
#include "ops/math/totals.h"

#include <inttypes.h>
#include <stdlib.h>

enum { BLOCK = 512, MEDIAN_SAMPLE = 2047, MOST_DRAWS = 8 * MEDIAN_SAMPLE };

static const oc_tolerance defaults[OC_DTYPE_COUNT] = {
    [OC_DOUBLE] = {1e-9, 1e-12},
    [OC_FLOAT] = {1e-4, 1e-6},
    [OC_FLOAT16] = {5e-3, 1e-4},
    [OC_BFLOAT16] = {4e-2, 1e-3},
};

static oc_tolerance looser(oc_tolerance a, oc_tolerance b) {
    return (oc_tolerance){fmax(a.rtol, b.rtol), fmax(a.atol, b.atol)};
}

static oc_tolerance unless_stated(oc_tolerance usual, double rtol, double atol) {
    return (oc_tolerance){rtol >= 0 ? rtol : usual.rtol, atol >= 0 ? atol : usual.atol};
}

oc_tolerance oc_tolerance_for(const oc_session *session, oc_dtype a, oc_dtype b) {
    oc_tolerance usual = looser(looser(defaults[a], session->loosened[a]),
                                looser(defaults[b], session->loosened[b]));
    return unless_stated(usual, session->verifier->rtol, session->verifier->atol);
}

oc_tolerance oc_loosen_tolerances(oc_session *session, oc_dtype dtype, oc_tolerance stated) {
    oc_tolerance least = unless_stated(defaults[dtype], stated.rtol, stated.atol);
    for (int other = 0; other < OC_DTYPE_COUNT; other++)
        if (oc_dtype_bits((oc_dtype)other) >= oc_dtype_bits(dtype))
            session->loosened[other] = looser(session->loosened[other], least);
    session->is_coarser = true;
    oc_dtype former = dtype == OC_FLOAT ? OC_DOUBLE : OC_FLOAT;
    return oc_tolerance_for(session, former, former);
}

static int order_reals(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double oc_median(double *numbers, size_t count) {
    qsort(numbers, count, sizeof *numbers, order_reals);
    return count ? numbers[(count - 1) / 2] : 0;
}

static bool has_scale(double magnitude) {
    return magnitude != 0 && isfinite(magnitude);
}

/* Quick, but it falls short where most elements are zeros. */
static size_t sample_by_draws(const oc_tensor *tensor, double *sample) {
    oc_random random = {0};
    size_t taken = 0;
    for (int draw = 0; taken < MEDIAN_SAMPLE && draw < MOST_DRAWS; draw++) {
        uint64_t place = oc_random_bits(&random) % (uint64_t)tensor->count;
        sample[taken] = fabs(oc_tensor_real(tensor, (int64_t)place));
        taken += has_scale(sample[taken]);
    }
    return taken;
}

static size_t sample_by_scan(const oc_tensor *tensor, double *sample) {
    oc_random random = {0};
    uint64_t seen = 0;
    for (int64_t i = 0; i < tensor->count; i++) {
        double magnitude = fabs(oc_tensor_real(tensor, i));
        if (!has_scale(magnitude))
            continue;
        uint64_t place = seen < MEDIAN_SAMPLE ? seen : oc_random_bits(&random) % (seen + 1);
        seen++;
        if (place < MEDIAN_SAMPLE)
            sample[place] = magnitude;
    }
    return seen < MEDIAN_SAMPLE ? seen : MEDIAN_SAMPLE;
}

/* The median of the finite, nonzero magnitudes, or of an even sample where there are many. It is
 * the scale of the rounding errors in an element that came out near zero by cancellation. */
static double typical_magnitude(const oc_tensor *tensor) {
    double sample[MEDIAN_SAMPLE];
    bool is_drawn = tensor->count > MOST_DRAWS && sample_by_draws(tensor, sample) == MEDIAN_SAMPLE;
    return oc_median(sample, is_drawn ? MEDIAN_SAMPLE : sample_by_scan(tensor, sample));
}

typedef struct {
    const oc_tensor *want;
    oc_tolerance allowed;
    double typical; /* negative until it is needed */
} judge;

static bool is_close(judge *j, double want, double got) {
    if (!isfinite(want) || !isfinite(got))
        return want == got || (isnan(want) && isnan(got));
    double error = fabs(got - want);
    if (error <= j->allowed.atol + j->allowed.rtol * fabs(want))
        return true;
    if (j->typical < 0)
        j->typical = typical_magnitude(j->want);
    return error <= j->allowed.atol + j->allowed.rtol * j->typical;
}

/* The usual case, in a loop that vectorizes. It is false for NaN and infinities. */
OC_VECTORIZED static bool are_plainly_close(const judge *j, const double *want, const double *got,
                                            double *errors, int64_t count) {
    int64_t close = 0;
    for (int64_t i = 0; i < count; i++) {
        double scale = fabs(want[i]) > j->typical ? fabs(want[i]) : j->typical;
        errors[i] = fabs(got[i] - want[i]);
        close += (errors[i] <= j->allowed.atol + j->allowed.rtol * scale) & (errors[i] < INFINITY);
    }
    return close == count;
}

static bool reals_agree(judge *j, const oc_tensor *got, oc_difference *difference) {
    int64_t worst = -1;
    double worst_error = 0;
    for (int64_t first = 0; first < got->count && !(worst >= 0 && difference->is_hasty);
         first += BLOCK) {
        double wanted[BLOCK];
        double gotten[BLOCK];
        int64_t count = oc_min(BLOCK, got->count - first);
        oc_tensor_read(j->want, first, count, OC_DOUBLE, wanted);
        oc_tensor_read(got, first, count, OC_DOUBLE, gotten);
        double errors[BLOCK];
        if (are_plainly_close(j, wanted, gotten, errors, count)) {
            difference->error = fmax(difference->error, oc_largest_of(errors, count));
            continue;
        }
        for (int64_t i = 0; i < count; i++) {
            double error = errors[i];
            if (isfinite(error) && error > difference->error)
                difference->error = error;
            if (!is_close(j, wanted[i], gotten[i]) && (worst < 0 || error > worst_error)) {
                worst = first + i;
                worst_error = error;
            }
        }
    }
    return worst < 0 ||
           oc_fail(&difference->how, OC_ERROR_MODEL,
                   "has %.7g in place of %.7g at element %" PRId64 ", an error of %.3g",
                   oc_tensor_real(got, worst), oc_tensor_real(j->want, worst), worst, worst_error);
}

static bool integers_agree(const oc_tensor *want, const oc_tensor *got, oc_difference *difference) {
    bool agree = true;
    for (int64_t i = 0; i < want->count; i++) {
        int64_t wanted = oc_tensor_int(want, i);
        int64_t gotten = oc_tensor_int(got, i);
        difference->error = fmax(difference->error, fabs((double)gotten - (double)wanted));
        if (agree && wanted != gotten)
            agree = oc_fail(&difference->how, OC_ERROR_MODEL,
                            "has %" PRId64 " in place of %" PRId64 " at element %" PRId64, gotten,
                            wanted, i);
    }
    return agree;
}

static bool types_differ(const oc_datum *want, const oc_datum *got, oc_difference *difference) {
    oc_arena arena = {0};
    oc_fail(&difference->how, OC_ERROR_MODEL, "is %s in place of %s",
            got ? oc_type_describe(&arena, oc_type_of_datum(&arena, got)) : "omitted",
            want ? oc_type_describe(&arena, oc_type_of_datum(&arena, want)) : "omitted");
    oc_arena_clear(&arena);
    return false;
}

static bool items_agree(const oc_session *session, const oc_datum *want, const oc_datum *got,
                        oc_difference *difference) {
    size_t count = oc_datum_count(got);
    if (count != oc_datum_count(want))
        return oc_fail(&difference->how, OC_ERROR_MODEL, "holds %zu items in place of %zu", count,
                       oc_datum_count(want));
    for (size_t i = 0; i < count; i++)
        if (!oc_agree(session, oc_datum_item(want, i), oc_datum_item(got, i), difference))
            return false;
    return true;
}

bool oc_agree(const oc_session *session, const oc_datum *want, const oc_datum *got,
              oc_difference *difference) {
    if (want == got)
        return true;
    if (!want || !got || oc_datum_kind(want) != oc_datum_kind(got))
        return types_differ(want, got, difference);
    const oc_tensor *wanted = oc_datum_tensor(want);
    const oc_tensor *gotten = oc_datum_tensor(got);
    if (!wanted)
        return items_agree(session, want, got, difference);
    bool is_converted = difference->allows_conversion && oc_dtype_is_float(wanted->dtype) &&
                        oc_dtype_is_float(gotten->dtype);
    if ((wanted->dtype != gotten->dtype && !is_converted) || !oc_tensor_same_shape(wanted, gotten))
        return types_differ(want, got, difference);
    if (oc_tensor_equal(wanted, gotten))
        return true;
    if (oc_dtype_is_float(wanted->dtype))
        return reals_agree(
            &(judge){wanted, oc_tolerance_for(session, wanted->dtype, gotten->dtype), -1}, gotten,
            difference);
    if (oc_dtype_is_numeric(wanted->dtype))
        return integers_agree(wanted, gotten, difference);
    return oc_fail(&difference->how, OC_ERROR_MODEL, "has other elements");
}

oc_contents oc_contents_of(const oc_datum *datum) {
    const oc_tensor *tensor = oc_datum_tensor(datum);
    oc_contents contents = {0};
    for (int64_t i = 0; tensor && i < tensor->count && !contents.has_other; i++) {
        bool is_nan = oc_dtype_is_float(tensor->dtype) && isnan(oc_tensor_real(tensor, i));
        contents.has_nan |= is_nan;
        contents.has_other = !is_nan;
    }
    /* A map's keys say nothing of what was computed. */
    size_t first = oc_datum_kind(datum) == OC_KIND_MAP;
    for (size_t i = first; !tensor && i < oc_datum_count(datum); i++) {
        oc_contents item = oc_contents_of(oc_datum_item(datum, i));
        contents.has_nan |= item.has_nan;
        contents.has_other |= item.has_other;
    }
    return contents;
}

int64_t oc_datum_elements(const oc_datum *datum) {
    if (!datum)
        return 0;
    if (oc_datum_tensor(datum))
        return oc_datum_tensor(datum)->count;
    int64_t elements = 0;
    for (size_t i = 0; i < oc_datum_count(datum); i++)
        elements += oc_datum_elements(oc_datum_item(datum, i));
    return elements;
}
