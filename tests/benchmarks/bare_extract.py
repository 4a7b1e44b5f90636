"""What a user would write in place of `clientsmith extract`, for its benchmark.

python bare_extract.py BASE_URL FILE
"""

import json
import sqlite3
import sys

import httpx

COLUMNS = {
    "id": "INTEGER PRIMARY KEY",
    "reference": "TEXT",
    "customer": "TEXT",
    "email": "TEXT",
    "quantity": "INTEGER",
    "total": "REAL",
    "paid": "BOOLEAN",
    "created": "TEXT",
    "status": "TEXT",
    "note": "TEXT",
}


def pages(url):
    with httpx.Client(base_url=url) as client:
        params = {}
        while True:
            response = client.get("/orders", params=params)
            response.raise_for_status()
            body = response.json()
            yield body["data"]
            if body["next"] is None:
                return
            params = {"after": body["next"]}


def write_lines(url, path):
    with open(path, "w", encoding="utf-8") as file:
        for rows in pages(url):
            for row in rows:
                file.write(json.dumps(row) + "\n")


def write_table(url, path):
    database = sqlite3.connect(path)
    columns = ", ".join(f"{name} {kind}" for name, kind in COLUMNS.items())
    database.execute(f"CREATE TABLE orders ({columns})")
    for rows in pages(url):
        database.executemany(
            "INSERT INTO orders VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [[row[name] for name in COLUMNS] for row in rows],
        )
        database.commit()
    database.close()


if __name__ == "__main__":
    url, path = sys.argv[1:]
    (write_lines if path.endswith(".jsonl") else write_table)(url, path)
