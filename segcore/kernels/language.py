"""Teaches numba the kernels' types: vectors of 16 lanes, raw planes and the shared `State`.

Left to itself numba widens 16-bit arithmetic to 64 bits and LLVM may or may not vectorise it.
These types map straight to LLVM vectors, so the same source is SIMD on every processor.

Every use of numba's private interfaces is in this file, and pyproject.toml bounds numba to the
releases on which it was tested.
"""

import ctypes
import operator
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

import numba
from llvmlite import ir
from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.cpu import CPUContext
from numba.core.registry import cpu_target
from numba.core.typeconv import Conversion
from numba.core.typing import templates
from numba.extending import (
    lower_builtin,
    lower_cast,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)

from segcore.layout import ENTRY_NAME, LANES, MODULE_BREAK
from segcore.state import Bits, Bytes, Flags, Ints, Lanes, Longs, Shorts, State

Function = TypeVar("Function", bound=Callable[..., Any])

I1, I8, I16, I32, I64 = (ir.IntType(bits) for bits in (1, 8, 16, 32, 64))


class Native(types.Type):  # type: ignore[misc]
    """A numba type that is exactly one LLVM type."""

    def __init__(self, name: str, llvm: ir.Type, signed: bool = True) -> None:
        self.llvm = llvm
        self.signed = signed
        super().__init__(name)

    def can_convert_from(self, _context: Any, other: Any) -> Any:
        return Conversion.safe if self == LANES_T and isinstance(other, types.Integer) else None


register_model(Native)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.llvm))

LANES_T = Native("Lanes", ir.VectorType(I16, LANES))
FLAGS_T = Native("Flags", ir.VectorType(I1, LANES))
STATE_T = Native("State", I8.as_pointer())
PLANES = {
    Bytes: Native("Bytes", I8.as_pointer(), signed=False),
    Shorts: Native("Shorts", I16.as_pointer()),
    Bits: Native("Bits", I16.as_pointer(), signed=False),
    Ints: Native("Ints", I32.as_pointer()),
    Longs: Native("Longs", I64.as_pointer()),
}
_TYPES: dict[Any, Any] = {
    int: types.int64,
    bool: types.boolean,
    type(None): types.none,
    Lanes: LANES_T,
    Flags: FLAGS_T,
    State: STATE_T,
    **PLANES,
}
_ELEMENTS = {kind: kind.llvm.pointee for kind in PLANES.values()}


def _only_translate() -> list[str]:
    """Stop numba at LLVM's language, and return the list in which its modules will gather.

    It would optimise and assemble every kernel, with a copy of all that it calls, to be run in this
    process. That takes twice the time and memory of doing it once, for the whole.
    """
    modules: list[str] = []

    def gather(_library: Any, module: ir.Module) -> None:
        for function in module.functions:
            is_ours = function.name.startswith("_ZN7segcore") and not function.is_declaration
            if is_ours and "alwaysinline" not in function.attributes:
                function.attributes.add("noinline")
        modules.append(str(module))

    cpu_target.target_context.refresh()  # numba's own start-up needs the real thing
    JITCodeLibrary.add_ir_module = gather
    JITCodeLibrary.finalize = JITCodeLibrary._ensure_finalized = lambda _library: None
    # Never called, but it has to be a built-in function, and a different one for each kernel.
    CPUContext.get_executable = lambda *_: object().__dir__
    return modules


_MODULES = _only_translate()


def write_modules(entry: Any, output: Path) -> None:
    """Write every kernel that has been defined, with `entry` under the name that is loaded."""
    (compiled,) = entry.overloads.values()
    name = f'@"{compiled.fndesc.mangled_name}"'
    with output.open("w") as file:
        for module in _MODULES:
            file.write(module.replace(name, f"@{ENTRY_NAME}") + MODULE_BREAK)


def _numba_type(annotation: Any) -> Any:
    if get_origin(annotation) is tuple:
        return types.Tuple([_numba_type(part) for part in get_args(annotation)])
    if get_args(annotation):  # `Lanes | int`: an integer is spread over the lanes
        return LANES_T
    return _TYPES[annotation]


def _compiled(function: Function, inline: bool) -> Function:
    hints = {name: _numba_type(hint) for name, hint in get_type_hints(function).items()}
    signature = hints.pop("return")(*hints.values())
    compiler = numba.njit(
        signature,
        error_model="numpy",
        forceinline=inline,
        no_cpython_wrapper=True,
        no_cfunc_wrapper=True,
        _nrt=False,
    )
    return cast(Function, compiler(function))


def kernel(function: Function) -> Function:
    """Compile `function` for the one signature that its annotations give, to be inlined."""
    return _compiled(function, inline=True)


def stage(function: Function) -> Function:
    """A kernel with a loop of its own. It stays a function, so a profile shows its name."""
    return _compiled(function, inline=False)


def define(key: Any, emit: Callable[..., Any], result: Any, *parameters: Any) -> None:
    """Make `key(*parameters)` in a kernel mean the instructions that `emit` builds."""

    class Typing(templates.AbstractTemplate):  # type: ignore[misc]
        def generic(self, arguments: Any, _keywords: Any) -> Any:
            is_operator = getattr(operator, key.__name__, None) is key
            if is_operator and not any(isinstance(each, Native) for each in arguments):
                return None
            fits = len(arguments) == len(parameters) and all(
                map(self.context.can_convert, arguments, parameters)
            )
            return result(*parameters) if fits else None

    def lower(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        value = emit(builder, *values)
        if isinstance(value, list):
            return context.make_tuple(builder, result, value)
        return context.get_dummy_value() if result == types.none else value

    Typing.key = key
    templates.infer_global(key, types.Function(Typing))
    lower_builtin(key, *parameters)(lower)


def primitive(emit: Callable[..., Any], result: Any, *parameters: Any) -> Any:
    """A new function for kernels to call."""

    def only_in_kernels() -> None:
        raise TypeError("vector primitives run only inside kernels")

    define(only_in_kernels, emit, result, *parameters)
    return only_in_kernels


def tagged(builder: Any, access: Any, region: str) -> Any:
    """Tell LLVM that planes never overlap the state, so its fields can stay in registers."""
    module = builder.module
    node = module.add_metadata([region, module.add_metadata(["segcore"]), I64(0)])
    access.set_metadata("tbaa", module.add_metadata([node, node, I64(0)]))
    return access


def shuffle(builder: Any, vector: Any, order: list[int], second: Any = None) -> Any:
    indices = ir.Constant(ir.VectorType(I32, len(order)), order)
    return builder.shuffle_vector(vector, vector if second is None else second, indices)


@lower_cast(types.Integer, LANES_T)  # type: ignore[untyped-decorator]
def _spread(context: Any, builder: Any, source: Any, _target: Any, value: Any) -> Any:
    short = context.cast(builder, value, source, types.int16)
    return shuffle(builder, builder.insert_element(LANES_T.llvm(None), short, I32(0)), [0] * LANES)


def _define_indexing(plane: Native) -> None:
    def read(builder: Any, base: Any, at: Any) -> Any:
        value = tagged(builder, builder.load(builder.gep(base, [at])), "plane")
        return (builder.sext if plane.signed else builder.zext)(value, I64)

    def write(builder: Any, base: Any, at: Any, value: Any) -> None:
        narrow = builder.trunc(value, _ELEMENTS[plane])
        tagged(builder, builder.store(narrow, builder.gep(base, [at])), "plane")

    define(operator.getitem, read, types.int64, plane, types.int64)
    define(operator.setitem, write, types.none, plane, types.int64, types.int64)


for _plane in PLANES.values():
    _define_indexing(_plane)

_FIELDS = {name: _TYPES[hint] for name, hint in get_type_hints(State).items() if name[0] != "_"}


@templates.infer_getattr
class _StateFields(templates.AttributeTemplate):  # type: ignore[misc]
    key = STATE_T

    def generic_resolve(self, _state: Any, name: str) -> Any:
        return _FIELDS.get(name)


def _field_address(context: Any, builder: Any, state: Any, name: str) -> Any:
    field: ctypes._CField[Any, Any, Any] = getattr(State, name)
    address = builder.gep(state, [I64(field.offset)])
    return builder.bitcast(address, context.get_value_type(_FIELDS[name]).as_pointer())


@lower_getattr_generic(STATE_T)  # type: ignore[untyped-decorator]
def _read_field(context: Any, builder: Any, _kind: Any, state: Any, name: str) -> Any:
    return tagged(builder, builder.load(_field_address(context, builder, state, name)), "state")


@lower_setattr_generic(STATE_T)  # type: ignore[untyped-decorator]
def _write_field(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    value = context.cast(builder, values[1], signature.args[1], _FIELDS[name])
    address = _field_address(context, builder, values[0], name)
    tagged(builder, builder.store(value, address), "state")
