# SPDX-License-Identifier: GPL-2.0
# The portable core's objects, as paths from kernel/. The module, the tool, the
# unit tests and the fuzzers all read this list.

dwu-core := core/error.o
dwu-core += $(addprefix core/table/,builder.o dict.o pack.o pairs.o)
dwu-core += $(addprefix core/source/dwarf/,compile.o expr.o record.o rows.o)
dwu-core += $(addprefix core/source/,elf.o go_rows.o gopclntab.o request.o)
dwu-core += $(addprefix core/code/,ahead.o exit.o path.o prologue.o reader.o rule.o \
	runtimes.o)
dwu-core += $(addprefix core/walk/,apply.o callers.o learn.o methods.o \
	reading.o regs.o scan.o step.o store.o)

# The module takes only its own instruction set, and the host all of them.
dwu-isa-x86 := $(addprefix core/isa/x86/,abi.o decode.o prologue.o)
dwu-isa-arm64 := $(addprefix core/isa/arm64/,abi.o decode.o)
dwu-isa-riscv := $(addprefix core/isa/riscv/,abi.o decode.o)
dwu-isa-sh := $(addprefix core/isa/sh/,abi.o decode.o)
dwu-isas := $(foreach isa,x86 arm64 riscv sh,$(dwu-isa-$(isa)))

dwu-core += core/source/image.o core/source/lookup.o

# Only 64-bit kernels take the readers of interpreters.
dwu-interp := $(addprefix core/interp/,python.o python_layout.o python_lines.o \
	reading.o recognise.o symbols.o)
dwu-core += $(if $(dwu-root),,$(dwu-interp))
