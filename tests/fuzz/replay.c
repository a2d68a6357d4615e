/* Stands in for libFuzzer in an ordinary build: runs a target on each file that is named. */
#include "fuzz.h"

#include "io/file.h"

int main(int count, char **paths) {
    for (int i = 1; i < count; i++) {
        oc_error error = {0};
        oc_string contents = {0};
        oc_store *store = oc_store_new();
        fprintf(stderr, "%s\n", paths[i]);
        require(oc_store_read(store, paths[i], &contents, &error), "the file can be read",
                error.message);
        LLVMFuzzerTestOneInput((const uint8_t *)contents.bytes, contents.size);
        oc_shared_release(&store->shared);
    }
    return 0;
}
