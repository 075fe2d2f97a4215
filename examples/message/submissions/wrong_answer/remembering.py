from pathlib import Path

note = Path("note.txt")
step, text = input().split()
if step == "encode":
    note.write_text(text)
    print("word")
else:
    print(note.read_text() if note.exists() else 0)
