// What the Playground and the Lessons share: drawing with plotly.js, and talking to their page.
// pages/teaching/stage.py puts this file in front of playground.js or lesson.js.

const USUAL_FONT_PX = 15; // lines and points grow with the type beyond this size
const DASHES_PX = {
  dot: [3, 3],
  dash: [7, 6],
  longdash: [14, 5],
  dashdot: [9, 3, 3, 3],
  longdashdot: [15, 6, 3, 6],
};
const OUTLINES = { circle: "circle()", diamond: "polygon(50% 0, 100% 50%, 50% 100%, 0 50%)" };

// Streamlit's own charts overwrite window.Plotly, so we keep the copy that app.py serves.
const plotly = (window.ownPlotly ??= import(new URL("vendor/plotly.js", document.baseURI)).then(
  () => window.Plotly,
));

function element(tag, className, parent, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), { className }, properties));
}

// A Plotly chart under a legend of our own, which can wrap without moving the axes.
class Chart {
  constructor(Plotly, parent) {
    this.Plotly = Plotly;
    this.box = element("div", "stage-chart", parent);
    this.legend = element("div", "stage-legend", this.box);
    this.plot = element("div", "stage-plot", this.box);
    new ResizeObserver(() => this.shown && this.draw(...this.shown)).observe(this.plot);
  }

  draw(traces, layout) {
    this.shown = [traces, layout];
    const { clientWidth: width, clientHeight: height } = this.plot;
    if (!width) return;
    const { color, fontFamily, fontSize } = getComputedStyle(this.plot);
    const size = parseFloat(fontSize);
    const zoom = size / USUAL_FONT_PX;
    this.margin = { l: 3.9 * size, r: 0.6 * size, t: 0.4 * size, b: 3.3 * size, autoexpand: false };
    const own = {
      width,
      height,
      margin: this.margin,
      showlegend: false,
      font: { color, family: fontFamily, size: 0.9 * size },
      yaxis: { ...layout.yaxis, ticklabelstandoff: 4 },
    };
    // The text shows whether anything has changed, and gives Plotly a copy that it can write into.
    const figure = JSON.stringify({ data: traces, layout: { ...layout, ...own } });
    if (figure === this.figure) return;
    const copy = JSON.parse((this.figure = figure));
    for (const trace of copy.data) enlarge(trace, zoom);
    this.Plotly.react(this.plot, copy.data, copy.layout, { staticPlot: true });
    this.legend.replaceChildren();
    for (const trace of traces) if (trace.showlegend) addKey(this.legend, trace, zoom);
  }

  // The place of the axes in the window.
  area() {
    const { left, top, width, height } = this.plot.getBoundingClientRect();
    const { l, r, t, b } = this.margin;
    return { left: left + l, top: top + t, width: width - l - r, height: height - t - b };
  }
}

function enlarge(trace, zoom) {
  if (trace.line?.width) trace.line.width *= zoom;
  const size = trace.marker?.size;
  if (size) trace.marker.size = Array.isArray(size) ? size.map((each) => each * zoom) : size * zoom;
}

function addKey(legend, { name, mode, line, marker }, zoom) {
  const key = element("span", "stage-key", legend);
  const swatch = element("i", "", key).style;
  const [width, height, background, clipPath] =
    mode === "lines"
      ? [33, line.width, stripes(line, zoom), ""]
      : [marker.size, marker.size, marker.color, OUTLINES[marker.symbol ?? "circle"]];
  const size = { width: `${width * zoom}px`, height: `${height * zoom}px` };
  Object.assign(swatch, size, { background, clipPath });
  key.append(name);
}

// A line's own dashes, which tell the fits apart where colour does not.
function stripes({ color, dash }, zoom) {
  let at = 0;
  const stops = (DASHES_PX[dash] ?? [1]).map(
    (length, number) => `${number % 2 ? "transparent" : color} ${at}px ${(at += length * zoom)}px`,
  );
  return `repeating-linear-gradient(to right, ${stops}, transparent ${at}px)`;
}

// Makes a Streamlit component of a view, which shows one value and reports the visitor's edits.
// Edits are numbered, so that the page's answer to an older one never undoes a newer one.
function component(View) {
  return async ({ data, parentElement, setTriggerValue }) => {
    const Plotly = await plotly;
    const root = parentElement.querySelector(".stage");
    root.edits ??= data.edits;
    root.view ??= new View(Plotly, root, data);
    root.view.report = (value) => setTriggerValue("edit", { value, number: ++root.edits });
    root.view.update(data, data.edits >= root.edits);
  };
}
