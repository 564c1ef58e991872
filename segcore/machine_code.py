"""Optimise the translated kernels for one processor, and write their machine code.

    python -m segcore.machine_code INPUT.ll OUTPUT.o|OUTPUT.s [TRIPLE]

This is a process of its own so that numba's memory and the optimiser's are not needed together.
The processor is this one, or that of NUMBA_CPU_NAME and NUMBA_CPU_FEATURES.
"""

import os
import sys
from pathlib import Path

from llvmlite import binding as llvm

from segcore.layout import ENTRY_NAME, MODULE_BREAK, TIMES_FRACTION_NAME

_LOW, _HIGH, _BOTH = (
    f"<{len(lanes)} x i32> <{', '.join(f'i32 {lane}' for lane in lanes)}>"
    for lanes in (range(8), range(8, 16), range(16))
)


def _times_fraction(triple: str, features: list[str]) -> str:
    """The rounding Q15 multiply. LLVM doesn't find the instruction from plain arithmetic."""
    lanes, half = "<16 x i16>", "<8 x i16>"
    head = f"define {lanes} @{TIMES_FRACTION_NAME}({lanes} %a, {lanes} %b) alwaysinline {{"
    if "+avx2" in features:
        name = "@llvm.x86.avx2.pmul.hr.sw"
        return f"""declare {lanes} {name}({lanes}, {lanes})
            {head} %r = call {lanes} {name}({lanes} %a, {lanes} %b) ret {lanes} %r }}"""
    if triple.startswith("aarch64"):
        name = "@llvm.aarch64.neon.sqrdmulh.v8i16"
    elif {"+ssse3", "+sse4.1", "+sse4.2", "+avx"}.intersection(features):
        name = "@llvm.x86.ssse3.pmul.hr.sw.128"
    else:
        wide = "<16 x i32>"
        rounding, shift = (f"<{', '.join([f'i32 {value}'] * 16)}>" for value in (1 << 14, 15))
        return f"""{head} %wa = sext {lanes} %a to {wide}  %wb = sext {lanes} %b to {wide}
            %p = mul {wide} %wa, %wb  %q = add {wide} %p, {rounding}  %s = ashr {wide} %q, {shift}
            %r = trunc {wide} %s to {lanes}  ret {lanes} %r }}"""
    halves = "".join(
        f"""%a{part} = shufflevector {lanes} %a, {lanes} %a, {order}
            %b{part} = shufflevector {lanes} %b, {lanes} %b, {order}
            %r{part} = call {half} {name}({half} %a{part}, {half} %b{part})
        """
        for part, order in enumerate((_LOW, _HIGH))
    )
    return f"""declare {half} {name}({half}, {half})
        {head} {halves} %r = shufflevector {half} %r0, {half} %r1, {_BOTH} ret {lanes} %r }}"""


def _host_features() -> str:
    try:
        return str(llvm.get_host_cpu_features().flatten())
    except RuntimeError:  # LLVM can't tell on every system. The processor's name then has to do
        return ""


def write_code(source: Path, output: Path, triple: str | None = None) -> None:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    triple = triple or llvm.get_process_triple()
    cpu = os.environ.get("NUMBA_CPU_NAME")
    features = os.environ.get("NUMBA_CPU_FEATURES", "" if cpu else _host_features())
    machine = llvm.Target.from_triple(triple).create_target_machine(
        cpu or llvm.get_host_cpu_name(), features, opt=3, reloc="pic", codemodel="small"
    )
    whole = llvm.parse_assembly("")
    parts = [_times_fraction(triple, features.split(",")), *source.read_text().split(MODULE_BREAK)]
    for module in (whole, *map(llvm.parse_assembly, parts)):
        module.triple, module.data_layout = triple, str(machine.target_data)
        if module is not whole:
            whole.link_in(module)
    for symbol in (*whole.functions, *whole.global_variables):
        if not symbol.is_declaration and symbol.name != ENTRY_NAME:
            symbol.linkage = llvm.Linkage.internal
    options = llvm.create_pipeline_tuning_options(speed_level=2)
    options.loop_vectorization = options.slp_vectorization = options.loop_interleaving = False
    passes = llvm.create_pass_builder(machine, options)
    passes.getModulePassManager().run(whole, passes)
    if output.suffix == ".s":
        output.write_text(machine.emit_assembly(whole))
    else:
        output.write_bytes(machine.emit_object(whole))


if __name__ == "__main__":
    write_code(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:])
