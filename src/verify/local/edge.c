/* Data for the values that a region reads. It is bound only by their types, by what is known of
 * their elements and by their datatypes, and is aimed at the numbers that the region holds. */
#include "base/integer.h"
#include "base/text.h"
#include "base/vector.h"
#include "ir/schema/onnxruntime.h"
#include "onnxclean/threads.h"
#include "onnxclean/window.h"
#include "verify/local/local.h"

enum { POOL = 4096, MOST_NUMBERS = 64, LARGEST_SCALE = 1 << 12, LARGEST_BOUND = 1 << 20 };

static void note_number(oc_edge *edge, double number, bool is_bound) {
    for (size_t i = 0; i < edge->bounds.count; i++)
        is_bound &= (double)edge->bounds.items[i] != fabs(number);
    if (is_bound && fabs(number) > 1 && fabs(number) <= LARGEST_BOUND)
        OC_PUSH(edge->region->arena, edge->bounds, (int64_t)fabs(number));
    for (size_t i = 0; i < edge->numbers.count; i++)
        if (edge->numbers.items[i] == number)
            return;
    if (isfinite(number) && number != 0 && edge->numbers.count < MOST_NUMBERS)
        OC_PUSH(edge->region->arena, edge->numbers, number);
}

/* Returns whether the tensor may hold sizes. */
static bool note_constant(oc_edge *edge, const oc_tensor *tensor, bool may_bound) {
    enum { FEW = 8 };
    for (int64_t axis = 0; axis < tensor->rank; axis++)
        *oc_map_slot(edge->region->arena, &edge->weight_sizes, &tensor->dims[axis],
                     sizeof(int64_t)) = edge;
    for (int64_t i = 0; oc_dtype_is_numeric(tensor->dtype) && i < oc_min(tensor->count, FEW); i++)
        if (tensor->count <= FEW || i == 0)
            note_number(edge, oc_tensor_real(tensor, i),
                        may_bound && oc_dtype_is_integer(tensor->dtype));
    return tensor->dtype == OC_INT64 || tensor->dtype == OC_INT32;
}

static int64_t largest_item(const oc_node *node, const char *name) {
    const oc_attr *attr = oc_node_attr(node, name);
    int64_t largest = 1;
    for (size_t i = 0; oc_attr_ints(attr) && i < attr->count; i++)
        largest = oc_clamp(attr->ints[i], largest, LARGEST_SCALE);
    return largest;
}

/* Returns whether what the node does may be tied to the very sizes of its operands. */
static bool study_node(oc_edge *edge, int side, const oc_node *node) {
    const oc_pairing *p = edge->region->pairing;
    bool is_tied = !oc_op_of(node) || oc_node_subgraph(node, 0) ||
                   oc_node_has(node, OC_READS_SHAPE) || oc_node_int(node, "ceil_mode", 0) ||
                   oc_node_attr(node, "output_shape") || oc_pads_to_same(node);
    int64_t taps = largest_item(node, "kernel_shape");
    for (size_t i = 0; i < node->inputs.count; i++) {
        const oc_value *input = oc_node_input(node, i);
        bool is_paired = input && !side && p->pairs[input->id].partner;
        const oc_tensor *tensor = !input      ? NULL
                                  : is_paired ? oc_value_constant(p->pairs[input->id].partner)
                                              : oc_stored_constant(p, side, input);
        if (!tensor)
            continue;
        bool is_axes = oc_role_of(node, i) == OC_ROLE_AXES;
        is_tied |=
            note_constant(edge, tensor, !is_axes && !oc_node_has(node, OC_ARRANGES)) && !is_axes;
        for (int64_t axis = 2; i == 1 && !oc_node_attr(node, "kernel_shape") && axis < tensor->rank;
             axis++)
            taps = oc_max(taps, tensor->dims[axis]);
    }
    for (size_t i = 0; i < node->attrs.count; i++) {
        const oc_attr *attr = node->attrs.items[i];
        for (size_t j = 0; oc_attr_floats(attr) && j < attr->count && j < MOST_NUMBERS; j++)
            note_number(edge, attr->floats[j], false);
        for (size_t j = 0; oc_attr_ints(attr) && j < attr->count && j < MOST_NUMBERS; j++)
            if (attr->kind == OC_ATTR_INTS && !oc_same(attr->name, "perm"))
                note_number(edge, (double)attr->ints[j], oc_role_of(node, 1) == OC_ROLE_STARTS);
    }
    oc_slide widest = {.kernel = taps, .dilation = largest_item(node, "dilations")};
    edge->window =
        oc_max(edge->window, oc_slide_extent(widest).number + largest_item(node, "strides") - 1);
    return is_tied;
}

static void note_kind(oc_edge *edge, const oc_node *node) {
    const oc_operator *op = oc_op_of(node);
    edge->is_arithmetic &= oc_node_has(node, OC_ARITHMETIC);
    edge->tests_floats |=
        op && ((op->details.reads[0] & OC_NON_FINITE) || (op->traits & OC_CHOOSES) ||
               (oc_is_jump(node) && !(op->traits & OC_QUANTIZES)));
    oc_dtype narrow =
        oc_node_is(node, "Cast") ? (oc_dtype)oc_node_int(node, "to", 0) : OC_UNDEFINED;
    if (oc_dtype_is_integer(narrow) && oc_dtype_bits(narrow) <= 16)
        note_number(edge, oc_dtype_highest(narrow), true);
}

void oc_study_region(oc_edge *edge) {
    const oc_region *region = edge->region;
    const oc_node_list *lists[] = {&region->nodes[0], &region->nodes[1], &region->context};
    bool is_tied = false;
    edge->window = 2;
    edge->is_arithmetic = true;
    for (size_t i = 0; i < OC_COUNT(lists); i++) {
        for (size_t j = 0; j < lists[i]->count; j++) {
            is_tied |= study_node(edge, i > 0, lists[i]->items[j]);
            note_kind(edge, lists[i]->items[j]);
        }
    }
    bool is_small = true;
    for (size_t i = 0; i < region->leaves.count; i++) {
        const oc_value *leaf = region->leaves.items[i];
        int64_t count = oc_type_element_count(leaf->facts.type);
        is_tied |= leaf->facts.elements != NULL;
        is_small &= oc_value_constant(leaf) || (count >= 0 && count <= POOL);
    }
    edge->may_shrink = !is_tied && !is_small;
}

static int64_t below(oc_edge *edge, size_t limit) {
    return (int64_t)(oc_random_bits(&edge->random) % limit);
}

static int64_t next_size(oc_edge *edge) {
    int64_t n = edge->symbols++;
    int64_t unit = edge->turn % 4 < 2 ? 12 : 32;
    switch (edge->sizing) {
    case OC_SIZES_MULTIPLES:
        return n == 0 && edge->turn % 2 ? 2 : unit * (1 + n % 2 + edge->window / unit);
    case OC_SIZES_EQUAL: return 4;
    case OC_SIZES_ONE: return edge->turn % 2 || below(edge, 2) ? 1 : 3;
    case OC_SIZES_ZERO: return n == (int64_t)edge->turn % 2 ? 0 : below(edge, 2) * 2;
    case OC_SIZES_AT_BOUND: return n == edge->bound_symbol ? edge->bound : 1;
    default: return 2 + n % 6;
    }
}

static oc_dim size_of_symbol(void *context, oc_dim symbol) {
    oc_edge *edge = context;
    oc_dim claim = oc_dim_as_declared(symbol);
    bool goes_by_claim =
        edge->is_foreign || edge->sizing == OC_SIZES_BY_NAME || edge->sizing == OC_SIZES_MULTIPLES;
    if (goes_by_claim && oc_dim_is_number(claim, NULL))
        return claim;
    const void *key = goes_by_claim && !oc_dim_is_unknown(claim) ? claim.expr : symbol.expr;
    void **slot = oc_map_slot(edge->region->arena, &edge->sizes, &key, sizeof key);
    if (!*slot)
        *slot = OC_COPY_ARRAY(edge->region->arena, int64_t,
                              &(int64_t){next_size(edge) * oc_max(edge->scale, 1)}, 1);
    return oc_dim_of(*(int64_t *)*slot);
}

/* A fixed size that no weight shares is that of an image or a count of rows. Every weight still
 * meets the data once it is as large as the window. */
static int64_t shrunk(oc_edge *edge, int64_t size) {
    int64_t small = edge->window + (size - edge->window) % 2;
    if (!edge->shrinks || size <= small || size <= edge->window ||
        oc_map_find(&edge->weight_sizes, &size, sizeof size))
        return size;
    edge->has_shrunk = true;
    return small;
}

static double draw_real(oc_edge *edge, oc_dtype dtype) {
    static const double usual[] = {0, -0.0, 1, -1, 0.5, -0.5, 1.5, -1.5, 2.5, -2.5, 3, -3};
    uint64_t bits = oc_random_bits(&edge->random);
    /* Near enough to normal, and much quicker. */
    double x = ((double)(bits & 0xfffff) + (double)(bits >> 20 & 0xfffff) +
                (double)(bits >> 40 & 0xfffff)) *
                   0x1p-19 -
               3;
    size_t kind = bits >> 60;
    if (edge->drawing == OC_DRAW_TAME)
        return 0.55 + x / 7;
    if (edge->drawing == OC_DRAW_LEVEL)
        return edge->level * (1 + edge->spread * x);
    if (edge->drawing == OC_DRAW_EXTREME && edge->tests_floats && kind < 6)
        return (const double[]){NAN, INFINITY, -INFINITY}[edge->turn % 3];
    if (edge->drawing == OC_DRAW_WIDE)
        return ldexp(x, ((int)(edge->turn % 2 ? kind : edge->turn * 7 % 16) - 7) *
                            (oc_dtype_bits(dtype) > 16 ? 2 : 1));
    if (edge->drawing == OC_DRAW_NORMAL || kind < 2)
        return x;
    if (kind < 6 || !edge->numbers.count)
        return usual[below(edge, OC_COUNT(usual))];
    double number = edge->numbers.items[below(edge, edge->numbers.count)];
    const double factors[] = {
        1,      1,    -1, 1 + x / 64, 1 - 0x1p-20, 1 + 0x1p-20, round(8 * x) / 2, round(x) + 0.5,
        40 * x, 2 * x};
    return number * factors[kind - 6];
}

static double draw_whole(oc_edge *edge, oc_dtype dtype) {
    if (dtype == OC_BOOL && edge->drawing == OC_DRAW_LEVEL)
        return edge->level > 0;
    if (dtype != OC_BOOL && edge->drawing == OC_DRAW_EXTREME && edge->is_arithmetic) {
        int64_t most = oc_min(oc_dtype_bits(dtype) - 1, 52);
        int64_t bits = below(edge, 2) ? most : 1 + below(edge, (size_t)most);
        return (double)below(edge, (size_t)1 << bits) *
               (oc_dtype_is_signed(dtype) && below(edge, 2) ? -1 : 1);
    }
    if (dtype == OC_BOOL || edge->drawing == OC_DRAW_TAME)
        return dtype == OC_BOOL || edge->turn % 3 == 0 ? (double)below(edge, 2)
                                                       : edge->turn % 3 == 1;
    double number =
        edge->drawing == OC_DRAW_NORMAL  ? (double)below(edge, 4)
        : edge->drawing == OC_DRAW_LEVEL ? edge->level
        : edge->drawing == OC_DRAW_WIDE  ? (double)below(edge, 512) - 256
        : edge->numbers.count && below(edge, 2)
            ? edge->numbers.items[below(edge, edge->numbers.count)] + (double)below(edge, 3) - 1
            : (double)below(edge, 7) - 3;
    return fmin(fmax(round(number), fmax(oc_dtype_lowest(dtype), -1e6)),
                fmin(oc_dtype_highest(dtype), 1e6));
}

/* The sizes or scales of a Resize multiply, and a huge result shows no more than a small one. */
static double largest_for(const oc_region *region, const oc_value *leaf) {
    enum { SCALES = 2, SIZES = 3, MOST_GROWTH = 4, LONGEST_AXIS = 16 };
    for (size_t i = 0; i < region->nodes[0].count; i++) {
        const oc_node *node = region->nodes[0].items[i];
        for (size_t j = SCALES; oc_node_is(node, "Resize") && j <= SIZES; j++)
            if (oc_node_input(node, j) &&
                region->pairing->pairs[oc_node_input(node, j)->id].partner == leaf)
                return j == SIZES ? LONGEST_AXIS : MOST_GROWTH;
    }
    return INFINITY;
}

typedef struct {
    oc_tensor *tensor;
    uint64_t seed;
} repetition;

OC_INLINE void repeat_pool(char *bytes, int64_t first, int64_t end, uint64_t state, size_t size) {
    for (size_t i = (size_t)first; i < (size_t)end; i++) {
        state = state * 6364136223846793005U + 1;
        memcpy(bytes + i * size, bytes + (state >> 40) % POOL * size, size);
    }
}

/* An item is a stretch as long as the pool, after that. */
static void repeat_stretches(const void *context, int64_t first, int64_t end, void *room) {
    (void)room;
    const repetition *r = context;
    size_t size = oc_dtype_size(r->tensor->dtype);
    for (int64_t at = (first + 1) * POOL; at <= end * POOL; at += POOL) {
        uint64_t state = oc_random_bits(&(oc_random){r->seed, (uint64_t)at});
        int64_t stop = oc_min(at + POOL, r->tensor->count);
        if (size == sizeof(float)) /* a single move, where the other is a call */
            repeat_pool(r->tensor->data, at, stop, state, sizeof(float));
        else
            repeat_pool(r->tensor->data, at, stop, state, size);
    }
}

/* Drawing is slow, so a large tensor repeats its first elements in a random order. */
static void draw_elements(oc_edge *edge, const oc_value *leaf, oc_tensor *tensor) {
    oc_hints hints = {.datatype = edge->region->pairing->members[leaf->id].datatype};
    bool is_annotated = oc_datatype_bounds(hints.datatype, &(double){0}, &(double){0});
    double *pool = OC_NEW_ARRAY(edge->region->arena, double, oc_min(tensor->count, POOL));
    for (int64_t i = 0; i < oc_min(tensor->count, POOL); i++)
        pool[i] = is_annotated
                      ? oc_draw_from_datatype(&edge->random, &hints, tensor->dtype, OC_SIGNED)
                  : oc_dtype_is_float(tensor->dtype) ? draw_real(edge, tensor->dtype)
                                                     : draw_whole(edge, tensor->dtype);
    double largest = largest_for(edge->region, leaf);
    for (int64_t i = 0; i < oc_min(tensor->count, POOL); i++)
        pool[i] = pool[i] > largest && isfinite(pool[i]) ? largest : pool[i];
    oc_tensor_write(tensor, 0, oc_min(tensor->count, POOL), OC_DOUBLE, pool);
    oc_share_out(&(oc_job){(tensor->count - 1) / POOL, (double)tensor->count, repeat_stretches,
                           &(repetition){tensor, oc_random_bits(&edge->random)}});
}

static bool fill(oc_edge *edge, const oc_value *leaf, oc_tensor *tensor) {
    draw_elements(edge, leaf, tensor);
    const oc_dim *elements = leaf->facts.elements;
    edge->drawn += elements ? 0 : tensor->count;
    for (int64_t i = 0; elements && i < tensor->count; i++) {
        int64_t number = 0;
        edge->drawn += oc_dim_is_unknown(elements[i]);
        if (oc_dim_is_number(oc_dim_substitute(elements[i], size_of_symbol, edge), &number))
            oc_tensor_write(tensor, i, 1, OC_INT64, &number);
        else if (!oc_dim_is_unknown(elements[i]))
            return false;
    }
    return true;
}

static bool is_read_for_its_shape(const oc_region *region, const oc_value *leaf) {
    const oc_node_list *lists[] = {&region->nodes[0], &region->nodes[1], &region->context};
    for (size_t i = 0; i < OC_COUNT(lists); i++) {
        for (size_t j = 0; j < lists[i]->count; j++) {
            const oc_node *node = lists[i]->items[j];
            bool reads_elements = !oc_node_has(node, OC_READS_SHAPE);
            for (size_t k = 0; reads_elements && k < node->inputs.count; k++) {
                const oc_value *input = oc_node_input(node, k);
                if (oc_node_subgraph(node, 0) ||
                    (input &&
                     (i ? oc_leader(region->pairing, input)
                        : region->pairing->pairs[oc_source_of(region, 0, input)->id].partner) ==
                         leaf))
                    return false;
            }
        }
    }
    return leaf != region->request->other &&
           leaf != region->pairing->pairs[region->request->value->id].partner;
}

static oc_dim least_size(void *context, oc_dim symbol) {
    (void)symbol;
    const oc_edge *edge = context;
    return oc_dim_of(edge->scale * (edge->sizing == OC_SIZES_ONE ? 1 : 2));
}

/* Behind many strides, a small size of the model's input would leave nothing. */
static oc_dim concrete_size(void *context, oc_dim size) {
    oc_edge *edge = context;
    if (!size.expr || oc_dim_is_unknown(size))
        return oc_dim_of(oc_dim_is_unknown(size) ? next_size(edge) : shrunk(edge, size.number));
    for (edge->scale = 1; edge->sizing != OC_SIZES_ZERO && edge->scale < LARGEST_SCALE;
         edge->scale *= 2)
        if (!oc_dim_less(oc_dim_substitute(size, least_size, edge), oc_dim_of(1)))
            break;
    edge->scale = edge->scale < LARGEST_SCALE ? edge->scale : 1;
    size = oc_dim_substitute(size, size_of_symbol, edge);
    edge->scale = 1;
    return size;
}

static const oc_value *leaf_at(const oc_region *region, const oc_node *node, size_t index) {
    const oc_value *input = oc_source_of(region, 0, oc_node_input(node, index));
    return input ? region->pairing->pairs[input->id].partner : NULL;
}

static int64_t size_at(oc_edge *edge, const oc_node *node, size_t index, int64_t axis) {
    const oc_value *leaf = leaf_at(edge->region, node, index);
    return leaf ? concrete_size(edge, oc_value_dim(leaf, axis)).number : 0;
}

/* Chance would seldom make the lengths of a GroupQueryAttention fit its tokens and its cache. */
static void fit_cache_lengths(oc_edge *edge, const oc_value *leaf, oc_tensor *tensor) {
    enum { QUERIES, PAST = 3, LAST_PLACES = 5, TOTAL, BIAS = 10 };
    for (size_t i = 0; !leaf->facts.elements && i < edge->region->nodes[0].count; i++) {
        const oc_node *node = edge->region->nodes[0].items[i];
        if (!oc_node_is_in(node, OC_MICROSOFT, "GroupQueryAttention"))
            continue;
        bool is_total = leaf_at(edge->region, node, TOTAL) == leaf;
        if (!is_total && leaf_at(edge->region, node, LAST_PLACES) != leaf)
            continue;
        int64_t tokens = size_at(edge, node, QUERIES, 1), past = size_at(edge, node, PAST, 2);
        int64_t total = oc_node_input(node, BIAS) ? size_at(edge, node, BIAS, 3)
                                                  : tokens + (edge->turn % 3 ? past : 0);
        int64_t spare = oc_clamp(total - tokens, 0, past);
        for (int64_t row = 0; row < tensor->count; row++) {
            int64_t number = is_total ? total : tokens - 1 + below(edge, (size_t)spare + 1);
            oc_tensor_write(tensor, row, 1, OC_INT64, &number);
        }
    }
}

/* What open sizes may make of a leaf. */
static double most_elements(const oc_edge *edge, const oc_type *type) {
    double fixed = 1;
    for (int64_t axis = 0; axis < type->rank; axis++)
        fixed *= type->dims[axis].expr ? 1 : (double)type->dims[axis].number;
    return fmax(edge->is_foreign ? 0x1p23 : 0x1p20, 4 * fixed);
}

oc_datum *oc_make_leaf(oc_edge *edge, const oc_value *leaf, oc_error *error) {
    oc_arena *arena = edge->region->arena;
    const oc_tensor *known = oc_value_constant(leaf)
                                 ? oc_value_constant(leaf)
                                 : oc_stored_constant(edge->region->pairing, 1, leaf);
    if (known || (leaf->initializer && edge->drawing == OC_DRAW_TAME))
        return oc_datum_new_tensor(known ? known : leaf->initializer);
    if (edge->drawing == OC_DRAW_STEPS)
        return oc_datum_adopting(oc_make_steps(edge, leaf, error));
    const oc_type *type = leaf->facts.type;
    if (type->kind == OC_KIND_TENSOR && type->rank < 0)
        type = oc_type_new_tensor(arena, type->dtype,
                                  oc_guessed_ranks[edge->turn % OC_COUNT(oc_guessed_ranks)], NULL);
    type = oc_type_map(arena, type, concrete_size, edge);
    int64_t count = oc_type_element_count(oc_innermost_type(type));
    if (type->kind != OC_KIND_MAP &&
        (count < 0 || (double)count > most_elements(edge, leaf->facts.type))) {
        oc_fail(error, OC_ERROR_LIMIT, "no data of a moderate size suits '%s'", leaf->label.name);
        return NULL;
    }
    if (type->kind != OC_KIND_TENSOR || !oc_dtype_is_numeric(type->dtype)) {
        edge->drawn++;
        return oc_make_datum(type, oc_random_bits(&edge->random), error);
    }
    int64_t *dims = OC_NEW_ARRAY(arena, int64_t, type->rank);
    for (int64_t axis = 0; axis < type->rank; axis++)
        dims[axis] = type->dims[axis].number;
    bool is_drawn = !is_read_for_its_shape(edge->region, leaf);
    oc_tensor *tensor = oc_tensor_allocate(type->dtype, type->rank, dims,
                                           is_drawn ? OC_UNFILLED : OC_ZEROED, error);
    if (!tensor || !is_drawn)
        return oc_datum_adopting(tensor);
    if (fill(edge, leaf, tensor)) {
        fit_cache_lengths(edge, leaf, tensor);
        return oc_datum_adopting(tensor);
    }
    oc_tensor_release(tensor);
    oc_fail(error, OC_ERROR_MODEL, "the sizes do not suit '%s'", leaf->label.name);
    return NULL;
}
