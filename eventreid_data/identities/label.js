// The page: it draws the labels, and turns clicks and keys into changes. Names are only ever
// put in as text.

const MATCHES_SHOWN = 6;

const byId = (id) => document.getElementById(id);
const copyOf = (template) => byId(template).content.firstElementChild.cloneNode(true);
const counted = (count, one, many) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

const store = JSON.parse(byId("store").textContent);
const films = JSON.parse(byId("films").textContent);
const labels = new Labels(store);
const storageKey = `eventreid-label-${store.id}`;
const hint = byId("message").textContent;

const cards = new Map();
let groups = new Map();
let matches = [];
let current = 0;
let selected = new Set();

const chosen = () => [...new Set([...selected, ...(selected.size ? [] : [current])])];
const currentGroup = () => groups.get(labels.groupOf(current));

// Drawing

// Only the films in sight are decoded and played, which keeps thousands of tracks quick.
const projector = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) play(target, isIntersecting);
});

function play(tile, playing) {
  const film = tile.querySelector(".film");
  film.style.backgroundImage = playing ? `url(${films[tile.dataset.track]})` : "";
  film.classList.toggle("playing", playing);
}

function makeTile(track) {
  const tile = copyOf("track-template");
  const { key, camera, time } = store.tracks[track];
  const lines = [key, `camera ${camera}`, time];
  lines.forEach((text, line) => (tile.lastElementChild.children[line].textContent = text));
  tile.title = lines.join("\n");
  tile.dataset.track = track;
  return tile;
}

const tiles = store.tracks.map((_, track) => makeTile(track));

function fillCard(card, tracks) {
  const status = labels.statusOf(tracks);
  const input = card.querySelector("input");
  card.className = `person ${status}`;
  card.querySelector(".status").textContent = status;
  input.value = labels.now[tracks[0]].person;
  input.hidden = status === "discarded";
  for (const track of tracks) {
    tiles[track].classList.toggle("suggested", labels.now[track].status === "suggested");
  }
  card.querySelector(".tracks").replaceChildren(...tracks.map((track) => tiles[track]));
}

// Touches only the cards that changed.
function drawPeople() {
  groups = labels.groups();
  for (const [group, { card }] of cards) {
    if (groups.has(group)) continue;
    card.remove();
    cards.delete(group);
  }
  let next = null;
  for (const [group, tracks] of [...groups].reverse()) {
    const contents = tracks.map((track) => track + labels.now[track].status).join();
    const drawn = cards.get(group) || { card: copyOf("person-template") };
    if (drawn.contents !== contents) {
      fillCard(drawn.card, tracks);
      byId("people").insertBefore(drawn.card, next);
      cards.set(group, { card: drawn.card, contents });
    }
    next = drawn.card;
  }
  drawTally();
}

function drawTally() {
  const statuses = [...groups.values()].map((tracks) => labels.statusOf(tracks));
  const count = (status) => statuses.filter((each) => each === status).length;
  byId("tally").textContent = [
    counted(store.tracks.length, "track", "tracks"),
    counted(count("confirmed"), "person confirmed", "people confirmed"),
    `${count("suggested")} suggested`,
    `${count("unlabelled")} unlabelled`,
    `${(groups.get("discarded") || []).length} discarded`,
  ].join(" · ");
  byId("undo").disabled = !labels.past.length;
  byId("redo").disabled = !labels.future.length;
}

// The other people who look most like the current one, each by their most alike track. If another
// track of theirs was in view at the same time, only the alike one can be taken over.
function likeliestMatches() {
  const own = labels.withTheirGroups([current]);
  const passed = new Set([labels.groupOf(current), "discarded"]);
  const found = [];
  for (const [track, similarity] of own.flatMap((each) => store.tracks[each].near).sort((a, b) => b[1] - a[1])) {
    const group = labels.groupOf(track);
    if (passed.has(group) || labels.seenTogether([...own, track])) continue;
    passed.add(group);
    found.push({ track, similarity, whole: !labels.seenTogether([...own, ...groups.get(group)]) });
    if (found.length === MATCHES_SHOWN) break;
  }
  return found;
}

function drawMatch({ track, similarity, whole }, place) {
  const item = copyOf("match-template");
  const tile = makeTile(track);
  play(tile, true);
  item.prepend(tile);
  item.querySelector(".about b").textContent = labels.now[track].person || "unnamed";
  item.querySelector(".about span").textContent = `similarity ${similarity.toFixed(2)}`;
  item.querySelector("button").prepend(whole ? "Merge " : "Take track ");
  item.querySelector("kbd").textContent = place + 1;
  item.querySelector("button").onclick = () => mergeWithMatch(place);
  return item;
}

function drawFocus() {
  tiles.forEach((tile, track) => {
    tile.classList.toggle("current", track === current);
    tile.classList.toggle("selected", selected.has(track));
  });
  matches = likeliestMatches();
  byId("matches").replaceChildren(...matches.map(drawMatch));
  byId("no-matches").hidden = matches.length > 0;
  byId("no-run").hidden = store.tracks[current].near.length > 0;
}

function say(text, refused = false) {
  byId("message").textContent = text;
  byId("message").classList.toggle("refused", refused);
}

// Acting

function goTo(track) {
  current = track;
  drawFocus();
  tiles[track].scrollIntoView({ block: "nearest" });
}

// The groups as they stand on the page, where the discarded come last.
function groupsInOrder() {
  const kept = [...groups].filter(([group]) => group !== "discarded").map(([, tracks]) => tracks);
  return groups.has("discarded") ? [...kept, groups.get("discarded")] : kept;
}

function stepTracks(by) {
  const order = groupsInOrder().flat();
  goTo(order[order.indexOf(current) + by] ?? current);
}

function stepPeople(by) {
  const order = groupsInOrder();
  goTo(order[order.indexOf(currentGroup()) + by]?.[0] ?? current);
}

function toggle(track) {
  if (!selected.delete(track)) selected.add(track);
  goTo(track);
}

// Makes a change, and keeps it for the next visit. Returns whether it was allowed.
function edit(change) {
  try {
    change();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    say(error.message, true);
    return false;
  }
  say(hint);
  selected = new Set();
  drawPeople();
  goTo(current);
  remember();
  return true;
}

function mergeWithMatch(place) {
  if (!matches[place]) return;
  const { track, whole } = matches[place];
  edit(() => (whole ? labels.merge([current, track]) : labels.moveTo([track], current)));
}

function merge() {
  const tracks = [...new Set([...selected, current])];
  if (tracks.length > 1) edit(() => labels.merge(tracks));
  else say("Select tracks of two or more people first, with Space or Ctrl-click.", true);
}

function confirmPerson() {
  if (labels.groupOf(current) === "discarded") return;
  const person = labels.now[current].person || labels.freshName();
  if (edit(() => labels.name(currentGroup(), person))) stepPeople(1);
}

function discard() {
  const tracks = chosen();
  const order = groupsInOrder().flat();
  const next = order.slice(order.indexOf(current)).find((track) => !tracks.includes(track));
  current = next ?? current;
  edit(() => labels.discard(tracks));
}

function save() {
  document.activeElement.blur(); // takes in a name that is still being typed
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([labels.csv()], { type: "text/csv" }));
  link.download = "people.csv";
  link.click();
  say("people.csv is among your downloads.");
}

function remember() {
  try {
    localStorage.setItem(storageKey, JSON.stringify({ now: labels.now, past: labels.past }));
  } catch {
    say("This browser cannot keep your work. Save the CSV before you leave.", true);
  }
}

function recall() {
  try {
    Object.assign(labels, JSON.parse(localStorage.getItem(storageKey)));
  } catch {
    say("This browser cannot keep your work. Save the CSV before you leave.", true);
  }
}

function forget() {
  if (!window.confirm("Remove your work on this page from the browser? Saved files stay.")) return;
  edit(() => labels.reset());
  localStorage.removeItem(storageKey);
}

const actions = {
  merge,
  split: () => edit(() => labels.split(chosen())),
  name: () => cards.get(labels.groupOf(current)).card.querySelector("input").select(),
  confirm: confirmPerson,
  discard,
  undo: () => edit(() => labels.undo()),
  redo: () => edit(() => labels.redo()),
  save,
  forget,
};

const plainKeys = {
  arrowleft: () => stepTracks(-1),
  arrowright: () => stepTracks(1),
  arrowup: () => stepPeople(-1),
  arrowdown: () => stepPeople(1),
  " ": () => toggle(current),
  escape: () => (selected.clear(), drawFocus()),
  m: actions.merge,
  s: actions.split,
  n: actions.name,
  c: actions.confirm,
  d: actions.discard,
  delete: actions.discard,
  z: actions.undo,
  y: actions.redo,
};
for (let place = 0; place < MATCHES_SHOWN; place++) plainKeys[place + 1] = () => mergeWithMatch(place);

function actionFor(event) {
  const key = event.key.toLowerCase();
  const control = event.ctrlKey || event.metaKey;
  if (control && key === "s") return save;
  if (event.target.matches("input")) {
    if (key === "escape") return () => (restoreName(event.target), event.target.blur());
    return key === "enter" && !event.isComposing ? () => event.target.blur() : null;
  }
  if (event.altKey || (key === " " && event.target.matches("button"))) return null;
  if (control) return { z: event.shiftKey ? actions.redo : actions.undo, y: actions.redo }[key];
  return plainKeys[key];
}

const trackAt = (element) => Number(element.closest(".track").dataset.track);
const firstTrackOfCard = (element) => trackAt(element.closest(".person").querySelector(".track"));
const restoreName = (input) => (input.value = labels.now[firstTrackOfCard(input)].person);

document.addEventListener("keydown", (event) => {
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});

document.addEventListener("click", (event) => {
  // A clicked button gives the keys back, so that Space selects and does not press it again.
  if (event.detail) event.target.closest("button")?.blur();
  if (!event.target.closest(".track")) return;
  if (event.ctrlKey || event.metaKey || event.shiftKey) {
    if (!selected.size && trackAt(event.target) !== current) selected.add(current);
    toggle(trackAt(event.target));
  } else {
    selected.clear();
    goTo(trackAt(event.target));
  }
});

byId("people").addEventListener("focusout", ({ target: input }) => {
  if (!input.matches("input") || !input.closest(".person").querySelector(".track")) return;
  const track = firstTrackOfCard(input);
  const person = input.value.trim();
  restoreName(input);
  if (person === labels.now[track].person) return;
  current = track;
  edit(() => labels.name(currentGroup(), person));
});

document.addEventListener("dragstart", (event) => {
  if (event.target.closest?.(".track")) event.dataTransfer.setData("text/x-track", trackAt(event.target));
});
byId("people").addEventListener("dragover", (event) => event.preventDefault());
byId("people").addEventListener("drop", (event) => {
  event.preventDefault();
  const dragged = event.dataTransfer.getData("text/x-track");
  if (!dragged || !event.target.closest(".person")) return;
  const moved = selected.has(Number(dragged)) ? chosen() : [Number(dragged)];
  const onto = firstTrackOfCard(event.target);
  if (labels.groupOf(onto) === labels.groupOf(Number(dragged))) return;
  if (labels.groupOf(onto) === "discarded") edit(() => labels.discard(moved));
  else edit(() => labels.moveTo(moved, onto));
});

// Another tab of this page has changed the labels.
window.addEventListener("storage", (event) => {
  if (event.key !== storageKey) return;
  labels.reset();
  recall();
  drawPeople();
  drawFocus();
});

for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
recall();
drawPeople();
drawFocus();
for (const tile of tiles) projector.observe(tile);
