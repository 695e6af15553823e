// SPDX-License-Identifier: GPL-2.0
/* insn-sizes FILE: prints the size of the instruction at each address read. */
#include <stdio.h>

#include "core/isa/insn.h"
#include "file/binary.h"

int main(int argc, char **argv)
{
	struct binary binary;
	struct dwu_insn insn;
	struct dwu_text text;
	unsigned long addr;

	elf_version(EV_CURRENT);
	if (argc != 2 || !binary_open(&binary, argv[1]))
		return 2;
	text = binary_text(&binary);
	while (scanf("%lx", &addr) == 1)
		printf("%d\n", binary.file.abi->decode(&text, addr, &insn) ?
				       insn.size :
				       0);
	return 0;
}
