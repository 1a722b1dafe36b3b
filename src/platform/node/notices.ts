const losses = new Set<() => string>();

function report(): void {
  for (const describe of losses) console.error(`icecore: ${describe()}`);
  process.exitCode ||= 1;
}

/** Until the returned function is called, the process cannot end without telling of this, nor with status 0. */
export function reportAtExit(describe: () => string): () => void {
  if (losses.size === 0) process.on('exit', report);
  losses.add(describe);
  return () => {
    if (losses.delete(describe) && losses.size === 0) process.off('exit', report);
  };
}

export function warn(message: string): void {
  process.emitWarning(message, 'IcebergWarning');
}
