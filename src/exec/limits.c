#include "exec/limits.h"

#include <math.h>

typedef struct {
    double base, per_weight_byte, per_input_byte;
} allowance;

/* A small file gets seconds and a few GiB. Real models need more only as their data grows. */
static const allowance work_of_run = {0x1p33, 4096, 64};
static const allowance memory_of_run = {0x1p32, 4, 4};
static const allowance work_of_constants = {0x1p31, 256};
static const allowance memory_of_constants = {0x1p30, 16};
static const double largest_tensor = 0x1p32;
enum { ITERATIONS_OF_RUN = 1000000, ITERATIONS_OF_CONSTANT = 100000 };

static double allow(int64_t set, allowance rule, double scale, oc_load load) {
    return set >= 0 ? (double)set
                    : rule.base * fmax(scale, 1) + rule.per_weight_byte * load.weights +
                          rule.per_input_byte * load.inputs;
}

/* Whoever raises one limit is not stopped by another that was left alone. */
static void set_budget(oc_budget *budget, oc_limits limits, oc_load load, allowance work,
                       allowance memory, int64_t iterations) {
    budget->iterations_left = limits.iterations >= 0 ? limits.iterations : iterations;
    budget->work_done = 0;
    budget->work_limit =
        allow(limits.work, work, (double)budget->iterations_left / (double)iterations, load);
    double tensor = (double)limits.tensor;
    budget->memory_limit =
        allow(limits.memory, memory, tensor > largest_tensor ? 4 * tensor / memory.base : 1, load);
    budget->tensor_limit =
        (size_t)(tensor >= 0 ? tensor : fmax(largest_tensor, (double)limits.memory));
}

void oc_budget_for_run(oc_budget *budget, oc_limits limits, oc_load load) {
    set_budget(budget, limits, load, work_of_run, memory_of_run, ITERATIONS_OF_RUN);
}

/* A node gets half of what is left, so that one without end does not starve the rest, and small
 * ones such as shapes are always computed. */
void oc_budget_for_constant(oc_budget *budget, oc_limits limits, oc_load load, double work_done) {
    enum { LEAST_WORK = 1 << 15 };
    set_budget(budget, limits, load, work_of_constants, memory_of_constants,
               ITERATIONS_OF_CONSTANT);
    budget->work_limit = fmax((budget->work_limit - work_done) / 2, LEAST_WORK);
}
