def main():
    size = 0
    for _ in range(40):
        log_text = ""
        for turn in range(2000):
            log_text += f"  Turn {turn}: ok\n"
        for line in log_text.split("\n"):
            tidy = line.strip().replace("ok", "done")
            if tidy.startswith("Turn") and "7" in tidy:
                size += len(tidy)
    return size
