# SPDX-License-Identifier: GPL-2.0
"""Signed and scalable frames, and cases that need single steps."""
import pytest

from portprofiler import SIGNAL
from stackpatterns import LIBRARY, expect_paths, frames_found, sample
from userprograms import MAIN

# Every frame of these has to come from CFI.
FROM_CFI = {
    "port-signed deep 20": "spot " + "recurse " * 20 + f"deep {MAIN}",
    "port-sve vectors 16": f"spot inner vectors_on_stack vectors {MAIN}",
    "port-sve vectors 64": f"spot inner vectors_on_stack vectors {MAIN}",
}

# Command: the paths of its call tree, up to main().
PROLOGUES = ["spot saves_registers variable_frame prologues"]
STEPPED = {
    "port prologues": PROLOGUES,
    "port-signed prologues": PROLOGUES,
    "port-records prologues": PROLOGUES,
    "port-bare prologues": PROLOGUES,
    "port-sve vectors 32": ["spot inner vectors_on_stack vectors",
                            "plt vectors", "libc+ vectors"],
    "port library": [LIBRARY, "plt library", "ld.so+ library"],
    "port vdso_call": ["vdso+ libc vdso_call", "plt vdso_call"],
    "port vforks": ["libc vforks", "plt vforks"],
    "port signal_same_stack": [
        f"{SIGNAL} signal_same_stack", "plt interrupted signal_same_stack",
        "libc interrupted signal_same_stack", "plt handle signal_same_stack",
        "libc+ handle signal_same_stack"],
}


@pytest.mark.parametrize("command", FROM_CFI)
def test_signed_and_scalable_frames(profiler, command):
    samples, counted = sample(profiler, f"./{command}")
    assert profiler.stacks(samples) == [FROM_CFI[command]]
    assert counted == {"dwarf": frames_found(samples), "complete": 1}


@pytest.mark.parametrize("command", STEPPED)
def test_each_instruction(profiler, command):
    # Only one case steps through the dynamic linker.
    bind_now = "" if command == "port library" else "env LD_BIND_NOW=1"
    samples, counted = sample(profiler, f"{bind_now} ./{command}", "step")
    expect_paths(profiler, samples, STEPPED[command])
    assert counted["complete"] == len(samples)
    assert counted["dwarf"] == profiler.frames_with_cfi(samples)
