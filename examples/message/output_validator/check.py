import re
import sys
from pathlib import Path

pass_input, answer, feedback = map(Path, sys.argv[1:4])
output = sys.stdin.buffer.read().strip()

if pass_input.read_text().startswith("decode"):
    sys.exit(42 if output == answer.read_bytes().strip() else 43)
if not re.fullmatch(rb"[a-z]{1,9}", output):
    (feedback / "teammessage.txt").write_text("That is not a word of at most 9 lower-case letters.")
    sys.exit(43)
(feedback / "nextpass.in").write_bytes(b"decode " + output + b"\n")
sys.exit(42)
