/* MatMul, Gemm and GroupedMatMul. */
#include "ops/nn/products.h"

/* How many axes come before the matrix or the vector. */
static int64_t batch_rank(int64_t rank) {
    return oc_max(rank - 2, 0);
}

bool oc_infer_matmul(oc_call *call) {
    size_t b_index = call->op->weights;
    if (!oc_expect_rank(call, 0, 1, INT64_MAX) || !oc_expect_rank(call, b_index, 1, INT64_MAX))
        return false;
    const oc_type *a = call->inputs[0].type;
    const oc_type *b = call->inputs[b_index].type;
    oc_shape batch = {0};
    oc_dim inner;
    if (!oc_unify(call, "the inner sizes", a->dims[a->rank - 1], b->dims[batch_rank(b->rank)],
                  &inner) ||
        !oc_broadcast(call, &batch, batch_rank(a->rank), a->dims) ||
        !oc_broadcast(call, &batch, batch_rank(b->rank), b->dims))
        return false;
    oc_dim *dims = oc_set_output_shape(call, 0, batch.rank + (a->rank > 1) + (b->rank > 1), NULL);
    for (int64_t i = 0; i < batch.rank; i++)
        *dims++ = batch.dims[i];
    if (a->rank > 1)
        *dims++ = a->dims[a->rank - 2];
    if (b->rank > 1)
        *dims = b->dims[b->rank - 1];
    return true;
}

/* The size that an operand has along one of `rank` broadcast batch axes. */
static int64_t batch_size(const oc_tensor *operand, int64_t rank, int64_t axis) {
    int64_t own_axis = axis - (rank - batch_rank(operand->rank));
    return own_axis < 0 ? 1 : operand->dims[own_axis];
}

void oc_matmul(oc_call *call, oc_dtype dtype, const void *a, const void *b, void *y) {
    const oc_tensor *left = oc_input(call, 0);
    const oc_tensor *right = oc_input(call, call->op->weights);
    int64_t m = left->rank > 1 ? left->dims[left->rank - 2] : 1;
    int64_t n = right->rank > 1 ? right->dims[right->rank - 1] : 1;
    int64_t k = left->dims[left->rank - 1];
    int64_t rank = batch_rank(oc_max(left->rank, right->rank));
    int64_t *dims = OC_NEW_ARRAY(call->arena, int64_t, rank);
    for (int64_t i = 0; i < rank; i++)
        dims[i] = oc_max(batch_size(left, rank, i), batch_size(right, rank, i));
    const int64_t *strides[] = {
        oc_broadcast_strides(call->arena, batch_rank(left->rank), left->dims, rank),
        oc_broadcast_strides(call->arena, batch_rank(right->rank), right->dims, rank),
        oc_strides(call->arena, rank, dims),
    };
    for (oc_walk w = oc_walk_new(call->arena, rank, dims, 3, strides); oc_walk_next(&w);) {
        /* Consecutive matrices that meet the same one are a single, taller matrix. */
        int64_t stacked = w.step[0] == 1 && w.step[1] == 0 ? w.length : 1;
        oc_multiply(&(oc_products){
            dtype, w.length / stacked, stacked * m, n, k,
            .a = {oc_array_element(a, dtype, w.offset[0] * m * k), k, .step = w.step[0] * m * k},
            .b = {oc_array_element(b, dtype, w.offset[1] * k * n), n, .step = w.step[1] * k * n},
            .c = oc_array_element(y, dtype, w.offset[2] * m * n), .c_pitch = n,
            .c_step = w.step[2] * m * n, .is_unfilled = true});
    }
}

static bool run_matmul(oc_call *call) {
    oc_tensor *y = oc_output_unfilled(call, 0);
    if (y && y->count > 0)
        oc_matmul(call, y->dtype, oc_input(call, 0)->data, oc_weights_of(call), y->data);
    return y != NULL;
}

static bool transposes_a(const oc_call *call) {
    return oc_call_int(call, "transA", 0) != 0 && oc_input_rank(call, 0) > 1;
}

static bool transposes_b(const oc_call *call) {
    return oc_call_int(call, "transB", 0) != 0;
}

/* What `broadcast` allowed before opset 7 means the same under the later rule. */
static bool infer_gemm(oc_call *call) {
    bool takes_any_rank = call->version >= 29;
    if (!oc_expect_rank(call, 0, takes_any_rank ? 1 : 2, takes_any_rank ? INT64_MAX : 2) ||
        !oc_expect_rank(call, 1, 2, 2))
        return false;
    int64_t rank = oc_input_rank(call, 0);
    const oc_dim *a = oc_input_dims(call, 0);
    const oc_dim *b = oc_input_dims(call, 1);
    oc_dim inner;
    if (!oc_unify(call, "the inner sizes", a[rank - 1 - transposes_a(call)], b[transposes_b(call)],
                  &inner))
        return false;
    oc_dim *dims = oc_set_output_shape(call, 0, rank, a);
    if (transposes_a(call))
        dims[rank - 2] = a[rank - 1];
    dims[rank - 1] = b[!transposes_b(call)];
    return oc_expect_broadcast_to(call, 2, rank, dims);
}

static void add_gemm_product(const oc_call *call, oc_tensor *y) {
    const oc_tensor *a = oc_input(call, 0);
    const oc_tensor *b = oc_input(call, 1);
    int64_t n = y->dims[y->rank - 1];
    int64_t k = b->dims[transposes_b(call)];
    int64_t m = transposes_a(call) ? y->dims[y->rank - 2] : y->count / n;
    for (int64_t row = 0; row < y->count / n; row += m) {
        oc_matrix left = {oc_array_element(a->data, a->dtype, row * k), a->dims[a->rank - 1],
                          transposes_a(call)};
        oc_add_product(y->dtype, m, n, k, left,
                       (oc_matrix){oc_weights_of(call), b->dims[1], transposes_b(call)},
                       oc_array_element(y->data, y->dtype, row * n), n);
    }
}

/* y = alpha y + beta c */
static bool scale_and_shift(oc_call *call, oc_tensor *y, double alpha, double beta) {
    const double *c =
        oc_input_broadcast(call, beta == 0 ? OC_NO_INPUT : 2, OC_DOUBLE, y->rank, y->dims);
    double *sums = c ? oc_scratch_copy(call, y, OC_DOUBLE) : NULL;
    if (!sums)
        return false;
    for (int64_t i = 0; i < y->count; i++)
        sums[i] = alpha * sums[i] + beta * c[i];
    oc_tensor_write(y, 0, y->count, OC_DOUBLE, sums);
    return true;
}

static bool run_gemm(oc_call *call, oc_tensor *y) {
    const oc_tensor *c = oc_input(call, 2);
    float alpha = oc_call_float(call, "alpha", 1);
    float beta = c ? oc_call_float(call, "beta", 1) : 0;
    bool is_scaled = alpha != 1 || (beta != 0 && beta != 1);
    if (c && beta == 1 && !is_scaled)
        oc_copy_broadcast(call->arena, oc_dtype_size(y->dtype), y->rank, y->dims, y->data, c->rank,
                          c->dims, c->data);
    add_gemm_product(call, y);
    return !is_scaled || scale_and_shift(call, y, alpha, beta);
}

static bool infer_grouped_matmul(oc_call *call) {
    if (!oc_expect_rank(call, 0, 2, 2) || !oc_expect_rank(call, 1, 3, 3) ||
        !oc_expect_rank(call, 2, 2, 2))
        return false;
    const oc_dim *x = oc_input_dims(call, 0);
    const oc_dim *weights = oc_input_dims(call, 1);
    const oc_dim *indices = oc_input_dims(call, 2);
    oc_dim columns = weights[2 - transposes_b(call)];
    oc_dim inner;
    oc_dim *dims = oc_set_output_shape(call, 0, OC_DIMS(x[0], indices[1], columns));
    return oc_unify(call, "the inner sizes", x[1], weights[1 + transposes_b(call)], &inner) &&
           oc_unify(call, "the numbers of rows", x[0], indices[0], &dims[0]) &&
           oc_expect_shape(call, 3, OC_DIMS(weights[0], columns));
}

static bool run_grouped_matmul(oc_call *call) {
    const oc_tensor *x = oc_input(call, 0);
    const oc_tensor *weights = oc_input(call, 1);
    const oc_tensor *indices = oc_input(call, 2);
    const oc_tensor *bias = oc_input(call, 3);
    oc_tensor *y = oc_output(call, 0);
    if (!y)
        return false;
    int64_t k = x->dims[1];
    int64_t n = y->dims[2];
    for (int64_t i = 0; i < indices->count; i++) {
        int64_t group = oc_tensor_int(indices, i);
        if (group < 0 || group >= weights->dims[0])
            return oc_call_fail(call, "the index %" PRId64 " is outside the %" PRId64 " groups",
                                group, weights->dims[0]);
        void *row = oc_array_element(y->data, y->dtype, i * n);
        if (bias)
            oc_tensor_read(bias, group * n, n, y->dtype, row);
        oc_add_product(y->dtype, 1, n, k,
                       (oc_matrix){oc_array_element(x->data, y->dtype, i / y->dims[1] * k), k},
                       (oc_matrix){oc_array_element(weights->data, y->dtype, group * k * n),
                                   weights->dims[2], transposes_b(call)},
                       row, n);
    }
    return true;
}

const oc_operator oc_matmul_ops[] = {
    OC_OP("Gemm", OC_LAYER, infer_gemm, run_gemm,
          OC_WIDENS | OC_READS_UNALIGNED | OC_BLURS | OC_FLOAT16_SAFE,
          OC_PRODUCTS(oc_terms_of_product), .work = oc_work_of_product, .range = oc_derive_matmul,
          .map_axes = oc_map_gemm),
    OC_OP("GroupedMatMul", OC_LAYER, infer_grouped_matmul, run_grouped_matmul, OC_WIDENS,
          .weights = 1, .work = oc_work_of_product),
    OC_OP("MatMul", OC_LAYER, oc_infer_matmul, run_matmul,
          OC_WIDENS | OC_READS_UNALIGNED | OC_BLURS | OC_FLOAT16_SAFE,
          OC_PRODUCTS(oc_terms_of_product), .work = oc_work_of_product, .range = oc_derive_matmul,
          .map_axes = oc_map_matmul),
    {0},
};
