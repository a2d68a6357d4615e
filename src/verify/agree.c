#include "verify/agree.h"

#include "base/integer.h"
#include "base/random.h"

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

/* Sorts them. What lies far above all the rest is a mask such as -1e9, and is left out. */
static double median_below_masks(double *numbers, size_t count) {
    enum { SMALLEST_MASK = 1000, GAP = 100 };
    qsort(numbers, count, sizeof *numbers, order_reals);
    for (size_t i = 1; i < count; i++)
        if (numbers[i] >= SMALLEST_MASK && numbers[i] > GAP * numbers[i - 1])
            count = i;
    return count ? numbers[(count - 1) / 2] : 0;
}

static bool has_scale(double magnitude) {
    return magnitude != 0 && isfinite(magnitude);
}

/* The median of the finite, nonzero magnitudes, or of an even sample where there are many. It is
 * the scale of the rounding errors in an element that came out near zero by cancellation. */
static double typical_magnitude(const oc_tensor *tensor) {
    double sample[MEDIAN_SAMPLE];
    oc_random random = {0};
    bool is_drawn = tensor->count > MEDIAN_SAMPLE;
    size_t taken = 0;
    for (int64_t i = 0; i < (is_drawn ? MOST_DRAWS : tensor->count) && taken < MEDIAN_SAMPLE; i++) {
        int64_t place = is_drawn ? (int64_t)(oc_random_bits(&random) % (uint64_t)tensor->count) : i;
        sample[taken] = fabs(oc_tensor_real(tensor, place));
        taken += has_scale(sample[taken]);
    }
    return median_below_masks(sample, taken);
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

/* Scores have a row for each item and a column for each class. */
static void count_same_top(const oc_tensor *want, const oc_tensor *got, oc_scores *scores) {
    int64_t classes = want->rank == 2 ? want->dims[1] : 0;
    for (int64_t first = 0; classes > 1 && first < want->count; first += classes) {
        int64_t top[] = {first, first};
        for (int64_t i = first; i < first + classes; i++) {
            top[0] = oc_tensor_real(want, i) > oc_tensor_real(want, top[0]) ? i : top[0];
            top[1] = oc_tensor_real(got, i) > oc_tensor_real(got, top[1]) ? i : top[1];
        }
        bool has_top = !isnan(oc_tensor_real(want, top[0]));
        scores->rows += has_top;
        scores->same_top += has_top && top[0] == top[1];
    }
}

static bool numbers_agree(judge *j, const oc_tensor *got, oc_difference *difference) {
    oc_scores *scores = &difference->scores;
    bool is_whole = !oc_dtype_is_float(got->dtype);
    int64_t worst = -1;
    double worst_error = 0;
    for (int64_t first = 0; first < got->count; first += BLOCK) {
        double wanted[BLOCK];
        double gotten[BLOCK];
        int64_t count = oc_min(BLOCK, got->count - first);
        oc_tensor_read(j->want, first, count, OC_DOUBLE, wanted);
        oc_tensor_read(got, first, count, OC_DOUBLE, gotten);
        for (int64_t i = 0; i < count; i++) {
            double error = fabs(gotten[i] - wanted[i]);
            if (isfinite(error)) {
                scores->error = error > scores->error ? error : scores->error;
                scores->product += wanted[i] * gotten[i];
                scores->squares[0] += wanted[i] * wanted[i];
                scores->squares[1] += gotten[i] * gotten[i];
            }
            if (is_whole ? oc_tensor_int(j->want, first + i) == oc_tensor_int(got, first + i)
                         : is_close(j, wanted[i], gotten[i]))
                continue;
            scores->differing++;
            difference->has_other_nan |= !isfinite(error);
            scores->error = isfinite(error) ? scores->error : INFINITY;
            if (worst < 0 || error > worst_error) {
                worst = first + i;
                worst_error = error;
            }
        }
    }
    scores->elements += got->count;
    if (!is_whole)
        count_same_top(j->want, got, scores);
    return worst < 0 || oc_fail(&difference->how, OC_ERROR_MODEL,
                                "has %.*g in place of %.*g at element %" PRId64, is_whole ? 19 : 7,
                                oc_tensor_real(got, worst), is_whole ? 19 : 7,
                                oc_tensor_real(j->want, worst), worst);
}

static bool types_differ(const oc_datum *want, const oc_datum *got, oc_difference *difference) {
    oc_arena arena = {0};
    difference->has_other_shape = true;
    oc_fail(&difference->how, OC_ERROR_MODEL, "is %s in place of %s",
            got ? oc_type_describe(&arena, oc_type_of_datum(&arena, got)) : "omitted",
            want ? oc_type_describe(&arena, oc_type_of_datum(&arena, want)) : "omitted");
    oc_arena_clear(&arena);
    return false;
}

static bool items_agree(const oc_session *session, const oc_datum *want, const oc_datum *got,
                        oc_difference *difference) {
    size_t count = oc_datum_count(got);
    difference->has_other_shape |= count != oc_datum_count(want);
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
    if (!want && !got)
        return true;
    if (!want || !got || oc_datum_kind(want) != oc_datum_kind(got))
        return types_differ(want, got, difference);
    const oc_tensor *wanted = oc_datum_tensor(want);
    const oc_tensor *gotten = oc_datum_tensor(got);
    if (!wanted)
        return items_agree(session, want, got, difference);
    bool is_converted =
        difference->allows_conversion && oc_dtypes_are_akin(wanted->dtype, gotten->dtype);
    if ((wanted->dtype != gotten->dtype && !is_converted) || !oc_tensor_same_shape(wanted, gotten))
        return types_differ(want, got, difference);
    if (oc_dtype_is_numeric(wanted->dtype))
        return numbers_agree(
            &(judge){wanted, oc_tolerance_for(session, wanted->dtype, gotten->dtype), -1}, gotten,
            difference);
    bool is_equal = oc_tensor_equal(wanted, gotten);
    difference->scores.elements++;
    difference->scores.differing += !is_equal;
    return is_equal || oc_fail(&difference->how, OC_ERROR_MODEL, "has other elements");
}

oc_contents oc_contents_of(const oc_session *session, const oc_datum *datum) {
    const oc_tensor *tensor = oc_datum_tensor(datum);
    oc_contents contents = {0};
    bool is_float = tensor && oc_dtype_is_float(tensor->dtype);
    double atol = is_float ? oc_tolerance_for(session, tensor->dtype, tensor->dtype).atol : 0;
    for (int64_t i = 0; tensor && i < tensor->count && !contents.has_numbers; i++) {
        contents.has_nan |= is_float && isnan(oc_tensor_real(tensor, i));
        contents.has_numbers = !is_float || fabs(oc_tensor_real(tensor, i)) > atol;
    }
    /* A map's keys say nothing of what was computed. */
    size_t first = oc_datum_kind(datum) == OC_KIND_MAP;
    for (size_t i = first; !tensor && i < oc_datum_count(datum); i++) {
        oc_contents item = oc_contents_of(session, oc_datum_item(datum, i));
        contents.has_nan |= item.has_nan;
        contents.has_numbers |= item.has_numbers;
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
