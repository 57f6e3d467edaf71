"""Prints C source in which each given file is a string: report.css becomes talp_report_css."""

import sys
from pathlib import Path

for path in map(Path, sys.argv[1:]):
    # Numbers, because C promises string literals of only 4,095 characters.
    codes = ",".join(map(str, path.read_text(encoding="ascii").encode()))
    print(f"const char talp_{path.name.replace('.', '_')}[] = {{{codes},0}};")
