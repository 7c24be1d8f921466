def main():
    orders = [{"shop": f"shop-{i % 40}", "cents": i * 37 % 1000} for i in range(10000)]
    total = 0
    for _ in range(15):
        groups = {}
        for order in orders:
            groups.setdefault(order["shop"], []).append(order)
        for sold in groups.values():
            best = sorted(sold, key=lambda o: -o["cents"])[:10]
            total += sum([o["cents"] for o in best])
    return total
