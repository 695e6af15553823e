// SPDX-License-Identifier: GPL-2.0
/* Lays rows and their dictionary out in the form that table.h describes. */
#include "core/table/pack.h"

#define NR_LONG_NUMBERS ((DWU_CODE_HUGE - DWU_CODE_LONG) << 8)

static u32 slots_for(u32 number)
{
	if (number < DWU_CODE_LONG)
		return 1;
	return number < NR_LONG_NUMBERS ? 2 : 4;
}

static u16 *write_row(u16 *slot, u8 offset, u32 number)
{
	u16 high = offset << 8;

	if (likely(number < DWU_CODE_LONG)) {
		*slot++ = high | number;
	} else if (number < NR_LONG_NUMBERS) {
		*slot++ = high | (u8)number;
		*slot++ = high | (DWU_CODE_LONG + (number >> 8));
	} else {
		*slot++ = high | (u8)(number >> 16);
		*slot++ = high | (u8)(number >> 8);
		*slot++ = high | (u8)number;
		*slot++ = high | DWU_CODE_HUGE;
	}
	return slot;
}

/* Fills @ranks with (~uses, dictionary number), the most used first. */
static bool rank_rules(const struct dwu_dict *dict,
		       const struct dwu_pairs *rows, struct dwu_pairs *ranks)
{
	if (!dwu_pairs_reserve(ranks, dict->rules.count))
		return false;
	for (u32 i = 0; i < dict->rules.count; i++)
		dwu_pairs_add(ranks, ~0U, i);
	for (u32 i = 0; i < rows->count; i++)
		ranks->items[rows->items[i].value].key--;
	if (!dwu_pairs_sort(ranks))
		return false;

	/* Dropped FDEs leave rules that nothing uses. */
	while (ranks->count && ranks->items[ranks->count - 1].key == ~0U)
		ranks->count--;
	return true;
}

/* Counts one more than the code has, to say where the last chunk ends. */
static u32 count_chunks(u32 code_size)
{
	return (code_size >> DWU_CHUNK_SHIFT) + 2;
}

static void *carve(u8 **space, size_t size)
{
	*space += size;
	return *space - size;
}

static struct dwu_table *alloc_table(const struct dwu_dict *dict,
				     const struct dwu_pairs *ranks,
				     u32 code_size)
{
	size_t nr_chunks = count_chunks(code_size);
	size_t rules = ranks->count * sizeof(struct dwu_rule);
	size_t saves = dict->saves.count * sizeof(struct dwu_save);
	size_t pages = ((nr_chunks >> DWU_PAGE_SHIFT) + 1) * sizeof(u32);
	size_t chunks = nr_chunks * sizeof(u16);
	size_t slots = 0, bytes;
	struct dwu_table *table;
	u8 *space;

	for (u32 i = 0; i < ranks->count; i++)
		slots += ~ranks->items[i].key * slots_for(i) * sizeof(u16);

	bytes = sizeof(*table) + rules + saves + pages + chunks + slots +
		dict->exprs_size;
	table = dwu_alloc(bytes);
	if (!table)
		return NULL;

	*table = (struct dwu_table){
		.size = code_size,
		.abi = dict->format.abi,
		.big_endian = dict->format.big_endian,
		.bytes = bytes,
	};
	/* In order of falling alignment. */
	space = (u8 *)(table + 1);
	table->rules = carve(&space, rules);
	table->saves = memcpy(carve(&space, saves), dict->saves.keys, saves);
	table->pages = carve(&space, pages);
	table->chunks = carve(&space, chunks);
	table->slots = carve(&space, slots);
	table->exprs = space;
	if (dict->exprs_size)
		memcpy(space, dict->exprs, dict->exprs_size);
	return table;
}

static void start_chunk(struct dwu_table *table, u32 chunk, u32 first_slot)
{
	u32 *page = (u32 *)&table->pages[chunk >> DWU_PAGE_SHIFT];

	if (!(chunk % (1 << DWU_PAGE_SHIFT)))
		*page = first_slot;
	((u16 *)table->chunks)[chunk] = first_slot - *page;
}

static void write_rows(struct dwu_table *table, const struct dwu_pairs *rows,
		       const u32 *numbers)
{
	u16 *slot = (u16 *)table->slots;
	const struct dwu_pair *row = rows->items;
	u32 chunk = 0, base = table->base;

	for (u32 left = rows->count; left; left--, row++) {
		u32 offset = row->key - base;

		while (chunk <= offset >> DWU_CHUNK_SHIFT)
			start_chunk(table, chunk++, slot - table->slots);
		slot = write_row(slot, offset, numbers[row->value]);
	}
	while (chunk < count_chunks(table->size))
		start_chunk(table, chunk++, slot - table->slots);
}

/**
 * dwu_pack() - make the table
 * @dict: the rules
 * @rows: (offset, number in @dict), by strictly rising offset. The last marks
 *	the end of the code. There may be none.
 *
 * Return: the table, less its statistics, or NULL if memory ran out.
 */
struct dwu_table *dwu_pack(const struct dwu_dict *dict,
			   const struct dwu_pairs *rows)
{
	u32 base = rows->count ? rows->items[0].key : 0;
	u32 end = rows->count ? rows->items[rows->count - 1].key : 0;
	u32 *numbers = dwu_alloc(dict->rules.count * sizeof(*numbers));
	struct dwu_table *table = NULL;
	struct dwu_pairs ranks = {};

	if (numbers && rank_rules(dict, rows, &ranks))
		table = alloc_table(dict, &ranks, end - base);

	if (table) {
		struct dwu_rule *rules = (struct dwu_rule *)table->rules;

		for (u32 i = 0; i < ranks.count; i++) {
			numbers[ranks.items[i].value] = i;
			rules[i] = dwu_dict_rule(dict, ranks.items[i].value);
		}
		table->base = base;
		write_rows(table, rows, numbers);
	}
	dwu_pairs_deinit(&ranks);
	dwu_free(numbers);
	return table;
}
