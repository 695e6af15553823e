# SPDX-License-Identifier: GPL-2.0
# Compiles each section of probes.c by itself, and defines DWU_HAVE_<section> in
# dwu_probed.h if that worked. kbuild runs the probes in parallel, and repeats
# one only when its command or a file that it includes has changed.

dwu-probes := $(shell sed -n 's/^.ifdef PROBE_//p' $(dwu-root)/compat/probes.c)
dwu-needed := $(patsubst NEEDED_%,%,$(filter NEEDED_%,$(dwu-probes)))
dwu-answers := $(patsubst %,kernel/compat/%.probe,$(dwu-probes))
dwu-probed := kernel/compat/dwu_probed.h

# The compiler's messages stay in a .probe.log file, for whoever doubts an answer.
# If a header is missing, no compiler lists the dependencies, and clang even
# deletes a list that was there.
quiet_cmd_dwu_probe = PROBE   $*
      cmd_dwu_probe = 						\
	if $(CC) $(c_flags) -DPROBE_$* -fsyntax-only -Wno-error		\
		-Werror=implicit-function-declaration $< 2> $@.log;	\
	then echo "$(pound)define DWU_HAVE_$* 1"; fi > $@;			\
	test -s $(depfile) || echo "$@: $<" > $(depfile)

$(obj)/kernel/compat/%.probe: $(dwu-root)/compat/probes.c FORCE
	$(call if_changed_dep,dwu_probe)

# A declaration does not show whether a module may use the function. For each of
# these that it may not, DWU_UNEXPORTED_<function> is defined. In brackets, the
# release that first exported it.
dwu-exports := fault_in_readable # [5.16]
dwu-exports += find_ge_pid # [6.0]
dwu-exports += mmput_async # [6.0, and the stable series]
dwu-exports += ftrace_free_filter # [6.2]

filechk_dwu_probed = cat $(real-prereqs)
ifneq ($(KBUILD_EXTMOD),)
filechk_dwu_probed += ; for name in $(dwu-exports); do			\
	grep -qsw $$name $(objtree)/Module.symvers ||			\
	echo "$(pound)define DWU_UNEXPORTED_$$name 1"; done
endif

$(obj)/$(dwu-probed): $(addprefix $(obj)/,$(dwu-answers)) FORCE
	@for name in $(dwu-needed); do						\
		answer=$(obj)/kernel/compat/NEEDED_$$name.probe;		\
		test -s $$answer && continue;					\
		echo "dwunwind needs a kernel with $$name; see $$answer.log";	\
		exit 1;								\
	done >&2
	$(call filechk,dwu_probed)

$(addprefix $(obj)/,$(dwunwind-y)): $(obj)/$(dwu-probed)

ccflags-y += -I$(obj)/kernel/compat
asflags-y += -I$(obj)/kernel/compat
targets += $(dwu-answers)
clean-files += $(dwu-probed) $(addsuffix .log,$(dwu-answers))
