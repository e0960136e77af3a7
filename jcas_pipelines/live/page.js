// Asks for the latest view up to twenty times a second. room.js is served in front of this.
const [heading, notice, main] = ["h1", "p", "main"].map((tag) => document.querySelector(tag));
document.body.style.cssText = `margin:16px 24px;font:14px system-ui,sans-serif;color:${Room.INK}`;
heading.style.cssText = "margin:0;font-size:20px";
let room = null;
let drawn = "";
let views = [];

function show({ title, layout, view }) {
  document.title = heading.textContent = title;
  if (drawn !== JSON.stringify(layout)) {
    drawn = JSON.stringify(layout);
    main.replaceChildren();
    room = new Room(main, layout);
  }
  if (!view) {
    notice.textContent = "Waiting for the radars.";
  } else if (view.time !== views.at(-1)?.time) {
    views = [...views.filter((earlier) => view.time - earlier.time <= Room.TRAIL_S), view];
    room.show(views);
    const people = view.tracks.length === 1 ? "1 person" : `${view.tracks.length} people`;
    notice.textContent = `${people} at ${new Date(1000 * view.time).toLocaleTimeString()}`;
  }
}

async function poll() {
  const state = await fetch("state")
    .then((response) => response.json())
    .catch(() => null);
  setTimeout(poll, state ? 50 : 1000);
  main.style.opacity = state ? 1 : 0.4;
  if (state) show(state);
  else notice.textContent = "The run has ended; this is its last view.";
}

poll();
