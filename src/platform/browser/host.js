// What the program asks of the browser. `host.rs` declares these functions.

// A photo is reduced to this, which is more than the network or the screen can use.
const LONGEST_SIDE = 1600;
const PHOTO_QUALITY = 0.95;

let repaint = () => {};
let wantsFullscreen = false;
const photos = [];

export const sleep = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));
export const canvas = () => document.querySelector("canvas");
export const isWorker = () => typeof document === "undefined";

// The program cannot go on. The page says so.
export function fail(message) {
  if (isWorker()) reportEnd(message);
  else dispatchEvent(new CustomEvent("lookonce-failed", { detail: message }));
}

export function started(requestRepaint) {
  repaint = requestRepaint;
  addEventListener("keydown", keepKey, true);
  // A drop that missed the canvas would replace the page.
  addEventListener("dragover", (event) => event.preventDefault(), true);
  addEventListener("drop", (event) => (event.preventDefault(), addPhotos(event.dataTransfer.files)), true);
  document.addEventListener("fullscreenchange", passOnEscape);
  dispatchEvent(new Event("lookonce-started"));
  canvas().focus();
}

// Keys that mean something to both are the program's. A clicker's start button sends F5.
function keepKey(event) {
  const ownWithControl = ["k", "+", "=", "-", "0"];
  const isPresent = event.key === "F5" && linkedLesson() !== undefined;
  if (event.ctrlKey || event.metaKey ? ownWithControl.includes(event.key) : isPresent || event.key === "F1") {
    event.preventDefault();
  }
}

export function setFullscreen(isOn) {
  wantsFullscreen = isOn;
  // Where that is refused, as on an iPhone, the slide fills the page.
  if (isOn) document.documentElement.requestFullscreen?.().catch(() => {});
  else if (document.fullscreenElement) document.exitFullscreen();
}

// The browser keeps to itself the Escape that leaves the full screen.
function passOnEscape() {
  if (document.fullscreenElement || !wantsFullscreen) return;
  for (const type of ["keydown", "keyup"]) {
    canvas().dispatchEvent(new KeyboardEvent(type, { key: "Escape", code: "Escape" }));
  }
}

export function linkedLesson() {
  const number = new URLSearchParams(location.search).get("lesson");
  return /^\d{1,3}$/.test(number) ? Number(number) : undefined;
}

export function linkLesson(number) {
  const address = new URL(location);
  if (number === undefined) address.searchParams.delete("lesson");
  else address.searchParams.set("lesson", number);
  try {
    history.replaceState(null, "", address);
  } catch {
    // Safari limits how often the address may change.
  }
}

// Storage may be forbidden or full.
export function readKept(key) {
  try {
    return localStorage.getItem(key);
  } catch {
    return undefined;
  }
}

export function keep(key, text) {
  try {
    localStorage.setItem(key, text);
    return true;
  } catch {
    return false;
  }
}

export function download(name, bytes) {
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function choosePhotos() {
  const input = document.querySelector("input[type=file]");
  input.value = "";
  input.onchange = () => addPhotos(input.files);
  input.click();
}

export const hasPhotos = () => photos.length > 0;
export const takePhotos = () => photos.splice(0);

async function addPhotos(files) {
  for (const file of Array.from(files)) {
    photos.push({ name: file.name, jpeg: await reduced(file).catch(() => undefined) });
    repaint();
  }
}

// The browser decodes on a thread of its own, turns the photo upright, and knows its system's formats.
async function reduced(file) {
  const whole = await createImageBitmap(file);
  const scale = Math.min(1, LONGEST_SIDE / Math.max(whole.width, whole.height));
  const [width, height] = [whole.width, whole.height].map((side) => Math.max(1, Math.round(side * scale)));
  const sheet = new OffscreenCanvas(width, height);
  const pen = Object.assign(sheet.getContext("2d"), { fillStyle: "white", imageSmoothingQuality: "high" });
  pen.fillRect(0, 0, width, height);
  pen.drawImage(whole, 0, 0, width, height);
  whole.close();
  const jpeg = await sheet.convertToBlob({ type: "image/jpeg", quality: PHOTO_QUALITY });
  return new Uint8Array(await jpeg.arrayBuffer());
}

// The program once more, in a Web Worker and with a memory of its own.
export class SecondInstance {
  messages = [];
  hasEnded = false;
  failure = undefined;

  constructor(module) {
    this.worker = new Worker(new URL(document.querySelector("link#worker").href), { type: "module" });
    this.worker.onmessage = ({ data }) => (data.message ? this.messages.push(data.message) : this.end(data.failure));
    this.worker.onerror = (event) => this.end(event.message ?? "the browser did not start a worker");
    this.worker.postMessage(module);
  }

  end(failure) {
    this.hasEnded = true;
    this.failure ??= failure;
  }

  takeMessages() {
    return this.messages.splice(0);
  }

  stop() {
    this.worker.terminate();
  }
}

// The bytes are a view of the instance's whole memory, all of which would be sent.
export const report = (bytes) => postMessage({ message: bytes.slice() });
export const reportEnd = (failure) => postMessage({ failure });
