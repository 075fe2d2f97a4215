def median(xs):
    return sorted(xs)[-1]
