import { checkFormatVersion } from '../../../spec/metadata-json.js';
import { checkTableProperties, type PropertyValues, toProperties } from '../../../spec/table-properties.js';
import { ValidationError } from '../../../support/errors.js';
import { ownValue } from '../../../support/options.js';
import type { Operation } from '../commit/operation.js';

/** As in Spark, setting `format-version` upgrades the table. */
export function setPropertiesOperation(given: PropertyValues): Operation {
  const { 'format-version': version, ...updates } = toProperties('the properties', given);
  checkTableProperties(updates);
  return {
    async apply(draft) {
      if (version !== undefined) await upgradeOperation(Number(version)).apply(draft);
      const isChange = Object.entries(updates).some(
        ([key, value]) => ownValue(draft.metadata.properties, key) !== value,
      );
      if (isChange) draft.stage([{ action: 'set-properties', updates }]);
    },
  };
}

/** A key that is not set is no error. */
export function removePropertiesOperation(keys: readonly string[]): Operation {
  if (keys.some((key) => typeof key !== 'string'))
    throw new ValidationError('The properties to remove must be given by their keys.');
  return {
    apply(draft) {
      const removals = keys.filter((key) => Object.hasOwn(draft.metadata.properties, key));
      if (removals.length > 0) draft.stage([{ action: 'remove-properties', removals }]);
    },
  };
}

export function upgradeOperation(formatVersion: number): Operation {
  checkFormatVersion(formatVersion);
  return {
    apply(draft) {
      if (formatVersion === draft.metadata.formatVersion) return;
      // Only v1 allows a table without a UUID.
      const uuid = draft.metadata.tableUuid ? [] : [{ action: 'assign-uuid', uuid: crypto.randomUUID() } as const];
      draft.stage([{ action: 'upgrade-format-version', formatVersion }, ...uuid]);
    },
  };
}
