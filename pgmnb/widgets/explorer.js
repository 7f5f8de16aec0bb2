// The explorer's front end. It computes nothing: it sends events, and paints the frames that come back.

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function button(text, title, onclick) {
  const element = make("button", { type: "button", title, onclick }, text);
  element.setAttribute("aria-label", title);
  return element;
}

// One event is in flight at a time. While it is, a newer value for a slider replaces the waiting one.
function channel(model) {
  const id = Math.random();
  const waiting = new Map();
  let sent = 0;
  let inFlight = null;
  function flush() {
    if (inFlight || !waiting.size) return;
    const [key, event] = waiting.entries().next().value;
    waiting.delete(key);
    inFlight = { key, token: `${id}/${++sent}` };
    model.send({ ...event, token: inFlight.token });
  }
  return {
    send(event, key = Symbol()) {
      waiting.set(key, event);
      flush();
    },
    answered(token) {
      if (inFlight?.token === token) inFlight = null;
      flush();
    },
    pending: (key) => waiting.has(key) || inFlight?.key === key,
  };
}

const short = (value) => String(Number(value.toPrecision(Math.abs(value) < 1 ? 3 : Math.min(15, 4 + Math.ceil(Math.log10(Math.abs(value)))))));

function slider(label, name, [min, max], key, link, toEvent) {
  const step = 10 ** Math.floor(Math.log10((max - min) / 100 || 1));
  const range = make("input", { type: "range", min, max, step });
  const box = make("input", { type: "number", step: "any" });
  range.setAttribute("aria-label", name);
  box.setAttribute("aria-label", `${name}, as a number`);
  let typing = false;
  range.oninput = () => {
    box.value = short(range.valueAsNumber);
    link.send(toEvent(range.valueAsNumber), key);
  };
  box.oninput = () => (typing = true);
  box.onblur = () => (typing = false);
  box.onchange = () => {
    if (typing) link.send(toEvent(box.value === "" ? null : box.valueAsNumber), key);
    typing = false;
  };
  const element = make("div", { className: "pg-slider" }, range, box);
  if (label !== null) element.prepend(make("span", { title: label }, label));
  function update(value) {
    if (link.pending(key)) return; // the hand is ahead of the kernel
    if (value !== null) range.value = value;
    if (!typing) box.value = value === null ? "" : short(value);
  }
  return { element, update };
}

function sidePanel(link) {
  const element = make("div", { className: "pg-panel" });
  let signature;
  let updates = [];

  function valueControl({ options, range }, variable) {
    const send = (value) => link.send({ type: "value", value }, "value");
    const section = make("div", { className: "pg-group" }, make("div", {}, `Value of ${variable}`));
    if (options) {
      const choice = make("select", { onchange: () => send(choice.selectedIndex ? choice.selectedIndex - 1 : null) });
      choice.setAttribute("aria-label", `Value of ${variable}`);
      updates.push(({ value }) => {
        choice.replaceChildren(...["unknown", ...value.options].map((text) => make("option", {}, text)));
        choice.selectedIndex = (value.value ?? -1) + 1;
      });
      section.append(choice);
    } else {
      const control = slider(null, `Value of ${variable}`, range, "value", link, (value) => ({ type: "value", value }));
      control.element.append(button("×", `Retract the value of ${variable}`, () => send(null)));
      updates.push(({ value }) => control.update(value.value));
      section.append(control.element);
    }
    return section;
  }

  function group({ name, label, states, range }, index) {
    const section = make("div", { className: "pg-group" }, make("div", {}, label));
    const slope = make("div", { className: "pg-slope" });
    updates.push((frame) => (slope.textContent = frame.slopes?.[frame.groups[index].position] ?? ""));
    section.append(slope);
    (states ?? [null]).forEach((state, i) => {
      const toEvent = (value) => ({ type: "set", name, position: states && i, value });
      const control = slider(state, states ? `${name}: ${state}` : name, range, `${name}/${i}`, link, toEvent);
      updates.push((frame) => control.update(frame.groups[index].values[i]));
      section.append(control.element);
    });
    return section;
  }

  function build(frame) {
    updates = [];
    element.replaceChildren(make("b", {}, frame.title));
    if (frame.value) element.prepend(valueControl(frame.value, frame.variable));
    if (frame.pages > 1) {
      const turn = (by) => () => link.send({ type: "page", page: (frame.page + by + frame.pages) % frame.pages });
      const where = `page ${frame.page + 1} of ${frame.pages}`;
      element.append(make("div", { className: "pg-pages" }, button("‹", "Previous page", turn(-1)), where, button("›", "Next page", turn(1))));
    }
    element.append(...frame.groups.map(group));
    if (!frame.groups.length) element.append(make("div", { className: "pg-group" }, "There are no parameters to move."));
  }

  function update(frame) {
    const next = JSON.stringify([frame.title, frame.variable, frame.page, frame.value?.range, frame.groups.map((g) => g.name)]);
    if (next !== signature) build(frame);
    signature = next;
    element.hidden = !frame.title;
    updates.forEach((apply) => apply(frame));
  }
  return { element, update };
}

function stageArea(link) {
  const element = make("div", { className: "pg-stage" });
  let svg, nodes, rows, edges;
  let zoom = null; // null until the user chooses: fit the width, while the text stays legible
  let selected;

  const natural = (side) => svg.viewBox.baseVal[side];
  const fitting = () => Math.min(1, (element.clientWidth - 2) / natural("width"));
  const scale = () => zoom ?? Math.max(0.72, fitting());
  function resize() {
    if (!svg || !element.clientWidth) return;
    const factor = scale();
    svg.style.width = `${natural("width") * factor}px`;
    svg.style.height = `${natural("height") * factor}px`;
  }
  function zoomBy(factor) {
    if (!svg) return;
    const before = scale();
    const whole = Math.min(fitting(), (element.clientHeight - 2) / natural("height"));
    zoom = factor ? Math.min(3, Math.max(0.05, before * factor)) : whole;
    const [x, y] = [element.scrollLeft + element.clientWidth / 2, element.scrollTop + element.clientHeight / 2];
    resize();
    element.scrollTo((x * zoom) / before - element.clientWidth / 2, (y * zoom) / before - element.clientHeight / 2);
  }
  function reveal(node) {
    const [inner, outer] = [node.getBoundingClientRect(), element.getBoundingClientRect()];
    if (inner.top >= outer.top && inner.bottom <= outer.bottom && inner.left >= outer.left && inner.right <= outer.right) return;
    element.scrollBy((inner.left + inner.right - outer.left - outer.right) / 2, (inner.top + inner.bottom - outer.top - outer.bottom) / 2);
  }

  function activate(target) {
    const node = target.closest("[data-node]");
    const state = target.closest("[data-state]");
    if (node) link.send({ type: "click", node: Number(node.dataset.node), state: state && Number(state.dataset.state) });
  }
  element.onclick = (event) => {
    if (!event.target.closest("[data-plane]")) return activate(event.target);
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    link.send({ type: "point", x, y }, "point");
  };
  element.onkeydown = (event) => {
    const stops = [...element.querySelectorAll("[role=button]")];
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!stops.includes(event.target)) return;
    if (move) stops[stops.indexOf(event.target) + move]?.focus();
    else if (event.key === "Enter" || event.key === " ") activate(event.target);
    else return;
    event.preventDefault();
    event.stopPropagation();
  };
  element.addEventListener("wheel", (event) => {
    if (!event.ctrlKey || !svg) return;
    event.preventDefault();
    zoomBy(Math.exp(-event.deltaY / 500));
  }, { passive: false });

  function draw(markup) {
    const stops = () => [...element.querySelectorAll("[role=button]")];
    const focused = stops().indexOf(document.activeElement);
    element.innerHTML = markup; // from Python, with the user's text escaped
    stops()[focused]?.focus({ preventScroll: true });
    svg = element.querySelector("svg.pg");
    nodes = [...element.querySelectorAll(".node")].map((node) => ({ node, base: node.getAttribute("class"), tag: node.querySelector(".tag") }));
    rows = [...element.querySelectorAll(".state")].map((row) => ({
      row,
      bar: row.querySelector(".bar"),
      tick: row.querySelector(".tick"),
      number: row.querySelector(".number"),
    }));
    edges = [...element.querySelectorAll("[data-head]")];
    selected = undefined;
    resize();
  }

  // Touch the page only where something changed: a large diagram is slow to lay out again.
  const set = (target, name, value) => target.getAttribute(name) === String(value) || target.setAttribute(name, value);
  const write = (target, text) => target.textContent === text || (target.textContent = text);
  function patch(frame) {
    if (!frame.bars) return;
    rows.forEach(({ row, bar, tick, number }, i) => {
      const chosen = frame.chosen.includes(i);
      set(bar, "width", frame.bars[i]);
      set(tick, "d", frame.ticks ? `M${frame.ticks[i]} -1.5v13` : "");
      write(number, frame.texts[i]);
      set(row, "class", chosen ? "state chosen" : "state");
      set(row, "aria-pressed", chosen);
    });
    nodes.forEach(({ node, base, tag }, i) => {
      const [style, note] = frame.marks[i] ?? ["", ""];
      set(node, "class", `${base} ${style} ${i === frame.selected ? "selected" : ""}`);
      write(tag, note);
      if (!frame.curves[i]) return;
      const [area, outline, lines] = frame.curves[i];
      set(node.querySelector(".area"), "d", area);
      set(node.querySelector(".was"), "d", outline);
      node.querySelectorAll(".line").forEach((line, k) => write(line, lines.flat()[k]));
    });
    edges.forEach((edge) => set(edge, "class", frame.marks[edge.dataset.head]?.[0] === "intervened" ? "edge cut" : "edge"));
    if (selected !== frame.selected) requestAnimationFrame(() => reveal(nodes[frame.selected].node));
    selected = frame.selected;
  }
  return { element, draw, patch, resize, zoomBy, zoomable: () => Boolean(svg) };
}

function render({ model, el }) {
  const link = channel(model);
  const stage = stageArea(link);
  const panel = sidePanel(link);
  const first = model.get("_frame");

  const modes = (first.modes ?? []).map((mode) => button(mode, mode, () => link.send({ type: "mode", mode })));
  const choice = make("select", { onchange: () => link.send({ type: "select", name: choice.value }) });
  choice.append(...model.get("_choices").map((name) => make("option", { value: name }, name)));
  choice.setAttribute("aria-label", "Variable");
  choice.hidden = !choice.length;
  const zooms = make("span", { className: "pg-joined" },
    button("−", "Zoom out", () => stage.zoomBy(0.8)),
    button("Fit", "Show the whole diagram", () => stage.zoomBy(0)),
    button("+", "Zoom in", () => stage.zoomBy(1.25)));
  const toolbar = make("div", { className: "pg-toolbar" },
    make("span", { className: "pg-joined", hidden: !modes.length }, ...modes),
    button("Reset", "Reset", () => link.send({ type: "reset" })),
    zooms,
    choice);
  const status = make("div", { className: "pg-status" });
  status.setAttribute("role", "status");
  const root = make("div", { className: "pg-explorer" }, toolbar, status, make("div", { className: "pg-body" }, stage.element, panel.element));
  // Plain keys belong to the controls. JupyterLab would take Enter, the arrows and the letters as commands.
  root.addEventListener("keydown", (event) => event.ctrlKey || event.metaKey || event.shiftKey || event.stopPropagation());
  el.append(root);

  let drawn;
  function paint() {
    const frame = model.get("_frame");
    if (drawn !== model.get("_stage")) stage.draw((drawn = model.get("_stage")));
    link.answered(frame.token);
    stage.patch(frame);
    panel.update(frame);
    modes.forEach((mode) => mode.setAttribute("aria-pressed", mode.textContent === frame.mode));
    if (choice.value !== frame.variable) choice.value = frame.variable;
    zooms.hidden = !stage.zoomable();
    const text = frame.message ? `⚠ ${frame.message}` : (frame.status ?? "");
    if (status.textContent !== text) status.textContent = text;
    status.classList.toggle("pg-failed", Boolean(frame.message));
  }
  paint();
  model.on("change:_frame", paint);
  model.on("change:_stage", paint);
  const observer = new ResizeObserver(stage.resize);
  observer.observe(root);
  return () => observer.disconnect();
}

export default { render };
