"""The descent itself, as one function that every thread runs.

Units are stored in *panels*: a few registers' worth of positive units beside their negative twins,
with one row for each feature. Panels form *groups*, and each thread owns some groups. A *round*
takes one block of samples through the network:

1. Forward. Each thread finds σ′ for its units, and each of its groups' share of f.
2. The threads meet. Each adds up the shares, in the order of the groups, and finds ∇f L.
3. Backward. Each adds the block's part to the gradient of its units, while σ′ is still in the
   cache. After the last block it takes the step.

Blocks and groups depend on the problem alone, so every sum has one order whoever computes it.
"""

from dataclasses import dataclass

from llvmlite import ir

from marginbook.descent._engine import functions
from marginbook.descent._engine.vectors import (
    DOUBLE,
    INTEGER,
    POINTER,
    Pointer,
    Value,
    Variable,
    loop,
    when,
    zeros,
)

# Register tiles: samples in a forward tile, and the most features in a backward one.
SAMPLE_TILE, FEATURE_TILE = 4, 6
# Doubles in a cache line, and in the widest register.
LINE = 8
# How often a thread looks for the others before it starts to offer its core to other work.
_SPINS = 20_000


@dataclass(frozen=True)
class Arguments:
    """The function's arguments, in order. Samples and units are padded with zeros."""

    X: Pointer  # (samples, features)
    y: Pointer
    weights: Pointer
    theta: Pointer  # (panels, features, panel width), as are the next two
    start: Pointer
    gradient: Pointer  # zero between steps
    output_weights: Pointer  # (panels, panel width): −aᵣ·m^(−β) over the total weight
    slopes: Pointer  # (panels, block, panel width): σ′
    shares: Pointer  # (2, groups, block); two, as a thread may be a round ahead of another
    history: Pointer  # (3, columns): loss, L1 norm and error
    norms: Pointer  # (groups, most_steps, 3): each group's part of the norms, for this call
    scalars: Pointer  # m^(−β) and η
    tiles: Pointer  # integers: how many backward tiles have 1, 2, … features
    signals: Pointer  # integers: the arrivals at meetings in this call, and a request to stop
    sums: Pointer  # (block, lanes), for this thread alone, as are the next two
    residuals: Pointer  # (block,): −wᵢ·∇f L(xᵢ)
    pulls: Pointer  # (block, features): each residual times its sample
    give_way: Value  # the address of the system's function to yield the core
    samples: Value
    features: Value
    block: Value
    blocks: Value
    panels: Value
    groups: Value
    columns: Value
    most_steps: Value
    threads: Value
    first_group: Value
    end_group: Value
    first_round: Value
    end_round: Value


def write(activation: str, lanes: int, width: int) -> str:
    """Return LLVM code for `descend`, for registers of `lanes` doubles and panels of `width`."""
    module = ir.Module()
    kinds = Arguments.__annotations__
    types = [POINTER if kind is Pointer else INTEGER for kind in kinds.values()]
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), types), "descend")
    function.attributes.add("nounwind")
    builder = ir.IRBuilder(function.append_basic_block())
    body = function.append_basic_block()
    builder.branch(body)  # the entry block is kept for variables
    builder.position_at_end(body)
    values = [
        Pointer(builder, raw, INTEGER if name in ("tiles", "signals") else DOUBLE)
        if kind is Pointer
        else Value(builder, raw)
        for (name, kind), raw in zip(kinds.items(), function.args, strict=True)
    ]
    _Writer(builder, Arguments(*values), activation, lanes, width).rounds()  # type: ignore[arg-type]
    builder.ret_void()
    return str(module)


@dataclass(frozen=True)
class _Writer:
    builder: ir.IRBuilder
    given: Arguments
    activation: str
    lanes: int
    width: int

    def rounds(self) -> None:
        a = self.given
        first_step = a.first_round // a.blocks
        with loop(a.first_round, a.end_round) as round_:
            step, first = round_ // a.blocks, round_ % a.blocks * a.block
            rows = (a.samples - first).at_most(a.block)
            X = a.X + first * a.features
            shares = a.shares + round_ % 2 * a.groups * a.block
            with loop(a.first_group, a.end_group) as group:
                self.forward(group, X, rows, shares + group * a.block)
            with when(a.threads > 1):
                self.meet((round_ - a.first_round + 1) * a.threads)
            self.residuals(shares, first, rows, step)
            self.pulls(X, rows)
            with loop(a.first_group, a.end_group) as group:
                norms = a.norms + (group * a.most_steps + step - first_step) * 3
                self.backward(group, rows, a.samples <= first + rows, norms)

    def panels_of(self, group: Value) -> tuple[Value, Value]:
        a = self.given
        return group * a.panels // a.groups, (group + 1) * a.panels // a.groups

    def forward(self, group: Value, X: Pointer, rows: Value, shares: Pointer) -> None:
        a, lanes, width = self.given, self.lanes, self.width
        with loop(*self.panels_of(group)) as panel:
            theta = a.theta + panel * a.features * width
            slopes = a.slopes + panel * a.block * width
            with loop(0, rows, SAMPLE_TILE) as i:
                tile = [Variable(zeros(self.builder, width)) for _ in range(SAMPLE_TILE)]
                with loop(0, a.features) as k:
                    units = theta.vector(k * width, width)
                    for j, z in enumerate(tile):
                        x = X[(i + j) * a.features + k].spread(width)
                        z.value = units.times_plus(x, z.value)
                for j, z in enumerate(tile):
                    slopes[(i + j) * width] = z.value
            with loop(0, rows, 2) as i:
                for line in range(0, 2 * width, LINE):  # memory is idle here: fetch the next panel
                    slopes.prefetch((a.block + i) * width + line)
                    theta.prefetch((a.features + i) * width + line)
                self.activate(slopes + i * width, a.sums + i * lanes)
        with loop(0, rows) as i:
            shares[i] = a.sums.vector(i * lanes, lanes).total()
            a.sums[i * lanes] = zeros(self.builder, lanes)

    def activate(self, entries: Pointer, sums: Pointer) -> None:
        """Replace two samples' pre-activations by σ′, and add the units' outputs to their sums.

        One sample alone would leave the processor waiting on a long chain of dependent operations.
        """
        z = entries.vector(0, 2 * self.width).middle_quarters_swapped()  # + − + − to + + − −
        differences, slopes = functions.ACTIVATIONS[self.activation](z)
        entries[0] = slopes.middle_quarters_swapped()
        for offset, difference in zip((0, self.lanes), differences.halves(), strict=True):
            sums[offset] = sums.vector(offset, self.lanes) + difference.folded(self.lanes)

    def meet(self, arrivals: Value) -> None:
        """Wait until every thread has arrived, or return if asked to stop."""
        builder, signals = self.builder, self.given.signals

        def read(index: int) -> Value:
            raw = builder.load_atomic((signals + index).raw, "acquire", 8, typ=INTEGER)
            return Value(builder, raw)

        builder.atomic_rmw("add", signals.raw, INTEGER(1), "acq_rel")
        met = builder.append_basic_block()
        with loop(0, arrivals.like(2**62)) as spins:
            with when(arrivals <= read(0)):
                builder.branch(met)
            with when(spins > _SPINS):
                with when(read(1) > 0):
                    builder.ret_void()
                kind = ir.FunctionType(ir.IntType(32), []).as_pointer()
                builder.call(builder.inttoptr(self.given.give_way.raw, kind), [])
        builder.branch(met)
        builder.position_at_end(met)

    def residuals(self, shares: Pointer, first: Value, rows: Value, step: Value) -> None:
        a, lanes = self.given, self.lanes
        records = [Variable(zeros(self.builder, lanes)) for _ in range(3)]
        with loop(0, rows, lanes) as i:
            f = Variable(zeros(self.builder, lanes))
            with loop(0, a.groups) as group:
                f.value += shares.vector(group * a.block + i, lanes)
            y, weight = a.y.vector(first + i, lanes), a.weights.vector(first + i, lanes)
            margin = y * f.value * a.scalars[0].spread(lanes)
            loss, doubt = functions.logistic_loss(margin)
            a.residuals[i] = weight * y * doubt
            wrong = (margin <= 0).choose(margin.like(1), 0)
            for record, term in zip(records, (loss, doubt, wrong), strict=True):
                record.value = weight.times_plus(term, record.value)
        with when(a.first_group < 1):
            for row, record in enumerate(records):
                a.history[a.columns * row + step] += record.value.total()

    def pulls(self, X: Pointer, rows: Value) -> None:
        # The last vector of a row runs over into the next row, which then overwrites it.
        a, lanes = self.given, self.lanes
        with loop(0, rows) as i:
            residual = a.residuals[i].spread(lanes)
            with loop(i * a.features, (i + 1) * a.features, lanes) as entry:
                a.pulls[entry] = X.vector(entry, lanes) * residual

    def backward(self, group: Value, rows: Value, last_block: Value, norms: Pointer) -> None:
        a = self.given
        totals = [Variable(zeros(self.builder, self.lanes)) for _ in range(3)]
        with loop(*self.panels_of(group)) as panel:
            feature = Variable(panel.like(0))
            for size in range(1, FEATURE_TILE + 1):
                with loop(0, a.tiles[size - 1]):
                    self.gradient_tile(panel, feature.value, size, rows)
                    feature.value += size
            with when(last_block):
                for total, term in zip(totals, self.take_step(panel), strict=True):
                    total.value += term.folded(self.lanes)
        with when(last_block):
            for index, total in enumerate(totals):
                norms[index] = total.value.total()

    def gradient_tile(self, panel: Value, feature: Value, size: int, rows: Value) -> None:
        a, width = self.given, self.width
        gradient = a.gradient + (panel * a.features + feature) * width
        slopes = a.slopes + panel * a.block * width
        tile = [Variable(gradient.vector(k * width, width)) for k in range(size)]
        with loop(0, rows) as i:
            gradient.prefetch(i * LINE + size * width)  # the next tile
            slopes.prefetch((a.block + i) * width)  # the next panel
            slope, pulls = slopes.vector(i * width, width), a.pulls + (i * a.features + feature)
            for k, total in enumerate(tile):
                total.value = slope.times_plus(pulls[k].spread(width), total.value)
        for k, total in enumerate(tile):
            gradient[k * width] = total.value

    def take_step(self, panel: Value) -> tuple[Value, Value, Value]:
        """Move a panel; return each unit's ‖∇L‖², and ‖θ − θ⁽⁰⁾‖² and its root before the move."""
        a, width = self.given, self.width
        zero = zeros(self.builder, width)
        steepness, distance = Variable(zero), Variable(zero)
        output_weights = a.output_weights.vector(panel * width, width)
        step_size = a.scalars[1].spread(width)
        with loop(panel * a.features, (panel + 1) * a.features) as row:
            gradient = a.gradient.vector(row * width, width) * output_weights
            theta = a.theta.vector(row * width, width)
            moved = theta - a.start.vector(row * width, width)
            steepness.value = gradient.times_plus(gradient, steepness.value)
            distance.value = moved.times_plus(moved, distance.value)
            a.theta[row * width] = theta - step_size * gradient
            a.gradient[row * width] = zero
        return steepness.value, distance.value, distance.value.sqrt()
