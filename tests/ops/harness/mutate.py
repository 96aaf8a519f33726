"""Seeded damage to an op's inputs, attributes and outputs."""

from dataclasses import replace

import numpy as np

from tests.ops.case import Lod, Rows, TensorArray, data_of, with_data

INTEGERS = [0, 1, -1, 2, -2, 3, 5, 9, 10, -10, 100, 2**15, 2**31 - 1, -(2**31), 2**32, 2**62, 2**63 - 1, -(2**63)]
REALS = [0.0, -1.0, 0.5, 1e-30, 1e9, 3e38, -3e38, float("inf"), float("-inf"), float("nan")]
DTYPES = ["bool", "uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64", "complex64"]


def resized(rng, array):
    shape = list(array.shape)
    axis = rng.randrange(len(shape)) if shape else 0
    choice = rng.randrange(7)
    if choice == 0:
        shape.insert(rng.randint(0, len(shape)), rng.choice([1, 2]))
    elif choice == 1:
        del shape[axis : axis + 1]
    elif choice == 2:
        shape = rng.choice([[], [1], [0], [array.size], [1] * 9])
    else:
        old = shape[axis] if shape else 1
        shape[axis : axis + 1] = [rng.choice([0, 0, 1, old + 1, max(old - 1, 0), 2 * old + 3])]
    return np.resize(array, shape[:9]) if array.size else np.zeros(shape[:9], array.dtype)


def poisoned(rng, array):
    array = array.copy()
    if array.size:
        extreme = np.array(rng.choice(REALS if array.dtype.kind in "fc" else INTEGERS))
        where = rng.choice([slice(None), rng.randrange(array.size), rng.randrange(array.size)])
        array.reshape(-1)[where] = extreme.astype(array.dtype)
    return array


def with_random_lod(rng, array):
    if array.ndim == 0:
        return array
    lod, count = [], len(array)
    for _ in range(rng.choice([1, 1, 2])):
        lod.insert(0, [0, *sorted(rng.randint(0, count) for _ in range(rng.randrange(4))), count])
        count = len(lod[0]) - 1
    return Lod(array, lod)


def damaged_value(rng, value):
    if isinstance(value, TensorArray):
        items = [*value.items[1:], *(data_of(resized(rng, data_of(item))) for item in value.items[:1])]
        return rng.choice([TensorArray(items), TensorArray([]), np.zeros(2, "float32")])
    array, choice = data_of(value), rng.random()
    if choice < 0.4:
        changed = resized(rng, array)
        keeps_rows = changed.shape[:1] == array.shape[:1] or isinstance(value, Rows)
        return with_data(value, changed) if keeps_rows else changed
    if choice < 0.55:
        return with_data(value, array.real.astype(rng.choice(DTYPES)))
    if choice < 0.85:
        if isinstance(value, Rows) and value.rows and rng.random() < 0.6:
            return value._replace(rows=[*value.rows[:-1], rng.choice(INTEGERS)])
        return with_data(value, poisoned(rng, array))
    if choice < 0.92:
        return with_random_lod(rng, array)
    return rng.choice([array, TensorArray([array]), Rows(list(range(len(array) if array.ndim else 0)), 50, array)])


def damaged_attr(rng, value):
    if isinstance(value, list | tuple | np.ndarray):
        items, choice = list(np.asarray(value).tolist()), rng.random()
        if items and choice < 0.5:
            index = rng.randrange(len(items))
            items[index] = damaged_attr(rng, items[index])
            return items
        if items and choice < 0.65:
            return [damaged_attr(rng, items[0])] * len(items)
        return rng.choice([[], items[:-1], items + (items[-1:] or [rng.choice(INTEGERS)]), (items or [1]) * 10])
    if isinstance(value, bool):
        return not value
    if isinstance(value, str):
        return rng.choice(["", "?", "1e999", "NHWC", "SAME", value * 2])
    return rng.choice(REALS if isinstance(value, float) else INTEGERS)


def damage_attrs(rng, case, declared):
    name = rng.choice(sorted({*case.attrs, *declared}))
    attrs = dict(case.attrs)
    if name in attrs and rng.random() < 0.1:
        del attrs[name]
    elif name in declared and declared[name].choices:
        attrs[name] = rng.choice(declared[name].choices)
    else:
        old = attrs[name] if name in attrs else declared[name].default
        attrs[name] = damaged_attr(rng, 0 if old is None else old)
    return replace(case, attrs=attrs)


def damage_inputs(rng, case):
    slot = rng.choice(sorted(case.inputs))
    values, choice = list(case.inputs[slot]), rng.random()
    if choice < 0.1 or not values:
        return replace(case, inputs=case.inputs | {slot: rng.choice([values[:-1], values + values[:1]])})
    if choice < 0.25:  # the same change to all, which gets past checks that inputs agree
        state = rng.getstate()
        inputs = {
            name: [rng.setstate(state) or damaged_value(rng, item) for item in items]
            for name, items in case.inputs.items()
        }
        return replace(case, inputs=inputs)
    index = rng.randrange(len(values))
    values[index] = damaged_value(rng, values[index])
    return replace(case, inputs=case.inputs | {slot: values})


def damage_outputs(rng, case):
    words = case.outputs.split()
    if words:
        slot = words.pop(rng.randrange(len(words))).partition("*")[0]
        words += rng.choice([[], [f"{slot}*{rng.randrange(5)}"]])
    return replace(case, outputs=" ".join(words))


def mutate(rng, case, declared_attrs):
    """A copy of `case` with one to three faults."""
    with np.errstate(all="ignore"):
        for _ in range(rng.choice([1, 1, 1, 2, 3])):
            choice = rng.random()
            if choice < 0.4 and (case.attrs or declared_attrs):
                case = damage_attrs(rng, case, declared_attrs)
            elif choice < 0.95 and case.inputs:
                case = damage_inputs(rng, case)
            else:
                case = damage_outputs(rng, case)
    return case


def summary(case):
    def brief(value):
        if isinstance(value, TensorArray):
            return f"TensorArray({', '.join(map(brief, value.items))})"
        array = data_of(value)
        text = f"{array.dtype}{list(array.shape)}" + (f"={array.ravel().tolist()}" if array.size <= 8 else "")
        return text if array is value else f"{type(value).__name__}({with_data(value, text)[:]})"

    inputs = {slot: [brief(value) for value in values] for slot, values in case.inputs.items()}
    return f"{case.op} {inputs} {case.attrs} -> {case.outputs}"
