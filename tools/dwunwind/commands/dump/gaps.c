// SPDX-License-Identifier: GPL-2.0
#include "gaps.h"

#include "core/code/reader.h"
#include "output/notation.h"

struct row {
	u64 location;
	struct dwu_code_rule rule;
};

/* The rows of one function, or of a run of code that has no symbols. */
struct block {
	struct layout layout;
	struct row *rows;
	size_t nr_rows;
	u64 end;
};

static void add_row(struct block *block, struct dwu_code_reader *reader,
		    u64 addr)
{
	struct dwu_code_rule rule = {};

	if (dwu_read_rule(reader, addr, true, DWU_MAX_FRAME_INSNS, &rule))
		layout_add_code_rule(&block->layout, &rule);
	else
		rule = (struct dwu_code_rule){};
	if (!block->nr_rows ||
	    memcmp(&rule, &block->rows[block->nr_rows - 1].rule, sizeof(rule)))
		*array_add(block->rows, block->nr_rows) =
			(struct row){ addr, rule };
}

/* Reads from @addr up to @end or the next function. Returns where it stopped. */
static u64 read_block(struct binary *b, struct block *block, u64 addr, u64 end,
		      bool reachable)
{
	static struct dwu_code_reader reader;
	const struct dwu_abi *abi = b->file.abi;
	struct dwu_text text = binary_text(b);
	struct dwu_insn insn;

	dwu_code_reader_init(&reader, abi, text.read, text.ctx);
	reader.text.big_endian = text.big_endian;
	do {
		if (!abi->decode(&text, addr, &insn))
			return end;
		if (reachable ||
		    (insn.op != DWU_OP_PADDING && insn.op != DWU_OP_STOP)) {
			add_row(block, &reader, addr);
			block->end = min(addr + insn.size + insn.delay, end);
		}
		if (insn.op != DWU_OP_PADDING)
			reachable = insn.op <= DWU_OP_BRANCH ||
				    insn.op == DWU_OP_CALL;
		addr += insn.size + insn.delay;
	} while (addr < end && binary_place(b, addr).offset);
	return min(addr, end);
}

static void print_block(struct binary *b, const struct block *block)
{
	u64 start = block->rows[0].location;
	struct place place = binary_place(b, start);
	int digits = 2 * b->file.abi->word_size;
	char offset[32] = "";

	if (place.name && place.offset)
		snprintf(offset, sizeof(offset), "+0x%llx", place.offset);
	print_line("no FDE pc=%0*llx..%0*llx machine-code%s%s%s", digits, start,
		   digits, block->end, place.name ? " " : "", place.name ?: "",
		   offset);
	print_heading(&block->layout);
	for (size_t i = 0; i < block->nr_rows; i++) {
		const struct row *row = &block->rows[i];

		if (row->rule.method)
			print_code_rule(&block->layout, row->location,
					&row->rule);
		else
			printf("%0*llx none: the code gives no rule\n", digits,
			       row->location);
	}
}

static void print_code(struct binary *b, u64 start, u64 end, bool padding,
		       size_t *blocks)
{
	while (start < end) {
		struct block block = { { b->file.abi,
					 .ra_column = DWU_NO_REG } };

		start = read_block(b, &block, start, end, padding);
		if (block.layout.columns) {
			if ((*blocks)++)
				putchar('\n');
			print_block(b, &block);
		}
		free(block.rows);
	}
}

void print_gap(struct binary *b, u64 start, u64 end, bool padding,
	       size_t *blocks)
{
	size_t first = array_rank(b->code, b->nr_code, addr, start);

	for (size_t i = first - !!first;
	     i < b->nr_code && b->code[i].addr < end; i++)
		print_code(b, max(start, b->code[i].addr),
			   min(end, b->code[i].addr + b->code[i].size), padding,
			   blocks);
}
