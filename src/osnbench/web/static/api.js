const POLL_MS = 400;
const UNREACHABLE = "The server does not answer. It may have been stopped.";

// A page opened with a password in its address must not pass that on to fetch().
const address = (path) => location.origin + path;

export async function request(path, options) {
  const response = await fetch(address(path), options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error(UNREACHABLE);
  });
  if (!response.ok) throw problem(response.status, await response.json().catch(() => null));
  return response;
}

export const getJson = async (path, signal) => (await request(path, { signal })).json();

export const deleteJob = (job) =>
  request(`/api/jobs/${job.id}`, { method: "DELETE", keepalive: true }).catch(() => {});

/** Resolves to the new job. Unlike fetch(), XMLHttpRequest tells how much has been sent. */
export function upload(file, query, onProgress, signal) {
  return new Promise((resolve, reject) => {
    const xhr = new XMLHttpRequest();
    xhr.open("POST", address(`/api/jobs?${query}`));
    xhr.responseType = "json";
    xhr.upload.onprogress = (event) => onProgress(event.loaded / (event.total || 1));
    xhr.onload = () =>
      xhr.status === 202 ? resolve(xhr.response) : reject(problem(xhr.status, xhr.response));
    xhr.onerror = () => reject(new Error(UNREACHABLE));
    xhr.onabort = () => reject(signal.reason);
    // Once it is all sent the server may make a job of it, whose id is needed to delete it.
    const abort = () => xhr.abort();
    signal.addEventListener("abort", abort);
    xhr.upload.onload = () => signal.removeEventListener("abort", abort);
    xhr.send(file);
  });
}

export async function follow(job, onUpdate, signal) {
  while (job.state === "queued" || job.state === "running") {
    signal.throwIfAborted();
    onUpdate(job);
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    job = await getJson(`/api/jobs/${job.id}`, signal);
  }
  if (job.error) throw new Error(`The video could not be checked: ${job.error}`);
  return job.result;
}

const problem = (status, body) =>
  new Error(typeof body?.detail === "string" ? body.detail : `The server answered ${status}.`);
