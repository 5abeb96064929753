"""An Arrow table whose columns are easy to damage, and the trees that its texts must get."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa


def sample_table(rows):
    def column(value):
        return [value(n) if n % 5 else None for n in range(rows)]

    texts = [f"Café {n} sold (about) {n * n} buns.\nWe ate." if n % 3 else "" for n in range(rows)]
    return pa.table(
        {
            "id": [f"{n:05}" for n in range(rows)],
            "text": [text if n % 7 else None for n, text in enumerate(texts)],
            "large": column(lambda n: 2**60 + n),
            "day": column(lambda n: date(2024, 2, 1 + n % 29)),
            "instant": column(lambda n: datetime(2024, 2, 29, 12, 0, 0, n, UTC)),
            "price": column(lambda n: Decimal(n) / 4),
            "tags": column(lambda n: ["a", str(n)]),
        }
    )


def trees_of_texts(parser, texts):
    return [None if text is None else list(map(str, parser.parse_text(text))) for text in texts]
