import { crc32 } from 'node:zlib';

const RELATIONSHIPS = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';

/** An archive that stores its parts uncompressed. */
function zip(parts) {
  const bodies = [];
  const directory = [];
  let offset = 0;
  for (const [path, content] of Object.entries(parts)) {
    const name = Buffer.from(path);
    const data = Buffer.from(content);
    const shared = Buffer.alloc(26);
    shared.writeUInt32LE(crc32(data), 10);
    shared.writeUInt32LE(data.length, 14);
    shared.writeUInt32LE(data.length, 18);
    shared.writeUInt16LE(name.length, 22);
    const place = Buffer.alloc(14);
    place.writeUInt32LE(offset, 10);
    bodies.push(Buffer.from('PK\x03\x04'), shared, name, data);
    directory.push(Buffer.from('PK\x01\x02\0\0'), shared, place, name);
    offset += 30 + name.length + data.length;
  }
  const end = Buffer.alloc(22);
  end.write('PK\x05\x06');
  end.writeUInt16LE(Object.keys(parts).length, 8);
  end.writeUInt16LE(Object.keys(parts).length, 10);
  end.writeUInt32LE(Buffer.concat(directory).length, 12);
  end.writeUInt32LE(offset, 16);
  return Buffer.concat([...bodies, ...directory, end]);
}

function relationships(targets) {
  const each = ([type, target]) => `<Relationship Id="${type}1" Type="${RELATIONSHIPS}/${type}" Target="${target}"/>`;
  return `<Relationships>${Object.entries(targets).map(each).join('')}</Relationships>`;
}

export const text = (content) => `<c t="inlineStr"><is><t>${content}</t></is></c>`;
export const number = (value, style = 0) => `<c s="${style}"><v>${value}</v></c>`;

/** Each cell is XML. `formats` are the codes of the styles from 1 on. `rename` and `encode` change how parts are stored. */
export function workbook(rows, options = {}) {
  const { folder = 'xl/', main = 'workbook.xml', formats = [], rename = String, encode = String } = options;
  const codes = formats.map((code, i) => `<numFmt numFmtId="${164 + i}" formatCode="${code}"/>`).join('');
  const styles = formats.map((_, i) => `<xf numFmtId="${164 + i}"/>`).join('');
  const parts = {
    '_rels/.rels': relationships({ officeDocument: folder + main }),
    [folder + main]:
      `<workbook xmlns:r="${RELATIONSHIPS}"><sheets><sheet name="A" r:id="worksheet1"/></sheets></workbook>`,
    [`${folder}_rels/${main}.rels`]: relationships({ worksheet: 'a.xml', styles: `/${folder}styles.xml` }),
    [`${folder}styles.xml`]: `<styleSheet><numFmts>${codes}</numFmts><cellXfs><xf/>${styles}</cellXfs></styleSheet>`,
    [`${folder}a.xml`]: `<worksheet><sheetData>${rows.map((row) => `<row>${row.join('')}</row>`).join('')}</sheetData></worksheet>`,
  };
  return zip(Object.fromEntries(Object.entries(parts).map(([path, xml]) => [rename(path), encode(xml)])));
}
