// A top view of a room, with a table of its radars. room.py describes the layout and the views that it takes.
// Users' text is set with textContent or fillText only.
class Room {
  static TRAIL_S = 3;
  static RADAR_COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c6d31", "#7570b3"];
  static INK = "#1c2430";
  static POSTERIOR = "#7b3fbf";
  static TRUTH = "#c1121f";

  static element(parent, tag, style = "", text = "") {
    const element = parent.appendChild(document.createElement(tag));
    element.style.cssText = style;
    element.textContent = text;
    return element;
  }

  static colour(radar) {
    return Room.RADAR_COLOURS[radar % Room.RADAR_COLOURS.length];
  }

  static load(bytesPerSecond) {
    const bits = 8 * bytesPerSecond;
    return bits >= 1e6 ? `${(bits / 1e6).toFixed(2)} Mbit/s` : `${(bits / 1e3).toFixed(1)} kbit/s`;
  }

  constructor(parent, layout) {
    const add = Room.element;
    this.layout = layout;
    const box = add(parent, "div", `display:flex;flex-wrap:wrap;gap:16px;align-items:flex-start;
      font:14px system-ui,sans-serif;color:${Room.INK};background:#fff`);
    this.canvas = add(box, "canvas", "flex:1 1 420px;min-width:0;max-width:min(100%,82vh);aspect-ratio:1");
    this.canvas.setAttribute("role", "img");
    this.canvas.setAttribute("aria-label", "Top view of the room");
    const side = add(box, "div", "flex:0 1 340px;min-width:0");
    const radars = this.table(side, "radars", ["Radar", "Frames/s", "Sidelink"]);
    this.radarRows = layout.radars.map((radar, index) => {
      const row = this.row(radars, ["", "", ""]);
      add(row.cells[0], "span", `color:${Room.colour(index)}`, "\u25cf ");
      add(row.cells[0], "span", "overflow-wrap:anywhere", radar.name);
      return row;
    });
    this.people = this.table(side, "people", ["Track", "x (m)", "y (m)"]);
    const key = add(side, "p", "margin:0;line-height:1.6;color:#55606e");
    add(key, "div", "", "Wedges: each radar's field of view.");
    add(key, "div", "", "Dots: its points.");
    add(key, "div", `color:${Room.POSTERIOR}`, "Ellipses: the posterior, at 2\u03c3.");
    add(key, "div", `color:${Room.INK}`, `Rings: tracks, with velocity and a ${Room.TRAIL_S} s trail.`);
    this.truthKey = add(key, "div", `color:${Room.TRUTH};display:none`, "Crosses: the truth.");
    new ResizeObserver(() => this.paint()).observe(this.canvas);
  }

  table(parent, name, headings) {
    const table = Room.element(parent, "table", `width:100%;margin:0 0 14px;border-collapse:collapse;
      font-variant-numeric:tabular-nums`);
    table.className = name;
    this.row(table.createTHead(), headings).style.cssText = "font-weight:600;border-bottom:1px solid #c9d0d9";
    return table.createTBody();
  }

  row(section, texts) {
    const row = section.insertRow();
    texts.forEach((text, i) => Room.element(row, "td", `padding:3px 6px;text-align:${i ? "right" : "left"}`, text));
    return row;
  }

  // Draw the last of `views`; those before it give the trails.
  show(views) {
    const view = views.at(-1);
    this.views = views.filter((earlier) => view.time - earlier.time <= Room.TRAIL_S);
    view.rates.forEach(([frames, bytes], index) => {
      this.radarRows[index].cells[1].textContent = frames ? frames.toFixed(1) : "silent";
      this.radarRows[index].cells[2].textContent = Room.load(bytes);
    });
    this.people.replaceChildren();
    for (const [track, x, y] of view.tracks) this.row(this.people, [track, x.toFixed(2), y.toFixed(2)]);
    if (view.truth.length) this.truthKey.style.display = "";
    this.paint();
  }

  paint() {
    const size = this.canvas.clientWidth;
    if (!size) return;
    const pen = this.canvas.getContext("2d");
    this.canvas.width = this.canvas.height = Math.round(size * devicePixelRatio);
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "12px system-ui,sans-serif";
    pen.textBaseline = "middle";
    const [x0, y0, x1, y1] = this.layout.extent;
    this.size = size;
    this.scale = (size - 88) / Math.max(x1 - x0, y1 - y0, 1);
    this.at = (x, y) => [size / 2 + (x - (x0 + x1) / 2) * this.scale, size / 2 - (y - (y0 + y1) / 2) * this.scale];
    this.paintFloor(pen);
    const view = this.views?.at(-1);
    if (view) {
      this.paintPoints(pen, view);
      this.paintPeople(pen, view);
      this.paintPosterior(pen, view);
    }
    this.paintRadars(pen);
  }

  path(pen, points, colour, width) {
    pen.beginPath();
    points.forEach((point) => pen.lineTo(...point));
    pen.strokeStyle = colour;
    pen.lineWidth = width;
    pen.stroke();
  }

  label(pen, text, x, y, colour) {
    const half = Math.min(pen.measureText(text).width, this.size / 2) / 2;
    const centre = Math.min(Math.max(x, half + 2), this.size - half - 2);
    pen.textAlign = "center";
    pen.strokeStyle = "#fff";
    pen.lineWidth = 3;
    pen.strokeText(text, centre, y, 2 * half);
    pen.fillStyle = colour;
    pen.fillText(text, centre, y, 2 * half);
  }

  paintFloor(pen) {
    const [x0, y0, x1, y1] = this.layout.extent;
    const [left, top] = this.at(x0, y1);
    const [right, bottom] = this.at(x1, y0);
    const step = 2 ** Math.ceil(Math.log2(60 / this.scale));
    for (let x = Math.ceil(x0 / step) * step; x <= x1; x += step) {
      this.path(pen, [this.at(x, y0), this.at(x, y1)], "#e3e7ec", 1);
      this.label(pen, `${x} m`, this.at(x, y0)[0], bottom + 32, "#6b7684");
    }
    for (let y = Math.ceil(y0 / step) * step; y <= y1; y += step) {
      this.path(pen, [this.at(x0, y), this.at(x1, y)], "#e3e7ec", 1);
      this.label(pen, `${y} m`, left - 26, this.at(x0, y)[1], "#6b7684");
    }
    pen.save();
    pen.beginPath();
    pen.rect(left, top, right - left, bottom - top);
    pen.clip();
    this.layout.radars.forEach((radar, index) => {
      const [x, y] = this.at(radar.x, radar.y);
      pen.beginPath();
      pen.moveTo(x, y);
      pen.arc(x, y, 2 * this.size, -radar.heading - radar.fov / 2, -radar.heading + radar.fov / 2);
      pen.closePath();
      pen.fillStyle = `${Room.colour(index)}08`;
      pen.strokeStyle = `${Room.colour(index)}66`;
      pen.lineWidth = 1;
      pen.fill();
      if (radar.fov < 6.28) pen.stroke();
    });
    pen.restore();
    const room = this.layout.room;
    if (room) {
      const corners = [[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]];
      this.path(pen, corners.map(([i, j]) => this.at(room.x[i], room.y[j])), "#55606e", 1.5);
    }
  }

  paintRadars(pen) {
    this.layout.radars.forEach((radar, index) => {
      const [x, y] = this.at(radar.x, radar.y);
      const corner = (turn, length) => [
        x + length * Math.cos(radar.heading + turn),
        y - length * Math.sin(radar.heading + turn),
      ];
      this.path(pen, [corner(0, 10), corner(2.3, 9), corner(-2.3, 9), corner(0, 10)], "#fff", 2);
      pen.fillStyle = Room.colour(index);
      pen.fill();
      this.label(pen, radar.name, x, y + (Math.sin(radar.heading) > 0.5 ? 17 : -17), Room.colour(index));
    });
  }

  paintPosterior(pen, view) {
    const heaviest = Math.max(...view.posterior.map(([weight]) => weight));
    pen.fillStyle = pen.strokeStyle = Room.POSTERIOR;
    pen.lineWidth = 1.5;
    for (const [weight, x, y, xx, xy, yy] of view.posterior) {
      const mean = (xx + yy) / 2;
      const half = Math.hypot((xx - yy) / 2, xy);
      const axes = [mean + half, mean - half].map((variance) => 2 * Math.sqrt(Math.max(variance, 0)) * this.scale);
      pen.beginPath();
      pen.ellipse(...this.at(x, y), ...axes, -Math.atan2(2 * xy, xx - yy) / 2, 0, 2 * Math.PI);
      const strength = 0.2 + (0.8 * weight) / (heaviest || 1);
      pen.globalAlpha = strength / 5;
      pen.fill();
      pen.globalAlpha = strength;
      pen.stroke();
    }
    pen.globalAlpha = 1;
  }

  paintPoints(pen, view) {
    view.points.forEach((points, radar) => {
      pen.fillStyle = `${Room.colour(radar)}cc`;
      for (let i = 0; i < points.length; i += 2) {
        pen.beginPath();
        pen.arc(...this.at(points[i], points[i + 1]), 2, 0, 2 * Math.PI);
        pen.fill();
      }
    });
  }

  paintPeople(pen, view) {
    for (const [track, x, y, vx, vy] of view.tracks) {
      const trail = this.views.flatMap((earlier) => earlier.tracks.filter(([other]) => other === track));
      this.path(pen, trail.map(([, ...place]) => this.at(...place)), `${Room.INK}66`, 2);
      const [u, v] = this.at(x, y);
      this.path(pen, [[u, v], this.at(x + vx / 2, y + vy / 2)], Room.INK, 1.5);
      pen.beginPath();
      pen.arc(u, v, Math.max(6, 0.25 * this.scale), 0, 2 * Math.PI);
      pen.stroke();
      this.label(pen, `${track}`, u, v - Math.max(6, 0.25 * this.scale) - 9, Room.INK);
    }
    for (const [u, v] of view.truth.map((place) => this.at(...place))) {
      this.path(pen, [[u - 5, v - 5], [u + 5, v + 5]], Room.TRUTH, 2);
      this.path(pen, [[u - 5, v + 5], [u + 5, v - 5]], Room.TRUTH, 2);
    }
  }
}
