// Shows a chart's values on hover and focus, and zooms time series. The server draws every chart:
// a zoom is a navigation to the same page with the parameter zoom=FIRST..LAST.

const MIN_DRAG_PIXELS = 6;
const MIN_ZOOMABLE_POINTS = 3;
const TOOLTIP_GAP_PIXELS = 10;

/**
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function createElement(tag, className, ...children) {
  const element = document.createElement(tag);

  element.className = className;
  element.append(...children);
  return element;
}

/**
 * The aria-label of `point` has its label, and then a line "NAME: VALUE" for each series.
 * @param {SVGElement} point
 */
function createTooltip(point) {
  const [label, ...lines] = (point.getAttribute("aria-label") ?? "").split("\n");
  const colors = (point.dataset.colors ?? "").split(" ");
  const rows = lines.map((line, index) => {
    const separatorIndex = line.lastIndexOf(": ");
    const swatch = createElement("i", colors[index] ? `color-${colors[index]}` : "");
    const value = createElement("span", "", line.slice(separatorIndex + 2));

    return createElement("div", "", swatch, line.slice(0, separatorIndex), value);
  });
  const tooltip = createElement("div", "tooltip", createElement("b", "", label), ...rows);

  tooltip.ariaHidden = "true";
  return tooltip;
}

/**
 * Puts `tooltip` below a row, or beside a column, and within the width of `figure`.
 * @param {HTMLElement} tooltip
 * @param {SVGElement} point
 * @param {HTMLElement} figure
 */
function positionTooltip(tooltip, point, figure) {
  const bounds = figure.getBoundingClientRect();
  const target = point.getBoundingClientRect();
  const isRow = target.width > 4 * target.height;
  const fitsRight = target.right + TOOLTIP_GAP_PIXELS + tooltip.offsetWidth <= bounds.right;
  const besideX = fitsRight
    ? target.right + TOOLTIP_GAP_PIXELS
    : target.left - TOOLTIP_GAP_PIXELS - tooltip.offsetWidth;
  const x = isRow ? target.left + (target.width - tooltip.offsetWidth) / 2 : besideX;

  tooltip.style.left = `${Math.max(x - bounds.left, 0)}px`;
  tooltip.style.top = `${(isRow ? target.bottom : target.top) - bounds.top}px`;
}

function hideTooltip() {
  document.querySelector(".tooltip")?.remove();
  document.querySelector(".point.active")?.classList.remove("active");
}

/** One drawing of a chart. */
class InteractiveChart {
  /** The index at which the selection began, or -1. */
  #anchorIndex = -1;
  /** @type {number | undefined} The clientX at which the pointer went down. */
  #dragStartX;
  #isDragging = false;
  /** Whether the pointer went down as a first touch of a point, which only shows its values. */
  #isPreview = false;

  /**
   * @param {HTMLElement} figure
   * @param {SVGSVGElement} svg
   */
  constructor(figure, svg) {
    this.figure = figure;
    this.svg = svg;
    this.points = /** @type {SVGElement[]} */ ([...svg.querySelectorAll(".point")]);
    this.isZoomable = this.points.length >= MIN_ZOOMABLE_POINTS && "key" in this.points[0].dataset;
  }

  addListeners() {
    const { svg, figure } = this;

    svg.addEventListener("pointerdown", (event) => this.#handlePointerDown(event));
    svg.addEventListener("pointermove", (event) => this.#handlePointerMove(event));
    svg.addEventListener("pointerup", (event) => this.#handlePointerUp(event));
    svg.addEventListener("pointercancel", () => this.#clearSelection());
    svg.addEventListener("pointerleave", (event) => {
      if (event.pointerType !== "touch") hideTooltip();
    });
    svg.addEventListener("dragstart", (event) => event.preventDefault());
    svg.addEventListener("click", (event) => {
      if (this.#isDragging || this.#isPreview) event.preventDefault();
    });
    svg.addEventListener("keydown", (event) => this.#handleKey(event));
    // Chromium makes an SVG element with a focus listener a tab stop, so the figure listens.
    figure.addEventListener("focusin", (event) => this.#showTooltip(this.#getTargetIndex(event)));
    figure.addEventListener("focusout", hideTooltip);
  }

  /** @param {Event} event */
  #getTargetIndex(event) {
    return this.points.findIndex((point) => point.contains(/** @type {Node} */ (event.target)));
  }

  /**
   * Returns the index of the column nearest to `clientX`.
   * @param {number} clientX
   */
  #findColumnIndex(clientX) {
    const { left, width } = this.points[0].getBoundingClientRect();
    const { right } = this.points[this.points.length - 1].getBoundingClientRect();
    const index = Math.floor(((clientX - left) / (right - left || width)) * this.points.length);

    return Math.min(Math.max(index, 0), this.points.length - 1);
  }

  /** @param {number} index ignored if it is -1 */
  #showTooltip(index) {
    const point = this.points[index];

    if (!point || point.classList.contains("active")) return;
    hideTooltip();
    point.classList.add("active");
    positionTooltip(this.figure.appendChild(createTooltip(point)), point, this.figure);
  }

  /** @param {number} endIndex */
  #selectTo(endIndex) {
    const first = Math.min(this.#anchorIndex, endIndex);
    const last = Math.max(this.#anchorIndex, endIndex);

    this.points.forEach((point, index) =>
      point.classList.toggle("selected", index >= first && index <= last),
    );
  }

  #clearSelection() {
    this.#anchorIndex = -1;
    this.#dragStartX = undefined;
    this.#selectTo(-1);
  }

  #zoomToSelection() {
    const keys = this.points
      .filter((point) => point.classList.contains("selected"))
      .map((point) => point.dataset.key);
    const url = new URL(location.href);

    this.#clearSelection();
    if (keys.length < 2) return;
    url.searchParams.set("zoom", `${keys[0]}..${keys.at(-1)}`);
    url.hash = this.figure.id;
    location.assign(url);
  }

  /** @param {PointerEvent} event */
  #handlePointerDown(event) {
    const index = this.#getTargetIndex(event);

    this.#clearSelection();
    this.#isDragging = false;
    this.#isPreview =
      event.pointerType === "touch" && !this.points[index]?.classList.contains("active");
    this.#showTooltip(index);
    if (this.isZoomable && event.button === 0) this.#dragStartX = event.clientX;
  }

  /** @param {PointerEvent} event */
  #handlePointerMove(event) {
    if (event.buttons === 0) this.#dragStartX = undefined;
    if (this.#dragStartX === undefined) {
      this.#showTooltip(this.#getTargetIndex(event));
      return;
    }
    if (!this.#isDragging && Math.abs(event.clientX - this.#dragStartX) < MIN_DRAG_PIXELS) return;

    const index = this.#findColumnIndex(event.clientX);
    this.#isDragging = true;
    this.#anchorIndex = this.#findColumnIndex(this.#dragStartX);
    this.svg.setPointerCapture(event.pointerId);
    this.#selectTo(index);
    this.#showTooltip(index);
  }

  /** @param {PointerEvent} event */
  #handlePointerUp(event) {
    if (event.button === 0) this.#zoomToSelection();
  }

  /** @param {KeyboardEvent} event */
  #handleKey(event) {
    const index = this.#getTargetIndex(event);
    /** @type {Record<string, number>} */
    const targets = {
      ArrowLeft: index - 1,
      ArrowUp: index - 1,
      ArrowRight: index + 1,
      ArrowDown: index + 1,
      Home: 0,
      End: this.points.length - 1,
    };

    this.#isDragging = this.#isPreview = false;
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Escape") {
      this.#clearSelection();
      hideTooltip();
    } else if (event.key === "Enter" && this.#anchorIndex >= 0) {
      event.preventDefault();
      this.#zoomToSelection();
    } else if (event.key in targets) {
      event.preventDefault();
      this.#moveFocus(index, targets[event.key], event.shiftKey && this.isZoomable);
    }
  }

  /**
   * @param {number} fromIndex
   * @param {number} toIndex ignored if it is out of range
   * @param {boolean} extendsSelection
   */
  #moveFocus(fromIndex, toIndex, extendsSelection) {
    if (!this.points[toIndex]) return;
    if (extendsSelection) {
      if (this.#anchorIndex < 0) this.#anchorIndex = fromIndex;
      this.#selectTo(toIndex);
    } else {
      this.#clearSelection();
    }
    this.points.forEach((point, index) => (point.tabIndex = index === toIndex ? 0 : -1));
    this.points[toIndex].focus();
  }
}

/** @param {HTMLElement} figure */
function addZoomHint(figure) {
  const hint = createElement("span", "zoom-hint", "Drag to zoom");

  hint.title = "With the keyboard, select with Shift and the arrow keys, and press Enter";
  figure.classList.add("zoomable");
  if (!figure.querySelector(".reset-zoom")) figure.querySelector("figcaption")?.append(hint);
}

for (const figure of document.querySelectorAll("figure")) {
  const charts = [...figure.querySelectorAll("svg")].map(
    (svg) => new InteractiveChart(figure, svg),
  );

  for (const chart of charts) chart.addListeners();
  if (charts[0].isZoomable) addZoomHint(figure);
}
