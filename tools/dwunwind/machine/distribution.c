// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's release tells whose it is. /etc/os-release would not do: it may
 * be a container's, and a recording may be from another machine.
 */
#include "distribution.h"

#include <fnmatch.h>

#include "util.h"

static bool matches(const char *release, const char *pattern)
{
	return !fnmatch(pattern, release, FNM_EXTMATCH);
}

/* RHEL and its rebuilds, Fedora, Amazon Linux and Azure Linux */
static bool uses_rpm(const char *release)
{
	return matches(release, "*.@(el|fc|amzn|azl|cm)[0-9]*");
}

/* Ubuntu's flavours are named for their use, and Debian's for the processor. */
static bool is_ubuntu(const char *release)
{
	return matches(
		release,
		"*-+([0-9])-@(generic|lowlatency|realtime|aws|azure|gcp|gke|ibm|intel|kvm|nvidia|oem|oracle|raspi)*");
}

/* The variant "VERSION+rt" has packages such as kernel-rt-devel-VERSION. */
static char *rpm_name(const char *release, const char *kind, const char *remark)
{
	const char *plus = strchrnul(release, '+');

	return xasprintf("kernel%s%s%s-%s-%.*s%s",
			 strstr(release, "uek.") ? "-uek" : "",
			 *plus ? "-" : "", plus + !!*plus, kind,
			 (int)(plus - release), release, remark);
}

char *kernel_debug_package(const char *release)
{
	if (uses_rpm(release))
		return rpm_name(release, "debuginfo",
				" (from the debug repository)");
	if (is_ubuntu(release))
		return xasprintf(
			"linux-image-%s-dbgsym (from the ddebs archive)",
			release);
	if (matches(release, "*-pve"))
		return xasprintf("proxmox-kernel-%s-dbgsym", release);
	if (matches(release, "*-default"))
		return xstrdup("kernel-default-debuginfo");
	return xasprintf("linux-image-%s-dbg", release);
}

char *kernel_headers_package(const char *release)
{
	if (uses_rpm(release))
		return rpm_name(release, "devel", "");
	if (matches(release, "*-pve"))
		return xasprintf("proxmox-headers-%s", release);
	if (matches(release, "*-default"))
		return xstrdup("kernel-default-devel");
	return xasprintf("linux-headers-%s", release);
}
