import { describe, expect, test } from 'vitest';
import { schema, t } from '../../src/spec/schema-builder.js';
import { file, read } from './support.js';
import { number, text, workbook } from './workbook-builder.js';

/** In a layout, a slash ends a line. */
const csv = (layout) => file('a.csv', `${layout.replaceAll('/', '\n')}\n`);
const cellOf = (cell) => (cell === '' ? '<c/>' : /^[\d.]+$/.test(cell) ? number(cell) : text(cell));
const xlsx = (layout) => file('a.xlsx', workbook(layout.split('/').map((line) => line.split(',').map(cellOf))));

describe.each([
  ['text', csv],
  ['a sheet', xlsx],
])('in %s', (_, fileOf) => {
  test.each([
    [',score/ann,absent/bob,5/cy,6', 'column_1,score', 3],
    [',Mathe/Ann,krank/Bob,5/Cy,6', 'column_1,Mathe', 3],
    ['name,note,/Ann,hi,tbd/Bob,yo,2/Cy,x,4', 'name,note,column_3', 3],
    [',v,,w/1,a,1.1,aa/2,b,2.1,bb', 'column_1,v,column_3,w', 2],
    ['name,born,died/Ann,1901,1980/Bob,1850,1899/Cy,1920,1990', 'name,born,died', 3],
    ['who,from,to/Ann,1998,2003/Bob,1850,1899/Cy,920,990', 'who,from,to', 3],
    ['item,plan,actual/rent,2000,1950/food,350,400', 'item,plan,actual', 2],
    ['what,plan,actual/food,350,400/cost,2000,2001/fun,50,20', 'what,plan,actual', 3],
    ['task,start,end/New product,2024-01-01,2024-02-01/B,2024-03-01,tbd', 'task,start,end', 2],
    ['name,score/Ann,absent/Bob,5/Cy,6', 'name,score', 3],
    ['name,score/ann,overslept/bob,5/cy,6', 'name,score', 3],
    ['Spieler,Tore/Ann,verletzt/Bob,5/Cy,6', 'Spieler,Tore', 3],
    ['name,city,2024/Ann,Oslo,5/Bob,Rome,6', '2024,name,city', 2],
    ['Firma,Sitz,2024/Ann,Oslo,5/Bob,Rome,6', '2024,Firma,Sitz', 2],
    ['country,2019,2020/NO,1950,2010/SE,1700,1800', '2019,2020,country', 2],
    ['2023,2024/5,6/7,8', '2023,2024', 2],
    ['name,city//Ann,Oslo/Bob,Rome', 'name,city', 2],
    ['Staff/name,city/Ann,Oslo/Bob,Rome', 'name,city', 2],
    ['Staff list/who,where,what/Ann,Oslo,a', 'who,where,what', 1],
    ['Price list/As of March/name,city,team/Ann,Oslo,a/Bob,Rome,b', 'name,city,team', 2],
    ['Sales by region/Spieler,Tore/Ann,3/Bob,4', 'Spieler,Tore', 2],
    ['Account:,12345/Holder:,Ann/Bank:,Nord//date,text,amount/2024-01-01,a,1.5', 'date,text,amount', 1],
    ['Kontonummer,123456/Inhaber,Ann/Währung,EUR//Tag,Zweck,Wert/2024-01-01,a,1.5', 'Tag,Zweck,Wert', 1],
    ['Data Source,Bank/Last Updated,2024-06-28//Country,Code,1960,1961/Aruba,ABW,1.5,2', '1960,1961,Country,Code', 1],
    ['ACME Inc/Sales/Q3 2024/Confidential/name,qty/A,1/B,2', 'name,qty', 2],
    ['Mitarbeiter/Vorname,Stadt,Abteilung/Ann,Oslo,a/Bob,Rome,b', 'Vorname,Stadt,Abteilung', 2],
    ['Sales,Q3/foo,bar,baz/A,1,2/B,3,4', 'foo,bar,baz', 2],
    ['1,2/3,4/5,6', 'column_1,column_2', 3],
    ['10,1.5/25,1.25/7,0', 'column_1,column_2', 3],
    ['2021-01-01,15/2021-01-02,16', 'column_1,column_2', 2],
    ['0,0/0.5,0.25', 'column_1,column_2', 2],
  ])('%s has the names %s', async (layout, names, rowCount) => {
    const { types, rows } = await read([fileOf(layout)]);
    expect(Object.keys(types).join()).toBe(names);
    expect(rows).toHaveLength(rowCount);
  });

  test.each([
    ',foo/ann,bar/bob,5/cy,6',
    ',Score/Player,Points/Bob,3/Al,4',
    'foo,bar,/ann,hi,zzz/bob,yo,2/cy,x,4',
    'date,note,/mon,hi,zzz/tue,yo,2/wed,x,4',
    'name,/ann,zzz/bob,5/cy,6',
    'Report,Q3/Player,points/Bob,3/Al,4',
    'Sales,Spring/Item,2024/a,5/b,6',
    'Revenue,net,EUR/Firma,2024,2025/North,10,20',
    'name,city/Ann,Oslo/Bob,Rome//item,qty,price/A,1,2/B,3,4',
    'Ann,1/Bob,2/Cy,3//item,qty,price/A,1,2/B,3,4',
    'who/Ann/Bob/Cy/Di//item,qty,price/A,1,2/B,3,4',
    '0,1,2/5,7,3/4,4,1',
    '1,2/5,7/4,4',
    '36,38,40/15,17,13/14,14,11',
    '400,450,550/0.1,0.2,0.3',
    ',10,25/1,15,27/2,11,21',
    '2019,2020/1950,2010/1990,1980',
    '2023,2023,2024/5,6,7',
    'rent,1950,2000/food,350,400',
  ])('%s may be read in two ways', async (layout) => {
    await expect(read([fileOf(layout)])).rejects.toThrow(/Give \{ headerLine: 1 \}/);
  });
});

test.each([
  'score,grade/ann,absent,x/bob,5,y',
  'foo,bar/ann,baz,x/bob,5,y',
  'Home address/Main St, Ames, IA/Elm St, Reno, NV',
])('the short first row of %s is not dropped', async (layout) => {
  await expect(read([csv(layout)])).rejects.toThrow(/headerLine/);
});

test('a title over text between semicolons is told from one column of lists', async () => {
  expect((await read([csv('Mitarbeiter/Vorname;Stadt;Abteilung/Ann;Oslo;a/Bob;Rome;b')])).rows).toHaveLength(2);
  await expect(read([csv('tags/red;blue;grey/pink;red;teal/tan;blue;red')])).rejects.toThrow(/headerLine: 1/);
});

test('columns are numbered with a notice, and only where no names exist to match', async () => {
  const layout = '10,1.5/25,1.25';
  expect((await read([csv(layout)])).notices).toMatch(/line 1 .* read as a row.*headerLine: 1/);
  await expect(read([csv(layout)], { into: schema({ a: t.int(), b: t.double() }) })).rejects.toThrow(/headerLine: 0/);
  await expect(read([csv('a,b/1,2'), csv(layout)])).rejects.toThrow(/headerLine: 0/);
});
