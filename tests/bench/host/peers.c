// SPDX-License-Identifier: GPL-2.0
/* libunwind and libdw on a copied stack, set up as a profiler would. */
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <libunwind-x86_64.h>

#include "bench.h"

/* Exported for profilers, but in no header. */
int UNW_OBJ(dwarf_search_unwind_table)(unw_addr_space_t as, unw_word_t ip,
				       unw_dyn_info_t *di, unw_proc_info_t *pi,
				       int need_unwind_info, void *arg);

/* As every linker writes .eh_frame_hdr. */
struct hdr {
	u8 version, pointer_encoding, count_encoding, table_encoding;
	s32 eh_frame;
	u32 count;
};

static unw_addr_space_t libunwind;
static unw_dyn_info_t search_tables[MAX_FILES];
static Dwfl *dwfl;
static pid_t dwfl_task;
static const struct sample *sample;

static void find_search_table(const struct file *file, unw_dyn_info_t *info)
{
	const Elf64_Ehdr *elf = (void *)file->bytes;
	const Elf64_Phdr *segments = (void *)(file->bytes + elf->e_phoff);
	unsigned long bias = elf->e_type == ET_DYN ? file->start : 0;

	for (unsigned int i = 0; i < elf->e_phnum; i++) {
		unsigned long addr = bias + segments[i].p_vaddr;
		const struct hdr *hdr;

		if (segments[i].p_type != PT_GNU_EH_FRAME || addr >= file->end)
			continue;
		hdr = (void *)(file->bytes + (addr - file->start));
		*info = (unw_dyn_info_t){
			.format = UNW_INFO_FORMAT_REMOTE_TABLE,
			.start_ip = file->text_start,
			.end_ip = file->text_end,
			.u.rti = { .segbase = addr,
				   .table_data = addr + sizeof(*hdr),
				   .table_len = hdr->count },
		};
	}
}

static int find_proc_info(unw_addr_space_t as, unw_word_t pc,
			  unw_proc_info_t *info, int need_unwind_info,
			  void *arg)
{
	const struct file *file = file_at(pc);
	unw_dyn_info_t *table;

	if (!file)
		return -UNW_ENOINFO;
	table = &search_tables[file - space.files];
	if (pc < table->start_ip || pc >= table->end_ip)
		return -UNW_ENOINFO;
	return UNW_OBJ(dwarf_search_unwind_table)(as, pc, table, info,
						  need_unwind_info, arg);
}

static void put_unwind_info(unw_addr_space_t as, unw_proc_info_t *info,
			    void *arg)
{
}

static int no_dynamic_info(unw_addr_space_t as, unw_word_t *addr, void *arg)
{
	return -UNW_ENOINFO;
}

static int access_mem(unw_addr_space_t as, unw_word_t addr, unw_word_t *value,
		      int write, void *arg)
{
	/* Such as a personality routine's slot, which a walk does not use. */
	if (!read_memory(sample, addr, sizeof(*value), value))
		*value = 0;
	return 0;
}

static int access_reg(unw_addr_space_t as, unw_regnum_t reg, unw_word_t *value,
		      int write, void *arg)
{
	if (reg > REG_PC)
		return -UNW_EBADREG;
	*value = sample->regs[reg];
	return 0;
}

unsigned int libunwind_walk(const struct sample *from, unsigned long *pcs)
{
	unsigned int count = 0;
	unw_cursor_t cursor;

	sample = from;
	if (unw_init_remote(&cursor, libunwind, NULL))
		errx(1, "unw_init_remote failed");
	while (count < MAX_DEPTH && unw_step(&cursor) > 0)
		unw_get_reg(&cursor, UNW_REG_IP, &pcs[count++]);
	return count;
}

void libunwind_forget(void)
{
	unw_flush_cache(libunwind, 0, 0);
}

static pid_t next_thread(Dwfl *dwfl, void *arg, void **thread)
{
	if (*thread)
		return 0;
	*thread = &dwfl_task;
	return dwfl_task;
}

static bool memory_read(Dwfl *dwfl, Dwarf_Addr at, Dwarf_Word *word, void *arg)
{
	return read_memory(sample, at, sizeof(*word), word);
}

static bool set_registers(Dwfl_Thread *thread, void *arg)
{
	return dwfl_thread_state_registers(thread, 0, ARRAY_SIZE(sample->regs),
					   sample->regs);
}

static int no_debug_file(Dwfl_Module *module, void **data, const char *name,
			 Dwarf_Addr base, const char *file, const char *link,
			 GElf_Word crc, char **found)
{
	return -1;
}

struct frames {
	unsigned long *pcs;
	/* From -1: the first frame is the sample's own. */
	int count;
};

static int store_frame(Dwfl_Frame *frame, void *arg)
{
	struct frames *frames = arg;

	if (frames->count >= 0 &&
	    !dwfl_frame_pc(frame, &frames->pcs[frames->count], NULL))
		return DWARF_CB_ABORT;
	return ++frames->count < MAX_DEPTH ? DWARF_CB_OK : DWARF_CB_ABORT;
}

unsigned int libdw_walk(const struct sample *from, unsigned long *pcs)
{
	struct frames frames = { pcs, -1 };

	sample = from;
	dwfl_getthread_frames(dwfl, dwfl_task, store_frame, &frames);
	return max(frames.count, 0);
}

void peers_attach(pid_t pid)
{
	static unw_accessors_t accessors = {
		.find_proc_info = find_proc_info,
		.put_unwind_info = put_unwind_info,
		.get_dyn_info_list_addr = no_dynamic_info,
		.access_mem = access_mem,
		.access_reg = access_reg,
	};
	static const Dwfl_Callbacks files = {
		.find_elf = dwfl_linux_proc_find_elf,
		.find_debuginfo = no_debug_file,
	};
	static const Dwfl_Thread_Callbacks threads = {
		.next_thread = next_thread,
		.memory_read = memory_read,
		.set_initial_registers = set_registers,
	};

	for (unsigned int i = 0; i < space.nr_files; i++)
		if (space.files[i].table)
			find_search_table(&space.files[i], &search_tables[i]);
	libunwind = unw_create_addr_space(&accessors, 0);
	/* Debian's build has one cache for all, and masks signals to lock it. */
	unw_set_caching_policy(libunwind, UNW_CACHE_PER_THREAD);
	/* As many rules as our own cache holds. */
	if (unw_set_cache_size(libunwind, DWU_CACHE_ENTRIES, 0))
		errx(1, "unw_set_cache_size failed");

	dwfl_task = pid;
	dwfl = dwfl_begin(&files);
	if (dwfl_linux_proc_report(dwfl, pid) ||
	    dwfl_report_end(dwfl, NULL, NULL) ||
	    !dwfl_attach_state(dwfl, NULL, pid, &threads, NULL))
		errx(1, "libdw: %s", dwfl_errmsg(-1));
}
