/* Prints docs/operators.md from the schemas, the operator registry and UpgradeOpset's steps.
 * Given the path of the page, it checks instead that the page is up to date. */
#include "../../transforms/opset/steps.h"
#include "base/text.h"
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

static void add_version(oc_text *page, const oc_schema *schema) {
    const char *bold = oc_conversion_find(schema->op_type, schema->version) ? "**" : "";
    const char *mark = schema->is_deprecated ? "~~" : bold;
    oc_text_format(page, "%s%" PRId64 "%s", mark, schema->version, mark);
}

static void write_page(oc_text *page) {
    oc_text_add(page, introduction);
    for (const oc_schema *s = oc_schemas; s < oc_schemas + oc_schema_count; s++) {
        if (s == oc_schemas || !oc_same(s->domain, s[-1].domain))
            oc_text_format(page,
                           "\n## %s, to opset %" PRId64 "\n\n"
                           "| Operator | Runs | Versions |\n|---|---|---|\n",
                           *s->domain ? s->domain : "The default domain",
                           oc_newest_opset(s->domain));
        if (s == oc_schemas || !s[-1].next_version)
            oc_text_format(page, "| %s | %s | ", s->op_type,
                           oc_op_find(s->domain, s->op_type) ? "yes" : "no");
        add_version(page, s);
        oc_text_add(page, s->next_version ? ", " : " |\n");
    }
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
