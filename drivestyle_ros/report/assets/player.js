// The page's state and controls. The address holds the state, so a moment can be sent as a link.

const NO_RECORDING = {
  key: null,
  road: { boundaries: [] },
  digest: { styles: {} },
  notes: [],
  warnings: [],
  frames: 0,
};
const PADDING = 16; // px, of a section
const state = { number: 0, time: 0, selected: null, centre: 0, panned: false, playedAt: null };
let recording, roadView, timeline, changeList;

function openRecording(number) {
  recording = new Recording(report.recordings[number] ?? NO_RECORDING);
  roadView = new RoadView(recording);
  timeline = new Timeline(recording);
  changeList = new ChangeList(recording);
  const { decisions, snapshots, duration } = recording;
  Object.assign(state, {
    number,
    time: decisions[0]?.time ?? 0,
    selected: null,
    centre: null,
    panned: false,
  });
  byId("recording").value = number;
  byId("view").value = fittingView(decisions);
  byId("slider").max = byId("time").max = duration;
  byId("scene").hidden = byId("vehicle").hidden = !snapshots.length;
  byId("previous").hidden = byId("next").hidden = !decisions.length;
  byId("decision").hidden = !recording.frames;
  drawFacts(recording);
  drawBrakings(recording);
  drawQuality(recording);
}

/** The narrowest view that usually holds the vehicle that decided the advice. */
function fittingView(decisions) {
  const gaps = decisions.map(({ gap }) => gap).filter((gap) => gap !== null);
  const usual = Float64Array.from(gaps).sort()[Math.floor(0.9 * gaps.length)] ?? 0;
  return [160, 240].find((metres) => usual + 10 < metres / 2) ?? 320;
}

function draw() {
  const { time, selected } = state;
  // Measured before anything is changed, so that the page is laid out once.
  const [width, panelWidth] = ["player", "vehicle"].map((id) =>
    Math.max(byId(id).clientWidth - 2 * PADDING, 200),
  );
  const vehicles = recording.vehiclesAt(time);
  const decision = recording.decisionAt(time);
  const egoId = decision?.ego_id ?? null;
  const find = (id) => vehicles.find((vehicle) => vehicle.id === id);
  const metres = Number(byId("view").value);
  if (!state.panned)
    state.centre = (find(egoId) ?? find(selected))?.s ?? restingCentre(vehicles, metres);
  byId("follow").hidden = !state.panned || egoId === null;
  byId("slider").value = time;
  if (document.activeElement !== byId("time")) byId("time").value = Number(time.toFixed(2));
  if (recording.snapshots.length)
    roadView.draw({
      vehicles,
      centre: state.centre ?? 0,
      metres,
      decision,
      egoId,
      selected,
      width,
    });
  timeline.show(time, Number(byId("span").value), width);
  changeList.show(time);
  drawDecision(recording, decision, vehicles);
  drawVehicle(recording, selected ?? egoId, find(selected ?? egoId), panelWidth);
}

/** With nobody to follow, the view stays where it is for as long as there is traffic in it. */
function restingCentre(vehicles, metres) {
  const places = vehicles.map(({ s }) => s).sort((a, b) => a - b);
  const occupied =
    state.centre !== null && places.some((s) => Math.abs(s - state.centre) < metres / 2);
  return occupied || !places.length ? state.centre : places[places.length >> 1];
}

function update(changes = {}) {
  Object.assign(state, changes);
  state.time = Math.min(Math.max(state.time || 0, 0), recording.duration);
  draw();
}

function writeAddress() {
  const place = new URLSearchParams({
    recording: state.number,
    time: Number(state.time.toFixed(4)),
  });
  if (state.selected !== null) place.set("vehicle", state.selected);
  history.replaceState(null, "", `#${place}`);
}

function readAddress() {
  const place = new URLSearchParams(location.hash.slice(1));
  const number = Number(place.get("recording"));
  openRecording(number in report.recordings ? number : 0);
  update({ time: Number(place.get("time") ?? state.time), selected: place.get("vehicle") });
}

function togglePlay() {
  const playing = state.playedAt === null;
  if (playing && state.time >= recording.duration) state.time = 0;
  state.playedAt = playing ? performance.now() : null;
  fill(byId("play"), playing ? "Pause" : "Play");
  if (playing) requestAnimationFrame(advance);
}

function advance() {
  if (state.playedAt === null) return;
  const now = performance.now();
  update({
    time: state.time + ((now - state.playedAt) / 1000) * byId("rate").value,
    playedAt: now,
  });
  if (state.time < recording.duration) requestAnimationFrame(advance);
  else togglePlay();
}

function stepToChange(direction) {
  const { changes } = changeList;
  const place =
    direction > 0 ? lastAt(changes, state.time) + 1 : lastAt(changes, state.time - 3 * ROUNDING);
  if (changes[place]) update({ time: changes[place].time });
}

/** Calls `handle` with the pointer's x while the button is down. */
function onDrag(id, handle) {
  const element = byId(id);
  const dragged = (event) =>
    event.buttons === 1 && handle(event.clientX - element.getBoundingClientRect().left);
  element.addEventListener("pointerdown", dragged);
  element.addEventListener("pointermove", dragged);
}

function followLink({ target }) {
  const { vehicle, time } = target.closest("[data-vehicle], [data-time]")?.dataset ?? {};
  if (vehicle) update({ selected: vehicle });
  if (time) update({ time: Number(time) });
}

const on = (id, type, handle) =>
  byId(id).addEventListener(type, ({ target }) => handle(target.value));
on("recording", "change", (number) => update(openRecording(Number(number))));
on("reason", "change", (reason) => update(changeList.filter(reason)));
on("slider", "input", (time) => update({ time: Number(time) }));
on("time", "input", (time) => update({ time: Number(time) }));
on("view", "change", () => update());
on("span", "change", () => update());
on("follow", "click", () => update({ panned: false }));
on("play", "click", togglePlay);
on("previous", "click", () => stepToChange(-1));
on("next", "click", () => stepToChange(1));
onDrag("timeline", (x) => update({ time: timeline.x.inverse(x) }));
onDrag("overview", (x) => update({ centre: roadView.overviewPlace(x), panned: true }));
// While playing, elements are replaced between a press and its release, which is then no click.
addEventListener("pointerdown", (event) => event.pointerType === "mouse" && followLink(event));
addEventListener("click", (event) => event.pointerType !== "mouse" && followLink(event));
addEventListener("keydown", (event) => {
  const keys = {
    " ": togglePlay,
    ArrowLeft: () => stepToChange(-1),
    ArrowRight: () => stepToChange(1),
  };
  const taken =
    event.target.matches(event.key === " " ? "select, button" : "select, input") ||
    event.altKey ||
    event.metaKey;
  if (taken || !keys[event.key]) return;
  event.preventDefault();
  keys[event.key]();
});
for (const type of ["pointerup", "click", "keyup", "change"]) addEventListener(type, writeAddress);
addEventListener("hashchange", readAddress);
addEventListener("resize", () => update());

fill(
  byId("recording"),
  report.recordings.map(({ name }, number) => html("option", { value: number }, name)),
);
fill(
  byId("version"),
  `drivestyle_ros ${report.version}. Decisions are advice: the recorded ego did not follow them.`,
);
drawProblems();
readAddress();
document.body.dataset.ready = "true";
