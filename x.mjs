import { DuckDBInstance } from '@duckdb/node-api';

const t = performance.now();
const db = await DuckDBInstance.create(':memory:', {
  autoinstall_known_extensions: 'false',
  autoload_known_extensions: 'false',
});
const c = await db.connect();
const q = async (s, p) => {
  try {
    const r = await c.runAndReadAll(s, p);
    console.log(s.slice(0, 70), '=>', r.columnTypes().join('|'), JSON.stringify(r.getRowsJson()));
  } catch (e) {
    console.log(s.slice(0, 70), 'ERR', e.message.slice(0, 300));
  }
};
await q("set TimeZone='UTC'");
console.log(performance.now() - t);
await q('select version(), list(extension_name) from duckdb_extensions() where loaded');
const ast = async (s) => {
  const r = await c.runAndReadAll('select json_serialize_sql(?::varchar, skip_null:=true, skip_empty:=true)', [s]);
  console.log(
    s,
    '\n',
    r
      .getRows()[0][0]
      .replace(/"class":"\w+",/g, '')
      .replace(/,"query_location(_length)?":\d+/g, '')
      .replaceAll('"', ''),
  );
};
await ast(
  `with w as (select 1) select count(*), o.* from a.b.c o(x) left join d on o.x=d.y and d.z in (1,'a') where x>1.5 and not (y between -1 and 9007199254740993) and z is null and s like 'a%' and d=date '2020-01-01' and e=$1 and f=1e3 and g=true and h not in (null) and i=?`.replace(
    'i=?',
    'i.j[1]=2',
  ),
);
await ast(`from t asof join u using(k), v tablesample 10% select columns('a'), #1 where a=$n limit 3`);
await ast(`describe select * from t`);
await ast(`summarize t`);
await ast(`explain select 1`);
await ast(`pivot t on a using sum(b)`);
await ast(`select from where`);
await ast('show tables');
await ast('from t natural join u positional join v');
await q(
  `select '2020-01-01 00:00:00.123456789'::timestamptz_ns, 1::variant, null, [null], interval 1 day, sum(1), (1,2), 'a'::json, 'point(1 2)'::geometry`,
);
await q(`select variant_to_parquet_variant({a:1}::variant)`);
await q(
  `select list(function_name) from duckdb_functions() where function_name ilike '%variant%' or function_name ilike '%wkb%'`,
);
await q(`select $$a'b$$, e'a\\'b' /* a /* b */ c */, $t$x$t$`);
await q(
  `copy (select 1 a, 'nan'::double d, {x:1} s union all select 2, 1, null) to '/tmp/sq[1].parquet' (field_ids {a:1,d:2,s:{__duckdb_field_id:3,x:4}})`,
);
await q(
  `select * from read_parquet(['/tmp/sq[[]1].parquet'], hive_partitioning=false, schema=map{1:{name:'b',type:'BIGINT',default_value:NULL}, 9:{name:'z',type:'VARCHAR',default_value:NULL},2:{name:'d',type:'DOUBLE',default_value:NULL},3:{name:'s',type:'STRUCT(y int)',default_value:NULL}})`,
);
await q(
  `select list(name) from duckdb_settings() where name similar to '.*(nan|temp_dir|extension|cache|error|external|lock|stream).*'`,
);
await q(`select list(keyword_name) from duckdb_keywords() where keyword_category in ('reserved','type_function')`);
await q(`select ?::varchar, typeof(?), typeof(?), 5 > ?`, ['a', 1.5, 3, '4']);
const p = await c.prepare('select ? as a, 1+? b');
console.log(p.columnCount);
