# SPDX-License-Identifier: GPL-2.0
"""`dwunwind check --code` finds planted faults, and none in compiled code."""

import re
import shutil

import pytest

from harness.cache import run
from toolrun import HERE, LIBRARIES, check, tool

# One function with an early way out. "@NAME" labels the instruction after it.
FUNCTION = """
    .globl main
    .type main, %function
main:
    .cfi_startproc
    {nop}
    @open {open}
    .cfi_adjust_cfa_offset 32 //open
    @link {save_link}
    {link_rule} //link
    @save {save}
    .cfi_offset {register}, {slot} //save
    @clobber {clobber}
    @call {call}
    @branch {branch}
    .cfi_remember_state
    {restore}
    .cfi_restore {register}
    {restore_link}
    @close {close}
    .cfi_adjust_cfa_offset -32 //close
    @return {ret}
1:
    .cfi_restore_state //state
    {clobber}
    {stop}
    .cfi_endproc
    .size main, . - main
"""

TARGETS = {
    "x86_64": dict(
        nop="xor %eax, %eax", open="sub $32, %rsp", close="add $32, %rsp",
        save_link="xor %eax, %eax", link_rule=".cfi_offset rip, -8",
        restore_link="", save="mov %rbx, 8(%rsp)", restore="mov 8(%rsp), %rbx",
        register="rbx", slot=-32, clobber="mov %rdi, %rbx", call="call *%rax",
        branch="jne 1f", ret="ret", stop="ud2", realign="and $-64, %rsp"),
    "aarch64": dict(
        nop="mov x0, 1", open="sub sp, sp, 32", close="add sp, sp, 32",
        save_link="str x30, [sp, 24]", link_rule=".cfi_offset x30, -8",
        restore_link="ldr x30, [sp, 24]; .cfi_restore x30",
        save="str x19, [sp, 8]", restore="ldr x19, [sp, 8]", register="x19",
        slot=-24, clobber="mov x19, x0", call="blr x1", branch="cbz x0, 1f",
        ret="ret", stop="brk 0", realign="and sp, x9, -64"),
    "riscv64": dict(
        nop="li a0, 1", open="addi sp, sp, -32", close="addi sp, sp, 32",
        save_link="sd ra, 24(sp)", link_rule=".cfi_offset ra, -8",
        restore_link="ld ra, 24(sp); .cfi_restore ra", save="sd s1, 8(sp)",
        restore="ld s1, 8(sp)", register="s1", slot=-24, clobber="mv s1, a0",
        call="jalr a1", branch="beqz a0, 1f", ret="ret", stop="unimp",
        realign="andi sp, sp, -64"),
    "sh4": dict(
        nop="mov #1, r0", open="add #-32, r15", close="add #32, r15",
        save_link="sts pr, r1; mov.l r1, @(24, r15)",
        link_rule=".cfi_offset pr, -8",
        restore_link="mov.l @(24, r15), r1; lds r1, pr; .cfi_restore pr",
        save="mov.l r8, @(8, r15)", restore="mov.l @(8, r15), r8",
        register="r8", slot=-24, clobber="mov r4, r8", call="jsr @r5; nop",
        branch="bt 1f", ret="rts; nop", stop="2: bra 2b; nop",
        realign="and r0, r15"),
}

# A pattern in FUNCTION, its replacement, and the finding with its label.
FAULTS = {
    "no-adjustment": (".*//open", "", "wrong-cfa", "open"),
    "wrong-amount": ("32 //open", "48", "wrong-cfa", "open"),
    "late-adjustment": ("(.*//open)", r"{nop}\n\1", "wrong-cfa", "open"),
    "no-epilogue": (".*//close", "", "wrong-cfa", "close"),
    "no-restore-state": (".*//state", "", "wrong-cfa", "branch"),
    "realigned": ("{clobber}", "{realign}", "wrong-cfa", "clobber"),
    "wrong-from-the-start": ("_startproc", "_startproc; .cfi_def_cfa_offset 64",
                             "wrong-cfa", "return"),
    "wrong-link-slot": ("{link_rule}", "{link_rule} - 8",
                        "wrong-return-address", "link"),
    "link-not-saved": (".*//link", "", "wrong-return-address", "call"),
    "wrong-slot": ("{slot}", "{slot} + 8", "wrong-register", "save"),
    "save-not-told": (".*//save", "", "wrong-register", "clobber"),
    "told-too-soon": ("(.*@save.*)\n(.*//save)", r"\2\n\1", "wrong-register",
                      "link"),
}


def build(tmp_path, target, text, link=True):
    text = re.sub("//.*", "", text).format(**TARGETS[target])
    text = re.sub(r"^ *@(\w+)", r"at_\1:", text, flags=re.M)
    (tmp_path / "a.s").write_text(text)
    run(f"{target}-linux-gnu-as", "-o", tmp_path / "a.o", tmp_path / "a.s")
    run(f"{target}-linux-gnu-ld", "-e", "main", "-o", tmp_path / "a",
        tmp_path / "a.o")
    return tmp_path / ("a" if link else "a.o")


def contradictions(path):
    return [each for each in check(path, "--code")["findings"]
            if each["name"].startswith("wrong-")]


@pytest.mark.parametrize("link", [True, False], ids=["program", "object"])
@pytest.mark.parametrize("target", TARGETS)
def test_sound_function(tmp_path, target, link):
    assert contradictions(build(tmp_path, target, FUNCTION, link)) == []


@pytest.mark.parametrize("target, fault", [
    (target, fault) for target in TARGETS for fault in FAULTS
    if (target, fault) != ("x86_64", "link-not-saved")])
def test_planted_fault(tmp_path, target, fault):
    pattern, replacement, name, label = FAULTS[fault]
    path = build(tmp_path, target, re.sub(pattern, replacement, FUNCTION, 1))
    address = int(re.search(rf"(\w+) t at_{label}\n", run("nm", path))[1], 16)
    # SuperH takes two instructions to save its link register.
    address += 2 * ((target, label) == ("sh4", "link"))
    found = [(each["name"], int(each["address"], 16))
             for each in contradictions(path)]
    # A CFA that is wrong throughout misplaces the slots before it shows itself.
    if fault == "wrong-from-the-start":
        found = [each for each in found if each[0] == name]
    assert found == [(name, address)]


def test_text_and_status(tmp_path):
    path = build(tmp_path, "x86_64", FUNCTION.replace("32 //open", "48"))
    assert tool("check", path).returncode == 0
    result = tool("check", "--code", path)
    assert result.returncode == 1
    assert ("error: wrong-cfa: after this instruction, the CFA is rsp+40, but"
            " the CFI has rsp+56 (record .eh_frame+0x18)\n") in result.stdout

    path = build(tmp_path, "x86_64", ".cfi_sections .debug_frame" + FUNCTION)
    run("objcopy", "--only-keep-debug", path, tmp_path / "a.debug")
    result = tool("check", "--code", tmp_path / "a.debug")
    assert result.returncode == 2 and "no instructions" in result.stderr


@pytest.mark.parametrize("flags", [
    "-O0", "-O2 -fstack-clash-protection", "-Os -fno-omit-frame-pointer"])
@pytest.mark.parametrize("target", TARGETS)
def test_compiled_code_is_sound(tmp_path, target, flags):
    gcc = f"{target}-linux-gnu-gcc"
    if not shutil.which(gcc):
        pytest.skip(f"`make setup ARCH=all` installs {gcc}")
    run(gcc, *flags.split(), "-c", "-fasynchronous-unwind-tables",
        "-o", tmp_path / "a.o", HERE / "sample.c")
    assert contradictions(tmp_path / "a.o") == []


def test_debians_libraries():
    """Only libc's assembly is at fault: it pushes or switches stacks unsaid."""
    assert contradictions(LIBRARIES / "libstdc++.so.6") == []
    found = contradictions(LIBRARIES / "libc.so.6")
    assert 2 <= len(found) <= 8
    assert "swapcontext" in {each["function"] for each in found}
