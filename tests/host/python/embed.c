// SPDX-License-Identifier: GPL-2.0
/* A program of another name with the interpreter inside. */
#include <Python.h>

int main(int argc, char **argv)
{
	return Py_BytesMain(argc, argv);
}
