/* TieTables: stores once a table that is also stored transposed, as tied embeddings are.
 *
 *     Gather(table, ids) ... MatMul(h, transposed)   ->   ... MatMul(h, Transpose(table))
 *
 * The copy that goes is one that only matrix products read, so FuseGemm can often take in the
 * Transpose. Runtimes compute any other when they load the model. */
#include "onnxclean/emit.h"
#include "onnxclean/seen.h"

#include <string.h>

enum { SMALLEST_TABLE = 1 << 10, MOST_LOOK_ALIKES = 16 };

static bool is_table(const oc_value *value) {
    const oc_tensor *tensor = oc_value_constant(value);
    return tensor && oc_tensor_rank(tensor) == 2 && oc_tensor_bytes(tensor) >= SMALLEST_TABLE &&
           oc_dtype_is_float(oc_tensor_dtype(tensor)) &&
           oc_dtype_bits(oc_tensor_dtype(tensor)) >= 16 && oc_value_use_count(value) > 0 &&
           !oc_value_is_annotated(value) && !oc_value_is_sparse(value);
}

static bool is_only_multiplied(const oc_value *table) {
    OC_FOR_USES(use, table) {
        const oc_node *reader = oc_use_node(use);
        if (!oc_is_open(reader) || oc_node_graph(reader) != oc_value_graph(table) ||
            !(oc_node_is(reader, "MatMul") || oc_node_is(reader, "Gemm")))
            return false;
    }
    return true;
}

static double element(const oc_tensor *tensor, bool turned, int64_t row, int64_t column) {
    int64_t width = oc_tensor_dims(tensor)[1];
    return oc_tensor_real(tensor, turned ? column * width + row : row * width + column);
}

/* A corner tells tables apart without reading them. */
static void make_key(oc_seen *seen, const oc_tensor *tensor, bool turned) {
    enum { CORNER = 4 };
    int64_t rows = oc_tensor_dims(tensor)[turned], columns = oc_tensor_dims(tensor)[!turned];
    oc_key_begin(seen);
    oc_key_add_int(seen, oc_tensor_dtype(tensor));
    oc_key_add_int(seen, rows);
    oc_key_add_int(seen, columns);
    for (int64_t row = 0; row < rows && row < CORNER; row++)
        for (int64_t column = 0; column < columns && column < CORNER; column++)
            oc_key_add(seen, &(double){element(tensor, turned, row, column)}, sizeof(double));
}

/* In bands of rows, so that neither table is read in long strides. */
static bool is_transpose_of(const oc_tensor *a, const oc_tensor *b) {
    enum { BAND = 16 };
    const char *left = oc_tensor_data(a), *right = oc_tensor_data(b);
    size_t size = oc_dtype_size(oc_tensor_dtype(a));
    size_t rows = (size_t)oc_tensor_dims(a)[0], columns = (size_t)oc_tensor_dims(a)[1];
    for (size_t first = 0; left && right && first < rows; first += BAND)
        for (size_t column = 0; column < columns; column++)
            for (size_t row = first; row < rows && row < first + BAND; row++)
                if (memcmp(left + (row * columns + column) * size,
                           right + (column * rows + row) * size, size) != 0)
                    return false;
    return left && right;
}

static oc_value *find_twin(oc_seen *seen, const oc_value *table) {
    make_key(seen, oc_value_constant(table), true);
    for (int attempt = 0; attempt < MOST_LOOK_ALIKES; attempt++) {
        oc_value *twin = oc_seen_find(seen, oc_value_graph(table));
        if (!twin || is_transpose_of(oc_value_constant(twin), oc_value_constant(table)))
            return twin;
        oc_key_add_int(seen, attempt);
    }
    return NULL;
}

static void remember(oc_seen *seen, oc_value *table) {
    make_key(seen, oc_value_constant(table), false);
    for (int attempt = 0; attempt < MOST_LOOK_ALIKES; attempt++) {
        if (!oc_seen_find(seen, oc_value_graph(table))) {
            oc_seen_put(seen, table);
            return;
        }
        oc_key_add_int(seen, attempt);
    }
}

static void tie_within(oc_seen *seen, oc_graph *graph) {
    oc_rewriter *rewriter = seen->rewriter;
    OC_FOR_INITIALIZERS(table, graph)
        if (is_table(table) && !is_only_multiplied(table))
            remember(seen, table);
    OC_FOR_NODES(node, graph) {
        OC_FOR_INPUTS(table, node) {
            if (!oc_value_initializer(table) || !is_table(table) || !is_only_multiplied(table))
                continue;
            oc_value *twin = find_twin(seen, table);
            if (!twin)
                remember(seen, table);
            if (!twin || twin == table)
                continue;
            oc_rewriter_move_to(rewriter, node);
            oc_replace(rewriter, table, oc_emit_transpose(rewriter, twin, 2, (int64_t[]){1, 0}));
            oc_rewriter_commit(rewriter);
        }
    }
}

static void run(oc_rewriter *rewriter) {
    oc_seen seen = {rewriter, oc_table_new(rewriter)};
    OC_FOR_GRAPHS_WITHIN(graph, oc_model_graph(oc_rewriter_model(rewriter)))
        tie_within(&seen, graph);
}

const oc_pass oc_tie_tables = {
    OC_PASS_ABI,
    "TieTables",
    "Store once a table that is also stored transposed",
    .run = run,
};
