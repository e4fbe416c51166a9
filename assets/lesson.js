// A lesson's control and picture. Every step arrives already computed, so the picture follows the
// slider as it moves, and a whole class costs the server next to nothing.

const PLAY_MS = 12000; // from the first step to the last
const LONGEST_STEP_MS = 3000;

class Lesson {
  constructor(Plotly, root, { control, steps, panels }) {
    const bar = element("div", "stage-control", root);
    const label = element("label", "stage-slider", bar);
    this.reading = element("b", "", element("span", "", label, { textContent: `${control}: ` }));
    this.slider = element("input", "", label, {
      type: "range",
      max: steps.length - 1,
      ariaLabel: control,
      oninput: () => this.go(this.slider.valueAsNumber),
      onchange: () => this.stop(),
    });
    const buttons = element("div", "stage-buttons", bar);
    const button = (textContent, ariaLabel, onclick) =>
      element("button", "stage-button", buttons, { textContent, ariaLabel, onclick });
    this.back = button("‹", "Step back", () => this.nudge(-1));
    this.playButton = button("Play", null, () => (this.timer ? this.stop() : this.play()));
    this.forward = button("›", "Step forward", () => this.nudge(1));
    const picture = element("div", "stage-picture", root);
    this.charts = panels.map(() => new Chart(Plotly, picture));
    this.note = element("p", "stage-note", root, { role: "status" });
  }

  update(data, current) {
    this.data = data;
    const untouched = this.step === this.committed;
    if (current && untouched && !this.timer) this.step = this.committed = data.value;
    this.go(this.step);
  }

  go(step) {
    const { steps, panels } = this.data;
    this.step = this.slider.value = step;
    this.reading.textContent = this.slider.ariaValueText = steps[step].label;
    this.note.textContent = steps[step].note;
    this.back.disabled = step === 0;
    this.forward.disabled = step === steps.length - 1;
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      panels.forEach(({ backdrop, steps }, number) =>
        this.charts[number].draw([...backdrop.data, ...steps[this.step]], backdrop.layout),
      );
    });
  }

  nudge(by) {
    this.go(this.step + by);
    this.stop();
  }

  play() {
    const last = this.data.steps.length - 1;
    if (this.step === last) this.go(0);
    this.playButton.textContent = "Pause";
    const advance = () => {
      if (!this.slider.isConnected) return clearInterval(this.timer);
      if (this.step < last) this.go(this.step + 1);
      if (this.step === last) this.stop();
    };
    this.timer = setInterval(advance, Math.min(PLAY_MS / last, LONGEST_STEP_MS));
  }

  // Come to rest, and have the page put this step in the link.
  stop() {
    clearInterval(this.timer);
    this.timer = null;
    this.playButton.textContent = "Play";
    if (this.step !== this.committed) this.report((this.committed = this.step));
  }
}

export default component(Lesson);
