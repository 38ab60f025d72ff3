// The page's state and controls. The address holds the state, so a moment can be sent as a link.

const PADDING = 16; // px, of a section
const ADDRESS_PAUSE = 400; // ms between changes of the address; browsers refuse many more
const state = {
  number: null, // of the recording; null on the overview
  time: 0,
  selected: null,
  followed: null, // the vehicle that the view follows in place of the ego
  centre: 0,
  panned: false,
  playedAt: null,
};
let recording, roadView, timeline, changeList, addressTimer;

function openRecording(number) {
  recording = new Recording(report.recordings[number]);
  roadView = new RoadView(recording);
  timeline = new Timeline(recording);
  changeList = new ChangeList(recording);
  const { decisions, snapshots, duration } = recording;
  Object.assign(state, {
    number,
    time: recording.opening,
    selected: null,
    followed: null,
    centre: null,
    panned: false,
  });
  byId("recording").value = number;
  byId("view").value = fittingView(decisions);
  byId("slider").max = byId("time").max = duration;
  byId("scene").hidden = !snapshots.length;
  byId("previous").hidden = byId("next").hidden = !decisions.length;
  byId("decision").hidden = byId("controls").hidden = !recording.frames;
  byId("player").hidden = !recording.frames && !recording.brakings.length;
  byId("moment").classList.toggle("still", !recording.frames);
  byId("paging").hidden = duration <= 20;
  byId("span").value = Infinity;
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
  const width = Math.max(byId("player").clientWidth - 2 * PADDING, 200);
  const vehicles = recording.vehiclesAt(time);
  const decision = recording.decisionAt(time);
  const egoId = decision?.ego_id ?? null;
  const find = (id) => vehicles.find((vehicle) => vehicle.id === id);
  const metres = Number(byId("view").value);
  const followed = find(state.followed) ?? find(egoId) ?? find(selected);
  if (!state.panned) state.centre = followed?.s ?? restingCentre(vehicles, metres);
  byId("follow").hidden = egoId === null || (!state.panned && followed?.id === egoId);
  byId("slider").value = time;
  if (recording.snapshots.length)
    roadView.draw({
      road: recording.roads[Math.max(lastAt(recording.roads, time), 0)],
      vehicles,
      centre: state.centre ?? 0,
      followed,
      metres,
      decision,
      egoId,
      selected,
      width,
    });
  timeline.show(time, Number(byId("span").value), width);
  changeList.show(time);
  drawLegend(vehicles);
  drawCrossing(recording, state.followed, time);
  drawDecision(recording, decision, vehicles);
  const studied = selected ?? egoId;
  drawVehicle(recording, studied, find(studied), studied === egoId, width);
}

/** With nobody to follow, the view stays where it is for as long as there is traffic in it. */
function restingCentre(vehicles, metres) {
  const places = vehicles.map(({ s }) => s).sort((a, b) => a - b);
  const occupied =
    state.centre !== null && places.some((s) => Math.abs(s - state.centre) < metres / 2);
  return occupied || !places.length ? state.centre : places[places.length >> 1];
}

/** The time box is left alone only while it is being `typed` in. */
function update(changes = {}, typed = false) {
  if (state.number === null) return;
  Object.assign(state, changes);
  state.time = Math.min(Math.max(state.time || 0, 0), recording.duration);
  if (!typed) byId("time").value = Number(state.time.toFixed(2));
  addressTimer ??= setTimeout(writeAddress, ADDRESS_PAUSE);
  draw();
}

function writeAddress() {
  clearTimeout(addressTimer);
  addressTimer = null;
  if (state.number === null) return;
  const time = Number(state.time.toFixed(4));
  history.replaceState(null, "", momentOf(state.number, time, state.selected, state.followed));
}

function readAddress() {
  const place = new URLSearchParams(location.hash.slice(1));
  const number = Number(place.get("recording"));
  const nothingToList = report.recordings.length === 1 && !tables.drivers?.rows && !failedInputs;
  const asked = nothingToList || place.has("recording") || place.has("time");
  const open = asked && number in report.recordings;
  if (state.playedAt !== null) togglePlay();
  byId("overview").hidden = byId("search").hidden = open;
  byId("moment").hidden = !open;
  byId("home").hidden = !open || nothingToList;
  byId("recording").hidden = !open || report.recordings.length === 1;
  if (!open) {
    state.number = null;
    return fill(byId("facts"), "Click a heading to sort, and a row to see its moment.");
  }
  openRecording(number);
  scrollTo(0, 0);
  const [selected, followed] = [place.get("vehicle"), place.get("follow")];
  return update({ time: Number(place.get("time") ?? state.time), selected, followed });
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
on("time", "input", (time) => time && update({ time: Number(time) }, true));
on("time", "change", () => update());
on("time", "focus", () => state.playedAt !== null && togglePlay());
on("view", "change", () => update());
on("span", "change", () => update());
on("follow", "click", () => update({ panned: false, followed: null }));
on("play", "click", togglePlay);
on("previous", "click", () => stepToChange(-1));
on("next", "click", () => stepToChange(1));
onDrag("timeline", (x) => update({ time: timeline.x.inverse(x) }));
onDrag("strip", (x) => update({ centre: roadView.stripPlace(x), panned: true }));
// While playing, elements are replaced between a press and its release, which is then no click.
addEventListener("pointerdown", (event) => event.pointerType === "mouse" && followLink(event));
addEventListener("click", (event) => event.pointerType !== "mouse" && followLink(event));
addEventListener("keydown", (event) => {
  const keys = {
    " ": togglePlay,
    ArrowLeft: () => stepToChange(-1),
    ArrowRight: () => stepToChange(1),
  };
  // A drop-down keeps the focus after use, and has the up and down arrows to itself.
  const own = event.key === " " ? "button, summary" : "#time";
  const taken = event.target.matches(own) || event.altKey || event.metaKey;
  if (taken || !keys[event.key] || state.number === null || !recording.frames) return;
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
  `drivestyle_ros ${report.version}. Decisions are advice; every vehicle moves as it was recorded.`,
);
drawProblems();
drawOverview();
drawGlossary();
readAddress();
document.body.dataset.ready = "true";
