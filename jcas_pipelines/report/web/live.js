// Asks for the latest view up to twenty times a second, and shows it only for as long as it is current.
const [heading, notice, main, heatSwitch] = ["h1", "p", "main", "input"].map((tag) => document.querySelector(tag));
const warnings = document.querySelector("#concerns");
const POLL_MS = 50;
const RETRY_MS = 500;
let run = null;
let room = null;
let views = [];
let patience = 1500; // milliseconds for which a view counts as current
let lastKnown = null; // the time of this run's last view

const clock = (time) => new Date(1000 * time).toLocaleTimeString();

function say(state, text) {
  notice.dataset.state = state;
  if (notice.textContent !== text) notice.textContent = text;
}

function forget(state, cause) {
  if (views.length || notice.dataset.state !== state) room?.show((views = []));
  say(state, lastKnown ? `${cause} Nothing is known since ${clock(lastKnown)}.` : cause);
}

function begin(about) {
  [run, views, lastKnown, patience] = [about.run, [], null, 1000 * about.current_s];
  document.title = heading.textContent = about.title;
  main.replaceChildren();
  (room = new Room(main, about.layout)).show(views);
  say("waiting", "Waiting for the radars.");
}

function show({ run: current, view, age_s: age, concerns }) {
  if (current !== run) return ask("run").then(begin);
  if (warnings.textContent !== concerns.join("")) {
    warnings.replaceChildren();
    for (const textContent of concerns) Room.element(warnings, "p", { className: "warning", textContent });
  }
  if (!view) return forget("waiting", "Waiting for the radars.");
  lastKnown = view.time;
  if (1000 * age > patience) return forget("frozen", "The run has stopped updating.");
  if (view.time === views.at(-1)?.time) return;
  views = [...views.filter((earlier) => view.time - earlier.time <= Room.TRAIL_S), view];
  room.show(views);
  const { state: kind, text } = room.describe(view);
  say(kind, text);
}

const ask = (path) => fetch(path, { signal: AbortSignal.timeout(patience) }).then((response) => response.json());

async function poll() {
  let wait = POLL_MS;
  try {
    await show(await ask("state"));
  } catch (error) {
    wait = RETRY_MS;
    if (["TimeoutError", "AbortError"].includes(error.name)) forget("frozen", "The run does not answer.");
    else forget("ended", "The run has ended, or cannot be reached.");
  }
  setTimeout(poll, wait);
}

async function pollHeat() {
  const floor = room?.floor;
  const heat = heatSwitch.checked ? await ask("heat").catch(() => floor?.heat) : null;
  if (floor && floor.heat !== heat) Object.assign(floor, { heat }).paint();
}

// A hidden tab's timers all but stop, so what it shows on coming back would be old.
document.addEventListener("visibilitychange", () => views.length && forget("waiting", "Asking for the latest view."));
heatSwitch.onchange = pollHeat;
setInterval(pollHeat, 1000);
poll();
