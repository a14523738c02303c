"use strict";
// The slides are measured here, with the fonts of the computer that shows them. One that is too tall is continued on
// another page, and its text is never made smaller than this:
const SMALLEST_TEXT = 24;
const WIDTH = 1280, HEIGHT = 720, FIGURE_WIDTH = 1260, GAP = 16;

const all = (root, selector) => [...root.querySelectorAll(selector)];
const is = (part, ...kinds) => kinds.some((kind) => part.classList.contains(kind));
const heightOf = (element) => element.getBoundingClientRect().height;
const heightWithMargins = (part) => heightOf(part) + 2 * parseFloat(getComputedStyle(part).marginTop);
const usedHeight = (parts) => [...parts.children].reduce((sum, part) => sum + heightWithMargins(part) + GAP, -GAP);
const figureOf = (part) => (is(part, "diagram", "picture") ? part.firstElementChild : null);
const rowsOf = (part) => all(part, ":scope > .line, :scope > :is(ul, ol) > li, tr:has(td)");

// Figures

function sizeOf(figure) {
  const { width, height } = figure.viewBox?.baseVal ?? { width: figure.naturalWidth, height: figure.naturalHeight };
  return [width || 640, height || 360];
}

function scaleFigure(figure, scale) {
  const [width, height] = sizeOf(figure);
  scale = Math.min(scale, FIGURE_WIDTH / width);
  Object.assign(figure.style, { width: `${width * scale}px`, height: `${height * scale}px` });
  return scale;
}

// A diagram loses its margins, and is drawn large enough for its labels. One that is then taller than a whole slide is
// shown in overlapping views, from the top down.
function prepareDiagram(svg) {
  svg.querySelector("rect").remove(); // its white ground
  const drawn = svg.getBBox(), left = drawn.x - 8, top = drawn.y - 3, width = drawn.width + 16;
  const room = HEIGHT - 16, whole = Math.max(1.4, room / (drawn.height + 6)); // below 1.4, labels would collide
  const scale = Math.min(SMALLEST_TEXT / 15, whole, FIGURE_WIDTH / width);
  const height = Math.min(drawn.height + 6, room / scale + 0.01), beyond = drawn.height + 6 - height;
  svg.setAttribute("viewBox", `${left} ${top} ${width} ${height}`);
  scaleFigure(svg, scale);
  const more = Math.ceil(beyond / (height / 2));
  for (let view = more; view > 0; view--) {
    const part = svg.parentNode.cloneNode(true);
    part.firstElementChild.setAttribute("viewBox", `${left} ${top + (beyond * view) / more} ${width} ${height}`);
    svg.parentNode.after(part);
  }
}

function fillWithFigures(parts) {
  const figures = [...parts.children].map(figureOf).filter(Boolean);
  const spare = Math.max(0, heightOf(parts) - usedHeight(parts) - 1) / figures.length;
  for (const figure of figures) {
    const scale = scaleFigure(figure, Math.min((heightOf(figure) + spare) / sizeOf(figure)[1], 2.2));
    all(figure, "text").forEach((label) => enlargeLabel(label, (SMALLEST_TEXT + 0.1) / scale));
  }
}

// A small label grows taller, and hardly wider, so that it stays in its box.
function enlargeLabel(label, size) {
  const growth = size / label.getAttribute("font-size");
  if (growth > 1.04) {
    label.setAttribute("textLength", 1.04 * label.getComputedTextLength());
    label.setAttribute("lengthAdjust", "spacingAndGlyphs");
  }
  if (growth > 1) label.setAttribute("font-size", size);
}

// Larger type where there is room for it, and figures in all the room that is left.
function fill(slide) {
  const parts = slide.querySelector(".parts");
  if (slide.querySelector(".diagram, .picture")) return fillWithFigures(parts);
  const printed = () => all(parts, ".printed .line, tr").reduce((sum, row) => sum + heightOf(row), 0);
  const before = printed();
  slide.classList.add("roomy");
  const wraps = printed() > 1.2 * before || parts.scrollWidth > parts.clientWidth;
  if (wraps || usedHeight(parts) > 0.85 * heightOf(parts)) slide.classList.remove("roomy");
}

// Things that are too wide

function narrowTable(table, room) {
  if (table.offsetWidth > room) table.style.cssText = `--table: ${SMALLEST_TEXT}px; --cell: 7px`;
  if (table.offsetWidth <= room) return;
  // The columns that don't fit go on in another table, beside the first column again.
  const edge = table.getBoundingClientRect().left + room, rest = table.cloneNode(true);
  const fitting = [...table.rows[0].cells].filter((cell) => cell.getBoundingClientRect().right <= edge).length;
  if (fitting < 2 || table.querySelector("[colspan], [rowspan]")) return void (table.style.overflowWrap = "anywhere");
  for (const row of table.rows) [...row.cells].slice(fitting).forEach((cell) => cell.remove());
  for (const row of rest.rows) [...row.cells].slice(1, fitting).forEach((cell) => cell.remove());
  const part = table.closest(".parts > *"), next = part.cloneNode(false);
  next.append(rest);
  part.after(next);
  narrowTable(rest, room);
}

function prepare(slide) {
  const room = slide.querySelector(".parts").clientWidth - 64;
  all(slide, ".diagram svg").forEach(prepareDiagram);
  all(slide, ".picture img").forEach((image) => scaleFigure(image, Math.min(1.6, 400 / sizeOf(image)[1])));
  all(slide, ".parts table").forEach((table) => narrowTable(table, room));
  for (const formula of all(slide, ".formula")) {
    for (let size = 42; size >= SMALLEST_TEXT && formula.scrollWidth > room; size -= 2) {
      formula.style.fontSize = `${size}px`;
    }
  }
}

// Slides that are too tall

// The places where a slide can be divided, with the height after each, and how much a division there would hurt.
function piecesOf(parts) {
  return parts.flatMap((part, index) => {
    const rows = rowsOf(part), before = parts[index - 1];
    const frame = heightWithMargins(part) + GAP - rows.reduce((sum, row) => sum + heightOf(row), 0);
    let harm = 3;
    if (before && is(before, "point", "text", "step") && !is(part, "point")) harm = 12;
    if (is(part, "printed") && rows.length < 4) harm = 8;
    if (is(part, "conclusion", "caption")) harm = 12;
    if (!rows.length) return [{ part, frame, height: 0, harm }];
    return rows.map((row, number) => {
      const within = !is(row, "line") ? 8 : is(row, "gap") ? 7 + +row.style.getPropertyValue("--indent") / 2 : 22;
      return { part, frame, number, height: heightOf(row), harm: number ? within : harm };
    });
  });
}

// The division that does the least harm, as a list of pages with their pieces.
function divide(pieces, room) {
  const best = [{ harm: 0, pages: [] }];
  for (let end = 1; end <= pieces.length; end++) {
    for (let start = end - 1, height = -GAP; start >= 0; start--) {
      const piece = pieces[start];
      height += piece.height + (start === end - 1 || piece.part !== pieces[start + 1].part ? piece.frame : 0);
      if (height > room && start < end - 1) break;
      const emptiness = Math.max(0, 1 - height / room);
      const harm = best[start].harm + 10 + piece.harm + 8 * emptiness ** 2;
      if (!best[end] || harm < best[end].harm) best[end] = { harm, pages: [...best[start].pages, pieces.slice(start, end)] };
    }
  }
  return best.at(-1).pages;
}

function paginate(slide) {
  prepare(slide);
  const box = slide.querySelector(".parts"), room = heightOf(box) - 2;
  // A figure that is under its point does without its caption, rather than take another page.
  const whole = divide(piecesOf([...box.children]), room);
  const shorter = divide(piecesOf([...box.children].filter((part) => !part.matches(".point ~ .caption"))), room);
  const pages = (shorter.length < whole.length ? shorter : whole)
    .filter((pieces) => pieces.length > 1 || !is(pieces[0].part, "caption"));
  const copies = pages.map((pieces) => {
    const page = slide.cloneNode(true), parts = [...new Set(pieces.map((piece) => piece.part))];
    page.querySelector(".parts").replaceChildren(...parts.map((part) => {
      const copy = part.cloneNode(true), kept = pieces.filter((piece) => piece.part === part).map((piece) => piece.number);
      rowsOf(copy).forEach((row, number) => kept.includes(number) || row.remove());
      const numbered = copy.querySelector(":scope > ol");
      if (numbered) numbered.start += kept[0];
      return copy;
    }));
    page.classList.toggle("bare", parts.some((part) => is(part, "diagram") && heightOf(part) > room));
    return page;
  });
  slide.replaceWith(...copies);
  return copies;
}

// Showing

let slides = [], position = 0, speaker = null;

function notesOf(slide) {
  const place = document.createElement("p"), next = slides[position + 1]?.querySelector("h2").textContent;
  place.textContent = `${position + 1} / ${slides.length}` + (next ? ` · ${document.body.dataset.next} → ${next}` : "");
  place.style.color = "#566275";
  return place.outerHTML + slide.querySelector("aside").innerHTML;
}

function show(wanted) {
  position = Math.max(0, Math.min(wanted || 0, slides.length - 1));
  slides.forEach((slide, index) => slide.classList.toggle("current", index === position));
  slides[position].scrollIntoView({ block: "nearest" });
  for (const view of speaker && !speaker.closed ? [window, speaker] : [window]) {
    const notes = view.document.querySelector(".notes");
    notes.innerHTML = notesOf(slides[position]);
    notes.scrollTop = 0;
    view.scrollTo(0, 0);
  }
  history.replaceState(null, "", `#${position + 1}`);
}

function forward() {
  const slide = slides[position];
  if (slide.querySelector(".answer") && !is(slide, "revealed")) slide.classList.add("revealed");
  else show(position + 1);
}

function back() {
  if (is(slides[position], "revealed")) slides[position].classList.remove("revealed");
  else show(position - 1);
}

function scaleToWindow() {
  const main = document.querySelector("main");
  main.style.setProperty("--scale", Math.min(main.clientWidth / WIDTH, main.clientHeight / HEIGHT));
}

function toggle(mode) {
  document.body.classList.toggle(mode);
  scaleToWindow();
  show(position);
}

function openSpeaker() {
  speaker = window.open("", "", "width=900,height=700");
  if (!speaker) return toggle("with-notes"); // the browser blocks pop-ups
  speaker.document.title = document.title;
  speaker.document.head.append(document.querySelector("style").cloneNode(true));
  speaker.document.body.outerHTML = '<body class="speaker"><div class="notes"></div></body>';
  speaker.onkeydown = onKey;
  show(position);
}

const KEYS = {
  ArrowRight: forward, ArrowDown: forward, PageDown: forward, Space: forward,
  ArrowLeft: back, ArrowUp: back, PageUp: back,
  Home: () => show(0),
  End: () => show(slides.length),
  Escape: () => toggle("overview"),
  KeyN: () => toggle("with-notes"),
  KeyS: openSpeaker,
  KeyF: () => (document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen()),
};

function onKey(event) {
  const action = KEYS[event.code]; // by the key's place, so that a Chinese input method changes nothing
  if (!action || event.ctrlKey || event.altKey || event.metaKey) return;
  event.preventDefault();
  action();
}

function onClick(event) {
  if (is(document.body, "overview")) {
    if (!event.target.closest("section")) return;
    position = slides.indexOf(event.target.closest("section"));
    toggle("overview");
  } else if (!event.target.closest("a") && getSelection().isCollapsed) {
    (event.clientX < innerWidth / 3 ? back : forward)();
  }
}

addEventListener("load", () => {
  slides = all(document, "section").flatMap(paginate);
  slides.forEach((slide, index) => {
    slide.querySelector(".number").textContent = `${index + 1} / ${slides.length}`;
    fill(slide);
  });
  document.body.classList.add("ready");
  scaleToWindow();
  show(location.hash.slice(1) - 1);
  addEventListener("keydown", onKey);
  addEventListener("resize", scaleToWindow);
  addEventListener("hashchange", () => show(location.hash.slice(1) - 1));
  document.querySelector("main").addEventListener("click", onClick);
});
