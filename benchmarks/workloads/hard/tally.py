def gcd(a, b):
    while b != 0:
        a, b = b, a % b
    return a


def main():
    seen = {}
    for i in range(1, 60000):
        bucket = f"d{gcd(i, 360)}"
        if bucket in seen:
            seen[bucket] += 1
        else:
            seen[bucket] = 1
    return max(seen.values())
