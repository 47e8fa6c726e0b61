"""Sixteen 32-bit floats that a kernel works on at once, in the processor's vector registers.

The compiler vectorises only an innermost loop, and so keeps no running sums in registers. Three
kernels gain enough from that to spell it out, as scripts/bench/lanes.py shows. `Lanes` have `+`,
`-`, `*` and `abs`. LLVM splits them to fit the registers of any processor. No index is checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

LANES = 16

Lanes = Any

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_LANES = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    return builder.bitcast(builder.gep(array.data, [values[1]]), _VECTOR.as_pointer())


def _holds_floats(array: Any) -> bool:
    return bool(array.dtype == types.float32 and array.layout == "C")


def _load(_: Any, array: Any, index: Any) -> Any:
    """`array.flat[index : index + LANES]`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=1)

    return (_LANES(array, types.intp), emit) if _holds_floats(array) else None


def _store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """`array.flat[index : index + LANES] = lanes`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=1)

    return (types.void(array, types.intp, _LANES), emit) if _holds_floats(array) else None


def _repeated(_: Any, number: Any) -> Any:
    """The same number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), values[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _INTEGERS(None))

    return _LANES(types.float32), emit


load, store, repeated = map(intrinsic, (_load, _store, _repeated))


def _define(operation: Callable[..., Any], instruction: str) -> None:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*values, flags=["contract"])

    apply = intrinsic(lambda _, a, b: (_LANES(_LANES, _LANES), emit))
    overload(operation)(lambda a, b: (lambda a, b: apply(a, b)) if a == b == _LANES else None)


def _without_sign(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    bits = builder.and_(builder.bitcast(values[0], _INTEGERS), _INTEGERS([2**31 - 1] * LANES))
    return builder.bitcast(bits, _VECTOR)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_abs = intrinsic(lambda _, a: (_LANES(_LANES), _without_sign))
overload(abs)(lambda a: (lambda a: _abs(a)) if a == _LANES else None)
