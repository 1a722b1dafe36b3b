import type { Setting } from '../shared/setting.js';

/** There are no variables, and no configuration files. */
export async function settingsOf(_tool: string): Promise<Setting[]> {
  return [];
}
