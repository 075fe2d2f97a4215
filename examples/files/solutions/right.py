from pathlib import Path

numbers = map(int, Path("input.txt").read_text().split())
Path("output.txt").write_text(f"{sum(numbers)}\n")
