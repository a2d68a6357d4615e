/* Reads types and tensors.
 *
 *     type   = dtype [ "[" [ dim, ... ] "]" ] | seq(type) | optional(type) | map(dtype, type)
 *            | sparse_tensor(type) | opaque([domain,] name)
 *     tensor = "{" [ number | string, ... ] "}" | "[" key ":" value, ... "]"
 *
 * A dtype alone is a scalar, and with empty brackets its rank is unknown. */
#include "io/text/parse.h"

#include <inttypes.h>

bool oc_parse_sees_type(const oc_lexer *lexer) {
    oc_token next = lexer->following;
    return oc_is_type_word(lexer->token.text) && !oc_token_is(next, ',') && !oc_token_is(next, ')');
}

static int32_t parse_dtype(oc_lexer *lexer) {
    oc_dtype dtype = OC_UNDEFINED;
    if (oc_dtype_of_word(lexer->token.text, &dtype))
        oc_lex_advance(lexer);
    else
        oc_lex_expected(lexer, "a type");
    return (int32_t)dtype;
}

static Onnx__TensorShapeProto__Dimension *parse_dim(oc_lexer *lexer) {
    Onnx__TensorShapeProto__Dimension *dim = OC_MESSAGE(lexer, tensor_shape_proto__dimension);
    if (oc_token_is_name(lexer->token)) {
        dim->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM;
        dim->dim_param = oc_lex_name(lexer);
    } else if (!oc_lex_accept(lexer, '?')) {
        dim->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE;
        dim->dim_value = oc_lex_int(lexer);
    }
    return dim;
}

static Onnx__TensorShapeProto *parse_shape(oc_lexer *lexer) {
    Onnx__TensorShapeProto *shape = OC_MESSAGE(lexer, tensor_shape_proto);
    if (!oc_token_is(lexer->token, '['))
        return shape;
    OC_FOR_ITEMS(lexer, "[]")
        OC_APPEND(lexer, shape, dim, parse_dim(lexer));
    return shape->n_dim ? shape : NULL;
}

static Onnx__TypeProto *parse_element_type(oc_lexer *lexer) {
    return oc_token_is(lexer->token, ')') ? NULL : oc_parse_type(lexer);
}

static void parse_sequence(oc_lexer *lexer, Onnx__TypeProto *type) {
    type->sequence_type = OC_MESSAGE(lexer, type_proto__sequence);
    type->sequence_type->elem_type = parse_element_type(lexer);
}

static void parse_map(oc_lexer *lexer, Onnx__TypeProto *type) {
    Onnx__TypeProto__Map *map = OC_MESSAGE(lexer, type_proto__map);
    map->key_type = parse_dtype(lexer);
    map->has_key_type = map->key_type != OC_UNDEFINED;
    oc_lex_expect(lexer, ',');
    map->value_type = parse_element_type(lexer);
    type->map_type = map;
}

static void parse_tensor_type(oc_lexer *lexer, Onnx__TypeProto *type) {
    Onnx__TypeProto__Tensor *tensor = OC_MESSAGE(lexer, type_proto__tensor);
    tensor->elem_type = parse_dtype(lexer);
    tensor->has_elem_type = tensor->elem_type != OC_UNDEFINED;
    tensor->shape = parse_shape(lexer);
    type->tensor_type = tensor;
}

static char *parse_opaque_part(oc_lexer *lexer) {
    return oc_token_is_name(lexer->token) ? oc_lex_dotted_name(lexer, NULL) : NULL;
}

static void parse_opaque(oc_lexer *lexer, Onnx__TypeProto *type) {
    Onnx__TypeProto__Opaque *opaque = OC_MESSAGE(lexer, type_proto__opaque);
    opaque->name = parse_opaque_part(lexer);
    if (oc_lex_accept(lexer, ',')) {
        opaque->domain = opaque->name;
        opaque->name = parse_opaque_part(lexer);
    }
    type->opaque_type = opaque;
}

Onnx__TypeProto *oc_parse_type(oc_lexer *lexer) {
    static const struct {
        const char *word;
        void (*parse)(oc_lexer *lexer, Onnx__TypeProto *type);
        Onnx__TypeProto__ValueCase value_case;
    } containers[] = {
        {"seq", parse_sequence, ONNX__TYPE_PROTO__VALUE_SEQUENCE_TYPE},
        {"optional", parse_sequence, ONNX__TYPE_PROTO__VALUE_OPTIONAL_TYPE},
        {"map", parse_map, ONNX__TYPE_PROTO__VALUE_MAP_TYPE},
        {"sparse_tensor", parse_tensor_type, ONNX__TYPE_PROTO__VALUE_SPARSE_TENSOR_TYPE},
        {"opaque", parse_opaque, ONNX__TYPE_PROTO__VALUE_OPAQUE_TYPE},
    };
    Onnx__TypeProto *type = OC_MESSAGE(lexer, type_proto);
    for (size_t i = 0; i < OC_COUNT(containers); i++) {
        if (oc_lex_accept_word(lexer, containers[i].word)) {
            oc_lex_descend(lexer);
            oc_lex_expect(lexer, '(');
            type->value_case = containers[i].value_case;
            containers[i].parse(lexer, type);
            oc_lex_expect(lexer, ')');
            oc_lex_ascend(lexer);
            return type;
        }
    }
    type->value_case = ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
    parse_tensor_type(lexer, type);
    return type;
}

Onnx__StringStringEntryProto *oc_parse_entry(oc_lexer *lexer) {
    Onnx__StringStringEntryProto *entry = OC_MESSAGE(lexer, string_string_entry_proto);
    entry->key = oc_lex_string(lexer);
    oc_lex_expect(lexer, ':');
    entry->value = oc_lex_string(lexer);
    return entry;
}

/* An integer of up to 32 bits, or the bits of a narrow float or of packed elements. */
static int64_t parse_narrow(oc_lexer *lexer, oc_dtype dtype) {
    oc_token place = lexer->token;
    oc_dtype written = oc_written_dtype(dtype);
    if (oc_dtype_is_float(dtype) && oc_lex_number_kind(lexer) == OC_TOKEN_REAL) {
        double real = oc_lex_real(lexer, false);
        oc_lex_fail(lexer, place, "a %s is written as its bits, which for %.40s are %d",
                    oc_dtype_name(dtype), oc_text_string(&lexer->digits),
                    oc_narrow_float_encode(dtype, real, false));
    }
    int64_t number = oc_lex_int(lexer);
    /* Some writers extend the sign of packed bytes. */
    double lowest = oc_dtype_lowest(oc_dtype_is_packed(dtype) ? OC_INT8 : written);
    if ((double)number < lowest || (double)number > oc_dtype_highest(written))
        oc_lex_fail(lexer, place, "%" PRId64 " is out of range for %s", number,
                    oc_dtype_name(dtype));
    return number;
}

static void parse_element(oc_lexer *lexer, Onnx__TensorProto *tensor) {
    oc_dtype dtype = (oc_dtype)tensor->data_type;
    switch (oc_written_dtype(dtype)) {
    case OC_FLOAT: OC_APPEND(lexer, tensor, float_data, (float)oc_lex_real(lexer, true)); break;
    case OC_DOUBLE: OC_APPEND(lexer, tensor, double_data, oc_lex_real(lexer, false)); break;
    case OC_STRING: OC_APPEND(lexer, tensor, string_data, oc_lex_bytes(lexer)); break;
    case OC_INT64: OC_APPEND(lexer, tensor, int64_data, oc_lex_int(lexer)); break;
    case OC_UINT64: OC_APPEND(lexer, tensor, uint64_data, oc_lex_natural(lexer)); break;
    case OC_UINT32:
        OC_APPEND(lexer, tensor, uint64_data, (uint64_t)parse_narrow(lexer, dtype));
        break;
    default: OC_APPEND(lexer, tensor, int32_data, (int32_t)parse_narrow(lexer, dtype));
    }
}

/* False unless it is a tensor type whose element type and sizes are all given. */
static bool take_type(oc_lexer *lexer, Onnx__TensorProto *tensor, const Onnx__TypeProto *type) {
    if (!type || type->value_case != ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE)
        return false;
    const Onnx__TensorShapeProto *shape = type->tensor_type->shape;
    for (size_t i = 0; shape && i < shape->n_dim; i++) {
        if (shape->dim[i]->value_case != ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE)
            return false;
        OC_APPEND(lexer, tensor, dims, shape->dim[i]->dim_value);
    }
    tensor->has_data_type = true;
    tensor->data_type = type->tensor_type->elem_type;
    return shape && tensor->data_type != OC_UNDEFINED;
}

Onnx__TensorProto *oc_parse_tensor(oc_lexer *lexer, oc_token place, const Onnx__TypeProto *type,
                                   char *name) {
    Onnx__TensorProto *tensor = OC_MESSAGE(lexer, tensor_proto);
    tensor->name = name;
    if (!take_type(lexer, tensor, type))
        oc_lex_fail(lexer, place, "data needs a tensor type with fixed sizes, such as float[2,3]");
    if (oc_token_is(lexer->token, '[')) {
        tensor->has_data_location = true;
        tensor->data_location = ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL;
        OC_FOR_ITEMS(lexer, "[]")
            OC_APPEND(lexer, tensor, external_data, oc_parse_entry(lexer));
    } else {
        OC_FOR_ITEMS(lexer, "{}")
            parse_element(lexer, tensor);
    }
    return tensor;
}
