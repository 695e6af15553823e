// SPDX-License-Identifier: GPL-2.0
/*
 * A flame graph, with its root on top. The file holds a picture, for where
 * scripts do not run, and the tree in more detail, from which flame.js draws.
 */
#include <zlib.h>

#include "boxes.h"
#include "formats.h"

/* In pixels. flame.js reads them from the file. */
#define WIDTH 1200
#define MARGIN 10
#define TOP 72
#define ROW 17
#define CHARACTER 6.7
#define NARROWEST 0.5
/* The tree leaves out the boxes that are so many times lighter than all. */
#define DETAIL 200000

static const char script[] =
#include "flame.js.h"
	;

/* Each name gets one of the colours from @low to @high. */
static const struct {
	const char *name;
	u8 low[3];
	u8 high[3];
} kinds[] = {
	[CODE_LABEL] = { "process", { 200, 200, 205 }, { 225, 225, 230 } },
	[CODE_NATIVE] = { "native", { 245, 150, 100 }, { 255, 210, 120 } },
	[CODE_KERNEL] = { "kernel", { 125, 170, 235 }, { 175, 210, 250 } },
	[CODE_GENERATED] = { "generated", { 115, 200, 120 }, { 180, 230, 150 } },
	[CODE_INTERPRETED] = { "interpreted",
			       { 195, 155, 230 },
			       { 225, 195, 245 } },
	[KIND_INLINED] = { "inlined", { 245, 230, 180 }, { 255, 245, 210 } },
};

/* @ids are the boxes in the file, and @depths has the depth of each box. */
struct flame {
	FILE *out;
	const struct profile *profile;
	struct boxes boxes;
	u32 *ids;
	size_t count;
	u32 *depths;
	double scale;
};

/* Writes at most @room characters of @text, which is UTF-8 with no controls. */
static void put_xml(FILE *out, const char *text, size_t room)
{
	for (; *text; text++) {
		if ((*text & 0xc0) != 0x80 && !room--)
			return;
		if (strchr("<>&\"", *text))
			fprintf(out, "&#%d;", *text);
		else
			putc(*text, out);
	}
}

static void put_colour(FILE *out, const struct label *label)
{
	unsigned int shade =
		crc32_z(0, (const u8 *)label->text, strlen(label->text)) % 256;
	const u8 *low = kinds[label->kind].low, *high = kinds[label->kind].high;

	putc('#', out);
	for (int i = 0; i < 3; i++)
		fprintf(out, "%02x", low[i] + (high[i] - low[i]) * shade / 255);
}

static const char *unit_of(const struct profile *p)
{
	return p->unit ?: p->type;
}

static void put_box(const struct flame *f, const struct label *label, u32 id)
{
	u64 total = f->boxes.total[id];
	double x = MARGIN + f->boxes.start[id] * f->scale,
	       width = total * f->scale;
	int room = (width - 6) / CHARACTER, y = TOP + f->depths[id] * ROW;

	fputs("<g><title>", f->out);
	put_xml(f->out, label->text, SIZE_MAX);
	fprintf(f->out,
		" (%llu %s, %.2f%%)</title><rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=\"",
		total, unit_of(f->profile),
		100.0 * total / (f->boxes.total[0] ?: 1), x, y, width, ROW - 1);
	put_colour(f->out, label);
	fputs("\"/>", f->out);
	if (room > 2) {
		bool fits = strlen(label->text) <= room;

		fprintf(f->out, "<text x=\"%.1f\" y=\"%d\">", x + 3,
			y + ROW - 5);
		put_xml(f->out, label->text, room - !fits);
		fputs(fits ? "</text>" : "\u2026</text>", f->out);
	}
	fputs("</g>\n", f->out);
}

static bool is_drawn(const struct flame *f, u32 id)
{
	return f->boxes.total[id] * f->scale >= NARROWEST;
}

static const struct label *label_of(const struct flame *f, u32 id)
{
	static const struct label root = { "all", CODE_LABEL };

	return id ? &f->boxes.labels.at[f->boxes.all.at[id].label] : &root;
}

static void put_legend(const struct flame *f)
{
	bool used[ARRAY_SIZE(kinds)] = {};
	double x = MARGIN;

	for (size_t i = 0; i < f->count; i++)
		used[label_of(f, f->ids[i])->kind] = true;
	for (u32 kind = CODE_NATIVE; kind < ARRAY_SIZE(kinds); kind++) {
		if (!used[kind])
			continue;
		fprintf(f->out,
			"<rect x=\"%.0f\" y=\"32\" width=\"12\" height=\"12\" fill=\"",
			x);
		put_colour(f->out, &(struct label){ kinds[kind].name, kind });
		fprintf(f->out, "\"/><text x=\"%.0f\" y=\"42\">%s</text>\n",
			x + 16, kinds[kind].name);
		x += 32 + CHARACTER * strlen(kinds[kind].name);
	}
}

static void put_picture(const struct flame *f)
{
	char *title = escape_text(f->profile->title);
	u32 depth = 0, height;

	for (size_t i = 0; i < f->count; i++)
		if (is_drawn(f, f->ids[i]))
			depth = max(depth, f->depths[f->ids[i]]);
	height = TOP + (depth + 1) * ROW + MARGIN;
	fprintf(f->out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 0 %d %u\" font-family=\"monospace\" font-size=\"11\">\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
		"<text id=\"heading\" x=\"%d\" y=\"21\" font-size=\"15\" font-weight=\"bold\">",
		WIDTH, height, WIDTH, height, MARGIN);
	put_xml(f->out, title, SIZE_MAX);
	fputs("</text>\n", f->out);
	put_legend(f);
	fputs("<g id=\"boxes\">\n", f->out);
	put_box(f, label_of(f, 0), 0);
	for (size_t i = 0; i < f->count; i++)
		if (is_drawn(f, f->ids[i]))
			put_box(f, label_of(f, f->ids[i]), f->ids[i]);
	fputs("</g>\n", f->out);
	free(title);
}

/*
 * A box is a line "DEPTH START WEIGHT LABEL", and its callees follow it. A
 * label is a number. Its first use goes on with " COLOUR KIND TEXT".
 */
static void put_tree(const struct flame *f)
{
	u32 *numbers = xcalloc(f->boxes.labels.index.end, sizeof(*numbers)),
	    count = 0;

	fprintf(f->out,
		"<metadata id=\"tree\" data-unit=\"%s\" data-margin=\"%d\" data-top=\"%d\" data-row=\"%d\" data-character=\"%g\" data-narrowest=\"%g\">",
		unit_of(f->profile), MARGIN, TOP, ROW, CHARACTER, NARROWEST);
	for (size_t i = 0; i <= f->count; i++) {
		u32 id = i ? f->ids[i - 1] : 0,
		    *number = &numbers[f->boxes.all.at[id].label];
		const struct label *label = label_of(f, id);

		fprintf(f->out, "%u %llu %llu %u", f->depths[id],
			f->boxes.start[id], f->boxes.total[id],
			*number ?: count + 1);
		if (!*number) {
			*number = ++count;
			putc(' ', f->out);
			put_colour(f->out, label);
			fprintf(f->out, " %s ", kinds[label->kind].name);
			put_xml(f->out, label->text, SIZE_MAX);
		}
		putc('\n', f->out);
	}
	fputs("</metadata>\n", f->out);
	free(numbers);
}

static bool is_in_tree(const struct boxes *boxes, u32 id)
{
	return boxes->total[id] > boxes->total[0] / DETAIL;
}

static bool write_flame(struct profile *profile, FILE *out)
{
	struct flame f = { out, profile };

	boxes_init(&f.boxes, profile, false);
	f.ids = boxes_list(&f.boxes, is_in_tree, &f.count);
	f.scale = (WIDTH - 2.0 * MARGIN) / (f.boxes.total[0] ?: 1);
	f.depths = xcalloc(f.boxes.all.index.end, sizeof(*f.depths));
	set_for_each(id, &f.boxes.all)
		f.depths[id] = f.depths[f.boxes.all.at[id].caller] + 1;
	put_picture(&f);
	put_tree(&f);
	fprintf(out, "<script><![CDATA[\n%s]]></script>\n</svg>\n", script);
	free(f.depths);
	free(f.ids);
	boxes_deinit(&f.boxes);
	return true;
}

const struct format flame_format = { ".svg", write_flame };
