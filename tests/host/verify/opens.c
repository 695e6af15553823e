// SPDX-License-Identifier: GPL-2.0
/* Calls probe() in each library in turn, and so mostly at one address. */
#include <dlfcn.h>

int main(int argc, char **argv)
{
	while (*++argv) {
		void *library = dlopen(*argv, RTLD_LAZY);

		if (!library)
			return 1;
		((void (*)(void))dlsym(library, "probe"))();
		dlclose(library);
	}
	return 0;
}
