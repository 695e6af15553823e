// SPDX-License-Identifier: GPL-2.0
/*
 * An entry is a 16-bit offset for the CFA, one for rbp, a byte with their base
 * registers, and a byte with its type. Linux 6.4 renumbered the types, and
 * added .orc_header. Linux 7 renumbered the registers.
 */
#include "orctable.h"

#define IP_SIZE 4
#define ENTRY_SIZE 6

enum {
	REG_UNDEFINED,
	REG_BP = 4,
	REG_SP_INDIRECT = 9
};
enum {
	REG_SP_OLD = 5,
	REG_SP_NEW = 3
};
enum {
	TYPE_UNDEFINED,
	TYPE_END_OF_STACK,
	TYPE_CALL,
	TYPE_LAST = 4
};

struct raw_entry {
	s16 offset;
	u8 reg;
	u8 type;
};

static struct raw_entry read_entry(const u8 *p, bool has_header)
{
	struct raw_entry entry = { p[0] | p[1] << 8, p[4] & 15, p[5] & 7 };

	/* Before 6.4, a call was type 0, and the end of the stack a flag. */
	if (!has_header && entry.reg != REG_UNDEFINED)
		entry.type = TYPE_CALL + (p[5] & 3);
	else if (!has_header)
		entry.type = p[5] & 12 ? TYPE_END_OF_STACK : TYPE_UNDEFINED;
	return entry;
}

/*
 * .orc_header is only a hash, which says nothing of a format not yet seen. But
 * each function starts with its CFA at rsp+8, which gives rsp's number away.
 */
static int find_sp(const struct contents *entries, bool has_header)
{
	size_t votes[16] = {};
	int winner = REG_SP_OLD;

	for (size_t at = 0; at < entries->size; at += ENTRY_SIZE) {
		struct raw_entry entry =
			read_entry(entries->data + at, has_header);

		if (entry.type > TYPE_LAST)
			return -1;
		if (entry.type == TYPE_CALL && entry.offset == 8 &&
		    ++votes[entry.reg] > votes[winner])
			winner = entry.reg;
	}
	return winner == REG_SP_OLD || winner == REG_SP_NEW ? winner : -1;
}

static enum dwu_orc_base base_of(struct raw_entry entry, int sp)
{
	if (entry.type == TYPE_UNDEFINED)
		return DWU_ORC_UNKNOWN;
	if (entry.type != TYPE_CALL)
		return DWU_ORC_NOT_CALLED;
	if (entry.reg == REG_SP_INDIRECT)
		return DWU_ORC_SWITCHED;
	if (entry.reg == REG_BP)
		return DWU_ORC_BP;
	return entry.reg == sp ? DWU_ORC_SP : DWU_ORC_UNKNOWN;
}

/* One object's terminator yields to the next object's first entry. */
static int by_address(const void *left, const void *right)
{
	const struct orc_entry *a = left, *b = right;

	return compare(a->addr, b->addr) ?: compare(a->base, b->base);
}

/* The kernel's build has sorted a vmlinux's. */
static void sort(struct orc_table *table)
{
	for (size_t i = 1; i < table->count; i++) {
		if (by_address(&table->entries[i - 1], &table->entries[i]) >
		    0) {
			array_sort(table->entries, table->count, by_address);
			return;
		}
	}
}

static const char *decode(struct orc_table *table, const struct contents *ips,
			  const struct contents *entries, bool has_header)
{
	struct dwu_cursor c = dwu_cursor(ips->data, ips->size, false);
	size_t count = ips->size / IP_SIZE;
	int sp = entries->size == count * ENTRY_SIZE ?
			 find_sp(entries, has_header) :
			 -1;

	if (sp < 0)
		return "ORC is damaged or in an unknown format; try a newer dwunwind";

	table->entries = xcalloc(count, sizeof(*table->entries));
	table->count = count;
	for (size_t i = 0; i < count; i++) {
		struct raw_entry entry =
			read_entry(entries->data + i * ENTRY_SIZE, has_header);

		table->entries[i] = (struct orc_entry){
			.addr = ips->addr + i * IP_SIZE +
				dwu_signed(&c, IP_SIZE),
			.offset = entry.offset,
			.base = base_of(entry, sp),
		};
	}
	sort(table);
	return NULL;
}

static void read_extracted(struct orc_table *table, const struct elf_file *file)
{
	struct dwu_cursor c;
	GElf_Shdr header;

	if (!elf_file_section(file, EXTRACTED_DISTRUSTED, &header))
		return;
	c = dwu_cursor(file->image + header.sh_offset, header.sh_size,
		       elf_file_big_endian(file));
	table->count = header.sh_size / 16 * 2;
	table->entries = xcalloc(table->count, sizeof(*table->entries));
	for (size_t i = 0; i < table->count; i++)
		table->entries[i] = (struct orc_entry){
			.addr = dwu_unsigned(&c, 8),
			.base = i % 2 ? DWU_ORC_UNKNOWN : DWU_ORC_NOT_CALLED,
		};
	sort(table);
}

const char *orc_table_init(struct orc_table *table, struct binary *binary)
{
	struct elf_file *file = &binary->file;
	struct contents ips = {}, entries = {};
	Elf_Scn *ip_scn, *entry_scn;
	const char *error = file->error;
	GElf_Shdr header;

	*table = (struct orc_table){};
	if (binary->extracted)
		read_extracted(table, file);
	if (binary->extracted || file->abi != &dwu_abi_x86 ||
	    !elf_file_has_section(file, ".orc_unwind_ip"))
		return NULL;

	ip_scn = elf_file_section(file, ".orc_unwind_ip", &header);
	entry_scn = elf_file_section(file, ".orc_unwind", &header);
	if (!ip_scn || !entry_scn)
		return "this debug file leaves out ORC; give the stripped file that it belongs to";
	if (contents_read(&ips, file, ip_scn) &&
	    contents_read(&entries, file, entry_scn))
		error = decode(table, &ips, &entries,
			       elf_file_has_section(file, ".orc_header"));
	contents_free(&ips);
	contents_free(&entries);
	return error;
}

void orc_table_deinit(struct orc_table *table)
{
	free(table->entries);
}

static size_t find_rank(const struct orc_table *table, u64 addr)
{
	const struct orc_entry *entries = table->entries;
	size_t near = min(table->count, table->rank + 4);

	for (size_t i = table->rank ?: 1; i < near; i++)
		if (entries[i - 1].addr <= addr && addr < entries[i].addr)
			return i;
	return array_rank(entries, table->count, addr, addr);
}

const struct orc_entry *orc_table_objects(struct orc_table *table,
					  const struct dwu_cfa *cfa, u64 start,
					  u64 *end)
{
	const struct orc_entry *entry;

	table->rank = find_rank(table, start);
	if (table->rank < table->count)
		*end = min(*end, table->entries[table->rank].addr);
	if (!table->rank)
		return NULL;
	entry = &table->entries[table->rank - 1];
	return dwu_orc_contradicts(cfa, entry->base, entry->offset) ? entry :
								      NULL;
}
