/* Prints docs/operators.md from the schemas, the operator registry and UpgradeOpset's steps.
 * Given the path of the page, it checks instead that the page is up to date. */
#include "../../transforms/opset/upgrade/upgrade.h"
#include "base/text.h"
#include "ir/schema/onnxruntime.h"
#include "ops/op.h"

#include <inttypes.h>
#include <stdio.h>

#define COMMAND "build/tests/opset/operators_page > docs/operators.md"

static const char introduction[] =
    "# Operators\n\n"
    "Every standard operator, with the opsets that brought a version of it. An operator that "
    "*runs*\n"
    "has a shape rule and a kernel for all of its versions, so it is inferred, folded and "
    "verified.\n"
    "The others pass through as opaque, like those of a foreign domain.\n\n"
    "In the default domain, `UpgradeOpset` converts a node on its way to a **bold** version. The "
    "other\n"
    "versions mean the same as the one before. A ~~struck~~ version is deprecated, and is "
    "replaced.\n\n"
    "This page is generated: `" COMMAND "`.\n";

static const char qonnx_introduction[] =
    "\n## The operators of qonnx\n\n"
    "The quantizers give qonnx's results bit for bit on float32, whatever version is imported.\n\n"
    "| Subject | Behavior |\n|---|---|\n"
    "| Other domains | `onnx.brevitas`, `finn.custom_op.general`, `finn` and `hawq2qonnx` are read "
    "as `" OC_QONNX "`. Loading moves a node there from the default domain, and adds a missing "
    "import |\n"
    "| Foreign nodes | FINN's own nodes, GenericPartition, and a node whose inputs or attributes "
    "do "
    "not fit the operator of its name pass through |\n"
    "| Trunc | Five inputs mean version 1, and six mean version 2 |\n"
    "| Parameters of quantizers | All broadcast, bit widths too. They are rounded to float32 "
    "unless the data is float64 |\n"
    "| MultiThreshold | Without `data_layout` the channels are on axis 1. At rank 3 they are on "
    "the "
    "last axis if the thresholds fit it, as in qonnx 1.0 |\n"
    "| Im2Col | The input gives the shape, with any batch size. `input_shape` is not read |\n";

static void add_version(oc_text *page, const oc_schema *schema) {
    const char *bold = oc_find_upgrade(schema->op_type, schema->version) ? "**" : "";
    const char *mark = schema->is_deprecated ? "~~" : bold;
    oc_text_format(page, "%s%" PRId64 "%s", mark, schema->version, mark);
}

static const char *whether_it_runs(const oc_schema *schema) {
    const oc_operator *op = oc_op_find(schema->domain, schema->op_type);
    return !op                                      ? "no"
           : oc_same(op->op_type, "RegexFullMatch") ? "no, but its shape is inferred"
                                                    : "yes";
}

static void add_standard_operators(oc_text *page) {
    for (const oc_schema *s = oc_schemas; s < oc_schemas + oc_schema_count; s++) {
        if (!oc_schema_is_standard(s))
            continue;
        if (s == oc_schemas || !oc_same(s->domain, s[-1].domain))
            oc_text_format(page,
                           "\n## %s, to opset %" PRId64 "\n\n"
                           "| Operator | Runs | Versions |\n|---|---|---|\n",
                           *s->domain ? s->domain : "The default domain",
                           oc_newest_opset(s->domain));
        if (s == oc_schemas || !s[-1].next_version)
            oc_text_format(page, "| %s | %s | ", s->op_type, whether_it_runs(s));
        add_version(page, s);
        oc_text_add(page, s->next_version ? ", " : " |\n");
    }
}

static void add_operators_that_run(oc_text *page, const char *domain) {
    oc_text_format(page, "\nThese run in `%s`:\n\n",
                   oc_same(domain, OC_UNOFFICIAL) ? "ai.onnx" : domain);
    for (const oc_schema *s = oc_schemas; s < oc_schemas + oc_schema_count; s++)
        if (oc_same(s->domain, domain) && oc_op_find(domain, s->op_type))
            oc_text_format(page, "- %s\n", s->op_type);
}

static void write_page(oc_text *page) {
    oc_text_add(page, introduction);
    add_standard_operators(page);
    oc_text_add(page, qonnx_introduction);
    add_operators_that_run(page, OC_QONNX);
    add_operators_that_run(page, OC_CHANNELS_LAST);
    oc_text_add(page, "\n## The operators of onnxruntime\n\n"
                      "[A page of their own](onnxruntime.md) says which forms are covered.\n");
    add_operators_that_run(page, OC_MICROSOFT);
    add_operators_that_run(page, OC_UNOFFICIAL);
}

static bool file_holds(const char *path, const oc_text *page) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    char *bytes = oc_arena_alloc(page->arena, page->size + 1);
    size_t size = fread(bytes, 1, page->size + 1, file);
    fclose(file);
    return size == page->size && memcmp(bytes, page->bytes, size) == 0;
}

int main(int argc, char **argv) {
    oc_arena arena = {0};
    oc_text page = {&arena};
    write_page(&page);
    bool ok = argc > 1 ? file_holds(argv[1], &page) : fputs(oc_text_string(&page), stdout) >= 0;
    if (!ok && argc > 1)
        fprintf(stderr, "%s is out of date; run %s\n", argv[1], COMMAND);
    oc_arena_clear(&arena);
    return !ok;
}
