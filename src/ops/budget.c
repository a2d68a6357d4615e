#include "ops/budget.h"

#include <inttypes.h>

/* What malloc gives out beside the elements. An item stands for more bytes than its pointer takes,
 * since copying it counts a reference. */
enum { BYTES_PER_TENSOR = 256, BYTES_PER_ITEM = 16, BYTES_PER_MAP = 512 };
enum { BYTES_PER_WORK = 2 };

bool oc_budget_spend(oc_budget *budget, double work, oc_error *error) {
    if (budget->work_done + work > budget->work_limit)
        return oc_fail(error, OC_ERROR_LIMIT,
                       "it would pass the work budget of %.0f units; if that is meant, raise it",
                       budget->work_limit);
    budget->work_done += work;
    return true;
}

bool oc_budget_admits(const oc_budget *budget, int64_t count, size_t size, oc_error *error) {
    return (count >= 0 && (size == 0 || (size_t)count <= budget->tensor_limit / size)) ||
           oc_fail(error, OC_ERROR_LIMIT,
                   "it needs room for %" PRId64 " elements, past the limit of %zu bytes a tensor",
                   count, budget->tensor_limit);
}

bool oc_budget_claim(oc_budget *budget, oc_charge *charge, double bytes, oc_error *error) {
    if (budget->memory && (double)budget->memory->bytes + bytes > budget->memory_limit)
        return oc_fail(error, OC_ERROR_LIMIT,
                       "it would pass the memory limit of %.0f bytes; if that is meant, raise it",
                       budget->memory_limit);
    if (!oc_budget_spend(budget, bytes / BYTES_PER_WORK, error))
        return false;
    if (budget->memory)
        oc_charge_add(charge, budget->memory, (size_t)bytes);
    return true;
}

static double footprint(oc_dtype dtype, int64_t rank, int64_t own_elements) {
    return BYTES_PER_TENSOR + (double)rank * sizeof(int64_t) +
           (double)own_elements * (double)oc_dtype_size(dtype);
}

oc_tensor *oc_budget_new_tensor(oc_budget *budget, oc_dtype dtype, int64_t rank,
                                const int64_t *dims, oc_filling filling, oc_error *error) {
    int64_t count = 0;
    oc_charge charge = {0};
    if (!oc_element_count(rank, dims, &count, error) ||
        !oc_budget_claim(budget, &charge, footprint(dtype, rank, count), error))
        return NULL;
    oc_tensor *tensor = oc_tensor_allocate(dtype, rank, dims, filling, error);
    if (tensor)
        tensor->charge = charge;
    else
        oc_charge_refund(&charge);
    return tensor;
}

bool oc_budget_refill(oc_budget *budget, const oc_tensor *tensor, oc_error *error) {
    double bytes = footprint(tensor->dtype, tensor->rank, tensor->count);
    return oc_budget_spend(budget, bytes / BYTES_PER_WORK, error);
}

oc_tensor *oc_budget_convert(oc_budget *budget, const oc_tensor *tensor, oc_dtype dtype,
                             oc_error *error) {
    if (tensor->data && tensor->dtype == dtype)
        return oc_tensor_retain(tensor);
    oc_tensor *copy =
        oc_budget_new_tensor(budget, dtype, tensor->rank, tensor->dims, OC_UNFILLED, error);
    if (copy)
        oc_tensor_convert_into(copy, tensor);
    return copy;
}

bool oc_budget_seal_tensor(oc_budget *budget, oc_tensor *tensor, oc_error *error) {
    if (tensor->shared.extra_owners > 0)
        return true;
    bool has_strings = tensor->owns_data && tensor->dtype == OC_STRING;
    size_t text = has_strings ? oc_tensor_bytes(tensor) + (size_t)tensor->count : 0;
    double uncounted = tensor->charge.account ? 0
                                              : footprint(tensor->dtype, tensor->rank,
                                                          tensor->owns_data ? tensor->count : 0);
    return oc_budget_admits(budget, (int64_t)text, 1, error) &&
           oc_budget_claim(budget, &tensor->charge, uncounted + (double)text, error) &&
           (!has_strings || oc_tensor_own_strings(tensor, error));
}

bool oc_budget_seal_datum(oc_budget *budget, oc_datum *datum, oc_error *error) {
    oc_charge *charge = oc_datum_charge(datum);
    const oc_datum *first = oc_datum_item(datum, 0);
    if (!charge || charge->account || !first)
        return true;
    double each = oc_datum_kind(first) == OC_KIND_MAP ? BYTES_PER_MAP : BYTES_PER_ITEM;
    return oc_budget_claim(budget, charge, each * (double)oc_datum_count(datum), error);
}
