"""Arithmetic, memory and loops as Python expressions that write LLVM code.

No fast-math flag is ever set, so LLVM may not reorder a sum: the order written is the order run.
A vector may be wider than a register. LLVM then splits it, which interleaves independent work.
"""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from llvmlite import ir

INTEGER, DOUBLE, POINTER = ir.IntType(64), ir.DoubleType(), ir.PointerType()


class Value:
    """A 64-bit integer, a double or a vector of doubles in the code being written."""

    def __init__(self, builder: ir.IRBuilder, raw: ir.Value) -> None:
        self.builder, self.raw = builder, raw

    def like(self, other: "Value | float") -> "Value":
        """Return `other`, with a Python number turned into a constant of this value's type."""
        return other if isinstance(other, Value) else self._new(_constant(self.raw.type, other))

    def _new(self, raw: ir.Value) -> "Value":
        return Value(self.builder, raw)

    def _arithmetic(self, name: str, other: "Value | float") -> "Value":
        write = getattr(self.builder, name if self.raw.type == INTEGER else f"f{name}")
        return self._new(write(self.raw, self.like(other).raw))

    def _compare(self, relation: str, other: "Value | float") -> "Value":
        integer = self.raw.type == INTEGER
        write = self.builder.icmp_signed if integer else self.builder.fcmp_ordered
        return self._new(write(relation, self.raw, self.like(other).raw))

    def _intrinsic(self, name: str, *others: "Value | float") -> "Value":
        kind, module = self.raw.type, self.builder.module
        name = f"llvm.{name}.v{kind.count}f64"
        signature = ir.FunctionType(kind, [kind] * (1 + len(others)))
        function = module.globals.get(name) or ir.Function(module, signature, name)
        return self._new(self.builder.call(function, [self.like(v).raw for v in (self, *others)]))

    def __add__(self, other: "Value | float") -> "Value":
        return self._arithmetic("add", other)

    def __sub__(self, other: "Value | float") -> "Value":
        return self._arithmetic("sub", other)

    def __rsub__(self, other: float) -> "Value":
        return self.like(other) - self

    def __mul__(self, other: "Value | float") -> "Value":
        return self._arithmetic("mul", other)

    def __truediv__(self, other: "Value") -> "Value":
        return self._arithmetic("div", other)

    def __floordiv__(self, other: "Value | int") -> "Value":
        return self._new(self.builder.udiv(self.raw, self.like(other).raw))

    def __mod__(self, other: "Value | int") -> "Value":
        return self._new(self.builder.urem(self.raw, self.like(other).raw))

    def __neg__(self) -> "Value":
        return self._new(self.builder.fneg(self.raw))

    def __abs__(self) -> "Value":
        return self._intrinsic("fabs")

    def __lt__(self, other: "Value | float") -> "Value":
        return self._compare("<", other)

    def __le__(self, other: "Value | float") -> "Value":
        return self._compare("<=", other)

    def __gt__(self, other: "Value | float") -> "Value":
        return self._compare(">", other)

    def __bool__(self) -> bool:
        raise TypeError("A Value is not known until the code runs: use `when` or `choose`.")

    def times_plus(self, factor: "Value | float", term: "Value | float") -> "Value":
        """Return self·factor + term, in one instruction where the processor has it."""
        return self._intrinsic("fmuladd", factor, term)

    def sqrt(self) -> "Value":
        return self._intrinsic("sqrt")

    def at_most(self, limit: "Value | float") -> "Value":
        """Return the smaller of the two. NaN stays NaN, so that an overflow is not hidden."""
        return (self > limit).choose(self.like(limit), self)

    def at_least(self, limit: float) -> "Value":
        return (self < limit).choose(self.like(limit), self)

    def choose(self, if_true: "Value", if_false: "Value | float") -> "Value":
        return self._new(self.builder.select(self.raw, if_true.raw, if_true.like(if_false).raw))

    def low_bits_as_exponent(self) -> "Value":
        """Shift the bits of each double up by 52."""
        integers = ir.VectorType(INTEGER, self.raw.type.count)
        bits = self.builder.shl(self.builder.bitcast(self.raw, integers), _constant(integers, 52))
        return self._new(self.builder.bitcast(bits, self.raw.type))

    def _shuffle(self, lanes: Sequence[int]) -> "Value":
        mask = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), list(lanes))
        return self._new(self.builder.shuffle_vector(self.raw, self.raw, mask))

    def spread(self, lanes: int) -> "Value":
        """Return a vector with this double in every lane."""
        empty = ir.Constant(ir.VectorType(DOUBLE, 1), ir.Undefined)
        single = self._new(self.builder.insert_element(empty, self.raw, INTEGER(0)))
        return single._shuffle([0] * lanes)

    def halves(self) -> tuple["Value", "Value"]:
        lanes = range(self.raw.type.count)
        return self._shuffle(lanes[: len(lanes) // 2]), self._shuffle(lanes[len(lanes) // 2 :])

    def middle_quarters_swapped(self) -> "Value":
        size = self.raw.type.count // 4
        return self._shuffle([quarter * size + i for quarter in (0, 2, 1, 3) for i in range(size)])

    def folded(self, lanes: int) -> "Value":
        """Add the two halves of the vector until `lanes` are left."""
        if self.raw.type.count == lanes:
            return self
        low, high = self.halves()
        return (low + high).folded(lanes)

    def total(self) -> "Value":
        return self._new(self.builder.extract_element(self.folded(1).raw, INTEGER(0)))


class Pointer:
    """An address in an array of 8-byte entries. `p + i` moves it and `p[i]` is one entry."""

    def __init__(self, builder: ir.IRBuilder, raw: ir.Value, entry: ir.Type = DOUBLE) -> None:
        self.builder, self.raw, self.entry = builder, raw, entry

    def __add__(self, offset: Value | int) -> "Pointer":
        index = offset.raw if isinstance(offset, Value) else INTEGER(offset)
        moved = self.builder.gep(self.raw, [index], inbounds=True, source_etype=self.entry)
        return Pointer(self.builder, moved, self.entry)

    def __getitem__(self, offset: Value | int) -> Value:
        return Value(self.builder, self.builder.load((self + offset).raw, typ=self.entry))

    def __setitem__(self, offset: Value | int, value: Value) -> None:
        """Store one entry, or a vector that starts there."""
        self.builder.store(value.raw, (self + offset).raw, align=8)

    def prefetch(self, offset: Value) -> None:
        """Start to bring an entry into the cache. It may lie outside the array."""
        word, module = ir.IntType(32), self.builder.module
        signature = ir.FunctionType(ir.VoidType(), [POINTER, word, word, word])
        name = "llvm.prefetch.p0"
        function = module.globals.get(name) or ir.Function(module, signature, name)
        address = self.builder.gep(self.raw, [offset.raw], source_etype=self.entry)
        self.builder.call(function, [address, word(0), word(3), word(1)])  # read, keep, data

    def vector(self, offset: Value | int, lanes: int) -> Value:
        kind = ir.VectorType(DOUBLE, lanes)
        return Value(self.builder, self.builder.load((self + offset).raw, typ=kind, align=8))


class Variable:
    """A value that changes in a loop. LLVM moves it from the stack into registers."""

    def __init__(self, initial: Value) -> None:
        self.builder = initial.builder
        with self.builder.goto_entry_block():
            self.slot = self.builder.alloca(initial.raw.type)
        self.value = initial

    @property
    def value(self) -> Value:
        return Value(self.builder, self.builder.load(self.slot))

    @value.setter
    def value(self, new: Value) -> None:
        self.builder.store(new.raw, self.slot)


class _Splat(ir.Value):
    """A constant vector written as one number. llvmlite's own spells out every lane, slowly."""

    def __init__(self, kind: ir.VectorType, number: float) -> None:
        self.type, self.text = kind, f"splat ({_constant(kind.element, number)})"

    def get_reference(self) -> str:
        return self.text


def _constant(kind: Any, number: float) -> ir.Value:
    if isinstance(kind, ir.VectorType):
        return _Splat(kind, number)
    return ir.Constant(kind, number if kind == INTEGER else float(number))


def zeros(builder: ir.IRBuilder, lanes: int) -> Value:
    return Value(builder, _constant(ir.VectorType(DOUBLE, lanes), 0))


def when(condition: Value) -> AbstractContextManager[Any]:
    """Run the body only if `condition` holds."""
    return condition.builder.if_then(condition.raw)


@contextmanager
def loop(start: Value | int, stop: Value, step: int = 1) -> Iterator[Value]:
    """Run the body for each index in range(start, stop, step)."""
    builder = stop.builder
    index = Variable(stop.like(start))
    test, body, done = (builder.append_basic_block() for _ in range(3))
    builder.branch(test)
    builder.position_at_end(test)
    current = index.value
    builder.cbranch((current < stop).raw, body, done)
    builder.position_at_end(body)
    yield current
    index.value = current + step
    builder.branch(test)
    builder.position_at_end(done)
