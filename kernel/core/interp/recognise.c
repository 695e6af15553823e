// SPDX-License-Identifier: GPL-2.0
#include "core/interp/recognise.h"

#include "core/interp/python.h"

static const struct dwu_runtime *const runtimes[] = { &dwu_python };

/* Makes @interp's addresses count from its first code, which is always mapped. */
static bool rebase(const struct dwu_image *image, struct dwu_interp *interp)
{
	const Elf64_Phdr *first = NULL;

	for (unsigned int i = 0; i < image->header.e_phnum; i++) {
		const Elf64_Phdr *segment = &image->segments[i];

		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
			continue;
		first = first ?: segment;
		interp->code_size =
			segment->p_vaddr + segment->p_filesz - first->p_vaddr;
	}
	if (!first)
		return false;
	interp->base = first->p_offset;
	interp->state -= first->p_vaddr;
	for (unsigned int i = 0; i < ARRAY_SIZE(interp->evaluator); i++)
		interp->evaluator[i].addr -= first->p_vaddr;
	return true;
}

/* As dwu_interp_recognise(), for a caller that has the file's headers already. */
void dwu_interp_find(struct dwu_image *image, struct dwu_interp *interp)
{
	*interp = (struct dwu_interp){};
	for (unsigned int i = 0; i < ARRAY_SIZE(runtimes); i++) {
		struct dwu_interp found = { runtimes[i] };

		if (runtimes[i]->recognise(image, &found) &&
		    rebase(image, &found)) {
			*interp = found;
			return;
		}
	}
}

/**
 * dwu_interp_recognise() - look for an interpreter in a file's contents
 * @elf: the file
 * @interp: the result; its @runtime is NULL if there is none
 *
 * Return: %DWU_OK, or a passing reason why the answer is not known.
 */
enum dwu_error dwu_interp_recognise(const struct dwu_elf *elf,
				    struct dwu_interp *interp)
{
	struct dwu_image *image = dwu_alloc(sizeof(*image));
	bool read_failed;

	*interp = (struct dwu_interp){};
	if (!image)
		return DWU_ERR_MEMORY;
	if (!dwu_image_init(image, elf))
		dwu_interp_find(image, interp);
	read_failed = image->read_failed;
	if (read_failed)
		*interp = (struct dwu_interp){};
	dwu_free(image);
	return read_failed ? DWU_ERR_READ : DWU_OK;
}
