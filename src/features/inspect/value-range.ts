import { compareDatums, type Datum, datumFromBytes } from '../../spec/datum.js';
import type { IcebergType } from '../../spec/types.js';

/** What a column or a partition field really holds, to set against what is recorded of it. */
export class ValueRange {
  nulls = 0;
  nans = 0;
  lowest: Datum | undefined;
  highest: Datum | undefined;

  add(value: Datum | null): void {
    if (value === null) this.nulls++;
    else if (Number.isNaN(value)) this.nans++;
    else {
      if (this.lowest === undefined || compareDatums(value, this.lowest) < 0) this.lowest = value;
      if (this.highest === undefined || compareDatums(value, this.highest) > 0) this.highest = value;
    }
  }

  /** Bounds may be loose or absent. Those that are no value of the type are ignored, as scans ignore them. */
  liesWithin(type: IcebergType, lowerBound: Uint8Array | undefined, upperBound: Uint8Array | undefined): boolean {
    if (this.lowest === undefined || this.highest === undefined) return true;
    const [lower, upper] = [lowerBound, upperBound].map((bytes) => bytes && datumFromBytes(type, bytes));
    return (
      (lower === undefined || compareDatums(lower, this.lowest) <= 0) &&
      (upper === undefined || compareDatums(upper, this.highest) >= 0)
    );
  }
}
