// The filters, and the timeline and the groups of alerts that they select.

const groups = data.groups.map((group, index) => {
  const rule = data.rules[group.rule];
  const hosts = group.hosts.map((host) => host ?? "other hosts");
  const words = `${rule.message} ${rule.category} ${rule.gid}:${rule.sid} ${hosts.join(" ")}`.toLowerCase();
  return { ...group, rule, hosts, words, series: data.series[index], shown: [] };
});
data.shown.alerts.forEach((shown) => groups[shown.group].shown.push(shown));

/** The column of the timeline that is chosen, if any. */
let period = null;
const columnOf = (shown) => (shown.second === null ? -1 : Math.floor((shown.second - data.start) / data.width));

/** A group as the search leaves it. Words that its rule and hosts lack are sought in the alerts that are here in full. */
function searched(group, words) {
  const isAddress = (word) => /^\d+(\.\d+){3}$/.test(word);
  const lacking = words.filter((word) => !(isAddress(word) ? group.hosts.includes(word) : group.words.includes(word)));
  if (!lacking.length) return group;
  const has = (text, word) => text.includes(isAddress(word) ? `"${word}"` : JSON.stringify(word).slice(1, -1));
  const shown = group.shown.filter((alert) => lacking.every((word) => has((alert.text ??= alert.record.replaceAll("\\/", "/").toLowerCase()), word)));
  return { ...group, shown, count: shown.length, blocked: 0, series: shown.map((alert) => [columnOf(alert), 1]) };
}

function inPeriod(group) {
  if (period === null) return group;
  const count = sum(group.series, ([column, count]) => (column === period ? count : 0));
  return { ...group, count, blocked: 0, shown: group.shown.filter((shown) => columnOf(shown) === period) };
}

function showTimeline(selected) {
  const columns = Array.from({ length: data.columns }, () => ({ high: 0, medium: 0, low: 0, records: 0 }));
  for (const group of selected) {
    for (const [column, count] of group.series) if (column >= 0) columns[column][severityOf(group.rule)] += count;
  }
  for (const [column, count] of data.activity) columns[column].records = count;
  const alertsIn = (column) => sum(SEVERITIES, (name) => column[name]);
  const [most, busiest] = [Math.max(0, ...columns.map(alertsIn)), Math.max(...columns.map((column) => column.records))];
  const block = (kind, share) => {
    const made = element(kind);
    made.style.height = `${100 * share}%`;
    return made;
  };
  byId("timeline").replaceChildren(...columns.map((column, index) => {
    const blocks = SEVERITIES.filter((name) => column[name]).map((name) => block(`i.${name}`, column[name] / most));
    const made = button("button", [block("i.activity", column.records / busiest), ...blocks], () => choosePeriod(index === period ? null : index));
    made.title = made.ariaLabel = `${time(data.start + index * data.width)}: ${counted(alertsIn(column), "alert")}, ${counted(column.records, "record")}`;
    made.ariaPressed = String(index === period);
    made.tabIndex = alertsIn(column) ? 0 : -1;
    return made;
  }));
  byId("scale").textContent = `Up to ${counted(most, "alert")} in ${duration(data.width)}. Grey is all records.`;
}

/** Groups that share a key, the most severe and then the most frequent first. */
function gather(members, keyOf) {
  const heaps = new Map();
  for (const member of members) {
    if (!heaps.has(keyOf(member))) heaps.set(keyOf(member), { members: [], count: 0, severity: 2 });
    const heap = heaps.get(keyOf(member));
    heap.members.push(member);
    heap.count += member.count;
    heap.severity = Math.min(heap.severity, SEVERITIES.indexOf(severityOf(member.rule)));
  }
  return [...heaps.values()].sort((one, other) => one.severity - other.severity || other.count - one.count);
}

function heading({ count, severity }, title, subtitle, hasBadge = true) {
  const name = SEVERITIES[severity];
  const text = element("span.title", element("b", title), element("span.quiet", subtitle.filter(Boolean).join(" · ")));
  return [...(hasBadge ? [element(`span.badge.${name}`, name)] : []), text, element("span.count", number(count))];
}

function alertsOf({ shown, count }) {
  const rest = count > shown.length ? element("p.quiet.note", `${counted(count - shown.length, "more alert")}: see the log.`) : [];
  return element("div", paged(shown, alertRow), rest);
}

function groupRow(heap, isUnderRule) {
  const [{ rule, hosts, blocked }] = heap.members;
  const [pair, stopped] = [hosts.join(" → "), blocked && `${number(blocked)} blocked`];
  const summary = isUnderRule ? heading(heap, pair, [stopped], false) : heading(heap, rule.message, [`sid ${rule.sid}`, pair, stopped]);
  return disclosure(summary, () => alertsOf(heap.members[0]));
}

function showGroups(selected) {
  const side = byId("by").value;
  const row = (heap) => {
    const [{ rule, hosts }] = heap.members;
    const pairs = heap.members.length === 1 ? hosts.join(" → ") : `${number(heap.members.length)} pairs of hosts`;
    const summary = side === "rule" ? heading(heap, rule.message, [`sid ${rule.sid}`, rule.category, pairs])
      : heading(heap, hosts[side], [counted(new Set(heap.members.map((group) => group.rule)).size, "rule")]);
    if (side === "rule" && heap.members.length === 1) return disclosure(summary, () => alertsOf(heap.members[0]));
    return disclosure(summary, () => paged(gather(heap.members, (group) => group), (inner) => groupRow(inner, side === "rule")));
  };
  const heaps = gather(selected, (group) => (side === "rule" ? group.rule : group.hosts[side]));
  const nothing = element("p.quiet.note", data.alerts ? "No alert passes these filters." : "The log has no alerts.");
  byId("groups").replaceChildren(heaps.length ? paged(heaps, row) : nothing);
  byId("matching").textContent = `${number(sum(selected, (group) => group.count))} of ${number(data.alerts)}`;
}

function refresh() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const [severity, category] = [byId("severity").value, byId("category").value];
  const isWanted = ({ rule }) => (!severity || severityOf(rule) === severity) && (!category || rule.category === category);
  const selected = groups.filter(isWanted).map((group) => searched(group, words));
  showTimeline(selected);
  showGroups(selected.map(inPeriod).filter((group) => group.count));
}

function choosePeriod(column) {
  period = column;
  byId("period").hidden = period === null;
  if (period !== null) byId("period").textContent = `${duration(data.width)} from ${time(data.start + period * data.width)} ✕`;
  refresh();
}

followTheme();
showTotals();
showSummarised();
showTalkers((host) => {
  byId("search").value = host;
  byId("search").scrollIntoView({ block: "nearest" });
  refresh();
});
showUninspected();
showKinds();
for (const category of [...new Set(data.rules.map((rule) => rule.category))].filter(Boolean).sort()) {
  byId("category").append(Object.assign(element("option", category), { value: category }));
}
if (data.span) byId("axis").append(...[0, data.columns].map((column) => element("span", time(data.start + column * data.width))));
for (const id of ["search", "severity", "category", "by"]) byId(id).oninput = refresh;
byId("period").onclick = () => choosePeriod(null);
refresh();
