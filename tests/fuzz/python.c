// SPDX-License-Identifier: GPL-2.0
/*
 * Fuzzes the reader of CPython. It builds a sound process or a sound file, as
 * the first byte says, and the rest of the input is a list of changes to that.
 */
#include <assert.h>

#include "core/interp/python.h"
#include "core/interp/reading.h"
#include "core/interp/recognise.h"

#define MEMORY_BYTES 8192
#define OBJECT_BYTES 256
#define NR_FRAMES 4
#define NR_NATIVE 10
#define ROOM 16
#define THREAD_ID 0x7000
#define EVALUATOR 0x9000
#define LAST_ADDRESS 0xffff
#define MAX_READS (8 * DWU_MAX_INTERP_THREADS)

struct change {
	u8 at[2];
	u8 value[2];
};

/* Addresses are indexes into @memory, so that a changed pointer often hits. */
static struct process {
	u8 memory[MEMORY_BYTES];
	unsigned long pcs[NR_NATIVE];
	unsigned long sps[NR_NATIVE];
	u16 absent;
	u16 is_cut;
} process;

static unsigned long next_object, nr_reads;

static void apply(void *target, size_t target_size, const u8 *data, size_t size)
{
	for (const struct change *c = (const void *)data; size >= sizeof(*c);
	     c++, size -= sizeof(*c))
		memcpy(target + (c->at[0] | c->at[1] << 8) * 2 % target_size,
		       c->value, sizeof(c->value));
}

static unsigned long new_object(void)
{
	return next_object += OBJECT_BYTES;
}

static void put(unsigned long addr, unsigned long value)
{
	memcpy(process.memory + addr, &value, sizeof(value));
}

static unsigned long new_string(const struct dwu_python_layout *l,
				unsigned int width, unsigned int size,
				char fill)
{
	unsigned long string = new_object();

	put(string + DWU_PY_SIZE, size / width);
	put(string + DWU_PY_STRING_STATE,
	    width << DWU_PY_WIDTH_SHIFT | DWU_PY_COMPACT |
		    (width == 1 ? DWU_PY_ASCII : 0));
	memset(process.memory + string + (width == 1 ? l->ascii : l->unicode),
	       fill, size);
	return string;
}

/* Frames n and n + 2 are in functions that have the same text at other addresses. */
static unsigned long new_frame(const struct dwu_python_layout *l, int n,
			       unsigned long previous)
{
	unsigned long frame = new_object(), code = new_object(),
		      lines = new_object();

	put(lines + DWU_PY_SIZE, 8);
	put(lines + DWU_PY_BYTES, l->lines == DWU_PY_LOCATIONS ?
					  0x02efd80002f0f880 :
					  0x0140800201020102);
	put(code + l->code.first_line, 10);
	put(code + l->code.lines, lines);
	put(code + l->code.name,
	    new_string(l, 1 + n % 2, 6 + n % 2 * 100, 'f'));
	put(code + l->code.path, new_string(l, 1, 20 + n % 2 * 150, '/'));
	put(frame + l->frame.code, code);
	put(frame + l->frame.previous, previous);
	put(frame + l->frame.position,
	    l->code.instructions ? code + l->code.instructions + 8 : 6);
	return frame;
}

/* Each frame has an evaluator of its own, which is every second native frame. */
static void build_process(const struct dwu_python_layout *l,
			  struct dwu_interp *interp)
{
	unsigned long stack = MEMORY_BYTES - 128 * NR_NATIVE, frame = 0;
	unsigned long state, thread, cframe;

	memset(&process, 0, sizeof(process));
	next_object = 0;
	*interp = (struct dwu_interp){
		&dwu_python,
		l,
		.code_size = LAST_ADDRESS,
		.state = new_object(),
		.evaluator = { { EVALUATOR, 16 } },
		.offsets = { 0, 0, 8 },
	};
	state = new_object();
	thread = new_object();
	cframe = thread + 200;
	put(interp->state, state);
	put(state + 8, thread);
	put(thread + l->thread.id, THREAD_ID);

	for (int i = 0; i < NR_NATIVE; i++) {
		process.pcs[i] = i % 2 && i < 2 * NR_FRAMES ? EVALUATOR + 8 : 8;
		process.sps[i] = stack + 128 * i;
	}
	for (int n = NR_FRAMES; n--;) {
		unsigned long local = process.sps[2 * n + 1];

		if (l->link == DWU_PY_BY_ENTRY) {
			put(local + l->frame.previous, frame);
			put(local + l->frame.owner, DWU_PY_OWNER_ENTRY);
			frame = local;
		}
		frame = new_frame(l, n, frame);
		if (l->thread.cframe) {
			put(local + l->cframe.frame, frame);
			put(local + l->cframe.previous, cframe);
			cframe = local;
			put(thread + l->thread.cframe, cframe);
		}
		if (l->thread.frame)
			put(thread + l->thread.frame, frame);
	}
}

static bool read_memory(void *is_checked, unsigned long addr, unsigned int size,
			unsigned long *value)
{
	/* The module's own reads rely on this. */
	assert(!is_checked || addr + size <= LAST_ADDRESS + 4096);
	assert(!is_checked || ++nr_reads <= MAX_READS);
	if (addr > MEMORY_BYTES - size || addr / 8 == process.absent)
		return false;
	*value = 0;
	memcpy(value, process.memory + addr, size);
	return true;
}

struct text {
	u64 name[DWU_NAME_BYTES / 8];
	u64 path[DWU_PATH_BYTES / 8];
	unsigned long facts[5];
};

static void copy_part(struct dwu_interp_walk *iw, struct dwu_string part,
		      u64 *to, size_t room, unsigned long *facts)
{
	assert(dwu_interp_copy(iw, &part, to));
	memset((u8 *)to + part.size, 0, room - part.size);
	facts[0] = part.size;
	facts[1] = part.width;
}

/* Two frames have the same hash only if they have the same text. */
static u32 check_hashes(struct dwu_interp_walk *iw)
{
	u32 count = dwu_python.hash(iw, iw->nr_frames, 0x9e3779b97f4a7c15);
	struct text texts[ROOM];

	for (u32 i = 0; i < count; i++) {
		struct text *t = &texts[i];
		struct dwu_function f;

		assert(dwu_python.describe(iw, &iw->frames[i], &f));
		copy_part(iw, dwu_name_part(f.name), t->name, sizeof(t->name),
			  t->facts);
		copy_part(iw, dwu_path_part(f.path), t->path, sizeof(t->path),
			  t->facts + 2);
		t->facts[4] = f.first_line;
		for (u32 j = 0; j < i; j++)
			assert((iw->frames[i].hash == iw->frames[j].hash) ==
			       !memcmp(t, &texts[j], sizeof(*t)));
	}
	return count;
}

static void walk(const struct dwu_python_layout *l, const u8 *data, size_t size)
{
	struct dwu_interp_frame frames[ROOM];
	struct dwu_interp_run runs[ROOM];
	struct dwu_thread_hint hint = {};
	struct dwu_interp interp;
	struct dwu_interp_walk iw = {
		&interp,
		.thread_pointer = THREAD_ID,
		.hint = &hint,
		.read = read_memory,
		.ctx = &process,
		.last = LAST_ADDRESS,
		.mask = LAST_ADDRESS,
		.pcs = process.pcs,
		.sps = process.sps,
		.nr_native = NR_NATIVE,
		.frames = frames,
		.runs = runs,
		.size = ROOM,
	};
	u32 nr_runs, nr_hashed;

	build_process(l, &interp);
	apply(&process, offsetof(struct process, is_cut) + 2, data, size);
	iw.is_complete = !process.is_cut;
	nr_reads = 0;
	dwu_python.read_frames(&iw);
	nr_runs = iw.nr_runs;
	/* With the hint, the result is the same. */
	nr_reads = 0;
	dwu_python.read_frames(&iw);
	assert(iw.nr_runs == nr_runs && iw.nr_frames <= ROOM);

	for (u32 i = 0; i < nr_runs; i++) {
		assert(runs[i].native < NR_NATIVE &&
		       runs[i].end <= iw.nr_frames);
		assert(!i || (runs[i].native > runs[i - 1].native &&
			      runs[i].end >= runs[i - 1].end));
		assert(size ||
		       (runs[i].native == 2 * i + 1 && runs[i].end == i + 1));
	}
	nr_reads = 0;
	nr_hashed = check_hashes(&iw);
	assert(size || (nr_runs == NR_FRAMES && nr_hashed == NR_FRAMES));
	iw.ctx = NULL;
	for (u32 i = 0; i < iw.nr_frames; i++)
		assert(dwu_python_line(&iw, &frames[i]) > 10 || size);
}

#define NAMES                                                            \
	"\0PyEval_EvalFrameEx\0Py_Initialize\0_PyRuntime\0PyCMethod_New" \
	"\0_PyEval_EvalFrameDefault\0Py_Version\0Py_NewRef\0.PyRuntime"
#define NR_SYMBOLS 8

/* One segment, in which an address is an offset. Each hash table has one chain. */
struct file {
	Elf64_Ehdr header;
	Elf64_Phdr segments[3];
	Elf64_Shdr sections[3];
	Elf64_Dyn dynamic[5];
	Elf64_Sym symbols[NR_SYMBOLS];
	u32 gnu_hash[4 + NR_SYMBOLS];
	u32 hash[3 + NR_SYMBOLS];
	u32 hdr[5];
	u32 fdes[2][5];
	u64 runtime[84];
	char names[sizeof(NAMES) + 32];
};

#define AT(member) offsetof(struct file, member)

static void add_symbols(struct file *f, int count)
{
	const char *name = f->names + 1;

	f->hash[0] = f->gnu_hash[0] = f->gnu_hash[1] = 1;
	f->hash[2] = count;
	f->gnu_hash[4] = !!count;
	for (int i = 1; i < NR_SYMBOLS; i++, name += strlen(name) + 1) {
		u32 hash = 5381;

		for (const char *c = name; *c; c++)
			hash = hash * 33 + *c;
		f->symbols[i].st_name = name - f->names;
		f->symbols[i].st_shndx = 1;
		f->symbols[i].st_value = AT(runtime);
		f->gnu_hash[4 + i] = (hash & ~1) | (i == count);
		f->hash[3 + i] = i - 1;
	}
	f->sections[2].sh_name = name - f->names;
}

/* A 3.9 by its symbols, a 3.10 with none, a 3.11 by Py_Version, or else a 3.13 */
static u32 build_file(struct file *f, unsigned int kind)
{
	static const u32 versions[] = { 0x309, 0x30a, 0x30b, 0x30d };
	static const int nr_symbols[] = { 5, 0, 7, 3 };

	*f = (struct file){
		.header = { ELFMAG "\2", .e_machine = EM_X86_64,
			    .e_phoff = AT(segments),
			    .e_phentsize = sizeof(Elf64_Phdr), .e_phnum = 3,
			    .e_shoff = AT(sections),
			    .e_shentsize = sizeof(Elf64_Shdr), .e_shnum = 3,
			    .e_shstrndx = 1 },
		.segments = { { PT_LOAD, PF_X, .p_filesz = sizeof(*f) },
			      { PT_DYNAMIC, .p_vaddr = AT(dynamic) },
			      { PT_GNU_EH_FRAME, .p_vaddr = AT(hdr) } },
		.sections = { {},
			      { .sh_offset = AT(names),
				.sh_size = sizeof(f->names) },
			      { .sh_addr = AT(runtime),
				.sh_offset = AT(runtime),
				.sh_size = sizeof(f->runtime) } },
		.dynamic = { { DT_SYMTAB, { AT(symbols) } },
			     { DT_STRTAB, { AT(names) } },
			     { DT_HASH, { AT(hash) } },
			     { kind & 4 ? DT_GNU_HASH : DT_NULL,
			       { AT(gnu_hash) } } },
		.hdr = { 0x3b031b01, 0, 1, AT(runtime) - AT(hdr),
			 AT(fdes) - AT(hdr) },
		.fdes = { { 16, 1 }, { 16, 1, 0, 32, 0x0e00 } },
		.runtime = { 0x30b00f0 },
		.names = NAMES,
	};
	add_symbols(f, nr_symbols[kind % 4]);
	if (kind % 4 == 3) {
		memcpy(f->runtime, "xdebugpy", 8);
		f->runtime[1] = 0x30d00f0;
	}
	return versions[kind % 4];
}

static bool read_file(void *file, u64 offset, void *buffer, size_t size)
{
	assert(offset <= sizeof(struct file) &&
	       size <= sizeof(struct file) - offset);
	assert(++nr_reads <= MAX_READS);
	memcpy(buffer, file + offset, size);
	/* The header's padding stands for a bad disk. */
	return nr_reads != ((u8 *)file)[EI_PAD];
}

static void recognise(unsigned int kind, const u8 *data, size_t size)
{
	struct file file;
	const struct dwu_elf elf = { &dwu_abi_x86, sizeof(file),
				     .read = read_file, .ctx = &file };
	u32 version = build_file(&file, kind);
	struct dwu_interp interp;

	apply(&file, sizeof(file), data, size);
	nr_reads = 0;
	assert(!dwu_interp_recognise(&elf, &interp) || !interp.runtime);
	assert(size || (interp.layout && interp.version == version &&
			interp.state == AT(runtime)));
	assert(size || version != 0x309 || interp.evaluator[1].size == 32);
}

static void run(u8 kind, const u8 *data, size_t size)
{
	const struct dwu_python_layout *l =
		dwu_python_layout(0x300 | kind % 16);

	if (l)
		walk(l, data, size);
	else
		recognise(kind, data, size);
}

/* With no changes, each result is known exactly. */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	for (u8 kind = 0; kind < 16; kind++)
		run(kind, NULL, 0);
	return 0;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	if (size)
		run(data[0], data + 1, size - 1);
	return 0;
}
