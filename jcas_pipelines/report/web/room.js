// A Floor, beside tables of its people, zones, lines and radars. Users' text is set with textContent only.
class Room {
  static TRAIL_S = 3;

  static element(parent, tag, properties = {}) {
    return parent.appendChild(Object.assign(document.createElement(tag), properties));
  }

  static load(bytesPerSecond) {
    const bits = 8 * bytesPerSecond;
    return bits >= 1e6 ? `${(bits / 1e6).toFixed(2)} Mbit/s` : `${(bits / 1e3).toFixed(1)} kbit/s`;
  }

  constructor(parent, layout) {
    const add = Room.element;
    const [x0, y0, x1, y1] = layout.extent;
    const box = add(parent, "div", { className: x1 - x0 > 2 * (y1 - y0) ? "room long" : "room" });
    const canvas = add(add(box, "div", { className: "floor" }), "canvas", { role: "img" });
    canvas.ariaLabel = "The room from above";
    this.layout = layout;
    this.floor = new Floor(canvas, layout);
    this.side = add(box, "aside");
    this.tables = {
      zones: this.table("zones", ["Zone", "People", "Visits", "Mean stay"]),
      lines: this.table("lines", ["Line", "Crossings"]),
      radars: this.table("radars", ["Radar", "Frames/s", "Sends"]),
      people: this.table("people", ["Person", "x (m)", "y (m)"]),
    };
    const key = add(this.side, "ul", { className: "key note" });
    const entry = (colour, textContent) => add(key, "li", { textContent, style: `color:var(--${colour})` });
    entry("ink", `Rings are people, with their heading and a ${Room.TRAIL_S} s trail.`);
    entry("muted", "A dashed ring is held: no radar detects that person just now.");
    entry("muted", "Dots are detections, in their radar's colour.");
    entry("posterior", "Ellipses show where each person probably is (2\u03c3).");
    entry("muted", "Hatched floor is seen by no radar.");
    this.truthKey = Object.assign(entry("truth", "Crosses are the true positions."), { hidden: true });
  }

  table(className, headings) {
    const table = Room.element(this.side, "table", { className });
    const row = table.createTHead().insertRow();
    headings.forEach((textContent) => Room.element(row, "th", { textContent }));
    return table.createTBody();
  }

  fill(name, rows) {
    const body = this.tables[name];
    body.replaceChildren();
    body.parentElement.hidden = !rows.length;
    for (const texts of rows) {
      const row = body.insertRow();
      texts.forEach((textContent) => Room.element(row, "td", { textContent }));
    }
    return [...body.rows];
  }

  // Draw the last of `views`; those before it give the trails. Without any, nothing is known.
  show(views) {
    let view = views.at(-1);
    if (view && this.describe(view).state === "blind") view = { ...view, tracks: [], posterior: [] };
    const { zones, lines, radars } = this.layout;
    this.fill("zones", zones.map(({ name }, index) => {
      const { people, visits, stay_s: stay } = view?.zones[index] ?? {};
      return [name, people ?? "unknown", visits ?? "", stay == null ? "" : `${stay.toFixed(1)} s`];
    }));
    this.fill("lines", lines.map(({ name }, index) => {
      const counts = Object.entries(view?.lines[index] ?? {});
      return [name, counts.map(([direction, count]) => `${count} ${direction}`).join(", ") || "unknown"];
    }));
    this.fill("radars", radars.map(({ name, heard }, index) => {
      if (!heard) name += " (not used)";
      if (!view || view.silent[index]) return [name, view ? "silent" : "unknown", ""];
      return [name, view.rates[index][0].toFixed(1), Room.load(view.rates[index][1])];
    })).forEach(({ cells: [cell] }, index) => {
      cell.prepend(Room.element(cell, "span", { textContent: "\u25cf ", style: `color:${Floor.colour(index)}` }));
    });
    this.fill("people", (view?.tracks ?? []).map(([track, x, y, , , measured]) => {
      return [measured ? track : `${track} (held)`, x.toFixed(2), y.toFixed(2)];
    }));
    this.truthKey.hidden &&= !view?.truth.length;
    const earlier = views.slice(0, -1).filter(({ time }) => view.time - time <= Room.TRAIL_S);
    this.floor.views = view ? [...earlier, view] : [];
    this.floor.paint();
  }

  // What a view says, and no more: a count is of the floor that is seen.
  describe(view) {
    const radars = this.layout.radars;
    const silent = radars.filter(({ heard }, index) => heard && view.silent[index]).map(({ name }) => name);
    if (silent.length === radars.filter(({ heard }) => heard).length)
      return { state: "blind", text: "No radar is heard, so it is not known whether anybody is here." };
    const people = view.people === 1 ? "1 person" : `${view.people} people`;
    const count = view.held ? `${people} (${view.held} held)` : people;
    if (!silent.length) return { state: "live", text: `${count} in view.` };
    const names = silent.length > 3 ? `${silent.length} radars` : new Intl.ListFormat("en-GB").format(silent);
    const who = `${names} ${silent.length > 1 ? "are" : "is"}`;
    return { state: "partial", text: `${count} in view. ${who} silent, and any hatched floor is not seen.` };
  }
}
