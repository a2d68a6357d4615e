/* The readers of inputs: .npy, and ONNX's messages for what is no array. */
#include "fuzz.h"

#include "io/data.h"
#include "io/npy.h"
#include "ir/type.h"

#include <stdlib.h>

static void check_round_trip(oc_store *store, const oc_tensor *tensor) {
    oc_error error = {0};
    char *bytes = NULL;
    size_t size = 0;
    oc_sink output = {.stream = open_memstream(&bytes, &size)};
    bool is_written = succeeded(oc_npy_write(&store->arena, tensor, &output, &error), &error);
    require(oc_sink_commit(&output, &error), "memory can be written", error.message);
    if (is_written) {
        oc_tensor *again = oc_npy_read(store, (oc_string){bytes, size}, &error);
        require(again, "a written array can be read", error.message);
        require(oc_tensor_equal(tensor, again), "it has the same elements", "");
        oc_tensor_release(again);
    }
    free(bytes);
}

static void read_message(oc_store *store, oc_string contents, oc_kind kind) {
    oc_error error = {0};
    const oc_type *type = oc_type_new_tensor(&store->arena, OC_FLOAT, OC_UNKNOWN_RANK, NULL);
    if (kind != OC_KIND_TENSOR)
        type = oc_type_new_container(&store->arena, kind,
                                     kind == OC_KIND_MAP ? OC_INT64 : OC_UNDEFINED, type);
    oc_datum *datum = oc_decode_datum(&(oc_tensor_reader){store}, contents, type, &error);
    if (succeeded(datum, &error))
        oc_encode_datum(&(oc_tensor_writer){&store->arena}, datum);
    oc_datum_release(datum);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const oc_kind kinds[] = {OC_KIND_TENSOR, OC_KIND_SEQUENCE, OC_KIND_OPTIONAL,
                                    OC_KIND_MAP};
    oc_error error = {0};
    oc_store *store = oc_store_new();
    oc_string contents = {(const char *)data, size};
    oc_tensor *tensor = oc_npy_read(store, contents, &error);
    if (succeeded(tensor, &error))
        check_round_trip(store, tensor);
    for (size_t i = 0; !tensor && i < OC_COUNT(kinds); i++)
        read_message(store, contents, kinds[i]);
    oc_tensor_release(tensor);
    oc_shared_release(&store->shared);
    return 0;
}
