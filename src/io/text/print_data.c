/* Writes names, numbers, types and tensors. */
#include "io/text/print.h"

#include "io/tensors.h"

#include <inttypes.h>
#include <math.h>

enum { ELEMENTS_PER_LINE = 16 };

void oc_print_refuse(oc_printer *printer, const char *what) {
    if (!printer->has_failed)
        oc_fail(printer->error, OC_ERROR_UNSUPPORTED,
                "the text syntax cannot hold %s; save the model as .onnx", what);
    printer->has_failed = true;
}

void oc_print_new_line(oc_printer *printer) {
    oc_text_format(printer->text, "\n%*s", 2 * printer->depth, "");
}

void oc_print_bytes(oc_printer *printer, ProtobufCBinaryData bytes) {
    oc_print(printer, "\"");
    for (size_t i = 0; i < bytes.len; i++) {
        if (bytes.data[i] == '\0')
            oc_print_refuse(printer, "a string with a NUL byte");
        if (bytes.data[i] == '"' || bytes.data[i] == '\\')
            oc_print(printer, "\\");
        oc_text_append(printer->text, &bytes.data[i], 1);
    }
    oc_print(printer, "\"");
}

void oc_print_string(oc_printer *printer, const char *string) {
    oc_print_bytes(printer, (ProtobufCBinaryData){strlen(oc_or_empty(string)), (uint8_t *)string});
}

bool oc_is_plain_name(const char *name) {
    oc_string word = {oc_or_empty(name), strlen(oc_or_empty(name))};
    return oc_is_identifier(word.bytes) && !oc_is_type_word(word) && !oc_is_number_word(word);
}

void oc_print_name(oc_printer *printer, const char *name) {
    if (oc_is_plain_name(name))
        oc_print(printer, name);
    else
        oc_print_string(printer, name);
}

void oc_print_dotted_name(oc_printer *printer, const char *name) {
    bool is_plain = true;
    for (const char *part = oc_or_empty(name); part && is_plain;) {
        size_t size = strcspn(part, ".");
        is_plain = oc_is_identifier(oc_arena_substring(&printer->scratch, part, size));
        part = part[size] ? part + size + 1 : NULL;
    }
    if (is_plain)
        oc_print(printer, name);
    else
        oc_print_string(printer, name);
}

void oc_print_real(oc_printer *printer, double number, bool single) {
    const char *digits = oc_format_real(&printer->scratch, number, single);
    oc_print(printer, isnan(number) && signbit(number) ? "-" : "");
    oc_print(printer, digits);
    oc_print(printer, isfinite(number) && !strpbrk(digits, ".e") ? ".0" : "");
}

void oc_print_entries(oc_printer *printer, Onnx__StringStringEntryProto *const *entries,
                      size_t count) {
    oc_print(printer, "[");
    for (size_t i = 0; i < count; i++) {
        oc_print_comma(printer, i);
        oc_print_string(printer, entries[i]->key);
        oc_print(printer, ": ");
        oc_print_string(printer, entries[i]->value);
    }
    oc_print(printer, "]");
}

static void print_dtype(oc_printer *printer, int32_t dtype) {
    if (dtype < 0 || dtype >= OC_DTYPE_COUNT)
        oc_print_refuse(printer, "an element type that has no name");
    oc_print(printer, oc_dtype_name((oc_dtype)dtype));
}

static void print_shape(oc_printer *printer, const Onnx__TensorShapeProto *shape) {
    if (shape && shape->n_dim == 0)
        return;
    oc_print(printer, "[");
    for (size_t i = 0; shape && i < shape->n_dim; i++) {
        const Onnx__TensorShapeProto__Dimension *dim = shape->dim[i];
        oc_print(printer, i ? "," : "");
        if (dim->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE)
            oc_text_format(printer->text, "%" PRId64, dim->dim_value);
        else if (dim->value_case != ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM)
            oc_print(printer, "?");
        else if (oc_is_identifier(dim->dim_param))
            oc_print(printer, dim->dim_param);
        else
            oc_print_string(printer, dim->dim_param);
    }
    oc_print(printer, "]");
}

static void print_opaque(oc_printer *printer, const Onnx__TypeProto__Opaque *opaque) {
    if (*oc_or_empty(opaque->domain)) {
        oc_print_dotted_name(printer, opaque->domain);
        oc_print(printer, ", ");
    }
    if (*oc_or_empty(opaque->name))
        oc_print_dotted_name(printer, opaque->name);
}

void oc_print_type(oc_printer *printer, const Onnx__TypeProto *type) {
    switch (type ? type->value_case : ONNX__TYPE_PROTO__VALUE__NOT_SET) {
    case ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE:
        print_dtype(printer, type->tensor_type->elem_type);
        print_shape(printer, type->tensor_type->shape);
        return;
    case ONNX__TYPE_PROTO__VALUE_SEQUENCE_TYPE:
        oc_print(printer, "seq(");
        oc_print_type(printer, type->sequence_type->elem_type);
        break;
    case ONNX__TYPE_PROTO__VALUE_OPTIONAL_TYPE:
        oc_print(printer, "optional(");
        oc_print_type(printer, type->optional_type->elem_type);
        break;
    case ONNX__TYPE_PROTO__VALUE_MAP_TYPE:
        oc_print(printer, "map(");
        print_dtype(printer, type->map_type->key_type);
        oc_print(printer, ", ");
        oc_print_type(printer, type->map_type->value_type);
        break;
    case ONNX__TYPE_PROTO__VALUE_SPARSE_TENSOR_TYPE:
        oc_print(printer, "sparse_tensor(");
        print_dtype(printer, type->sparse_tensor_type->elem_type);
        print_shape(printer, type->sparse_tensor_type->shape);
        break;
    case ONNX__TYPE_PROTO__VALUE_OPAQUE_TYPE:
        oc_print(printer, "opaque(");
        print_opaque(printer, type->opaque_type);
        break;
    default: return;
    }
    oc_print(printer, ")");
}

/* The numbers need not be aligned. */
static void print_number(oc_printer *printer, const void *numbers, size_t index, oc_dtype dtype) {
    const oc_tensor list = {.dtype = dtype, .stored = numbers};
    if (oc_dtype_is_float(dtype))
        oc_print_real(printer, oc_tensor_real(&list, (int64_t)index), dtype == OC_FLOAT);
    else if (dtype == OC_UINT64)
        oc_text_format(printer->text, "%" PRIu64, (uint64_t)oc_tensor_int(&list, (int64_t)index));
    else
        oc_text_format(printer->text, "%" PRId64, oc_tensor_int(&list, (int64_t)index));
}

static void print_elements(oc_printer *printer, const oc_tensor *tensor) {
    const Onnx__TensorProto *proto = tensor->source;
    oc_dtype written = oc_written_dtype(tensor->dtype);
    size_t count = (size_t)tensor->count;
    const void *numbers = tensor->stored;
    /* The 6-bit floats are a stream of bits as raw data, but are written one by one. */
    if (oc_dtype_bits(tensor->dtype) == 6) {
        numbers = OC_NEW_ARRAY(&printer->scratch, uint8_t, count);
        oc_tensor_read(tensor, 0, tensor->count, tensor->dtype, (void *)numbers);
    } else if (written != OC_STRING) {
        count = oc_tensor_bytes(tensor) / oc_dtype_size(written);
    }
    oc_print(printer, "{");
    printer->depth++;
    for (size_t i = 0; i < count && !printer->has_failed; i++) {
        oc_print(printer, i ? "," : "");
        if (count > ELEMENTS_PER_LINE && i % ELEMENTS_PER_LINE == 0)
            oc_print_new_line(printer);
        else
            oc_print(printer, i ? " " : "");
        if (written == OC_STRING)
            oc_print_bytes(printer, proto->string_data[i]);
        else
            print_number(printer, numbers, i, written);
    }
    printer->depth--;
    oc_print(printer, "}");
    oc_arena_clear(&printer->scratch);
}

void oc_print_tensor(oc_printer *printer, const Onnx__TensorProto *tensor, bool is_initializer) {
    bool is_external = tensor->data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL;
    print_dtype(printer, tensor->data_type);
    for (size_t i = 0; i < tensor->n_dims; i++)
        oc_text_format(printer->text, "%s%" PRId64, i ? "," : "[", tensor->dims[i]);
    oc_print(printer, tensor->n_dims ? "] " : " ");
    /* In an attribute the name means nothing, and onnx.parser reads it only without quotes. */
    if (is_initializer || oc_is_plain_name(tensor->name)) {
        oc_print_name(printer, tensor->name);
        oc_print(printer, " = ");
    } else if (is_external) {
        oc_print(printer, "= ");
    }
    if (is_external) {
        oc_print_entries(printer, tensor->external_data, tensor->n_external_data);
        return;
    }
    /* The loader knows every form that the elements can have, and changes only an external tensor.
     */
    oc_tensor_reader reader = {oc_store_new()};
    oc_tensor *loaded = printer->has_failed
                            ? NULL
                            : oc_read_tensor(&reader, (Onnx__TensorProto *)tensor, printer->error);
    printer->has_failed = !loaded;
    if (loaded)
        print_elements(printer, loaded);
    oc_tensor_release(loaded);
    oc_shared_release(&reader.store->shared);
}
