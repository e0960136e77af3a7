// Plays a list of views in a Room, with a button and a slider.
function replay(parent, { layout, views, wait_s: wait }) {
  const add = Room.element;
  const bar = add(parent, "div", { className: "player" });
  const button = add(bar, "button", { textContent: "Play" });
  const slider = add(bar, "input", { type: "range", min: 0, max: views.length - 1, ariaLabel: "Time" });
  const outages = add(bar, "div", { className: "outages", title: "Red: no radar is heard. Orange: some are silent." });
  const clock = add(bar, "output");
  const room = new Room(parent, layout);
  const colours = { live: "transparent", partial: "var(--heat)", blind: "var(--truth)" };
  const share = (index) => `${(100 * index) / views.length}%`;
  const stops = views.map((view, i) => `${colours[room.describe(view).state]} ${share(i)} ${share(i + 1)}`);
  outages.style.background = `linear-gradient(to right, ${stops.join()})`;
  let timer = null;

  function show(index) {
    const { time } = views[index];
    const date = time > 1e8 ? ` (${new Date(1000 * time).toISOString().slice(0, 19).replace("T", " ")} UTC)` : "";
    slider.value = index;
    clock.textContent = `Time ${time.toFixed(2)} s${date}. ${room.describe(views[index]).text}`;
    room.show(views.slice(0, index + 1));
  }

  slider.oninput = () => show(slider.valueAsNumber);
  button.onclick = () => {
    const advance = () => show((slider.valueAsNumber + 1) % views.length);
    timer = timer ? clearInterval(timer) : setInterval(advance, 1000 * wait);
    button.textContent = timer ? "Pause" : "Play";
  };
  // It opens in the middle of the time when the room is fullest.
  const most = Math.max(...views.map((view) => view.people - view.held));
  const fullest = views.flatMap((view, index) => (view.people - view.held === most ? [index] : []));
  show(fullest[fullest.length >> 1]);
}
