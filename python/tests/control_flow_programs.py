"""Random programs of nested loops and branches on tensors, each with its meaning in NumPy."""

import numpy as np

SIDE = 8
TENSOR = f"tensor<{SIDE}x{SIDE}xi8>"
NUMBERS = 4
ELEMENTWISE = {"addi": np.add, "subi": np.subtract, "muli": np.multiply, "maxsi": np.maximum}


def types(values):
    return ", ".join([TENSOR] * len(values))


class Block:
    """Operations as text, and as steps that update a dictionary of the values by name."""

    def __init__(self, random, tensors, indices, depth=0, names=None):
        self.random, self.depth = random, depth
        self.tensors, self.indices = list(tensors), list(indices)
        self.names = names or iter(range(1 << 30))
        self.lines, self.steps = [], []

    def run(self, values):
        for step in self.steps:
            step(values)

    def name(self):
        return f"%v{next(self.names)}"

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def some_tensors(self, count):
        return [self.pick(self.tensors) for _ in range(count)]

    def add(self, text, meaning):
        name = self.name()
        self.lines.append(f"{name} = {text}")
        self.steps.append(lambda values: values.update({name: meaning(values)}))
        return name

    def constant(self, value):
        return self.add(f"arith.constant {value} : index", lambda _: value)

    def below(self, bound):
        """An index under `bound` that is known only at run time."""
        index, limit = self.pick(self.indices), self.constant(bound)
        return self.add(f"arith.remui {index}, {limit} : index", lambda v: v[index] % bound)

    def condition(self):
        bit, zero = self.below(2), self.constant(0)
        return self.add(f"arith.cmpi eq, {bit}, {zero} : index", lambda v: v[bit] == 0)

    def fill(self, count):
        kinds = [self.elementwise, self.transpose, self.move_slice, self.product, self.select]
        kinds += [self.loop, self.branch, self.while_loop] * 2 if self.depth < 3 else []
        for _ in range(count):
            self.tensors += self.pick(kinds)()

    def elementwise(self):
        op, (a, b) = self.pick(list(ELEMENTWISE)), self.some_tensors(2)
        return [self.add(f"arith.{op} {a}, {b} : {TENSOR}", lambda v: ELEMENTWISE[op](v[a], v[b]))]

    def transpose(self):
        a, init = self.some_tensors(2)
        text = f"linalg.transpose ins({a} : {TENSOR}) outs({init} : {TENSOR}) permutation = [1, 0]"
        return [self.add(text, lambda v: v[a].T)]

    def select(self):
        flag, (a, b) = self.condition(), self.some_tensors(2)
        text = f"arith.select {flag}, {a}, {b} : {TENSOR}"
        return [self.add(text, lambda v: v[a] if v[flag] else v[b])]

    def window(self, sizes):
        """Returns a slice's text, and what gives its NumPy index."""
        starts, strides = [], []
        for size in sizes:
            stride = self.constant(1)
            reach = size
            if 2 * size <= SIDE and self.random.random() < 0.4:
                one, more, reach = stride, self.below(2), 2 * size - 1
                stride = self.add(f"arith.addi {one}, {more} : index", lambda v, m=more: v[m] + 1)
            is_fixed = self.random.random() < 0.3
            starts.append(self.constant(SIDE - reach) if is_fixed else self.below(SIDE - reach + 1))
            strides.append(stride)

        def index(v):
            axes = zip(starts, sizes, strides, strict=True)
            return tuple(slice(v[a], v[a] + (n - 1) * v[s] + 1, v[s]) for a, n, s in axes)

        return f"[{', '.join(starts)}] {list(sizes)} [{', '.join(strides)}]", index

    def extract(self, rows, columns):
        source, (text, index) = self.pick(self.tensors), self.window((rows, columns))
        text = f"tensor.extract_slice {source}{text} : {TENSOR} to tensor<{rows}x{columns}xi8>"
        return self.add(text, lambda v: v[source][index(v)])

    def insert(self, part, rows, columns):
        whole, (text, index) = self.pick(self.tensors), self.window((rows, columns))

        def meaning(v):
            result = v[whole].copy()
            result[index(v)] = v[part]
            return result

        kinds = f"tensor<{rows}x{columns}xi8> into {TENSOR}"
        return self.add(f"tensor.insert_slice {part} into {whole}{text} : {kinds}", meaning)

    def sizes(self, count):
        return [self.pick([1, 2, 3, 4, 4, SIDE, SIDE]) for _ in range(count)]

    def move_slice(self):
        sizes = self.sizes(2)
        return [self.insert(self.extract(*sizes), *sizes)]

    def product(self):
        m, k, n = self.sizes(3)
        a, b, sums = self.extract(m, k), self.extract(k, n), f"tensor<{m}x{n}xi32>"
        zero = self.add(f"arith.constant dense<0> : {sums}", lambda _: 0)
        wide = self.add(
            f"linalg.matmul ins({a}, {b} : tensor<{m}x{k}xi8>, tensor<{k}x{n}xi8>) "
            f"outs({zero} : {sums}) -> {sums}",
            lambda v: v[a].astype(np.int32) @ v[b].astype(np.int32),
        )
        text = f"arith.trunci {wide} : {sums} to tensor<{m}x{n}xi8>"
        return [self.insert(self.add(text, lambda v: v[wide].astype(np.int8)), m, n)]

    def nested(self, count, tensors=(), indices=()):
        """Returns a block and what it yields, which can be values from outside it."""
        inner = Block(
            self.random,
            self.tensors + 2 * list(tensors),
            self.indices + list(indices),
            self.depth + 1,
            self.names,
        )
        inner.fill(self.random.integers(0, 4))
        fresh = inner.tensors[len(self.tensors) :] or inner.tensors
        return inner, [self.pick(self.pick([fresh, fresh, inner.tensors])) for _ in range(count)]

    def results(self):
        return [self.name() for _ in range(self.random.integers(1, 4))]

    def branch(self):
        flag, results = self.condition(), self.results()
        sides = [self.nested(len(results)) for _ in range(2)]
        self.lines.append(f"{', '.join(results)} = scf.if {flag} -> ({types(results)}) {{")
        for (inner, yielded), end in zip(sides, ("} else {", "}"), strict=True):
            self.lines += [*inner.lines, f"scf.yield {', '.join(yielded)} : {types(results)}", end]

        def step(v):
            inner, yielded = sides[0 if v[flag] else 1]
            inner.run(v)
            v.update(zip(results, [v[each] for each in yielded], strict=True))

        self.steps.append(step)
        return results

    def repeat(self, write):
        """A loop whose text `write` gives."""
        count = self.below(4) if self.random.random() < 0.5 else self.constant(self.pick([1, 2, 3]))
        results, turn = self.results(), self.name()
        firsts, carried = self.some_tensors(len(results)), [self.name() for _ in results]
        inner, yielded = self.nested(len(results), carried, [turn])
        self.lines += write(results, turn, count, firsts, carried, inner.lines, yielded)

        def step(v):
            current = [v[each] for each in firsts]
            for trip in range(v[count]):
                v[turn] = trip
                v.update(zip(carried, current, strict=True))
                inner.run(v)
                current = [v[each] for each in yielded]
            v.update(zip(results, current, strict=True))

        self.steps.append(step)
        return results

    def loop(self):
        zero, one = self.constant(0), self.constant(1)

        def write(results, turn, count, firsts, carried, body, yielded):
            pairs = ", ".join(map(" = ".join, zip(carried, firsts, strict=True)))
            return [
                f"{', '.join(results)} = scf.for {turn} = {zero} to {count} step {one} "
                f"iter_args({pairs}) -> ({types(results)}) {{",
                *body,
                f"scf.yield {', '.join(yielded)} : {types(results)} }}",
            ]

        return self.repeat(write)

    def while_loop(self):
        zero, one = self.constant(0), self.constant(1)

        def write(results, turn, count, firsts, carried, body, yielded):
            kinds, given = f"index, {types(results)}", [self.name() for _ in range(len(firsts) + 1)]
            pairs = ", ".join(map(" = ".join, zip(given, [zero, *firsts], strict=True)))
            more, following = self.name(), self.name()
            return [
                f"{self.name()}, {', '.join(results)} = "
                f"scf.while ({pairs}) : ({kinds}) -> ({kinds}) {{",
                f"{more} = arith.cmpi ult, {given[0]}, {count} : index",
                f"scf.condition({more}) {', '.join(given)} : {kinds}",
                f"}} do {{ ^body({turn}: index, {', '.join(f'{c}: {TENSOR}' for c in carried)}):",
                *body,
                f"{following} = arith.addi {turn}, {one} : index",
                f"scf.yield {following}, {', '.join(yielded)} : {kinds} }}",
            ]

        return self.repeat(write)


def generate(seed):
    """Returns a program's text, and a few pairs of inputs and the outputs that they give."""
    random = np.random.default_rng(seed)
    arguments = ["%a", "%b", "%c"]
    block = Block(random, arguments, [])
    for position in range(NUMBERS):
        at = block.constant(position)
        text = f"tensor.extract %numbers[{at}] : tensor<{NUMBERS}xi32>"
        number = block.add(text, lambda v, p=position: int(v["%numbers"][p]))
        text = f"arith.index_castui {number} : i32 to index"
        block.indices.append(block.add(text, lambda v, n=number: v[n]))
    block.fill(random.integers(2, 6))
    outputs = [block.tensors[-1], *block.some_tensors(random.integers(0, 3))]
    text = "\n".join(
        [
            f"func.func @main({''.join(f'{each}: {TENSOR}, ' for each in arguments)}"
            f"%numbers: tensor<{NUMBERS}xi32>) -> ({types(outputs)}) {{",
            *block.lines,
            f"return {', '.join(outputs)} : {types(outputs)} }}",
        ]
    )
    samples = []
    for _ in range(4):
        values = {each: random.integers(-128, 128, (SIDE, SIDE), np.int8) for each in arguments}
        values["%numbers"] = random.integers(0, 1000, NUMBERS, np.int32)
        inputs = list(values.values())
        block.run(values)
        samples.append((inputs, [values[each] for each in outputs]))
    return text, samples
