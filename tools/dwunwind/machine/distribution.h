/* SPDX-License-Identifier: GPL-2.0 */
/* What the distributions call a kernel's packages. The caller frees each name. */
#ifndef TOOL_DISTRIBUTION_H
#define TOOL_DISTRIBUTION_H

/* The one with @release's debug files, and where it is if that is not obvious */
char *kernel_debug_package(const char *release);

/* The one that modules are built against */
char *kernel_headers_package(const char *release);

#endif /* TOOL_DISTRIBUTION_H */
