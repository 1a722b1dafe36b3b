// The five links as a diagram. Its columns are ordinary lists of links, and the lines are drawn between them afterwards.
import { href, pick } from './address.js';
import { detailsOf } from './anatomy-details.js';
import { get } from './api.js';
import { h, svg } from './dom.js';
import { bytes, count, fileName, plural } from './format.js';
import { badge, failure, pager } from './parts.js';

const COMMIT = ['ns', 'table', 'ref', 'at'];

export async function anatomyView({ address, signal }) {
  const anatomy = await get('anatomy', pick(address, [...COMMIT, 'manifest', 'open', 'manifests', 'files']), signal);
  const chosen = address.get('node') ?? (anatomy.snapshot ? 'list' : 'metadata');
  const file = chosen === 'file' && get('file', pick(address, [...COMMIT, 'manifest', 'file']), signal);
  const details = await Promise.resolve(file).then((found) => detailsOf(chosen, anatomy, found), failure);
  const tally = Object.entries(anatomy.counts).map(([kind, number]) =>
    badge(number > 0 ? kind : 'none', `${count(number)} ${kind}`),
  );
  const showAll =
    address.has('open') &&
    h('a', { href: href({ open: undefined, files: undefined }) }, "Show the other manifests' files too");
  const chosenId = [chosen, address.get('manifest'), address.get('file')].filter((part) => part !== null).join('-');
  return [
    h('div.bar', {}, h('span.label', {}, 'Files'), tally, showAll),
    diagram(anatomy, address.get('table'), chosenId),
    details,
  ];
}

function diagram({ metadata, snapshot, manifests, files }, tableName, chosenId) {
  // Positions hold only within one commit, so each link names it.
  const place = { at: snapshot?.snapshotId, node: undefined, manifest: undefined, file: undefined };
  const closed = { open: undefined, files: undefined };
  const node = (id, parent, change, target, title, ...lines) =>
    h(
      'a.node',
      {
        id: `node-${id}`,
        href: href({ ...place, ...target }),
        title,
        'data-parent': parent && `node-${parent}`,
        'data-kind': change,
        'aria-current': id === chosenId && 'true',
      },
      h('bdi.mono', {}, middleCut(title)),
      h('span.about', {}, change && h('b', {}, change), lines.filter(Boolean).join(' · ')),
    );
  const manifestNode = ({ index, change, location, content, counts }) => {
    const target = { node: 'manifest', manifest: index, open: index, files: undefined };
    const holds = plural(counts.added + counts.removed + counts.shared, content === 'data' ? 'file' : 'delete file');
    return node(`manifest-${index}`, 'list', change, target, fileName(location), holds);
  };
  const fileNode = ({ index, manifest, change, file }) => {
    const target = { node: 'file', manifest, file: index };
    const holds = plural(file.records, file.content === 'data' ? 'row' : 'delete');
    // A partition says more than a generated name.
    const name = file.partition || fileName(file.location);
    return node(`file-${manifest}-${index}`, `manifest-${manifest}`, change, target, name, holds, bytes(file.bytes));
  };
  const single = (id, parent, title, about) => node(id, parent, undefined, { node: id, ...closed }, title, about);
  const paged = (page, name, others) => (page.offset > 0 || page.hasMore) && pager(page, name, others);
  const link = (title, ...nodes) => h('li', {}, h('h3', {}, title), nodes);
  const listName = snapshot && fileName(snapshot.manifestList ?? 'in the metadata file');
  const links = h(
    'ol',
    {},
    link('Catalog', single('catalog', undefined, tableName, 'one pointer')),
    link(
      'Metadata file',
      single('metadata', 'catalog', fileName(metadata.location), plural(metadata.snapshots, 'snapshot')),
    ),
    link('Manifest list', snapshot && single('list', 'metadata', listName, plural(snapshot.manifests, 'manifest'))),
    link('Manifests', manifests.items.map(manifestNode), paged(manifests, 'manifests', { ...place, ...closed })),
    link('Data files', files.items.map(fileNode), paged(files, 'files', { at: place.at })),
  );
  const wires = svg('svg', { 'aria-hidden': 'true' });
  const box = h('div.diagram', {}, wires, links);
  new ResizeObserver(() => {
    wires.replaceChildren(...wiresIn(box));
    if (box.contains(document.activeElement)) revealDetails(box);
  }).observe(box);
  return box;
}

/** In a small window, what a click opened would otherwise lie out of sight below the diagram. */
function revealDetails(box) {
  const hidden = box.getBoundingClientRect().bottom + 160 - innerHeight;
  if (hidden > 0 && document.activeElement.matches('.node')) scrollBy(0, hidden);
}

/** A name that does not fit keeps its start and its ending, such as `-m0.avro`. */
function middleCut(name) {
  const [, start, ending] = /^(.*?)((?:-m\d+)?\.\w{1,8}|)$/s.exec(name);
  return [h('span', {}, start), h('span', {}, ending)];
}

function wiresIn(box) {
  const parentOf = (node) => node.dataset.parent && document.getElementById(node.dataset.parent);
  const path = new Set();
  for (let node = box.querySelector('[aria-current]'); node; node = parentOf(node)) path.add(node);
  const middle = (node) => node.offsetTop + node.offsetHeight / 2;
  const nodes = [...box.querySelectorAll('.node')].filter(parentOf);
  // The way to the chosen node is drawn last, over the other lines.
  return nodes
    .sort((a, b) => path.has(a) - path.has(b))
    .map((node) => {
      const parent = parentOf(node);
      const [x1, y1, x2, y2] = [parent.offsetLeft + parent.offsetWidth, middle(parent), node.offsetLeft, middle(node)];
      const half = (x1 + x2) / 2;
      const d = `M${x1} ${y1}C${half} ${y1} ${half} ${y2} ${x2} ${y2}`;
      return svg('path', { d, class: path.has(node) && 'on-path', 'data-kind': node.dataset.kind });
    });
}
