// A room from above, on a canvas. report/web/room.py describes the layout and the views that it draws.
// Users' text is drawn with fillText only.
class Floor {
  static RADAR_COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c6d31", "#7570b3"];
  static MARGIN = { left: 44, right: 22, top: 26, bottom: 44 }; // pixels around a strip, for names and ticks
  static THIN_PX = 170; // a room drawn narrower than this is cut into strips
  static PERSON_M = 0.25;

  static colour(radar) {
    return Floor.RADAR_COLOURS[radar % Floor.RADAR_COLOURS.length];
  }

  constructor(canvas, layout) {
    Object.assign(this, { canvas, layout, pen: canvas.getContext("2d"), views: [], heat: null });
    new ResizeObserver(() => this.paint()).observe(canvas.parentElement);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.paint());
  }

  // The room in `count` strips, which stand under each other or, if it is long in y, side by side.
  fold(count, width) {
    const [x0, y0, x1, y1] = this.layout.extent;
    const { left, right, top, bottom } = Floor.MARGIN;
    const [columns, rows] = x1 - x0 >= y1 - y0 ? [1, count] : [count, 1];
    const [across, up] = [Math.max(x1 - x0, 1) / rows, Math.max(y1 - y0, 1) / columns];
    const height = Math.max(0.78 * innerHeight, 420) * (rows > 1 ? 1.5 : 1);
    const scale = Math.min((width / columns - left - right) / across, (height / rows - top - bottom) / up);
    const cell = [across * scale + left + right, up * scale + top + bottom];
    const strips = Array.from({ length: count }, (_, index) => {
      const [row, column] = [index % rows, index % columns];
      const [x, y] = [x0 + row * across, y0 + column * up];
      const corner = [(width - columns * cell[0]) / 2 + column * cell[0] + left, row * cell[1] + top];
      return { extent: [x, y, x + across, y + up], corner };
    });
    return { scale, strips, height: rows * cell[1], breadth: scale * Math.min(x1 - x0, y1 - y0) };
  }

  paint() {
    const width = (this.width = this.canvas.clientWidth);
    if (!width) return;
    let plan = this.fold(1, width);
    for (let next; plan.breadth < Floor.THIN_PX; plan = next) {
      next = this.fold(plan.strips.length + 1, width);
      if (next.scale < 1.1 * plan.scale) break;
    }
    this.scale = plan.scale;
    this.canvas.style.height = `${Math.round(plan.height)}px`;
    this.canvas.width = Math.round(width * devicePixelRatio);
    this.canvas.height = Math.round(plan.height * devicePixelRatio);
    const style = getComputedStyle(this.canvas);
    this.theme = (name) => style.getPropertyValue(`--${name}`);
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(this.pen, { font: "12px system-ui,sans-serif", textBaseline: "middle", textAlign: "center" });
    for (const strip of plan.strips) this.paintStrip(strip);
  }

  paintStrip({ extent, corner: [left, top] }) {
    const [x0, y0, x1, y1] = extent;
    const [pen, view] = [this.pen, this.views.at(-1)];
    this.at = (x, y) => [left + (x - x0) * this.scale, top + (y1 - y) * this.scale];
    const within = (margin, paint) => {
      pen.save();
      pen.beginPath();
      pen.rect(left - margin, top - margin, (x1 - x0) * this.scale + 2 * margin, (y1 - y0) * this.scale + 2 * margin);
      pen.clip();
      paint();
      pen.restore();
    };
    within(0, () => this.paintCoverage(view));
    this.paintGrid(extent);
    within(0, () => this.paintHeat());
    within(1, () => this.paintPlan(view));
    if (view) within(Floor.MARGIN.right, () => [this.paintPoints(view), this.paintPosterior(view), this.paintPeople(view)]);
    this.layout.radars.forEach((radar, index) => {
      if (radar.x >= x0 - 1e-6 && radar.x <= x1 + 1e-6 && radar.y >= y0 - 1e-6 && radar.y <= y1 + 1e-6)
        this.paintRadar(radar, Floor.colour(index), view?.silent[index]);
    });
  }

  path(points, colour, width, dashes = []) {
    this.pen.beginPath();
    points.forEach((point) => this.pen.lineTo(...point));
    this.stroke(colour, width, dashes);
  }

  stroke(colour, width, dashes = []) {
    Object.assign(this.pen, { strokeStyle: colour, lineWidth: width });
    this.pen.setLineDash(dashes);
    this.pen.stroke();
    this.pen.setLineDash([]);
  }

  fill(colour, opacity = 1) {
    Object.assign(this.pen, { fillStyle: colour, globalAlpha: opacity });
    this.pen.fill();
    this.pen.globalAlpha = 1;
  }

  label(text, x, y, colour) {
    const half = Math.min(this.pen.measureText(text).width, this.width / 2) / 2;
    const centre = x < -half || x > this.width + half ? x : Math.min(Math.max(x, half + 2), this.width - half - 2);
    Object.assign(this.pen, { strokeStyle: this.theme("paper"), fillStyle: colour, lineWidth: 3, lineJoin: "round" });
    this.pen.strokeText(text, centre, y, 2 * half);
    this.pen.fillText(text, centre, y, 2 * half);
  }

  // All is hatched, except for what a radar that is sending can see.
  paintCoverage(view) {
    const [pen, height] = [this.pen, this.canvas.height / devicePixelRatio];
    pen.beginPath();
    for (let x = -height; x < this.width; x += 9) {
      pen.moveTo(x, height);
      pen.lineTo(x + height, 0);
    }
    this.stroke(`${this.theme("muted")}70`, 1);
    const sending = this.layout.radars
      .map((radar, index) => [radar, index])
      .filter(([radar, index]) => radar.heard && view && !view.silent[index]);
    const trace = (radar) => this.path(radar.sees.map((place) => this.at(...place)), "transparent", 1);
    for (const [radar] of sending) [trace(radar), this.fill(this.theme("paper"))];
    if (sending.length > Floor.RADAR_COLOURS.length) return; // so many outlines would be clutter
    for (const [radar, index] of sending) [trace(radar), this.stroke(`${Floor.colour(index)}55`, 1)];
  }

  paintGrid([x0, y0, x1, y1]) {
    const step = [1, 2, 5, 10, 20, 50, 100, 500, 2000].find((metres) => metres * this.scale > 46) ?? 10000;
    for (let x = Math.ceil(x0 / step) * step; x <= x1; x += step) {
      this.path([this.at(x, y0), this.at(x, y1)], this.theme("rule"), 1);
      this.label(`${x} m`, this.at(x, y0)[0], this.at(x, y0)[1] + 32, this.theme("muted"));
    }
    for (let y = Math.ceil(y0 / step) * step; y <= y1; y += step) {
      this.path([this.at(x0, y), this.at(x1, y)], this.theme("rule"), 1);
      this.label(`${y} m`, this.at(x0, y)[0] - 27, this.at(x0, y)[1], this.theme("muted"));
    }
  }

  paintHeat() {
    const { cell_m: size, cells } = this.heat ?? { cells: [] };
    const longest = cells.reduce((most, [, , seconds]) => Math.max(most, seconds), 0);
    for (const [x, y, seconds] of cells) {
      this.pen.beginPath();
      this.pen.rect(...this.at(x - size / 2, y + size / 2), size * this.scale, size * this.scale);
      this.fill(this.theme("heat"), 0.75 * Math.sqrt(seconds / longest));
    }
  }

  // The walls, the zones with their head counts, and the counting lines.
  paintPlan(view) {
    const [room, colour] = [this.layout.room, this.theme("zone")];
    const corners = [[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]];
    if (room) this.path(corners.map(([i, j]) => this.at(room.x[i], room.y[j])), this.theme("muted"), 2);
    this.layout.zones.forEach(({ name, polygon }, index) => {
      const outline = [...polygon, polygon[0]].map((place) => this.at(...place));
      const [xs, ys] = [0, 1].map((axis) => outline.map((point) => point[axis]));
      const people = view?.zones[index]?.people;
      this.path(outline, colour, 1.5);
      this.fill(colour, people ? 0.14 : 0.03);
      this.label(`${name}: ${people ?? "?"}`, (Math.min(...xs) + Math.max(...xs)) / 2, Math.min(...ys) + 11, colour);
    });
    for (const line of this.layout.lines) {
      const [from, to] = [this.at(...line.from), this.at(...line.to)];
      this.path([from, to], colour, 2, [7, 4]);
      this.label(line.name, (from[0] + 3 * to[0]) / 4, (from[1] + 3 * to[1]) / 4, colour);
    }
  }

  paintRadar(radar, colour, silent) {
    const [x, y] = this.at(radar.x, radar.y);
    const corner = (turn, length) => [
      x + length * Math.cos(radar.heading + turn),
      y - length * Math.sin(radar.heading + turn),
    ];
    const outline = [corner(0, 10), corner(2.3, 9), corner(-2.3, 9), corner(0, 10)];
    this.path(outline, silent ? this.theme("truth") : this.theme("paper"), 3);
    this.fill(silent ? this.theme("paper") : colour);
    const [text, ink] = silent ? [`${radar.name} (silent)`, this.theme("truth")] : [radar.name, colour];
    this.label(text, x, y + (Math.sin(radar.heading) > 0.5 ? 17 : -17), ink);
  }

  paintPoints(view) {
    view.points.forEach((points, radar) => {
      this.pen.beginPath();
      for (let i = 0; i < points.length; i += 2) {
        const [x, y] = this.at(points[i], points[i + 1]);
        this.pen.moveTo(x, y);
        this.pen.arc(x, y, 2, 0, 2 * Math.PI);
      }
      this.fill(Floor.colour(radar), 0.7);
    });
  }

  paintPosterior(view) {
    const heaviest = Math.max(...view.posterior.map(([weight]) => weight));
    for (const [weight, x, y, xx, xy, yy] of view.posterior) {
      const [mean, half] = [(xx + yy) / 2, Math.hypot((xx - yy) / 2, xy)];
      const axes = [mean + half, mean - half].map((variance) => 2 * Math.sqrt(Math.max(variance, 0)) * this.scale);
      const strength = 0.2 + (0.8 * weight) / (heaviest || 1);
      this.pen.beginPath();
      this.pen.ellipse(...this.at(x, y), ...axes, -Math.atan2(2 * xy, xx - yy) / 2, 0, 2 * Math.PI);
      this.fill(this.theme("posterior"), strength / 3);
      this.pen.globalAlpha = strength;
      this.stroke(this.theme("posterior"), 1.5);
      this.pen.globalAlpha = 1;
    }
  }

  paintPeople(view) {
    const radius = Math.max(7, Floor.PERSON_M * this.scale);
    for (const [track, x, y, vx, vy, measured] of view.tracks) {
      const [[u, v], ink] = [this.at(x, y), this.theme(measured ? "ink" : "muted")];
      const trail = this.views.flatMap((earlier) => earlier.tracks.filter(([other]) => other === track));
      this.path(trail.map(([, ...place]) => this.at(...place)), `${ink}66`, 2);
      if (measured) this.path([[u, v], this.at(x + vx / 2, y + vy / 2)], ink, 1.5);
      this.pen.beginPath();
      this.pen.arc(u, v, radius, 0, 2 * Math.PI);
      this.stroke(ink, 2, measured ? [] : [4, 4]);
      this.label(measured ? `${track}` : `${track} (held)`, u, v - radius - 9, ink);
    }
    for (const [u, v] of view.truth.map((place) => this.at(...place))) {
      this.path([[u - 4, v - 4], [u + 4, v + 4]], this.theme("truth"), 1.5);
      this.path([[u - 4, v + 4], [u + 4, v - 4]], this.theme("truth"), 1.5);
    }
  }
}
