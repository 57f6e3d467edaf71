#!/usr/bin/env python3
"""Turns functions.txt into the exported stubs and the tables that describe them.

usage: generate.py functions.txt stubs.c
"""

import sys
from pathlib import Path
from typing import Dict, List, NamedTuple

VERSION = "TALP_MPI"  # as in symbols.map


class Function(NamedTuple):
    name: str
    category: str
    c_words: int
    fortran_words: int
    traits: Dict[str, str]


class Symbol(NamedTuple):
    name: str
    words: int
    binding: str


def read_table(path: Path) -> List[Function]:
    functions: List[Function] = []
    category = ""
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            category = line.strip("[]")
            if any(function.category == category for function in functions):
                sys.exit(f"{path}: {line} appears twice")
        elif line and not line.startswith("#"):
            name, c_words, fortran_words, *traits = line.split()
            pairs = (trait.partition("=") for trait in traits)
            functions.append(Function(name, category, int(c_words), int(fortran_words),
                                      {key: value for key, _, value in pairs}))
    return functions


def symbols_of(function: Function) -> List[Symbol]:
    """Every name under which a program or a binding may call this function."""
    traits = function.traits
    f08 = "_f08ts_" if "buffer" in traits else "_f08_"
    # Each suffix, with the words that it takes beyond the plain form.
    in_c = {"": 0}
    in_fortran = {"_": 0, "_f08_": 0, f08: 0}
    if "large" in traits:
        more = int(traits["large"] or function.c_words) - function.c_words
        # MPICH 4.0 spells the Fortran form in one way, and later releases in the standard's.
        in_c["_c"] = in_fortran[f08 + "large_"] = in_fortran["_c" + f08] = more
    if "cptr" in traits:
        in_fortran["_cptr_"] = 0
    return [Symbol(prefix + function.name + suffix, function.c_words + more, binding)
            for suffix, more in in_c.items()
            for prefix, binding in (("", "C"), ("P", "PROFILING"))] + [
        Symbol(function.name.lower() + suffix, function.fortran_words + more, "FORTRAN")
        for suffix, more in in_fortran.items()]


def stub(index: int, symbol: Symbol, function: Function) -> str:
    traits = function.traits
    handler = traits.get("handler", "")
    parameters = f"TALP_PARAMETERS_{symbol.words}"
    words = ", ".join(f"w{word}" for word in range(symbol.words))
    if "variadic" in traits:
        parameters += ", ..."
        body = ("va_list rest; va_start(rest, w0); "
                f"talp_word result = talp_mpi_on_{handler}(TALP_MPI_ARRIVAL({index}), w0, rest); "
                "va_end(rest); return result;")
    elif handler:
        body = (f"const talp_word words[] = {{{words or 0}}}; "
                f"return talp_mpi_on_{handler}(TALP_MPI_ARRIVAL({index}), words);")
    else:
        may_pass = function.category in ("wait", "polling") and symbol.binding != "FORTRAN"
        body = f"return TALP_MPI_CALL({index}, {symbol.words}, {may_pass:d});"
    head = f"TALP_EXPORT talp_word talp_stub_{symbol.name}({parameters})"
    return (f"{head};\n{head} {{ {body} }}\n"
            f'__asm__(".symver talp_stub_{symbol.name}, {symbol.name}@{VERSION}");')


def source(functions: List[Function]) -> str:
    # Names are offsets into one string, which spares the loader a relocation for each.
    offsets: Dict[str, int] = {}
    size = 0

    def offset(name: str) -> int:
        nonlocal size
        if name not in offsets:
            offsets[name] = size
            size += len(name) + 1
        return offsets[name]

    stubs: List[str] = []
    symbol_rows = []
    function_rows = []
    for number, function in enumerate(functions):
        function_rows.append(f"{{{offset(function.name)}, {offset(function.category)}, "
                             f"{'flag' in function.traits:d}}},")
        has_strings = function.fortran_words > function.c_words + 1
        for symbol in symbols_of(function):
            stubs.append(stub(len(stubs), symbol, function))
            ends_in_ierror = symbol.binding == "FORTRAN" and not has_strings
            symbol_rows.append(f"{{{offset(symbol.name)}, {number}, {symbol.words}, "
                               f"TALP_MPI_{symbol.binding}, {ends_in_ierror:d}, "
                               f"{symbol.name.endswith('_c'):d}, "
                               f"{function.traits.get('flag', 0)}}},")
    return "\n".join([
        '#include "mpi/handlers.h"',
        f'_Static_assert({len(functions)} <= TALP_MPI_MAX_FUNCTIONS, "too many functions");',
        f"const unsigned talp_mpi_function_count = {len(functions)};",
        f"const unsigned talp_mpi_symbol_count = {len(stubs)};",
        f"talp_mpi_entry talp_mpi_entries[{len(stubs)}];",
        "const char talp_mpi_names[] =", *(f'"{name}\\0"' for name in offsets), ";",
        "const talp_mpi_function talp_mpi_functions[] = {", *function_rows, "};",
        "const talp_mpi_symbol talp_mpi_symbols[] = {", *symbol_rows, "};",
        *stubs, ""])


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(source(read_table(Path(sys.argv[1]))), encoding="utf-8")
