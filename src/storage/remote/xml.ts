import { parseXml, XmlElement } from '@rgrove/parse-xml';
import { decodeUtf8 } from '../../support/bytes.js';
import type { HttpResponse } from './http.js';
import { failureOf, RequestFailure } from './request-failure.js';

export type { XmlElement };

/** The root of an answer, whose name must match. Another document must never read as an empty result. */
export function xmlAnswer(response: HttpResponse, name: RegExp): XmlElement {
  let root: XmlElement | null;
  try {
    root = parseXml(decodeUtf8(response.body).trimStart()).root;
  } catch {
    throw new RequestFailure('the answer is not whole XML');
  }
  if (root && name.test(root.name)) return root;
  // S3 can fail after it has sent its status, 200.
  if (root?.name === 'Error') throw new RequestFailure(failureOf(response).message);
  throw new RequestFailure("the answer is not the service's", { status: response.status });
}

export function childrenOf(parent: XmlElement | undefined, name: string): XmlElement[] {
  return (parent?.children ?? []).filter(
    (node): node is XmlElement => node instanceof XmlElement && node.name === name,
  );
}

export function childOf(parent: XmlElement | undefined, ...path: string[]): XmlElement | undefined {
  return path.reduce((element, name) => childrenOf(element, name).at(0), parent);
}

export function textOf(parent: XmlElement | undefined, ...path: string[]): string | undefined {
  return childOf(parent, ...path)?.text;
}

export function requiredText(parent: XmlElement | undefined, ...path: string[]): string {
  const text = textOf(parent, ...path);
  if (!text) throw new RequestFailure(`the answer has no ${path.at(-1)}`, { status: 200 });
  return text;
}

/** An element that holds text. Line breaks are escaped too, as a parser would normalise them. */
export function textElement(name: string, text: string): string {
  const escaped = text.replace(/[&<>"\t\n\r]/g, (mark) => NAMED.get(mark) ?? `&#${mark.charCodeAt(0)};`);
  return `<${name}>${escaped}</${name}>`;
}

const NAMED = new Map([
  ['&', '&amp;'],
  ['<', '&lt;'],
  ['>', '&gt;'],
  ['"', '&quot;'],
]);
