/* SPDX-License-Identifier: GPL-2.0 */
/* The core, timed natively beside its peers. Each job prints a JSON object. */
#ifndef BENCH_H
#define BENCH_H

#include <err.h>
#include <stdio.h>
#include <sys/types.h>
#include <time.h>

#include "core/walk/walk.h"

#define MAX_DEPTH 127
#define MAX_STACK_BYTES (128 << 10)
#define MAX_FILES 128
/* DWARF's numbers. */
#define REG_FP 6
#define REG_SP 7
#define REG_PC 16

/* A copy of the read-only part of a file, as a process has it mapped. */
struct file {
	unsigned long start;
	unsigned long end;
	u8 *bytes;
	unsigned long text_start;
	unsigned long text_end;
	/* An address in the text, less its offset in the file. */
	unsigned long bias;
	struct dwu_table *table;
	/* Walks are to do as if it had no CFI. */
	bool is_hidden;
};

struct space {
	struct file files[MAX_FILES];
	unsigned int nr_files;
	unsigned long stack_end;
};

/* @stack holds @size bytes from SP up. */
struct sample {
	unsigned long regs[REG_PC + 1];
	const u8 *stack;
	size_t size;
};

/* Stores the PCs of the sample's callers, and returns their number. */
typedef unsigned int walker_t(const struct sample *sample, unsigned long *pcs);

/* One recorded stack, and the callers as we found them. */
struct stack {
	struct sample sample;
	unsigned int depth;
	unsigned long pcs[MAX_DEPTH];
	u64 best_ns;
};

/* replay.c */
extern struct stack *stacks;
extern size_t nr_stacks;
void record_samples(size_t count, char **command);
size_t record_stacks(size_t wanted, char **command);
void check_frames(const char *name, const struct stack *stack,
		  const unsigned long *pcs, unsigned int depth);

/* space.c: the one process that is being unwound */
extern struct space space;
void space_read(pid_t pid);
const struct file *file_at(unsigned long addr);
bool read_memory(const struct sample *sample, unsigned long addr,
		 unsigned int size, unsigned long *value);
struct dwu_table *compile_path(const char *path);

/* ours.c */
walker_t ours_walk;
void ours_forget(void);
bool ours_has_fallen_back(void);
const struct dwu_walk *ours_last_walk(void);

/* peers.c */
walker_t libunwind_walk, libdw_walk;
void peers_attach(pid_t pid);
void libunwind_forget(void);

int bench_warm(char **args);
int bench_replay(char **args);
int bench_flushed(char **args);
int bench_hidden(char **args);
int bench_compile(char **args);
int bench_synthetic(char **args);

static inline u64 now_ns(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

#endif /* BENCH_H */
