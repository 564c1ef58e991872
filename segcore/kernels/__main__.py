"""Compile the kernels into one object file: `python -m segcore.kernels OUTPUT.o|OUTPUT.s`."""

import sys
from pathlib import Path
from typing import Any

from llvmlite import binding as llvm

from segcore.kernels import entry
from segcore.kernels.target import TARGET


def write_code(output: Path) -> None:
    dispatcher: Any = entry.run
    (compiled,) = dispatcher.overloads.values()
    module = llvm.parse_assembly(dispatcher.inspect_llvm(compiled.signature.args))
    module.get_function(compiled.fndesc.mangled_name).name = "segcore_run"
    machine = llvm.Target.from_triple(TARGET.triple).create_target_machine(
        cpu=TARGET.cpu, features=TARGET.features, opt=3, reloc="pic", codemodel="small"
    )
    if output.suffix == ".s":
        output.write_text(machine.emit_assembly(module))
    else:
        output.write_bytes(machine.emit_object(module))


write_code(Path(sys.argv[1]))
