// SPDX-License-Identifier: GPL-2.0
/* seeds DIRECTORY: writes first inputs to a folder for each fuzzer. */
#include <err.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/source/request.h"
#include "seeds.h"
#include "support/image.h"

#define PLT_CFA                                                       \
	LIST(DW_OP_breg7, 8, DW_OP_breg16, 0, DW_OP_lit15, DW_OP_and, \
	     DW_OP_lit11, DW_OP_ge, DW_OP_lit3, DW_OP_shl, DW_OP_plus)
/* Each function of the walk's seeds has a call that ends here. */
#define RETURN 13

static const struct ops programs[] = {
	OPS(ADVANCE(1), CFA_OFFSET(16), SAVED(RBX, 2), ADVANCE(4),
	    DW_CFA_remember_state, CFA_OFFSET(8), DW_CFA_restore | RBX,
	    ADVANCE(1), DW_CFA_restore_state),
	OPS(ADVANCE(1), CFA_OFFSET(16), SAVED(RBP, 2), ADVANCE(3),
	    DW_CFA_def_cfa_register, RBP, DW_CFA_advance_loc1, 20,
	    DW_CFA_def_cfa, RSP, 8),
	OPS(DW_CFA_def_cfa_expression, BLOCK(PLT_CFA)),
	OPS(DW_CFA_def_cfa_sf, RBX, SLEB(-2), DW_CFA_val_offset, R12, 1,
	    DW_CFA_same_value, RBP, DW_CFA_GNU_args_size, 16),
	OPS(DW_CFA_def_cfa_expression,
	    BLOCK(DW_OP_breg6, SLEB(-8), DW_OP_deref), DW_CFA_expression, RBP,
	    BLOCK(DW_OP_breg6, 0), DW_CFA_val_expression, RSP,
	    BLOCK(DW_OP_plus_uconst, 8)),
	OPS(DW_CFA_def_cfa_expression,
	    BLOCK(DW_OP_breg6, SLEB(-16), DW_OP_deref), DW_CFA_expression, RBP,
	    BLOCK(DW_OP_breg6, 0)),
	OPS(CFA_OFFSET(0), DW_CFA_register, RIP, RDI, DW_CFA_GNU_window_save),
	OPS(DW_CFA_undefined, RIP),
};

#define NR_PROGRAMS ARRAY_SIZE(programs)

/* Prologues, epilogues, PLT entries and signal trampolines. */
static const struct ops idioms[] = {
	OPS(0xf3, 0x0f, 0x1e, 0xfa, 0x55, 0x48, 0x89, 0xe5),
	OPS(0x55, 0x41, 0x54, 0x48, 0x83, 0xec, 0x08),
	OPS(0x48, 0x83, 0xc4, 0x08, 0xc3),
	OPS(0xf2, 0xff, 0x25, 8, 0, 0, 0, 0x68, 1, 0, 0, 0, 0xe9),
	OPS(0x41, 0x53, 0xff, 0x35, 0, 0, 0, 0, 0xff, 0x15, 0, 0, 0, 0),
	OPS(0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05),
	OPS(0xb8, 0x0f, 0, 0, 0, 0x0f, 0x05, 0xff, 0x54, 0x24, 0x08),
};

void save(const char *fuzzer, struct ops head, struct ops tail)
{
	static unsigned int count;
	char path[32];
	FILE *file;

	mkdir(fuzzer, 0777);
	snprintf(path, sizeof(path), "%s/seed-%03u", fuzzer, count++);
	file = fopen(path, "w");
	if (!file || !fwrite(head.data, head.size, 1, file) ||
	    (tail.size && !fwrite(tail.data, tail.size, 1, file)) ||
	    fclose(file))
		err(1, "%s", path);
}

/* The functions lie from CODE on; the first has programs[@first]. */
static void add_functions(struct cfi *cfi, size_t first, size_t count)
{
	cfi_add_cie(cfi);
	for (size_t i = 0; i < count; i++)
		cfi_add_fde(cfi, CODE + i * FUNCTION, FUNCTION,
			    programs[(first + i) % NR_PROGRAMS]);
}

static void seed_cfi(void)
{
	static const char *const letters[] = { "zR", "", "zPLR", "zRS", "zRB" };
	static const u8 encodings[] = { 0x1b, 0x00, 0x01, 0x02, 0x03, 0x04,
					0x19, 0x1a, 0x1c, 0x33, 0x50 };
	static const u8 versions[] = { 1, 3, 4 };
	struct cfi cfi;

	for (unsigned int i = 0; i < 64; i++) {
		u8 flags = i * 37 % CFI_EXPRESSION;

		cfi_init(&cfi, abis[flags & CFI_ABI]);
		cfi.section.big_endian = flags & CFI_BIG_ENDIAN;
		cfi.section.debug_frame = flags & CFI_DEBUG_FRAME;
		cfi.cie.version = versions[i % ARRAY_SIZE(versions)];
		cfi.cie.augmentation = letters[i % ARRAY_SIZE(letters)];
		cfi.cie.encoding = encodings[i % ARRAY_SIZE(encodings)];
		cfi.cie.dwarf64 = i % 7 == 6;
		add_functions(&cfi, i, 1 + i % 4);
		save("cfi", WHOLE(flags), as_ops(&cfi.out));
		cfi_deinit(&cfi);
	}
	save("cfi", OPS(CFI_EXPRESSION), OPS(PLT_CFA));
	save("cfi", OPS(CFI_EXPRESSION | CFI_ABI),
	     OPS(DW_OP_lit9, DW_OP_lit1, DW_OP_minus, DW_OP_dup, DW_OP_bra,
		 0xfa, 0xff, DW_OP_deref_size, 2));
}

/* Enough distinct rules that their numbers take two slots. */
static void seed_many_rules(void)
{
	struct bytes program = {};
	struct cfi cfi;

	for (unsigned int i = 0; i < 2 * DWU_CODE_LONG / 3; i++)
		put_ops(&program, OPS(ADVANCE(3), DW_CFA_def_cfa, i % 16,
				      i / 16, ADVANCE(1), SAVED(RBX, i % 128)));
	cfi_init(&cfi, &dwu_abi_x86);
	cfi_add_cie(&cfi);
	cfi_add_fde(&cfi, CODE, 0x1000, as_ops(&program));
	save("cfi", OPS(0), as_ops(&cfi.out));
	cfi_deinit(&cfi);
	bytes_deinit(&program);
}

static void seed_load(void)
{
	struct {
		struct dwunwind_load head;
		struct dwunwind_span spans[2];
		struct dwunwind_range distrusted[2];
	} request = {
		.head = { .cfi_addr = CFI_ADDR,
			  .nr_spans = 2,
			  .nr_distrusted = 2 },
		.spans = { { CODE, 64, CODE, "b" },
			   { CODE + 64, 64, CODE + 60, "a" } },
		.distrusted = { { CODE + 2, CODE + 3 },
				{ CODE + 30, CODE + 70 } },
	};
	struct image image;
	struct cfi cfi;

	for (int debug_frame = 0; debug_frame < 2; debug_frame++) {
		cfi_init(&cfi, &dwu_abi_x86);
		cfi.section.debug_frame = debug_frame;
		add_functions(&cfi, 0, 5);
		request.head.flags = debug_frame * DWUNWIND_LOAD_DEBUG_FRAME;
		request.head.cfi_size = cfi.out.size;
		save("load", WHOLE(request), as_ops(&cfi.out));
		cfi_deinit(&cfi);
	}

	image_init(&image);
	save("load", WHOLE(image), NO_OPS);
	image.header.e_shnum = 0;
	save("load", WHOLE(image), NO_OPS);
	image.hdr.table_encoding = DW_EH_PE_omit;
	save("load", WHOLE(image), NO_OPS);
}

/* Frames of two words, linked by their frame pointers. */
static void seed_walk(size_t first, u16 pc, struct ops idiom)
{
	struct walk_input in = { .known = U16_MAX, .pc = pc };
	struct cfi cfi;

	for (size_t i = 0; i < RIP; i++)
		in.regs[i] = i == RDI ? WORD_CODE + RETURN : WORD_STACK;
	for (size_t i = 0; i < WALK_STACK_WORDS; i += 2) {
		in.stack[i] = WORD_STACK + i + 2;
		in.stack[i + 1] = WORD_CODE + i / 2 % 5 * FUNCTION + RETURN;
	}
	for (size_t i = 0; i < WALK_TEXT_SIZE; i += FUNCTION) {
		s32 distance = 3 * FUNCTION - (i + RETURN);

		in.text[i + RETURN - 5] = 0xe8;
		memcpy(in.text + i + RETURN - 4, &distance, sizeof(distance));
	}
	memcpy(in.text + 3 * FUNCTION, idiom.data, idiom.size);

	cfi_init(&cfi, &dwu_abi_x86);
	cfi.cie.augmentation = first == 4 ? "zRS" : "zR";
	add_functions(&cfi, first, 3);
	save("walk-x86", WHOLE(in), as_ops(&cfi.out));
	cfi_deinit(&cfi);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: seeds DIRECTORY");
	if (chdir(argv[1]))
		err(1, "%s", argv[1]);

	seed_cfi();
	seed_many_rules();
	seed_load();
	for (size_t i = 0; i < NR_PROGRAMS; i++)
		seed_walk(i, WORD_CODE + 8, idioms[0]);
	for (size_t i = 0; i < ARRAY_SIZE(idioms); i++) {
		save("code", OPS(0x10, 0, 0), idioms[i]);
		seed_walk(0, WORD_CODE + 3 * FUNCTION, idioms[i]);
		seed_walk(1, WORD_JIT + 3 * FUNCTION + 7, idioms[i]);
	}
	seed_link_walks();
	for (u8 kind = 0; kind < 16; kind++)
		save("python", WHOLE(kind), OPS(0, 0, 0, 0));
	return 0;
}
