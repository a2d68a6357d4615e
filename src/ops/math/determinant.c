/* Det, by Gaussian elimination with partial pivoting. */
#include "ops/family.h"

static bool infer_det(oc_call *call) {
    int64_t rank = oc_input_rank(call, 0);
    const oc_dim *dims = oc_input_dims(call, 0);
    oc_dim side;
    if (!oc_expect_rank(call, 0, 2, INT64_MAX) ||
        !oc_unify(call, "the numbers of rows and of columns", dims[rank - 2], dims[rank - 1],
                  &side))
        return false;
    oc_set_output_shape(call, 0, rank - 2, dims);
    return true;
}

/* Brings the largest element from the diagonal down into row `k`. Returns the change of sign. */
static int pivot(double *matrix, int64_t side, int64_t k) {
    int64_t best = k;
    for (int64_t row = k + 1; row < side; row++)
        if (fabs(matrix[row * side + k]) > fabs(matrix[best * side + k]) ||
            isnan(matrix[row * side + k]))
            best = row;
    for (int64_t column = k; column < side; column++) {
        double held = matrix[k * side + column];
        matrix[k * side + column] = matrix[best * side + column];
        matrix[best * side + column] = held;
    }
    return best == k ? 1 : -1;
}

static double determinant(double *matrix, int64_t side) {
    double product = 1;
    for (int64_t k = 0; k < side; k++) {
        product *= pivot(matrix, side, k);
        const double *top = matrix + k * side;
        product *= top[k];
        for (int64_t row = k + 1; top[k] != 0 && row < side; row++) {
            double factor = matrix[row * side + k] / top[k];
            for (int64_t column = k + 1; column < side; column++)
                matrix[row * side + column] -= factor * top[column];
        }
    }
    return product;
}

static bool run_det(oc_call *call, oc_tensor *y) {
    const oc_tensor *x = oc_input(call, 0);
    int64_t side = x->dims[x->rank - 1];
    double *matrix = oc_call_scratch(call, side * side, sizeof *matrix);
    for (int64_t i = 0; matrix && i < y->count; i++) {
        oc_tensor_read(x, i * side * side, side * side, OC_DOUBLE, matrix);
        oc_tensor_write(y, i, 1, OC_DOUBLE, &(double){determinant(matrix, side)});
    }
    return matrix != NULL;
}

static double work_of_det(const oc_call *call) {
    return oc_count_of(call, 0) * oc_size_of(call, 0, -1) / 3;
}

const oc_operator oc_determinant_ops[] = {
    OC_OP("Det", OC_OTHER, infer_det, run_det, 0, .work = work_of_det),
    {0},
};
