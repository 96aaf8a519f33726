"""Check the PIR mappings against the op definitions in Paddle's own headers.

    python tools/check_pir_records.py PYTHON...

Each PYTHON has a release of Paddle 3 installed. Every operand and attribute of a mapped op must be in its record.
Against NEWEST, the attributes' types must agree too, and any other attribute of a record must be marked as such.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from paddle_core.formats.pir import records
from paddle_core.formats.pir.mappings import all_mappings, current_name
from paddle_core.formats.pir.records import Attribute, Rule, Twin

NEWEST = "3.3.1"
HEADER = "paddle/include/paddle/fluid/pir/dialect/operator/ir/pd_op.h"
LOCATE = "from importlib.metadata import distribution as d; p = d('paddlepaddle'); print(p.version, p.locate_file(''))"

# The header spells an IntArray as a vector of int64, and a Scalar as the type that it has by default.
KINDS_OF_CPP_TYPE = {
    "bool": [records.BOOL],
    "int": [records.INT],
    "int64_t": [records.LONG, records.SCALAR],
    "float": [records.FLOAT, records.SCALAR],
    "double": [records.DOUBLE],
    "std::string": [records.STR],
    "phi::DataType": [records.DTYPE],
    "std::vector<int>": [records.INTS],
    "std::vector<int64_t>": [records.LONGS, records.INT_ARRAY],
    "std::vector<float>": [records.FLOATS],
    "std::vector<double>": [records.DOUBLES],
    "std::vector<std::string>": [records.STRS],
    "std::vector<phi::Scalar>": [records.SCALARS],
}


class Definition(NamedTuple):
    operands: list[str]
    attrs: dict[str, str]  # with their C++ types


def definitions(header: Path) -> Iterator[tuple[str, Definition]]:
    for body in header.read_text().split("\nclass ")[1:]:
        name = re.search(r'return "pd_op\.(\w+)"', body)
        builds = [line for line in re.findall(r"void Build\((.+)\);", body) if "AttributeMap" not in line]
        if name and builds:
            # The last overload takes the mutable attributes as operands, as a file has them.
            parameters = re.findall(r", (?:const )?([\w:<>]+)&? (\w+)", builds[-1].partition("&argument")[2])
            attrs = {attr: type for type, attr in parameters if type != "pir::Value" and attr != "place"}
            yield name[1], Definition(re.findall(r"Value (\w+)\(\) \{ return operand_source", body), attrs)


def faults(record: Twin | Rule, definition: Definition, is_newest: bool) -> Iterator[str]:
    if len(record.operands) < len(definition.operands):
        yield f"lacks the operands {definition.operands[len(record.operands) :]}"
    for name, cpp_type in definition.attrs.items():
        if name not in record.attrs:
            yield f"lacks the attribute {name!r}"
        elif is_newest and not has_type(record.attrs[name], cpp_type):
            yield f"has the wrong type for {name!r}, which is {cpp_type}"
    if is_newest:
        for name, attribute in record.attrs.items():
            if (attribute.written_by == "current") != (name in definition.attrs):
                yield f"says that {name!r} is written by {attribute.written_by!r}"


def has_type(attribute: Attribute, cpp_type: str) -> bool:
    kinds = KINDS_OF_CPP_TYPE.get(cpp_type, [])
    return any((kind.tag, kind.is_array) == (attribute.tag, attribute.is_array) for kind in kinds)


def check(python: str) -> int:
    """Print what is at fault, and give how much."""
    version, site = subprocess.check_output([python, "-c", LOCATE], text=True).strip().split(maxsplit=1)
    mappings, checked, count = all_mappings(), set(), 0
    for name, definition in definitions(Path(site, HEADER)):
        record = mappings.get(current_name(name.removesuffix("_"), int(version.split(".")[1]) + 1))  # 3.0 writes 1
        if record is not None:
            checked.add(record.name)
            for fault in faults(record, definition, version == NEWEST):
                print(f"Paddle {version}: the record of {name} {fault}")
                count += 1
    print(f"Paddle {version}: {len(checked)} records checked, {count} faults")
    if version == NEWEST:  # oneDNN's ops and those written by hand, which the recorded exports check
        print("Not in the header:", ", ".join(sorted(mappings.keys() - checked)))
    return count


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    sys.exit(sum(map(check, sys.argv[1:])) > 0)
