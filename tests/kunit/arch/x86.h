/* SPDX-License-Identifier: GPL-2.0 */
#include <asm/apic.h>
#include <asm/nmi.h>

/* A callee-saved register, and its DWARF number. */
#define TEST_REG "r12"
#define TEST_REG_DWARF 12

static void (*nmi_callback)(struct pt_regs *regs);

static inline int test_nmi_handler(unsigned int type, struct pt_regs *regs)
{
	nmi_callback(regs);
	return NMI_HANDLED;
}

#define TEST_HAVE_NMI

static inline int test_nmi_begin(void (*callback)(struct pt_regs *regs))
{
	nmi_callback = callback;
	return register_nmi_handler(NMI_LOCAL, test_nmi_handler, 0, "dwunwind");
}

static inline void test_nmi_send(void)
{
	apic->send_IPI_mask(cpumask_of(smp_processor_id()), NMI_VECTOR);
}

static inline void test_nmi_end(void)
{
	unregister_nmi_handler(NMI_LOCAL, "dwunwind");
}
