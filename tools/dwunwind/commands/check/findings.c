// SPDX-License-Identifier: GPL-2.0
#include "findings.h"

#include <stdarg.h>

/* Of each kind. A section of garbage must not fill memory or a terminal. */
#define MAX_LISTED 10000

static const char *const names[NR_FINDING_KINDS] = {
	[FINDING_HDR_MISMATCH] = "eh-frame-hdr-mismatch",
	[FINDING_UNREACHABLE] = "eh-frame-unreachable",
	[FINDING_NOT_LOADABLE] = "not-loadable",
	[FINDING_WRONG_CFA] = "wrong-cfa",
	[FINDING_WRONG_RA] = "wrong-return-address",
	[FINDING_NO_CFI] = "no-cfi",
	[FINDING_DEBUG_FRAME_ONLY] = "debug-frame-only",
	[FINDING_CFA_AFTER_EXPR] = "cfa-after-expression",
	[FINDING_PAST_END] = "advance-past-end",
	[FINDING_BAD_EXPR] = "bad-expression",
	[FINDING_CFA_BELOW_SP] = "cfa-below-sp",
	[FINDING_MISALIGNED] = "misaligned-cfa",
	[FINDING_NO_RA] = "no-return-address",
	[FINDING_WRONG_REGISTER] = "wrong-register",
	[FINDING_STACK_SWITCH] = "stack-switch",
	[FINDING_ORC_MISMATCH] = "orc-mismatch",
	[FINDING_ORC_UNREADABLE] = "orc-unreadable",
};

static const char *name_of(const struct finding *f)
{
	return f->kind < DWU_NR_ERRORS ? dwu_error_name(f->kind) :
					 names[f->kind];
}

static const char *severity_of(const struct finding *f)
{
	return f->kind < FINDING_FIRST_WARNING ? "error" : "warning";
}

void report_add(struct report *report, struct finding finding,
		const char *format, ...)
{
	char cause[256];
	va_list args;

	if (report->counts[finding.kind]++ >= MAX_LISTED)
		return;
	va_start(args, format);
	vsnprintf(cause, sizeof(cause), format, args);
	va_end(args);
	finding.cause = xstrdup(cause);
	*array_add(report->findings, report->nr_findings) = finding;
}

static size_t count_kinds(const struct report *report, int first, int end)
{
	size_t sum = 0;

	while (first < end)
		sum += report->counts[first++];
	return sum;
}

size_t report_errors(const struct report *report)
{
	return count_kinds(report, 0, FINDING_FIRST_WARNING);
}

size_t report_warnings(const struct report *report)
{
	return count_kinds(report, FINDING_FIRST_WARNING, NR_FINDING_KINDS);
}

/* Errors come last, where the end of a long list leaves them in view. */
static int by_importance(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	return strcmp(severity_of(b), severity_of(a)) ?:
		       compare(a->addr, b->addr)      ?:
		       compare(a->record, b->record)  ?:
		       compare(a->kind, b->kind)      ?:
		       strcmp(a->cause, b->cause);
}

static void print_finding(struct binary *b, const struct finding *f)
{
	struct place place = f->addr ? binary_place(b, f->addr) :
				       (struct place){};
	char offset[32] = "", record[64] = "";

	if (f->addr)
		snprintf(offset, sizeof(offset),
			 "%s0x%llx: ", place.name ? "+" : "", place.offset);
	if (f->cfi)
		snprintf(record, sizeof(record), " (record %s+0x%llx)",
			 f->cfi->name, f->record);
	print_line("%s: %s%s%s: %s: %s%s", b->file.path, place.name ?: "",
		   offset, severity_of(f), name_of(f), f->cause, record);
}

void report_print(struct report *report)
{
	size_t errors = report_errors(report),
	       warnings = report_warnings(report);
	u64 code_bytes = report->covered_bytes + report->uncovered_bytes;
	const char *path = report->binary->file.path;
	char share[64] = "no code";

	array_sort(report->findings, report->nr_findings, by_importance);
	for (size_t i = 0; i < report->nr_findings; i++)
		print_finding(report->binary, &report->findings[i]);
	if (errors + warnings > report->nr_findings)
		print_line("%s: %zu more findings are not listed", path,
			   errors + warnings - report->nr_findings);

	/* Rounded down, so that 100% means all. */
	if (code_bytes)
		snprintf(share, sizeof(share), "CFI covers %.2f%% of the code",
			 report->covered_bytes * 10000 / code_bytes / 100.0);
	print_line("%s: %zu error%s, %zu warning%s; %llu FDE%s, %llu row%s; %s",
		   path, errors, plural(errors), warnings, plural(warnings),
		   report->nr_fdes, plural(report->nr_fdes), report->nr_rows,
		   plural(report->nr_rows), share);
}

static void add_optional(json_object *object, const char *key, bool present,
			 u64 number)
{
	if (present)
		json_add_number(object, key, number);
	else
		json_add(object, key, NULL);
}

static void finding_to_json(struct binary *b, const struct finding *f,
			    json_object *object)
{
	struct place place = f->addr ? binary_place(b, f->addr) :
				       (struct place){};
	char address[32];

	/* As text: many readers of JSON would round a kernel address. */
	snprintf(address, sizeof(address), "0x%llx",
		 binary_shown_address(b, f->addr));
	json_add_text(object, "severity", severity_of(f));
	json_add_text(object, "name", name_of(f));
	json_add_text(object, "function", place.name);
	add_optional(object, "offset", place.name, place.offset);
	json_add_text(object, "address", f->addr ? address : NULL);
	add_optional(object, "size", f->size, f->size);
	json_add_text(object, "section", f->cfi ? f->cfi->name : NULL);
	add_optional(object, "record", f->cfi, f->record);
	json_add_text(object, "cause", f->cause);
}

void report_to_json(struct report *report, json_object *object)
{
	json_object *findings;

	json_add_text(object, "debug_file", report->binary->debug.path);
	json_add_number(object, "errors", report_errors(report));
	json_add_number(object, "warnings", report_warnings(report));
	json_add_number(object, "fdes", report->nr_fdes);
	json_add_number(object, "rows", report->nr_rows);
	json_add_number(object, "code_bytes",
			report->covered_bytes + report->uncovered_bytes);
	json_add_number(object, "covered_bytes", report->covered_bytes);

	findings = json_add_array(object, "findings");
	array_sort(report->findings, report->nr_findings, by_importance);
	for (size_t i = 0; i < report->nr_findings; i++)
		finding_to_json(report->binary, &report->findings[i],
				json_add_object(findings, NULL));
}

void report_deinit(struct report *report)
{
	for (size_t i = 0; i < report->nr_findings; i++)
		free(report->findings[i].cause);
	free(report->findings);
}
