// Evalsite from JavaScript. It needs only `fetch`.

const PART_BYTES = 900_000; // nginx refuses a body of over 1 MB, unless it is told otherwise
const BUSY = [408, 429, 502, 503, 504];
const REFRESH_MS = 2000;
const OWN_FIELDS = ["detail", "name", "label", "version"];
// The server's rule, so that an application sends what its experiments did.
const VARIABLE = /\{\{([ \t]*[^\s{}"'][^{}"\n]*)\}\}/g;
// The keys inside these are the user's own, or OpenAI's, and are never respelt.
const VERBATIM = new Set([
  "output", "metadata", "scores", "scoreErrors", "score_errors", "toolCalls", "tool_calls",
  "inputs", "expected", "messages", "params", "scorers",
]);

export class EvalsiteError extends Error {
  constructor(message, { status = null, fields = {}, unavailable = false, cause } = {}) {
    super(message, { cause });
    Object.assign(this, { name: "EvalsiteError", status, fields, unavailable });
  }
}

// The server knows an experiment's trace by how its id starts, and takes this made-up parent's child for the root.
export function experimentTrace() {
  const random = [...crypto.getRandomValues(new Uint8Array(10))].map((byte) => byte.toString(16).padStart(2, "0"));
  return { traceId: `e7a15173c11e${random.join("")}`, spanId: "e7a15173c11e0000", traceFlags: 1, isRemote: true };
}

export class Evalsite {
  #url; #key; #timeoutMs; #retries;
  #cache = new Map();

  constructor({ url, apiKey, timeoutMs = 300_000, retries = 5 } = {}) {
    this.#url = setting(url, "url", "EVALSITE_URL").replace(/(\/api\/v1)?\/*$/, "");
    this.#key = setting(apiKey, "apiKey", "EVALSITE_API_KEY");
    if (!/^https?:\/\//.test(this.#url)) throw new EvalsiteError("The url must start with http:// or https://.");
    // fetch would quote the key in its own error.
    if (/[^!-~]/.test(this.#key)) throw new EvalsiteError("The API key has characters that no key has.");
    this.#timeoutMs = timeoutMs;
    this.#retries = retries;
  }

  experiments = {
    ingest: async ({ outputs, wait = true, ...options }) => {
      const experiment = this.#experiment(await this.#ingest(respelt(options, snake), outputs));
      return wait ? this.experiments.wait(experiment.id) : experiment;
    },
    get: async (id) => this.#experiment(await this.#call("GET", `/experiments/${encodeURIComponent(id)}`)),
    wait: async (id) => {
      for (let pause = 50; ; pause = Math.min(pause * 1.5, 500)) {
        const experiment = await this.experiments.get(id);
        if (!["pending", "running"].includes(experiment.status)) return experiment;
        await sleep(pause);
      }
    },
  };

  datasets = {
    rows: async (name, { version } = {}) => {
      const rows = [];
      let query = `?limit=1000${version == null ? "" : `&version=${version}`}`;
      while (query) {
        const page = await this.#call("GET", `/datasets/${encodeURIComponent(name)}/rows${query}`);
        rows.push(...respelt(page.results, camel));
        query = page.next && new URL(page.next).search; // not its host: behind a proxy that may be an inner one
      }
      return rows;
    },
  };

  prompts = {
    get: async (name, { label = "production", version, maxAgeMs = 60_000 } = {}) => {
      const query = new URLSearchParams(version == null ? { label } : { version });
      const prompt = structuredClone(await this.#cached(`/prompts/${encodeURIComponent(name)}?${query}`, maxAgeMs));
      return { ...respelt(prompt, camel), compile: (values = {}) => compile(prompt.messages, values) };
    },
  };

  async #cached(path, maxAgeMs) {
    const held = this.#cache.get(path);
    if (held && performance.now() - held.askedAt < maxAgeMs) return held.prompt;
    try {
      if (held) held.askedAt = performance.now(); // other callers go on with it, and do not ask too
      const prompt = await (held ? this.#attempt("GET", path, { timeoutMs: REFRESH_MS }) : this.#call("GET", path));
      this.#cache.set(path, { prompt, askedAt: performance.now() });
      return prompt;
    } catch (error) {
      if (held && !isWithdrawn(error)) return held.prompt;
      this.#cache.delete(path);
      throw error;
    }
  }

  async #ingest(spec, outputs) {
    const upload = crypto.randomUUID();
    const path = `/experiments/uploads/${upload}`;
    const headers = { "Idempotency-Key": upload };
    const create = (body) => this.#call("POST", "/experiments/ingest", { body, headers });
    let [part, bytes, sent] = [[], 0, 0];
    const send = async () => {
      await this.#call("PUT", `${path}/${sent}`, { body: withOutputs({}, part) });
      [part, bytes, sent] = [[], 0, sent + part.length];
    };
    try {
      for await (const output of outputs) {
        const text = JSON.stringify(await settled(output, sent + part.length));
        const size = new TextEncoder().encode(text).length + 1;
        if (part.length && bytes + size > PART_BYTES) await send();
        part.push(text);
        bytes += size;
      }
      if (!sent) return await create(withOutputs(spec, part));
      await send();
      return await create(JSON.stringify({ ...spec, upload: { id: upload, count: sent } }));
    } catch (error) {
      if (sent && !error.unavailable) await this.#call("DELETE", path).catch(() => {}); // else the server clears them
      throw error;
    }
  }

  #experiment(reply) {
    return { ...respelt(reply, camel, new Set(["params"])), url: this.#url + reply.url };
  }

  // Every request that this client makes is safe to repeat.
  async #call(method, path, options = {}) {
    for (let attempt = 0; ; attempt++) {
      try {
        return await this.#attempt(method, path, options);
      } catch (error) {
        const passing = error.unavailable && (error.status === null || BUSY.includes(error.status));
        if (!passing || attempt >= this.#retries) throw error;
      }
      await sleep(Math.min(500 * 2 ** attempt, 30_000) * (0.75 + Math.random() / 2));
    }
  }

  async #attempt(method, path, { body, headers, timeoutMs = this.#timeoutMs }) {
    let reply, text;
    try {
      reply = await fetch(`${this.#url}/api/v1${path}`, {
        method,
        body,
        headers: { Authorization: `Bearer ${this.#key}`, "Content-Type": "application/json", ...headers },
        redirect: "manual",
        signal: AbortSignal.timeout(timeoutMs),
      });
      text = await reply.text();
    } catch (cause) {
      const message = `No reply from ${this.#url}: ${cause.cause?.message || cause.message}`;
      throw new EvalsiteError(message, { unavailable: true, cause });
    }
    const { status } = reply;
    const content = parsed(text);
    if (reply.ok && (content || !text)) return content;
    const fields = Object.fromEntries(Object.entries(content ?? {}).map(([field, said]) => [field, [said].flat()]));
    const lines = Object.entries(fields).flatMap(([field, said]) =>
      said.map((one) => (field === "detail" ? one : `${field}: ${one}`)),
    );
    const unavailable = reply.ok || status >= 500 || BUSY.includes(status);
    const message = lines.join("\n") || `${this.#url} answered ${status}, and not as Evalsite does.`;
    throw new EvalsiteError(message, { status, fields, unavailable });
  }
}

// In Evalsite's own words. A proxy with nothing behind it may answer 404 too, or redirect to a notice.
function isWithdrawn({ status, fields }) {
  const names = Object.keys(fields);
  return [401, 403, 404].includes(status) && names.length > 0 && names.every((name) => OWN_FIELDS.includes(name));
}

function setting(value, option, variable) {
  const found = (value || globalThis.process?.env?.[variable] || "").trim();
  if (!found) throw new EvalsiteError(`Set ${variable}, or give the client its ${option}.`);
  return found;
}

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return null; // a proxy's own page
  }
}

// JSON would silently turn a promise into {}, and a score of NaN into null.
async function settled(item, index) {
  if (Object.values(item?.scores ?? {}).some((score) => typeof score === "number" && !Number.isFinite(score))) {
    throw new EvalsiteError(`outputs[${index}].scores: A score must be a number from 0 to 1.`);
  }
  return respelt({ ...item, output: await item?.output }, snake);
}

function withOutputs(spec, outputs) {
  return `${JSON.stringify({ ...spec, outputs: [] }).slice(0, -"]}".length)}${outputs.join(",")}]}`;
}

const snake = (key) => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
const camel = (key) => key.replace(/_([a-z])/g, (_, letter) => letter.toUpperCase());
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

function respelt(value, spell, verbatim = VERBATIM) {
  if (Array.isArray(value)) return value.map((item) => respelt(item, spell, verbatim));
  if (value === null || typeof value !== "object") return value;
  const entry = ([key, inner]) => [spell(key), verbatim.has(key) ? inner : respelt(inner, spell, verbatim)];
  return Object.fromEntries(Object.entries(value).map(entry));
}

function compile(messages, values) {
  const fill = (text) =>
    text.replace(VARIABLE, (_, padded) => {
      const name = padded.trim();
      if (!Object.hasOwn(values, name) || values[name] === undefined) {
        throw new EvalsiteError(`There is no value for {{${name}}}.`);
      }
      return typeof values[name] === "string" ? values[name] : spaced(values[name]);
    });
  return structuredClone(messages).map((message) => {
    if (typeof message.content === "string") message.content = fill(message.content);
    else for (const part of message.content ?? []) if ("text" in part) part.text = fill(part.text);
    return message;
  });
}

// JSON as the server writes it into a prompt: one line, with a space after each comma and colon.
function spaced(value) {
  return JSON.stringify(value, null, 1).replace(/(,?)\n */g, (_, comma) => comma && ", ");
}
