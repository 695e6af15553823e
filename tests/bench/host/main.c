// SPDX-License-Identifier: GPL-2.0
#include "bench.h"

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "warm"))
		return bench_warm(argv + 2);
	if (argc > 3 && !strcmp(argv[1], "replay"))
		return bench_replay(argv + 2);
	if (argc > 4 && !strcmp(argv[1], "flushed"))
		return bench_flushed(argv + 2);
	if (argc > 3 && !strcmp(argv[1], "hidden"))
		return bench_hidden(argv + 2);
	if (argc == 3 && !strcmp(argv[1], "compile"))
		return bench_compile(argv + 2);
	if (argc == 3 && !strcmp(argv[1], "synthetic"))
		return bench_synthetic(argv + 2);
	errx(2,
	     "usage: warm | replay STACKS COMMAND... | flushed KIB STACKS COMMAND... | hidden SAMPLES COMMAND... | compile FILE | synthetic ROWS");
}
