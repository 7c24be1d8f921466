def main():
    posts = [
        {"id": i, "tags": ["a", "bb", "ccc"][i % 3 :], "score": i % 50}
        for i in range(4000)
    ]
    total = 0
    for attempt in range(15):
        for post in posts:
            for tag in post["tags"]:
                total += len(tag)
            if any(t == "bb" for t in post["tags"]) and post["score"] > attempt:
                total += len([t for t in post["tags"] if t != "a"])
    return total
