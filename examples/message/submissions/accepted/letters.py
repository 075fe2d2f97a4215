DIGITS = "0123456789"
LETTERS = "abcdefghij"

step, text = input().split()
if step == "encode":
    print(text.translate(str.maketrans(DIGITS, LETTERS)))
else:
    print(text.translate(str.maketrans(LETTERS, DIGITS)))
