// One alert in full: its bytes, its rule, its record and the rest of its connection.

/** Fields that the row above the alert already shows, or that have a place of their own. */
const SHOWN_ELSEWHERE = new Set([
  "timestamp", "event_type", "flow_id", "src_ip", "src_port", "dest_ip", "dest_port", "proto", "pkt_src",
  "alert", "payload", "payload_printable", "packet", "packet_info",
]);

/** Splits text into plain pieces and marks, one for each run of bytes that are among a rule's contents. */
function marked(text, contents, show = (piece) => piece) {
  const lower = (bytes) => bytes.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
  const isMarked = new Uint8Array(text.length);
  for (const { bytes, caseless } of contents) {
    const [whole, part] = caseless ? [lower(text), lower(bytes)] : [text, bytes];
    for (let at = whole.indexOf(part); at >= 0; at = whole.indexOf(part, at + 1)) isMarked.fill(1, at, at + part.length);
  }
  const pieces = [];
  for (let start = 0, end = 0; start < text.length; start = end) {
    while (isMarked[end] === isMarked[start]) end++;
    const piece = show(text.slice(start, end));
    pieces.push(isMarked[start] ? element("mark", piece) : piece);
  }
  return pieces;
}

/** One character for each byte, if the record has any. */
function bytesOf(record) {
  try {
    return record.payload ? atob(record.payload) : String(record.payload_printable || atob(record.packet ?? ""));
  } catch {
    return "";
  }
}

const printable = (bytes) =>
  bytes.replace(/[^ -~\n]/g, (byte) => (byte === "\r" ? "\\r" : `\\x${byte.charCodeAt(0).toString(16).padStart(2, "0")}`));

function flatten(value, path) {
  if (value === null || typeof value !== "object") return [[path, String(value)]];
  return Object.entries(value).flatMap(([key, member]) => flatten(member, `${path}.${key}`));
}

function fields(record, contents) {
  const pairs = Object.entries(record).filter(([key]) => !SHOWN_ELSEWHERE.has(key)).flatMap(([key, value]) => flatten(value, key));
  const isTraffic = (key) => key.includes(".") && !/^(flow|tcp|metadata)\./.test(key);
  pairs.sort(([one], [other]) => isTraffic(other) - isTraffic(one));
  return element("dl.fields", pairs.flatMap(([key, text]) => [element("dt", key), element("dd", marked(text, isTraffic(key) ? contents : []))]));
}

function describeAlert(shown, record) {
  const source = data.sources[data.groups[shown.group].rule];
  const [contents, bytes] = [source?.contents ?? [], bytesOf(record)];
  const { records, omitted } = data.shown.connections[shown.flow] ?? { records: [], omitted: 0 };
  const related = records.map((text) => JSON.parse(text)).map((other) =>
    disclosure(element("span.title", `${other.event_type}  ${other.timestamp ?? ""}`), () => fields(other, contents)));
  return element("div.alert",
    element("h3", "Matched bytes"),
    bytes ? element("pre", marked(bytes, contents, printable))
      : element("p.quiet", "The log has none. To keep them, set payload: yes for its alerts."),
    element("h3", "Rule"),
    source ? element("pre", source.text) : element("p.quiet", "Give minke report the rules with -S, to see this one and have its contents marked."),
    element("h3", "Alert"), fields(record, contents),
    element("h3", "Connection"),
    related.length || omitted ? related : element("p.quiet", "The log has no other record of it."),
    omitted ? element("p.quiet.note", `${counted(omitted, "more record")} of flow_id ${shown.flow}: see the log.`) : []);
}

function alertRow(shown) {
  const record = JSON.parse(shown.record);
  const end = (address = "", port) => (port === undefined ? address : `${address.includes(":") ? `[${address}]` : address}:${port}`);
  const ends = `${record.proto ?? ""} ${end(record.src_ip, record.src_port)} → ${end(record.dest_ip, record.dest_port)}`;
  const about = record.http ? `${record.http.hostname ?? ""}${record.http.url ?? ""}`
    : record.tls?.sni ?? (record.dns?.query ?? record.dns?.queries)?.[0]?.rrname ?? record.app_proto ?? "";
  const when = shown.second === null ? "" : time(shown.second);
  const title = element("span.title", element("span", `${when}  ${ends}`), element("span.quiet", String(about).slice(0, 300)));
  return disclosure([title, ...(record.alert?.action === "blocked" ? [element("span.badge.high", "blocked")] : [])], () => describeAlert(shown, record));
}

