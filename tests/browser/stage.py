"""Using the Playground's and the Lessons' components. The benchmark uses this too."""

from robust_core.teaching.board import HEIGHT, WIDTH


class Board:
    """The Playground, in the coordinates of its field."""

    def __init__(self, visitor, query=""):
        self.visitor, self.page = visitor, visitor.page
        visitor.open(f"playground?{query}")
        self.plot = self.page.locator(".stage-plot")
        self.plot.locator(".xtick").first.wait_for()
        self.plot.scroll_into_view_if_needed()

    def pixel(self, x, y):
        """Read off the grid lines, so that it owes nothing to the component's own arithmetic."""
        left, right, bottom, top = self.plot.evaluate(
            """plot => ["x", "y"].flatMap(axis => {
                const lines = [...plot.querySelectorAll(`.${axis}grid`)];
                return [lines[0], lines.at(-1)].map(line => line.getBoundingClientRect()[axis]);
            })"""
        )
        return left + (right - left) * x / WIDTH, bottom + (top - bottom) * y / HEIGHT

    def points(self):
        points = self.plot.evaluate("plot => plot.data.at(-1)")
        return list(zip(points["x"], points["y"], strict=True))

    def slope(self, method):
        names = self.plot.evaluate("plot => plot.data.map(trace => trace.name)")
        (name,) = (name for name in names if name.startswith(f"{method}: slope"))
        return float(name.split()[-1].replace("−", "-"))

    def bounds(self):
        return self.page.locator(".st-key-bounds").inner_text()

    def hold_and_move(self, start, end):
        self.page.mouse.move(*self.pixel(*start))
        self.page.mouse.down()
        self.page.mouse.move(*self.pixel(*end), steps=4)

    def drag(self, start, end):
        self.hold_and_move(start, end)
        self.page.mouse.up()

    def swipe(self, start, end):
        """With a finger, which Playwright itself can only tap with."""
        (x0, y0), (x1, y1) = self.pixel(*start), self.pixel(*end)
        way = [
            {"x": x0 + (x1 - x0) * step / 6, "y": y0 + (y1 - y0) * step / 6} for step in range(7)
        ]
        events = [("Start", way[:1]), *(("Move", [at]) for at in way[1:]), ("End", [])]
        session = self.page.context.new_cdp_session(self.page)
        for kind, fingers in events:
            session.send(
                "Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": fingers}
            )
        self.visitor.settle()
