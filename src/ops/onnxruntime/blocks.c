/* MatMulNBits and GatherBlockQuantized. Their weights have a scale and a zero point for each block,
 * and are packed into bytes along the last axis, from the low bits up. */
#include "ops/nn/linear.h"
#include "ops/onnxruntime/quantized.h"

#include <stdlib.h>

typedef struct {
    int bits;
    int64_t block_size;
} packing;

static bool check_packing(oc_call *call) {
    int64_t bits = oc_call_int(call, "bits", 4);
    int64_t block_size = oc_call_int(call, "block_size", 0);
    if (bits != 2 && bits != 4 && bits != 8)
        return oc_call_unsupported(call, "only 2, 4 and 8 bits are supported");
    return (block_size >= 16 && block_size <= INT32_MAX && (block_size & (block_size - 1)) == 0) ||
           oc_call_fail(call, "block_size must be a power of 2, from 16 up");
}

static packing packing_of(const oc_node *node) {
    return (packing){(int)oc_node_int(node, "bits", 4), oc_node_int(node, "block_size", 0)};
}

static int64_t parts_of(int64_t count, int64_t size) {
    return (count + size - 1) / size;
}

static int code_at(const uint8_t *bytes, int64_t index, int bits) {
    return bytes[index * bits / 8] >> (index * bits % 8) & ((1 << bits) - 1);
}

/* The zero point of codes that come without one. */
static int middle_code(int bits) {
    return 1 << (bits - 1);
}

/* Takes `count` codes from each row of bytes. For a signed `dtype` the middle code becomes 0. */
static oc_value *unpacked_constant(oc_rewriter *rewriter, const oc_value *packed, int bits,
                                   int64_t rows, int64_t count, oc_dtype dtype) {
    const oc_tensor *tensor = oc_stored(packed);
    const uint8_t *bytes = oc_tensor_data(tensor);
    int8_t *codes = bytes ? malloc((size_t)(rows * count)) : NULL;
    if (!codes) {
        oc_decline(rewriter, "there is no memory to unpack '%s'", oc_value_name(packed));
        return NULL;
    }
    int offset = oc_dtype_is_signed(dtype) ? middle_code(bits) : 0;
    for (int64_t row = 0; row < rows; row++, bytes += tensor->count / rows)
        for (int64_t i = 0; i < count; i++)
            codes[row * count + i] = (int8_t)(code_at(bytes, i, bits) - offset);
    oc_error error;
    oc_tensor *unpacked = oc_tensor_new(dtype, 2, (int64_t[]){rows, count}, codes, &error);
    free(codes);
    return oc_adopt_constant(rewriter, "codes", unpacked, &error);
}

/* The same by nodes, along a last axis of `width` bytes, and to 8 bits. */
static oc_value *unpacked_by_nodes(oc_rewriter *rewriter, oc_value *packed, int bits, int64_t width,
                                   int64_t count, bool is_signed) {
    int64_t rank = oc_value_rank(packed);
    int64_t per_byte = 8 / bits;
    if (per_byte == 1 && !is_signed)
        return oc_sliced(rewriter, packed, rank - 1, 0, count);
    oc_value *codes = oc_cast_to(rewriter, packed, OC_INT32);
    if (per_byte > 1) {
        const double places[] = {1, exp2(bits), exp2(2 * bits), exp2(3 * bits)};
        codes = oc_over_axes(rewriter, "Unsqueeze", codes, &(oc_ints){true, 1, &rank});
        codes = OC_APPLY(rewriter, "Div", codes,
                         oc_constant_reals(rewriter, "places", OC_INT32, 1, &per_byte, places));
        codes = oc_apply_number(rewriter, "Mod", codes, exp2(bits));
        int64_t *dims = oc_repeated_int(rewriter, rank, 0);
        dims[rank - 1] = width * per_byte;
        codes = oc_emit_reshape(rewriter, codes, rank, dims);
    }
    codes = oc_sliced(rewriter, codes, rank - 1, 0, count);
    if (is_signed)
        codes = oc_apply_number(rewriter, "Sub", codes, middle_code(bits));
    return oc_cast_to(rewriter, codes, is_signed ? OC_INT8 : OC_UINT8);
}

/* `blocks` has the block that each place of the last axis belongs to. */
static oc_value *dequantized_by_index(oc_rewriter *rewriter, oc_value *codes, oc_value *scales,
                                      oc_value *zeros, oc_value *blocks) {
    int64_t axis = oc_value_rank(codes) - 1;
    scales = oc_gathered(rewriter, scales, axis, blocks);
    zeros = zeros ? oc_gathered(rewriter, zeros, axis, blocks) : NULL;
    return oc_dequantized_by_arithmetic(rewriter, codes, scales, zeros);
}

static oc_value *dequantized_in_blocks(oc_rewriter *rewriter, oc_value *codes, oc_value *scales,
                                       oc_value *zeros, int64_t axis, int64_t block_size) {
    oc_node *linear = oc_emit_linear(rewriter, "DequantizeLinear", codes, scales, zeros, axis);
    if (oc_node_attr(linear, "axis"))
        oc_node_set_int(linear, "block_size", block_size);
    return oc_result(rewriter, linear);
}

/* MatMulNBits. Its weights have a row of K codes, padded to whole blocks, for each of N results. */

enum { A, B, SCALES, ZEROS, GROUPS, BIAS };

typedef struct {
    packing packing;
    int64_t k, n, blocks;
    int64_t row_bytes, zero_bytes;
} weight_layout;

static weight_layout layout_of(packing p, int64_t k, int64_t n) {
    int64_t blocks = parts_of(k, p.block_size);
    return (weight_layout){
        p, k, n, blocks, blocks * p.block_size * p.bits / 8, parts_of(blocks * p.bits, 8)};
}

static weight_layout layout_of_call(const oc_call *call) {
    return layout_of(
        (packing){(int)oc_call_int(call, "bits", 4), oc_call_int(call, "block_size", 0)},
        oc_call_int(call, "K", 0), oc_call_int(call, "N", 0));
}

static oc_dim count_of(const oc_type *type) {
    return oc_dim_product(type->dims, type->rank);
}

/* Older files have these inputs flat, so only the count is held to. */
static bool expect_count(oc_call *call, size_t index, int64_t rows, int64_t columns) {
    return !oc_has_input(call, index) ||
           !oc_dim_differs(count_of(call->inputs[index].type), oc_dim_of(rows * columns)) ||
           oc_call_unsupported(call, "input %zu does not have %" PRId64 " x %" PRId64 " elements",
                               index, rows, columns);
}

static bool infer_matmul(oc_call *call) {
    if (!check_packing(call) || !oc_expect_rank(call, A, 1, INT64_MAX))
        return false;
    int64_t k = oc_call_int(call, "K", 0), n = oc_call_int(call, "N", 0);
    if (k < 1 || n < 1 || k > INT32_MAX || n > INT32_MAX)
        return oc_call_unsupported(call, "K and N are supported from 1 to 2^31 - 1");
    if (oc_call_int(call, "weight_prepacked", 0))
        return oc_call_unsupported(call, "weight_prepacked is not supported");
    oc_dtype zero_type = oc_has_input(call, ZEROS) ? oc_input_dtype(call, ZEROS) : OC_UINT8;
    if (oc_input_dtype(call, B) != OC_UINT8 ||
        (zero_type != OC_UINT8 && !oc_dtype_is_float(zero_type)))
        return oc_call_unsupported(call, "only codes that are packed in uint8 are supported");
    /* On a CPU onnxruntime then ignores the zero points, against its own description. */
    if (oc_has_input(call, GROUPS) && oc_has_input(call, ZEROS) && zero_type == OC_UINT8)
        return oc_call_unsupported(call, "g_idx with packed zero points is not supported");
    weight_layout w = layout_of_call(call);
    int64_t last = oc_input_rank(call, A) - 1;
    oc_dim inner;
    oc_start_from_input(call, 0)[last] = oc_dim_of(n);
    return oc_unify(call, "the inner sizes", oc_input_dims(call, A)[last], oc_dim_of(k), &inner) &&
           expect_count(call, B, n, w.row_bytes) && expect_count(call, SCALES, n, w.blocks) &&
           expect_count(call, ZEROS, n, zero_type == OC_UINT8 ? w.zero_bytes : w.blocks) &&
           expect_count(call, GROUPS, 1, k) && oc_expect_shape(call, BIAS, OC_DIMS(oc_dim_of(n)));
}

/* The block of each of the K places. */
static const int64_t *read_groups(oc_call *call, const weight_layout *w) {
    const oc_tensor *stated = oc_input(call, GROUPS);
    int64_t *groups = oc_call_scratch(call, w->k, sizeof *groups);
    for (int64_t i = 0; groups && i < w->k; i++) {
        groups[i] = stated ? oc_tensor_int(stated, i) : i / w->packing.block_size;
        if (groups[i] < 0 || groups[i] >= w->blocks) {
            oc_call_fail(call, "g_idx names block %" PRId64 " of %" PRId64, groups[i], w->blocks);
            return NULL;
        }
    }
    return groups;
}

static void read_zeros(const oc_call *call, const weight_layout *w, int64_t row, float *zeros) {
    const oc_tensor *stated = oc_input(call, ZEROS);
    if (stated && stated->dtype != OC_UINT8) {
        oc_tensor_read(stated, row * w->blocks, w->blocks, OC_FLOAT, zeros);
        return;
    }
    const uint8_t *bytes = stated ? (const uint8_t *)stated->data + row * w->zero_bytes : NULL;
    for (int64_t i = 0; i < w->blocks; i++)
        zeros[i] =
            (float)(bytes ? code_at(bytes, i, w->packing.bits) : middle_code(w->packing.bits));
}

/* It dequantizes a few rows at a time, where the body needs them all as floats. */
static bool run_matmul(oc_call *call, oc_tensor *y) {
    enum { ROWS_AT_ONCE = 64 };
    weight_layout w = layout_of_call(call);
    int64_t m = y->count / w.n;
    const int64_t *groups = read_groups(call, &w);
    const float *a = groups ? oc_input_as(call, A, OC_FLOAT) : NULL;
    const float *scales = a ? oc_input_as(call, SCALES, OC_FLOAT) : NULL;
    float *zeros = scales ? oc_call_scratch(call, w.blocks, sizeof *zeros) : NULL;
    float *weights = zeros ? oc_scratch_matrix(call, OC_FLOAT, ROWS_AT_ONCE, w.k) : NULL;
    float *sums = weights ? oc_scratch_matrix(call, OC_FLOAT, m, w.n) : NULL;
    if (!sums)
        return false;
    const uint8_t *bytes = oc_input(call, B)->data;
    for (int64_t first = 0; first < w.n; first += ROWS_AT_ONCE) {
        int64_t rows = oc_min(ROWS_AT_ONCE, w.n - first);
        for (int64_t row = 0; row < rows; row++, bytes += w.row_bytes, scales += w.blocks) {
            read_zeros(call, &w, first + row, zeros);
            for (int64_t i = 0; i < w.k; i++)
                weights[row * w.k + i] =
                    ((float)code_at(bytes, i, w.packing.bits) - zeros[groups[i]]) *
                    scales[groups[i]];
        }
        oc_add_product(OC_FLOAT, m, rows, w.k, (oc_matrix){a, w.k, false},
                       (oc_matrix){weights, w.k, true}, sums + first, w.n);
    }
    for (int64_t i = 0; oc_has_input(call, BIAS) && i < y->count; i++)
        sums[i] += (float)oc_tensor_real(oc_input(call, BIAS), i % w.n);
    oc_tensor_write(y, 0, y->count, OC_FLOAT, sums);
    return true;
}

static double work_of_matmul(const oc_call *call) {
    return oc_work_of_product(call) + oc_size_of(call, A, -1) * (double)oc_call_int(call, "N", 0);
}

static oc_dim terms_of_matmul(const oc_node *node) {
    return oc_dim_of(oc_node_int(node, "K", 0));
}

static oc_value *as_matrix(oc_rewriter *rewriter, oc_value *value, int64_t rows, int64_t columns) {
    bool is_that = oc_value_rank(value) == 2 && oc_dim_is(oc_value_dim(value, 0), rows) &&
                   oc_dim_is(oc_value_dim(value, 1), columns);
    return is_that ? value : oc_reshaped(rewriter, value, 2, (int64_t[]){rows, columns});
}

/* Matrices with a row for each result. Without `zeros` the codes are signed. */
typedef struct {
    oc_value *codes, *scales, *zeros;
} weight_parts;

static oc_value *unpacked_rows(oc_rewriter *rewriter, oc_value *packed, const weight_layout *w,
                               int64_t width, int64_t count, oc_dtype dtype) {
    if (oc_stored(packed))
        return unpacked_constant(rewriter, packed, w->packing.bits, w->n, count, dtype);
    return unpacked_by_nodes(rewriter, as_matrix(rewriter, packed, w->n, width), w->packing.bits,
                             width, count, oc_dtype_is_signed(dtype));
}

static bool unpack_weights(oc_rewriter *rewriter, const oc_node *node, const weight_layout *w,
                           int64_t count, bool may_be_narrow, weight_parts *parts) {
    oc_value *b = oc_node_input(node, B), *zeros = oc_node_input(node, ZEROS);
    bool is_narrow =
        may_be_narrow && w->packing.bits <= 4 && oc_stored(b) && (!zeros || oc_stored(zeros));
    oc_dtype dtype = zeros ? (is_narrow ? OC_UINT4 : OC_UINT8) : (is_narrow ? OC_INT4 : OC_INT8);
    parts->codes = unpacked_rows(rewriter, b, w, w->row_bytes, count, dtype);
    parts->scales = as_matrix(rewriter, oc_node_input(node, SCALES), w->n, w->blocks);
    if (zeros)
        parts->zeros = oc_value_dtype(zeros) == OC_UINT8
                           ? unpacked_rows(rewriter, zeros, w, w->zero_bytes, w->blocks, dtype)
                           : as_matrix(rewriter, zeros, w->n, w->blocks);
    return parts->codes && (!zeros || parts->zeros);
}

static oc_value *transposed(oc_rewriter *rewriter, oc_value *matrix) {
    return matrix ? oc_transposed(rewriter, matrix, 2, (int64_t[]){1, 0}) : NULL;
}

/* Before there were blocks, each block can be a channel. */
static oc_value *dequantized_as_channels(oc_rewriter *rewriter, const weight_layout *w,
                                         weight_parts parts, bool has_quantizer) {
    int64_t rank = has_quantizer ? 1 : 2;
    const int64_t dims[] = {w->n * w->blocks, 1};
    oc_value *codes = as_matrix(rewriter, parts.codes, dims[0], w->packing.block_size);
    oc_value *scales = oc_reshaped(rewriter, parts.scales, rank, dims);
    oc_value *zeros = parts.zeros ? oc_reshaped(rewriter, parts.zeros, rank, dims) : NULL;
    oc_value *weights =
        has_quantizer
            ? oc_result(rewriter, oc_emit_linear(rewriter, "DequantizeLinear", codes,
                                                 oc_cast_to(rewriter, scales, OC_FLOAT), zeros, 0))
            : oc_dequantized_by_arithmetic(rewriter, codes, scales, zeros);
    weights = as_matrix(rewriter, weights, w->n, w->blocks * w->packing.block_size);
    return oc_sliced(rewriter, weights, 1, 0, w->k);
}

/* The right operand, [K, N]. */
static oc_value *dequantized_weights(oc_rewriter *rewriter, const oc_node *node,
                                     const weight_layout *w) {
    enum { INT8_ACCURACY = 4 };
    oc_value *zeros = oc_node_input(node, ZEROS), *groups = oc_node_input(node, GROUPS);
    bool is_linear = !groups && (!zeros || oc_value_dtype(zeros) == OC_UINT8);
    bool has_blocks = is_linear && oc_standard_opset(node) >= OC_BLOCK_OPSET;
    int64_t block_size = w->packing.block_size;
    weight_parts p = {0};
    if (!unpack_weights(rewriter, node, w, has_blocks || groups ? w->k : w->blocks * block_size,
                        has_blocks, &p))
        return NULL;
    /* onnxruntime fuses a DequantizeLinear of [K, N] with the MatMul, at this accuracy level. That
     * form would cost any other node two digits. */
    if (has_blocks && oc_node_int(node, "accuracy_level", 0) == INT8_ACCURACY) {
        p = (weight_parts){transposed(rewriter, p.codes), transposed(rewriter, p.scales),
                           transposed(rewriter, p.zeros)};
        return dequantized_in_blocks(rewriter, p.codes, p.scales, p.zeros, 0, block_size);
    }
    if (has_blocks)
        return transposed(
            rewriter, dequantized_in_blocks(rewriter, p.codes, p.scales, p.zeros, 1, block_size));
    if (groups)
        return transposed(rewriter, dequantized_by_index(rewriter, p.codes, p.scales, p.zeros,
                                                         oc_reshaped(rewriter, groups, 1, &w->k)));
    bool has_quantizer = is_linear && oc_standard_opset(node) >= OC_CHANNEL_OPSET;
    return transposed(rewriter, dequantized_as_channels(rewriter, w, p, has_quantizer));
}

static bool build_matmul(oc_rewriter *rewriter, const oc_node *node, oc_value **results) {
    /* With no weights at all, onnxruntime gives zeros. */
    if (!oc_dim_is_number(count_of(oc_value_type(oc_node_input(node, B))), NULL))
        return oc_decline(rewriter, "the size of its weights is not fixed");
    weight_layout w =
        layout_of(packing_of(node), oc_node_int(node, "K", 0), oc_node_int(node, "N", 0));
    oc_value *a = oc_node_input(node, A), *weights = dequantized_weights(rewriter, node, &w);
    if (!weights)
        return false;
    oc_value *y = OC_APPLY(rewriter, "MatMul", a, oc_cast_to(rewriter, weights, oc_value_dtype(a)));
    if (oc_node_input(node, BIAS))
        y = OC_APPLY(rewriter, "Add", y, oc_node_input(node, BIAS));
    results[0] = y;
    return true;
}

/* GatherBlockQuantized. Its table is of int4 or uint4, or packed in uint8. */

enum { TABLE, INDICES };

static bool infer_gather(oc_call *call) {
    oc_dtype dtype = oc_input_dtype(call, TABLE);
    if (!oc_dtype_is_integer(dtype))
        return oc_call_unsupported(call, "only tables of integers are supported");
    int64_t rank = oc_input_rank(call, TABLE), gathered = 0, blocked = 0;
    if (!check_packing(call) ||
        !oc_call_axis(call, oc_call_int(call, "gather_axis", 0), rank, &gathered) ||
        !oc_call_axis(call, oc_call_int(call, "quantize_axis", 1), rank, &blocked))
        return false;
    if (dtype == OC_UINT8 && (gathered != 0 || blocked != rank - 1 || rank < 2))
        return oc_call_fail(call, "uint8 must be gathered along its first axis and quantized "
                                  "along its last");
    oc_dim per_byte = oc_dim_of(dtype == OC_UINT8 ? 8 / oc_call_int(call, "bits", 4) : 1);
    oc_dim *table = OC_COPY_ARRAY(call->arena, oc_dim, oc_input_dims(call, TABLE), rank);
    table[blocked] = oc_dim_mul(table[blocked], per_byte);

    int64_t index_rank = oc_input_rank(call, INDICES);
    oc_dim *dims = oc_set_output_shape(call, 0, rank - 1 + index_rank, NULL);
    for (int64_t axis = 0; axis < rank; axis++)
        if (axis != gathered)
            dims[axis < gathered ? axis : axis - 1 + index_rank] = table[axis];
    for (int64_t axis = 0; axis < index_rank; axis++)
        dims[gathered + axis] = oc_input_dims(call, INDICES)[axis];

    table[blocked] = oc_dim_ceil_div(table[blocked], oc_dim_of(oc_call_int(call, "block_size", 0)));
    if (!oc_expect_shape(call, SCALES, rank, table))
        return false;
    table[blocked] = oc_dim_ceil_div(table[blocked], per_byte);
    return oc_expect_shape(call, ZEROS, rank, table);
}

/* The table stays packed, and only the rows that are asked for are unpacked. */
static oc_value *rows_of_bytes(oc_rewriter *rewriter, const oc_node *node, oc_value *indices,
                               int64_t width) {
    packing p = packing_of(node);
    int64_t count = width * 8 / p.bits, blocks = parts_of(count, p.block_size);
    oc_value *zeros = oc_node_input(node, ZEROS);
    oc_value *codes = oc_gathered(rewriter, oc_node_input(node, TABLE), 0, indices);
    codes = unpacked_by_nodes(rewriter, codes, p.bits, width, count, !zeros);
    if (zeros)
        zeros = unpacked_by_nodes(rewriter, oc_gathered(rewriter, zeros, 0, indices), p.bits,
                                  parts_of(blocks * p.bits, 8), blocks, false);
    oc_value *scales = oc_gathered(rewriter, oc_node_input(node, SCALES), 0, indices);
    int64_t *places = oc_int_range(rewriter, 0, count).items;
    for (int64_t i = 0; i < count; i++)
        places[i] /= p.block_size;
    return dequantized_by_index(rewriter, codes, scales, zeros,
                                oc_constant_ints(rewriter, "blocks", (size_t)count, places));
}

/* Gather takes no 4-bit types, so it has to come second. */
static oc_value *rows_of_nibbles(oc_rewriter *rewriter, const oc_node *node, oc_value *indices) {
    oc_value *table =
        dequantized_in_blocks(rewriter, oc_node_input(node, TABLE), oc_node_input(node, SCALES),
                              oc_node_input(node, ZEROS), oc_node_int(node, "quantize_axis", 1),
                              packing_of(node).block_size);
    return oc_gathered(rewriter, table, oc_node_int(node, "gather_axis", 0), indices);
}

static int64_t opset_of_gather(const oc_node *node) {
    enum { INTEGER_CLIP_OPSET = 12 };
    return oc_value_dtype(oc_node_input(node, TABLE)) == OC_UINT8 ? INTEGER_CLIP_OPSET
                                                                  : OC_BLOCK_OPSET;
}

static bool build_gather(oc_rewriter *rewriter, const oc_node *node, oc_value **results) {
    enum { WIDEST_ROW = 1 << 24 };
    oc_value *table = oc_node_input(node, TABLE);
    bool is_packed = oc_value_dtype(table) == OC_UINT8;
    int64_t rank = oc_value_rank(table), axis = oc_node_int(node, "gather_axis", 0);
    axis += axis < 0 ? rank : 0;
    int64_t rows = 0, width = 0;
    if (!oc_dim_is_number(oc_value_dim(table, axis), &rows) || rows == 0 || rows > INT32_MAX ||
        !oc_dim_is_number(oc_value_dim(table, -1), &width) || width == 0 || width > WIDEST_ROW)
        return oc_decline(rewriter, "its table is empty, too large or of no fixed size");

    /* An index outside the table gives zeros, where Gather would fail. */
    oc_value *asked = oc_node_input(node, INDICES);
    oc_value *indices = oc_clipped(rewriter, asked, (double)-rows, (double)rows - 1);
    oc_ints behind =
        oc_int_range(rewriter, oc_value_rank(asked), oc_value_rank(asked) + rank - 1 - axis);
    oc_value *is_inside =
        oc_over_axes(rewriter, "Unsqueeze", OC_APPLY(rewriter, "Equal", indices, asked), &behind);
    oc_value *found = is_packed ? rows_of_bytes(rewriter, node, indices, width)
                                : rows_of_nibbles(rewriter, node, indices);
    found = OC_APPLY(rewriter, "Where", is_inside, found, oc_number_like(rewriter, found, 0));
    results[0] = oc_cast_to(rewriter, found, oc_value_dtype(oc_node_input(node, SCALES)));
    return true;
}

/* It lets a runtime round the left operand first, to 16 or 8 bits. */
static const char *open_accuracy(const oc_call *call) {
    return oc_call_int(call, "accuracy_level", 0) > 1 ? oc_open_level(call) : NULL;
}

const oc_operator oc_block_quantized_ops[] = {
    OC_OP("GatherBlockQuantized", OC_OTHER, infer_gather, oc_run_body, OC_QUANTIZES | OC_NO_COST,
          OC_EXPANDS(.build = build_gather, .since_for = opset_of_gather),
          .roles = {[INDICES] = OC_ROLE_INDICES}),
    OC_OP("MatMulNBits", OC_LAYER, infer_matmul, run_matmul, OC_QUANTIZES | OC_BLURS,
          OC_EXPANDS(OC_QUANTIZER_OPSET, build_matmul), .weights = B, .work = work_of_matmul,
          .multiply_adds = terms_of_matmul, OC_OPEN(open_accuracy)),
    {0},
};
