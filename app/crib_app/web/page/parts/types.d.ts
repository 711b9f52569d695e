// Types that the page's parts share. Those of the server's replies are generated, in ../contract.d.ts.
import type { Replies } from "../contract";

/** What an element can be filled with. False and null are left out, so that `a && b` works. */
export type Child = Node | string | number | false | null | undefined | readonly Child[];

type Handlers = {
  [Name in keyof HTMLElementEventMap as `on${Name}`]?: (event: HTMLElementEventMap[Name]) => unknown;
};
export type Attributes = Handlers & Record<string, unknown>;

/** What a screen is given. The address is `#/screen/id?query`, and `signal` fires when it is left. */
export interface Visit {
  id: string;
  query: URLSearchParams;
  signal: AbortSignal;
}

/** Whether a path such as "games/7/move" is one of a route such as "games/{game_id}/move". */
type Fits<Path, Route> = Route extends `${infer Step}/${infer Steps}`
  ? Path extends `${infer Part}/${infer Parts}`
    ? Fits<Part, Step> extends true
      ? Fits<Parts, Steps>
      : false
    : false
  : Path extends `${string}/${string}`
    ? false
    : Route extends `{${string}}`
      ? true
      : Path extends Route
        ? true
        : false;

type WithoutQuery<Path> = Path extends `${infer Bare}?${string}` ? Bare : Path;

type Found<Request> = {
  [Route in keyof Replies]: Fits<Request, Route> extends true ? Replies[Route] : never;
}[keyof Replies];

/** The server's reply to a request. It is `unknown` if there is no such route. */
export type ReplyTo<Method extends string, Path extends string> = Path extends unknown
  ? Known<Found<`${Method} ${WithoutQuery<Path> & string}`>>
  : never;

type Known<Reply> = [Reply] extends [never] ? unknown : Reply;
