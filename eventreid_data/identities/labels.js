// Who each track is, with undo. This part knows nothing of the page.

const UNDO_DEPTH = 200;

class Refusal extends Error {}

class Labels {
  // A label is {person, status}. A track is its place in `store.tracks`.
  constructor(store) {
    this.store = store;
    this.reset();
  }

  reset() {
    this.now = this.store.tracks.map(({ person, status }) => ({ person, status }));
    this.past = [];
    this.future = [];
  }

  // Tracks with one name are one group. Each unnamed track is a group by itself.
  groupOf(track) {
    const { person, status } = this.now[track];
    if (status === "discarded") return "discarded";
    return person ? `person ${person}` : `track ${track}`;
  }

  groups() {
    const groups = new Map();
    this.now.forEach((_, track) => {
      const group = this.groupOf(track);
      if (!groups.has(group)) groups.set(group, []);
      groups.get(group).push(track);
    });
    return groups;
  }

  // The tracks, with all others of their people. Discarded tracks stand for themselves only.
  withTheirGroups(tracks) {
    const groups = new Set(tracks.map((track) => this.groupOf(track)));
    groups.delete("discarded");
    const others = [...this.now.keys()].filter((track) => groups.has(this.groupOf(track)));
    return [...new Set([...tracks, ...others])];
  }

  statusOf(tracks) {
    const statuses = tracks.map((track) => this.now[track].status);
    if (statuses.includes("suggested")) return "suggested";
    return statuses[0] || "unlabelled";
  }

  // Two of these tracks that one camera saw at once, if there are any.
  seenTogether(tracks) {
    const members = new Set(tracks);
    for (const track of members) {
      const other = this.store.tracks[track].apart.find((each) => members.has(each));
      if (other !== undefined) return [track, other];
    }
    return null;
  }

  merge(tracks) {
    const all = this.withTheirGroups(tracks);
    const named = all.map((track) => this.now[track]).filter((label) => label.person);
    // A name that somebody typed wins over a made-up one.
    const kept = named.find((label) => !/^person-\d+$/.test(label.person)) || named[0];
    this.move(all, kept ? kept.person : this.freshName());
  }

  // The tracks join the person of track `host`.
  moveTo(tracks, host) {
    this.move([...new Set([...tracks, host])], this.now[host].person || this.freshName());
  }

  split(tracks) {
    this.move(tracks, this.freshName());
  }

  // Moving a suggested track leaves it suggested, unless `confirmed` says otherwise.
  move(tracks, person, confirmed = false) {
    const present = this.groups().get(`person ${person}`) || [];
    const clash = this.seenTogether([...tracks, ...present]);
    if (clash) {
      const [first, second] = clash.map((track) => this.store.tracks[track].key);
      throw new Refusal(`${first} and ${second} were in view at once, so they are two people.`);
    }
    this.change(tracks, ({ status }) => ({
      person,
      status: status === "suggested" && !confirmed ? "suggested" : "confirmed",
    }));
  }

  name(tracks, person) {
    if (person) this.move(tracks, person, true);
    else this.change(tracks, () => ({ person: "", status: "" }));
  }

  discard(tracks) {
    const restoring = tracks.every((track) => this.now[track].status === "discarded");
    this.change(tracks, () => ({ person: "", status: restoring ? "" : "discarded" }));
  }

  freshName() {
    const taken = new Set(this.now.map((label) => label.person));
    let number = 1;
    while (taken.has(`person-${number}`)) number += 1;
    return `person-${number}`;
  }

  change(tracks, relabel) {
    const changes = tracks
      .map((track) => [track, relabel(this.now[track])])
      .filter(([track, label]) => JSON.stringify(label) !== JSON.stringify(this.now[track]));
    if (!changes.length) return;
    this.past = [...this.past.slice(1 - UNDO_DEPTH), this.swap(changes)];
    this.future = [];
  }

  // Applies the changes, and returns those that take them back.
  swap(changes) {
    const before = changes.map(([track]) => [track, this.now[track]]);
    for (const [track, label] of changes) this.now[track] = label;
    return before;
  }

  undo() {
    if (this.past.length) this.future.push(this.swap(this.past.pop()));
  }

  redo() {
    if (this.future.length) this.past.push(this.swap(this.future.pop()));
  }

  csv() {
    const cell = (text) => {
      // An apostrophe keeps a spreadsheet from running text as a formula.
      const safe = /^\s*[=+\-@]/.test(text) ? `'${text}` : text;
      return /[",;\t\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
    };
    const rows = this.now.map((label, track) => [this.store.tracks[track].key, label.person, label.status]);
    return [["key", "person", "status"], ...rows].map((row) => `${row.map(cell).join(",")}\n`).join("");
  }
}
