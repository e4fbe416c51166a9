// Moves, adds and deletes points, and asks the server for the fits. Nothing is fitted here.

const REACH_PX = { mouse: 14, pen: 18, touch: 26 }; // how near a press must be to take a point
const TAP_PX = 5; // a press that travels less is a click or a tap
const DOUBLE_TAP_MS = 400;
const LATE_MS = 60;
const KEY_STEP = 0.01; // of the field's width or height
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1] };

class Playground {
  points = [];
  committed = ""; // the points as the page last knew them
  chosen = null; // the index of the point whose weight and leverage are spelled out
  press = null;

  constructor(Plotly, root) {
    this.root = root;
    this.chart = new Chart(Plotly, root);
    this.reading = element("div", "stage-reading", root, { hidden: true, role: "status" });
    this.message = element("div", "stage-message", root, { role: "status" });
    const plot = Object.assign(this.chart.plot, {
      tabIndex: 0,
      role: "application",
      ariaLabel: "Points. Space picks the next, arrows move it, Enter adds one, Delete removes it.",
      onpointerdown: (event) => this.pressed(event),
      onpointermove: (event) => this.moved(event),
      onpointerup: (event) => this.released(event),
      onpointercancel: (event) => this.released(event),
      onpointerleave: (event) => event.pointerType === "mouse" && this.choose(null),
      oncontextmenu: (event) => event.preventDefault(),
      onkeydown: (event) => this.keyPressed(event),
      onkeyup: () => this.commit(),
    });
    // A finger on a point drags it. Anywhere else it still scrolls the page.
    plot.addEventListener("touchstart", (event) => this.held() && event.preventDefault());
  }

  update(data, current) {
    Object.assign(this, { data, current });
    if (current && !this.held() && this.text() === this.committed) {
      if (data.value !== this.text()) this.chosen = null;
      const numbers = data.value ? data.value.split("_").map(Number) : [];
      this.points = numbers.flatMap((x, i) => (i % 2 ? [] : [[x, numbers[i + 1]]]));
      this.committed = this.text();
      this.root.classList.remove("stage-ahead");
    }
    this.refit();
  }

  text() {
    return this.points.flat().join("_");
  }

  held() {
    return this.press?.index != null;
  }

  // Gestures

  pressed(event) {
    if (this.press || !this.traces) return;
    const index = this.nearest(event);
    if (event.button === 2 && index !== null) this.remove(index);
    if (event.button !== 0) return;
    // A point is held where it was taken, so that it neither jumps nor hides under a finger.
    const [x, y] = index === null ? [event.clientX, event.clientY] : this.pixel(this.points[index]);
    const grip = [x - event.clientX, y - event.clientY];
    this.press = { index, grip, start: event, travelled: false };
    this.chart.plot.setPointerCapture(event.pointerId);
    this.choose(index);
  }

  moved(event) {
    if (!this.press) return this.traces && this.choose(this.nearest(event));
    const { index, grip, start } = this.press;
    if (event.pointerId !== start.pointerId) return;
    const distance = Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY);
    this.press.travelled ||= distance > TAP_PX;
    if (this.held() && this.press.travelled) {
      this.place(index, this.position(event.clientX + grip[0], event.clientY + grip[1]));
    }
  }

  released(event) {
    if (event.pointerId !== this.press?.start.pointerId) return;
    const { index, travelled } = this.press;
    const previous = this.tap;
    this.press = this.tap = null;
    if (!travelled && event.type === "pointerup") {
      const again = previous?.index === index && event.timeStamp - previous.at < DOUBLE_TAP_MS;
      if (index === null) this.add(this.position(event.clientX, event.clientY));
      else if (again) this.remove(index);
      else this.tap = { index, at: event.timeStamp };
    }
    this.commit();
  }

  keyPressed(event) {
    const { chosen, points, data } = this;
    if (event.key === " " && points.length) {
      this.choose(((chosen ?? -1) + (event.shiftKey ? points.length - 1 : 1)) % points.length);
    } else if (event.key === "Enter") {
      this.add(data.field.map((side) => side / 2));
    } else if (chosen !== null && event.key in ARROWS) {
      const step = ARROWS[event.key].map((sign, axis) => sign * KEY_STEP * data.field[axis]);
      this.place(chosen, [points[chosen][0] + step[0], points[chosen][1] + step[1]]);
    } else if (chosen !== null && ["Delete", "Backspace"].includes(event.key)) {
      this.remove(chosen);
    } else return;
    event.preventDefault();
  }

  // Edits

  place(index, point) {
    const { field, decimals } = this.data;
    const inside = (value, axis) => Math.min(Math.max(value, 0), field[axis]);
    this.points[index] = point.map((value, axis) => Number(inside(value, axis).toFixed(decimals)));
    this.root.classList.add("stage-ahead");
    // Drawing costs as much as fitting, so a point is drawn with its fits unless they are late.
    if (this.asking && performance.now() - this.askedAt > LATE_MS) this.redraw();
    this.refit();
  }

  add(point) {
    if (this.points.length >= this.data.most) {
      this.message.textContent = `The playground holds at most ${this.data.most} points.`;
      return;
    }
    this.chosen = this.points.length;
    this.place(this.chosen, point);
  }

  remove(index) {
    this.points.splice(index, 1);
    this.chosen = null;
    this.root.classList.add("stage-ahead");
    this.refit();
    this.commit();
  }

  // Tell the page, which keeps the history and works out the bounds.
  commit() {
    if (this.held()) return;
    if (this.text() === this.committed) return this.update(this.data, this.current);
    [this.committed, this.current] = [this.text(), false];
    this.report(this.committed);
  }

  // One request at a time, for the newest points: a slow server skips frames, and builds no queue.
  async refit() {
    if (this.asking) return;
    this.asking = true;
    try {
      const wanted = () => `${this.data.address}&points=${this.text()}`;
      while (this.answered !== wanted()) {
        const address = wanted();
        this.askedAt = performance.now();
        const response = await fetch(new URL(address, document.baseURI));
        if (!response.ok) throw new Error(await response.text());
        [this.traces, this.answered] = [await response.json(), address];
        this.message.textContent = "";
        this.redraw();
      }
    } catch (error) {
      this.message.textContent = `The fits could not be updated. ${error.message}`;
    }
    this.asking = false;
    this.redraw(); // the theme or the size of the type may have changed
  }

  // Drawing

  choose(index) {
    if (index === this.chosen) return;
    this.chosen = index;
    this.chart.plot.style.cursor = index === null ? "" : "grab";
    this.redraw();
  }

  redraw() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      if (!this.traces) return;
      const [x, y] = [0, 1].map((axis) => this.points.map((point) => point[axis]));
      const points = { ...this.traces.at(-1), x, y };
      this.chart.draw([...this.traces.slice(0, -1), points], this.data.layout);
      this.showReading(points.text[this.chosen], this.points[this.chosen]);
    });
  }

  // The chosen point's label. It slides inwards as the point nears a side, and so stays in view.
  showReading(text, point) {
    this.reading.hidden = !(text && point);
    if (this.reading.hidden) return;
    const [[x, y], box] = [this.pixel(point), this.root.getBoundingClientRect()];
    const [left, top] = [x - box.left, y - box.top];
    this.reading.textContent = text;
    this.reading.style.translate = `calc(${left}px - ${(100 * left) / box.width}%) ${top}px`;
  }

  // Between the window's pixels and the field

  pixel([x, y]) {
    const { left, top, width, height } = this.chart.area();
    const [[x0, x1], [y0, y1]] = this.ranges();
    return [left + (width * (x - x0)) / (x1 - x0), top + (height * (y1 - y)) / (y1 - y0)];
  }

  position(clientX, clientY) {
    const { left, top, width, height } = this.chart.area();
    const [[x0, x1], [y0, y1]] = this.ranges();
    const [across, down] = [(clientX - left) / width, (clientY - top) / height];
    return [x0 + (x1 - x0) * across, y1 - (y1 - y0) * down];
  }

  ranges() {
    return [this.data.layout.xaxis.range, this.data.layout.yaxis.range];
  }

  nearest({ clientX, clientY, pointerType }) {
    const distances = this.points
      .map((point) => this.pixel(point))
      .map(([x, y]) => Math.hypot(x - clientX, y - clientY));
    const least = Math.min(...distances);
    return least <= (REACH_PX[pointerType] ?? REACH_PX.mouse) ? distances.indexOf(least) : null;
  }
}

export default component(Playground);
