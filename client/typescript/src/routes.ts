// The types of each route's parts, looked up in those generated from schema/openapi.yaml.

import type { paths } from "./openapi.js";

type Method = "get" | "put" | "post" | "delete";

/** A method and a path, such as "GET /v1/plans". */
export type Route = {
  [P in keyof paths]: { [M in Method]: undefined extends paths[P][M] ? never : `${Uppercase<M>} ${P}` }[Method];
}[keyof paths];

type Operation<R extends Route> = R extends `${infer M} ${infer P extends keyof paths}` ? paths[P][Lowercase<M> & Method] : never;

type Json<T> = T extends { content: { "application/json": infer Content } } ? Content : undefined;

/** What a route answers when it succeeds. */
export type Answer<R extends Route> = Operation<R> extends { responses: infer All } ? Json<All[keyof All & (200 | 202 | 204)]> : never;

/** What a route takes as its body. */
export type Body<R extends Route> = Operation<R> extends { requestBody?: infer B } ? Json<NonNullable<B>> : never;

/** What a route takes in its query string. */
export type Query<R extends Route> = Operation<R> extends { parameters: { query?: infer Q } } ? NonNullable<Q> : never;
