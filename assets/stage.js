// What the Playground and the Lessons share: drawing with plotly.js, and talking to their page.
// pages/teaching/stage.py puts this file in front of playground.js or lesson.js.

const USUAL_FONT_PX = 15; // lines and points grow with the type beyond this size
const OUTLINES = { circle: "circle()", "triangle-up": "polygon(50% 0, 100% 100%, 0 100%)" };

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
    // Plotly writes into what it is given, and we draw the same traces again later.
    this.Plotly.react(
      this.plot,
      structuredClone(traces).map((trace) => enlarged(trace, zoom)),
      structuredClone({ ...layout, ...own }),
      { staticPlot: true },
    );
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

function enlarged(trace, zoom) {
  if (trace.line?.width) trace.line.width *= zoom;
  const size = trace.marker?.size;
  if (size) trace.marker.size = Array.isArray(size) ? size.map((each) => each * zoom) : size * zoom;
  return trace;
}

function addKey(legend, { name, mode, line, marker }, zoom) {
  const key = element("span", "stage-key", legend);
  const swatch = element("i", "", key).style;
  if (mode === "lines") {
    const pattern = { undefined: "solid", dot: "dotted" }[line.dash] ?? "dashed";
    swatch.cssText = `width: 1.6em; border-top: ${line.width * zoom}px ${pattern} ${line.color}`;
  } else {
    swatch.cssText = `width: ${marker.size * zoom}px; aspect-ratio: 1; background: ${marker.color}`;
    swatch.clipPath = OUTLINES[marker.symbol ?? "circle"];
  }
  key.append(name);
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
