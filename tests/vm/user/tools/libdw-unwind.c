// SPDX-License-Identifier: GPL-2.0
/*
 * Unwind copies of stacks with libdw, on the host. Standard input holds:
 *
 *   P                       a new address space
 *   M BIAS PATH             a file in it
 *   S PC SP SIZE REG...     a sample: DWARF registers from 0 up, and then,
 *                           after the newline, SIZE bytes from SP up
 *
 * Numbers are hexadecimal. Each sample gives one line of addresses.
 */
#include <elfutils/libdwfl.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_FRAMES 128
#define MAX_REGS 33

static struct {
	Dwarf_Word pc, sp, size, regs[MAX_REGS];
	unsigned int nr_regs, frames;
	char stack[1 << 16];
} sample;

static pid_t next_thread(Dwfl *dwfl, void *arg, void **thread_arg)
{
	if (*thread_arg)
		return 0;
	*thread_arg = &sample;
	return 1;
}

static bool read_word(Dwfl *dwfl, Dwarf_Addr at, Dwarf_Word *word, void *arg)
{
	if (at < sample.sp || sample.size < sizeof(*word) ||
	    at - sample.sp > sample.size - sizeof(*word))
		return false;
	memcpy(word, sample.stack + (at - sample.sp), sizeof(*word));
	return true;
}

static bool set_registers(Dwfl_Thread *thread, void *arg)
{
	dwfl_thread_state_register_pc(thread, sample.pc);
	return dwfl_thread_state_registers(thread, 0, sample.nr_regs,
					   sample.regs);
}

static int no_debuginfo(Dwfl_Module *module, void **data, const char *name,
			Dwarf_Addr base, const char *file, const char *link,
			GElf_Word crc, char **found)
{
	return -1;
}

static int print_frame(Dwfl_Frame *frame, void *arg)
{
	Dwarf_Addr pc;

	if (!dwfl_frame_pc(frame, &pc, NULL))
		return DWARF_CB_ABORT;
	printf("%lx ", pc);
	return ++sample.frames < MAX_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static void unwind(Dwfl *dwfl, char *fields)
{
	static const Dwfl_Thread_Callbacks callbacks = {
		.next_thread = next_thread,
		.memory_read = read_word,
		.set_initial_registers = set_registers,
	};

	sample.pc = strtoul(fields, &fields, 16);
	sample.sp = strtoul(fields, &fields, 16);
	sample.size = strtoul(fields, &fields, 16);
	sample.frames = 0;
	sample.nr_regs = 0;
	while (*fields && sample.nr_regs < MAX_REGS)
		sample.regs[sample.nr_regs++] = strtoul(fields, &fields, 16);
	if (sample.size > sizeof(sample.stack) ||
	    fread(sample.stack, 1, sample.size, stdin) != sample.size)
		errx(1, "bad stack copy");

	if (dwfl_pid(dwfl) < 0 &&
	    (dwfl_report_end(dwfl, NULL, NULL) ||
	     !dwfl_attach_state(dwfl, NULL, 1, &callbacks, NULL)))
		errx(1, "%s", dwfl_errmsg(-1));
	dwfl_getthread_frames(dwfl, 1, print_frame, NULL);
	putchar('\n');
}

static void report_file(Dwfl *dwfl, char *fields)
{
	Dwarf_Addr bias = strtoul(fields, &fields, 16);
	const char *path = fields + 1;

	if (!dwfl_report_elf(dwfl, path, path, -1, bias, true))
		errx(1, "%s: %s", path, dwfl_errmsg(-1));
}

int main(void)
{
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = no_debuginfo,
	};
	Dwfl *dwfl = NULL;
	char line[4096];

	while (fgets(line, sizeof(line), stdin)) {
		line[strcspn(line, "\n")] = '\0';
		if (line[0] == 'P') {
			dwfl_end(dwfl);
			dwfl = dwfl_begin(&callbacks);
		} else if (line[0] == 'M') {
			report_file(dwfl, line + 1);
		} else {
			unwind(dwfl, line + 1);
		}
	}
	dwfl_end(dwfl);
	return 0;
}
