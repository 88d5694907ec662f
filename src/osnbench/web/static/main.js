import { deleteJob, follow, getJson, request, upload } from "./api.js";
import { byId, element } from "./dom.js";
import { showLeaderboard } from "./leaderboard.js";
import { resultOf } from "./result.js";

let limits, file, job, cancellation;
const objectUrls = [];

function show(part) {
  for (const id of ["empty", "working", "error", "result"]) byId(id).hidden = id !== part;
}

function reveal(part) {
  show(part);
  byId(part).scrollIntoView({ block: part === "result" && innerWidth < 880 ? "start" : "nearest" });
}

function fail(message) {
  byId("error").textContent = message;
  reveal("error");
}

function report(step, share) {
  if (byId("step").textContent !== step) byId("step").textContent = step;
  if (share) byId("progress").value = share;
  else byId("progress").removeAttribute("value");
}

const checked = (name) => [...document.querySelectorAll(`[name=${name}]:checked`)].map((box) => box.value);

function updateButton() {
  byId("submit").disabled = !file || !checked("model").length;
}

function choose(chosen) {
  if (!chosen || byId("controls").disabled) return;
  const megabytes = chosen.size / 1e6;
  const size = megabytes < 0.1 ? `${Math.ceil(chosen.size / 1e3)} kB` : `${megabytes.toFixed(1)} MB`;
  file = megabytes <= limits.megabytes ? chosen : null;
  byId("file-name").textContent = chosen.name;
  byId("file-note").textContent = `${size}. Choose another to replace it.`;
  byId("drop").classList.toggle("filled", Boolean(file));
  updateButton();
  if (!file) fail(`The file has ${size}, and the limit is ${limits.megabytes} MB.`);
  else if (!byId("error").hidden) show("empty");
}

function objectUrl(blob) {
  objectUrls.push(URL.createObjectURL(blob));
  return objectUrls.at(-1);
}

async function check(signal) {
  const query = new URLSearchParams({ overlay: byId("overlay").checked, pictures: true });
  for (const name of ["model", "channel"]) checked(name).forEach((value) => query.append(name, value));
  const onSent = (share) => (share < 1 ? report("Uploading", share) : report("Reading the video"));
  job = await upload(file, query, onSent, signal);
  const onUpdate = ({ ahead, step, progress }) =>
    report(ahead ? `Waiting, ${ahead} ahead of yours` : (step ?? "Starting"), progress);
  const result = { ...(await follow(job, onUpdate, signal)), video: file.name };
  objectUrls.splice(0).forEach(URL.revokeObjectURL);
  // Overlays move into the browser, so that the server can delete the job at once.
  const videos = new Map();
  for (const { model, location } of result.overlays.filter((overlay) => overlay.location)) {
    videos.set(model, objectUrl(await (await request(location, { signal })).blob()));
  }
  const json = objectUrl(new Blob([JSON.stringify(result, null, 2)], { type: "application/json" }));
  byId("result").replaceChildren(...resultOf(result, videos, json));
}

async function submit(event) {
  event.preventDefault();
  cancellation = new AbortController();
  byId("controls").disabled = true;
  report("Uploading");
  reveal("working");
  const error = await check(cancellation.signal).catch((caught) => caught);
  if (job) await deleteJob(job);
  job = null;
  byId("controls").disabled = false;
  if (cancellation.signal.aborted) show("empty");
  else if (error) fail(error.message);
  else {
    reveal("result");
    byId("result").focus({ preventScroll: true });
  }
}

function modelChoice(model) {
  return element(
    "label",
    { className: "choice" },
    element("input", { type: "checkbox", name: "model", value: model.name, checked: true }),
    element(
      "span",
      {},
      element("b", {}, model.name),
      model.demo && element("span", { className: "tag" }, "demo model"),
      element("small", {}, model.training),
    ),
  );
}

function channelChoice(channel, index) {
  const checked = channel.default && index < limits.channels;
  const box = element("input", { type: "checkbox", name: "channel", value: channel.name, checked });
  return element("label", { className: "chip", title: channel.title }, box, channel.name);
}

function showTab() {
  const tab = location.hash === "#leaderboard" ? "leaderboard" : "check";
  for (const name of ["check", "leaderboard"]) {
    byId(`${name}-tab`).hidden = name !== tab;
    document.querySelector(`nav [href="#${name}"]`).ariaCurrent = name === tab ? "page" : null;
  }
  if (tab === "leaderboard") showLeaderboard(byId("leaderboard-tab"));
}

byId("form").addEventListener("submit", submit);
byId("form").addEventListener("change", updateButton);
byId("file").addEventListener("change", (event) => choose(event.target.files[0]));
byId("cancel").addEventListener("click", () => cancellation.abort());
// Anywhere on the page, or a near miss would make the browser leave it to play the video.
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    event.preventDefault();
    byId("drop").classList.toggle("over", type === "dragover");
    if (type === "drop") choose(event.dataTransfer.files[0]);
  });
}
addEventListener("pagehide", () => job && deleteJob(job));
addEventListener("hashchange", showTab);
showTab();

try {
  const options = await getJson("/api/options");
  limits = options.limits;
  byId("file-note").textContent = `Up to ${limits.megabytes} MB and ${limits.seconds} seconds`;
  byId("models").append(...options.models.map(modelChoice));
  byId("channels").append(...options.channels.map(channelChoice));
  byId("controls").disabled = false;
} catch (error) {
  fail(error.message);
}
