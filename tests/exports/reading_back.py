"""Reading an export without our own reader."""

import csv
import io


def rows_of(content, delimiter=","):
    text = io.StringIO(content.decode("utf-8-sig"), newline="")
    return list(csv.reader(text, delimiter=delimiter))
