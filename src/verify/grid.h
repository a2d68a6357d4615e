/* The input of a step function, seen as positions on the grid that it rounds to: x / scale + zero.
 * These stay the same when a quantizer is spelled in another way. */
#ifndef OC_VERIFY_GRID_H
#define OC_VERIFY_GRID_H

#include "exec/executor.h"

/* Element i of the input takes its element i / `run` % count. */
typedef struct {
    const oc_tensor *tensor; /* NULL where there is none */
    int64_t run;
    double only; /* its value, unless `run` is set */
} oc_grid_operand;

/* Which way a position goes that lies just where the result jumps. */
typedef enum { OC_NO_LEAN, OC_TO_EVEN, OC_UPWARD, OC_DOWNWARD, OC_OUTWARD, OC_INWARD } oc_lean;

typedef struct {
    const oc_tensor *x;
    oc_grid_operand scale, zero;
    oc_lean lean;        /* none unless it jumps only at whole and half positions */
    bool adds_zero_last; /* after rounding */
    bool is_bounded;
    bool is_sole_clamp;     /* no node next to it may narrow the bounds in a way they leave out */
    double lowest, highest; /* the positions between which it is not saturated */
} oc_grid;

/* Both borrow the tensors. The step's first input is a float tensor. */
oc_grid oc_grid_of(const oc_step *step);
oc_grid oc_plain_grid(const oc_tensor *x);

static inline double oc_operand_at(const oc_grid_operand *operand, int64_t index) {
    if (!operand->run)
        return operand->only;
    return oc_tensor_real(operand->tensor, index / operand->run % operand->tensor->count);
}

static inline double oc_grid_input(const oc_grid *grid, int64_t index) {
    const oc_tensor *x = grid->x;
    return x->dtype == OC_FLOAT && x->data ? ((const float *)x->data)[index]
                                           : oc_tensor_real(x, index);
}

/* Where `x` would lie as that element, with the rounding errors of the operator itself. */
static inline double oc_grid_place(const oc_grid *grid, int64_t index, double x) {
    double scale = oc_operand_at(&grid->scale, index);
    double zero = oc_operand_at(&grid->zero, index);
    if (grid->x->dtype == OC_DOUBLE)
        return x / scale + zero;
    float scaled = (float)x / (float)scale;
    return grid->adds_zero_last ? scaled + zero : scaled + (float)zero;
}

static inline double oc_grid_position(const oc_grid *grid, int64_t index) {
    return oc_grid_place(grid, index, oc_grid_input(grid, index));
}

/* What two quantizers with the same positions do differently: "range", "rounding of ties" or NULL.
 */
const char *oc_grid_disagreement(const oc_grid *a, const oc_grid *b);

/* An input for element `index` of `grid` that is rounded as element `source` of `model` is. */
double oc_grid_imitate(const oc_grid *grid, int64_t index, const oc_grid *model, int64_t source);

#endif
