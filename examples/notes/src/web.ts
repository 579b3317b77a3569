import type { IncomingMessage, RequestListener } from "node:http";

const maxBodyBytes = 1 << 20;

/** Markup that is safe to send. Anything else that goes into a page is escaped. */
export class Html {
  constructor(readonly text: string) {}
}

type Part = Html | Html[] | string | number | false | null | undefined;

export function html(strings: TemplateStringsArray, ...parts: Part[]): Html {
  const write = (part: Part): string => {
    if (Array.isArray(part)) return part.map(write).join("");
    if (part instanceof Html) return part.text;
    return part === false || part == null ? "" : String(part).replace(/[&<>"']/g, (c) => `&#${c.charCodeAt(0)};`);
  };
  return new Html(String.raw({ raw: strings }, ...parts.map(write)));
}

export function page(body: Html, status = 200): Response {
  return new Response(body.text, { status, headers: { "Content-Type": "text/html; charset=utf-8" } });
}

export function redirect(to: string, headers: Record<string, string> = {}): Response {
  return new Response(null, { status: 303, headers: { Location: to, ...headers } });
}

/** Serves a handler of standard Requests with Node's HTTP server. */
export function listener(handle: (request: Request) => Promise<Response>): RequestListener {
  return async (incoming, outgoing) => {
    try {
      const response = await handle(await toRequest(incoming));
      outgoing.writeHead(response.status, Object.fromEntries(response.headers)).end(await response.text());
    } catch (error) {
      console.error(error);
      outgoing.writeHead(500).end("Something went wrong.");
    }
  };
}

async function toRequest(incoming: IncomingMessage): Promise<Request> {
  let body = "";
  for await (const chunk of incoming.setEncoding("utf8")) {
    body += chunk;
    if (body.length > maxBodyBytes) throw new Error("the request is too large");
  }
  const headers = Object.entries(incoming.headers).map(([name, value]): [string, string] => [name, String(value)]);
  return new Request(`http://${incoming.headers.host}${incoming.url}`, { method: incoming.method, headers, body: body || undefined });
}
