// The parts of the page that filters do not change.

function showTotals() {
  document.title = `${inert(data.name)}: minke report`;
  byId("name").textContent = inert(data.name);
  byId("span").textContent = data.span ? `${time(data.span[0])} to ${time(data.span[1])} UTC` : "";
  const ofSeverity = (name) => sum(data.rules, (rule) => (severityOf(rule) === name ? rule.count : 0));
  const totals = [
    ["Alerts", data.alerts, "div"],
    ...SEVERITIES.map((name) => [`${name[0].toUpperCase()}${name.slice(1)} severity`, ofSeverity(name), `div.${name}`]),
    ["Rules that fired", data.rules.length, "div"],
    ["Records", data.records, "div"],
  ];
  byId("totals").append(...totals.map(([name, count, kind]) => element(kind, element("dt.quiet", name), element("dd", number(count)))));
}

/** Says what the page has left out of the log. */
function showSummarised() {
  const shown = data.shown.alerts.length;
  const others = sum(data.groups, (group) => (group.hosts.some(Boolean) ? 0 : group.count));
  const sentences = [
    `Counts cover all ${counted(data.records, "record")}.`,
    shown < data.alerts && `${number(shown)} of ${counted(data.alerts, "alert")} are here in full, the first of each rule and pair of hosts; ` +
      "the rest are summarised, and are found only by rule and host.",
    others && `${counted(others, "alert")} are counted under “other hosts”.`,
    data.broken && `Skipped: ${counted(data.broken, "broken line")}, the first at line ${number(data.firstBroken)}.`,
  ];
  byId("summarised").textContent = sentences.filter(Boolean).join(" ");
}

function showTalkers(search) {
  const hasBytes = data.talkers.some(([, talk]) => talk.flows);
  const weight = (talk) => (hasBytes ? talk.sent + talk.received : talk.records);
  for (const [host, talk] of data.talkers) {
    const amount = element("span.count", hasBytes ? size(weight(talk)) : counted(talk.records, "record"));
    const row = element("div.row", button("button", host, () => search(host)), amount);
    row.title = `Sent ${size(talk.sent)}, received ${size(talk.received)}, ${counted(talk.flows, "flow")}, ${counted(talk.alerts, "alert")}`;
    const bar = element("div.bar");
    bar.style.width = `${(100 * weight(talk)) / weight(data.talkers[0][1])}%`;
    byId("talkers").append(row, bar);
  }
  const basis = hasBytes ? "Bytes sent and received, from flow records." : "The log has no flow records, and so no bytes.";
  byId("talkers").append(element("p.quiet", basis, data.talkersAreRough ? " There were so many hosts that counts may be low." : ""));
}

function showUninspected() {
  const rows = (data.uninspected ?? []).map(([count, what, remedy]) =>
    element("div.row", element("span.title", element("span", what), element("span.quiet", remedy)), element("span.count", number(count))));
  const basis = data.uninspected === null ? "Unknown: the log has no stats record."
    : `${rows.length ? "Of" : "Nothing is reported for"} ${counted(data.packets, "packet")}, by the last stats record.`;
  byId("uninspected").append(...rows, element("p.quiet", basis));
}

function showKinds() {
  const kinds = Object.entries(data.kinds).sort((one, other) => other[1] - one[1]);
  byId("kinds").append(...kinds.map(([kind, count]) => element("div.row", element("span", kind), element("span.count", number(count)))));
}

function followTheme() {
  const [preference, classes] = [matchMedia("(prefers-color-scheme: dark)"), document.documentElement.classList];
  preference.onchange = () => classes.toggle("dark", preference.matches);
  preference.onchange();
  byId("theme").onclick = () => classes.toggle("dark");
}

