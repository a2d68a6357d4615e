/* The samples of --data: read, and then used to verify. An input is two digits, which choose a
 * model and a packing, and then either a whole archive or a series of files, each as
 * "\n@NAME\nCONTENTS". Those are packed here, since no mutated array would pass its checksum. */
#include "fuzz.h"

#include "base/arena.h"

#include <zip.h>

#define TEXT(...) #__VA_ARGS__

enum { AS_IT_IS, STORED, DEFLATED, DATA_SET, PACKING_COUNT };

/* make_seeds.py has data for these. */
// clang-format off
static const char *const graphs[] = {
    TEXT(g (float[N,2] x) => (float[N,2] y, int64[N] label) <float[2,2] w = {1, 2, 3, 4}> {
        p = MatMul(x, w)
        y = Identity(p)
        label = ArgMax <axis = 1, keepdims = 0> (y)
    }),
    TEXT(g (float[N,M] x, int64[K] i, float[?] b, bool c, string[N] s) => (y, t)
        <float[1] b = {1}> {
        r = Gather(x, i)
        a = Identity(r)
        y = Where(c, a, b)
        t = StringConcat(s, s)
    }),
    TEXT(g (seq(float[N]) q, optional(float[2]) o, map(int64, float) m, float[] x) => (j, h, v, y) {
        j = ConcatFromSequence <axis = 0> (q)
        h = OptionalHasElement(o)
        v = ai.onnx.ml.DictVectorizer <int64_vocabulary = [1, 2]> (m)
        a = Identity(x)
        y = Neg(a)
    }),
};
// clang-format on

static void add_entry(zipFile archive, const char *name, oc_string contents, int packing) {
    if (zipOpenNewFileInZip(archive, name, NULL, NULL, 0, NULL, 0, NULL,
                            packing == DEFLATED ? Z_DEFLATED : 0, Z_BEST_SPEED) == ZIP_OK)
        zipWriteInFileInZip(archive, contents.bytes, (unsigned)contents.size);
}

/* The files of a data set are numbered, so that no input chooses a path. */
static void pack(oc_arena *arena, const char *next, const char *end, int packing) {
    zipFile archive = packing == DATA_SET ? NULL : zipOpen(scratch_path("data.npz"), 0);
    for (int i = 0; (next = find_mark(next, end, "\n@")) < end; i++) {
        const char *name = next + 2, *name_end = find_mark(name, end, "\n");
        const char *start = name_end + (name_end < end);
        next = find_mark(start, end, "\n@");
        oc_string contents = {start, (size_t)(next - start)};
        if (archive)
            add_entry(archive, oc_arena_substring(arena, name, (size_t)(name_end - name)), contents,
                      packing);
        else
            write_scratch_file(oc_arena_format(arena, "input_%d.pb", i), start, contents.size);
    }
    if (archive)
        zipClose(archive, NULL);
}

static void verify_on_scratch_folder(oc_model *model, const char *pass, bool is_exact) {
    oc_error error = {0};
    oc_pipeline *pipeline = new_pipeline();
    oc_verifier *verifier = oc_pipeline_verifier(pipeline);
    oc_verifier_set_layers(verifier, true);
    require(oc_pipeline_add_pass(pipeline, pass, &error), "the pass exists", error.message);
    if (succeeded(oc_verifier_add_data(verifier, model, scratch_path(""), &error), &error)) {
        oc_verdict verdict = transform(pipeline, model, OC_VERIFY_FINAL);
        require(!is_exact || verdict != OC_MISMATCH, "no data makes an exact pass wrong", pass);
    }
    oc_pipeline_free(pipeline);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2)
        return 0;
    oc_arena arena = {0};
    int packing = data[1] % PACKING_COUNT;
    if (packing == AS_IT_IS)
        write_scratch_file("data.npz", data + 2, size - 2);
    else
        pack(&arena, (const char *)data + 2, (const char *)data + size, packing);
    oc_model *model = parse_graph(20, graphs[data[0] % OC_COUNT(graphs)]);
    verify_on_scratch_folder(model, "RemoveIdentity", true);
    /* This pass runs the samples itself, to choose what to convert. */
    verify_on_scratch_folder(model, "ConvertToFloat16", false);
    oc_model_free(model);
    clear_scratch_folder();
    oc_arena_clear(&arena);
    return 0;
}
