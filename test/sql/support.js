import { sql } from 'icecore/sql';

export const rowsOf = async (text, options) => (await sql(text, options)).toArray();

/** The values of each row, in the order of the columns. */
export const valuesOf = async (text, options) => (await rowsOf(text, options)).map(Object.values);
