/* The memory and the work that kernels may use. Both are claimed before they are used, so that a
 * refusal is quick. Work is counted in units of roughly a nanosecond, and never timed, so that a
 * model is refused on every machine or on none. Amounts are doubles, which no shape overflows. */
#ifndef OC_OPS_BUDGET_H
#define OC_OPS_BUDGET_H

#include "ir/datum.h"
#include "ir/tensor.h"

#define OC_MULTIPLY_ADD_WORK (1.0 / 32) /* in a product of matrices of floats */

typedef struct {
    size_t tensor_limit;
    oc_account *memory; /* NULL if only single tensors are limited */
    double memory_limit;
    double work_limit, work_done;
    int64_t iterations_left;
} oc_budget;

bool oc_budget_spend(oc_budget *budget, double work, oc_error *error);
/* Checks one tensor or scratch buffer against the tensor limit. */
bool oc_budget_admits(const oc_budget *budget, int64_t count, size_t size, oc_error *error);
/* Adds to `charge`, and spends the work of filling that much memory. */
bool oc_budget_claim(oc_budget *budget, oc_charge *charge, double bytes, oc_error *error);

/* A tensor that counts until it is freed. The tensor limit is for the caller to check. */
oc_tensor *oc_budget_new_tensor(oc_budget *budget, oc_dtype dtype, int64_t rank,
                                const int64_t *dims, oc_filling filling, oc_error *error);
/* Spends the work of filling a tensor that counts already. */
bool oc_budget_refill(oc_budget *budget, const oc_tensor *tensor, oc_error *error);
/* oc_tensor_new_converted, for a type that the elements can be converted to. */
oc_tensor *oc_budget_convert(oc_budget *budget, const oc_tensor *tensor, oc_dtype dtype,
                             oc_error *error);
/* Completes what a kernel has made: counts whatever has not been counted, and gives a tensor its
 * own copy of its strings. What is shared is complete already. */
bool oc_budget_seal_tensor(oc_budget *budget, oc_tensor *tensor, oc_error *error);
bool oc_budget_seal_datum(oc_budget *budget, oc_datum *datum, oc_error *error);

#endif
