// Fetches the program, and unpacks and compiles it as it arrives.

import run from "./lookonce.js";

export async function start(showProgress) {
  const answer = await fetch(new URL("lookonce.bin", import.meta.url));
  if (!answer.ok) throw new Error(`the server answers ${answer.status} for ${answer.url}`);
  let bytes = 0;
  const counter = new TransformStream({
    transform(chunk, next) {
      showProgress((bytes += chunk.length));
      next.enqueue(chunk);
    },
  });
  const unpacked = answer.body.pipeThrough(counter).pipeThrough(new DecompressionStream("gzip"));
  await run({ module_or_path: new Response(unpacked, { headers: { "Content-Type": "application/wasm" } }) });
}
