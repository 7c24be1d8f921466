def main():
    issues = [{"id": i, "stars": i * 7 % 500, "open": i % 4 != 0} for i in range(20000)]
    total = 0
    for pass_number in range(20):
        stars = [
            r["stars"] * 2 for r in issues if r["open"] and r["stars"] > pass_number
        ]
        total += sum(stars)
    return total
