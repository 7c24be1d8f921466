def main():
    size = 200000
    prime = [True] * size
    found = 0
    for n in range(2, size):
        if prime[n]:
            found += 1
            for multiple in range(n * n, size, n):
                prime[multiple] = False
    return found
