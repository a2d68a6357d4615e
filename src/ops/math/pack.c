/* Pack and Unpack. Small codes are the digits of numbers, which follow each other bit by bit. */
#include "ops/math/lanes.h"

typedef struct {
    int64_t axis, radix, group_size;
    int64_t limit; /* the first number that a group cannot spell */
    int group_bits, word_bits;
} packing;

static bool read_radix(oc_call *call, packing *p) {
    bool has_bits = oc_call_attr(call, "bits") != NULL;
    if (has_bits == (oc_call_attr(call, "radix") != NULL) ||
        has_bits == (oc_call_attr(call, "group_size") != NULL))
        return oc_call_fail(call, "it needs either 'bits', or 'radix' and 'group_size'");
    int64_t bits = oc_call_int(call, "bits", 1);
    if (bits < 1 || bits > 8)
        return oc_call_fail(call, "'bits' must be from 1 to 8");
    p->radix = oc_call_int(call, "radix", 1 << bits);
    p->group_size = oc_call_int(call, "group_size", 1);
    if (p->radix < 2 || p->radix > 256 || p->group_size < 1)
        return oc_call_fail(call, "'radix' must be from 2 to 256, and 'group_size' at least 1");
    return true;
}

static bool read_packing(oc_call *call, oc_dtype word, packing *p) {
    *p = (packing){.limit = 1, .word_bits = oc_dtype_bits(word)};
    if (!read_radix(call, p) || !oc_axis_attr(call, 0, &p->axis))
        return false;
    for (int64_t i = 0; i < p->group_size; i++)
        if (!oc_checked_mul(p->limit, p->radix, &p->limit))
            return oc_call_fail(call, "a group of %" PRId64 " codes does not fit 63 bits",
                                p->group_size);
    while ((p->limit - 1) >> p->group_bits)
        p->group_bits++;
    return true;
}

static oc_dim word_count(const packing *p, oc_dim codes) {
    oc_dim groups = oc_dim_ceil_div(codes, oc_dim_of(p->group_size));
    return oc_dim_ceil_div(oc_dim_mul(groups, oc_dim_of(p->group_bits)), oc_dim_of(p->word_bits));
}

static bool infer_pack(oc_call *call) {
    oc_dtype word = OC_UNDEFINED;
    packing p;
    if (!oc_call_dtype(call, "output_type", OC_UINT8, &word) || !oc_set_checked_dtype(call, word) ||
        !read_packing(call, word, &p))
        return false;
    oc_dim *dims = oc_start_from_input(call, 0);
    dims[p.axis] = word_count(&p, dims[p.axis]);
    return true;
}

static bool infer_unpack(oc_call *call) {
    packing p;
    if (!read_packing(call, oc_input_dtype(call, 0), &p) || !oc_expect_scalar(call, 1))
        return false;
    oc_dim count = oc_scalar_dim(call, 1);
    oc_dim *dims = oc_start_from_input(call, 0);
    oc_dim words = dims[p.axis];
    dims[p.axis] = count;
    return oc_expect_at_least(call, "the count", count, 0) &&
           oc_unify(call, "the words given and the words needed", words, word_count(&p, count),
                    &words);
}

/* Bits that spill past the width of a word are dropped when the lane is written. */
static bool pack_lane(const packing *p, const oc_lanes *from, const oc_lanes *to) {
    const uint64_t *codes = from->elements;
    uint64_t *words = memset(to->elements, 0, (size_t)to->length * sizeof *words);
    for (int64_t first = 0, bit = 0; first < from->length; first += p->group_size) {
        uint64_t number = 0;
        for (int64_t i = oc_min(first + p->group_size, from->length) - 1; i >= first; i--) {
            if (codes[i] >= (uint64_t)p->radix)
                return false;
            number = number * (uint64_t)p->radix + codes[i];
        }
        for (int64_t done = 0; done < p->group_bits;
             done += p->word_bits - (bit + done) % p->word_bits)
            words[(bit + done) / p->word_bits] |= number >> done << (bit + done) % p->word_bits;
        bit += p->group_bits;
    }
    return true;
}

static bool unpack_lane(const packing *p, const oc_lanes *from, const oc_lanes *to) {
    const uint64_t *words = from->elements;
    uint64_t *codes = to->elements;
    for (int64_t first = 0, bit = 0; first < to->length; first += p->group_size) {
        uint64_t number = 0;
        for (int64_t done = 0; done < p->group_bits;
             done += p->word_bits - (bit + done) % p->word_bits)
            number |= words[(bit + done) / p->word_bits] >> (bit + done) % p->word_bits << done;
        bit += p->group_bits;
        number &= (UINT64_C(1) << p->group_bits) - 1;
        if (number >= (uint64_t)p->limit)
            return false;
        for (int64_t i = first; i < oc_min(first + p->group_size, to->length); i++) {
            codes[i] = number % (uint64_t)p->radix;
            number /= (uint64_t)p->radix;
        }
    }
    return true;
}

static bool run_packing(oc_call *call, oc_tensor *y) {
    bool packs = oc_node_is(call->node, "Pack");
    const oc_tensor *x = oc_input(call, 0);
    packing p;
    oc_lanes from;
    oc_lanes to;
    if (!read_packing(call, packs ? y->dtype : x->dtype, &p) ||
        !oc_lanes_new(call, x, p.axis, p.axis + 1, &from) ||
        !oc_lanes_new(call, y, p.axis, p.axis + 1, &to))
        return false;
    for (int64_t lane = 0; lane < to.count; lane++) {
        oc_lane_read(&from, x, lane, OC_UINT64);
        if (!(packs ? pack_lane(&p, &from, &to) : unpack_lane(&p, &from, &to)))
            return oc_call_fail(call, "the input holds a code that is not below %" PRId64, p.radix);
        oc_lane_write(&to, y, lane, OC_UINT64);
    }
    return true;
}

const oc_operator oc_pack_ops[] = {
    OC_OP("Pack", OC_OTHER, infer_pack, run_packing, 0),
    OC_OP("Unpack", OC_OTHER, infer_unpack, run_packing, OC_QUANTIZES),
    {0},
};
