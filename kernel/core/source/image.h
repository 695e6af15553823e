/* SPDX-License-Identifier: GPL-2.0 */
/* An untrusted executable or library, read as the loader would lay it out. */
#ifndef DWU_IMAGE_H
#define DWU_IMAGE_H

#include "core/bounds.h"
#include "core/error.h"
#include "core/isa/abi.h"

/**
 * struct dwu_elf - a 64-bit ELF file in this machine's byte order
 * @abi: the architecture that it must be for
 * @size: its size
 * @max_cfi_size: optional; more than this is refused for want of memory
 * @read: reads exactly @size bytes, all within the file
 * @keep_going: optional, as in &struct dwu_job
 * @ctx: for the two above
 */
struct dwu_elf {
	const struct dwu_abi *abi;
	u64 size;
	u64 max_cfi_size;
	bool (*read)(void *ctx, u64 offset, void *buffer, size_t size);
	bool (*keep_going)(void *ctx);
	void *ctx;
};

/* A part of a file, by its address in memory. */
struct dwu_part {
	u64 addr;
	u64 size;
};

/* Too large for the kernel's stack. @read_failed: @elf has refused a read. */
struct dwu_image {
	const struct dwu_elf *elf;
	Elf64_Ehdr header;
	Elf64_Phdr segments[DWU_MAX_ELF_SEGMENTS];
	bool read_failed;
};

enum dwu_error dwu_image_init(struct dwu_image *image,
			      const struct dwu_elf *elf);
u64 dwu_image_locate(const struct dwu_image *image, u64 addr, u64 *offset);
bool dwu_image_read(struct dwu_image *image, u64 addr, void *buffer,
		    size_t size);
void dwu_image_sections(struct dwu_image *image, const char *const *wanted,
			unsigned int nr_wanted, struct dwu_part *parts);
const Elf64_Phdr *dwu_image_segment(const struct dwu_image *image, u32 type);

static inline bool dwu_image_section(struct dwu_image *image,
				     const char *wanted, struct dwu_part *part)
{
	dwu_image_sections(image, &wanted, 1, part);
	return part->size;
}

#endif /* DWU_IMAGE_H */
