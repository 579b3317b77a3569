import type { components } from "./openapi.js";
import type { Answer, Body, Query, Route } from "./routes.js";

export interface Options {
  /** Where the API is served, such as http://127.0.0.1:8081. */
  url: string;
  /** An API token, or a user's JWT. A function is asked before each call. */
  token: string | (() => string | Promise<string>);
  /** How long a call may take with its retries, besides any wait that it asks for. By default 10 seconds, or 35 if Pawl calls Stripe. */
  timeoutMs?: number;
  /** Replaces the global fetch. */
  fetch?: typeof fetch;
}

type Problem = components["schemas"]["Problem"];

/** A call that failed, after any retries. */
export class PawlError extends Error {
  override readonly name = "PawlError";
  /** The HTTP status, or 0 if there was no answer. */
  readonly status: number;
  /** One of Pawl's stable codes, or the client's own `timeout`, `unreachable` or `bad_answer`. */
  readonly code: string;
  /** The part of the request that is at fault, if one is. */
  readonly field: string | undefined;

  constructor(problem: Omit<Problem, "title">, options?: ErrorOptions) {
    super(problem.detail, options);
    this.status = problem.status;
    this.code = problem.code;
    this.field = problem.field;
  }
}

interface Parts<R extends Route> {
  /** The values of the path's {placeholders}, in their order. */
  ids?: string[];
  query?: Query<R>;
  body?: Body<R>;
  callsStripe?: boolean;
  /** The call would count twice if Pawl got it twice. */
  once?: boolean;
}

/** The usual waits between attempts, in milliseconds. Together they outlast a restart of Pawl. */
const PAUSES = [100, 200, 400, 800, 1000, 1000, 1000, 1000];

export class Transport {
  readonly #options: Options;
  readonly #base: string;

  constructor(options: Options) {
    if (!/^https?:\/\/[^/?#]+[^?#]*$/.test(options.url)) {
      throw new TypeError("Pawl's url must start with http:// or https://, name a host and have no query");
    }
    if (!options.token) {
      throw new TypeError("Pawl's token is missing");
    }
    this.#options = options;
    this.#base = options.url.trim().replace(/\/+$/, "");
  }

  async send<R extends Route>(route: R, parts: Parts<R> = {}): Promise<Answer<R>> {
    const [method, pattern] = route.split(" ") as [string, string];
    const url = new URL(this.#base + fill(pattern, parts.ids ?? []));
    for (const [name, value] of Object.entries(parts.query ?? {})) {
      if (value !== undefined && value !== null) {
        url.searchParams.set(name, String(value));
      }
    }
    const { token, fetch: send = fetch, timeoutMs = parts.callsStripe ? 35_000 : 10_000 } = this.#options;
    const headers = { Authorization: `Bearer ${typeof token === "string" ? token : await token()}`, "Content-Type": "application/json" };
    const body = JSON.stringify(parts.body);
    const limitMs = Math.ceil(timeoutMs + 1000 * (Number(url.searchParams.get("wait")) || 0));
    const signal = AbortSignal.timeout(limitMs);
    const deadline = Date.now() + limitMs;

    const attempt = async (): Promise<Answer<R>> => {
      let response: Response;
      let text: string;
      try {
        // Some frameworks cache what fetch returns, and would go on serving an old entitlement.
        response = await send(url.href, { method, headers, body, signal, cache: "no-store", redirect: "manual" });
        text = await response.text();
      } catch (cause) {
        const [code, what] = signal.aborted ? ["timeout", `did not answer within ${limitMs} ms`] : ["unreachable", "could not be reached"];
        throw new PawlError({ status: 0, code, detail: `${route}: Pawl ${what}` }, { cause });
      }
      return read(response, text) as Answer<R>;
    };
    return retry(attempt, parts.once ? neverArrived : pawlIsDown, deadline);
  }
}

async function retry<T>(attempt: () => Promise<T>, mayRepeat: (error: PawlError) => boolean, deadline: number): Promise<T> {
  for (const usual of PAUSES) {
    try {
      return await attempt();
    } catch (error) {
      // The pause varies, so that waiting callers do not all come back at once.
      const pause = usual * (0.75 + Math.random() / 2);
      const worthRepeating = error instanceof PawlError && mayRepeat(error);
      if (!worthRepeating || Date.now() + pause >= deadline) {
        throw error;
      }
      await new Promise((resume) => setTimeout(resume, pause));
    }
  }
  return attempt();
}

/** Pawl gave no answer, or said that it is not ready, or a proxy answered that it cannot reach Pawl. */
function pawlIsDown(error: PawlError): boolean {
  if (error.code === "bad_answer") {
    return [502, 503, 504].includes(error.status);
  }
  return error.code === "unreachable" || error.code === "unavailable";
}

/** The connection was refused. Node says so in the cause of fetch's error, and other runtimes may not. */
function neverArrived(error: PawlError): boolean {
  const failure = error.cause as { cause?: { code?: string } } | undefined;
  return failure?.cause?.code === "ECONNREFUSED";
}

function fill(pattern: string, ids: string[]): string {
  let next = 0;
  return pattern.replace(/\{(\w+)\}/g, (_, field: string) => {
    const id = ids[next++];
    // A URL drops the segments "." and "..", however they are escaped, which would call another route.
    if (!id || id === "." || id === "..") {
      throw new PawlError({ status: 0, code: "invalid_request", field, detail: `${field} must not be empty, "." or ".."` });
    }
    return encodeURIComponent(id);
  });
}

function read(response: Response, text: string): unknown {
  if (response.status === 204) {
    return undefined;
  }
  const badAnswer = { status: response.status, code: "bad_answer", detail: `the answer, a ${response.status}, is not one of Pawl's` };
  let value: Partial<Problem> | null;
  try {
    value = JSON.parse(text);
  } catch (cause) {
    throw new PawlError(badAnswer, { cause });
  }
  if (response.ok) {
    return value;
  }
  const { code, detail, field } = value ?? {};
  throw new PawlError(code && detail ? { status: response.status, code, detail, field } : badAnswer);
}
