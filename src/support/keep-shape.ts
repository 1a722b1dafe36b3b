const samples: object[] = [];

/**
 * Once a class has no instance left, a full garbage collection drops all code that V8 has compiled for it, and the next
 * operation pays to compile it again. An empty instance that stays prevents that.
 */
export function keepShapeOf(sample: object): void {
  samples.push(sample);
}
