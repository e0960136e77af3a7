"""Vectors of float32 for numba. Its own vectoriser cannot keep a block of a matrix product in registers."""

from typing import Any

from llvmlite import binding, ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, register_model

LANES = 16 if binding.get_host_cpu_features().get("avx512f") else 8
_FLOATS = ir.VectorType(ir.FloatType(), LANES)


class _Vector(types.Type):
    def __init__(self) -> None:
        super().__init__(f"float32x{LANES}")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, _FLOATS)


VECTOR = _Vector()


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    matrix = context.make_array(signature.args[0])(context, builder, arguments[0])
    first = cgutils.get_item_pointer(context, builder, signature.args[0], matrix, arguments[1:3])
    return builder.bitcast(first, _FLOATS.as_pointer())


@intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """``matrix[row, column : column + LANES]`` of a matrix whose rows are contiguous. Nothing is checked."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, arguments), align=4)

    return VECTOR(matrix, types.intp, types.intp), generate


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    """The reverse of ``load``."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _pointer(context, builder, signature, arguments), align=4)

    return types.void(matrix, types.intp, types.intp, vector), generate


@intrinsic
def repeat(_: Any, value: Any) -> Any:
    """A vector with ``value`` in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_FLOATS(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return VECTOR(types.float32), generate


@intrinsic
def multiply_add(_: Any, first: Any, second: Any, addend: Any) -> Any:
    """first·second + addend, lane by lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fadd(builder.fmul(*arguments[:2], flags=["contract"]), arguments[2], flags=["contract"])

    return VECTOR(first, second, addend), generate


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _FLOATS])
        reduce = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.v{LANES}f32")
        return builder.call(reduce, [ir.FloatType()(-0.0), arguments[0]], fastmath=["reassoc"])

    return types.float32(vector), generate
