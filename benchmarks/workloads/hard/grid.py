def main():
    width = 120
    grid = [[(x * y) % 17 * 0.5 for x in range(width)] for y in range(width)]
    change = 0.0
    parity = 0
    for _ in range(12):
        for y in range(1, width - 1):
            for x in range(1, width - 1):
                around = grid[y - 1][x] + grid[y + 1][x]
                around = around + grid[y][x - 1] + grid[y][x + 1]
                change += abs(around / 4 - grid[y][x])
                parity += abs(x - y) % 3
    return int(change) + parity
