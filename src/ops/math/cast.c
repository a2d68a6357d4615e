/* Cast, CastLike and BitCast. */
#include "ops/math/loops.h"
#include "ops/math/symbolic.h"

#include <errno.h>
#include <stdlib.h>

typedef enum { ROUND_UP, ROUND_DOWN, ROUND_NEAREST } round_mode;
static const char *const round_modes[] = {"up", "down", "nearest", NULL};

/* Before opset 6, `to` is a name such as "FLOAT". */
static bool read_target(oc_call *call, oc_dtype *to) {
    const oc_attr *attr = oc_call_attr(call, "to");
    *to = OC_UNDEFINED;
    if (attr && attr->kind == OC_ATTR_STRING) {
        const char *name = oc_call_string(call, "to", "");
        for (int dtype = 0; dtype < OC_DTYPE_COUNT; dtype++)
            if (oc_same_letters(name, oc_dtype_name((oc_dtype)dtype)))
                *to = (oc_dtype)dtype;
    } else if (!oc_call_dtype(call, "to", OC_UNDEFINED, to)) {
        return false;
    }
    return *to != OC_UNDEFINED || oc_call_fail(call, "'to' does not name an element type");
}

static bool infer_conversion(oc_call *call, oc_dtype to) {
    int mode = 0;
    return oc_call_choice(call, "round_mode", round_modes, &mode) &&
           oc_set_checked_dtype(call, to) && oc_infer_same_shape(call);
}

static bool infer_cast(oc_call *call) {
    oc_dtype to = OC_UNDEFINED;
    return read_target(call, &to) && infer_conversion(call, to);
}

static bool infer_cast_like(oc_call *call) {
    return infer_conversion(call, oc_input_dtype(call, 1));
}

static bool is_float8(oc_dtype dtype) {
    return oc_dtype_is_float(dtype) && oc_dtype_bits(dtype) == 8;
}

/* A positive number rounded to a power of two. The encoding itself rounds to the nearest. */
static double round_to_power(double value, round_mode mode) {
    if (mode == ROUND_NEAREST || !isfinite(value) || value <= 0)
        return value;
    double below = ldexp(1, ilogb(value));
    return mode == ROUND_UP && below < value ? 2 * below : below;
}

typedef struct {
    oc_dtype to;
    int mode;
    bool saturates, infinity_is_nan;
} float8_cast;

static uint8_t encode_float8(const float8_cast *cast, double value) {
    if (cast->to == OC_FLOAT8E8M0) {
        bool is_outside =
            value < 1 / oc_dtype_highest(cast->to) || value > oc_dtype_highest(cast->to);
        value = is_outside && !cast->saturates ? NAN : round_to_power(value, cast->mode);
    }
    bool saturates = cast->saturates && !(cast->infinity_is_nan && isinf(value));
    return (uint8_t)oc_narrow_float_encode(cast->to, value, saturates);
}

static bool cast_to_float8(oc_call *call, oc_dtype from, const void *source, oc_tensor *y) {
    float8_cast cast = {
        .to = y->dtype,
        .saturates = oc_call_int(call, "saturate", 1) != 0,
        .infinity_is_nan =
            call->version < 24 && (y->dtype == OC_FLOAT8E4M3FNUZ || y->dtype == OC_FLOAT8E5M2FNUZ),
    };
    if (!oc_call_choice(call, "round_mode", round_modes, &cast.mode))
        return false;
    for (int64_t i = 0; i < y->count; i++) {
        double value = 0;
        oc_convert(OC_DOUBLE, &value, from, oc_array_element(source, from, i), 1);
        ((uint8_t *)y->data)[i] = encode_float8(&cast, value);
    }
    return true;
}

/* ONNX leaves the digits open. These are onnxruntime's. */
static const char *spell_real(oc_arena *arena, double value) {
    if (isnan(value))
        return "NaN";
    if (isinf(value))
        return value < 0 ? "-INF" : "INF";
    return oc_arena_format(arena, "%.8g", value);
}

static const char *spell(oc_arena *arena, const oc_tensor *x, int64_t index) {
    switch (oc_widest_dtype(x->dtype)) {
    case OC_DOUBLE: return spell_real(arena, oc_tensor_real(x, index));
    case OC_INT64: return oc_arena_format(arena, "%" PRId64, oc_tensor_int(x, index));
    default: return oc_arena_format(arena, "%" PRIu64, (uint64_t)oc_tensor_int(x, index));
    }
}

static bool cast_to_strings(oc_call *call, const oc_tensor *x, oc_tensor *y) {
    oc_string *strings = y->data;
    for (int64_t i = 0; i < y->count; i++) {
        const char *text = spell(call->arena, x, i);
        strings[i] = (oc_string){text, strlen(text)};
    }
    return true;
}

/* Integers are read as such, since a double would lose their low digits. */
static bool parse_number(const char *text, oc_dtype dtype, void *number) {
    if (dtype != OC_DOUBLE) {
        char *end = NULL;
        errno = 0;
        *(uint64_t *)number = strtoull(text, &end, 10);
        if (end != text && *end == '\0' && errno == 0)
            return true;
    }
    double real = 0;
    if (!oc_parse_real(text, &real))
        return false;
    oc_convert(dtype, number, OC_DOUBLE, &real, 1);
    return true;
}

static const void *parse_strings(oc_call *call, const oc_tensor *x, oc_dtype dtype) {
    size_t size = oc_dtype_size(dtype);
    char *numbers = oc_call_scratch(call, x->count, size);
    const oc_string *strings = x->data;
    for (int64_t i = 0; numbers && i < x->count; i++) {
        const char *text = oc_arena_substring(call->arena, strings[i].bytes, strings[i].size);
        if (strlen(text) < strings[i].size ||
            !parse_number(text, dtype, numbers + (size_t)i * size)) {
            oc_call_fail(call, "the string '%.60s' is not a number", text);
            return NULL;
        }
    }
    return numbers;
}

static bool run_cast(oc_call *call) {
    const oc_tensor *x = oc_input(call, 0);
    if (x->dtype == call->outputs[0].type->dtype)
        return oc_output_view(call, 0, x, 0);
    oc_tensor *y = oc_output(call, 0);
    if (!y)
        return false;
    if (y->dtype == OC_STRING)
        return cast_to_strings(call, x, y);
    oc_dtype from = x->dtype;
    const void *source = x->data;
    if (from == OC_STRING) {
        from = oc_dtype_is_integer(y->dtype) ? OC_INT64 : OC_DOUBLE;
        source = parse_strings(call, x, from);
        if (!source)
            return false;
    }
    if (is_float8(y->dtype))
        return cast_to_float8(call, from, source, y);
    if (x->dtype == OC_STRING)
        oc_tensor_write(y, 0, y->count, from, source);
    else
        oc_tensor_convert_into(y, x);
    return true;
}

static bool infer_bit_cast(oc_call *call) {
    oc_dtype from = oc_input_dtype(call, 0);
    oc_dtype to = OC_UNDEFINED;
    if (!read_target(call, &to) || !oc_set_checked_dtype(call, to))
        return false;
    if (from != OC_UNDEFINED && oc_dtype_bits(from) != oc_dtype_bits(to))
        return oc_call_fail(call, "%s and %s differ in width", oc_dtype_name(from),
                            oc_dtype_name(to));
    return oc_infer_same_shape(call);
}

static bool run_bit_cast(oc_call *call, oc_tensor *y) {
    const oc_tensor *x = oc_input(call, 0);
    if (!oc_dtype_is_packed(y->dtype)) {
        memcpy(y->data, x->data, oc_tensor_bytes(x));
        return true;
    }
    /* In memory, the spare bits of these depend on the type. */
    uint8_t *packed = oc_call_scratch(call, (int64_t)oc_tensor_bytes(x), 1);
    if (!packed)
        return false;
    oc_pack(x->dtype, packed, x->data, x->count);
    oc_unpack(y->dtype, y->data, packed, 0, y->count);
    return true;
}

/* To a float of 16 bits or more it rounds, but does not jump. */
static unsigned conversion_lacks(const oc_node *node) {
    oc_dtype to = oc_node_output(node, 0) ? oc_value_dtype(oc_node_output(node, 0)) : OC_UNDEFINED;
    return oc_dtype_is_float(to) && oc_dtype_bits(to) >= 16 ? OC_JUMPS : 0;
}

const oc_operator oc_cast_ops[] = {
    OC_OP("Cast", OC_UNARY, infer_cast, run_cast,
          OC_ANY_RANK | OC_JUMPS | OC_ROUNDS_ONCE | OC_CONVERTS | OC_ARITHMETIC,
          .on_elements = OC_SYMBOLIC_CAST, .lacks = conversion_lacks, .range = oc_derive_cast,
          OC_OPEN(oc_open_cast)),
    OC_OP("CastLike", OC_POINTWISE, infer_cast_like, run_cast,
          OC_ANY_RANK | OC_JUMPS | OC_SECOND_IS_TYPE | OC_ROUNDS_ONCE | OC_CONVERTS,
          .lacks = conversion_lacks, .range = oc_derive_cast, OC_OPEN(oc_open_cast),
          .map_axes = oc_map_first_operand),
    OC_OP("BitCast", OC_UNARY, infer_bit_cast, run_bit_cast, OC_ANY_RANK | OC_JUMPS,
          OC_READS(OC_EVERY_DETAIL), .map_axes = oc_map_first_operand),
    {0},
};
