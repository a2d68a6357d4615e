/* What a run did. */
#include "pipeline/report.h"

#include "onnxclean/merge.h"

#include <stdlib.h>

void oc_report_free(oc_report *report) {
    if (!report)
        return;
    oc_model_free(report->rejected);
    oc_comparison_free(report->comparison);
    oc_arena_clear(&report->arena);
    free(report);
}

oc_verdict oc_report_verdict(const oc_report *report) {
    return report->comparison ? oc_comparison_verdict(report->comparison) : OC_NOT_VERIFIED;
}

const char *oc_report_reason(const oc_report *report) {
    if (report->blame)
        return report->blame;
    return report->comparison ? oc_comparison_reason(report->comparison) : "verification is off";
}

const char *oc_report_culprit(const oc_report *report) {
    return report->culprit;
}

const oc_comparison *oc_report_comparison(const oc_report *report) {
    return report->comparison;
}

bool oc_report_changed(const oc_report *report) {
    for (size_t i = 0; i < report->passes.count; i++)
        if (report->passes.items[i]->changed)
            return true;
    return false;
}

const char *oc_report_note(const oc_report *report, size_t index) {
    return index < report->notes.count ? report->notes.items[index] : NULL;
}
