/* A file is a signature, a version, the length of a header, the header as a Python dictionary such
 * as {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }, and then the elements. */
#include "io/npy.h"

#include "base/integer.h"
#include "base/text.h"
#include "ir/tensor.h"

#include <inttypes.h>
#include <stdlib.h>
#include <utf8proc.h>

static const char signature[] = "\x93NUMPY";

enum { SIGNATURE_SIZE = sizeof signature - 1, HEADER_ALIGNMENT = 64, CODE_POINT = 4 };

/* NumPy's letter for each type that it has. The number after it is the size in bytes. */
static const char letters[OC_DTYPE_COUNT] = {
    [OC_BOOL] = 'b',      [OC_INT8] = 'i',       [OC_INT16] = 'i',  [OC_INT32] = 'i',
    [OC_INT64] = 'i',     [OC_UINT8] = 'u',      [OC_UINT16] = 'u', [OC_UINT32] = 'u',
    [OC_UINT64] = 'u',    [OC_FLOAT16] = 'f',    [OC_FLOAT] = 'f',  [OC_DOUBLE] = 'f',
    [OC_COMPLEX64] = 'c', [OC_COMPLEX128] = 'c',
};

typedef struct {
    oc_dtype dtype;
    char letter;
    size_t item_size;
    bool is_big_endian, is_fortran_order;
    OC_VECTOR(int64_t) dims;
    oc_string elements;
} array;

static bool refuse_header(oc_error *error) {
    return oc_fail(error, OC_ERROR_MODEL, "its NumPy header is damaged");
}

/* What follows the key and its colon, or "" if there is no such key. */
static const char *value_of(const char *header, const char *key) {
    const char *found = strstr(header, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), "'\": ") : "";
}

static bool read_descr(const char *text, array *a, oc_error *error) {
    if (!text[0] || !strchr("<>|=", text[0]) || !text[1])
        return oc_fail(error, OC_ERROR_UNSUPPORTED, "is not an array of plain elements");
    a->is_big_endian = text[0] == '>';
    a->letter = text[1];
    if (a->letter == 'O')
        return oc_fail(error, OC_ERROR_UNSUPPORTED,
                       "holds pickled objects; save strings with astype(str)");
    long long size = strtoll(text + 2, NULL, 10);
    if (size < 1 || size > INT32_MAX)
        return refuse_header(error);
    a->item_size = (size_t)size * (a->letter == 'U' ? CODE_POINT : 1);
    if (a->letter == 'U' || a->letter == 'S')
        a->dtype = OC_STRING;
    for (oc_dtype dtype = OC_FLOAT; (int)dtype < OC_DTYPE_COUNT; dtype++)
        if (letters[dtype] == a->letter && oc_dtype_size(dtype) == a->item_size)
            a->dtype = dtype;
    return a->dtype != OC_UNDEFINED ||
           oc_fail(error, OC_ERROR_UNSUPPORTED, "ONNX has no type for NumPy's '%c%lld'", a->letter,
                   size);
}

static bool read_shape(oc_arena *arena, const char *text, array *a, oc_error *error) {
    if (*text++ != '(')
        return refuse_header(error);
    while (*(text += strspn(text, " ,L")) != ')') {
        char *end = NULL;
        OC_PUSH(arena, a->dims, strtoll(text, &end, 10));
        if (end == text)
            return refuse_header(error);
        text = end;
    }
    return true;
}

static bool read_header(oc_arena *arena, oc_string contents, array *a, oc_error *error) {
    enum { LENGTH_AT = SIGNATURE_SIZE + 2 };
    uint32_t length = 0;
    if (contents.size < LENGTH_AT + sizeof length ||
        memcmp(contents.bytes, signature, SIGNATURE_SIZE) != 0)
        return oc_fail(error, OC_ERROR_MODEL, "is not a NumPy array");
    size_t length_size = contents.bytes[SIGNATURE_SIZE] == 1 ? sizeof(uint16_t) : sizeof length;
    memcpy(&length, contents.bytes + LENGTH_AT, length_size);
    size_t start = LENGTH_AT + length_size;
    if (length > contents.size - start)
        return oc_fail(error, OC_ERROR_MODEL, "is cut short inside its header");
    const char *header = oc_arena_substring(arena, contents.bytes + start, length);
    a->elements = (oc_string){contents.bytes + start + length, contents.size - start - length};
    a->is_fortran_order = *value_of(header, "fortran_order") == 'T';
    return read_descr(value_of(header, "descr"), a, error) &&
           read_shape(arena, value_of(header, "shape"), a, error);
}

static void swap_bytes(char *bytes, size_t size, size_t unit) {
    for (char *word = bytes; word < bytes + size; word += unit) {
        for (size_t i = 0; i < unit / 2; i++) {
            char byte = word[i];
            word[i] = word[unit - 1 - i];
            word[unit - 1 - i] = byte;
        }
    }
}

/* In Fortran order the first axis varies fastest. */
static void transpose(oc_arena *arena, const array *a, char *target) {
    /* Axes of size 1 move nothing, and a header could have millions. */
    int64_t *sizes = OC_NEW_ARRAY(arena, int64_t, a->dims.count);
    size_t rank = 0;
    for (size_t axis = 0; axis < a->dims.count; axis++)
        if (a->dims.items[axis] != 1)
            sizes[rank++] = a->dims.items[axis];
    for (size_t i = 0; i < a->elements.size / a->item_size; i++) {
        size_t rest = i;
        size_t position = 0;
        for (size_t axis = 0; axis < rank; axis++) {
            position = position * (size_t)sizes[axis] + rest % (size_t)sizes[axis];
            rest /= (size_t)sizes[axis];
        }
        memcpy(target + position * a->item_size, a->elements.bytes + i * a->item_size,
               a->item_size);
    }
}

/* Makes the elements row-major and little-endian. */
static bool normalise(oc_arena *arena, array *a, oc_error *error) {
    if (!a->is_fortran_order && !a->is_big_endian)
        return true;
    char *copy = oc_arena_try_alloc(arena, a->elements.size, 1);
    if (!copy)
        return oc_fail(error, OC_ERROR_LIMIT, "there is no memory to reorder its elements");
    if (a->is_fortran_order)
        transpose(arena, a, copy);
    else
        memcpy(copy, a->elements.bytes, a->elements.size);
    size_t number_size = a->letter == 'c' ? a->item_size / 2 : a->item_size;
    if (a->is_big_endian && a->letter != 'S')
        swap_bytes(copy, a->elements.size, a->letter == 'U' ? CODE_POINT : number_size);
    a->elements.bytes = copy;
    return true;
}

static bool read_string(const array *a, const char *item, char *text, oc_string *string,
                        oc_error *error) {
    size_t size = 0;
    if (a->letter == 'S') {
        size = a->item_size;
        memcpy(text, item, size);
    }
    for (size_t i = 0; a->letter == 'U' && i < a->item_size; i += CODE_POINT) {
        utf8proc_int32_t code = 0;
        memcpy(&code, item + i, sizeof code);
        if (!utf8proc_codepoint_valid(code))
            return oc_fail(error, OC_ERROR_MODEL, "holds a character that is not Unicode");
        size += (size_t)utf8proc_encode_char(code, (utf8proc_uint8_t *)text + size);
    }
    while (size > 0 && text[size - 1] == '\0')
        size--;
    *string = (oc_string){text, size};
    return true;
}

/* A string takes many times more memory than its bytes, which may come from a tiny archive. */
static bool read_strings(oc_arena *arena, const array *a, oc_tensor *tensor, oc_error *error) {
    enum { MOST_STRINGS = 1 << 27 };
    size_t count = (size_t)tensor->count, room = a->item_size + 1;
    if (count > MOST_STRINGS)
        return oc_fail(error, OC_ERROR_LIMIT, "has %zu strings, and the limit is %d", count,
                       MOST_STRINGS);
    oc_string *strings = oc_arena_try_alloc(arena, count, sizeof *strings + room);
    if (!strings)
        return oc_fail(error, OC_ERROR_LIMIT, "there is no memory for its %zu strings", count);
    tensor->data = strings;
    char *text = (char *)(strings + count);
    for (size_t i = 0; i < count; i++)
        if (!read_string(a, a->elements.bytes + i * a->item_size, text + i * room, &strings[i],
                         error))
            return false;
    return true;
}

static bool attach(oc_arena *arena, array *a, oc_tensor *tensor, oc_error *error) {
    int64_t size = 0;
    if (!oc_checked_mul(tensor->count, (int64_t)a->item_size, &size) ||
        (size_t)size != a->elements.size)
        return oc_fail(error, OC_ERROR_MODEL,
                       "is cut short or damaged: it has %zu bytes for %" PRId64 " elements of %zu",
                       a->elements.size, tensor->count, a->item_size);
    if (!normalise(arena, a, error))
        return false;
    if (a->dtype == OC_STRING)
        return read_strings(arena, a, tensor, error);
    oc_tensor_attach(tensor, a->elements.bytes);
    return true;
}

oc_tensor *oc_npy_read(oc_store *store, oc_string contents, oc_error *error) {
    array a = {0};
    if (!read_header(&store->arena, contents, &a, error))
        return NULL;
    oc_tensor *tensor =
        oc_tensor_new_stored(a.dtype, (int64_t)a.dims.count, a.dims.items, &store->shared, error);
    if (tensor && attach(&store->arena, &a, tensor, error))
        return tensor;
    oc_tensor_release(tensor);
    return NULL;
}

static void write_header(oc_arena *arena, const oc_tensor *tensor, char letter, size_t size,
                         oc_sink *output) {
    oc_text header = {arena};
    oc_text_format(&header, "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (",
                   letter == 'S' || (size == 1 && letter != 'U') ? '|' : '<', letter, size);
    for (int64_t i = 0; i < tensor->rank; i++)
        oc_text_format(&header, "%s%" PRId64, i ? ", " : "", tensor->dims[i]);
    oc_text_add(&header, tensor->rank == 1 ? ",), }" : "), }");

    bool is_long = header.size + HEADER_ALIGNMENT > UINT16_MAX;
    const uint8_t version[] = {is_long ? 2 : 1, 0};
    size_t length_size = is_long ? sizeof(uint32_t) : sizeof(uint16_t);
    while ((SIGNATURE_SIZE + sizeof version + length_size + header.size + 1) % HEADER_ALIGNMENT)
        oc_text_add(&header, " ");
    oc_text_add(&header, "\n");
    oc_sink_write(output, signature, SIGNATURE_SIZE);
    oc_sink_write(output, version, sizeof version);
    oc_sink_write(output, &header.size, length_size);
    oc_sink_write(output, header.bytes, header.size);
}

/* Returns the number of code points, or a negative one if it is not UTF-8. `codes` may be NULL. */
static int64_t decode(oc_string string, utf8proc_int32_t *codes, int64_t capacity) {
    return string.size ? utf8proc_decompose((const utf8proc_uint8_t *)string.bytes,
                                            (utf8proc_ssize_t)string.size, codes, capacity, 0)
                       : 0;
}

/* As Unicode if all are UTF-8, else as bytes. */
static bool write_strings(oc_arena *arena, const oc_tensor *tensor, oc_sink *output,
                          oc_error *error) {
    const oc_string *strings = tensor->data;
    int64_t most_codes = 1;
    int64_t most_bytes = 1;
    bool is_unicode = true;
    for (int64_t i = 0; i < tensor->count; i++) {
        if (strings[i].size > 0 && strings[i].bytes[strings[i].size - 1] == '\0')
            return oc_fail(error, OC_ERROR_UNSUPPORTED,
                           "NumPy cannot hold a string that ends in a NUL; use the .pb format");
        int64_t codes = decode(strings[i], NULL, 0);
        is_unicode &= codes >= 0;
        most_codes = oc_max(most_codes, codes);
        most_bytes = oc_max(most_bytes, (int64_t)strings[i].size);
    }
    size_t width = (size_t)(is_unicode ? most_codes : most_bytes);
    size_t item_size = width * (is_unicode ? CODE_POINT : 1);
    void *item = oc_arena_alloc(arena, item_size);
    write_header(arena, tensor, is_unicode ? 'U' : 'S', width, output);
    for (int64_t i = 0; i < tensor->count; i++) {
        memset(item, 0, item_size);
        if (is_unicode)
            decode(strings[i], item, most_codes);
        else if (strings[i].size > 0)
            memcpy(item, strings[i].bytes, strings[i].size);
        oc_sink_write(output, item, item_size);
    }
    return true;
}

bool oc_npy_can_hold(const oc_datum *datum) {
    const oc_tensor *tensor = oc_datum_tensor(datum);
    return tensor && (tensor->dtype == OC_STRING || letters[tensor->dtype]);
}

bool oc_npy_write(oc_arena *arena, const oc_tensor *tensor, oc_sink *output, oc_error *error) {
    if (tensor->dtype == OC_STRING)
        return write_strings(arena, tensor, output, error);
    if (!letters[tensor->dtype])
        return oc_fail(error, OC_ERROR_UNSUPPORTED, "NumPy has no type for %s; use the .pb format",
                       oc_dtype_name(tensor->dtype));
    write_header(arena, tensor, letters[tensor->dtype], oc_dtype_size(tensor->dtype), output);
    oc_sink_write(output, tensor->stored ? tensor->stored : tensor->data, oc_tensor_bytes(tensor));
    return true;
}
