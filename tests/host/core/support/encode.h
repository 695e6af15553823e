/* SPDX-License-Identifier: GPL-2.0 */
/* Writes CFI. Its constants are libdw's, and so not the decoder's own. */
#ifndef ENCODE_H
#define ENCODE_H

#include <dwarf.h>

#include "core/source/dwarf/compile.h"

/* Unless a test says otherwise, code is looked up at its own address. */
#define CODE 0x1000
#define CODE_SIZE 0x10000000
#define CFI_ADDR 0x4000

struct bytes {
	u8 *data;
	size_t size;
	size_t capacity;
	bool big_endian;
};

/* Instructions, of a CIE, an FDE or an expression. */
struct ops {
	const u8 *data;
	size_t size;
};

#define OPS(...)                                    \
	((struct ops){ (const u8[]){ __VA_ARGS__ }, \
		       sizeof((const u8[]){ __VA_ARGS__ }) })
#define NO_OPS ((struct ops){})
/* Marks a macro that stands for several bytes, or several arguments. */
#define LIST(...) __VA_ARGS__
#define ADVANCE(delta) (DW_CFA_advance_loc | (delta))
#define SAVED(reg, factored) LIST((DW_CFA_offset | (reg)), (factored))
#define CFA_OFFSET(offset) LIST(DW_CFA_def_cfa_offset, (offset))
/* A number from -64 to 63, as SLEB128. */
#define SLEB(value) ((value)&0x7f)
#define BLOCK(...) LIST(sizeof((const u8[]){ __VA_ARGS__ }), __VA_ARGS__)

enum {
	RAX,
	RDX,
	RCX,
	RBX,
	RSI,
	RDI,
	RBP,
	RSP,
	R8,
	R9,
	R10,
	R11,
	R12,
	R13
};
#define RIP 16

struct cie_spec {
	u8 version;
	const char *augmentation;
	u8 encoding;
	u8 personality_encoding;
	u8 addr_size;
	u8 segment_size;
	bool dwarf64;
	u64 code_align;
	s64 data_align;
	u64 ra_column;
	struct ops program;
};

/* A section being written. New FDEs follow @cie, and point at @cie_offset. */
struct cfi {
	struct bytes out;
	struct dwu_section section;
	struct dwu_span span;
	struct cie_spec cie;
	size_t cie_offset;
};

void put_data(struct bytes *out, const void *data, size_t size);
void put_fill(struct bytes *out, u8 byte, size_t count);
void put_number(struct bytes *out, u64 value, unsigned int size);
void put_uleb(struct bytes *out, u64 value);
void put_sleb(struct bytes *out, s64 value);
void patch_number(struct bytes *out, size_t at, u64 value, unsigned int size);
void bytes_deinit(struct bytes *out);

static inline void put_ops(struct bytes *out, struct ops ops)
{
	put_data(out, ops.data, ops.size);
}

static inline struct ops as_ops(const struct bytes *bytes)
{
	return (struct ops){ bytes->data, bytes->size };
}

/* Leaves in @cfi->cie, unwritten, the CIE that GCC gives x86-64 code. */
void cfi_init(struct cfi *cfi, const struct dwu_abi *abi);
void cfi_deinit(struct cfi *cfi);
/* These two return the record's offset. */
size_t cfi_add_cie(struct cfi *cfi);
size_t cfi_add_fde(struct cfi *cfi, u64 start, u64 size, struct ops program);
struct dwu_job cfi_job(struct cfi *cfi);

#endif /* ENCODE_H */
