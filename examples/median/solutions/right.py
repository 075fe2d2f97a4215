def median(xs):
    ordered = sorted(xs)
    middle = len(xs) // 2
    if len(xs) % 2:
        return ordered[middle]
    return (ordered[middle - 1] + ordered[middle]) / 2
