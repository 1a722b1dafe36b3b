// Each job against the fastest of its peers. The other sides are floors, or icecore again.
const PEERS = {
  pyiceberg: 'PyIceberg 0.11',
  'pyiceberg-newest': 'PyIceberg 0.12',
  polars: 'Polars',
  duckdb: 'DuckDB',
  extension: 'DuckDB',
  spark: 'Spark',
  'kafka-connect': 'Kafka Connect',
  icebird: 'icebird',
  // These do only a part of the job.
  bare: 'Bare DuckDB',
  'bare-copy': 'psql',
  discard: 'A bare client',
};

/** `{ workload, ours, peer, theirs, ratio }` for the workloads in which a peer ran. */
export function standingsOf(results) {
  return results.flatMap(({ workload, figures }) => {
    const ran = Object.keys(PEERS).filter((side) => figures[side]?.milliseconds);
    const [side] = ran.sort((a, b) => figures[a].milliseconds - figures[b].milliseconds);
    const { icecore: ours, [side]: theirs } = figures;
    if (!side || !ours?.milliseconds || workload.maxBytes) return [];
    return [{ workload, ours, peer: PEERS[side], theirs, ratio: theirs.milliseconds / ours.milliseconds }];
  });
}
