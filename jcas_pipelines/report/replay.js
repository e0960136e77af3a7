// Plays a list of views in a Room, with a button and a slider.
function replay(parent, { layout, views, step }) {
  const room = new Room(parent, layout);
  const bar = Room.element(parent, "div", "display:flex;gap:10px;align-items:center;font:14px system-ui,sans-serif");
  const button = Room.element(bar, "button", "width:5em;padding:4px", "Play");
  const slider = Room.element(bar, "input", "flex:1;max-width:560px");
  const clock = Room.element(bar, "output", "font-variant-numeric:tabular-nums");
  Object.assign(slider, { type: "range", min: 0, max: views.length - 1, ariaLabel: "Time" });
  let timer = null;

  function show(index) {
    slider.value = index;
    clock.textContent = `${views[index].time.toFixed(1)} of ${views.at(-1).time.toFixed(1)} s`;
    room.show(views.slice(0, index + 1));
  }

  slider.oninput = () => show(slider.valueAsNumber);
  button.onclick = () => {
    const advance = () => show((slider.valueAsNumber + 1) % views.length);
    timer = timer ? clearInterval(timer) : setInterval(advance, 1000 * Math.min(step, 0.25));
    button.textContent = timer ? "Pause" : "Play";
  };
  const peopled = views.findIndex((view) => view.tracks.length && view.time >= Room.TRAIL_S);
  show(peopled < 0 ? views.length - 1 : peopled);
}
