"""The operations on `Lanes` and `Flags`. Each is one or two machine instructions."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types

from segcore.kernels.language import (
    FLAGS_T,
    I1,
    I8,
    I16,
    I32,
    I64,
    LANES_T,
    PLANES,
    define,
    primitive,
    shuffle,
    tagged,
)
from segcore.layout import LANES, TIMES_FRACTION_NAME
from segcore.state import Bits, Bytes, Flags, Lanes, Operand, Shorts

_INT = types.int64
_VECTOR = LANES_T.llvm


def _call(builder: Any, name: str, result: ir.Type, *values: Any) -> Any:
    signature = ir.FunctionType(result, [value.type for value in values])
    function = builder.module.globals.get(name) or ir.Function(builder.module, signature, name)
    return builder.call(function, values)


def _lanewise(name: str) -> Any:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        return _call(builder, f"llvm.{name}.v{LANES}i16", _VECTOR, a, b)

    return primitive(emit, LANES_T, LANES_T, LANES_T)


def _define_operators() -> None:
    arithmetic = {"add": "add", "sub": "sub", "mul": "mul", "lshift": "shl", "rshift": "ashr"}
    logic = {"and": "and_", "or": "or_", "xor": "xor"}
    for kind, operations in ((LANES_T, arithmetic | logic), (FLAGS_T, logic)):
        for name, instruction in operations.items():
            for form in (f"__{name}__", f"__i{name}__"):
                emit = getattr(ir.IRBuilder, instruction)
                define(getattr(operator, form), emit, kind, kind, kind)
        define(operator.invert, ir.IRBuilder.not_, kind, kind)
    for name, sign in {
        "lt": "<",
        "le": "<=",
        "gt": ">",
        "ge": ">=",
        "eq": "==",
        "ne": "!=",
    }.items():

        def compare(builder: Any, a: Any, b: Any, sign: str = sign) -> Any:
            return builder.icmp_signed(sign, a, b)

        define(getattr(operator, name), compare, FLAGS_T, LANES_T, LANES_T)


def _address(builder: Any, base: Any, at: Any, vector: ir.Type) -> Any:
    return builder.bitcast(builder.gep(base, [at]), vector.as_pointer())


def _read(builder: Any, base: Any, at: Any, vector: ir.Type) -> Any:
    return tagged(builder, builder.load(_address(builder, base, at, vector), align=1), "plane")


def _define_memory(plane: Any, element: ir.Type) -> None:
    vector = ir.VectorType(element, LANES)

    def read(builder: Any, base: Any, at: Any) -> Any:
        value = _read(builder, base, at, vector)
        return builder.zext(value, _VECTOR) if element == I8 else value

    def write(builder: Any, base: Any, at: Any, value: Any) -> None:
        value = builder.trunc(value, vector) if element == I8 else value
        access = builder.store(value, _address(builder, base, at, vector), align=1)
        tagged(builder, access, "plane")

    def fetch_ahead(builder: Any, base: Any, at: Any) -> None:
        address = builder.bitcast(builder.gep(base, [at]), I8.as_pointer())
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, I32(0), I32(2), I32(1))

    define(prefetch, fetch_ahead, types.none, plane, _INT)
    define(load, read, LANES_T, plane, _INT)
    define(store, write, types.none, plane, _INT, LANES_T)


def _deal(ways: int) -> Any:
    def emit(builder: Any, base: Any, at: Any) -> list[Any]:
        block = _read(builder, base, at, ir.VectorType(I8, ways * LANES))
        hands = [shuffle(builder, block, list(range(n, ways * LANES, ways))) for n in range(ways)]
        return [builder.zext(hand, _VECTOR) for hand in hands]

    return primitive(emit, types.UniTuple(LANES_T, ways), PLANES[Bytes], _INT)


def _magnitude(builder: Any, lanes: Any) -> Any:
    return _call(builder, f"llvm.abs.v{LANES}i16", _VECTOR, lanes, I1(0))


def _reduction(name: str) -> Any:
    def emit(builder: Any, lanes: Any) -> Any:
        return builder.sext(
            _call(builder, f"llvm.vector.reduce.{name}.v{LANES}i16", I16, lanes), I64
        )

    return primitive(emit, _INT, LANES_T)


def load(plane: Bytes | Shorts | Bits, at: int) -> Lanes:
    """The 16 elements from `at` on."""
    raise NotImplementedError


def store(plane: Bytes | Shorts | Bits, at: int, value: Operand) -> None:
    """Write 16 elements from `at` on."""
    raise NotImplementedError


def prefetch(plane: Bytes | Shorts | Bits, at: int) -> None:
    """Start loading a cache line. Any address will do: it can't fault."""
    raise NotImplementedError


_define_operators()
for _plane, _element in ((Bytes, I8), (Shorts, I16), (Bits, I16)):
    _define_memory(PLANES[_plane], _element)
define(abs, _magnitude, LANES_T, LANES_T)

Binary = Callable[[Operand, Operand], Lanes]
least: Binary = _lanewise("smin")
most: Binary = _lanewise("smax")
add_saturating: Binary = _lanewise("sadd.sat")
# abs(a - b), where that can't overflow. Knowing so saves NEON an instruction.
distance: Binary = primitive(
    lambda builder, a, b: _magnitude(builder, builder.sub(a, b, flags=["nsw"])),
    LANES_T,
    LANES_T,
    LANES_T,
)
shift_down_bits: Binary = primitive(ir.IRBuilder.lshr, LANES_T, LANES_T, LANES_T)
# a * b / 32768, rounded to nearest. `machine_code.py` defines it for each processor.
times_fraction: Binary = primitive(
    lambda builder, a, b: _call(builder, TIMES_FRACTION_NAME, _VECTOR, a, b),
    LANES_T,
    LANES_T,
    LANES_T,
)
spread: Callable[[int], Lanes] = primitive(lambda _, lanes: lanes, LANES_T, LANES_T)
where: Callable[[Flags, Operand, Operand], Lanes] = primitive(
    ir.IRBuilder.select, LANES_T, FLAGS_T, LANES_T, LANES_T
)
# The sum must fit in 16 bits.
total: Callable[[Lanes], int] = _reduction("add")
smallest: Callable[[Lanes], int] = _reduction("smin")
largest: Callable[[Lanes], int] = _reduction("smax")
to_bits: Callable[[Flags], int] = primitive(
    lambda b, flags: b.zext(b.bitcast(flags, I16), I64), _INT, FLAGS_T
)
to_flags: Callable[[int], Flags] = primitive(
    lambda b, bits: b.bitcast(b.trunc(bits, I16), FLAGS_T.llvm), FLAGS_T, _INT
)
any_of: Callable[[Flags], bool] = primitive(
    lambda b, flags: _call(b, f"llvm.vector.reduce.or.v{LANES}i1", I1, flags),
    types.boolean,
    FLAGS_T,
)
count_bits: Callable[[int], int] = primitive(ir.IRBuilder.ctpop, _INT, _INT)
lowest_bit: Callable[[int], int] = primitive(lambda b, bits: b.cttz(bits, I1(0)), _INT, _INT)
# Read interleaved elements and deal them out in turn, like cards.
deal_2_bytes: Callable[[Bytes, int], tuple[Lanes, Lanes]] = _deal(2)
deal_4_bytes: Callable[[Bytes, int], tuple[Lanes, Lanes, Lanes, Lanes]] = _deal(4)
deal_6_bytes: Callable[[Bytes, int], tuple[Lanes, Lanes, Lanes, Lanes, Lanes, Lanes]] = _deal(6)
