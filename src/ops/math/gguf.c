/* DequantizePacked, which decodes the block formats of GGUF files.
 * In each, an element is `scale * code + offset`, with a scale and an offset per group. */
#include "ops/family.h"

/* Numbers of `bits` bits, stored from byte `at` on. A run of `width` bytes holds that many numbers
 * in its lowest bits, as many again in the bits above, and so on; then comes the next run. */
typedef struct {
    int at, bits, width;
} field;

/* An integer whose bits may be split over two fields. A field of 8 bits is signed. */
typedef struct {
    field low, high;
    int zero;
} integer;

typedef struct {
    float scale, offset;
} affine;

typedef struct layout {
    const char *name;
    int elements, bytes;
    affine (*affine_of)(const struct layout *layout, const uint8_t *block, int group);
    int scale_at;
    integer code;
    const int8_t *levels; /* what the codes stand for, if not for themselves */
    int group_size;       /* 0 if the block is one group */
    integer multiplier;   /* of the block's scale, for each group */
    int (*code_of)(const uint8_t *block, int index); /* where `code` cannot describe it */
} layout;

static int read_field(field f, const uint8_t *block, int index) {
    if (f.bits == 0)
        return 0;
    int planes = 8 / f.bits;
    int byte = block[f.at + index / (f.width * planes) * f.width + index % f.width];
    if (f.bits == 8)
        return (byte ^ 128) - 128;
    return (byte >> (index / f.width % planes * f.bits)) & ((1 << f.bits) - 1);
}

static int read_integer(const integer *n, const uint8_t *block, int index) {
    return read_field(n->low, block, index) + (read_field(n->high, block, index) << n->low.bits) -
           n->zero;
}

static float read_half(const uint8_t *bytes) {
    return oc_narrow_float_decode(OC_FLOAT16, (uint16_t)(bytes[0] | bytes[1] << 8));
}

/* Adding this changes nothing, not even the sign of a zero. */
static affine linear(float scale) {
    return (affine){scale, -0.0F};
}

static affine half_scale(const layout *l, const uint8_t *block, int group) {
    float scale = read_half(block + l->scale_at);
    return linear(l->group_size ? scale * (float)read_integer(&l->multiplier, block, group)
                                : scale);
}

static affine half_pair(const layout *l, const uint8_t *block, int group) {
    return (affine){half_scale(l, block, group).scale, read_half(block + l->scale_at + 2)};
}

static affine multiplied_pair(const layout *l, const uint8_t *block, int of_scale, int of_offset) {
    return (affine){read_half(block + l->scale_at) * (float)of_scale,
                    -(read_half(block + l->scale_at + 2) * (float)of_offset)};
}

static affine nibble_pair(const layout *l, const uint8_t *block, int group) {
    return multiplied_pair(l, block, block[group] & 15, block[group] >> 4);
}

/* Groups 0 to 3 have a byte each, whose two spare bits top up the nibbles of groups 4 to 7. */
static int six_bits(const uint8_t *block, int group, int which) {
    int shared = block[4 + 4 * which + group % 4];
    return group < 4 ? shared & 63 : (shared >> 6 << 4) | ((block[8 + group] >> (4 * which)) & 15);
}

static affine six_bit_pair(const layout *l, const uint8_t *block, int group) {
    return multiplied_pair(l, block, six_bits(block, group, 0), six_bits(block, group, 1));
}

static affine float_scale(const layout *l, const uint8_t *block, int group) {
    (void)group;
    float scale = 0;
    memcpy(&scale, block + l->scale_at, sizeof scale);
    return linear(scale);
}

/* The next two are halved, since their levels are doubled to make them integers. */
static affine exponent_scale(const layout *l, const uint8_t *block, int group) {
    return linear(ldexpf(0.5F, block[l->scale_at + group] - 127));
}

static affine float8_scale(const layout *l, const uint8_t *block, int group) {
    int byte = block[l->scale_at + group];
    if (byte == 0x7f)
        return linear(0);
    /* There is no sign and no NaN, so 0xff is the step after the usual largest value. */
    return linear(byte == 0xff ? 240 : oc_narrow_float_decode(OC_FLOAT8E4M3FN, byte & 0x7f) / 2);
}

/* A byte is a fraction of 256, and its leading digits in base 3 are the codes. */
static int ternary_code(const uint8_t *block, int index) {
    static const struct {
        int first, at, width;
    } parts[] = {{0, 0, 32}, {160, 32, 16}, {240, 48, 4}};
    int part = (index >= parts[1].first) + (index >= parts[2].first);
    int place = index - parts[part].first;
    uint8_t fraction = block[parts[part].at + place % parts[part].width];
    for (int skipped = place / parts[part].width; skipped > 0; skipped--)
        fraction = (uint8_t)(fraction * 3);
    return fraction * 3 / 256 - 1;
}

static const int8_t nonlinear[] = {-127, -104, -83, -65, -49, -35, -22, -10,
                                   1,    13,   25,  38,  53,  69,  89,  113};
static const int8_t doubled_float4[] = {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};
static const int8_t signs[] = {-1, 1};

static const layout layouts[] = {
    {"gguf:q1_0", 128, 18, half_scale, 0, {{2, 1, 1}}, signs},
    {"gguf:q2_0", 64, 18, half_scale, 0, {{2, 2, 1}, .zero = 1}},
    {"gguf:q4_0", 32, 18, half_scale, 0, {{2, 4, 16}, .zero = 8}},
    {"gguf:q4_1", 32, 20, half_pair, 0, {{4, 4, 16}}},
    {"gguf:q5_0", 32, 22, half_scale, 0, {{6, 4, 16}, {2, 1, 1}, 16}},
    {"gguf:q5_1", 32, 24, half_pair, 0, {{8, 4, 16}, {4, 1, 1}}},
    {"gguf:q8_0", 32, 34, half_scale, 0, {{2, 8, 1}}},
    {"gguf:q8_1", 32, 36, half_scale, 0, {{4, 8, 1}}},
    {"gguf:q2_k", 256, 84, nibble_pair, 80, {{16, 2, 32}}, NULL, 16},
    {"gguf:q3_k",
     256,
     110,
     half_scale,
     108,
     {{32, 2, 32}, {0, 1, 32}, 4},
     NULL,
     16,
     {{96, 4, 8}, {104, 2, 4}, 32}},
    {"gguf:q4_k", 256, 144, six_bit_pair, 0, {{16, 4, 32}}, NULL, 32},
    {"gguf:q5_k", 256, 176, six_bit_pair, 0, {{48, 4, 32}, {16, 1, 32}}, NULL, 32},
    {"gguf:q6_k",
     256,
     210,
     half_scale,
     208,
     {{0, 4, 64}, {128, 2, 32}, 32},
     NULL,
     16,
     {{192, 8, 1}}},
    {"gguf:q8_k", 256, 292, float_scale, 0, {{4, 8, 1}}},
    {"gguf:iq4_nl", 32, 18, half_scale, 0, {{2, 4, 16}}, nonlinear},
    {"gguf:iq4_xs",
     256,
     136,
     half_scale,
     0,
     {{8, 4, 16}},
     nonlinear,
     32,
     {{4, 4, 1}, {2, 2, 1}, 32}},
    {"gguf:tq1_0", 256, 54, half_scale, 52, .code_of = ternary_code},
    {"gguf:tq2_0", 256, 66, half_scale, 64, {{0, 2, 32}, .zero = 1}},
    {"gguf:mxfp4", 32, 17, exponent_scale, 0, {{1, 4, 16}}, doubled_float4},
    {"gguf:nvfp4", 64, 36, float8_scale, 0, {{4, 4, 8}}, doubled_float4, 16},
    /* These look their elements up in large codebooks, which the library does not carry. */
    {"gguf:iq1_s", 256, 50},
    {"gguf:iq1_m", 256, 56},
    {"gguf:iq2_xxs", 256, 66},
    {"gguf:iq2_xs", 256, 74},
    {"gguf:iq2_s", 256, 82},
    {"gguf:iq3_xxs", 256, 98},
    {"gguf:iq3_s", 256, 110},
};

enum { LONGEST_BLOCK = 256 };

static const layout *find_layout(oc_call *call) {
    const char *name = oc_call_string(call, "format", "");
    for (size_t i = 0; i < OC_COUNT(layouts); i++)
        if (oc_same(layouts[i].name, name))
            return &layouts[i];
    oc_call_fail(call, "the format '%s' is not one that ONNX defines", name);
    return NULL;
}

static bool infer_packed(oc_call *call) {
    const layout *l = find_layout(call);
    oc_list shape = oc_call_list(call, OC_NO_INPUT, "shape");
    oc_dtype dtype = OC_UNDEFINED;
    int64_t count = 0;
    if (!l || !oc_expect_rank(call, 0, 1, 1) ||
        !oc_call_dtype(call, "output_dtype", OC_FLOAT, &dtype) ||
        !oc_set_checked_dtype(call, dtype) ||
        !oc_element_count(shape.count, shape.numbers, &count, call->error))
        return false;
    if (shape.count == 0 || shape.numbers[shape.count - 1] % l->elements != 0)
        return oc_call_fail(call, "'shape' must end in a multiple of %d", l->elements);
    oc_set_output_shape(call, 0, shape.count, shape.items);
    oc_dim bytes = oc_dim_of(count / l->elements * l->bytes);
    return oc_input_rank(call, 0) == OC_UNKNOWN_RANK ||
           oc_unify(call, "the bytes given and the bytes needed", oc_input_dims(call, 0)[0], bytes,
                    &bytes);
}

static void decode_block(const layout *l, const uint8_t *block, float *elements) {
    int group_size = l->group_size ? l->group_size : l->elements;
    for (int first = 0; first < l->elements; first += group_size) {
        affine map = l->affine_of(l, block, first / group_size);
        for (int i = first; i < first + group_size; i++) {
            int code = l->code_of ? l->code_of(block, i) : read_integer(&l->code, block, i);
            elements[i] = map.scale * (float)(l->levels ? l->levels[code] : code) + map.offset;
        }
    }
}

static bool run_packed(oc_call *call) {
    const layout *l = find_layout(call);
    if (l && !l->affine_of)
        return oc_call_unsupported(call, "the format '%s' cannot be decoded", l->name);
    oc_tensor *y = l ? oc_output(call, 0) : NULL;
    if (!y)
        return false;
    const uint8_t *block = oc_input(call, 0)->data;
    for (int64_t first = 0; first < y->count; first += l->elements, block += l->bytes) {
        float elements[LONGEST_BLOCK];
        decode_block(l, block, elements);
        oc_tensor_write(y, first, l->elements, OC_FLOAT, elements);
    }
    return true;
}

const oc_operator oc_gguf_ops[] = {
    OC_OP("DequantizePacked", OC_OTHER, infer_packed, run_packed, OC_ANY_RANK | OC_QUANTIZES),
    {0},
};
