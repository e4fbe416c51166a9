"""One server under load: a class of thirty, a long job beside them, and five hundred uploads.

Each student has a session of their own, on one of four pages, and moves a control ten times, to
values that nobody has asked for, pausing 1 to 5 s between moves. A third of them work on an upload
of their own. A response is timed until the server has sent the whole page.
"""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import psutil

from benchmarks.student import Student
from pages.common.leaving import GRACE_SECONDS
from robust_core import generate
from tests.browser.driving import Server, serve

STUDENTS, MOVES, UPLOADS = 30, 10, 500
PAGES = ("", "fit", "leverage", "bounds")
FORGOTTEN_AFTER_S = GRACE_SECONDS + 10


def table(owner: str, rows: int, seed: int) -> bytes:
    frame = generate("plane", rows, share=0.1, seed=seed).frame
    return frame.add_prefix(owner).round(4).to_csv(index=False).encode()


def attend(url: str, number: int) -> tuple[list[float], int, int]:
    """One student's response times, errors, and pages that held another's data or not their own."""
    rng, name = np.random.default_rng(number), f"student{number:02}"
    time.sleep(rng.uniform(0, 5))
    uploads = number % 3 == 0
    link = "" if uploads else f"{PAGES[number % 4]}?data=Generated+data&seed={number}"
    student, times, mixed_up = Student(url, link), [], 0
    for move in range(MOVES):
        time.sleep(rng.uniform(1, 5))
        if uploads:
            times.append(student.upload(f"{name}.csv", table(name, 200, number * MOVES + move)))
        else:
            times.append(student.slide("Rows contaminated", 5 + move))
        mixed_up += "student" in student.text.replace(name, "") or uploads != (name in student.text)
    student.leave()
    return times, student.errors, mixed_up


def lesson(url: str, title: str) -> list[tuple[str, float, float | None]]:
    with ThreadPoolExecutor(STUDENTS) as pool:
        times, errors, mixed_up = zip(
            *pool.map(attend, [url] * STUDENTS, range(STUDENTS)), strict=True
        )
    return [
        (f"{title}: median response, s", np.median(times), None),
        (f"{title}: 95% of responses within, s", np.quantile(times, 0.95), 3),
        (f"{title}: errors", sum(errors), 0),
        (f"{title}: pages with the wrong data", sum(mixed_up), 0),
    ]


def busy_cores(server: Server) -> float:
    def used() -> float:
        family = [parent := psutil.Process(server.pid), *parent.children(recursive=True)]
        return sum(sum(process.cpu_times()[:2]) for process in family)

    before = used()
    time.sleep(2)
    return (used() - before) / 2


def beside_a_long_job(server: Server, job: str, link: str, button: str) -> list[tuple]:
    worker = Student(server.url, link)
    worker.press(next(label for label in worker.ids if label.startswith(button)))
    lines = lesson(server.url, f"class beside a {job}")
    worker.leave()
    time.sleep(3)
    return [*lines, (f"cores busy 3 s after the {job}'s owner left", busy_cores(server), 0)]


def memory(server: Server) -> list[tuple[str, float, None]]:
    def megabytes() -> float:
        return psutil.Process(server.pid).memory_info().rss / 2**20

    student, lines = Student(server.url), []
    for count in range(1, UPLOADS + 1):
        student.upload(f"{count}.csv", table("a", 2_000, count))
        if count in (1, 100, 250, UPLOADS):
            lines.append((f"memory after upload {count} of 2,000 rows, MB", megabytes(), None))
    student.upload("large.csv", table("a", 1_000_000, 0))
    lines.append(("memory after an upload of 1,000,000 rows, MB", megabytes(), None))
    student.leave()
    time.sleep(FORGOTTEN_AFTER_S)
    return [*lines, (f"memory {FORGOTTEN_AFTER_S} s after its owner left, MB", megabytes(), None)]


def run() -> pd.DataFrame:
    hard_proof = "bounds?data=Generated+data&shape=Plane&plane_features=10&rows=200"
    with serve() as server:
        for page in PAGES:  # the teacher has been here first, so the modules are loaded
            Student(server.url, page).leave()
        lines = lesson(server.url, "class")
        lines += beside_a_long_job(server, "proof", hard_proof, "Search for")
        lines += beside_a_long_job(server, "study", "experiments?repeats=50", "Run")
    with serve() as server:
        lines += memory(server)
    return pd.DataFrame(lines, columns=["measure", "value", "target"])
