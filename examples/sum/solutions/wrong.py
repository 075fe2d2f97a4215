a, b = map(int, input().split())
print((a + b) // 2 * (b - a + 1))  # halves too early
