"""Kernels over vectors of 16 floats, which LLVM maps to the processor's widest instructions.

A kernel's Python body runs once, on symbolic values that emit LLVM instructions. So `for` over
`count` is a loop of the kernel, and any other `for` is unrolled. A symbolic value cannot be
compared, and none may outlive the `count` that made it: use `summed` for a running total.

Nothing is checked against an array's bounds, and no sum is reordered or fused, so that every
processor gives the same bits.
"""

import ctypes
import threading
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any, ClassVar

import llvmlite.binding as llvm
import numpy as np
from llvmlite import ir

from . import CompileError

LANES = 16

_INDEX, _LANE = ir.IntType(64), ir.IntType(32)

_compiling = threading.Lock()


class _Traced:
    def __init__(self, code: ir.IRBuilder, value: Any) -> None:
        self.code, self.value = code, value

    def __bool__(self) -> bool:
        raise TypeError("a kernel cannot branch on a value, or compare it")

    def __eq__(self, other: object) -> bool:
        return bool(self)

    def _of(self, other: Any) -> Any:
        return other.value if isinstance(other, _Traced) else self.value.type(other)

    def _apply(self, instruction: str, other: Any) -> Any:
        return type(self)(self.code, getattr(self.code, instruction)(self.value, self._of(other)))


class Index(_Traced):
    """A whole number."""

    def __add__(self, other: "Index | int") -> "Index":
        return self._apply("add", other)

    def __sub__(self, other: "Index | int") -> "Index":
        return self._apply("sub", other)

    def __mul__(self, other: "Index | int") -> "Index":
        return self._apply("mul", other)

    def __floordiv__(self, other: "Index | int") -> "Index":
        return self._apply("udiv", other)

    def at_most(self, other: "Index") -> "Index":
        is_less = self.code.icmp_signed("<", self.value, other.value)
        return Index(self.code, self.code.select(is_less, self.value, other.value))


class Vector(_Traced):
    """`LANES` floats. A plain number stands for that many copies of itself."""

    def __add__(self, other: "Vector | float") -> "Vector":
        return self._apply("fadd", other)

    def __sub__(self, other: "Vector | float") -> "Vector":
        return self._apply("fsub", other)

    def __mul__(self, other: "Vector | float") -> "Vector":
        return self._apply("fmul", other)

    def __truediv__(self, other: "Vector") -> "Vector":
        return self._apply("fdiv", other)

    def __abs__(self) -> "Vector":
        return self._intrinsic("fabs")

    def at_least(self, other: "Vector") -> "Vector":
        is_more = self.code.fcmp_ordered(">", self.value, other.value)
        return Vector(self.code, self.code.select(is_more, self.value, other.value))

    def sqrt(self) -> "Vector":
        return self._intrinsic("sqrt")

    def shuffled(self, other: "Vector", lanes: list[int]) -> "Vector":
        """These lanes of the two vectors laid end to end."""
        mask = ir.VectorType(_LANE, LANES)(lanes)
        return Vector(self.code, self.code.shuffle_vector(self.value, other.value, mask))

    def _intrinsic(self, name: str) -> "Vector":
        module, kind = self.code.module, self.value.type
        name = f"llvm.{name}.v{LANES}{kind.element.intrinsic_name}"
        if name not in module.globals:
            ir.Function(module, ir.FunctionType(kind, [kind]), name)
        return Vector(self.code, self.code.call(module.globals[name], [self.value]))


class _Array(_Traced):
    dtype: ClassVar[type]
    element: ClassVar[ir.Type]

    def _address(self, place: Index | int) -> Any:
        index = _INDEX(place) if isinstance(place, int) else place.value
        return self.code.gep(self.value, [index], source_etype=self.element)


class Indices(_Array):
    """A flat int64 array."""

    dtype, element = np.int64, _INDEX

    def __getitem__(self, place: Index | int) -> Index:
        return Index(self.code, self.code.load(self._address(place), typ=self.element))


class Floats(_Array):
    """A flat float32 array. An item is the vector that starts at that place."""

    dtype: ClassVar[type] = np.float32
    element = ir.FloatType()

    def __getitem__(self, place: Index | int) -> Vector:
        return Vector(self.code, self.code.load(self._address(place), align=4, typ=self._vector))

    def __setitem__(self, place: Index | int, vector: Vector | float) -> None:
        value = vector.value if isinstance(vector, Vector) else self._vector(vector)
        self.code.store(value, self._address(place), align=4)

    def repeated(self, place: Index | int) -> Vector:
        """One float, in every lane."""
        value = self.code.load(self._address(place), typ=self.element)
        one = self.code.insert_element(self._vector(None), value, _LANE(0))
        return Vector(self.code, one).shuffled(Vector(self.code, one), [0] * LANES)

    @property
    def _vector(self) -> ir.VectorType:
        return ir.VectorType(self.element, LANES)


class Doubles(Floats):
    """The same in float64."""

    dtype, element = np.float64, ir.DoubleType()


def count(start: Index | int, stop: Index, step: Index | int = 1) -> Iterator[Index]:
    """A loop of the kernel, as over `range`."""
    code, before = stop.code, stop.code.block
    test, body, after = (code.append_basic_block() for _ in range(3))
    code.branch(test)
    code.position_at_end(test)
    counter = Index(code, code.phi(_INDEX))
    counter.value.add_incoming(counter._of(start), before)
    code.cbranch(code.icmp_signed("<", counter.value, stop.value), body, after)
    code.position_at_end(body)
    yield counter
    counter.value.add_incoming((counter + step).value, code.block)
    code.branch(test)
    code.position_at_end(after)


def summed(stop: Index, term: Callable[[Index], Vector]) -> Vector:
    """The sum of a float32 term over `count(0, stop)`, kept in a register."""
    code, before, kind = stop.code, stop.code.block, ir.VectorType(Floats.element, LANES)
    for step in count(0, stop):
        with code.goto_block(step.value.parent):
            code.position_after(step.value)
            total = Vector(code, code.phi(kind))
        total.value.add_incoming(kind(None), before)
        total.value.add_incoming((total + term(step)).value, code.block)
    return total


def kernel(body: Callable[..., None]) -> Callable[..., None]:
    """Compile on first call. Parameters are annotated as `Index`, or as one of the arrays."""
    kinds = [kind for name, kind in body.__annotations__.items() if name != "return"]
    built: list[Any] = []

    @wraps(body)
    def run(*arguments: Any) -> None:
        with _compiling:
            if not built:
                try:
                    built.extend(_compile(body, kinds))
                except Exception as error:
                    raise CompileError(f"{type(error).__name__}: {error}") from error
        built[0](*(_raw(each, kind) for each, kind in zip(arguments, kinds, strict=True)))

    return run


def _raw(argument: Any, kind: Any) -> int:
    if kind is Index:
        return argument
    if argument.dtype != kind.dtype or not argument.flags.c_contiguous:
        raise TypeError(f"a kernel needs contiguous {kind.__name__}, not {argument.dtype}")
    return argument.ctypes.data


def _compile(body: Callable[..., None], kinds: list[Any]) -> tuple[Any, Any]:
    """The function, and the engine that owns its code."""
    module = ir.Module()
    types = [_INDEX if kind is Index else ir.PointerType() for kind in kinds]
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), types), "kernel")
    code = ir.IRBuilder(function.append_basic_block())
    body(*(kind(code, value) for kind, value in zip(kinds, function.args, strict=True)))
    code.ret_void()

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
        llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten(), opt=1, jit=True
    )
    # A context of its own, since numba may be compiling in another thread.
    parsed = llvm.parse_assembly(str(module), llvm.create_context())
    parsed.verify()  # or a faulty kernel would abort the process
    engine = llvm.create_mcjit_compiler(parsed, machine)
    engine.finalize_object()
    parameters = [ctypes.c_int64 if kind is Index else ctypes.c_void_p for kind in kinds]
    return ctypes.CFUNCTYPE(None, *parameters)(engine.get_function_address("kernel")), engine
