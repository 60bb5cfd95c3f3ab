// Talking to the server. Addresses are relative, and so carry the secret.

export async function ask(path, message) {
  const post = message && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(message),
    referrerPolicy: "strict-origin", // Under no-referrer, some browsers blank the Origin header.
  };
  let response, text;
  try {
    response = await fetch(`api/${path}`, post);
    text = await response.text();
  } catch {
    throw new Error("photoclass does not answer. Is it still running?");
  }
  const isJson = response.headers.get("Content-Type") === "application/json";
  if (!response.ok) throw new Error(isJson ? JSON.parse(text).error : text);
  return JSON.parse(text);
}

export const newKey = () => crypto.getRandomValues(new Uint32Array(3)).join("-");

/** Sends a request until it has been carried out. Its key keeps it from being carried out twice. */
export async function perform(path, request, onProgress = () => {}, isWanted = () => true) {
  request = { key: newKey(), ...request };
  try {
    while (isWanted()) {
      const reply = await ask(path, request);
      if (!reply.running) return reply;
      onProgress(reply.running);
    }
    return null;
  } finally {
    onProgress(null);
  }
}

/** Returns a function like `ask`, whose earlier calls never return once a later one is made. */
export function latestOnly() {
  let latest = 0;
  return (path, message) =>
    new Promise((resolve, reject) => {
      const mine = ++latest;
      const ifLatest = (settle) => (outcome) => mine === latest && settle(outcome);
      ask(path, message).then(ifLatest(resolve), ifLatest(reject));
    });
}
